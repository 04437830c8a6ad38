"""Sequences in memory: a mapping, or Biopython's records."""

from collections.abc import Iterable
from typing import Any

from cladeconf.errors import InputError
from cladeconf.formats.alignments.sequences import Sequences, names_in, without_blanks


def read(source: Any) -> Sequences:
    if hasattr(source, "items"):
        names = [str(name) for name, _ in source.items()]
        values = [value for _, value in source.items()]
    else:
        values = list(source) if isinstance(source, Iterable) else [source]
        if not all(hasattr(record, "id") and hasattr(record, "seq") for record in values):
            raise InputError(
                f"this {type(source).__name__} is not an alignment. Give a path, a mapping of "
                "names to sequences, or Biopython's SeqRecords or MultipleSeqAlignment."
            )
        names = names_in([_header(record) for record in values])
    rows = [_letters(name, value) for name, value in zip(names, values, strict=True)]
    return Sequences(names, rows, "memory")


def _header(record: Any) -> str:
    """Return the FASTA header that Biopython split, so that a file and its records agree."""
    name, description = str(record.id), str(getattr(record, "description", ""))
    return description if description.split()[:1] == [name] else name


def _letters(name: str, value: Any) -> str:
    value = getattr(value, "seq", value)
    if isinstance(value, bytes):
        value = value.decode("latin-1")
    # Biopython's Seq is told by a method that it shares with str.
    if hasattr(value, "upper"):
        return without_blanks(str(value))
    if isinstance(value, Iterable) and set(map(len, states := list(map(str, value)))) <= {1}:
        return "".join(states)
    raise InputError(f"sequence {name!r} is not text. Give a string with a character a site.")
