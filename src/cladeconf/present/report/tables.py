"""Tables, laid out for the templates."""

from collections.abc import Sequence
from typing import NamedTuple

from cladeconf.present.names import shortened
from cladeconf.present.tables import Column, Table, note_marks
from cladeconf.present.values import sentence
from cladeconf.results.rows import GroupRow, Row

LONGEST_LABEL = 90


class Line(NamedTuple):
    """A row, with each cell's text and the number that it sorts by; None for a cell of words."""

    row: Row
    label: str
    cells: list[tuple[str, str | None]]
    is_strong: bool


class Sheet(NamedTuple):
    """The first rows of a table, its footnotes, and the number of rows that are left out."""

    table: Table
    columns: Sequence[Column]
    lines: list[Line]
    notes: list[str]
    n_left: int


def sheet_of(table: Table, most: int) -> Sheet:
    """Lay a table out with its words and main columns first, so that a verdict is in view."""
    label, *columns = table.columns
    columns.sort(key=lambda column: (column.number is not None, not column.is_main))
    rows, numbers = table.rows[:most], dict[str, int]()
    marks = dict(zip(map(id, rows), note_marks(rows, numbers), strict=True))
    if numbers:
        columns.append(Column("note", lambda row: marks[id(row)]))
    names = list(map(label.cell, rows))
    lines = [
        Line(
            row,
            name,
            [_cell(column, row) for column in columns],
            bool(row.supported) if isinstance(row, GroupRow) else row.get("rejected") is False,
        )
        for row, name in zip(
            rows, names if table.has_arrangements else shortened(names, LONGEST_LABEL), strict=True
        )
    ]
    n_left = max(table.n_in_all, len(table.rows)) - len(rows)
    return Sheet(table, [label, *columns], lines, list(map(sentence, numbers)), n_left)


def _cell(column: Column, row: Row) -> tuple[str, str | None]:
    if column.number is None:
        return column.cell(row), None
    number = column.number(row)
    return column.cell(row), "" if number is None else f"{number:.9g}"
