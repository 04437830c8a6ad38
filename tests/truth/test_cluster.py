"""`cluster` must find the planted clusters, whether they are of columns or of rows."""

import re

import pytest
from scipy.cluster import hierarchy

from tests.truth.reading import QUICK, command, named_in, nodes, number
from tests.truth.tissues import SAMPLES, TISSUES, expression

MIXED = frozenset({"liver_b", "pons_z"})


def cluster(folder, frame, items, **how):
    frame.to_csv(folder / "table.csv")
    options = "--items", items, "--clade", ",".join(sorted(MIXED))
    return command(folder / "out", "cluster", folder / "table.csv", *options, *QUICK, **how)


@pytest.fixture(scope="module")
def columns(tmp_path_factory):
    return cluster(tmp_path_factory.mktemp("columns"), expression(), "columns")


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    return cluster(tmp_path_factory.mktemp("rows"), expression().T, "rows", figures=False)


@pytest.fixture(params=["columns", "rows"])
def output(request):
    return request.getfixturevalue(request.param)


def test_the_terminal_picks_the_tissues(output):
    table = output.table("cluster", "BP")
    bp = {named_in(label, SAMPLES): number(row["BP"]) for label, row in table.items()}
    assert {members for members in bp if bp[members] >= 0.95} >= set(TISSUES)
    assert bp[MIXED] < 0.05
    assert [named_in(label, SAMPLES) for label in table if "not in the tree" in label] == [MIXED]
    picked = dict(re.findall(r"(?m)^Cluster (\d) \(\d\): (.*)", output.terminal))
    assert {named_in(names, SAMPLES) for names in picked.values()} == set(TISSUES)
    for row in output.tsv("labels"):
        assert row["item"] in picked.get(row["cluster"], row["item"])
    for label in (label for label in table if label.startswith("cluster")):
        assert output.clade(label) == named_in(picked[label.split()[1].rstrip(":")], SAMPLES)


def test_the_samples_of_a_tissue_share_a_label(output):
    labels = {row["item"]: row["cluster"] for row in output.tsv("labels")}
    assert {frozenset(n for n in labels if labels[n] == k) for k in "123"} == set(TISSUES)


def test_the_tree_file_and_the_linkage_hold_the_tissues(output):
    inner = nodes(output.file("tree.nwk"))
    assert all(inner[tissue].confidence >= 95 for tissue in TISSUES)
    assert output.json["names"] == SAMPLES
    cut = dict(zip(SAMPLES, hierarchy.fcluster(output.json["merges"], 3, "maxclust"), strict=True))
    assert {frozenset(n for n in cut if cut[n] == k) for k in (1, 2, 3)} == set(TISSUES)


def test_each_cluster_has_the_height_that_scipy_gives_it(output):
    members, heights = [frozenset([name]) for name in SAMPLES], {}
    for left, right, height, _ in hierarchy.linkage(expression().T, "average", "correlation")[:-1]:
        members.append(members[int(left)] | members[int(right)])
        heights[members[-1]] = height
    found = {frozenset(r["members"]): r["height"] for r in output.json["clades"] if r["in_tree"]}
    assert found == pytest.approx(heights, abs=1e-5)  # Single precision.


def test_the_figure_and_the_report_have_each_bp_at_its_cluster(columns):
    bp = {frozenset(row["members"]): row["bp"] for row in columns.json["clades"]}
    drawn = columns.drawn_supports(set(bp) - {MIXED})
    assert {k: number(cell) / 100 for k, cell in drawn.items()} == pytest.approx(
        {k: value for k, value in bp.items() if k != MIXED}, abs=0.0101
    )
    for label, row in columns.report_table("cluster").items():
        [members] = [k for k in bp if named_in(label, SAMPLES) <= k and len(k) == int(row["size"])]
        assert number(row["BP"]) == pytest.approx(bp[members], abs=0.0005)
