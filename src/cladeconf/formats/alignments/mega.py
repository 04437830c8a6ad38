"""MEGA: rows that start with '#', among commands that start with '!'."""

import re
from collections.abc import Iterable

from cladeconf.errors import InputError
from cladeconf.formats.alignments.sequences import (
    Sequences,
    join_blocks,
    without_blanks,
    wrong_count,
    wrong_length,
)

HEADER = re.compile(r"\s*#mega\b", re.IGNORECASE)

# A title may hold brackets, and a comment a command. The first versions quoted their comments.
_COMMAND_OR_COMMENT = re.compile(
    r'^[ \t]*+!([^;]*+);|\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]|"[^"]*+"', re.MULTILINE
)
_ROW = re.compile(r"^[ \t]*+#", re.MULTILINE)
_GROUP = re.compile(r"_?\{[^{}]*\}$")
_SETTING = re.compile(r"(\w++)\s*+=\s*+(\S+)")
_TYPES = {"dna": "dna", "rna": "dna", "nucleotide": "dna", "protein": "protein"}


def read(lines: Iterable[str], start: int) -> Sequences:
    text, settings = "".join(lines), dict[str, str]()
    for command in _COMMAND_OR_COMMENT.findall(text):
        if command.lower().startswith("format"):
            settings |= {key.lower(): value for key, value in _SETTING.findall(command)}
    data_type = settings.get("datatype", "").lower()
    if data_type and data_type not in _TYPES:
        raise InputError(f"this MEGA file holds {data_type} data. Give the aligned sequences.")
    # Before the rows come the blanks above '#mega', and that with any title.
    pieces = [
        [*row.split(None, 1), "", ""] for row in _ROW.split(_COMMAND_OR_COMMENT.sub("", text))
    ]
    rows = join_blocks((_GROUP.sub("", name), letters) for name, letters, *_ in pieces[2:])
    sequences = Sequences([*rows], [*map(without_blanks, rows.values())], "MEGA")
    sequences.data_type = _TYPES.get(data_type)
    marks = {key: value.upper() for key, value in settings.items() if len(value) == 1}
    sequences.match = marks.get("identical") or marks.get("matchchar", "")
    sequences.equates = {marks[key]: "?" for key in ("indel", "missing") if key in marks}
    _check_size(sequences, settings)
    return sequences


def _check_size(sequences: Sequences, settings: dict[str, str]) -> None:
    sizes = {key: int(x) for key, x in settings.items() if re.fullmatch(r"[0-9]{1,18}", x)}
    if (n_taxa := sizes.get("nseqs") or sizes.get("ntaxa")) not in (None, len(sequences.rows)):
        raise wrong_count(len(sequences.rows), n_taxa or 0)
    for name, row in zip(sequences.names, sequences.rows, strict=True):
        if len(row) != sizes.get("nsites", len(row)):
            raise wrong_length(name, len(row), sizes["nsites"], "NSites is")
