"""A table saved as text: its separator, and its rows."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, pairwise

from cladeconf.data.measurements import Measurements
from cladeconf.errors import InputError
from cladeconf.formats.tables.cells import is_word
from cladeconf.formats.tables.delimited import (
    DELIMITERS,
    Delimiter,
    Line,
    best_delimiter,
    filled_lines,
    split_cells,
)
from cladeconf.formats.tables.header import Row
from cladeconf.formats.tables.rows import SAMPLE_ROWS, table_from_rows
from cladeconf.formats.text import BIOM

_BIOM = re.compile(r'\s*\{\s*("\w+"\s*:|$)')
_GEO_START = re.compile(r'"?(!series_|!sample_|\^database)', re.IGNORECASE)
_OPEN_QUOTE = re.compile(r'(^|[,;\t|])"([^"]|"")*$')


def read_text(text: Iterable[str], excluded: Collection[str]) -> Measurements:
    lines = _joined_in_quotes(_without_preamble(filled_lines(text)))
    sample = list(islice(lines, SAMPLE_ROWS))
    # The later lines are past any title.
    delimiter = best_delimiter(sample[len(sample) // 2 :][-5:], _score)
    if _is_regular_with_tabs(sample[len(sample) // 2 :]):
        delimiter = "\t"
    elif delimiter == ";" and _n_alike(sample, ",") > _n_alike(sample, ";"):
        delimiter = ","  # The semicolons are within cells.
    rows = (
        Row(f"line {line.number}", split_cells(line, delimiter), line.text.endswith('"\n'))
        for line in chain(sample, lines)
    )
    return table_from_rows(rows, DELIMITERS[delimiter], excluded, delimiter)


def _n_alike(lines: list[Line], delimiter: str) -> int:
    """Return the most lines that have one number of a delimiter, and not none."""
    return max(
        Counter(filter(None, (line.text.count(delimiter) for line in lines))).values(), default=0
    )


def _is_regular_with_tabs(lines: list[Line]) -> bool:
    inner_tabs = [line.text.strip().count("\t") for line in lines]
    return len({line.text.count("\t") for line in lines}) == 1 and any(inner_tabs)


def _without_preamble(lines: Iterator[Line]) -> Iterator[Line]:
    """Pass the lines on, but for what GEO writes around its table."""
    first = next(lines, None)
    if first and _BIOM.match(first.text):
        raise InputError(f"this is JSON, such as {BIOM}")
    if not (first and _GEO_START.match(first.text)):
        yield from chain([first] if first else [], lines)
        return
    last = first
    for last in lines:
        if not last.text.lstrip('"').startswith(("!", "^", "#")):
            yield last
    if "_table_end" not in last.text.lower():
        raise last.error("this GEO file ends before its table does. Copy it again.")


def _joined_in_quotes(lines: Iterator[Line]) -> Iterator[Line]:
    """Put together the lines of a cell that holds line breaks."""
    for line in lines:
        if line.text.count('"') % 2 and _OPEN_QUOTE.search(line.text):
            parts = [line.text]
            for following in lines:
                parts.append(following.text)
                if following.text.count('"') % 2:
                    break
            else:
                raise line.error("a quote never ends. Close or remove it.")
            line = Line(line.number, "".join(parts))
        yield line


def _score(rows: list[list[str]], delimiter: Delimiter) -> tuple[float, ...]:
    """Count the values that a delimiter sets apart, mistrusting those that names also hold."""
    rows = [cells for cells in rows if len(cells) > 1]
    count = sum(bool(cell) and not is_word(cell) for cells in rows for cell in cells)
    if delimiter:
        return delimiter in "\t;" and count >= max(1, len(rows)), count
    # Blanks beat commas only in rows such as "a 1,5 2,5". Otherwise they are the last resort.
    plain = not any(a[-1:] == "," or is_word(b) for cells in rows for a, b in pairwise(cells))
    return False, (count if plain and count > len(rows) else 0) + 0.5
