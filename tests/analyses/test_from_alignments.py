"""Topology tests from an alignment, and support by maximum likelihood."""

import math

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks import simulate
from cladeconf import InputError, clade_support, load_result, topology_test
from cladeconf.cli.main import main
from cladeconf.execution import memory
from cladeconf.formats.sitelh import read_site_likelihoods
from cladeconf.likelihood import memory as likelihood_memory
from cladeconf.likelihood import topologies
from tests.support import binomial_se, read_tsv

QUICK = {"measures": "bp,au", "replicates": 1000, "seed": 1}
TRUE = [
    ([("A", 0.1), ("B", 0.1)], 0.1),
    ([([("C", 0.1), ("D", 0.1)], 0.004), ("E", 0.1)], 0.1),
    ([("F", 0.1), ("G", 0.1)], 0.1),
]
TREES = ["((A,B),((C,D),E),(F,G));", "((A,B),((C,E),D),(F,G));", "((A,F),((C,D),E),(B,G));"]
GROUPS = {"ab": ["A", "B"], "c": ["C"], "de": ["D", "E"], "fg": ["F", "G"]}


@pytest.fixture(scope="module")
def sequences():
    return dict(sorted(simulate.evolve(np.random.default_rng(1), TRUE, 400).items()))


def lnls(result):
    return [row.lnl for row in result.trees]


@pytest.mark.parametrize("refit", [False, True])
def test_one_topology_has_one_likelihood(sequences, refit):
    first = lnls(topology_test(sequences, trees=TREES, refit=refit, **QUICK))
    rerooted = "(G:5,(F:0,((B,A),(E,(D,C)):2)));"
    again = lnls(topology_test(sequences, trees=[*TREES[::-1], rerooted], refit=refit, **QUICK))
    assert again == [*first[::-1], first[0]]


def test_refitting_raises_all_but_the_best(sequences):
    shared, own = (
        np.array(lnls(topology_test(sequences, trees=TREES, model="GTR+G", refit=refit, **QUICK)))
        for refit in (False, True)
    )
    assert own.max() == pytest.approx(shared.max(), abs=0.01)
    assert own[2] > shared[2] + 0.5


def test_a_hard_polytomy_is_no_likelier_than_its_resolutions(sequences):
    trees = [*TREES, "((A,B),C,D,E,F,G);"]
    *resolved, star = lnls(topology_test(sequences, trees=trees, polytomies="hard", **QUICK))
    assert star < min(resolved[:2]) - 10


def test_the_command_writes_site_likelihoods_that_give_the_same_test(sequences, tmp_path):
    fasta, trees, out = (
        simulate.write_fasta(tmp_path / "x.fa", sequences),
        tmp_path / "t",
        tmp_path / "out",
    )
    trees.write_text("\n".join(TREES))
    arguments = [fasta, "--trees", trees, "--seed", 1, "--measures", "bp", "--save-sitelh"]
    run = CliRunner().invoke(main, ["test", *map(str, arguments), "--out", str(out)])
    assert run.exit_code == 0, run.output
    saved = load_result(out)
    assert read_site_likelihoods([out / "sites.sitelh"]).values.shape == (3, 400)
    again = topology_test(out / "sites.sitelh", measures="bp", seed=1)
    assert lnls(again) == pytest.approx(lnls(saved), abs=400 * 5e-10)
    assert [row.bp for row in again.trees] == [row.bp for row in saved.trees]


def test_the_fitted_model_can_be_given_back(sequences):
    first = topology_test(sequences, trees=TREES, model="TN93+I+G", **QUICK)
    again = topology_test(sequences, trees=TREES, model=first.details["model"], **QUICK)
    assert lnls(again) == pytest.approx(lnls(first), abs=0.01)


def test_each_part_has_its_own_rate(sequences, tmp_path):
    (tmp_path / "genes").write_text("DNA, fast = 1-400\nDNA, slow = 401-800\n")
    diluted = {name: row + row[:100] + "ACG" * 100 for name, row in sequences.items()}
    result = topology_test(diluted, trees=TREES, model="JC", partitions=tmp_path / "genes", **QUICK)
    fast, slow = result.details["parts"]
    assert fast["rate"] + slow["rate"] == pytest.approx(2)
    assert fast["rate"] > 3 * slow["rate"]
    assert sum(gene.delta[2] for gene in result.genes) == pytest.approx(result.trees[2].delta)


