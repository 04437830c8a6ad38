"""`consensus` only counts, so each of its numbers is known exactly."""

from collections import Counter

import pytest

from benchmarks.simulate import newick
from tests.truth import world
from tests.truth.reading import command, informative, named_in, nodes, number, splits
from tests.truth.world import AMNIOTES, ARCHOSAURS, CLADES, TOAD, TREES, TRUE, TURTLE_BIRDS, side

COPIES = {"with_birds": 17, "diapsids": 11, TRUE: 62, "with_crocs": 6, "ancient": 4}
SAMPLE = [f"{newick(TREES[name])};" for name, copies in COPIES.items() for _ in range(copies)]
PERCENT = Counter(clade for tree in SAMPLE for clade in splits(tree))


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return world.write_lines(tmp_path_factory.mktemp("consensus") / "sample.nwk", SAMPLE)


@pytest.fixture(scope="module")
def majority(sample):
    return command(sample.parent / "majority", "consensus", sample, "--outgroup", TOAD)


@pytest.fixture(scope="module")
def onto(sample):
    given = world.write_lines(sample.parent / "given.nwk", SAMPLE[:1])
    return command(sample.parent / "onto", "consensus", sample, "--onto", given, figures=False)


@pytest.mark.parametrize(("mode", "clades"), [("majority", CLADES), ("onto", splits(SAMPLE[0]))])
def test_each_clade_has_its_own_count(request, mode, clades):
    output, percent = request.getfixturevalue(mode), {clade: PERCENT[clade] for clade in clades}
    inner = nodes(output.file("tree.nwk"))
    assert {side(k): inner[k].confidence for k in informative(inner)} == percent
    assert {side(row["members"]): row["count"] for row in output.json["clades"]} == percent
    tsv = {row["members"]: row["bp"] for row in output.tsv("clades")}
    for cells in tsv, {label: row["BP"] for label, row in output.table("clade", "BP").items()}:
        # A clade of every tree may be shown as a bound, 3 / trees away.
        shown = {side(output.clade(label)): 100 * number(cell) for label, cell in cells.items()}
        assert shown == {k: pytest.approx(n, abs=3 * (n == 100) + 1e-9) for k, n in percent.items()}


def test_the_figure_and_the_report_have_each_count_at_its_clade(majority):
    drawn = majority.drawn_supports(CLADES | {AMNIOTES})
    rows = majority.report_table("clade").items()
    for clade in CLADES - {world.BIRDS, world.CROCS}:
        assert number(drawn[clade]) == PERCENT[clade]
        [row] = [
            r for label, r in rows if named_in(label) <= clade and int(r["size"]) == len(clade)
        ]
        assert number(row["BP"]) == PERCENT[clade] / 100


def test_the_rival_of_a_false_clade_is_the_true_one(onto):
    [row] = [row for row in onto.json["clades"] if side(row["members"]) == TURTLE_BIRDS]
    assert side(row["rival"]) == ARCHOSAURS
    assert row["rival_bp"] == PERCENT[ARCHOSAURS] / 100


def test_the_strict_rule_keeps_the_clades_of_every_tree(sample, tmp_path):
    output = command(tmp_path / "out", "consensus", sample, "--rule", "strict", figures=False)
    assert splits(output.file("tree.nwk")) == {clade for clade in PERCENT if PERCENT[clade] == 100}
