"""Plain-text tables that fit a terminal."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cladeconf.results.rows import Row

WIDTH = 100
MAX_ROWS = 50
MAX_LABEL_LINES = 4
MIN_LABEL_WIDTH = 30
HEADINGS = {
    "au2": "AU2",
    "bayes": "Bayes",
    "efron": "Efron",
    "two_step": "2-step",
    "rooted_bp": "rooted BP",
}
HEADINGS |= {name: name for name in ("iterated", "distance", "chi2", "normal")}
MEANINGS = {
    "bp": "bootstrap proportion",
    "rooted_bp": "bootstrap proportion of the rooted clade",
    "bayes": "Bayesian bootstrap proportion",
    "au": "approximately unbiased p-value",
    "au2": "two-term approximately unbiased p-value",
    "si": "selective inference p-value",
    "efron": "two-level bootstrap confidence",
    "dbp": "double bootstrap probability",
    "dau": "multiscale-double bootstrap p-value",
    "tbe": "transfer bootstrap expectation",
    "kh": "Kishino-Hasegawa test",
    "wkh": "weighted Kishino-Hasegawa test",
    "sh": "Shimodaira-Hasegawa test",
    "wsh": "weighted Shimodaira-Hasegawa test",
    "elw": "expected likelihood weight",
    "pp": "posterior probability by BIC",
    "two_step": "two-step multiscale p-value",
    "iterated": "iterated bootstrap probability",
    "distance": "confidence level by signed distance",
    "chi2": "chi-square test",
    "normal": "normal test of the signed distance",
}


@dataclass(frozen=True)
class Column:
    """A heading and its cells."""

    heading: str
    cells: Sequence[str]
    align: str = ">"

    @property
    def width(self) -> int:
        return max(map(len, [self.heading, *self.cells]))


def paragraph(text: str, indent: str = "") -> str:
    """Wrap text to the terminal's width."""
    return textwrap.fill(text, WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def count_of(number: int, noun: str) -> str:
    """Return a number with its noun."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tree_called(name: str) -> str:
    """Return a tree's name as a sentence uses it."""
    return name if "tree" in name.lower() else f"tree {name}"


def heading(measure: str) -> str:
    """Return a measure's name as it is printed."""
    return HEADINGS.get(measure, measure.upper())


def format_p(row: Row, measure: str) -> str:
    """Print a p-value. Bounds are rounded outward, and nothing is rounded to 0 or 1."""
    value, status = row[measure], row[f"{measure}_status"]
    if status == "none":
        return "-"
    if status == "lower" or value > 0.9995:
        return f">{min(math.floor(value * 1000), 999) / 1000:.3f}"
    digits = 4 if value < 0.01 else 3
    if status == "upper" or value < 0.0001:
        return f"<{max(math.ceil(value * 10**digits), 1) / 10**digits:.{digits}f}"
    return f"{value:.{digits}f}"


def measure_columns(rows: Sequence[Row], measures: Iterable[str]) -> list[Column]:
    """Return a column for each measure, and the standard error of AU or of a lone measure."""
    columns, measures = [], list(measures)
    for measure in measures:
        columns.append(Column(heading(measure), [format_p(row, measure) for row in rows]))
        if measure == "au" or len(measures) == 1:
            columns.append(Column("se", [format_se(row, measure) for row in rows]))
    return columns


def format_se(row: Row, measure: str) -> str:
    """Print a standard error; nothing for a bound."""
    if row[f"{measure}_status"] != "estimate":
        return ""
    se = row[f"{measure}_se"]
    return f"{se:.{4 if se < 0.001 else 3}f}"


class Footnotes:
    """Numbers the remarks of rows, so that each is printed once."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def column(self, rows: Sequence[Row]) -> list[Column]:
        """Return the column of the rows' marks, unless it would be empty."""
        marks = [",".join(str(self._number(remark)) for remark in row.remarks) for row in rows]
        return [Column("note", marks, "<")] if any(marks) else []

    def _number(self, remark: str) -> int:
        return self.numbers.setdefault(remark, len(self.numbers) + 1)

    def __str__(self) -> str:
        return "\n".join(
            paragraph(f"{number}: {remark[0].upper()}{remark[1:]}.", "   ")
            for remark, number in self.numbers.items()
        )


def format_table(label: Column, columns: Sequence[Column], n_rows: int = 0) -> str:
    """Lay out columns after a label, in several panels if they are too wide for one.

    A label that does not fit is wrapped. ``n_rows`` is the size of the table before it was cut.
    """
    room = WIDTH - min(label.width, MIN_LABEL_WIDTH)
    panels: list[list[Column]] = [[]]
    for column in columns:
        if sum(other.width + 1 for other in [*panels[-1], column]) > room:
            panels.append([])
        panels[-1].append(column)
    if len(panels) > 1 and len(panels[-1]) == 1:
        panels[-1].insert(0, panels[-2].pop())
    text = "\n\n".join(_format_panel(label, panel) for panel in panels)
    if n_rows > len(label.cells):
        text += f"\n... and {n_rows - len(label.cells):,} more, in --format tsv or json."
    return text


def _format_panel(label: Column, columns: Sequence[Column]) -> str:
    spare = WIDTH - sum(column.width + 1 for column in columns)
    gap = " "
    if spare - len(columns) >= min(label.width, MIN_LABEL_WIDTH):
        gap, spare = "  ", spare - len(columns)
    width = min(label.width, spare)
    lines = []
    for row, name in enumerate([label.heading, *label.cells]):
        first, *rest = textwrap.wrap(
            name,
            width,
            subsequent_indent="  " * (width > 10),
            max_lines=MAX_LABEL_LINES,
            placeholder=" ..."[: width - 1],
        ) or [""]
        cells = [f"{c.cells[row - 1] if row else c.heading:{c.align}{c.width}}" for c in columns]
        lines += [gap.join([first.ljust(width), *cells]).rstrip(), *rest]
    return "\n".join(lines)
