"""Lines of numbers: what the readers of all the formats share."""

import math
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.formats.tables.delimited import Line
from cladeconf.formats.text import excerpt
from cladeconf.options import MAX_SITE_LIKELIHOODS, MAX_SITES

CUT_SHORT = "The file seems cut short: copy it again, or let the program finish."
# An all-gap site has a log-likelihood of 0, which rounding can push just above it.
ROUNDING_NOISE = 1e-4

_NEGATIVE_DECIMAL = re.compile(r"-(\d+)[.,]?(\d*)(?![\deE.])")
_AMPLE_DIGITS = 10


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


def check_size(header: Line, n_trees: int, n_sites: int) -> None:
    if n_sites > MAX_SITES or n_trees * n_sites > MAX_SITE_LIKELIHOODS:
        raise header.error(
            f"{n_trees:,} trees of {n_sites:,} sites are over the limit of {MAX_SITES:,} sites and "
            f"{MAX_SITE_LIKELIHOODS:,} values. Correct the header, or give fewer."
        )


def expect_end(lines: Iterator[Line], n_trees: int) -> None:
    """Refuse anything after the trees that a header announced."""
    for line in lines:
        raise line.error(
            f"{excerpt(line.text)} follows the {n_trees} trees that the header announces. "
            "Correct the header, or give joined files one by one."
        )
