"""From the rows of a file or a sheet to a table."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from cladeconf.data.measurements import Measurements
from cladeconf.errors import InputError
from cladeconf.formats.tables.cells import NumberReader, is_text
from cladeconf.formats.tables.columns import Grid, first_column_is_names, to_table
from cladeconf.formats.tables.delimited import Rows, fit_header, without_empty_end
from cladeconf.formats.tables.distances import refuse_triangle
from cladeconf.formats.tables.header import Row, find_top
from cladeconf.formats.text import excerpt, located

SAMPLE_ROWS = 30


def table_from_rows(
    rows: Iterator[Row], source: str, delimiter: str | None = "", notes: Sequence[str] = ()
) -> Measurements:
    rows = (row for row in rows if any(row.cells))
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError("the file is empty. Give a table of numbers.")
    refuse_triangle([len(row.cells) for row in sample])
    header, start, assumed = find_top(sample, in_words=delimiter is None)
    if not (sample := sample[start:]):
        raise InputError("there are no rows of numbers. Give a table with data below its header.")
    # Where semicolons separate the cells, a point commonly separates thousands.
    numbers = NumberReader(",." if delimiter == ";" else ",")
    grid = _read_body(sample, rows, header, numbers, source)
    grid.notes += [*notes, *assumed]
    _name_columns(grid, header)
    named = first_column_is_names(grid)
    return to_table(grid, grid.texts[0] if named else (), int(named))


def _read_body(
    sample: list[Row], rest: Iterable[Row], header: Row | None, numbers: NumberReader, source: str
) -> Grid:
    """Convert the columns that start with numbers, and keep the others' cells for later."""
    width = len(sample[0].cells)
    for row in sample:
        _check_width(row, sample[0])
    margin = min(next(c for c, cell in enumerate(row.cells) if cell) for row in sample)
    starts = enumerate(zip(*(row.cells for row in sample), strict=True))
    texts: dict[int, list[str]] = {
        column: []
        for column, cells in starts
        if column <= margin or not any(cells) or is_text(cells)
    }
    titles = header.cells if header else []
    titles = ["", *titles] if len(titles) < len(without_empty_end(sample[0].cells)) else titles

    def place(row: Row, column: int) -> str:
        name = f" ({excerpt(row.cells[0])})" if is_text(row.cells[:1]) else ""
        title = repr(titles[column]) if column < len(titles) else column + 1
        return f"{row.place}{name}, column {title}"

    values, places = Rows(), []
    for row in chain(sample, rest):
        _check_width(row, sample[0])
        cells = row.cells.copy()
        for column, kept in texts.items():
            kept.append(cells[column])
            cells[column] = ""
        values.append(numbers.read(cells, partial(place, row)))
        places.append(row.place)
    return Grid(values.matrix(width), texts, (), places.__getitem__, source, numbers=numbers)


def _check_width(row: Row, first: Row) -> None:
    if len(row.cells) != len(first.cells):
        raise InputError(
            f"{row.place}: {excerpt(' '.join(row.cells))} has {len(row.cells)} cells, but "
            f"{first.place} has {len(first.cells)}. Write NA for missing values, quote cells that "
            "hold the separator, and remove remarks; or the file may be cut short."
        )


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
