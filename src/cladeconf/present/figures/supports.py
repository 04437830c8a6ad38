"""The tree or dendrogram of a result, with its supports."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from cladeconf.arrays import Floats
from cladeconf.builders.registry import METHODS
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.formats.trees import read_trees
from cladeconf.measures import by_rank, heading
from cladeconf.options import DEFAULT_LEVEL
from cladeconf.present.figures import canvas, clade_labels
from cladeconf.present.figures.key import Key, symbol
from cladeconf.present.figures.layout import depths, lay_out
from cladeconf.present.figures.tree import DOT, FOOT, MARKED, Diagram, DrawnTree, draw_tree
from cladeconf.results.cluster import ClusterResult
from cladeconf.results.rows import CladeRow
from cladeconf.results.support import TreeResult, rows_at_nodes

MAX_TIPS, OVERVIEW_TIPS = 500, 100
MAX_MEASURES = 3
TREE_WIDTH = 300.0
AXIS_ROOM = 30.0


def plot_supports(
    result: TreeResult,
    ax: Axes | None = None,
    measures: str | Iterable[str] | None = None,
    mark: str | None = None,
    clade: str | Iterable[str] | None = None,
    max_tips: int | None = None,
) -> Figure:
    """Draw a result's tree; `TreeResult.plot` describes the options."""
    [tree] = read_trees(result.tree)
    shown, mark = _choose_measures(result, measures, mark)
    threshold = 1 - result.settings.get("level", DEFAULT_LEVEL)
    rows = rows_at_nodes(tree, result.clades, as_splits=result.as_splits)
    clustered = isinstance(result, ClusterResult)
    x, has_lengths = (
        (_merge_heights(result, tree, rows), False)
        if isinstance(result, ClusterResult)
        else depths(tree)
    )
    root, n_taxa = _subtree(tree, clade)
    if max_tips is None:
        max_tips = OVERVIEW_TIPS if n_taxa > MAX_TIPS else n_taxa
    elif not isinstance(max_tips, int | np.integer) or max_tips < 2:
        raise InputError(f"max_tips: give a whole number from 2 up, not {max_tips!r}.")
    layout = lay_out(tree, x, root=root, max_tips=max_tips)
    rows = {node: rows[node] for node in layout.nodes if node in rows}
    diagram = Diagram(
        tree,
        layout,
        labels={node: clade_labels.node_label(row, shown, threshold) for node, row in rows.items()},
        marked={node for node, row in rows.items() if row.value(mark).reaches(threshold)},
        unit=_unit(result) if has_lengths else None,
        footroom=FOOT if has_lengths else 4,
    )

    key = Key({f"{heading(mark)} ≥ {100 * threshold:g}%": symbol(**MARKED, **DOT)})
    key.remarks += clade_labels.explanation(shown, diagram.labels.values())
    key.remarks += _shape_remarks(result, diagram, has_lengths or clustered)
    picked = result.pick(mark) if isinstance(result, ClusterResult) else []
    if picked:
        key.symbols["The largest such clusters"] = Patch(color=canvas.SHADE)

    width = max(canvas.PAGE_WIDTH, TREE_WIDTH + max(diagram.text_widths))
    bottom = canvas.MARGIN + (AXIS_ROOM if clustered else 0)
    [ax] = canvas.panels(ax, [width], [diagram.height + key.height(width)], bottom=bottom)
    width = canvas.size_of(ax)[0]
    drawn = draw_tree(ax, diagram, key.height(width))
    key.draw(ax, width)
    if clustered:
        _dendrogram_parts(result, drawn, picked)
    figure = canvas.figure_of(ax)
    if isinstance(figure, canvas.Plot):
        figure.trees = [drawn]
    return figure


