"""`support` must find the true tree by every method, and put each number on its own clade."""

import dendropy
import pytest

from benchmarks.simulate import newick, write_fasta
from tests.truth import world
from tests.truth.reading import QUICK, command, informative, named_in, nodes, number, splits
from tests.truth.world import AMNIOTES, ARCHOSAURS, CLADES, TAXA, TOAD, TURTLE_BIRDS, side

METHODS = {
    "nj": ("--method", "nj"),
    "bionj": ("--method", "bionj"),
    "upgma": ("--method", "upgma"),
    "parsimony": ("--method", "parsimony"),
    "ml-rell": ("--method", "ml", "--model", "JC"),
    "ml-full": ("--method", "ml", "--model", "JC", "--bootstrap", "full"),
}


@pytest.fixture(scope="module")
def alignment(tmp_path_factory):
    return write_fasta(tmp_path_factory.mktemp("support") / "all.fasta", world.sequences())


@pytest.fixture(scope="module", params=METHODS)
def found(request, alignment):
    options = *METHODS[request.param], "--clade", world.listed(TURTLE_BIRDS), "--outgroup", TOAD
    folder = alignment.parent / request.param
    return command(folder, "support", alignment, *options, *QUICK, figures=False)


@pytest.fixture(scope="module")
def faint(alignment):
    """With few sites the clades' supports differ, so that a misplaced one shows."""
    file = write_fasta(alignment.parent / "faint.fasta", world.sequences(world.FAINT))
    options = "--method", "nj", "--outgroup", TOAD, "--save-replicates"
    return command(alignment.parent / "faint", "support", file, *options, *QUICK)


def test_the_tree_files_hold_the_true_tree(found):
    inner = nodes(found.file("tree.nwk"))
    assert set(inner) == CLADES | {AMNIOTES}
    assert all(inner[clade].confidence >= 95 for clade in CLADES)
    assert splits(found.file("consensus.nwk")) == CLADES


def test_names_are_written_as_they_were_given(found):
    # Some readers keep quotes as part of a name.
    assert "'" not in found.file("tree.nwk") + found.file("consensus.nwk")
    nexus = dendropy.Tree.get(
        data=found.file("tree.nex"), schema="nexus", preserve_underscores=True
    )
    assert {taxon.label for taxon in nexus.taxon_namespace} == set(TAXA)


def test_the_terminal_supports_the_true_clades_and_not_the_false_one(found):
    rows = found.table("clade", "BP")
    strong = {found.clade(label) for label, row in rows.items() if number(row["BP"]) >= 0.95}
    assert informative(strong) == CLADES
    [absent] = [label for label in rows if "not in the tree" in label]
    assert found.clade(absent) == TURTLE_BIRDS
    assert number(rows[absent]["BP"]) < 0.05


def test_the_files_support_the_true_clades_and_not_the_false_one(found):
    for rows in found.json["clades"], found.tsv("clades"):
        rows = {named_in(str(row["members"])): row for row in rows}
        assert informative(rows) == CLADES | {TURTLE_BIRDS}
        for clade in informative(rows):
            assert str(rows[clade]["in_tree"]) == str(clade in CLADES)
            assert str(rows[clade]["requested"]) == str(clade not in CLADES)
            assert float(rows[clade]["bp"]) == pytest.approx(float(clade in CLADES), abs=0.05)
        assert side(named_in(str(rows[TURTLE_BIRDS]["rival"]))) == ARCHOSAURS


def test_each_clade_has_the_length_of_its_own_branch(found):
    lengths = {frozenset(row["members"]): row["length"] for row in found.json["clades"]}
    inner = nodes(found.file("tree.nwk"))
    assert all(inner[clade].branch_length == pytest.approx(lengths[clade]) for clade in CLADES)


