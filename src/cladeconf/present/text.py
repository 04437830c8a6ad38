"""Tables as plain text that fits a terminal."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cladeconf.present.names import shortened, visible
from cladeconf.present.tables import Table, note_marks
from cladeconf.present.trees.labels import fitted_arrangements
from cladeconf.present.values import sentence

WIDTH = 100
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
    marks = note_marks(rows, numbers)
    if any(marks):
        columns.append(_Cells("note", marks, "<"))
    panels = _in_panels(columns, WIDTH - min(label.width, MIN_LABEL_WIDTH))
    room = WIDTH - max(sum(column.width + 1 for column in panel) for panel in panels)
    names, abbreviated = list(map(visible, label.cells)), ""
    if label.width > room and (within := table.columns[0].within):
        narrow = within(room)
        names = [
            name if len(name) <= room else narrow(row)
            for name, row in zip(names, rows, strict=True)
        ]
    if table.has_arrangements:
        names, meanings = fitted_arrangements(names, room)
        abbreviated = "; ".join(f"{brief}: {name}" for brief, name in meanings.items())
    label = replace(label, cells=shortened(names, room))
    printed = "\n\n".join(_format_panel([label, *panel]) for panel in panels)
    lines = [paragraph(table.before), printed]
    if n_rows > len(rows):
        lines.append(f"... and {n_rows - len(rows):,} more, in {table.rest}.")
    return "\n".join(
        filter(None, [*lines, paragraph(abbreviated and f"({abbreviated})"), table.after])
    )


def _in_panels(columns: Sequence[_Cells], room: int) -> list[list[_Cells]]:
    """Divide the columns, if more measures were asked for than there is room for."""
    panels: list[list[_Cells]] = [[]]
    for column in columns:
        if sum(other.width + 1 for other in [*panels[-1], column]) > room:
            panels.append([])
        panels[-1].append(column)
    if len(panels) > 1 and len(panels[-1]) == 1:
        panels[-1].insert(0, panels[-2].pop())
    return panels


def _format_panel(columns: Sequence[_Cells]) -> str:
    widths = [column.width for column in columns]
    gap = "  " if sum(widths) + 2 * (len(columns) - 1) <= WIDTH else " "
    padded = (
        [f"{cell:{column.align}{width}}" for cell in [column.heading, *column.cells]]
        for column, width in zip(columns, widths, strict=True)
    )
    return "\n".join(gap.join(cells).rstrip() for cells in zip(*padded, strict=True))