def test_clades_are_tested_on_trees_of_both_sides(sequences, tmp_path):
    (tmp_path / "clades").write_bytes(b"# to test\r\nfirst: A B\r\n\r\nC,D\r\nA;B;C;D\r\n")
    result = topology_test(sequences, clade=tmp_path / "clades", model="JC", **QUICK)
    weak = result.clades[1]
    assert [row.members for row in result.clades] == [[*"AB"], [*"CD"], [*"ABCD"]]
    assert [result.verdict(row) for row in result.clades] == ["supported", "kept", "rejected"]
    assert "the clade first is supported" in " ".join(result.reading())
    assert "tested on its own part of the trees" in " ".join(result.reading())
    assert len(result.diagnostics["counts"]) == len(result.hypothesis_rows)
    alone = topology_test(sequences, clade="C,D", model="JC", **QUICK).clades[0]
    assert alone.bp == pytest.approx(weak.bp, abs=4 * math.hypot(alone.bp_se, weak.bp_se))


@pytest.mark.parametrize(
    "text",
    [
        "ab: A, B\nc = C\nde: D E\nfg:F\tG\n",
        "Taxon;Group\r\nA;ab\r\nB;ab\r\nC;c\r\n;\r\nD;de\r\nE;de\r\nF;fg\r\nG;fg\r\n",
        'Groups of the study\nab A B\nc\tC\n"de","D","E"\nfg,F,G,,\n',
    ],
)
def test_groups_as_people_type_them(sequences, tmp_path, text):
    (tmp_path / "groups").write_bytes(text.encode())
    result = topology_test(sequences, groups=tmp_path / "groups", model="JC", **QUICK)
    assert result.trees == topology_test(sequences, groups=GROUPS, model="JC", **QUICK).trees
    assert min(result.trees, key=lambda row: row.delta).arrangement == "((ab, (c, de)), fg)"
    assert len(result.trees) == len(result.clades) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "say what to test"),
        ({"trees": TREES, "clade": "A,B"}, "just one of"),
        ({"trees": TREES, "model": "WAG"}, "for protein, and the data are DNA"),
        ({"trees": TREES[:1]}, "only one tree"),
        ({"trees": [TREES[0], TREES[1].replace("G", "Z")]}, "tree 2.*tree has Z.*lacks G"),
        ({"clade": "A,Z"}, "no 'Z'"),
        ({"clade": "A"}, "at least two taxa"),
        ({"groups": GROUPS | {"c": ["C", "A"]}}, "c shares A"),
        ({"groups": GROUPS | {"fg": ["F"]}}, "no group has G"),
        ({"groups": {"x": [*"ABC"], "y": [*"DE"], "z": [*"FG"]}}, "at least four"),
    ],
)
def test_refusals(sequences, options, message):
    with pytest.raises(InputError, match=message):
        topology_test(sequences, **options)


def test_site_likelihoods_take_no_model():
    with pytest.raises(InputError, match="model: this needs an alignment"):
        topology_test(-np.random.default_rng(1).random((2, 50)), model="JC")


def test_too_large_a_job_is_refused_before_it_starts(sequences, monkeypatch):
    monkeypatch.setattr(memory, "installed_bytes", lambda: 1e5)
    with pytest.raises(InputError, match="GB of memory"):
        clade_support(sequences, method="ml")


def test_given_trees_need_room_for_an_engine_and_their_values_together(sequences, monkeypatch):
    trees = [row.topology for row in topology_test(sequences, clade=[*sequences][:2]).trees]
    n_sites = len(next(iter(sequences.values())))
    engine, values = 10**8, topologies.BYTES_PER_VALUE * len(trees) * n_sites
    monkeypatch.setattr(likelihood_memory, "searching_bytes", lambda _: engine)
    monkeypatch.setattr(memory, "resident_bytes", lambda: 0)
    monkeypatch.setattr(
        memory, "installed_bytes", lambda: (engine + values / 2) / memory.USABLE_SHARE
    )
    with pytest.raises(InputError, match="GB of memory"):
        topology_test(sequences, trees=trees, model="JC", measures="pp")


def test_supports_do_not_depend_on_the_threads(sequences):
    for options in ({}, {"bootstrap": "full", "model": "JC", "measures": "bp", "replicates": 100}):
        one, two = (
            clade_support(sequences, method="ml", threads=n, **QUICK | options) for n in (1, 2)
        )
        assert one.to_json() == two.to_json()
        assert ("(RELL)" in one.to_text()) == (not options)
        assert one["A,B"].bp > 0.95


def test_rell_supports_are_those_of_a_test_of_all_trees(sequences):
    five = {name: sequences[name] for name in "ACDEF"}
    options = {"model": "JC", "measures": "bp", "replicates": 10_000, "seed": 2}
    test = topology_test(five, groups={name: [name] for name in five}, **options)
    support = clade_support(five, method="ml", clade=[r.members for r in test.clades], **options)
    untied = [row for row in test.clades if not row.note]
    assert min(row.bp for row in untied) < 0.9
    for row in untied:
        found = support[row.members]
        assert found.bp == pytest.approx(row.bp, abs=4 * math.hypot(row.bp_se, found.bp_se))


