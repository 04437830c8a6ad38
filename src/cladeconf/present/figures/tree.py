"""Draws one tree, with labels at its nodes."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.present.figures import canvas
from cladeconf.present.figures.canvas import BLUE, GREY, INK, RED, SMALL
from cladeconf.present.figures.layout import Layout
from cladeconf.present.figures.lettering import width_of, write
from cladeconf.present.names import shorten

# A row holds a tip's name, and the gap between rows a node's label.
TIP_FONT, NODE_FONT, PITCH = 7.5, 6.3, 15.0
SPACE = 3.5
FOOT = 22.0
MARKED: dict[str, Any] = {"color": BLUE, "linewidth": 2.4}
DOT: dict[str, Any] = {"marker": "o", "markersize": 4.2, "markeredgewidth": 0}
DISPUTED: dict[str, Any] = {"color": RED, "linewidth": 1.3, "linestyle": (0, (2, 1.2))}
DIAMOND: dict[str, Any] = {"marker": "D", "markersize": 3.6, "markerfacecolor": "white"}

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Diagram:
    """A tree with all that is written on it.

    Attributes
    ----------
    marked, disputed
        The nodes whose branches are supported, and those that the best tree lacks.
    unit
        What the scale bar measures; None for no bar.
    """

    tree: Tree
    layout: Layout
    labels: Mapping[int, str]
    marked: Collection[int]
    disputed: Collection[int] = ()
    unit: str | None = None
    footroom: float = FOOT

    @cached_property
    def texts(self) -> list[tuple[int, float, str, float]]:
        """The node, the x, the content and the size of each text."""
        layout, texts = self.layout, []
        first_leaves = {row: leaf for leaf, row in reversed([*enumerate(self.leaf_rows)])}
        for row, node in enumerate(layout.tips):
            name = shorten(self.tree.taxa[first_leaves[row]])
            if layout.size[node] > 1:
                name += f" and {layout.size[node] - 1:,} more"
                name += f"  [{self.labels[node]}]" if node in self.labels else ""
            texts.append((node, layout.reach[node], name, TIP_FONT))
        labelled = (node for node in layout.forks if node in self.labels)
        return texts + [(node, layout.x[node], self.labels[node], NODE_FONT) for node in labelled]

    @cached_property
    def leaf_rows(self) -> list[int]:
        """The row of each leaf; -1 if it is not drawn."""
        rows: list[int] = self.layout.row_of[: len(self.tree.taxa)].tolist()
        return rows

    @cached_property
    def text_widths(self) -> list[float]:
        return [SPACE + width_of(content, size) for _, _, content, size in self.texts]

    @property
    def height(self) -> float:
        """The points that the tree needs at full size."""
        return len(self.layout.tips) * PITCH + self.footroom


@dataclass(frozen=True)
class DrawnTree:
    """A diagram on its axes."""

    diagram: Diagram
    ax: Axes

    @cached_property
    def _taxa(self) -> TaxonSet:
        return TaxonSet(self.diagram.tree.taxa)

    @cached_property
    def _node_of(self) -> dict[int, int]:
        groups = self._taxa.groups_below(self.diagram.tree)
        return {groups[node]: node for node in self.diagram.layout.nodes}

    def boxes(self, members: Iterable[str]) -> list[Box]:
        """Return the corners, in data coordinates, of boxes that cover a group's tips."""
        layout, group = self.diagram.layout, self._taxa.group(members)
        rows = np.unique(layout.row_of[: len(self._taxa)][self._taxa.mask(group)])
        rows = rows[rows >= 0]
        left, right = self.ax.get_xlim()
        if (node := self._node_of.get(group)) is not None:
            left = (layout.x[node] + layout.x[self.diagram.tree.parent[node]]) / 2
        runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []
        if node is None and group ^ self._taxa.everyone not in self._node_of:
            # The group is no clade here, so only its names are covered.
            starts = [layout.reach[np.array(layout.tips)[run]].min() for run in runs]
        else:
            starts = [left] * len(runs)
        return [
            (x, run[0] - 0.4, right, run[-1] + 0.4) for x, run in zip(starts, runs, strict=True)
        ]


def draw_tree(ax: Axes, diagram: Diagram, headroom: float) -> DrawnTree:
    """Fill axes with a tree, below some points of headroom. Text shrinks if they are small."""
    layout, (width, height) = diagram.layout, canvas.size_of(ax)
    x, y, root = layout.x, layout.y, layout.nodes[0]
    pitch = max(height - headroom - diagram.footroom, height / 4) / len(layout.tips)
    zoom = min(1.0, pitch / PITCH, 0.8 * width / max(diagram.text_widths))
    start = x[layout.nodes].min()
    units_per_point = (
        max(
            (at - start) / (width - 2 * SPACE - zoom * room)
            for (_, at, _, _), room in zip(diagram.texts, diagram.text_widths, strict=True)
        )
        or 1 / width
    )
    left = start - SPACE * units_per_point
    ax.set_xlim(left, left + width * units_per_point)
    ax.set_ylim(len(layout.tips) - 0.5 + diagram.footroom / pitch, -0.5 - headroom / pitch)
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
    for node, at, content, size in diagram.texts:
        colour = INK if size == TIP_FONT else BLUE if node in diagram.marked else GREY
        write(ax, at + SPACE * units_per_point, y[node], content, size * zoom, color=colour)
    if diagram.unit is not None:
        row = len(layout.tips) - 0.5 + 0.6 * diagram.footroom / pitch
        _scale_bar(ax, start, row, layout.reach[root] - start, units_per_point, diagram.unit)
    return DrawnTree(diagram, ax)


def _scale_bar(
    ax: Axes, x: float, y: float, span: float, units_per_point: float, unit: str
) -> None:
    if span > 0:
        decade = 10 ** math.floor(math.log10(span / 4))
        length = max(step * decade for step in (1, 2, 5) if step * decade <= span / 3.999)
        ax.plot([x, x + length], [y, y], color=INK, linewidth=0.8, marker="|", markersize=4)
        write(ax, x + length + SPACE * units_per_point, y, f"{length:g} {unit}".strip(), SMALL)
