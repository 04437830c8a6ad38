"""PHYLIP and PAML. The header does not say which dialect follows, so all are tried."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from cladeconf.data.alignment import PROTEIN_STATES
from cladeconf.errors import InputError
from cladeconf.formats.alignments.phylip_layouts import Body, Reading
from cladeconf.formats.alignments.sequences import (
    SEVERAL_ALIGNMENTS,
    Sequences,
    without_blanks,
    wrong_count,
    wrong_length,
)
from cladeconf.formats.text import excerpt, located

HEADER = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})((?:\s*[A-Za-z]){0,4})\s*$", re.ASCII)

_GENES = re.compile(r"\s*G[\s\d]+$")
_NUMBERS = re.compile(r"[\s\d]+$")
_PLAIN_ROW = re.compile(r"[A-Za-z?*!.~-]+|[\d?*.~-]+")
_ALWAYS_DATA = set("ACGTUNacgtun-?")


def read(lines: Iterable[str], start: int) -> Sequences:
    numbers, texts = [], []
    for number, line in enumerate(lines, start):
        if not line.isspace():
            numbers.append(number)
            texts.append(line)
    with located(f"line {start}"):
        readings = list(_readings(texts, numbers))
    fitting = [reading for reading in readings if reading.fits]
    if not fitting:
        raise _misfit(max(readings, key=Reading.closeness))
    reading = _only_reading(fitting)
    names, rows = [row.name for row in reading.rows], reading.letters()
    end = bisect_right(numbers, reading.end)
    _check_notes(texts[end:], numbers[end:], texts[0], rows)
    return Sequences(names, rows, "PHYLIP")


def _readings(texts: list[str], numbers: list[int]) -> Iterator[Reading]:
    """Yield the ways to read the lines, of which the first is the header."""
    header = HEADER.match(texts[0])
    assert header
    n_taxa, n_sites, options = int(header[1]), int(header[2]), without_blanks(header[3]).upper()
    if not n_taxa or not n_sites:
        raise InputError("the header announces no data. Give the numbers of sequences and sites.")
    if unknown := options.strip("ISGC") or ("I" in options and "S" in options and "I with S"):
        raise InputError(
            f"the option {unknown} is not supported. Write out every site, and keep only I "
            "(interleaved) or S (sequential) after the two numbers."
        )
    if n_taxa >= len(texts):
        raise InputError(
            f"the header announces {n_taxa} sequences, but only {len(texts) - 1} lines follow. "
            "Correct the header, or copy the file again."
        )
    first = 1
    if "G" in options and _GENES.match(texts[1]):  # PAML's gene lengths, or a mark for each site.
        first = 2
        while first < len(texts) and _NUMBERS.match(texts[first]):
            first += 1
    for numbered in (False, True):
        body = Body(texts[first:], numbers[first:], n_taxa, n_sites, numbered=numbered)
        readings = list(
            body.readings(sequential="I" not in options, interleaved="S" not in options)
        )
        yield from readings
        if any(reading.fits for reading in readings):
            return


def _only_reading(fitting: list[Reading]) -> Reading:
    # A reading that takes the rest of the data for notes would be refused for that.
    end = max(reading.end for reading in fitting)
    distinct = list({tuple(r.rows): r for r in reversed(fitting) if r.end == end}.values())
    if len(distinct) > 1:
        # A name taken for sites usually brings characters that sequences do not have.
        distinct = [r for r in distinct if all(map(_PLAIN_ROW.fullmatch, r.letters()))] or distinct
    if len(distinct) > 1:
        raise _ambiguity(distinct[-1], distinct[-2])
    return distinct[0]


def _misfit(reading: Reading) -> InputError:
    body = reading.body
    for row in reading.rows:
        if row.length != body.n_sites:
            error = wrong_length(row.name, row.length, body.n_sites, "the header announces")
            return InputError(f"line {body.numbers[row.lines[0]]}: {error}")
    return wrong_count(len(reading.rows), body.n_taxa)


def _ambiguity(one: Reading, other: Reading) -> InputError:
    first, second = next(
        pair for pair in zip(one.rows, other.rows, strict=True) if pair[0] != pair[1]
    )
    detail = ""
    if first.name != second.name:
        detail = f", so a name is {first.name!r} or {second.name!r}"
    return InputError(
        f"the file is ambiguous: it can be read as {one.dialect} or as {other.dialect}{detail}. "
        "Add I (interleaved) or S (sequential) to the header and put two blanks after each name, "
        "or save it as FASTA."
    )


def _check_notes(texts: list[str], numbers: list[int], header: str, rows: list[str]) -> None:
    """Refuse text after the data if it is more data."""
    for index, text in enumerate(texts):
        if HEADER.match(text) and (
            (not index and text.split() == header.split())
            or _is_alignment(texts[index:], numbers[index:])
        ):
            raise InputError(f"line {numbers[index]}: {SEVERAL_ALIGNMENTS}")
    if not texts or texts[0].lstrip().startswith("//"):
        return
    used = _ALWAYS_DATA.union(*(row[:: len(row) // 2000 + 1] for row in rows[:50]))
    for amino_acids in (PROTEIN_STATES, PROTEIN_STATES.lower()):
        if len(used.intersection(amino_acids)) > len(amino_acids) // 2:
            used.update(amino_acids)
    # The second line counts too, since a name may have the first to itself.
    for text in texts[:2]:
        for piece in map(without_blanks, (text, "".join(text.split()[1:]), text[10:])):
            piece = piece if "0" in used or "1" in used else piece.rstrip("0123456789")
            if len(piece) == len(rows[0]) or sum(map(used.__contains__, piece)) > 0.8 * len(piece):
                raise InputError(
                    f"line {numbers[0]}: {excerpt(texts[0])} follows the {len(rows)} sequences of "
                    f"{len(rows[0])} sites that the header announces. Correct the header or, if "
                    "this is a note, put a line with // before it."
                )


def _is_alignment(texts: list[str], numbers: list[int]) -> bool:
    try:
        return any(reading.fits for reading in _readings(texts, numbers))
    except InputError:
        return False
