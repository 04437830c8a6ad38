"""Clustal, and the aligners that imitate it."""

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

HEADER = re.compile(r"\s*(CLUSTAL|(MUSCLE|PROBCONS|MSAPROBS|Kalign) .*alignment)")

_CONSERVATION = re.compile(r"[\s*:.]*\Z")


def read(lines: Iterable[str], start: int) -> Sequences:
    pieces = []
    for number, line in enumerate(lines, start):
        if number == start or _CONSERVATION.match(line):
            continue
        if HEADER.match(line):
            raise InputError(f"line {number}: {SEVERAL_ALIGNMENTS}")
        pieces.append(named_piece(line, number))
    texts = join_blocks(pieces)
    return Sequences(list(texts), without_positions(texts.values()), "Clustal")
