"""`clade_support` and `consensus`, on made-up and on real data."""

import math

import dendropy
import numpy as np
import pytest

import cladeconf
from benchmarks import simulate
from cladeconf import InputError, clade_support, consensus
from cladeconf.data.splits import TaxonSet
from cladeconf.formats.newick import format_newick
from cladeconf.formats.trees import read_trees
from tests.support import binomial_se, nj_support, read_tsv

QUICK = {"measures": "bp", "replicates": 2000, "seed": 1}


@pytest.fixture(scope="module")
def sequences():
    rng = np.random.default_rng(3)
    return simulate.evolve(rng, simulate.random_tree(rng, 10, 0.03), 300)


def split_lengths(newick, taxa):
    [tree] = read_trees(newick)
    tree = tree.unrooted()
    return dict(zip(map(taxa.split, taxa.groups_below(tree)[:-1]), tree.lengths, strict=False))


def quartet(ab, ac, ad, constant=200):
    columns = ["AACC"] * ab + ["ACAC"] * ac + ["ACCA"] * ad + ["GGGG"] * constant
    return {
        name: "".join(letters)
        for name, letters in zip("abcd", zip(*columns, strict=True), strict=True)
    }


def test_a_quartet_has_the_multinomial_bp_and_names_its_rival():
    result = nj_support(quartet(8, 5, 0), model="hamming", clade=["a,c"], replicates=20_000, seed=1)
    draws = np.random.default_rng(1).multinomial(213, np.array([8, 5, 200]) / 213, 400_000)
    exact = np.mean(draws[:, 0] > draws[:, 1]) + np.mean(draws[:, 0] == draws[:, 1]) / 2
    assert result["a,b"].bp == pytest.approx(exact, abs=4 * result["a,b"].bp_se)
    assert result["a,b"].rival_bp == result["a,c"].bp
    assert (result["c,d"].in_tree, result["a,c"].in_tree) == (True, False)


def test_every_measure_agrees_on_a_flat_boundary():
    measures = ["bp", "bayes", "au", "efron", "dbp", "dau"]
    row = nj_support(quartet(115, 90, 0), model="hamming", measures=measures, seed=1)["a,b"]
    for measure in measures:
        # The sign test's mid-p value, which the measures share to about 0.002.
        assert row[measure] == pytest.approx(0.9595, abs=4 * row[f"{measure}_se"] + 0.002)


@pytest.mark.parametrize("method", ["nj", "bionj", "upgma"])
def test_identical_sequences_are_kept_but_not_resolved(sequences, method):
    copies = sequences | dict.fromkeys(["x", "y", "z"], sequences["t0"])
    result = clade_support(copies, method=method, clade=[["x", "y"], ["t0", "z"]], **QUICK)
    assert result.input["identical"] == [["t0", "x", "y", "z"]]
    for pair in ("x,y", "t0,z"):
        assert (result[pair].count, result[pair].in_tree) == (0, False)
    assert result["t0,x,y,z"].in_tree


def test_the_order_of_the_sequences_matters_only_by_chance(sequences):
    one, other = (
        nj_support(dict(items), **QUICK)
        for items in (sequences.items(), reversed(sequences.items()))
    )
    assert len(one.clades) == len(other.clades) == 7
    for row in one.clades:
        assert other[row.members].bp == pytest.approx(row.bp, abs=4 * math.sqrt(2) * row.bp_se)


def test_rooting_moves_no_support(sequences):
    plain = nj_support(sequences, **QUICK)
    rootings = [{"outgroup": name} for name in sequences] + [
        {"root": m} for m in ("midpoint", "clock", "deepest")
    ]
    for rooting in rootings:
        rooted = nj_support(sequences, **rooting, **QUICK)
        assert [rooted[row.members].bp for row in plain.clades] == [row.bp for row in plain.clades]
        tree = dendropy.Tree.get(data=rooted.tree, schema="newick")
        for node in tree.internal_nodes(exclude_seed_node=True):
            names = [leaf.taxon.label for leaf in node.leaf_iter()]
            if len(names) < 9:
                assert node.label == f"{plain[names].count / 20:.0f}"
        assert all(row.get("rooted_bp", 0) <= (row.bp or 1) + 0.002 for row in rooted.clades)


