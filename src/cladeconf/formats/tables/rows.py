"""From the rows of a file or a sheet to a table."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, dropwhile, islice
from statistics import mode

from cladeconf.data.measurements import Measurements
from cladeconf.errors import InputError, name_some
from cladeconf.formats.tables.annotations import annotation_columns
from cladeconf.formats.tables.cells import NumberReader, is_text, is_word
from cladeconf.formats.tables.columns import Grid, first_column_is_names, to_table, unwanted_columns
from cladeconf.formats.tables.delimited import Rows, fit_header, without_empty_end
from cladeconf.formats.tables.distances import refuse_triangle
from cladeconf.formats.tables.header import Row, find_top
from cladeconf.formats.text import excerpt, located

SAMPLE_ROWS, GCT_WITHIN = 30, 6


def table_from_rows(
    rows: Iterator[Row],
    source: str,
    excluded: Collection[str],
    delimiter: str | None = "",
    notes: Sequence[str] = (),
) -> Measurements:
    rows = _without_gct_metadata(row for row in rows if any(row.cells))
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError("the file is empty. Give a table of numbers.")
    refuse_triangle([len(row.cells) for row in sample])
    header, start, aside, assumed = find_top(sample, in_words=delimiter is None)
    if not (sample := sample[start:]):
        raise InputError("there are no rows of numbers. Give a table with data below its header.")
    # Where semicolons separate the cells, a point commonly separates thousands.
    numbers = NumberReader(points_are_usual=delimiter != ";")
    grid = _read_body(sample, rows, header, numbers, source, excluded)
    grid.notes += [*notes, *assumed]
    grid.rows_aside[:0] = aside
    _name_columns(grid, header)
    named = first_column_is_names(grid)
    return to_table(grid, grid.texts[0] if named else (), int(named))


def _without_gct_metadata(rows: Iterator[Row]) -> Iterator[Row]:
    """Pass the rows on. A GCT file's second line says how many columns and rows are metadata."""
    first = list(islice(rows, GCT_WITHIN))
    head = list(dropwhile(lambda row: row.cells[0] not in ("#1.2", "#1.3"), first))
    if len(head) < 2:
        yield from chain(first, rows)
        return
    sizes = " ".join(head[1].cells).split()
    if len(sizes) not in (2, 4) or not all(re.fullmatch(r"[0-9]{1,9}", size) for size in sizes):
        raise InputError(f"{head[1].place}: a GCT file has its numbers of rows and columns here.")
    n_rows, _, n_row_fields, n_column_fields, *_ = *map(int, sizes), 1, 0
    count = -1
    for place, row in enumerate(chain(head[2:], rows)):
        if not 0 < place <= n_column_fields:
            count += 1
            yield row._replace(cells=[row.cells[0], *row.cells[1 + n_row_fields :]])
    if count != n_rows:
        raise InputError(
            f"{head[1].place} announces {n_rows} rows, but there are {max(count, 0)}. Correct it, "
            "or copy the file again."
        )


def _read_body(
    sample: list[Row],
    rest: Iterable[Row],
    header: Row | None,
    numbers: NumberReader,
    source: str,
    excluded: Collection[str],
) -> Grid:
    """Convert the columns that start with numbers, and keep the others' cells for later."""
    titles = header.cells if header else []
    even = _Widths(sample, titles)
    sample = list(map(even, sample))
    titles = ["", *titles] if len(titles) < len(without_empty_end(even.model.cells)) else titles
    margin = min(next(c for c, cell in enumerate(row.cells) if cell) for row in sample)
    starts = enumerate(zip(*(row.cells for row in sample), strict=True))
    unwanted = unwanted_columns(titles, excluded)
    texts: dict[int, list[str]] = {
        column: []
        for column, cells in starts
        if column <= margin or not any(cells) or is_text(cells) or column in unwanted
    }

    def place(row: Row, column: int) -> str:
        name = f" ({excerpt(row.cells[0])})" if is_text(row.cells[:1]) else ""
        title = excerpt(titles[column]) if column < len(titles) else column + 1
        return f"{row.place}{name}, column {title}"

    values, places, aside = Rows(), [], []
    for row in chain(sample, rest):
        if (name := next(filter(None, row.cells))) in excluded and is_word(name):
            aside.append(name)
            continue
        cells = even(row).cells.copy()
        for column, kept in texts.items():
            kept.append(cells[column])
            cells[column] = ""
        values.append(numbers.read(cells, partial(place, row)))
        places.append(row.place)
    if not places:
        raise InputError("exclude: it names every row. Leave some in.")
    notes = [f"Remarks after the last column were set aside: {name_some(even.remarks)}."]
    grid = Grid(values.matrix(even.width), texts, (), places.__getitem__, source, numbers=numbers)
    return replace(grid, notes=notes * bool(even.remarks), excluded=excluded, rows_aside=aside)


class _Widths:
    """Gives the rows one width. Only remarks at their ends may make them differ."""

    def __init__(self, sample: Sequence[Row], titles: Sequence[str]) -> None:
        lengths = [len(row.cells) for row in sample]
        self.width = self.least = mode(lengths)
        # A last column of remarks has a title, but perhaps no cell where there is no remark.
        if len(titles) > min(lengths):
            cells = [cell for row in sample for cell in row.cells[len(titles) - 1 : len(titles)]]
            if len(titles) - 1 in annotation_columns(titles) or is_text(cells):
                self.width, self.least = max(self.width, len(titles)), len(titles) - 1
        self.model = self._fitted(next(row for row in sample if len(row.cells) == mode(lengths)))
        self.remarks: dict[str, None] = {}

    def _fitted(self, row: Row) -> Row:
        return row._replace(cells=(row.cells + [""] * (self.width - len(row.cells)))[: self.width])

    def __call__(self, row: Row) -> Row:
        if len(row.cells) == self.width:
            return row
        extra = [cell for cell in row.cells[self.width :] if cell]
        if len(row.cells) < self.least or (extra and not is_word(extra[0])):
            raise InputError(
                f"{row.place}: {excerpt(' '.join(row.cells))} has {len(row.cells)} cells, but "
                f"{self.model.place} has {self.width}. Write NA for missing values, and quote "
                "cells that hold the separator; or the file may be cut short."
            )
        self.remarks |= {row.place: None} if extra else {}
        return self._fitted(row)


def _name_columns(grid: Grid, header: Row | None) -> None:
    """Give the grid its header, and drop the columns that have neither a name nor a cell."""
    titles = without_empty_end(header.cells) if header else []
    width = grid.values.shape[1]
    empty = {column for column, cells in grid.texts.items() if not any(cells)}
    while width > len(titles) and width - 1 in empty:
        width -= 1
    if header:
        # Only a header that ends with a name can be R's; otherwise its last column has none.
        unnamed_end = len(header.cells) == width > len(titles)
        with located(header.place):
            titles = header.cells if unnamed_end else fit_header(titles, width)
    # With no header, an empty column between others is one of missing values.
    start = next(column for column in range(width) if column not in empty or titles)
    kept = [c for c in range(start, width) if not titles or titles[c] or c not in empty]
    if len(kept) < grid.values.shape[1]:
        grid.values = grid.values.take(kept, axis=1)
        grid.texts = {new: grid.texts[old] for new, old in enumerate(kept) if old in grid.texts}
    grid.header = [titles[column] for column in kept] if header else ()
    for column, title in enumerate(grid.header):
        if header and column and not title and not is_text(grid.texts.get(column, ())):
            raise InputError(
                f"{header.place}: column {kept[column] + 1} holds numbers but has no name. "
                "Keep one row of header, with a name for every column."
            )
