"""`test` of given trees, from site likelihoods and from an alignment, must find the true one."""

import re

import pytest

from benchmarks.simulate import newick, write_fasta
from tests.genes import run
from tests.truth import world
from tests.truth.reading import DECISIVE, command, named_in, number, splits, tsv_rows
from tests.truth.world import CLADES, GENES, TOAD, TREES, TRUE, side

VERDICTS = {name: "kept" if name == TRUE else "rejected" for name in TREES}
SPLITS = {name: splits(f"{newick(tree)};") for name, tree in TREES.items()}
CONTESTED = set.union(*SPLITS.values()) - set.intersection(*SPLITS.values())
CLADE_VERDICTS = {clade: "supported" if clade in CLADES else "rejected" for clade in CONTESTED}
OF_GENES = {name: world.site_likelihoods(gene) for name, gene in world.genes().items()}
LNL = {tree: sum(gene[tree].sum() for gene in OF_GENES.values()) for tree in TREES}
DELTAS = {tree: LNL[TRUE] - lnl for tree, lnl in LNL.items()}


def lead(gene, tree):
    return OF_GENES[gene][TRUE].sum() - OF_GENES[gene][tree].sum()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, alignment = tmp_path_factory.mktemp("trees"), world.joined(world.genes().values())
    write_fasta(folder / "all.fasta", alignment)
    world.write_sitelh(folder / "all.sitelh", world.site_likelihoods(alignment))
    world.write_trees(folder / "trees.nwk")
    world.write_partitions(folder / "genes.txt", {name: n for name, (n, _) in GENES.items()})
    return folder


@pytest.fixture(scope="module")
def bare(files):
    return command(files / "bare", "test", files / "all.sitelh", *DECISIVE, figures=False)


@pytest.fixture(scope="module")
def full(files):
    options = "--trees", files / "trees.nwk", "--partitions", files / "genes.txt"
    options += "--outgroup", TOAD
    return command(files / "full", "test", files / "all.sitelh", *options, *DECISIVE)


@pytest.fixture(scope="module")
def fitted(files):
    options = "--trees", files / "trees.nwk", "--partitions", files / "genes.txt", "--model", "JC"
    return command(
        files / "fitted", "test", files / "all.fasta", *options, *DECISIVE, figures=False
    )


@pytest.fixture
def output(request):
    return request.getfixturevalue(request.param)


every_mode = pytest.mark.parametrize("output", ["bare", "full", "fitted"], indirect=True)
with_trees = pytest.mark.parametrize("output", ["full", "fitted"], indirect=True)


@every_mode
def test_the_terminal_keeps_only_the_true_tree(output):
    rows = output.table("tree", "delta", "BP", "verdict")
    assert {name: row["verdict"] for name, row in rows.items()} == VERDICTS
    assert {name for name, row in rows.items() if number(row["BP"]) > 0.5} == {TRUE}
    assert {name for name, row in rows.items() if number(row["delta"]) == 0} == {TRUE}
    assert re.search(rf"best is (tree )?{TRUE}\b", output.prose)
    assert "4 of 5 trees are rejected" in output.prose
    assert f"confidence set is: {TRUE}." in output.prose


@every_mode
def test_the_files_keep_only_the_true_tree(output):
    for rows in output.json["trees"], output.tsv("trees"):
        assert [row["name"] for row in rows] == list(TREES)
        assert [row["name"] for row in rows if str(row["rejected"]) == "False"] == [TRUE]
        assert max(rows, key=lambda row: float(row["lnl"]))["name"] == TRUE


@pytest.mark.parametrize("output", ["bare", "full"], indirect=True)
def test_each_tree_has_its_own_likelihood(output):
    assert {row["name"]: row["lnl"] for row in output.json["trees"]} == pytest.approx(LNL)
    shown = {name: number(row["delta"]) for name, row in output.table("tree", "delta").items()}
    assert shown == pytest.approx(DELTAS, abs=0.005)


def test_fitted_lengths_are_no_worse_than_the_simulated_ones(fitted):
    assert all(row["lnl"] > LNL[row["name"]] for row in fitted.json["trees"])


@with_trees
def test_each_name_has_its_own_topology(output):
    assert splits(output.json["tree"]) == CLADES
    for rows in output.json["trees"], output.tsv("trees"):
        assert {row["name"]: splits(row["topology"]) for row in rows} == SPLITS


@with_trees
def test_true_clades_are_supported_and_false_ones_rejected(output):
    rows = output.table("clade", "BP", "verdict")
    assert {
        side(output.clade(label)): row["verdict"] for label, row in rows.items()
    } == CLADE_VERDICTS
    for label, row in rows.items():
        clade = side(output.clade(label))
        assert (number(row["BP"]) > 0.5) == (clade in CLADES)
    for row in output.json["clades"]:
        clade = side(row["members"])
        assert set(row["trees"]) == {tree for tree in TREES if clade in SPLITS[tree]}
        assert row["rejected"] == (clade not in CLADES)