def test_an_outgroup_that_is_not_monophyletic_is_reported():
    result = nj_support(quartet(20, 0, 0), outgroup="a,c", **QUICK)
    assert any("not monophyletic" in note for note in result.notes)


def test_any_name_survives_the_files(sequences, tmp_path):
    names = ["a b", "a_c", "O'Neil", '"q"', "x|y/z", "Müller", "(a,b):1;", "[c]", "=1+1", "7"]
    result = nj_support(
        dict(zip(names, sequences.values(), strict=True)),
        save_replicates=True,
        seed=1,
        replicates=200,
    )
    result.save(tmp_path, figures=False)
    for file, schema in (
        ("tree.nwk", "newick"),
        ("tree.nex", "nexus"),
        ("consensus.nwk", "newick"),
    ):
        assert sorted(read_trees(tmp_path / file)[0].taxa) == sorted(names)
        tree = dendropy.Tree.get(path=tmp_path / file, schema=schema, preserve_underscores=True)
        assert sorted(leaf.taxon.label for leaf in tree.leaf_node_iter()) == sorted(names)
    tree = dendropy.Tree.get(path=tmp_path / "tree.nex", schema="nexus", preserve_underscores=True)
    for node in tree.internal_nodes(exclude_seed_node=True):
        row = result[[leaf.taxon.label for leaf in node.leaf_iter()]]
        written = node.annotations.get_value("au")
        assert (written is None) == (row.au is None)
        assert float(written or 0) == pytest.approx(row.au or 0, rel=1e-5)
    assert cladeconf.load_result(tmp_path).to_json() == result.to_json()
    again = consensus(tmp_path / "replicates.nwk", onto=tmp_path / "tree.nwk")
    assert [again[row.members].count for row in result.clades] == [
        row.count for row in result.clades
    ]


def test_a_given_tree_and_threads(sequences):
    ladder = "(t0,(t1,(t2,(t3,(t4,(t5,(t6,(t7,(t8,t9)))))))));"
    one, two = (
        nj_support(sequences, tree=ladder, measures="bp,au,tbe", seed=1, replicates=1000, threads=n)
        for n in (1, 2)
    )
    assert one.to_json() == two.to_json()
    assert len(one.clades) == 7
    assert all(row.tbe >= row.count / 1000 - 0.003 for row in one.clades)


def test_no_variable_site_gives_a_star():
    result = nj_support(quartet(0, 0, 0), seed=1, root="midpoint")
    assert result.clades == []
    assert "no clade" in repr(result)


def test_genes_are_resampled_whole(tmp_path):
    data = {
        name: a + b * 9
        for (name, a), b in zip(
            quartet(30, 0, 0, 0).items(), quartet(0, 1, 0, 29).values(), strict=True
        )
    }
    (tmp_path / "genes").write_text(
        "".join(f"DNA, g{g} = {30 * g + 1}-{30 * g + 30}\n" for g in range(10))
    )
    options = {"model": "hamming", "partitions": tmp_path / "genes", **QUICK}
    assert nj_support(data, resample="within-genes", **options)["a,b"].count == 2000
    for scheme in ("genes", "genes-then-sites"):
        row = nj_support(data, resample=scheme, **options)["a,b"]
        assert row.bp == pytest.approx(1 - 0.9**10, abs=4 * row.bp_se)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outgroup": "t99"}, "no 't99'"),
        ({"clade": "t1"}, "at least two"),
        ({"model": "WAG"}, "no distance for dna"),
        ({"tree": "((t0,t1),t2,other);"}, "other"),
        ({"outgroup": "t1", "root": "clock"}, "not both"),
    ],
)
def test_bad_options_are_named(sequences, options, message):
    with pytest.raises(InputError, match=message):
        nj_support(sequences, **options)


