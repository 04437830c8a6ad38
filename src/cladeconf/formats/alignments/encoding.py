"""From letters to the codes and patterns of an alignment."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Ints
from cladeconf.data.alignment import DATA_TYPES, DISCRETE_STATES, Alignment, distinct_columns
from cladeconf.errors import InputError
from cladeconf.formats.alignments import alphabets
from cladeconf.formats.alignments.alphabets import MISSING, NO_STATE, Alphabet
from cladeconf.formats.alignments.letters import Bytes, letter_matrix, letter_of
from cladeconf.formats.alignments.sequences import STAND_INS, Sequences
from cladeconf.wording import count_of

_ANY_STATE = -1
_TYPE_NAMES = {"dna": "DNA", "protein": "protein", "discrete": "discrete data"}


class _Coding(NamedTuple):
    """How to read some sites. ``sets`` has the bit set of states for each byte in use."""

    sites: slice
    data_type: str
    states: str
    sets: dict[int, int]


def encode(sequences: Sequences, data_type: str | None) -> Alignment:
    matrix = letter_matrix(sequences)
    sequences.rows.clear()  # They are as large as the matrix.
    if sequences.parts:
        if data_type not in (None, "discrete"):
            raise InputError(f"the data are mixed, not {data_type}. Leave out the data type.")
        codings = [_coding(sequences, matrix, sites, own) for own, sites in sequences.parts]
        data_type, states = "discrete", DISCRETE_STATES[: max(len(c.states) for c in codings)]
    else:
        own = data_type or sequences.data_type
        codings = [_coding(sequences, matrix, slice(0, None), own, any_letter=bool(data_type))]
        data_type, states = codings[0].data_type, codings[0].states
    state_sets = [*(1 << state for state in range(len(states))), _ANY_STATE]
    state_sets += sorted({bits for c in codings for bits in c.sets.values()} - set(state_sets))
    for coding in codings:
        table = bytearray(256)
        for byte, bits in coding.sets.items():
            table[byte] = state_sets.index(bits)
        for row in matrix[:, coding.sites]:
            row[:] = np.frombuffer(row.tobytes().translate(table), np.uint8)
    types = np.empty(matrix.shape[1], dtype=np.int8)
    for coding in codings:
        types[coding.sites] = DATA_TYPES.index(coding.data_type)
    if sequences.kept is not None and not sequences.kept.all():
        matrix, types = matrix.compress(sequences.kept, axis=1), types[sequences.kept]
    state_sets[len(states)] = (1 << len(states)) - 1
    codes, pattern_of_site = distinct_columns(matrix)
    sets = np.array(state_sets, np.uint32)
    taxa, mixed = tuple(sequences.names), types if sequences.parts else None
    return Alignment(taxa, data_type, states, codes, sets, pattern_of_site, sequences.source, mixed)


def _coding(
    sequences: Sequences,
    matrix: Bytes,
    sites: slice,
    data_type: str | None,
    *,
    any_letter: bool = False,
) -> _Coding:
    letters = matrix[:, sites]
    row_counts = np.array([np.bincount(row, minlength=256) for row in letters])
    totals = {byte: int(count) for byte, count in enumerate(row_counts.sum(axis=0)) if count}
    meanings = {byte: sequences.equates.get(letter_of(byte), letter_of(byte)) for byte in totals}
    if not data_type:
        counts = Counter({letter_of(byte): count for byte, count in totals.items()})
        data_type = alphabets.infer_type(counts)
        if data_type == "protein":
            _refuse_dna_among_proteins(sequences.names, row_counts)
    if data_type == "discrete":
        used = set("".join(meanings.values()))
        alphabet = alphabets.discrete_alphabet(used, sequences.symbols, any_letter=any_letter)
    else:
        alphabet = alphabets.DNA if data_type == "dna" else alphabets.PROTEIN
    sets = {byte: _state_set(meaning, alphabet) for byte, meaning in meanings.items()}
    if unknown := [byte for byte, bits in sets.items() if not bits]:
        row = int(row_counts[:, unknown].any(axis=1).argmax())
        site = int(np.isin(letters[row], unknown).argmax())
        byte = int(letters[row, site])
        letter = f"{{{meanings[byte]}}}" if letter_of(byte) in STAND_INS else letter_of(byte)
        raise InputError(
            f"sequence {sequences.names[row]!r} has {letter!r} at site {sites.start + site + 1}, "
            f"which is not a letter of this {_TYPE_NAMES[data_type]}. Correct it, write '?' "
            "there, or give the right data type."
        )
    marks = [m for m in NO_STATE if ord(m) in totals and m not in sequences.equates]
    if marks and (data_type, marks) != ("protein", ["*"]):
        count = sum(totals[ord(mark)] for mark in marks)
        listed = " and ".join(map(repr, marks))
        sequences.notes.append(f"{listed} was read as missing data, in {count_of(count, 'place')}.")
    return _Coding(sites, data_type, alphabet.states, sets)


def _state_set(letters: str, alphabet: Alphabet) -> int:
    """Return the bit set of the states that some letters allow, or 0 if one is unknown."""
    states = set("".join(alphabet.others.get(letter, letter) for letter in letters))
    if not states <= {*alphabet.states, MISSING}:
        return 0
    if MISSING in states or len(states) == len(alphabet.states) > 1:
        return _ANY_STATE
    return sum(1 << alphabet.states.index(state) for state in states)


def _refuse_dna_among_proteins(names: list[str], row_counts: Ints) -> None:
    bases = row_counts[:, list(b"ACGTU")].sum(axis=1)
    others = row_counts[:, list(b"DEFHIKLMPQRSVWY")].sum(axis=1)
    if (is_dna := (bases >= 30) & (bases > 20 * others)).any():
        raise InputError(
            f"sequence {names[is_dna.argmax()]!r} seems to be DNA, but others are protein. "
            "Translate or remove it, or give the data type."
        )
