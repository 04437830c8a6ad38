"""Files that list groups of taxa, one on each line."""

import re
from typing import NamedTuple

from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError
from cladeconf.formats.newick import format_newick
from cladeconf.formats.text import FilePath, check_readable, open_text

_NAMED = re.compile(r"([^:=,;\t]++)[:=](.+)")
_CELL = re.compile(r"""\s*+(?:"([^"]+)"|'([^']+)'|([^,;\t]+))""")


class Listed(NamedTuple):
    """A line's number, the name before its ``:`` or ``=`` (or ""), and its other words."""

    line: int
    name: str
    words: list[str]


def read_groups(path: FilePath, taxa: TaxonSet) -> list[Listed]:
    """Return the lines that are not empty or remarks. The taxa tell where a name ends."""
    with open_text(path) as text:
        listed, unfinished = list[Listed](), 0
        for number, line in enumerate(map(str.strip, text), start=1):
            name, words = "", _words(line, taxa)
            if not all(map(taxa.spelling, words)) and (named := _NAMED.fullmatch(line)):
                quoted = line.count('"') == 2 and line[0] == line[-1] == '"'  # By a spreadsheet.
                members = named[2].rstrip('"') if quoted else named[2]
                name, words = named[1].strip(" \"'"), _words(members, taxa)
            if not words or line.startswith("#"):
                continue
            if unfinished and not name:
                raise InputError(
                    f"line {unfinished} ends in a comma, so it may go on in the next. Write each "
                    "group on one line, with no comma at its end."
                )
            check_readable([name, *words] if name or listed or taxa.spelling(words[0]) else ())
            listed.append(Listed(number, name, words))
            # A spreadsheet pads rows with commas, but puts no blank after one.
            unfinished = number if line.endswith(",") and ", " in line and '"' not in line else 0
        if not listed:
            raise InputError("there is no group in it. Write one on each line, as in 'name: A, B'.")
    return listed


def _words(line: str, taxa: TaxonSet) -> list[str]:
    """Split at commas, semicolons and tabs, and then within a cell if that gives names of taxa."""
    words = []
    for cell in filter(None, ("".join(groups).strip() for groups in _CELL.findall(line))):
        pieces = [piece.strip() for piece in cell.split("," if "," in cell else None)]
        words += pieces if not taxa.spelling(cell) and any(map(taxa.spelling, pieces)) else [cell]
    return words


def format_arrangement(shape: Tree) -> str:
    """Return the label of a tree of groups, which is rooted on the last of them."""
    return format_newick(shape.rerooted(len(shape.taxa) - 1), separator=", ").rstrip(";")