def test_three_taxa_are_named():
    with pytest.raises(InputError, match=r"\(a, b, c\)"):
        nj_support(dict.fromkeys("abc", "ACGT"))


def test_consensus_with_weights_and_burn_in():
    trees = ["((A,D),B,(C,E));", "[&W 3] ((A,B),C,(D,E));", "((A,C),(B,(D,E)));"]
    result = consensus(trees, burn_in=1, measures="bp,tbe")
    assert (result["A,B"].bp, result["A,B"].rival, result["D,E"].count) == (0.75, ["A", "C"], 4)
    assert result.input["n_units"] == 2
    assert [row.members for row in consensus(trees, burn_in=0.4, rule="strict").clades] == [
        ["D", "E"]
    ]
    with pytest.raises(InputError, match=r"tree 2.*differ"):
        consensus([trees[0], "((A,B),C,(D,F));"])


def ladder(size):
    return "(" * (size - 1) + "t0," + ",".join(f"t{leaf}:1):1" for leaf in range(1, size)) + ";"


def test_a_ladder_of_20000_taxa_is_rerooted_and_written():
    [tree] = read_trees(ladder(20_000))
    assert read_trees(format_newick(tree.rerooted(0)))[0].n_nodes == 39_999


def test_the_consensus_of_ladders_deeper_than_pythons_stack():
    # The members of a ladder's clades grow with the square of its size, hence no larger one.
    result = consensus([ladder(4000)] * 2, outgroup="t0")
    assert len(result.clades) == 3997
    assert read_trees(result.tree)[0].n_nodes == 7999


@pytest.mark.parametrize(
    ("name", "method"), [("woodmouse", "nj"), ("woodmouse", "bionj"), ("laurasiatherian", "nj")]
)
def test_trees_match_ape(shared, name, method):
    result = nj_support(
        shared / f"data/alignments/{name}.fasta", method=method, model="JC69", **QUICK
    )
    taxa = TaxonSet(read_trees(result.tree)[0].taxa)
    theirs = split_lengths(shared / f"reference/ape-{name}-{method}.nwk", taxa)
    # BIONJ's last join is a tie between two pairs, whose lengths depend a little on the choice.
    assert split_lengths(result.tree, taxa) == pytest.approx(
        theirs, abs=1e-6 if method == "nj" else 1e-4
    )


def test_supports_match_ape(shared):
    result = nj_support(
        shared / "data/alignments/laurasiatherian.fasta", model="JC", measures="bp", seed=1
    )
    for row in read_tsv(shared / "reference/ape-laurasiatherian-nj-bootstrap.tsv"):
        ours = result[row["taxa"]]
        se = math.hypot(ours.bp_se, binomial_se(ours.bp, 2000))
        assert ours.bp == pytest.approx(float(row["bp"]), abs=4 * se)


@pytest.mark.parametrize(("measure", "file"), [("bp", "fbp"), ("tbe", "tbe")])
def test_supports_match_booster(shared, measure, file):
    folder = shared / "data/trees"
    result = consensus(folder / "primates20_boot.nwk", onto=folder / "primates20_ref.nwk")
    theirs = dendropy.Tree.get(
        path=folder / f"primates20_{file}.nwk", schema="newick", preserve_underscores=True
    )
    for node in theirs.internal_nodes(exclude_seed_node=True):
        row = result[[leaf.taxon.label for leaf in node.leaf_iter()]]
        if float(node.label) == 1:
            assert row[f"{measure}_status"] == "lower"
        else:
            assert row[measure] == pytest.approx(float(node.label), abs=1e-6)


@pytest.mark.parametrize(
    "name", ["turtle.fasta", "primates_short.phy", "mites.nex", "globins45.sto"]
)
def test_awkward_alignments_run(shared, name):
    result = nj_support(shared / "data/alignments" / name, replicates=500, seed=1)
    assert result.diagnostics["replicates"][0] == 500
    assert max(row.au or 0 for row in result.clades) > 0.9
    assert name != "primates_short.phy" or result.diagnostics["events"]["saturated"] > 0
