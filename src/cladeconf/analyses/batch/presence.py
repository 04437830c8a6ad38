"""Finds the taxa that a gene has. One cut from a concatenation has rows of gaps for the others."""

from typing import Any

from cladeconf.data.alignment import Alignment
from cladeconf.errors import InputError, name_some
from cladeconf.formats.alignments import detect, read_alignment
from cladeconf.formats.text import located, open_text


def present_sequences(file: str, data_type: str | None) -> tuple[Any, Alignment, list[str]]:
    """Return the file or else its sequences that have data, those as an alignment, and notes."""
    try:
        return file, read_alignment(file, data_type), []
    except InputError:
        with open_text(file) as text:
            read = detect.read_any(text)
        present = {n: row for n, row in zip(read.names, read.rows, strict=True) if _has_data(row)}
        # A mapping cannot carry a NEXUS file's own coding, nor hide what else is wrong with a file.
        marks = [*read.equates, *read.match]
        coded = read.parts or any(mark in row for mark in marks for row in present.values())
        regular = len(set(read.names)) == len(read.names) and len(set(map(len, read.rows))) == 1
        if coded or not regular or len(present) in (0, len(read.names)):
            raise
    with located(file):
        alignment = read_alignment(present, data_type or read.data_type)
    absent = name_some(name for name in read.names if name not in present)
    return present, alignment, [f"Left out for having no data: {absent}."]


def _has_data(row: str) -> bool:
    return bool(row.upper().strip("-?NX"))
