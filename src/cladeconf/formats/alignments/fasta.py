"""FASTA."""

import re
from collections.abc import Iterable

from cladeconf.formats.alignments.sequences import Sequences, names_in, without_positions

HEADER = re.compile(r"\s*>")


def read(lines: Iterable[str], start: int) -> Sequences:
    headers: list[str] = []
    texts: list[str] = []
    body: list[str] = []
    for line in map(str.lstrip, lines):
        if line.startswith(">"):
            headers.append(line[1:].strip())
            texts.append("".join(body))
            body = []
        elif not line.startswith((";", "#")):
            body.append(line)
    return Sequences(names_in(headers), without_positions([*texts[1:], "".join(body)]), "FASTA")
