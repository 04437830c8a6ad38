"""What a cell of a data table holds: a number, nothing, or text."""

import math
import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.errors import InputError
from cladeconf.formats.tables.delimited import DecimalMarks, is_number
from cladeconf.formats.text import excerpt

_MISSING = ("", "NA", "NaN", "N/A", "#N/A", "<NA>", "NULL")
_AS_NAN = {spelling: "nan" for word in _MISSING for spelling in (word, word.lower(), word.upper())}
# Meant as a number, though it may be unusable: <0.1, 5%, $3, (2), 1,234.5, Inf, #DIV/0!.
_NUMBER_LIKE = re.compile(
    r"[-+\u2212<>=\u2264\u2265~($€£\s]*(\d++([.,'\u2019\s]\d{3})*[.,]?\d*+|[.,]\d+)"
    r"(e[-+\u2212]?\d+)?[-%)*$€£\s]*|[-+]?inf(inity)?|#[\w/]+[!?]",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def is_missing(cell: str) -> bool:
    return cell.upper() in _AS_NAN


def is_word(cell: str) -> bool:
    return not (is_missing(cell) or _NUMBER_LIKE.fullmatch(cell))


def is_text(column: Iterable[str]) -> bool:
    """Tell a column of text from one of numbers with a stray word, or with many a "ND"."""
    filled = [cell for cell in column if not is_missing(cell)]
    words = list(filter(is_word, filled))
    return len(set(words)) > len(filled) - len(words)


class NumberReader:
    """Turns cells into numbers, holding a whole table to one decimal mark.

    A comma might instead separate thousands. So might a point, if it is not the usual mark, or if
    it stands in a column of whole numbers.
    """

    def __init__(self, *, points_are_usual: bool = True) -> None:
        self._marks, self._points_are_usual = DecimalMarks(), points_are_usual
        self._doubtful_marks = ",."
        self._doubt = ""

    def read(self, cells: Sequence[str], place: Callable[[int], str]) -> Floats:
        """Return the cells' values. ``place`` names the cell at a position, for an error."""
        joined = "".join(cells)
        values = _convert_plain(cells, joined)
        if values is None:
            values = np.array([_convert(cell, place, at) for at, cell in enumerate(cells)])
        earlier_mark = "".join(self._marks.seen) or "."
        if not self._marks.agree_with(joined):
            other_mark = ".,".replace(earlier_mark, "")
            at = next(at for at, cell in enumerate(cells) if other_mark in cell)
            raise InputError(f"{place(at)}: with {cells[at]!r}, {DecimalMarks.MIXED}")
        for mark in self._marks.seen.intersection(self._doubtful_marks):
            marked = [at for at, cell in enumerate(cells) if mark in cell]
            if not all(_THOUSANDS.fullmatch(cells[at]) for at in marked):
                self._doubtful_marks = self._doubt = ""
            elif marked and not self._doubt:
                self._doubt = f"{place(marked[0])}: {cells[marked[0]]!r}"
        return values

    def refuse_doubt(self, values: Floats) -> None:
        """Once every cell is read, refuse marks that were all followed by just three digits."""
        if self._doubt and self._points_are_usual and "." in self._marks.seen:
            whole, fractions = values % 1 == 0, np.sum(values % 1 > 0, axis=0)
            n_large = np.sum(whole & (np.abs(values) >= 100), axis=0)
            if not np.any((fractions > 0) & (n_large > fractions / 10)):
                return
        if self._doubt:
            raise InputError(
                f"{self._doubt} is ambiguous: the mark may be decimal or separate thousands. "
                "Save the table as CSV with decimal points and no separator of thousands."
            )


def _convert_plain(cells: Sequence[str], joined: str) -> Floats | None:
    """Convert the cells at once, or return None if any needs a closer look."""
    if "_" in joined or not joined.isascii():
        return None  # Python would read "1_0" as 10.
    if "," in joined:
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        values = np.fromiter(map(float, map(_AS_NAN.get, cells, cells)), np.float64, len(cells))
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def _convert(cell: str, place: Callable[[int], str], position: int) -> float:
    if is_missing(cell):
        return math.nan
    plain = cell.replace("\u2212", "-")
    if is_number(plain) and math.isfinite(value := float(plain.replace(",", "."))):
        return value
    remedy = (
        "Correct it, write NA for a missing value, or remove a row or column that is not data."
        if is_word(cell)
        else "Write a plain number, with no unit, bound or separator of thousands, or write NA."
    )
    raise InputError(f"{place(position)}: {excerpt(cell)} is not a finite number. {remedy}")
