"""What hypotheses are called, so that each can be told from the others."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from cladeconf.formats.trees import read_trees
from cladeconf.present.names import MAX_NAME, shorten, shortened, visible
from cladeconf.present.trees.layout import tips_in_order
from cladeconf.present.trees.rooted import RootedTrees
from cladeconf.results.base import Result
from cladeconf.results.batch import BatchResult
from cladeconf.results.rows import GroupRow, TreeRow
from cladeconf.results.support import TreeResult
from cladeconf.results.topology import TopologyResult
from cladeconf.wording import tree_called

LONGEST_LIST, LONGEST_TAXON, SHORTEST_TAXON = 44, 28, 6
MOST_GROUPS = 4
SHORTEST_ABBREVIATION = 2
_GROUP_NAME = re.compile(r"'(?:[^']|'')*'|[^(), ][^(),]*")


class CladeNames:
    """Names a result's clades: by the user's groups, by their few members, or by their span.

    Given a ``width``, it shortens the taxa's names where two of them do not fit.
    """

    def __init__(self, result: Result, width: int | None = None) -> None:
        self.result, self._width = result, width
        self.rows = [row for row in result.hypothesis_rows if isinstance(row, GroupRow)]
        self.groups = {name: {*own} for name, own in result.settings.get("groups", {}).items()}
        self._shortened: dict[int, dict[str, str]] = {}
        self._orders: dict[str, dict[str, int]] = {}

    def __call__(self, row: GroupRow) -> str:
        return self._names[id(row)]

    def in_words(self, row: GroupRow) -> str:
        """Return what follows "the clade" in a sentence."""
        return self(row) if self._by_groups(row) else f"of {self(row)}"

    def _taxa(self, most: int = LONGEST_TAXON) -> dict[str, str]:
        if most not in self._shortened:
            names = sorted({name for row in self.rows for name in row.members})
            self._shortened[most] = dict(zip(names, shortened(names, most), strict=True))
        return self._shortened[most]

    def _name(self, row: GroupRow) -> str:
        name = self._by_groups(row) or self._by_taxa(row, self._taxa())
        for most in range(LONGEST_TAXON - 2, SHORTEST_TAXON, -2) if self._width else ():
            if len(name) <= (self._width or 0):
                break
            name = self._by_taxa(row, self._taxa(most))
        return name

    @cached_property
    def _names(self) -> dict[int, str]:
        alike: dict[str, list[GroupRow]] = defaultdict(list)
        for row in self.rows:
            alike[self._name(row)].append(row)
        return {
            id(row): name if len(rows) == 1 else name + self._telling(row, rows)
            for name, rows in alike.items()
            for row in rows
        }

    def _by_groups(self, row: GroupRow) -> str:
        members = set(row.members) if self.groups else set()
        inside = {name: own for name, own in self.groups.items() if own <= members}
        largest = [n for n, own in inside.items() if not any(own < o for o in inside.values())]
        is_whole = members == set().union(*inside.values()) and len(largest) <= MOST_GROUPS
        return visible(" + ".join(largest)) if is_whole else ""

    def _by_taxa(self, row: GroupRow, short: Mapping[str, str]) -> str:
        listed = ", ".join(self._taxa()[name] for name in row.members[:LONGEST_LIST])
        if len(listed) <= min(self._width or LONGEST_LIST, LONGEST_LIST):
            return listed
        if len(row.members) <= 2:
            return ", ".join(short[name] for name in row.members)
        holder = min(row.get("trees", [""]), key=lambda name: self._ranks.get(name, 0))
        order = self._order(holder)
        members = sorted(row.members, key=order.__getitem__)
        # One side of an unrooted split may run off the bottom of the tree, and on at its top.
        last, first = max(
            pairwise([members[-1], *members]),
            key=lambda pair: (order[pair[1]] - order[pair[0]]) % len(order),
        )
        is_elsewhere = bool(self._ranks.get(holder))
        # A span means nothing in a tree that the user did not give and is not shown.
        if row.get("in_tree") is False or (is_elsewhere and row.get("requested")):
            return f"{short[first]}, {short[last]} and {len(members) - 2:,} more"
        tree = tree_called(holder) if holder.isdigit() else shorten(holder, LONGEST_TAXON // 2)
        where = f" in {tree}" if is_elsewhere else ""
        return f"{short[first]} to {short[last]} ({len(members):,}){where}"

    def _order(self, holder: str) -> dict[str, int]:
        """Return the places of the tips in a tree of a test, or in the result's only one."""
        result = self.result
        if holder not in self._orders:
            if isinstance(result, TreeResult):
                tips = tips_in_order(read_trees(result.tree)[0])
            else:
                tips = tips_in_order(*self._rooted.named(holder))
            self._orders[holder] = {name: place for place, name in enumerate(tips)}
        return self._orders[holder]

    @cached_property
    def _ranks(self) -> dict[str, float]:
        return {r.name: r.delta for r in self.result.hypothesis_rows if isinstance(r, TreeRow)}

    @cached_property
    def _rooted(self) -> RootedTrees:
        assert isinstance(self.result, TopologyResult)
        return RootedTrees(self.result)

    def _telling(self, row: GroupRow, alike: Sequence[GroupRow]) -> str:
        """Return the fewest rare members by which a clade differs from others of its name."""
        uses = Counter(name for other in alike for name in other.members)
        left, telling = [{*other.members} for other in alike if other is not row], []
        for name in sorted(row.members, key=uses.__getitem__):
            if any(name not in other for other in left):
                left = [other for other in left if name in other]
                telling.append(self._taxa()[name])
        return f" with {', '.join(telling)}" if telling else ""


