"""Named rows of letters: what every reader returns, and the steps that readers share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cladeconf.arrays import Bools
from cladeconf.errors import InputError
from cladeconf.formats.text import excerpt

# Private-use characters, each standing for a set of states. Their low bytes are not ASCII.
STAND_INS = "".join(map(chr, range(0xE080, 0xE100)))
LONGEST_NAME = 80
SEVERAL_ALIGNMENTS = "a second alignment starts here. Give each alignment in a file of its own."

_POSITION = re.compile(r"^[ \t]*+\d++(?!\S)|[ \t]\d++[ \t]*+$", re.MULTILINE)
_DIGIT = re.compile(r"\d")
_IDENTIFIER = re.compile(r"[\d_|]")


class Part(NamedTuple):
    data_type: str
    sites: slice


@dataclass
class Sequences:
    """Rows without blanks, and what their file declares about them.

    Attributes
    ----------
    parts
        The type of each range of sites, if they differ.
    symbols
        The states allowed in discrete data, in upper case.
    equates
        For a character that stands for other letters, those letters.
    match
        The character that repeats the first row's letter.
    kept
        The sites that are not excluded; None for all.
    """

    names: list[str]
    rows: list[str]
    source: str
    data_type: str | None = None
    parts: list[Part] = field(default_factory=list)
    symbols: str = ""
    equates: dict[str, str] = field(default_factory=dict)
    match: str = ""
    kept: Bools | None = None
    notes: list[str] = field(default_factory=list)


def without_blanks(text: str) -> str:
    return "".join(text.split())


def without_positions(texts: Iterable[str]) -> list[str]:
    """Return rows without blanks, and without the numbers at the edges of lines of letters."""
    texts = list(texts)
    if not any(digit in text for text in texts for digit in "0123456789"):
        return [without_blanks(text) for text in texts]
    rows = [without_blanks(_POSITION.sub("", text)) for text in texts]
    if any(map(_DIGIT.search, rows)) or not any(row.upper().isupper() for row in rows):
        return [without_blanks(text) for text in texts]  # The digits are states.
    return rows


def named_piece(line: str, number: int) -> tuple[str, str]:
    words = line.strip().split(None, 1)
    if len(words) < 2:
        raise InputError(
            f"line {number}: {excerpt(line)} is not a name followed by letters. "
            "Correct or remove the line."
        )
    return words[0], words[1]


def join_blocks(pieces: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Join the lines of each name in an interleaved matrix."""
    lines: defaultdict[str, list[str]] = defaultdict(list)
    for name, piece in pieces:
        lines[name].append(piece)
    usual = commonest(map(len, lines.values()))
    for name, own in lines.items():
        if len(own) != usual:
            remedy = "Give each sequence its own name" if len(own) > usual else "Restore its lines"
            raise InputError(
                f"sequence {excerpt(name, LONGEST_NAME)} is on {len(own)} lines, but others are on "
                f"{usual}. {remedy}."
            )
    return {name: "\n".join(own) for name, own in lines.items()}


def commonest(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=counts.__getitem__, default=0)


def names_in(headers: Sequence[str]) -> list[str]:
    """Return whole FASTA headers, unless they are distinct identifiers with descriptions."""
    split = [header.split(None, 1) or [""] for header in headers]
    firsts = [words[0] for words in split]
    identified = all(_IDENTIFIER.search(words[0]) for words in split if len(words) > 1)
    return firsts if identified and len(set(firsts)) == len(firsts) else list(headers)


def wrong_length(name: str, length: int, expected: int, witness: str) -> InputError:
    return InputError(
        f"sequence {excerpt(name, LONGEST_NAME)} has {length} sites, but {witness} {expected}. "
        "Align the sequences, or correct the file if it was edited or cut short."
    )


def wrong_count(found: int, expected: int) -> InputError:
    return InputError(
        f"the header announces {expected} sequences, but {found} can be read. "
        "Correct the header, or copy the file again."
    )
