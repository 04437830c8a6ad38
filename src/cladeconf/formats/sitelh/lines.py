"""Lines of numbers: what the readers of all the formats share."""

import math
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.errors import InputError
from cladeconf.formats.text import excerpt

CUT_SHORT = "The file seems cut short: copy it again, or let the program finish."
# An all-gap site has a log-likelihood of 0, which rounding can push just above it.
ROUNDING_NOISE = 1e-4

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
_NEGATIVE_DECIMAL = re.compile(r"-(\d+)[.,]?(\d*)(?![\deE.])")
_AMPLE_DIGITS = 10


class Line(NamedTuple):
    number: int
    text: str

    def error(self, message: str) -> InputError:
        return InputError(f"line {self.number}: {message}")


class Rows:
    """A matrix that grows in place, so that no header decides how much memory is taken."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def append(self, values: Floats) -> None:
        self._bytes += values.tobytes()

    def matrix(self, width: int) -> Floats:
        return np.frombuffer(self._bytes).reshape(-1, width)


def is_number(word: str) -> bool:
    """Tell whether a word is a finite number, with a decimal point or comma."""
    return _NUMBER.fullmatch(word) is not None


def numbered_from_one(count: int) -> tuple[str, ...]:
    return tuple(str(number + 1) for number in range(count))


def parse_number(word: str, line: Line) -> float:
    try:
        value = float(word)
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or "_" in word or not word.isascii():
        found = excerpt(word) if word.strip() else "an empty cell"
        raise line.error(
            f"{found} is not a finite number. Every tree needs a log-likelihood at every site: "
            "correct the file, or compute it again."
        )
    return value


def parse_numbers(lines: Sequence[Line], delimiter: str | None = None) -> Floats:
    """Return all the numbers on some lines, in one dimension."""
    text = (delimiter or " ").join(line.text.rstrip() for line in lines)
    try:
        values = np.loadtxt([text], delimiter=delimiter, comments=None, ndmin=1)
        if np.isfinite(values).all():
            return values
    except ValueError:
        pass
    # Only word by word can the fault be named.
    return np.array([parse_number(w, line) for line in lines for w in line.text.split(delimiter)])


def with_whole_last_number(lines: Iterable[Line]) -> Iterator[Line]:
    """Pass lines on, then refuse a file that stops, with no line break, in a shortened number."""
    recent: deque[Line] = deque(maxlen=20)
    for line in lines:
        recent.append(Line(line.number, line.text[-400:]))
        yield line
    tail = "".join(line.text for line in recent)
    numbers = list(_NEGATIVE_DECIMAL.finditer(tail))
    if len(numbers) < 4 or numbers[-1].end() < len(tail):
        return
    last = numbers.pop()
    decimals = np.array([len(number[2]) for number in numbers])
    digits = decimals + [len(number[1]) for number in numbers]
    last_digits = len(last[1]) + len(last[2])
    fewer_decimals = len(last[2]) < decimals
    # Programs write a fixed number of decimals, or of digits less any trailing zeros.
    if last_digits < _AMPLE_DIGITS and (
        fewer_decimals.all() or np.mean(fewer_decimals & (last_digits < digits)) > 0.6
    ):
        raise recent[-1].error(
            f"the last number, {last[0]}, is shorter than the others and no line break follows. "
            f"{CUT_SHORT} If it is complete, end it with a line break."
        )


def expect_end(lines: Iterator[Line], n_trees: int) -> None:
    """Refuse anything after the trees that a header announced."""
    for line in lines:
        raise line.error(
            f"{excerpt(line.text)} follows the {n_trees} trees that the header announces. "
            "Correct the header, or give joined files one by one."
        )
