"""Telling the format of an alignment from its first lines."""

import re
from collections.abc import Callable, Iterable
from itertools import chain, islice

from cladeconf.errors import InputError
from cladeconf.formats.alignments import clustal, fasta, mega, nexus, phylip, stockholm, tnt
from cladeconf.formats.alignments.sequences import Sequences
from cladeconf.formats.text import FilePath, excerpt, open_text
from cladeconf.options import MAX_TITLE_LINES

# Takes the lines from the header on, and the header's line number.
Reader = Callable[[Iterable[str], int], Sequences]

_READERS: dict[re.Pattern[str], Reader] = {
    fasta.HEADER: fasta.read,
    phylip.HEADER: phylip.read,
    nexus.HEADER: nexus.read,
    clustal.HEADER: clustal.read,
    stockholm.HEADER: stockholm.read,
    mega.HEADER: mega.read,
    tnt.HEADER: tnt.read,
}
_SEQUENCE = re.compile(
    r"\s*+(?=.*[A-Za-z\d])([A-Za-z?-]{30,}|[ACGTUNacgtun?-]{4,}|[\d?-]{12,})\s*$"
)
# A negative decimal, or a row of nothing but long positive ones.
_DECIMALS = re.compile(
    r"[\s,;]-\d+[.,]\d+(?![\d.?-])|^\S++(?:[ \t]++\d{1,4}[.,]\d{2,}+){3,}+[ \t\d.]{0,20}$",
    re.MULTILINE,
)
_MATRIX_BLOCK = re.compile(r"begin\s+(data|characters)\s*;", re.IGNORECASE)
_OTHER_BLOCK = re.compile(r"begin\s+(sets|trees|splits)\s*;", re.IGNORECASE)
_HEAD_SIZE = 1 << 16


def read_any(text: Iterable[str]) -> Sequences:
    """Read whichever format the lines are in, passing over any title."""
    lines = iter(text)
    title: list[tuple[int, str]] = []
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        if reader := _reader_for(line):
            if reader is fasta.read:
                _refuse_headless_sequence(title)
            return reader(chain([line], lines), number)
        if line.strip():
            title = [*title[:1], (number, line)]
    if not title:
        raise InputError("the file is empty. Check that the program that writes it has finished.")
    raise InputError(
        f"line {title[0][0]}: {excerpt(title[0][1])} starts no known format of alignment. "
        "Give FASTA, PHYLIP, NEXUS, Clustal, Stockholm, MEGA or TNT, with its header."
    )


def looks_like_alignment(path: FilePath, *, with_matrix: bool = False) -> bool:
    """Tell an alignment from site likelihoods by the start of the file. This consumes a pipe.

    ``with_matrix`` also rules out a NEXUS file that starts with sets or trees.
    """
    with open_text(path) as text:
        head = text.read(_HEAD_SIZE)
    reader = next(filter(None, map(_reader_for, head.splitlines())), None)
    if reader is nexus.read and with_matrix:
        return bool(_MATRIX_BLOCK.search(head)) or not _OTHER_BLOCK.search(head)
    return reader is not None and not (reader is phylip.read and _DECIMALS.search(head))


def _reader_for(line: str) -> Reader | None:
    return next((reader for header, reader in _READERS.items() if header.match(line)), None)


def _refuse_headless_sequence(title: list[tuple[int, str]]) -> None:
    for number, line in title:
        if _SEQUENCE.match(line):
            raise InputError(
                f"line {number}: {excerpt(line)} seems to be a sequence, but no '>' line comes "
                "before it. Give it a header, or remove it."
            )
