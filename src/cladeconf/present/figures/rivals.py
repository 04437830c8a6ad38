"""The best trees of a test, side by side."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.formats.trees import read_trees
from cladeconf.measures import heading, with_support
from cladeconf.present.figures import canvas, clade_labels
from cladeconf.present.figures.key import Key, symbol
from cladeconf.present.figures.layout import depths, lay_out
from cladeconf.present.figures.lettering import width_of, write
from cladeconf.present.figures.supports import MAX_TIPS, OVERVIEW_TIPS
from cladeconf.present.figures.tree import DIAMOND, DISPUTED, DOT, FOOT, MARKED, Diagram, draw_tree
from cladeconf.present.names import tree_label
from cladeconf.present.values import format_p
from cladeconf.results.rows import TreeRow
from cladeconf.results.support import rows_at_nodes
from cladeconf.results.topology import TopologyResult

N_TREES = 3
TREE_WIDTH = 105.0
TITLE_ROOM = 28.0


def plot_rivals(
    result: TopologyResult, axes: Sequence[Axes] | None = None, names: Sequence[str] | None = None
) -> Figure:
    """Draw the named trees, or the best, with the values of the clades on which trees differ."""
    if result.tree is None:
        raise InputError("This result has no topologies to draw. Give the test --trees.")
    by_name = {row.name: row for row in result.trees}
    rows = _most_telling(result)
    if names is not None:
        names = [names] if isinstance(names, str) else list(map(str, names))
        if not names or set(names) - by_name.keys():
            raise InputError(f"trees: choose among {name_some(by_name, 10)}.")
        rows = [by_name[name] for name in names]
    known, test = result.measures, result.deciding_measure
    telling = ["bp", "ash_support" if test == "ash" else test]
    measures = [name for name in with_support(known) if name in telling] or known[:1]
    diagrams = _diagrams(result, rows, measures)
    titles = [_title(result, row, test) for row in rows]

    key = Key()
    if any(diagram.marked for diagram in diagrams):
        level = f"{100 - 100 * result.settings['level']:g}%"
        key.symbols[f"Supported at {level} by {heading(test or '')}"] = symbol(**MARKED, **DOT)
    if any(diagram.disputed for diagram in diagrams):
        key.symbols["Not in the best tree"] = symbol(**DISPUTED, **DIAMOND)
    labels = [label for diagram in diagrams for label in diagram.labels.values()]
    key.remarks += clade_labels.explanation(measures, labels)
    inner = (set(d.layout.forks) - {d.layout.nodes[0]} - d.labels.keys() for d in diagrams)
    if any(inner):
        key.remarks.append("A branch without numbers was not tested.")
    if not result.settings["outgroup"]:
        key.remarks.append("The trees are unrooted.")

    width = max(
        canvas.PAGE_WIDTH / max(len(rows), 2) - 10,
        *(TREE_WIDTH + max(diagram.text_widths) for diagram in diagrams),
        *(width_of(line, canvas.FONT) for title in titles for line in title),
    )
    height = max(d.height for d in diagrams) + TITLE_ROOM + key.height(width * len(rows))
    axes = canvas.panels(axes, [width] * len(rows), [height])
    span = sum(canvas.size_of(ax)[0] for ax in axes)
    headroom = key.height(span) + TITLE_ROOM
    drawn = [draw_tree(ax, d, headroom) for ax, d in zip(axes, diagrams, strict=True)]
    key.draw(axes[0], span)
    for ax, title in zip(axes, titles, strict=True):
        y = 1 - key.height(span) / canvas.size_of(ax)[1]
        write(ax, 0, y, "\n".join(title), canvas.FONT, va="top", transform=ax.transAxes)
    figure = canvas.figure_of(axes[0])
    if isinstance(figure, canvas.Plot):
        figure.trees = drawn
    return figure


def _most_telling(result: TopologyResult) -> list[TreeRow]:
    """Return the best trees or, if clades were asked about, the best on each side of them."""
    ranked = result.ranked_trees
    if result.constraints:
        names = {ranked[0].name, *(row.name for row in result.constraints)}
        return [row for row in ranked if row.name in names][:N_TREES]
    if not result.trees_are_searched:
        return ranked[:N_TREES]
    sides: dict[tuple[int, bool], str] = {}
    trees = read_trees([str(row.topology) for row in ranked])
    taxa = TaxonSet(trees[0].taxa)
    asked = {taxa.split(taxa.group(clade.members)) for clade in result.clades}
    for row, tree in zip(ranked, trees, strict=True):
        held = set(taxa.splits(tree))
        for split in asked:
            sides.setdefault((split, split in held), row.name)
    return [row for row in ranked if row.name in sides.values()][:N_TREES]


def _title(result: TopologyResult, row: TreeRow, test: str | None) -> list[str]:
    name = tree_label(row, 40)
    best = result.ranked_trees[0]
    standing = "best" if row is best else f"ΔlnL {row.delta:.2f}"
    standing = "tied with the best" if best.name in row.tied_with else standing
    verdict = (
        [f"{heading(test)} {format_p(row.value(test))}, {result.verdict(row)}"] if test else []
    )
    return [f"{name.replace('tree ', 'Tree ', name.startswith('tree '))} ({standing})", *verdict]


def _diagrams(result: TopologyResult, rows: list[TreeRow], measures: list[str]) -> list[Diagram]:
    """Root the trees alike, and keep the tips as nearly as can be in the best tree's order."""
    best, *trees = read_trees([str(result.tree), *(str(row.topology) for row in rows)])
    taxa = TaxonSet(best.taxa)
    if names := result.settings["outgroup"]:
        from cladeconf.data.rooting import rooted_on  # Loads Numba.

        best, *trees = (rooted_on(tree, taxa, taxa.group(names))[0] for tree in (best, *trees))
    else:
        anchor = _anchor(best)
        best, *trees = (_hung_beside(tree, anchor) for tree in (best, *trees))
    places, in_best = lay_out(best, depths(best)[0]).row_of[: len(taxa)], set(taxa.splits(best))
    diagrams, unit = [], "substitutions per site" if "model" in result.settings else ""
    for tree in trees:
        groups, (x, has_lengths) = taxa.groups_below(tree), depths(tree)
        order = [places[taxa.mask(group)].mean() for group in groups]
        most = OVERVIEW_TIPS if len(taxa) > MAX_TIPS else None
        clades = rows_at_nodes(tree, result.contested_clades)
        threshold = 1 - result.settings["level"]
        diagram = Diagram(
            tree,
            lay_out(tree, x, max_tips=most, order=order.__getitem__),
            labels={n: clade_labels.node_label(r, measures, threshold) for n, r in clades.items()},
            marked={node for node, row in clades.items() if row.supported},
            disputed={
                node
                for node, group in enumerate(groups)
                if not taxa.is_trivial(group) and taxa.split(group) not in in_best
            },
            unit=unit if has_lengths else None,
            footroom=FOOT if has_lengths else 4,
        )
        diagrams.append(diagram)
    return diagrams


def _anchor(tree: Tree) -> str:
    """Return a likely outgroup: the longest tip, or else the last that is written outermost."""
    tips = tree.lengths[: len(tree.taxa)]
    if not np.isnan(tips).any():
        return tree.taxa[int(tips.argmax())]
    outermost = np.flatnonzero(tree.parent[: len(tree.taxa)] == tree.parent[: len(tree.taxa)].max())
    return tree.taxa[int(outermost[-1])]


def _hung_beside(tree: Tree, taxon: str) -> Tree:
    tree = tree.unrooted()
    return tree.rerooted(tree.taxa.index(taxon), 0)
