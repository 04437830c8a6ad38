"""The ways to divide the lines of a PHYLIP file among its sequences."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cladeconf.formats.alignments.sequences import without_blanks

NameRule = Callable[[str], str]

_PAML_NAME = re.compile(r"\s*(\S+(?: \S+)*)")
_NAME_RULES: dict[str, NameRule] = {
    "names that end at a blank": lambda line: line.split(None, 1)[0],
    "names of ten characters": lambda line: line[:10].strip(),
    "names that end at two blanks": lambda line: _PAML_NAME.split(line, 1)[1],
}
_DIGITS = "0123456789"


class Row(NamedTuple):
    name: str
    lines: range
    length: int


class Body:
    """The lines after the header. With ``numbered``, a number at a line's end is a position."""

    def __init__(
        self, texts: list[str], numbers: list[int], n_taxa: int, n_sites: int, *, numbered: bool
    ) -> None:
        self.n_taxa, self.n_sites, self.numbered = n_taxa, n_sites, numbered
        if numbered:
            kept = [index for index, text in enumerate(texts) if not text.strip().isdigit()]
            texts, numbers = [texts[index] for index in kept], [numbers[index] for index in kept]
        self.texts, self.numbers = texts, numbers
        self.widths = [len(self.letters(text)) for text in texts]
        self.ends = list(accumulate(self.widths))

    def letters(self, text: str) -> str:
        words = text.split()
        return "".join(words[:-1] if self.numbered and words[-1].isdigit() else words)

    def readings(self, *, sequential: bool, interleaved: bool) -> Iterator["Reading"]:
        for names, rule in _NAME_RULES.items():
            if sequential:
                yield Reading(f"sequential ({names})", self, list(self._sequential(rule)))
            if interleaved:
                yield self._interleaved(rule, f"interleaved ({names})")

    def _name(self, rule: NameRule, line: int) -> tuple[str, int]:
        """Return the name on a line, and how many of the line's letters it takes."""
        name = rule(self.texts[line])
        return name, min(len(without_blanks(name)), self.widths[line])

    def _sequential(self, rule: NameRule) -> Iterator[Row]:
        first = 0
        for _ in range(self.n_taxa):
            if first == len(self.texts):
                return
            name, taken = self._name(rule, first)
            before = self.ends[first] - self.widths[first] + taken
            goal = before + self.n_sites
            last = min(bisect_left(self.ends, goal, first), len(self.texts) - 1)
            # Stopping at the nearest line end keeps one faulty row from spoiling the next.
            if last > first and goal - self.ends[last - 1] < self.ends[last] - goal:
                last -= 1
            yield Row(name, range(first, last + 1), self.ends[last] - before)
            first = last + 1

    def _interleaved(self, rule: NameRule, dialect: str) -> "Reading":
        step = self.n_taxa
        if len(self.texts) < step:
            return Reading(dialect, self, [])
        names, taken = zip(*(self._name(rule, line) for line in range(step)), strict=True)
        later = range(step, len(self.texts))
        renamed = next((i for i in later if rule(self.texts[i]) != names[i % step]), later.stop)
        named_blocks = renamed // step
        blocks = np.pad(self.widths, (0, -len(self.widths) % step)).reshape(-1, step)
        blocks[:named_blocks] -= np.array(taken)
        lengths = blocks.cumsum(axis=0)
        complete = (lengths >= self.n_sites).mean(axis=1) > 0.5
        n_blocks = int(complete.argmax()) + 1 if complete.any() else len(blocks)
        end = min(n_blocks * step, len(self.texts))
        rows = [
            Row(name, range(index, end, step), int(lengths[n_blocks - 1, index]))
            for index, name in enumerate(names)
        ]
        return Reading(dialect, self, rows, named_blocks)


@dataclass
class Reading:
    """The rows that a dialect finds. The first ``named_lines`` of each start with its name."""

    dialect: str
    body: Body
    rows: list[Row]
    named_lines: int = 1

    @cached_property
    def fits(self) -> bool:
        return self.closeness()[0] == self.body.n_taxa

    @property
    def end(self) -> int:
        """The number of the last line of data."""
        return self.body.numbers[max(row.lines[-1] for row in self.rows)]

    def closeness(self) -> tuple[int, int, int]:
        """Rank readings by how near they come to the header, so the best can name the fault."""
        errors = [abs(row.length - self.body.n_sites) for row in self.rows]
        if not any(errors) and self._is_coincidence():
            return -1, 0, 0
        return errors.count(0), len(errors), -sum(errors)

    def letters(self) -> list[str]:
        return [self._letters_of(row) for row in self.rows]

    def _letters_of(self, row: Row) -> str:
        taken = len(without_blanks(row.name))
        pieces = [self.body.letters(self.body.texts[line]) for line in row.lines]
        pieces[: self.named_lines] = [piece[taken:] for piece in pieces[: self.named_lines]]
        return "".join(pieces)

    def _is_coincidence(self) -> bool:
        """Tell whether the lengths fit only because states were taken for names or positions."""
        if not self.rows:
            return True
        sample = set().union(*(self._letters_of(row)[:2000] for row in self.rows[:10]))
        if self.body.numbered and not sample.isdisjoint(_DIGITS):
            return True
        stems, _, tails = zip(*(row.name.rpartition(" ") for row in self.rows), strict=True)
        if not all(stems) or len(set(stems)) < len(stems) or len(set(map(len, tails))) > 1:
            return False
        sample.update("ACGT-?")
        tail = "".join(tails)
        return sum(map(sample.__contains__, tail)) > 0.7 * len(tail)
