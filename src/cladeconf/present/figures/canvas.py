"""Figures laid out in points, their common style, and their files."""

import io
import math
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cladeconf.errors import InputError
from cladeconf.present.figures.lettering import plain, restore_characters, width_of

# Okabe and Ito's colours. Shape, weight or dashes always say the same, for greyscale.
BLUE, ORANGE, GREEN, RED, PINK, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
INK, GREY, SHADE = "#1a1a1a", "#666666", "#e3eef6"
LINES: tuple[dict[str, Any], ...] = (
    {"color": BLUE, "linestyle": "-"},
    {"color": RED, "linestyle": (0, (5, 2))},
    {"color": GREEN, "linestyle": (0, (5, 1.5, 1, 1.5))},
    {"color": INK, "linestyle": (0, (1, 1.5))},
    {"color": ORANGE, "linestyle": (0, (9, 2))},
    {"color": PINK, "linestyle": (0, (2.5, 1.5))},
    {"color": SKY, "linestyle": (0, (5, 1.5, 1, 1.5, 1, 1.5))},
    {"color": GREY, "linestyle": (0, (1, 4))},
    {"color": "#882255", "linestyle": (0, (9, 2, 3, 2))},
    {"color": "#999933", "linestyle": (0, (3, 5))},
)
FONT, SMALL = 8.0, 7.0
PAGE_WIDTH = 480.0
MARGIN = 8.0
MAX_ROW_LABEL, ROW_POINTS = 36, 16
DPI, MAX_PIXELS, MAX_SIDE = 300, 1.2e7, 30_000
# Text stays text that a journal can edit, and the same figure gives the same bytes.
EXPORT: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "cladeconf",
    "pdf.fonttype": 42,
    "text.hinting": "no_hinting",
}
# The dates would change the bytes, and packing a picture harder takes longer than drawing it.
SAVING: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_level": 2}},
}


class Plot(Figure):
    """A figure that shows itself in a notebook without pyplot, and saves editable text."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(EXPORT):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return export(self, "png", dpi=130)


def default_style() -> AbstractContextManager[None]:
    """Set the user's matplotlibrc aside, so that saved figures are the same everywhere."""
    defaults: dict[Any, Any] = {
        k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"
    }
    return matplotlib.rc_context(defaults)


def export(figure: Figure, form: str, dpi: float = DPI) -> bytes:
    """Return a figure as svg, pdf or png. A tall picture gets fewer dots to the inch."""
    width, height = figure.get_size_inches()
    dpi = min(dpi, math.sqrt(MAX_PIXELS / (width * height)), MAX_SIDE / max(width, height))
    content = io.BytesIO()
    figure.savefig(content, format=form, dpi=int(dpi), **SAVING[form])
    if form != "svg":
        return content.getvalue()
    svg = re.sub(r"<text[^>]*>", _with_fallback_fonts, content.getvalue().decode())
    return restore_characters(svg).encode()


def _with_fallback_fonts(tag: re.Match[str]) -> str:
    # These are narrower than the font that was measured, so nothing comes to overlap.
    return re.sub(r"'DejaVu Sans'(?=[;\"])", "'DejaVu Sans', Arial, sans-serif", tag[0])


def panels(
    given: Sequence[Axes] | Axes | None,
    widths: Sequence[float],
    heights: Sequence[float],
    *,
    left: float = MARGIN,
    right: float = MARGIN,
    top: float = MARGIN,
    bottom: float = MARGIN,
    gap: float = 14,
) -> list[Axes]:
    """Return the caller's axes, or a grid of new ones with these sizes and margins in points."""
    if given is not None:
        axes, count = (
            [given] if isinstance(given, Axes) else list(given),
            len(widths) * len(heights),
        )
        if len(axes) != count:
            raise InputError(f"axes: this figure has {count} panels. Give as many axes.")
        return axes
    across = left + sum(widths) + gap * (len(widths) - 1) + right
    down = top + sum(heights) + gap * (len(heights) - 1) + bottom
    figure = Plot(figsize=(across / 72, down / 72))
    return [
        figure.add_axes(
            (
                (left + sum(widths[:column]) + gap * column) / across,
                1 - (top + sum(heights[: row + 1]) + gap * row) / down,
                width / across,
                height / down,
            )
        )
        for row, height in enumerate(heights)
        for column, width in enumerate(widths)
    ]


def figure_of(ax: Axes) -> Figure:
    """Return the whole figure, also for axes in a subfigure."""
    return cast(Figure, cast(Any, ax.figure).figure)


def size_of(ax: Axes) -> tuple[float, float]:
    """Return the width and the height of axes in points."""
    points = 72 / figure_of(ax).dpi
    return ax.bbox.width * points, ax.bbox.height * points


def dress(ax: Axes, xlabel: str = "", ylabel: str = "", title: str = "") -> None:
    """Give axes the common style and their labels."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_linewidth(0.6)
    ax.tick_params(labelsize=SMALL, width=0.6, length=2.5)
    plain(ax.set_xlabel(xlabel, fontsize=FONT))
    plain(ax.set_ylabel(ylabel, fontsize=FONT))
    if title:
        plain(ax.set_title(title, fontsize=FONT, loc="left"))


def rows_panel(ax: Axes | None, names: Sequence[str]) -> Axes:
    """Return axes across the page, for a bar beside each name."""
    left = 2 * MARGIN + max(width_of(name, SMALL) for name in names)
    width, height = max(PAGE_WIDTH - left - 20, PAGE_WIDTH / 3), ROW_POINTS * max(len(names), 2)
    (ax,) = panels(ax, [width], [height], left=left, right=20, top=24, bottom=30)
    name_rows(ax, names)
    return ax


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Label the rows of axes, from the top."""
    ax.set_yticks(range(len(names)), names)
    # The axis writes its labels anew when it is drawn, so it must be given their plain form.
    ax.set_yticks(range(len(names)), [plain(label).get_text() for label in ax.get_yticklabels()])
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(names) - 0.5, -0.5)
