"""Splits: the two sides into which an inner branch divides the taxa.

A split is an integer whose bit ``i`` is set if ``taxa[i]`` is on the side without ``taxa[0]``.
It is therefore the same however a tree is rooted or written.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from cladeconf.arrays import Bools
from cladeconf.data.tree import Tree


class TaxonSet:
    """Taxa in a fixed order, against which splits are written.

    Those that were ``left_out`` of the data may still be named, and are in no group. TNT's trees
    count the ``numbered`` ones from 0.
    """

    def __init__(
        self, names: Iterable[str], left_out: Iterable[str] = (), numbered: Sequence[str] = ()
    ) -> None:
        self.names, self.left_out, self.numbered = tuple(names), frozenset(left_out), numbered
        self.index = {name: position for position, name in enumerate(self.names)}
        self.everyone = (1 << len(self.names)) - 1
        # Of two equal sides, the one without this taxon is named, whatever the order of the taxa.
        self._last_name = 1 << self.index[max(self.names)] if self.names else 0

    def __len__(self) -> int:
        return len(self.names)

    def group(self, names: Iterable[str]) -> int:
        """Return the bit set of these taxa."""
        mask = np.zeros(len(self), dtype=bool)
        mask[[self.index[name] for name in names if name not in self.left_out]] = True
        return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")

    def spelling(self, name: str) -> str | None:
        """Return the taxon that a name means. Newick and NEXUS write a blank as an underscore."""
        return name if name in self.index else self._by_blanks.get(name.replace("_", " "))

    @cached_property
    def _by_blanks(self) -> dict[str, str]:
        return {name.replace("_", " "): name for name in (*sorted(self.left_out), *self.names)}

    def mask(self, group: int) -> Bools:
        """Say which taxa are in a bit set."""
        packed = np.frombuffer(group.to_bytes(len(self) // 8 + 1, "little"), dtype=np.uint8)
        return np.unpackbits(packed, count=len(self), bitorder="little").view(bool)

    def members(self, group: int) -> list[str]:
        """Return the names in a bit set."""
        return [self.names[i] for i in np.flatnonzero(self.mask(group))]

    def split(self, group: int) -> int:
        """Return the split that sets a group apart from the other taxa."""
        return group ^ self.everyone if group & 1 else group

    @property
    def leaf_splits(self) -> frozenset[int]:
        """The splits that part one taxon from the rest."""
        return frozenset(self.split(1 << leaf) for leaf in range(len(self)))

    def is_trivial(self, group: int) -> bool:
        """Say whether every tree has this split."""
        return not 1 < group.bit_count() < len(self) - 1

    def clade(self, split: int, outgroup: int = 0) -> int:
        """Return the side that names a split: the one with less outgroup, else the smaller."""
        sides = (split, split ^ self.everyone)
        return min(
            sides,
            key=lambda side: (
                (side & outgroup).bit_count(),
                side.bit_count(),
                side & self._last_name,
            ),
        )

    def groups_below(self, tree: Tree) -> list[int]:
        """Return the bit set of the leaves below each node."""
        groups = [1 << self.index[name] for name in tree.taxa]
        groups += [0] * (tree.n_nodes - len(groups))
        for node, parent in enumerate(tree.parent[:-1].tolist()):
            groups[parent] |= groups[node]
        return groups

    def splits(self, tree: Tree) -> list[int]:
        """Return the distinct splits of a tree's inner branches."""
        inner: Sequence[int] = self.groups_below(tree)[len(tree.taxa) :]
        return list(dict.fromkeys(self.split(g) for g in inner if not self.is_trivial(g)))