def _choose_measures(
    result: TreeResult, measures: str | Iterable[str] | None, mark: str | None
) -> tuple[list[str], str]:
    """Return the measures to print, and the one that marks a clade."""
    known = result.measures
    shown = result.measures_shown() if measures is None else _listed(measures)
    if not shown or {*shown, mark or shown[0]} - {*known}:
        raise InputError(f"measures and mark: this result has {name_some(known, 12)}.")
    # SI allows for a clade having been found in the data, which those of a given tree were not.
    named_before = result.settings.get("given_tree") and "au" in shown
    mark = mark or ("au" if named_before else by_rank(shown)[0])
    if measures is None:
        ranked = dict.fromkeys([mark, *(name for name in ("bp", "au") if name in shown), *shown])
        shown = [name for name in known if name in [*ranked][:MAX_MEASURES]]
    return shown, mark


def _listed(names: str | Iterable[str]) -> list[str]:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)


def _subtree(tree: Tree, clade: str | Iterable[str] | None) -> tuple[int, int]:
    """Return the lowest node above some names, and its number of leaves."""
    taxa, names = TaxonSet(tree.taxa), tree.taxa if clade is None else _listed(clade)
    unknown = [name for name in names if name not in taxa.index]
    if unknown or len(set(names)) < 2:
        lacking = f" It has no {name_some(unknown)}." if unknown else ""
        raise InputError(f"clade: name at least two tips of the tree.{lacking}")
    wanted, groups = taxa.group(names), taxa.groups_below(tree)
    node = next(node for node, group in enumerate(groups) if group & wanted == wanted)
    return node, groups[node].bit_count()


def _merge_heights(result: ClusterResult, tree: Tree, rows: dict[int, CladeRow]) -> Floats:
    """Return minus the height of each node, which puts the items on the right."""
    x = np.zeros(tree.n_nodes)
    x[list(rows)] = [-(row.height or 0) for row in rows.values()]
    x[-1] = -result.merges[-1][2]
    return x


def _unit(result: TreeResult) -> str:
    settings = result.settings
    if result.analysis != "support" or settings.get("given_tree"):
        return ""
    counted = METHODS[settings["method"]].counts_changes or settings["model"] == "hamming"
    return "changes per site" if counted else "substitutions per site"


def _shape_remarks(result: TreeResult, diagram: Diagram, to_scale: bool) -> list[str]:
    layout = diagram.layout
    n_shown = layout.size[layout.nodes[0]]
    remarks = {
        "The tree is unrooted.": not result.rooted,
        "Branch lengths are not drawn.": not to_scale,
        "Negative lengths are drawn as 0.": diagram.unit is not None
        and (diagram.tree.lengths[layout.nodes[1:]] < 0).any(),
        f"Only {n_shown:,} of the {len(diagram.tree.taxa):,} tips are shown.": n_shown
        < len(diagram.tree.taxa),
        f"A wedge is a collapsed {result.noun}, with its numbers in brackets.": len(layout.tips)
        < n_shown,
    }
    return [remark for remark, applies in remarks.items() if applies]


def _dendrogram_parts(result: TreeResult, drawn: DrawnTree, picked: list[CladeRow]) -> None:
    """Add the axis of heights, and shade the picked clusters."""
    ax, layout, settings = drawn.ax, drawn.diagram.layout, result.settings
    for row in picked:
        for left, top, right, bottom in drawn.boxes(row.members):
            size = right - left, bottom - top
            ax.add_patch(Rectangle((left, top), *size, color=canvas.SHADE, linewidth=0, zorder=0))
    ax.set_axis_on()
    ax.patch.set_visible(False)
    canvas.dress(ax, f"Height: {settings['distance']} distance, {settings['linkage']} linkage")
    ax.spines["left"].set_visible(False)
    ax.set_yticks([])
    highest = -layout.x[layout.nodes].min()
    ticks = [tick for tick in MaxNLocator(6).tick_values(0, highest) if 0 <= tick <= highest]
    ax.set_xticks([-tick for tick in ticks], [f"{tick:g}" for tick in ticks])
    ax.spines["bottom"].set_bounds(-highest, 0)
