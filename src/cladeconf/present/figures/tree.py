"""Draws one tree, with labels at its nodes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from cladeconf.present.figures import canvas
from cladeconf.present.figures.canvas import BLUE, GREY, INK, RED, SMALL
from cladeconf.present.figures.lettering import width_of, write
from cladeconf.present.trees.diagram import Diagram

# A row holds a tip's name, and the gap between rows a node's label.
TIP_FONT, NODE_FONT, PITCH = 7.5, 6.3, 15.0
SPACE = 3.5
FOOT = 22.0
MARKED: dict[str, Any] = {"color": BLUE, "linewidth": 2.4}
DOT: dict[str, Any] = {"marker": "o", "markersize": 4.2, "markeredgewidth": 0}
DISPUTED: dict[str, Any] = {"color": RED, "linewidth": 1.3, "linestyle": (0, (2, 1.2))}
DIAMOND: dict[str, Any] = {"marker": "D", "markersize": 3.6, "markerfacecolor": "white"}


@dataclass(frozen=True)
class Lettered:
    """A diagram with its texts, and the room that they take."""

    diagram: Diagram

    @cached_property
    def texts(self) -> list[tuple[int, float, str, float]]:
        """The node, the x, the content and the size of each text."""
        layout, labels, names = self.diagram.layout, self.diagram.labels, self.diagram.tip_names()
        name_of_row = dict(reversed([*zip(layout.row_of.tolist(), names, strict=False)]))
        texts = []
        for row, node in enumerate(layout.tips):
            name = name_of_row[row]
            if layout.size[node] > 1:
                name += f" and {layout.size[node] - 1:,} more"
                name += f"  [{labels[node]}]" if node in labels else ""
            texts.append((node, layout.reach[node], name, TIP_FONT))
        labelled = (node for node in layout.forks if node in labels)
        return texts + [(node, layout.x[node], labels[node], NODE_FONT) for node in labelled]

    @cached_property
    def widths(self) -> list[float]:
        return [SPACE + width_of(content, size) for _, _, content, size in self.texts]

    @property
    def footroom(self) -> float:
        return SPACE if self.diagram.unit is None else FOOT

    @property
    def height(self) -> float:
        """The points that the tree needs at full size."""
        return len(self.diagram.layout.tips) * PITCH + self.footroom


def draw_tree(ax: Axes, lettered: Lettered, headroom: float, spare: float = 0) -> None:
    """Fill axes with a tree, but for points above and to the right. Text shrinks to fit."""
    diagram, footroom = lettered.diagram, lettered.footroom
    layout, (width, height) = diagram.layout, canvas.size_of(ax)
    x, y, root = layout.x, layout.y, layout.nodes[0]
    pitch = max(height - headroom - footroom, height / 4) / len(layout.tips)
    zoom = min(1.0, pitch / PITCH, 0.8 * width / max(lettered.widths))
    start = x[layout.nodes].min()
    units_per_point = (
        max(
            (at - start) / (width - spare - 2 * SPACE - zoom * room)
            for (_, at, _, _), room in zip(lettered.texts, lettered.widths, strict=True)
        )
        or 1 / width
    )
    left = start - SPACE * units_per_point
    ax.set_xlim(left, left + width * units_per_point)
    ax.set_ylim(len(layout.tips) - 0.5 + footroom / pitch, -0.5 - headroom / pitch)
    ax.set_axis_off()

    def branch(node: int) -> list[tuple[float, float]]:
        return [(x[diagram.tree.parent[node]], y[node]), (x[node], y[node])]

    marked = [node for node in layout.nodes if node in diagram.marked]
    disputed = [node for node in layout.nodes if node in diagram.disputed]
    special = {root, *disputed}
    lines = [branch(node) for node in layout.nodes if node not in special]
    lines += [[(x[n], y[below[0]]), (x[n], y[below[-1]])] for n, below in layout.forks.items()]
    ax.add_collection(LineCollection(lines, color=INK, linewidth=0.7 * zoom, capstyle="projecting"))
    for nodes, line, marker in (marked, MARKED, DOT), (disputed, DISPUTED, DIAMOND):
        thinner = line | {"linewidth": line["linewidth"] * zoom}
        ax.add_collection(LineCollection([branch(n) for n in nodes if n != root], **thinner))
        smaller = marker | {"markersize": marker["markersize"] * zoom}
        ax.plot(x[nodes], y[nodes], linestyle="", color=line["color"], **smaller)
    wedges = [
        [(x[node], y[node]), *((layout.reach[node], y[node] + side) for side in (-0.25, 0.25))]
        for node in layout.tips
        if layout.size[node] > 1
    ]
    ax.add_collection(PolyCollection(wedges, facecolor="0.82", edgecolor=INK, linewidth=0.5))
    for node, at, content, size in lettered.texts:
        colour = INK if size == TIP_FONT else BLUE if node in diagram.marked else GREY
        write(ax, at + SPACE * units_per_point, y[node], content, size * zoom, color=colour)
    if diagram.unit is not None:
        row = len(layout.tips) - 0.5 + 0.6 * footroom / pitch
        _scale_bar(ax, start, row, layout.reach[root] - start, units_per_point, diagram.unit)


def _scale_bar(
    ax: Axes, x: float, y: float, span: float, units_per_point: float, unit: str
) -> None:
    if span > 0:
        decade = 10 ** math.floor(math.log10(span / 4))
        length = max(step * decade for step in (1, 2, 5) if step * decade <= span / 3.999)
        ax.plot([x, x + length], [y, y], color=INK, linewidth=0.8, marker="|", markersize=4)
        write(ax, x + length + SPACE * units_per_point, y, f"{length:g} {unit}".strip(), SMALL)
