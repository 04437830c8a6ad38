"""Rows checked and laid out as a matrix of upper-case bytes, with every site spelled out."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from cladeconf.errors import InputError
from cladeconf.formats.alignments.sequences import STAND_INS, Sequences, commonest, wrong_length

Bytes = NDArray[np.uint8]

_FOREIGN = re.compile(f"[^\0-\x7f{STAND_INS}]")
_DOT = ord(".")
_KNOWN = np.array([chr(byte).isalnum() and chr(byte) not in "NX" for byte in range(256)])


def letter_matrix(sequences: Sequences) -> Bytes:
    _check_names(sequences.names)
    n_sites = commonest(filter(None, map(len, sequences.rows)))
    if not n_sites:
        raise InputError("all the sequences are empty. Give an alignment.")
    rows = (row or "?" * n_sites for row in sequences.rows)
    named_rows = list(zip(sequences.names, rows, strict=True))
    for name, row in named_rows:
        if len(row) != n_sites:
            raise wrong_length(name, len(row), n_sites, "others have")
    matrix = np.stack([_as_bytes(name, row) for name, row in named_rows])
    if match := sequences.match or _undeclared_match(matrix, sequences):
        if (sites := np.flatnonzero(matrix[0] == ord(match))).size:
            raise InputError(
                f"sequence {sequences.names[0]!r} has {match!r} at site {sites[0] + 1}, which "
                "repeats the first sequence, but it is the first. Write gaps as '-'."
            )
        for letters in matrix[1:]:
            np.copyto(letters, matrix[0], where=letters == ord(match))
    return matrix


def letter_of(byte: int) -> str:
    return chr(byte) if byte < 128 else STAND_INS[byte - 128]


def _check_names(names: list[str]) -> None:
    if not names:
        raise InputError("there are no sequences. Give an alignment.")
    if "" in names:
        raise InputError(f"sequence {names.index('') + 1} has no name. Give it one.")
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} sequences are named {name!r}. Give each its own name.")


def _as_bytes(name: str, row: str) -> Bytes:
    if row.isascii():
        return np.frombuffer(row.encode().upper(), np.uint8)
    if foreign := _FOREIGN.search(row):
        raise InputError(
            f"sequence {name!r} has {foreign[0]!r} at site {foreign.start() + 1}, which is not "
            "an ASCII character. Correct it, or write '?' there."
        )
    return np.frombuffer(row.upper().encode("utf-16-le"), np.uint8)[::2]


def _undeclared_match(matrix: Bytes, sequences: Sequences) -> str:
    """Return "." if dots repeat the first sequence. If they are gaps, make them so."""
    dotted = np.array(["." in row for row in sequences.rows])
    if not dotted.any() or "." in sequences.equates:
        return ""
    if not dotted.all():
        # Rows that abbreviate another never spell out a letter that they share with it.
        reference = matrix[dotted.argmin()]
        spelled = shared = 0
        for index in np.flatnonzero(dotted):
            known = _KNOWN[matrix[index]] & _KNOWN[reference]
            spelled += int(known.sum())
            shared += int((known & (matrix[index] == reference)).sum())
        if not shared and not dotted[0]:
            return "."
        if shared <= 0.25 * spelled:
            raise InputError(
                f"the dots in sequence {sequences.names[dotted.argmax()]!r} may be gaps or may "
                "repeat another sequence. Write gaps as '-', and spell out repeated letters."
            )
    matrix[matrix == _DOT] = ord("-")
    return ""
