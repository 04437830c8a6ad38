"""A plain matrix, as spreadsheets, R and pandas write it."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.errors import InputError
from cladeconf.formats.sitelh.lines import parse_number, parse_numbers, with_whole_last_number
from cladeconf.formats.sitelh.orientation import Axis, orient
from cladeconf.formats.tables.delimited import (
    SAMPLE_CHARACTERS,
    DecimalMarks,
    Delimiter,
    Line,
    Rows,
    best_delimiter,
    fit_header,
    is_number,
    split_cells,
)
from cladeconf.formats.text import excerpt

_MISSING = re.compile(r"[-+]?(nan?|inf(inity)?|null|none|#?n/a|#\w+[/\w]*[!?])", re.IGNORECASE)
_WHOLE = re.compile(r"[0-9]+(\.0*)?")
_DECIMAL_COMMAS = re.compile(r"\d,\d+[;\t ]+\d+,\d")
_BATCH_CELLS = 20_000


def holds_values(line: Line) -> bool:
    """Tell a row of the matrix, even a faulty one, from a title or a header."""
    words = re.findall(r'[^\s,;|"]+', line.text[:SAMPLE_CHARACTERS])
    if line.is_comment() or not words:
        return False
    if any(word[0] in "-\u2212" and is_number(word[1:]) for word in words):
        return True
    cells = words[1:] or words
    if not all(is_number(cell) or _MISSING.fullmatch(cell) for cell in cells):
        return False
    if all(_WHOLE.fullmatch(cell) for cell in cells):
        # Whole numbers head columns, unless they are zeros or halves of "0,25".
        return not any(map(float, cells)) or bool(_DECIMAL_COMMAS.search(line.text))
    return len(cells) > 1 or is_number(words[0]) or len(words) == 1


def read(lines: Iterator[Line]) -> SiteLikelihoods:
    lines = with_whole_last_number(Line(n, text.replace("\u2212", "-")) for n, text in lines)
    above: list[Line] = []
    for first in lines:
        if holds_values(first):
            break
        above = [*above[-1:], first]
    else:
        raise InputError(
            "no site log-likelihoods were found. Give the file of IQ-TREE (-wsl), RAxML, "
            "RAxML-NG, TREE-PUZZLE, PAML, PhyML, PAUP* or CONSEL, or a table of numbers."
        )
    lines = (line for line in lines if not line.is_comment())
    sample = [first, *islice(lines, 4)]
    delimiter = best_delimiter(sample, _numbers_found)
    cells = _cells(first, delimiter)
    n_labels = _count_labels(cells)
    if n_labels == len(cells):
        parse_number(cells[-1], first)
    if not is_number(cells[-1]) and not _MISSING.fullmatch(cells[-1]):
        raise first.error(
            f"{excerpt(cells[-1])} is not a number. Correct it, or move a column of text to the "
            "left of the values."
        )
    values, labels = _read_body(chain(sample, lines), delimiter, n_labels, len(cells))
    header = _header(above, delimiter, cells)
    row_labels = [
        Axis(column, header[index] if header else "") for index, column in enumerate(labels)
    ]
    for column, title in row_labels:
        # A tree whose first value is missing must not pass for a column of labels.
        if any(map(_is_value, column)) or all(map(_MISSING.fullmatch, column)):
            parse_number(column[0], first)
        if title and not any(column):
            parse_number("", first)
    row_labels = [axis for axis in row_labels if any(axis.labels)]
    result = orient(values, row_labels, header[n_labels:], "table")
    _refuse_totals(result.values)
    return result


def _cells(line: Line, delimiter: Delimiter) -> list[str]:
    return split_cells(Line(line.number, _trimmed(line, delimiter)), delimiter)


def _trimmed(line: Line, delimiter: Delimiter) -> str:
    return line.text.rstrip(f" \t\n{delimiter or ''}")


def _is_value(cell: str) -> bool:
    return cell.startswith("-") and is_number(cell)


def _numbers_found(rows: list[list[str]], _: Delimiter) -> tuple[int, int]:
    cells = list(chain.from_iterable(rows))
    return sum(map(_is_value, cells)), sum(map(is_number, cells))


def _count_labels(cells: list[str]) -> int:
    """Count the cells of a row up to the last text that comes before its values."""
    count = 0
    for position, cell in enumerate(cells, 1):
        if not is_number(cell):
            count = position
        elif not cell.isdigit():
            break
    return count


def _read_body(
    lines: Iterable[Line], delimiter: Delimiter, n_labels: int, width: int
) -> tuple[Floats, list[tuple[str, ...]]]:
    """Return the numbers, and the columns of text to their left."""
    rows, labels, batch = Rows(), [], []
    decimal_marks = DecimalMarks()
    for line in lines:
        if '"' in line.text or not delimiter:
            cells = _cells(line, delimiter)
            count, numbers, separator = len(cells), "\t".join(cells[n_labels:]), "\t"
            if numbers.count("\t") >= len(cells) - n_labels > 0:
                raise line.error("a quoted number holds a tab. Remove it.")
        else:
            cells = _trimmed(line, delimiter).split(delimiter, n_labels)
            numbers, separator = cells[-1], delimiter
            count = len(cells) + numbers.count(delimiter)
        if count != width:
            raise line.error(
                f"{excerpt(line.text)} has {count} cells, but the first row has {width}. "
                "Complete or remove it; the file may be cut short."
            )
        if separator != "\t":  # A tab inside a cell must not make two cells of it.
            numbers = numbers.replace("\t", " ").replace(separator, "\t")
        if not decimal_marks.agree_with(numbers):
            raise line.error(DecimalMarks.MIXED)
        if n_labels:
            labels.append([cell.strip() for cell in cells[:n_labels]])
        if not numbers.rpartition("\t")[2].strip():
            parse_number("", line)
        batch.append(Line(line.number, numbers.replace(",", ".")))
        if len(batch) * width >= _BATCH_CELLS:
            rows.append(parse_numbers(batch, "\t"))
            batch = []
    if batch:
        rows.append(parse_numbers(batch, "\t"))
    return rows.matrix(width - n_labels), list(zip(*labels, strict=True))


def _header(above: list[Line], delimiter: Delimiter, first_row: list[str]) -> list[str]:
    """Return a name for every column, or none if the line above the values is a title."""
    if not above or above[-1].is_comment():
        return []
    line = above[-1]
    if delimiter and len(above) > 1 and len(_cells(above[0], delimiter)) == len(first_row) > 1:
        raise line.error(
            f"{excerpt(line.text)} is below a header but holds no log-likelihoods. "
            "Complete this row, or keep just one header."
        )
    names = _cells(line, delimiter)
    starts_with_label = first_row[0].isdigit() or not is_number(first_row[0])
    try:
        return fit_header(names, len(first_row), may_be_short=starts_with_label)
    except InputError as error:
        if len(names) == 1 or not delimiter:
            return []
        raise line.error(str(error)) from None


def _refuse_totals(values: Floats) -> None:
    if values.shape[1] < 10:
        return  # So few values could add up by chance.
    for edge, place in ((0, "first"), (-1, "last")):
        if np.allclose(2 * values[:, edge], values.sum(axis=1), rtol=1e-4) and values.any():
            raise InputError(f"each tree's {place} value is the sum of its others. Remove totals.")
