"""`test --clade` and `test --groups` search for their trees, and must name what they found."""

import re

import pytest

from benchmarks.simulate import write_fasta
from tests.truth import world
from tests.truth.reading import DECISIVE, arranged, command, named_in, number, splits
from tests.truth.world import ARCHOSAURS, CLADES, GROUPS, TURTLE_BIRDS, TURTLE_CROCS, side

# The true clade and its rivals, of which the last differs from it in a single taxon.
ASKED = {
    TURTLE_BIRDS: "rejected",
    ARCHOSAURS: "supported",
    TURTLE_CROCS: "rejected",
    TURTLE_BIRDS | {world.CAIMAN}: "rejected",
}


@pytest.fixture(scope="module")
def alignment(tmp_path_factory):
    return write_fasta(tmp_path_factory.mktemp("searched") / "all.fasta", world.sequences())


@pytest.fixture(scope="module")
def clades(alignment):
    options = [word for clade in ASKED for word in ("--clade", world.listed(clade))]
    return command(alignment.parent / "c", "test", alignment, *options, "--model", "JC", *DECISIVE)


@pytest.fixture(scope="module")
def groups(alignment):
    options = "--groups", world.write_groups(alignment.parent / "groups.txt", GROUPS)
    return command(alignment.parent / "g", "test", alignment, *options, "--model", "JC", *DECISIVE)


def test_the_tables_give_each_clade_its_verdict(clades):
    for rows in clades.table("clade", "BP", "verdict"), clades.report_table("clade"):
        assert {side(clades.clade(label)): row["verdict"] for label, row in rows.items()} == ASKED
        likely = [
            side(clades.clade(label)) for label, row in rows.items() if number(row["BP"]) > 0.5
        ]
        assert likely == [ARCHOSAURS]


def test_the_reading_gives_each_clade_its_verdict(clades):
    for prose in clades.prose, clades.report_prose:
        said = re.findall(r"clade of ([\w, ()]+?) is (\w+)", prose)
        assert {side(clades.clade(names)): verdict for names, verdict in said} == ASKED


def test_the_files_give_each_clade_its_verdict(clades):
    assert splits(clades.json["tree"]) == CLADES
    for rows in clades.json["clades"], clades.tsv("clades"):
        found = {
            side(named_in(str(row["members"]))): word
            for row in rows
            for word in ("rejected", "supported")
            if str(row[word]) == "True"
        }
        assert found == ASKED


def test_each_clade_lists_the_trees_that_hold_it(clades):
    for row in clades.json["clades"]:
        holders = [t for t in clades.json["trees"] if side(row["members"]) in splits(t["topology"])]
        assert set(row["trees"]) == {tree["name"] for tree in holders}
        assert row["delta"] == pytest.approx(min(tree["delta"] for tree in holders))


def test_the_figure_tells_rival_clades_apart(clades):
    verdicts = clades.figure_verdicts()
    assert sorted(verdicts.values()) == sorted(ASKED.values())
    for label, verdict in verdicts.items():
        # A label may be cut short, but what it shows must fit a clade with that verdict.
        assert verdict in {ASKED[clade] for clade in ASKED if named_in(label) <= clade}


def test_each_arrangement_is_that_of_its_own_tree(groups):
    for rows in groups.json["trees"], groups.tsv("trees"):
        assert len({frozenset(splits(row["topology"])) for row in rows}) == 15
        for row in rows:
            assert arranged(row["arrangement"], GROUPS) == splits(row["topology"])


def test_the_files_keep_only_the_true_arrangement(groups):
    assert splits(groups.json["tree"]) == CLADES
    for rows in groups.json["trees"], groups.tsv("trees"):
        kept = [row["arrangement"] for row in rows if str(row["rejected"]) == "False"]
        assert [arranged(label, GROUPS) for label in kept] == [CLADES]


def test_the_tables_keep_only_the_true_arrangement(groups):
    for rows in groups.table("tree", "BP", "verdict"), groups.report_table("tree"):
        assert len(rows) == 15
        for label, row in rows.items():
            is_true = arranged(label, GROUPS) == CLADES
            assert row["verdict"] == ("kept" if is_true else "rejected")
            assert (number(row["BP"]) > 0.5) == is_true


def test_each_printed_arrangement_has_the_delta_of_that_tree(groups):
    deltas = {frozenset(splits(row["topology"])): row["delta"] for row in groups.json["trees"]}
    rows = groups.table("tree", "delta").items()
    shown = {frozenset(arranged(label, GROUPS)): number(row["delta"]) for label, row in rows}
    assert shown == pytest.approx(deltas, abs=0.005)


def test_the_reading_names_the_true_arrangement(groups):
    [name] = [row["name"] for row in groups.json["trees"] if splits(row["topology"]) == CLADES]
    assert re.search(rf"best is tree {name}\b", groups.prose)
    assert re.search(rf"confidence set is: (tree )?{name}\b", groups.prose)


def test_the_figure_keeps_only_the_true_arrangement(groups):
    kept = [label for label, word in groups.figure_verdicts().items() if word != "rejected"]
    assert [arranged(label, GROUPS) for label in kept] == [CLADES]


def test_the_best_drawn_tree_is_titled_with_the_true_arrangement(groups):
    labels = groups.figure("best-trees")
    [best] = [label for label in labels if label.text.startswith("Best")]
    lines = [label for label in labels if abs(label.x - best.x) < 1 and 0 < best.y - label.y < 30]
    assert arranged(" ".join(label.text for label in lines), GROUPS) == CLADES


def test_each_arrangement_is_drawn_as_a_tree_of_its_groups(groups):
    labels = groups.figure("arrangements")
    assert [sum(label.text == name for label in labels) for name in GROUPS] == [15] * len(GROUPS)
    assert sum(label.text.endswith("rejected") for label in labels) == 14


def test_clades_are_called_after_the_groups(groups):
    rows = groups.table("clade", "verdict")
    assert all(set(label.split(" + ")) <= set(GROUPS) for label in rows)
    supported = {side(groups.clade(k)) for k, row in rows.items() if row["verdict"] == "supported"}
    assert supported
    assert supported <= CLADES
