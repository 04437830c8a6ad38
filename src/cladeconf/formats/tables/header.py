"""Telling titles, the header and the data apart in the first rows of a table."""

import re
from collections.abc import Sequence
from itertools import takewhile
from statistics import mode
from typing import NamedTuple

import numpy as np

from cladeconf.formats.tables.annotations import describes_samples
from cladeconf.formats.tables.cells import is_missing, is_text, is_word
from cladeconf.formats.tables.columns import heads_names
from cladeconf.formats.tables.delimited import is_number, without_empty_end
from cladeconf.formats.text import excerpt

_BY_CHANCE = 0.01


class Row(NamedTuple):
    """The cells of a line or of a sheet's row, and whether the last of them was quoted."""

    place: str
    cells: list[str]
    quoted: bool = False


class Top(NamedTuple):
    """The header, the place of the first row of data, the rows of annotation, and notes."""

    header: Row | None
    start: int
    aside: list[str]
    notes: list[str]


def find_top(sample: Sequence[Row], in_words: bool) -> Top:
    """Tell the first rows apart. With ``in_words``, blanks separate cells, even a title's."""
    width = mode(len(row.cells) for row in reversed(sample))
    start = 0
    while start + 1 < len(sample) and _is_title(
        sample[start], sample[start + 1 :], width, in_words
    ):
        start += 1
    notes = [
        f"{row.place.capitalize()} was skipped as a title: {excerpt(' '.join(row.cells))}."
        for row in sample[:start]
    ]
    first, *others = block = _header_rows(sample[start:], width)
    aside = [next(filter(None, row.cells[:1]), row.place) for row in others]
    below = [row for row in sample[start + len(block) :] if len(row.cells) == width]
    if _is_header(first, below, width):
        if sum(map(is_number, first.cells)) > sum(map(is_word, first.cells[1:])):
            notes.append(f"The numbers in {first.place} were read as column names, not as data.")
        return Top(first, start + len(block), aside, notes)
    notes.append(
        f"No header was found, so {first.place} was read as data and the columns were numbered. "
        "If it is a header, start each name with a letter."
    )
    return Top(None, start, [], notes)


def _header_rows(rows: Sequence[Row], width: int) -> list[Row]:
    """Return the header, and then the rows of annotation that stand above or under it.

    The header is the one that tells the columns of numbers apart.
    """
    later = [row.cells for row in rows[len(rows) // 2 :] if len(row.cells) == width]
    numeric = [
        c for c, cells in enumerate(zip(*later, strict=True)) if c and any(map(is_number, cells))
    ]

    def labels(row: Row) -> list[str]:
        cells = ["", *row.cells] if len(row.cells) == width - 1 else row.cells
        return [cells[c] for c in numeric if c < len(cells)]

    def is_annotation(row: Row) -> bool:
        is_worded = any(map(is_word, own := labels(row))) and not any(map(is_number, own))
        return is_worded or describes_samples(row.cells[0])

    block = [rows[0], *takewhile(is_annotation, rows[1:-1])]
    if len(numeric) < 2 or not is_annotation(rows[0]):
        return block[:1]
    header = max(block, key=lambda row: (len({*labels(row)} - {""}), heads_names(row.cells[0])))
    return [header, *(row for row in block if row is not header)]


def _is_title(row: Row, following: Sequence[Row], width: int, in_words: bool) -> bool:
    filled = [cell for cell in row.cells if cell]
    wordy = takewhile(lambda row: not any(map(is_number, row.cells)), following)
    n_names = max((len(set(filter(is_word, row.cells))) for row in wordy), default=0)
    above_names = n_names > 1
    if in_words and len(filled) > 1:
        # Words that fit the columns are the header, even above a faulty row of more words.
        fits = width - len(filled) in (0, 1)
        return filled[0] == "#" or (above_names and not fits)
    if len(filled) > 1:
        return above_names and len(filled) < n_names - 1 and is_word(filled[0])
    if not is_word(filled[0]):
        return len(row.cells) == 1 and width > 2 and filled[0].isdigit()  # PHYLIP's count.
    # A lone name may head a single column of data, or be a row that has no values.
    return above_names or len(without_empty_end(following[0].cells)) > 2


def _is_header(first: Row, below: Sequence[Row], width: int) -> bool:
    if not below or len(first.cells) != width:
        return bool(below) or not any(map(is_number, first.cells))
    columns = list(zip(*(row.cells for row in below), strict=True))
    numeric = [c for c in range(width) if any(columns[c]) and not is_text(columns[c])]
    cells = [first.cells[c] for c in numeric]
    numbers = list(filter(is_number, cells))
    words = list(filter(is_word, cells))
    if words:
        corner_only = is_word(first.cells[0]) and len(words) == 1 and numeric[0] == 0
        return corner_only or len(words) > len(numbers) or all(map(str.isdigit, numbers))
    if first.quoted and not any(row.quoted for row in below) and "," not in first.cells[-1]:
        return True
    labels = columns[0]
    like_names = len(set(labels)) == len(labels) and all(map(str.isalnum, labels))
    if heads_names(first.cells[0]) or (not first.cells[0] and (like_names or is_text(labels))):
        return len(set(cells)) > 1 or not numeric
    return not numeric or _numbers_stand_out(cells, [columns[c] for c in numeric])


def _numbers_stand_out(cells: list[str], columns: list[tuple[str, ...]]) -> bool:
    """Tell years or sample numbers from the values below them."""
    if len(set(cells)) < max(2, len(cells)) or not all(map(str.isdecimal, cells)):
        return False
    columns = [tuple(cell for cell in column if not is_missing(cell)) for column in columns]
    whole = [(sum(c.lstrip("-").isdigit() for c in cs) + 1) / (len(cs) + 2) for cs in columns]
    if np.prod(whole) < _BY_CHANCE:
        return True
    steps = np.diff([float(cell) for cell in cells])
    lengths = {len(re.split("[.,]", cell)[0]) for column in columns for cell in column}
    years = all(len(cell) == 4 and "1800" < cell < "2100" for cell in cells) and 4 not in lengths
    return years or bool(len(cells) > 4 and np.all(steps == 1))
