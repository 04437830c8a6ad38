"""A tree or a dendrogram with its supports."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from cladeconf.present.figures import canvas
from cladeconf.present.figures.key import Key, symbol
from cladeconf.present.figures.lettering import width_of, write
from cladeconf.present.figures.tree import DOT, MARKED, Lettered, draw_tree
from cladeconf.present.trees.diagram import Diagram, explanation
from cladeconf.present.trees.supports import support_diagram
from cladeconf.results.cluster import ClusterResult
from cladeconf.results.support import TreeResult

TREE_WIDTH = 300.0
AXIS_ROOM = 30.0


def plot_supports(result: TreeResult, ax: Axes | None = None, *options: Any) -> Figure:
    """Draw a result's tree, with the options of `support_diagram`."""
    diagram, clustered = support_diagram(result, *options), isinstance(result, ClusterResult)
    lettered, layout = Lettered(diagram), diagram.layout
    key = Key({diagram.mark_meaning: symbol(**MARKED, **DOT)}, explanation([diagram]))
    if len(layout.tips) < layout.size[layout.nodes[0]]:
        key.remarks.append(f"A wedge is a collapsed {result.noun}, with its numbers in brackets.")
    spare = 0.0
    if diagram.picked:
        key.symbols["The largest such clusters, numbered"] = Patch(color=canvas.SHADE)
        spare = canvas.MARGIN + width_of(str(len(diagram.picked)), canvas.FONT)

    width = max(canvas.PAGE_WIDTH, TREE_WIDTH + max(lettered.widths))
    bottom = canvas.MARGIN + (AXIS_ROOM if clustered else 0)
    [ax] = canvas.panels(ax, [width], [lettered.height + key.height(width)], bottom=bottom)
    width = canvas.size_of(ax)[0]
    draw_tree(ax, lettered, key.height(width), spare)
    key.draw(ax, width)
    if clustered:
        _shade_picked(ax, diagram)
        _height_axis(ax, result, diagram)
    return canvas.figure_of(ax)


def _shade_picked(ax: Axes, diagram: Diagram) -> None:
    layout, right = diagram.layout, ax.get_xlim()[1]
    for node in (node for node in layout.nodes if node in diagram.picked):
        top = bottom = node
        while top in layout.forks:
            top = layout.forks[top][0]
        while bottom in layout.forks:
            bottom = layout.forks[bottom][-1]
        left = (layout.x[node] + layout.x[diagram.tree.parent[node]]) / 2
        start, end = layout.y[top] - 0.4, layout.y[bottom] + 0.4
        box = Rectangle((left, start), right - left, end - start, color=canvas.SHADE, zorder=0)
        ax.add_patch(box)
        number = f"{diagram.picked[node]} "
        write(ax, right, (start + end) / 2, number, canvas.FONT, ha="right", weight="bold")


def _height_axis(ax: Axes, result: TreeResult, diagram: Diagram) -> None:
    layout, settings = diagram.layout, result.settings
    ax.set_axis_on()
    ax.patch.set_visible(False)
    canvas.dress(ax, f"Height: {settings['distance']} distance, {settings['linkage']} linkage")
    ax.spines["left"].set_visible(False)
    ax.set_yticks([])
    highest = -layout.x[layout.nodes].min()
    ticks = [tick for tick in MaxNLocator(6).tick_values(0, highest) if 0 <= tick <= highest]
    ax.set_xticks([-tick for tick in ticks], [f"{tick:g}" for tick in ticks])
    ax.spines["bottom"].set_bounds(-highest, 0)
