"""Stockholm."""

import re
from collections.abc import Iterable

from cladeconf.errors import InputError
from cladeconf.formats.alignments.sequences import (
    SEVERAL_ALIGNMENTS,
    Sequences,
    join_blocks,
    named_piece,
    without_positions,
)

HEADER = re.compile(r"\s*#\s*STOCKHOLM\s+\d", re.IGNORECASE)


def read(lines: Iterable[str], start: int) -> Sequences:
    pieces = []
    ended = False
    for number, line in enumerate(map(str.strip, lines), start):
        if number > start and HEADER.match(line):
            raise InputError(f"line {number}: {SEVERAL_ALIGNMENTS}")
        if line == "//":
            ended = True
        elif line and not line.startswith("#"):
            if ended:
                raise InputError(f"line {number}: text follows the closing '//'. Remove either.")
            pieces.append(named_piece(line, number))
    if not ended:
        raise InputError("there is no closing '//', so the file seems cut short. Copy it again.")
    texts = join_blocks(pieces)
    rows = without_positions(texts.values())
    return Sequences(list(texts), rows, "Stockholm", equates={".": "-", "_": "-"})
