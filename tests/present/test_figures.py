"""Figures say what the tables say, legibly."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import special

import cladeconf
from cladeconf import InputError
from cladeconf.formats.trees import read_trees
from cladeconf.measures import Value
from cladeconf.present.figures import lettering
from cladeconf.present.figures.canvas import export
from cladeconf.present.figures.catalogue import figures_of
from cladeconf.present.scaling import scaling_of
from cladeconf.present.trees.clade_labels import percent
from cladeconf.present.trees.rivals import Rivals
from cladeconf.present.trees.supports import support_diagram
from cladeconf.results.rows import CladeRow
from tests.present.legibility import drawn_texts, faults
from tests.support import nj_support, normal_sites


def texts_of(figure):
    return [text for text, _ in drawn_texts(figure)]


def points(figure, gid):
    return np.vstack(
        [[[0, 0]], *(x.get_xydata() for x in figure.axes[0].lines if x.get_gid() == gid)]
    )[1:]


def random_tree(n_taxa):
    rng, parts = np.random.default_rng(1), [f"t{i}" for i in range(n_taxa)]
    while len(parts) > 1:
        pair = [parts.pop(rng.integers(len(parts))) for _ in range(2)]
        parts.append("(" + ",".join(f"{part}:{rng.exponential() ** 3:.4f}" for part in pair) + ")")
    return parts[0] + ";"


def legible_figures(result):
    found = {name: faults(figure) for name, figure in figures_of(result)}
    assert not any(found.values()), found
    return list(found)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("support", ["tree", "scaling"]),
        ("awkward", ["tree"]),
        ("clusters", ["tree", "scaling"]),
        ("topology", ["p-values", "best-trees", "genes", "sites", "scaling"]),
        ("cone", ["p-values", "region", "rejection", "scaling"]),
    ],
)
def test_no_label_overlaps_or_is_cut_off(request, name, expected):
    assert legible_figures(request.getfixturevalue(name)) == expected


def test_real_figures_are_legible(shared):
    data, quick = shared / "data", {"replicates": 200, "seed": 1, "measures": "bp,au,si"}
    turtle = cladeconf.topology_test(
        data / "sitelh/turtle_iqtree.sitelh",
        trees=data / "trees/turtle_3hyp.nwk",
        partitions=data / "partitions/turtle.nex",
        **quick,
    )
    assert "genes" in legible_figures(turtle)
    assert not faults(nj_support(data / "alignments/laurasiatherian.fasta", **quick).plot())


@pytest.mark.parametrize(
    ("value", "status", "shown"),
    [
        (0.873, "estimate", "87"),
        (0.9496, "estimate", "94.9"),
        (0.95, "estimate", "95"),
        (0.996, "estimate", ">99"),
        (0.004, "estimate", "<1"),
        (0.979, "lower", ">97"),
        (1.0, "lower", ">99"),
        (0.021, "upper", "<3"),
        (0.07, "upper", "<7"),
        (None, "none", "\N{EN DASH}"),
    ],
)
def test_a_label_never_claims_more_than_the_value(value, status, shown):
    assert percent(Value(value, 0, status), 0.95) == shown


@pytest.mark.parametrize("name", ["support", "awkward", "clusters"])
def test_each_node_has_the_values_of_the_tips_beneath_it(request, name):
    result = request.getfixturevalue(name)
    [ax], diagram = result.plot(measures="bp").axes, support_diagram(result, "bp")
    tree, layout = diagram.tree, diagram.layout

    def leaves(node):
        below = layout.forks.get(node)
        return [leaf for child in below for leaf in leaves(child)] if below else [tree.taxa[node]]

    printed = {text.get_position()[1]: text.get_text() for text in reversed(ax.texts)}
    assert len(diagram.labels) == sum(row.in_tree for row in result.clades)
    for node in diagram.labels:
        row = result[leaves(node)]
        assert printed[layout.y[node]] == percent(row.value("bp"), 0.95)
        assert (node in diagram.marked) == row.value("bp").reaches(0.95)
        if result.analysis == "cluster":
            assert layout.x[node] == -row.height
        elif row.length is not None:
            assert layout.x[node] - layout.x[tree.parent[node]] == pytest.approx(row.length)


def test_a_withheld_value_is_neither_printed_nor_marked_nor_extrapolated(support):
    gone = {f"{m}{part}": None for m in ("bp", "au", "si") for part in ("", "_se")}
    gone |= {f"{m}_status": "none" for m in ("bp", "au", "si")} | {"note": "too short"}
    result = replace(support, clades=[CladeRow(**{**row, **gone}) for row in support.clades])
    diagram = support_diagram(result)
    assert "† marks a caveat, such as: too short." in " ".join(texts_of(result.plot()))
    assert set(diagram.labels.values()) == {"/".join("\N{EN DASH}" * 2) + "†"}
    assert not diagram.marked
    for place, row in enumerate(result.clades):
        law = scaling_of(result, place, row)
        assert law.psi is None
        assert not any(curve.extrapolated for curve in law.curves)


def test_bounds_are_not_drawn_as_estimates():
    values = normal_sites([0, -1, -40])
    result = cladeconf.topology_test(values, measures="bp,au", replicates=1000, seed=1)
    figure, hopeless = result.plot(), result.trees[2]
    expected = [row.au for row in result.trees]
    assert hopeless.au_status == "upper"
    assert points(figure, "au-estimate")[:, 0] ** 2 == pytest.approx(expected[:2])
    assert points(figure, "au-upper")[:, 0] ** 2 == pytest.approx(expected[2:])
    figure = result.plot_scaling(hopeless)
    assert not len(points(figure, "estimate"))
    assert points(figure, "lower")[0] == pytest.approx([-1, -special.ndtri(hopeless.au)])


@pytest.mark.parametrize("name", ["topology", "support", "cone"])
def test_the_drawn_extrapolations_average_to_au(request, name):
    result, n_checked = request.getfixturevalue(name), 0
    for place, row in enumerate(result.hypothesis_rows):
        if row.au_status == "estimate":
            curves = scaling_of(result, place, row).curves
            au = sum(c.weight * special.ndtr(-c.extrapolated[-1][1]) for c in curves)
            assert au == pytest.approx(row.au)
            n_checked += 1
    assert n_checked


def test_a_hypothesis_is_found_by_name_or_members(topology):
    clade = next(row for row in topology.clades if row.au_status == "estimate")
    for asked, row in ("$x^$", topology.trees[1]), (",".join(clade.members[::-1]), clade):
        [[_, psi]] = points(topology.plot_scaling(asked), "estimate")
        assert special.ndtr(-psi) == pytest.approx(row.au)


def test_binned_sites_keep_the_total_and_a_single_outlier():
    values = normal_sites([0, -1, -2, -3, -4, -5], n_sites=30_002)
    values[1, 12_345] -= 0.5
    result = cladeconf.topology_test(values, measures="bp", replicates=100, seed=1)
    sites = result.diagnostics["sites"]
    assert (sites["best"], sites["rivals"]) == (0, [1, 2, 3])
    assert np.shape(sites["sum"]) == (3, 968)
    assert np.argmax(sites["most"][0]) == 12_345 // sites["width"]
    ends = [line.get_xydata()[-1] for line in result.plot_sites().axes[0].lines[:3]]
    assert np.array(ends) == pytest.approx(
        np.array([[30_002, 1.5], [30_002, 2], [30_002, 3]]), abs=1e-3
    )


def test_a_large_tree_is_collapsed_and_loses_no_tip():
    tree = random_tree(600)
    result = cladeconf.consensus([tree] * 2, onto=tree)
    figure = result.plot()
    layout = support_diagram(result).layout
    assert (len(layout.tips), layout.size[layout.tips].sum()) == (100, 600)
    assert not faults(figure)
    clade = next(row for row in result.clades if 5 < len(row.members) < 20)
    shown = set(texts_of(result.plot(clade=clade.members)))
    assert shown & set(read_trees(tree)[0].taxa) == set(clade.members)


def test_figures_go_onto_the_callers_axes(support, topology):
    figure = Figure(figsize=(11, 9), layout="constrained")
    axes = figure.subplots(2, 2).ravel()
    drawn = [
        support.plot(axes[0]),
        topology.plot_scaling("=1+1", axes[1]),
        topology.plot_trees(axes[2:], trees=["=1+1", "$x^$"]),
    ]
    assert drawn == [figure] * 3
    assert len(figure.axes) == 4
    assert not faults(figure)


def test_the_key_finds_room_on_a_figure_with_no_layout_engine(topology):
    figure = Figure()
    topology.plot_scaling(ax=figure.subplots())
    assert not faults(figure)


def test_trees_found_to_test_a_clade_are_shown_as_no_confidence_set(topology):
    [clade] = (row for row in topology.clades if set(row.members) == {"Bird", "Crocodile"})
    result = replace(
        topology, clades=[clade], settings=topology.settings | {"candidates": "clades"}
    )
    figure = result.plot()
    assert points(figure, "au-estimate")[:, 0] ** 2 == pytest.approx([clade.au])
    assert "confidence set" not in " ".join(texts_of(figure))
    rivals = Rivals(result)
    assert sorted(len(rivals.whole(row).labels) for row in rivals.most_telling) == [0, 1]


def test_names_stay_text(awkward):
    svg = export(awkward.plot(), "svg").decode()
    for shown in ("&lt;script&gt;alert(1)&lt;/script&gt;", "$x^$", "=1+1", "Ёж 刺猬 قنفذ"):
        assert f">{shown}</text>" in svg
    assert "bell⟨U+0007⟩ ⟨U+202E⟩turn" in svg
    assert "<script" not in svg


def test_a_character_that_no_font_has_is_spelled_out(awkward, monkeypatch):
    monkeypatch.setattr(
        lettering, "_family_with", lambda char: None if char in "刺猬" else "DejaVu Sans"
    )
    assert any(text.get_text().startswith("Ёж ⟨U+523A⟩") for text in awkward.plot().axes[0].texts)


@pytest.mark.parametrize(
    ("name", "method", "options", "message"),
    [
        ("support", "plot", {"measures": "dau"}, "has bp, au, si"),
        ("support", "plot", {"mark": "tbe"}, "has bp, au, si"),
        ("support", "plot", {"clade": "Fish,Yeti"}, "no Yeti"),
        ("support", "plot", {"max_tips": 1}, "from 2 up"),
        ("awkward", "plot_scaling", {}, "no scaling law"),
        ("topology", "plot_scaling", {"hypothesis": "Yeti"}, "not in this result"),
        ("topology", "plot_trees", {"trees": ["Yeti"]}, "choose among"),
        ("topology", "plot_sites", {"axes": []}, "4 panels"),
        ("cone", "plot_region", {"level": 5}, "level"),
    ],
)
def test_bad_options_are_refused(request, name, method, options, message):
    with pytest.raises(InputError, match=message):
        getattr(request.getfixturevalue(name), method)(**options)