def test_printed_tsv_gives_the_verdicts(files):
    options = "--trees", files / "trees.nwk", "--format", "tsv"
    rows = tsv_rows(run("test", files / "all.sitelh", *options, *DECISIVE).stdout)
    kept = [row for row in rows if row["rejected"] == "False"]
    assert [row["name"] for row in kept if row["kind"] == "tree"] == [TRUE]
    assert {side(row["members"].split(",")) for row in kept if row["kind"] == "clade"} == CLADES


@with_trees
def test_each_gene_prefers_the_tree_that_made_it(output):
    for rows in output.json["genes"], output.tsv("genes"):
        assert {row["name"]: (int(row["n_sites"]), row["best"]) for row in rows} == GENES


@pytest.mark.parametrize("tree", sorted(set(TREES) - {TRUE}))
def test_each_lead_stands_under_its_gene_and_its_tree(full, tree):
    leads, heading = pytest.approx({g: lead(g, tree) for g in GENES}, abs=0.005), f"over {tree}"
    for rows in full.table("gene", heading), full.report_table("gene"):
        assert {gene: number(row[heading]) for gene, row in rows.items()} == leads
    assert {row["name"]: number(row[f"delta_{tree}"]) for row in full.tsv("genes")} == leads


def test_the_report_keeps_only_the_true_tree(full):
    rows = full.report_table("tree")
    assert {name: row["verdict"] for name, row in rows.items()} == VERDICTS
    assert {n: number(row["ΔlnL"]) for n, row in rows.items()} == pytest.approx(DELTAS, abs=0.005)
    assert f"confidence set is: {TRUE}." in full.report_prose
    best = {gene: row["its best tree"] for gene, row in full.report_table("gene").items()}
    assert best == {gene: tree for gene, (_, tree) in GENES.items()}


def test_the_p_values_figure_names_each_row(full):
    assert full.figure_verdicts() == VERDICTS
    rows = full.figure_rows("p-values")
    assert all(f"{delta:.2f}" in rows[tree] for tree, delta in DELTAS.items())


def test_each_drawn_tree_is_the_one_in_its_title(full):
    labels, best = full.figure("best-trees"), sorted(TREES, key=DELTAS.get)[:3]
    titles = sorted((label for label in labels if named_in(label.text, TREES)), key=lambda t: t.x)
    assert [title.text.split()[0] for title in titles] == best
    assert [label.x for label in labels if label.text.startswith("Best")] == [titles[0].x]
    for title, tree, end in zip(titles, best, [*(t.x for t in titles[1:]), 1e9], strict=True):
        tips = [label for label in labels if label.text in world.TAXA and title.x <= label.x < end]
        order = [tip.text for tip in sorted(tips, key=lambda tip: tip.y)]
        runs = {frozenset(order[start:stop]) for stop in range(9) for start in range(stop)}
        assert SPLITS[tree] <= runs


def test_the_figures_of_leads_name_the_winner_and_its_rivals(full):
    rivals = sorted(TREES, key=DELTAS.get)[1:4]
    genes, sites = (" ".join(label.text for label in full.figure(n)) for n in ("genes", "sites"))
    totals = {tree: float(total) for tree, total in re.findall(r"Over (\w+) in all (\S+)", genes)}
    assert totals == pytest.approx({tree: DELTAS[tree] for tree in rivals}, abs=0.005)
    assert f"Favours {TRUE}" in genes
    assert f"lead of {TRUE}" in sites
    assert set(re.findall(r"Over (\w+)", sites)) == set(rivals)
    # The genes are drawn in the order of their lead over the runner-up.
    drawn = sorted((label.y, label.text) for label in full.figure("genes") if label.text in GENES)
    assert [gene for _, gene in drawn] == sorted(GENES, key=lambda gene: -lead(gene, rivals[0]))


def test_a_multifurcation_stands_for_its_best_resolution(files):
    others = [name for name in world.TAXA if name not in world.ARCHOSAURS]
    constraints = [
        f"false (({world.listed(world.TURTLE_BIRDS)}),{world.listed(world.CROCS)},"
        f"{world.LIZARD},{world.HUMAN},{TOAD});",
        f"true (({world.listed(world.ARCHOSAURS)}),{','.join(others)});",
    ]
    options = "--trees", world.write_lines(files / "loose.nwk", constraints), "--model", "JC"
    output = command(
        files / "loose", "test", files / "all.fasta", *options, *DECISIVE, figures=False
    )
    rows = {row["name"]: row for row in output.json["trees"]}
    assert splits(rows["true"]["topology"]) == CLADES
    assert splits(rows["false"]["topology"]) == SPLITS["with_birds"]
    assert (rows["true"]["rejected"], rows["false"]["rejected"]) == (False, True)
