"""The matrix of TNT's and Hennig86's ``xread``."""

import re
from collections.abc import Iterable
from dataclasses import replace

from cladeconf.errors import InputError
from cladeconf.formats.alignments.nexus import read_matrix
from cladeconf.formats.alignments.sequences import SEVERAL_ALIGNMENTS, Sequences, without_blanks
from cladeconf.formats.nexus import Statement
from cladeconf.formats.text import excerpt

HEADER = re.compile(r"(?:[^;>]{0,100};){0,9}\s*xread\b", re.IGNORECASE)

_XREAD = re.compile(
    r"xread\s*+(?:'[^']*+')?\s*+(\d++)\s++(\d++)\s([^;]*+);(.*)", re.IGNORECASE | re.DOTALL
)
_BLOCK = re.compile(r"^[ \t]*+&[ \t]*+(?:\[\s*+([A-Za-z]*+)[^\]]*+\])?", re.MULTILINE)
_TYPES = {"": "standard", "num": "standard", "dna": "dna", "pro": "protein"}
_SET = re.compile(r"\{[^{}]*\}")
_CCODE = re.compile(r"(?:^|;)\s*+cc[a-z]*+([^;]*+)", re.IGNORECASE)
# Additive, inactive or step-matrix characters, or a weight but 1.
_NOT_PLAIN = re.compile(r"[+\](]|/\s*+(?!1\b)")


def read(lines: Iterable[str], start: int) -> Sequences:
    if not (parts := _XREAD.search("".join(lines))):
        raise InputError(
            f"line {start}: write xread with the numbers of characters and of taxa, then the "
            "matrix, and then ';'. Or the file may be cut short."
        )
    n_sites, n_taxa, matrix, commands = parts.groups()
    _check_commands(commands)
    settings = {"nchar": n_sites, "ntax": n_taxa}
    before, *marked = _BLOCK.split(matrix)
    if marked:
        blocks = [("", before)] * bool(before.strip()) + [
            *zip(marked[::2], marked[1::2], strict=True)
        ]
        matrix, settings["datatype"] = _joined(blocks)
    statement = Statement(matrix.replace("[", "{").replace("]", "}"), start)
    return replace(read_matrix(statement, settings, []), source="TNT")


def _joined(blocks: list[tuple[str, str]]) -> tuple[str, str]:
    """Return a line for each taxon, and the types as NEXUS has them. A block may lack some taxa."""
    rows: dict[str, str] = {}
    ranges, n_sites = [], 0
    for kind, text in blocks:
        if (data_type := _TYPES.get((kind or "")[:3].lower())) is None:
            raise InputError(f"a block has {excerpt(kind)} characters. Give only discrete ones.")
        lines = (
            line.replace("[", "{").replace("]", "}").split(None, 1) for line in text.split("\n")
        )
        own = [(words[0], without_blanks("".join(words[1:]))) for words in lines if words]
        width = max((len(_SET.sub("?", letters)) for _, letters in own), default=0)
        for name, letters in own:
            rows[name] = rows.get(name, "?" * n_sites) + letters
        rows |= {name: rows[name] + "?" * width for name in rows.keys() - dict(own).keys()}
        ranges.append((data_type, f"{n_sites + 1}-{(n_sites := n_sites + width)}"))
    is_mixed = len({data_type for data_type, _ in ranges}) > 1
    types = f"mixed({','.join(map(':'.join, ranges))})" if is_mixed else ranges[0][0]
    is_declared = any(kind for kind, _ in blocks)
    return "\n".join(map(" ".join, rows.items())), types if is_declared else ""


def _check_commands(commands: str) -> None:
    if re.search(r"(?i)(?:^|;)\s*+xread\b", commands):
        raise InputError(SEVERAL_ALIGNMENTS.replace(" starts here", " follows the first"))
    for codes in _CCODE.findall(commands):
        if _NOT_PLAIN.search(codes):
            raise InputError(
                f"ccode {excerpt(codes)} orders, weights or drops characters, but cladeconf takes "
                "all as unordered and of equal weight. To analyse them so, remove this command."
            )
