"""Which columns of a table are names, which are data, and which are set aside."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.data.measurements import Measurements
from cladeconf.errors import InputError, name_some
from cladeconf.formats.tables.annotations import annotation_columns, is_unassigned
from cladeconf.formats.tables.cells import NumberReader, is_text
from cladeconf.formats.tables.delimited import SUMMARY, numbered_from_one

_IDENTIFIER = re.compile(r"(?i:(.*[\W_])?id|(entrez)?[\W_]*(gene)?id|entrez)|.*[a-z](ID|Id)")
_NAMES_TITLE = re.compile(
    r"#?\W*(index|row|gene|sample|name|label|site|plot|probe|otu|asv|taxon|species|subject|patient"
    r"|obs|id_ref|no|nr|unnamed: 0)s?[\W_]*(id|names?|no|nr|number)?\.?|#",
    re.IGNORECASE,
)
_ZERO_PADDED = re.compile(r"0\d+")


@dataclass
class Grid:
    """Every column of a source, before its part is known.

    ``texts`` has the cells of the columns that may be names or text, which are not yet in
    ``values``. ``header`` is empty if there is none, and ``place`` names a row for a message.
    ``excluded`` has the names that the user leaves out, and ``rows_aside`` those already dropped.
    """

    values: Floats
    texts: dict[int, list[str]]
    header: Sequence[str]
    place: Callable[[int], str]
    source: str
    notes: list[str] = field(default_factory=list)
    numbers: NumberReader = field(default_factory=NumberReader)
    excluded: Collection[str] = ()
    rows_aside: list[str] = field(default_factory=list)

    def name(self, column: int) -> str:
        return self.header[column] if self.header else str(column + 1)


def unwanted_columns(titles: Sequence[str], excluded: Collection[str]) -> set[int]:
    """Return the columns that are annotation, or that the user leaves out."""
    return annotation_columns(titles) | {c for c, title in enumerate(titles) if title in excluded}


def heads_names(title: str) -> bool:
    """Tell whether a column's title says that it identifies the rows."""
    return bool(_NAMES_TITLE.fullmatch(title) or _IDENTIFIER.fullmatch(title))


def first_column_is_names(grid: Grid) -> bool:
    """Tell whether the first column names the rows, noting why if it holds numbers."""
    cells, title = grid.texts[0], grid.name(0)
    if 0 in annotation_columns(grid.header) and not is_text(cells):
        return False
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
    others: Sequence[int] = range(n_name_columns, values.shape[1])
    titles = [grid.name(column) for column in range(values.shape[1])]
    unwanted = unwanted_columns(titles, grid.excluded).intersection(others)
    aside = [c for c in others if c in grid.texts and is_text(grid.texts[c]) and c not in unwanted]
    for column in sorted(grid.texts.keys() - {*aside, *unwanted, *range(n_name_columns)}):
        values[:, column] = _read_column(grid, column)
    grid.numbers.refuse_doubt(values)
    unwanted |= {c for c in others if _IDENTIFIER.fullmatch(titles[c]) and _are_ids(grid, c)}
    if aside and not names:
        grid.notes.append(f"The row names were taken from column {titles[aside[0]]!r}.")
        names = grid.texts[aside.pop(0)]
        others = [c for c in others if grid.texts.get(c) is not names]
    row_names = list(names if any(names) else numbered_from_one(len(values)))
    columns = [c for c in others if c not in unwanted and c not in aside]
    rows = [
        r for r, name in enumerate(row_names) if not (is_unassigned(name) or name in grid.excluded)
    ]
    if unknown := {*grid.excluded} - {*row_names, *titles, *grid.rows_aside}:
        raise InputError(f"exclude: no row or column is named {name_some(sorted(unknown))}.")
    if not (columns and rows) or np.isnan(values[np.ix_(rows, columns)]).all():
        left_out = name_some(titles[c] for c in sorted(unwanted))
        raise InputError(
            f"no column holds numbers{f', but for {left_out}' if left_out else ''}. Give a table "
            "of plain numbers, with its cells separated by commas, tabs, semicolons or blanks."
        )
    rows = _without_totals(values[:, columns], rows, row_names)
    columns = _without_totals(values[rows].T, columns, titles)
    values, kept_rows = values[np.ix_(rows, columns)], tuple(row_names[row] for row in rows)
    kept = tuple(titles[c] for c in columns) if grid.header else numbered_from_one(len(columns))
    return Measurements(
        values,
        kept_rows,
        kept,
        tuple(titles[c] or str(c + 1) for c in sorted({*others} - {*columns})),
        grid.source,
        (*grid.notes, *_doubts(values, kept_rows, kept, bool(names))),
        (*grid.rows_aside, *(row_names[r] for r in sorted({*range(len(row_names))} - {*rows}))),
    )


def _without_totals(values: Floats, places: list[int], names: Sequence[str]) -> list[int]:
    """Return some rows, less those that are called a total or a mean, and are that of the rest."""
    named = [place for place in places if SUMMARY.fullmatch(names[place])]
    if not named or len(named) == len(places):
        return places
    rest = values[[place for place in places if place not in named]]
    total = np.nansum(rest, axis=0)
    with_dropped = np.nansum(np.delete(values, named, axis=0), axis=0)
    summaries = total, with_dropped, total / np.maximum(np.sum(~np.isnan(rest), axis=0), 1)
    rounding = np.nanmax(np.abs(rest)) / 100
    gone = [p for p in named if any(np.allclose(values[p], s, 0.01, rounding) for s in summaries)]
    return [place for place in places if place not in gone]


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
        f"Read as data, but possibly {what}: {name_some(found)}. --exclude leaves such out."
        for what, found in suspects.items()
        if found
    ]