@pytest.mark.parametrize("method", ["nj", "parsimony", "ml-rell"])
def test_only_the_false_clade_of_a_given_tree_lacks_support(alignment, tmp_path, method):
    given = f"{newick(world.TREES['with_birds'])};"
    options = *METHODS[method], "--tree", world.write_lines(tmp_path / "given.nwk", [given])
    output = command(tmp_path / "out", "support", alignment, *options, *QUICK, figures=False)
    assert splits(output.file("tree.nwk")) == splits(given)
    printed = {output.clade(k): number(row["BP"]) for k, row in output.table("clade", "BP").items()}
    written = {k: node.confidence for k, node in nodes(output.file("tree.nwk")).items()}
    for values, whole in (printed, 1), (written, 100):
        shares = {side(k): value / whole for k, value in values.items() if informative([k])}
        assert shares == pytest.approx({k: float(k in CLADES) for k in splits(given)}, abs=0.05)


@pytest.mark.parametrize(
    "options", [("--root", "midpoint"), ("--root", "clock"), ("--method", "upgma")], ids="=".join
)
def test_the_root_of_clocklike_data_is_found(alignment, tmp_path, options):
    output = command(tmp_path / "out", "support", alignment, *options, *QUICK, figures=False)
    assert output.json["rooted"]
    assert set(nodes(output.file("tree.nwk"))) == CLADES | {AMNIOTES}
    rooted = {frozenset(row["members"]): row["rooted_bp"] for row in output.json["clades"]}
    assert rooted == pytest.approx(dict.fromkeys(CLADES | {AMNIOTES}, 1), abs=0.05)


def test_an_outgroup_moves_the_root_and_no_split(alignment, tmp_path):
    options = "--outgroup", world.TURTLE
    output = command(tmp_path / "out", "support", alignment, *options, *QUICK, figures=False)
    assert frozenset(TAXA) - {world.TURTLE} in nodes(output.file("tree.nwk"))
    assert splits(output.file("tree.nwk")) == CLADES
    assert not any(world.TURTLE in label for label in output.table("clade", "BP"))


def test_each_number_is_the_share_of_replicates_with_that_clade(faint):
    replicates = list(map(splits, faint.file("replicates.nwk").splitlines()))
    clades = splits(faint.file("tree.nwk"))
    shares = {k: sum(k in tree for tree in replicates) / len(replicates) for k in clades}
    assert len(set(shares.values())) >= 4

    printed = {faint.clade(k): number(row["BP"]) for k, row in faint.table("clade", "BP").items()}
    # A share of 1 is printed as a bound, 3 / replicates away.
    assert printed == pytest.approx({k: 1 - 3 / 200 if n == 1 else n for k, n in shares.items()})
    assert {frozenset(r["members"]): r["count"] / 200 for r in faint.json["clades"]} == shares
    inner, drawn = nodes(faint.file("tree.nwk")), faint.drawn_supports(clades | {AMNIOTES})
    for clade, share in shares.items():
        assert inner[clade].confidence == pytest.approx(100 * share, abs=0.51)
        assert number(drawn[clade]) == pytest.approx(100 * printed[clade], abs=1)
    for label, row in faint.report_table("clade").items():
        # A long label is cut short, and the size tells the nested clades apart.
        [clade] = [k for k in clades if named_in(label) <= k and len(k) == int(row["size"])]
        assert number(row["BP"]) == printed[clade]


def test_the_annotated_tree_has_each_bp_on_its_own_node(faint):
    nexus = dendropy.Tree.get(
        data=faint.file("tree.nex"), schema="nexus", preserve_underscores=True
    )
    annotated = {
        frozenset(leaf.taxon.label for leaf in node.leaf_iter()): float(bp)
        for node in nexus
        if (bp := node.annotations.get_value("bp"))
    }
    assert annotated == pytest.approx(
        {frozenset(r["members"]): r["bp"] for r in faint.json["clades"]}
    )


def test_report_shows_a_stored_result_as_it_was(faint, tmp_path):
    again = command(tmp_path / "again", "report", faint.folder / "result.json")
    assert again.terminal == faint.terminal
    for name in "tree.nwk", "tree.nex", "consensus.nwk", "clades.tsv":
        assert again.file(name) == faint.file(name)
    assert again.figure("tree") == faint.figure("tree")
    assert again.report_table("clade") == faint.report_table("clade")