@pytest.mark.parametrize("bootstrap", ["rell", "full"])
def test_places_that_no_site_decides_share_their_support(bootstrap):
    """X shares no site with A or B, so its three places beside them are equally likely."""
    tree = [([([("A", 0.1), ("B", 0.1)], 0.05), ("Y", 0.1)], 0.1), *TRUE[1:]]
    drawn, blank = simulate.evolve(np.random.default_rng(2), tree, 2000), "-" * 1000
    both = drawn | {name: drawn[name][:1000] + blank for name in "AB"}
    both |= {"X": blank + drawn["A"][1000:], "F2": both["F"], "F3": both["F"]}
    options = {"model": "JC", "measures": "bp", "replicates": 400, "seed": 1}
    clades = ["A,X", "B,X", "A,B,X", "F,F2"]
    result = clade_support(both, method="ml", bootstrap=bootstrap, clade=clades, **options)
    ties = result["A,B,X"].count
    for clade in clades[:2]:
        assert result[clade].count / ties == pytest.approx(1 / 3, abs=4 * binomial_se(1 / 3, ties))
    assert result["F,F2"].count == 0


def test_a_full_replicate_is_not_pulled_to_the_best_tree():
    """The three trees of these sites tie, so each is the best in a third of the resamples."""
    columns = ["AACC", "ACAC", "ACCA"] * 30 + ["AAAA"] * 300
    four = {name: "".join(column[i] for column in columns) for i, name in enumerate("ABCD")}
    clades = ["A,B", "A,C", "A,D"]
    options = {"model": "JC", "replicates": 600, "seed": 1, "clade": clades}
    result = clade_support(four, method="ml", bootstrap="full", **options)
    for clade in clades:
        assert result[clade].bp == pytest.approx(1 / 3, abs=4 * binomial_se(1 / 3, 600))


def test_mam15_is_no_less_likely_than_in_iqtree(shared):
    folder = shared / "data/mam15"
    result = topology_test(
        folder / "mam15.aa", trees=folder / "mam15.tpl", model="mtREV+F+G4", **QUICK
    )
    theirs = [float(row["lnl"]) for row in read_tsv(shared / "reference/iqtree-mam15-trees.tsv")]
    assert np.min(np.subtract(lnls(result), theirs)) > -0.1


@pytest.mark.parametrize(("name", "winner"), [("iqtree", 1), ("iqtree_partitioned", 0)])
def test_partitions_change_the_best_turtle_tree(shared, name, winner):
    data = shared / "data"
    result = topology_test(
        data / "alignments/turtle.fasta",
        trees=data / "trees/turtle_3hyp.nwk",
        partitions=data / "partitions/turtle.nex" if "part" in name else None,
        model="GTR+F+G4",
        **QUICK,
    )
    theirs = read_site_likelihoods([data / f"sitelh/turtle_{name}.sitelh"]).values.sum(axis=1)
    assert np.argmax(lnls(result)) == winner
    assert np.min(lnls(result) - theirs) > -0.1


@pytest.mark.parametrize("seed", range(4))
def test_no_clade_is_supported_that_a_taxon_may_lie_in(seed):
    """X is the sister of A, but shares its gene with none of A to E."""
    inner = [([("A", 0.1), ("X", 0.1)], 0.05), ("B", 0.1)]
    for name in "CDE":
        inner = [(inner, 0.05), (name, 0.1)]
    tree = [(inner, 0.1), ([("o1", 0.1), ("o2", 0.1)], 0.1), ([("o3", 0.1), ("o4", 0.1)], 0.1)]
    drawn, blank = simulate.evolve(np.random.default_rng(seed), tree, 2000), "-" * 1000
    gappy = drawn | {name: blank + drawn[name][1000:] for name in "ABCDE"}
    gappy["X"] = drawn["X"][:1000] + blank
    result = clade_support(
        gappy, method="ml", model="JC", outgroup="o1", replicates=1000, seed=seed
    )
    inside = [row for row in result.clades if {*row.members} < {*"ABCDEX"}]
    assert inside
    assert all(row.au is None for row in inside)
    assert not any(row.value("bp").reaches(0.95) for row in inside)
    assert result["o3,o4"].value("bp").reaches(0.95)


def test_a_saturated_part_lengthens_no_short_branch(tmp_path):
    columns = ["AACCC", "CAAAA", "ACAAA", "AACAA", "AAACA", "AAAAC", *["AAAAA", "CCCCC"] * 450]
    columns += map("".join, np.random.default_rng(1).choice([*"ACGT"], (100, 5)))
    five = dict(zip("abcde", map("".join, zip(*columns, strict=True)), strict=True))
    (tmp_path / "parts").write_text("DNA, gene = 1-906\nDNA, noise = 907-1006\n")
    result = clade_support(five, method="ml", model="JC", partitions=tmp_path / "parts", **QUICK)
    assert result["a,b"].au is None
    assert any("saturated" in note and "noise" in note for note in result.notes)
