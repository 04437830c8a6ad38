"""Files that list groups of taxa, one on each line."""

import re
from typing import NamedTuple

from cladeconf.errors import InputError
from cladeconf.formats.text import FilePath, open_text
from cladeconf.model.splits import TaxonSet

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
        listed = []
        for number, line in enumerate(map(str.strip, text), start=1):
            if (
                line.count('"') == 2
                and line[0] == line[-1] == '"'
                and not taxa.spelling(line[1:-1])
            ):
                line = line[1:-1]  # A spreadsheet quotes a cell that holds the whole list.
            name, words = "", _words(line, taxa)
            if not all(map(taxa.spelling, words)) and (named := _NAMED.fullmatch(line)):
                name, words = named[1].strip(" \"'"), _words(named[2], taxa)
            if words and not line.startswith("#"):
                listed.append(Listed(number, name, words))
        if not listed:
            raise InputError("there is no group in it. Write one on each line, as in 'name: A, B'.")
    return listed


def _words(line: str, taxa: TaxonSet) -> list[str]:
    """Split at commas, semicolons and tabs, and also at blanks if that gives names of taxa."""
    words = []
    for cell in filter(None, ("".join(groups).strip() for groups in _CELL.findall(line))):
        pieces = cell.split()
        words += pieces if not taxa.spelling(cell) and any(map(taxa.spelling, pieces)) else [cell]
    return words
