"""Telling the format of a site-likelihood file from its first lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.errors import InputError
from cladeconf.formats.sitelh import consel, counted, paml, paup, phyml, puzzle, table
from cladeconf.formats.tables.delimited import Line, filled_lines, is_number
from cladeconf.options import MAX_TITLE_LINES

Reader = Callable[[Iterator[Line]], SiteLikelihoods]

_COLUMN_NUMBERS = (["0", "1"], ["1", "2"], ["0", "1", "2"], ["1", "2", "3"])
_USE_WSL = "Run IQ-TREE with -z TREES -wsl and give its .sitelh file."
_LOOKALIKES = {
    r"(Part\s+)?Site\s+(LnL\s+LnLW_1|logP\(D\|M\))": "IQ-TREE's likelihoods by rate category "
    f"(-wslr or -wslm), for one tree. {_USE_WSL}",
    r"((Set|Part)\s+)?Site\s+p1\s": f"IQ-TREE's category probabilities (.siteprob). {_USE_WSL}",
    r"(Part\s+)?Site\s+Rate\s": f"IQ-TREE's site rates (.rate). {_USE_WSL}",
    r"#NEXUS|>|\(.*,.*\).*;": "trees or sequences. Give the file of site log-likelihoods here.",
}


def read_any(text: Iterable[str]) -> SiteLikelihoods:
    """Read whichever format the lines are in, passing over any title."""
    lines = filled_lines(text)
    head: list[Line] = []
    line = next(lines, None)
    if line is None:
        raise InputError("the file is empty. Check that the program that writes it has finished.")
    while line and line.number <= MAX_TITLE_LINES:
        following = next(lines, None)
        start = [line, following] if following else [line]
        if reader := _reader_for(line, following):
            return reader(chain(start, lines))
        if table.holds_values(line):
            return table.read(chain(head, start, lines))
        head, line = [*head[-1:], line], following
    return table.read(iter(head))


def _reader_for(line: Line, following: Line | None) -> Reader | None:
    """Return the reader of the program whose header this is, if it is one."""
    start = line.text.lstrip()[:2000]
    for pattern, content in _LOOKALIKES.items():
        if re.match(pattern, start, re.IGNORECASE):
            raise line.error(f"this file holds {content}")
    if start.upper().startswith("#!MAT"):
        return consel.read
    if phyml.HEADER.match(start):
        return phyml.read
    if paup.HEADER.match(start):
        return paup.read
    if start.split() in _COLUMN_NUMBERS:
        return None
    next_words = following.text.split(None, 1) if following else ["1"]
    if paml.HEADER.match(start) and len(next_words) == 1:
        return paml.read
    if counted.HEADER.match(start):
        word = next_words[0]
        unnamed = word[0] == "#" or (is_number(word) and not (word.isdigit() and int(word)))
        return consel.read if unnamed else puzzle.read
    return None
