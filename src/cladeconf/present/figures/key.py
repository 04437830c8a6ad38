"""The legend, which has a strip of its own so that it can hide nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from cladeconf.present.figures.canvas import GREY, SMALL, Plot, figure_of, size_of
from cladeconf.present.figures.lettering import plain, width_of, wrap, write

LINE_HEIGHT = 1.5 * SMALL
SYMBOL_WIDTH = 5 * SMALL


@dataclass
class Key:
    """Symbols with their meanings, and below them sentences."""

    symbols: dict[str, Artist] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def height(self, width: float) -> float:
        """Return the points that the key needs, given its width."""
        return LINE_HEIGHT * (self._grid(width)[0] + len(self._lines(width)) + 0.6)

    def draw_above(self, axes: Sequence[Axes], width: float, gap: float = 0) -> None:
        """Draw the key over a row of axes, leaving a gap for their titles."""
        figure, up = figure_of(axes[0]), self.height(width) + gap
        if not isinstance(figure, Plot) and figure.get_layout_engine() is None:
            # Nothing else would make room on the caller's figure.
            for ax in axes:
                place, height = ax.get_position(), size_of(ax)[1]
                ax.set_position(place.shrunk(1, max(1 - up / height, 0.3)))
        self.draw(axes[0], width, up)

    def draw(self, ax: Axes, width: float, up: float = 0) -> None:
        """Draw the key from the top left corner of axes, or so many points above it."""
        n_rows, n_columns = self._grid(width)

        def corner(lines: float) -> dict[str, object]:
            shift = 0, (up - lines * LINE_HEIGHT) / 72
            return {"transform": ax.transAxes + ScaledTranslation(*shift, inches)}

        inches = figure_of(ax).dpi_scale_trans
        if self.symbols:
            legend: Legend = ax.legend(
                list(self.symbols.values()),
                list(self.symbols),
                loc="upper left",
                bbox_to_anchor=(0, 1),
                bbox_transform=corner(0)["transform"],
                ncols=n_columns,
                fontsize=SMALL,
                frameon=False,
                borderpad=0,
                borderaxespad=0,
                labelspacing=0.4,
                handlelength=2.8,
                handletextpad=0.6,
                columnspacing=1.4,
            )
            for label in legend.get_texts():
                plain(label)
        for number, line in enumerate(self._lines(width)):
            write(ax, 0, 1, line, SMALL, va="top", color=GREY, **corner(n_rows + number))

    def _lines(self, width: float) -> list[str]:
        return wrap(" ".join(self.remarks), SMALL, width) if self.remarks else []

    def _grid(self, width: float) -> tuple[int, int]:
        """Return the fewest rows, and their columns, in which the symbols fit."""
        sizes = [SYMBOL_WIDTH + width_of(label, SMALL) for label in self.symbols]
        for n_rows in range(1, len(sizes)):
            n_columns = -(-len(sizes) // n_rows)
            # A legend gives its first columns the extra entries.
            short, extra = divmod(len(sizes), n_columns)
            starts = [column * short + min(column, extra) for column in range(n_columns + 1)]
            if sum(max(sizes[a:b]) for a, b in pairwise(starts)) <= width:
                return n_rows, n_columns
        return len(sizes), 1


def symbol(**style: object) -> Line2D:
    """Return a line or a marker for a key."""
    line = Line2D([], [])
    line.update(style)
    return line
