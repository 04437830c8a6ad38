"""Trees side by side: the best of a test, or each hypothesis in outline."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cladeconf.errors import InputError, name_some
from cladeconf.present.figures import canvas
from cladeconf.present.figures.key import Key, symbol
from cladeconf.present.figures.lettering import width_of, wrap, write
from cladeconf.present.figures.tree import DIAMOND, DISPUTED, DOT, MARKED, Lettered, draw_tree
from cladeconf.present.trees.diagram import DISPUTED_MEANING, Diagram, explanation
from cladeconf.present.trees.hypotheses import batch_hypotheses
from cladeconf.present.trees.rivals import Rivals
from cladeconf.present.values import meanings
from cladeconf.results.batch import BatchResult
from cladeconf.results.topology import TopologyResult

TREE_WIDTH, OUTLINE_WIDTH = 105.0, 60.0
TITLE_LINE = 1.45 * canvas.FONT
MOST_OUTLINES, OUTLINES_ACROSS = 15, 3


def plot_rivals(
    result: TopologyResult, axes: Sequence[Axes] | None = None, names: Sequence[str] | None = None
) -> Figure:
    """Draw the named trees, or the best, with the values of the clades on which trees differ."""
    if result.tree is None:
        raise InputError("This result has no topologies to draw. Give the test --trees.")
    rivals, by_name = Rivals(result), {row.name: row for row in result.trees}
    rows = rivals.most_telling
    if names is not None:
        names = [names] if isinstance(names, str) else list(map(str, names))
        if not names or set(names) - by_name.keys():
            raise InputError(f"trees: choose among {name_some(by_name, 10)}.")
        rows = [by_name[name] for name in names]
    diagrams, key = list(map(rivals.whole, rows)), Key()
    if any(diagram.marked for diagram in diagrams):
        key.symbols[diagrams[0].mark_meaning] = symbol(**MARKED, **DOT)
    if any(diagram.disputed for diagram in diagrams):
        key.symbols[DISPUTED_MEANING] = symbol(**DISPUTED, **DIAMOND)
    key.remarks += explanation(diagrams)
    return _side_by_side(diagrams, key, axes, len(rows), TREE_WIDTH)


def plot_arrangements(result: TopologyResult | BatchResult) -> Figure:
    """Draw the best arrangements of groups, each as a small tree of them."""
    if isinstance(result, BatchResult):
        diagrams = [diagram for _, diagram in batch_hypotheses(result, MOST_OUTLINES)]
        n_all, lacking, remarks = len(result.summary), "Not in the first", list[str]()
    else:
        diagrams = list(Rivals(result).outlines(result.ranked_trees[:MOST_OUTLINES]))
        n_all, lacking, remarks = len(result.trees), DISPUTED_MEANING, []
        remarks += [meanings([result.deciding_measure])] if result.deciding_measure else []
    if len(diagrams) < n_all:
        remarks.append(f"These are the best {len(diagrams)} of {n_all:,} arrangements.")
    key = Key({lacking: symbol(**DISPUTED, **DIAMOND)}, [*remarks, "The trees are unrooted."])
    return _side_by_side(diagrams, key, None, OUTLINES_ACROSS, OUTLINE_WIDTH)


def _side_by_side(
    diagrams: list[Diagram], key: Key, given: Sequence[Axes] | None, across: int, room: float
) -> Figure:
    trees, down = list(map(Lettered, diagrams)), -(-len(diagrams) // across)
    words = (word for diagram in diagrams for line in diagram.title for word in line.split(" "))
    width = max(
        canvas.PAGE_WIDTH / max(across, 2) - 10,
        *(room + max(tree.widths) for tree in trees),
        *(width_of(word, canvas.FONT) for word in words),
    )
    titles = [
        [part for line in d.title for part in wrap(line, canvas.FONT, width)] for d in diagrams
    ]
    title_room = TITLE_LINE * max(map(len, titles)) + 4
    heights = [max(tree.height for tree in trees) + title_room] * down
    heights[0] += key.height(width * across)
    axes = canvas.panels(given, [width] * across, heights)
    span = sum(canvas.size_of(ax)[0] for ax in axes[:across])
    for place, (ax, tree, title) in enumerate(zip(axes, trees, titles, strict=False)):
        above = key.height(span) if place < across else 0
        draw_tree(ax, tree, above + title_room)
        y = 1 - above / canvas.size_of(ax)[1]
        write(ax, 0, y, "\n".join(title), canvas.FONT, va="top", transform=ax.transAxes)
    for ax in axes[len(trees) :]:
        ax.remove()
    key.draw(axes[0], span)
    return canvas.figure_of(axes[0])