def tree_labels(rows: Sequence[TreeRow], most: int = MAX_NAME) -> list[str]:
    """Name trees, with any arrangement of groups in full, as each part of that matters."""
    names = shortened([tree_called(row.name) for row in rows], most)
    return [
        f"{name} {visible(row.arrangement or '')}".rstrip()
        for name, row in zip(names, rows, strict=True)
    ]


def hypothesis_labels(result: BatchResult) -> dict[str, str]:
    """Return what each hypothesis of a batch is called. An arrangement gets a number too."""
    names = [row.hypothesis for row in result.summary]
    if "groups" in result.settings:
        return {name: f"{number} {visible(name)}" for number, name in enumerate(names, start=1)}
    return dict(zip(names, shortened(names), strict=True))


def fitted_arrangements(labels: Sequence[str], width: int) -> tuple[list[str], Mapping[str, str]]:
    """Fit labels that end in arrangements to a width. Return what any abbreviations stand for."""
    if max(map(len, labels)) <= width:
        return list(labels), {}
    parts = [label.partition("(") for label in labels]
    names = sorted({name for *_, shape in parts for name in _GROUP_NAME.findall(shape)})
    fitted, short = list(labels), {}
    for size in range(max(map(len, names)), SHORTEST_ABBREVIATION - 1, -1):
        short = _abbreviations(names, size)
        fitted = [
            start + bracket + _GROUP_NAME.sub(lambda m: short[m[0]], shape).replace(", ", ",")  # noqa: B023
            for start, bracket, shape in parts
        ]
        if max(map(len, fitted)) <= width:
            break
    return fitted, {brief: name for name, brief in short.items() if brief != name}


def _abbreviations(names: Sequence[str], size: int) -> dict[str, str]:
    """Return the beginnings of names, with a number after those that begin alike."""
    short = {name: name.strip("'")[:size] if len(name) > size else name for name in names}
    uses = Counter(short.values())
    return {
        name: brief if uses[brief] == 1 else f"{brief[:-1]}{number}"
        for number, (name, brief) in enumerate(short.items(), start=1)
    }
