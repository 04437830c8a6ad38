"""Which columns of a table are names, which are data, and which are set aside."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.data.measurements import Measurements
from cladeconf.errors import InputError, name_some
from cladeconf.formats.tables.cells import NumberReader, is_text
from cladeconf.formats.tables.delimited import SUMMARY, numbered_from_one

_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|(entrez)?[\W_]*(gene)?id|entrez)|.*[a-z](ID|Id)")
_NAMES_TITLE = re.compile(
    r"#?\W*(index|row|gene|sample|name|label|site|plot|probe|otu|asv|taxon|species|subject|patient"
    r"|obs|no|nr|unnamed: 0)s?[\W_]*(id|names?|no|nr|number)?\.?|#",
    re.IGNORECASE,
)
_ZERO_PADDED = re.compile(r"0\d+")


@dataclass
class Grid:
    """Every column of a source, before its part is known.

    ``texts`` has the cells of the columns that may be names or text, which are not yet in
    ``values``. ``header`` is empty if there is none, and ``place`` names a row for a message.
    """

    values: Floats
    texts: dict[int, list[str]]
    header: Sequence[str]
    place: Callable[[int], str]
    source: str
    notes: list[str] = field(default_factory=list)
    numbers: NumberReader = field(default_factory=NumberReader)

    def name(self, column: int) -> str:
        return self.header[column] if self.header else str(column + 1)


def heads_names(title: str) -> bool:
    """Tell whether a column's title says that it identifies the rows."""
    return bool(_NAMES_TITLE.fullmatch(title) or _IDENTIFIER.fullmatch(title))


def first_column_is_names(grid: Grid) -> bool:
    """Tell whether the first column names the rows, noting why if it holds numbers."""
    cells, title = grid.texts[0], grid.name(0)
    if is_text(cells) or (not title and _counts_rows(cells)):
        return True
    if not title:
        reason = "the header gives it no name"
    elif heads_names(title):
        reason = "its title says so"
    elif _counts_rows(cells) and not _mirrors_first_row(grid):
        reason = "it counts the rows"
    elif all(map(str.isdigit, cells)) and any(map(_ZERO_PADDED.fullmatch, cells)):
        reason = "its numbers have leading zeros"
    else:
        return False
    grid.notes.append(
        f"The first column, {title or name_some(cells, 3)!r}, was read as row names and not as "
        f"data, because {reason}. If it is data, name it and put a column of names before it."
    )
    return True


def _counts_rows(cells: list[str]) -> bool:
    numbers = [cell.removesuffix(".0") for cell in cells]
    return len(cells) > 2 and any(
        numbers == list(map(str, range(n, n + len(cells)))) for n in (0, 1)
    )


def _mirrors_first_row(grid: Grid) -> bool:
    """Tell whether the first column may be the 0, 1, 2, ... of a distance matrix."""
    return np.array_equal(grid.values[0, 1:], np.arange(1, len(grid.values)))


def to_table(grid: Grid, names: Sequence[str], n_name_columns: int) -> Measurements:
    """Keep the columns of data. Without ``names``, the first column of text names the rows."""
    values = grid.values
    others = range(n_name_columns, values.shape[1])
    aside = [c for c in others if c in grid.texts and is_text(grid.texts[c])]
    for column in sorted(grid.texts.keys() - {*aside, *range(n_name_columns)}):
        values[:, column] = _read_column(grid, column)
    grid.numbers.refuse_doubt()
    identifiers = [c for c in others if _IDENTIFIER.fullmatch(grid.name(c)) and _are_ids(grid, c)]
    kept = sorted(set(others) - {*aside, *identifiers})
    if aside and not names:
        grid.notes.append(f"The row names were taken from column {grid.name(aside[0])!r}.")
        names = grid.texts[aside.pop(0)]
    if not kept or np.isnan(values := values.take(kept, axis=1)).all():
        raise InputError(
            "no column holds numbers. Give a table of plain numbers, with its cells separated "
            "by commas, tabs, semicolons or blanks."
        )
    row_names = tuple(names) if any(names) else numbered_from_one(len(values))
    column_names = tuple(map(grid.name, kept)) if grid.header else numbered_from_one(len(kept))
    set_aside = tuple(grid.name(c) or str(c + 1) for c in sorted(aside + identifiers))
    notes = (*grid.notes, *_doubts(values, row_names, column_names, bool(names)))
    return Measurements(values, row_names, column_names, set_aside, grid.source, notes)


def _read_column(grid: Grid, column: int) -> Floats:
    name = grid.name(column)
    return grid.numbers.read(grid.texts[column], lambda row: f"{grid.place(row)}, column {name!r}")


def _are_ids(grid: Grid, column: int) -> bool:
    values = grid.values[:, column]
    values = values[~np.isnan(values)]
    return bool(values.size and np.all((values > 0) & (values % 1 == 0)))


def _doubts(
    values: Floats, row_names: Sequence[str], column_names: Sequence[str], has_names: bool
) -> list[str]:
    """Point out what was kept as data but may not be."""
    first = values[:, 0]
    distinct = not has_names and len(first) >= 10 and len(np.unique(first)) == len(first)
    rising = len(first) > 3 and np.all(np.diff(first) > 0)
    numbering = np.all(np.diff(values[:100], axis=0) == 1, axis=0) & (len(values) > 3)
    numbering[0] |= (distinct or rising) and np.all(first % 1 == 0)
    suspects = {
        "identifiers": [f"column {column_names[c]!r}" for c in np.flatnonzero(numbering).tolist()],
        "a summary": [
            f"{kind} {name!r}"
            for kind, names in (("row", row_names), ("column", column_names))
            for name in filter(SUMMARY.fullmatch, names)
        ],
        "a remark, having no values": [
            f"row {row_names[row]!r}"
            for row in np.flatnonzero(np.isnan(values).all(axis=1)).tolist()
        ],
    }
    return [
        f"Read as data, but possibly {what}: {name_some(found)}. Remove what is not data."
        for what, found in suspects.items()
        if found
    ]
