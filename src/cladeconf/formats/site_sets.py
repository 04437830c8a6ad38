"""Lists of sites, as NEXUS and RAxML write them: ranges, and the names of other lists."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cladeconf import options
from cladeconf.arrays import Ints
from cladeconf.errors import InputError
from cladeconf.formats.nexus import Statement
from cladeconf.formats.text import excerpt

_RANGE_OR_WORD = re.compile(
    r"(\d{1,18}|\.)(?:\s*[-\u2013]\s*(\d{1,18}|\.))?(?:\s*[\\/]\s*(\d{1,18}))?(?![^\s,])|[^\s,]+",
    re.ASCII,
)


class Definition(NamedTuple):
    """What follows the keyword in ``charset * name (vector) = sites``."""

    name: str
    sites: Statement
    starred: bool = False
    vector: bool = False


def definition_in(command: str, rest: Statement) -> Definition:
    # Mesquite writes "(CHARACTERS = title)" before the command's own "=".
    parts = re.fullmatch(r"([^=(]*)(\([^)]*\))?\s*+=(.*)", rest.text, re.DOTALL)
    if not parts or not parts[1].strip():
        raise InputError(f"this {command} cannot be read. Write it as: name = ranges;")
    name = parts[1].strip()
    return Definition(
        rest.unquote(name.removeprefix("*")),
        Statement(parts[3], rest.line, rest.quoted),
        name.startswith("*"),
        "vector" in (parts[2] or "").lower(),
    )


class SiteSets:
    """Named lists of the sites of an alignment. A list is worked out only when it is used.

    In a partition, the ``remainder`` is the sites that no other list has.
    """

    def __init__(self, n_sites: int) -> None:
        self.n_sites = n_sites
        self.named: dict[str, Definition] = {}
        self.remainder: Ints | None = None

    def sites(self, listed: Definition) -> Ints:
        """Return the distinct sites, counted from 0, of a list of ranges and names."""
        return self._sites(listed, {}, 0)

    def ranges(self, listed: Definition) -> list[Ints]:
        """Return the sites of each range or name in a list, in the order in which it is written."""
        items = _RANGE_OR_WORD.finditer(listed.sites.text)
        lone = (replace(listed.sites, text=item[0]) for item in items)
        return [self.sites(listed._replace(sites=item)) for item in lone]

    def _sites(self, listed: Definition, known: dict[str, Ints], depth: int) -> Ints:
        if listed.vector:
            marks = "".join(listed.sites.text.split())
            if len(marks) != self.n_sites or marks.strip("01"):
                raise InputError(f"a vector needs a 0 or 1 for each of the {self.n_sites} sites.")
            return np.flatnonzero(np.frombuffer(marks.encode(), np.uint8) == ord("1"))
        found: list[Ints] = [np.empty(0, np.intp)]
        size = 0
        for item in _RANGE_OR_WORD.finditer(listed.sites.text):
            if (size := size + len(found[-1])) > 2 * self.n_sites:  # Only repeats come to this.
                found, size = [np.unique(np.concatenate(found))], 0
            if item[1]:
                found.append(self._range(item))
                continue
            word = listed.sites.unquote(item[0])
            name = word.lower()
            if name in self.named and name != listed.name.lower() and depth < options.MAX_SET_DEPTH:
                if name not in known:
                    known[name] = self._sites(self.named[name], known, depth + 1)
                found.append(known[name])
            elif name == "remainder" and self.remainder is not None:
                found.append(self.remainder)
            elif name in ("all", "*"):
                found.append(np.arange(self.n_sites))
            else:
                raise InputError(
                    f"{excerpt(word)} is neither a range nor another charset. Write ranges as "
                    "1-500 or 1-500\\3, and end each NEXUS command with ';'."
                )
        sites = np.concatenate(found)
        return sites if np.all(np.diff(sites) > 0) else np.unique(sites)

    def _range(self, item: re.Match[str]) -> Ints:
        ends = (item[1], item[2] or item[1])
        first, last = (self.n_sites if end == "." else int(end) for end in ends)
        stride = int(item[3] or 1)
        if max(first, last) > self.n_sites:
            raise InputError(
                f"{item[0]} runs past the last site, {self.n_sites}. Give ranges in these data "
                "(with a codon model, a site is a codon)."
            )
        if not 1 <= first <= last or stride < 1:
            raise InputError(f"{item[0]} is not a range. Count sites upwards, from 1.")
        return np.arange(first - 1, last, min(stride, self.n_sites))
