"""Lines, cells, numbers and headers: what tables of data and of site likelihoods share."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.errors import InputError

Delimiter = str | None  # None is any run of blanks.

DELIMITERS = {"\t": "TSV", ";": "CSV", ",": "CSV", "|": "text", None: "text"}
SAMPLE_CHARACTERS = 2000
SUMMARY = re.compile(r"(total|sum|mean|average|diff|difference|delta)([\W_]*lnl)?\W*", re.I)

_BLANK = re.compile(r'[\s,;"]*$')
_NUMBER = re.compile(r"[-+]?(\d++[.,]?\d*+|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)


class Line(NamedTuple):
    number: int
    text: str

    def error(self, message: str) -> InputError:
        return InputError(f"line {self.number}: {message}")

    def is_comment(self) -> bool:
        return self.text.lstrip().startswith("# ")


class Rows:
    """A matrix that grows in place, so that no header decides how much memory is taken."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def append(self, values: Floats) -> None:
        self._bytes += values.tobytes()

    def matrix(self, width: int) -> Floats:
        return np.frombuffer(self._bytes).reshape(-1, width)


class DecimalMarks:
    """The decimal marks met so far, of which a table may use only one."""

    MIXED = (
        "the numbers hold both points and commas. Use one decimal mark, and no separator of "
        "thousands."
    )

    def __init__(self) -> None:
        self.seen: set[str] = set()

    def agree_with(self, numbers: str) -> bool:
        self.seen.update(mark for mark in ".," if mark in numbers)
        return len(self.seen) < 2


def filled_lines(text: Iterable[str]) -> Iterator[Line]:
    """Number the lines, and leave out those that hold only blanks and separators."""
    return (Line(number, line) for number, line in enumerate(text, 1) if not _BLANK.match(line))


def is_number(word: str) -> bool:
    """Tell whether a word is a finite number, with a decimal point or comma."""
    return _NUMBER.fullmatch(word) is not None


def numbered_from_one(count: int) -> tuple[str, ...]:
    return tuple(str(number + 1) for number in range(count))


def pandas_labels(index: Any) -> list[str]:
    """Return the labels of a pandas index. Its automatic 0, 1, 2, ... are not names."""
    automatic = (getattr(index, "start", None), getattr(index, "step", None)) == (0, 1)
    return [] if automatic else [str(label) for label in index]


def split_cells(line: Line, delimiter: Delimiter) -> list[str]:
    """Return a line's cells, without their quotes and the blanks around them."""
    text = line.text.rstrip("\n")
    if '"' in text:
        text = text if delimiter else text.strip().replace("\t", " ")
        try:
            cells = next(csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True))
        except csv.Error:
            raise line.error("a quote never ends. Close or remove it.") from None
    else:
        cells = text.split(delimiter)
    return list(map(str.strip, cells))


def without_empty_end(cells: Sequence[str]) -> list[str]:
    kept = list(cells)
    while kept and not kept[-1]:
        kept.pop()
    return kept


def best_delimiter(
    sample: Sequence[Line], score: Callable[[list[list[str]], Delimiter], tuple[float, ...]]
) -> Delimiter:
    """Return the first of the delimiters that cut some rows into the best-scoring cells."""
    starts = [Line(number, text[:SAMPLE_CHARACTERS]) for number, text in sample]
    return max(DELIMITERS, key=lambda d: score([split_cells(line, d) for line in starts], d))


def fit_header(names: list[str], width: int, may_be_short: bool = True) -> list[str]:
    """Return a name for each of ``width`` columns."""
    if len(names) == width:
        return names
    if len(names) == width - 1 and may_be_short:
        return ["", *names]  # R writes no name above the row names.
    raise InputError(
        f"the header has {len(names)} cells, but the rows have {width}. Fill or remove any "
        "empty column, name every column, and quote names that hold the separator."
    )
