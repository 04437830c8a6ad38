"""Tables as plain text that fits a terminal."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from cladeconf.present.tables import Table
from cladeconf.present.values import sentence
from cladeconf.results.rows import Hypothesis

WIDTH = 100
MAX_LABEL_LINES = 4
MIN_LABEL_WIDTH = 30


@dataclass(frozen=True)
class _Cells:
    heading: str
    cells: Sequence[str]
    align: str

    @property
    def width(self) -> int:
        return max(map(len, [self.heading, *self.cells]))


def paragraph(text: str, indent: str = "") -> str:
    """Wrap text to the terminal's width."""
    return textwrap.fill(
        text, WIDTH, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


def format_tables(tables: Sequence[Table]) -> list[str]:
    """Return each table, and then the remarks of their rows, numbered so that each comes once."""
    numbers: dict[str, int] = {}
    printed = [_format_table(table, numbers) for table in tables]
    footnotes = (paragraph(f"{n}: {sentence(remark)}", "   ") for remark, n in numbers.items())
    return [*printed, "\n".join(footnotes)]


def _format_table(table: Table, numbers: dict[str, int]) -> str:
    n_rows = len(table.rows) if table.n_main is None else table.n_main
    if not (rows := table.rows[: min(n_rows, table.n_printed)]):
        return ""
    label, *columns = (
        _Cells(column.heading, list(map(column.cell, rows)), ">" if column.number else "<")
        for column in table.columns
        if column.is_main
    )
    marks = [
        ",".join(str(numbers.setdefault(remark, len(numbers) + 1)) for remark in row.remarks)
        for row in rows
        if isinstance(row, Hypothesis)
    ]
    if any(marks):
        columns.append(_Cells("note", marks, "<"))
    lines = [paragraph(table.before), _in_panels(label, columns)]
    if n_rows > len(rows):
        lines.append(f"... and {n_rows - len(rows):,} more, in {table.rest}.")
    return "\n".join(filter(None, [*lines, table.after]))


def _in_panels(label: _Cells, columns: Sequence[_Cells]) -> str:
    """Lay out columns after a label, which is wrapped, in several panels if one is too narrow."""
    room = WIDTH - min(label.width, MIN_LABEL_WIDTH)
    panels: list[list[_Cells]] = [[]]
    for column in columns:
        if sum(other.width + 1 for other in [*panels[-1], column]) > room:
            panels.append([])
        panels[-1].append(column)
    if len(panels) > 1 and len(panels[-1]) == 1:
        panels[-1].insert(0, panels[-2].pop())
    return "\n\n".join(_format_panel(label, panel) for panel in panels)


def _format_panel(label: _Cells, columns: Sequence[_Cells]) -> str:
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
            subsequent_indent="  " if width > 10 else "",
            max_lines=MAX_LABEL_LINES,
            placeholder=" ..."[: width - 1],
        ) or [""]
        cells = [f"{c.cells[row - 1] if row else c.heading:{c.align}{c.width}}" for c in columns]
        lines += [gap.join([first.ljust(width), *cells]).rstrip(), *rest]
    return "\n".join(lines)
