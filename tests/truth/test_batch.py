"""`batch` must give each gene the tree that made it, and count the genes under the right names."""

from functools import cache

import pytest

from benchmarks.simulate import newick, write_fasta
from tests.truth import world
from tests.truth.reading import QUICK, command, named_in, splits
from tests.truth.world import ARCHOSAURS, CLADES, TREES, TRUE, TURTLE_BIRDS, TURTLE_CROCS, side

MADE_BY = {"rag_1": TRUE, "cyt_b": "with_crocs", "bdnf": "with_birds", "nd_2": TRUE}
ASKED = {"with_birds": TURTLE_BIRDS, TRUE: ARCHOSAURS, "with_crocs": TURTLE_CROCS}
MODES = {
    "sitelh": ("test", "sitelh", "--trees", "trees.nwk"),
    "trees": ("test", "fasta", "--trees", "trees.nwk", "--model", "JC"),
    "clades": ("test", "fasta", "--clade", "clades.txt", "--model", "JC"),
    "support": ("support", "fasta", "--clade", "clades.txt"),
}


def counts(names):
    """Return how many genes should prefer, and how many reject, each hypothesis."""
    votes = list(MADE_BY.values())
    return {name: (votes.count(name), len(votes) - votes.count(name)) for name in names}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    for kind in "fasta", "sitelh":
        (folder / kind).mkdir()
    for seed, (gene, tree) in enumerate(MADE_BY.items()):
        sequences = world.sequences(tree=tree, seed=seed)
        # Each gene lists the taxa in an order of its own, as real ones do.
        order = world.TAXA[seed:] + world.TAXA[:seed]
        write_fasta(folder / "fasta" / f"{gene}.fasta", {name: sequences[name] for name in order})
        world.write_sitelh(folder / "sitelh" / f"{gene}.sitelh", world.site_likelihoods(sequences))
    world.write_trees(folder / "trees.nwk")
    world.write_groups(folder / "clades.txt", ASKED)
    return folder


@cache
def batch(files, mode):
    analysis, kind, option, file, *rest = MODES[mode]
    arguments = "batch", analysis, files / kind, option, files / file, *rest, *QUICK
    return command(files / f"{mode}-out", *arguments, figures=mode == "trees")


@pytest.fixture(params=MODES)
def output(request, files):
    return batch(files, request.param)


def shown_counts(rows):
    return {name: (int(row["prefer"]), int(row["reject"])) for name, row in rows.items()}


def hypotheses(output):
    return ASKED if output.json["settings"]["clades"] else TREES


def test_each_gene_prefers_its_own_tree_and_rejects_the_others(output):
    for rows in output.json["genes"], output.tsv("genes"):
        assert len(rows) == len(MADE_BY) * len(hypotheses(output))
        for row in rows:
            is_true = MADE_BY[row["gene"]] == row["hypothesis"]
            assert row["gene"] in row["file"]
            assert (str(row["preferred"]), str(row["rejected"])) == (str(is_true), str(not is_true))
            assert float(row["bp"]) == pytest.approx(float(is_true), abs=0.05)
            if row.get("members"):
                assert named_in(str(row["members"])) == ASKED[row["hypothesis"]]


def test_the_summary_counts_the_genes_under_each_name(output):
    expected = counts(hypotheses(output))
    assert shown_counts(output.table("hypothesis", "prefer", "reject")) == expected
    assert f"by 2 genes: '{TRUE}'." in output.prose
    for rows in output.json["summary"], output.tsv("summary"):
        found = {row["hypothesis"]: (int(row["preferred"]), int(row["rejected"])) for row in rows}
        assert found == expected


@pytest.mark.parametrize("output", ["trees"], indirect=True)
def test_the_report_and_the_figure_put_the_commonest_tree_first(output):
    assert shown_counts(output.report_table("hypothesis")) == counts(TREES)
    assert f"by 2 genes: '{TRUE}'." in output.report_prose
    drawn = sorted((label.y, label.text) for label in output.figure("summary"))
    votes = [counts(TREES)[name][0] for _, name in drawn if name in TREES]
    assert votes == [2, 1, 1, 0, 0]


@pytest.fixture(scope="module")
def own_clades(files):
    return command(files / "own", "batch", "support", files / "fasta", *QUICK, figures=False)


def test_each_gene_tree_is_the_one_that_made_the_gene(own_clades):
    rows = own_clades.tsv("trees")
    assert own_clades.file("gene-trees.nwk").splitlines() == [row["tree"] for row in rows]
    assert {row["gene"]: splits(row["tree"]) for row in rows} == {
        gene: splits(f"{newick(TREES[tree])};") for gene, tree in MADE_BY.items()
    }


def test_a_clade_that_genes_share_is_counted_under_one_name(own_clades):
    # The archosaurs are half of the taxa, so neither side of their split is the smaller.
    counted = [
        (side(named_in(r["hypothesis"])), r["preferred"]) for r in own_clades.json["summary"]
    ]
    expected = dict.fromkeys(CLADES, 4) | {ARCHOSAURS: 2, TURTLE_BIRDS: 1, TURTLE_CROCS: 1}
    assert len(counted) == len(expected)
    assert dict(counted) == expected


def test_a_missing_taxon_shifts_no_name(files, tmp_path):
    sequences = world.sequences()
    del sequences[world.LIZARD], sequences[world.HEN]
    gene = write_fasta(tmp_path / "gappy.fasta", sequences)
    arguments = "batch", "test", gene, "--trees", files / "trees.nwk", "--model", "JC", *QUICK
    rows = command(tmp_path / "out", *arguments, figures=False).json["genes"]
    # Without the lizard, these two are one tree.
    kept = {row["hypothesis"]: row["tied_with"] for row in rows if not row["rejected"]}
    assert kept == {TRUE: ["diapsids"], "diapsids": [TRUE]}
