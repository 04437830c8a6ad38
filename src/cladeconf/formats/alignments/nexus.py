"""The matrix of a NEXUS ``data`` or ``characters`` block."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from cladeconf.errors import InputError
from cladeconf.formats.alignments.nexus_format import apply_format, settings_in
from cladeconf.formats.alignments.sequences import (
    SEVERAL_ALIGNMENTS,
    STAND_INS,
    Sequences,
    join_blocks,
    without_blanks,
    wrong_count,
    wrong_length,
)
from cladeconf.formats.assumptions import sites_in_use
from cladeconf.formats.nexus import Statement, read_commands, read_statements
from cladeconf.formats.text import located

HEADER = re.compile(r"\s*(#nexus|begin\s+(data|taxa|characters)\s*;)", re.IGNORECASE)

_NAME = re.compile(r"\s*('\d+'|\S+)")
_STATE_SET = re.compile(r"\{[^{}()]*\}|\([^{}()]*\)")
_WORD = re.compile(rf"(?:[^\s{{(]+|{_STATE_SET.pattern}|\S)+")


def read(lines: Iterable[str], start: int) -> Sequences:
    settings: dict[str, str] = {}
    labels: list[str] = []
    matrix, others = None, []
    for command in read_commands(read_statements(chain(repeat("\n", start - 1), lines))):
        block, name, rest = command
        with located(f"line {rest.line}"):
            if block not in ("data", "characters", "taxa"):
                if block != "trees":
                    others.append(command)
                continue
            if name == "matrix":
                if matrix:
                    raise InputError(SEVERAL_ALIGNMENTS)
                matrix = rest
            elif name == "eliminate":
                raise InputError("'eliminate' is not supported. Use 'exset * name = ranges;'.")
            elif name in ("dimensions", "format") and not matrix:
                settings |= settings_in(rest)
            elif name == "taxlabels" and not matrix:
                labels = rest.words()
    if not matrix:
        raise InputError("there is no matrix in a data or characters block. Give the alignment.")
    with located(f"the matrix at line {matrix.line}"):
        sequences = read_matrix(matrix, settings, labels)
    sequences.kept, sequences.notes = sites_in_use(others, len(sequences.rows[0]))
    return sequences


def read_matrix(matrix: Statement, settings: dict[str, str], labels: list[str]) -> Sequences:
    """Read the rows, given the dimensions and the format, and the names of any taxa block."""
    sequences = Sequences([], [], "NEXUS")
    n_sites = _dimension(settings, "nchar")
    n_taxa = len(labels) if labels and "ntax" not in settings else _dimension(settings, "ntax")
    apply_format(sequences, settings, n_sites)
    sets = _StateSets()
    pieces = [
        (matrix.unquote(word[1]), line[word.end() :])
        for line in matrix.text.split("\n")
        if (word := _NAME.match(line))
    ]
    rows: Iterable[tuple[str, str]]
    if len(pieces) == n_taxa:
        rows = ((name, sets.letters(text)) for name, text in pieces)
    elif settings.get("interleave", "no").lower() != "no" or len(dict(pieces)) == n_taxa:
        rows = ((name, sets.letters(text)) for name, text in join_blocks(pieces).items())
    else:
        rows = _wrapped_rows(matrix, sets, n_sites)
    for name, row in rows:
        if len(row) != n_sites:
            raise wrong_length(name, len(row), n_sites, "nchar is")
        sequences.names.append(name)
        sequences.rows.append(row)
    if len(sequences.rows) != n_taxa:
        raise wrong_count(len(sequences.rows), n_taxa)
    by_number = {str(number): label for number, label in enumerate(labels, 1)}
    if by_number.keys() >= set(sequences.names) and set(labels).isdisjoint(sequences.names):
        sequences.names = [by_number[name] for name in sequences.names]
    sequences.equates |= {stand_in: states for states, stand_in in sets.stand_ins.items()}
    return sequences


def _dimension(settings: dict[str, str], key: str) -> int:
    if not re.fullmatch(r"0*[1-9]\d{0,17}", settings.get(key, "")[:100]):
        raise InputError(f"{key} is not given. Put 'dimensions {key}=NUMBER;' before the matrix.")
    return int(settings[key])


class _StateSets:
    """Gives each set of states, such as ``{AG}`` or ``(0,1)``, a character of its own."""

    def __init__(self) -> None:
        self.stand_ins: dict[str, str] = {}

    def letters(self, text: str) -> str:
        text = without_blanks(text)
        return _STATE_SET.sub(self._stand_in, text) if "{" in text or "(" in text else text

    def _stand_in(self, group: re.Match[str]) -> str:
        states = "".join(sorted(set(group[0][1:-1].upper()) - set(",/&")))
        if "~" in states or not states:
            raise InputError(f"{group[0]} is not a list of states. Write out each state in it.")
        if states not in self.stand_ins:
            if len(self.stand_ins) == len(STAND_INS):
                raise InputError(
                    f"there are over {len(STAND_INS)} different sets of states. "
                    "Write the rarest as '?'."
                )
            self.stand_ins[states] = STAND_INS[len(self.stand_ins)]
        return self.stand_ins[states]


def _wrapped_rows(matrix: Statement, sets: _StateSets, n_sites: int) -> Iterator[tuple[str, str]]:
    """Yield rows whose ends only their length tells."""
    position = 0
    while name := _NAME.match(matrix.text, position):
        position, row = name.end(), ""
        while len(row) < n_sites and (word := _WORD.search(matrix.text, position)):
            letters = sets.letters(word[0])
            starts_line = "\n" in matrix.text[position : word.start()]
            if row and starts_line and len(row) + len(letters) > n_sites + (n_sites - len(row)):
                break  # More likely the next name than the rest of this row.
            position = word.end()
            row += letters
        yield matrix.unquote(name[1]), row
