"""Constraints on the topology: splits among some of the taxa, while the others go anywhere."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cladeconf.data.consensus import compatible, tree_of
from cladeconf.data.rearrangements import Rearrangements
from cladeconf.data.splits import TaxonSet
from cladeconf.data.topology import ConstraintKeys, to_slots
from cladeconf.data.tree import Tree


@dataclass(frozen=True, eq=False)
class Constraint:
    """A tree obeys it if, without the free taxa, it has all the splits.

    Attributes
    ----------
    placed, splits
        The taxa that are not free. A split is its side without the first of them.
    is_negated
        Whether a search is to keep to the trees that do not obey it.
    """

    taxa: TaxonSet
    placed: int
    splits: tuple[int, ...]
    is_negated: bool = False

    @classmethod
    def of(
        cls, taxa: TaxonSet, groups: Iterable[int] = (), placed: int | None = None
    ) -> "Constraint":
        """Return the constraint that sets each of some compatible groups apart."""
        blank = cls(taxa, taxa.everyone if placed is None else placed, ())
        splits = set(map(blank.restricted, groups))
        most = blank.placed.bit_count() - 2
        return replace(blank, splits=tuple(sorted(s for s in splits if 1 < s.bit_count() <= most)))

    @classmethod
    def of_tree(cls, taxa: TaxonSet, tree: Tree) -> "Constraint":
        """Return the constraint of a tree that has some or all of the taxa."""
        groups = taxa.groups_below(tree)
        return cls.of(taxa, groups, groups[-1])

    @property
    def negated(self) -> "Constraint":
        return replace(self, is_negated=True)

    @property
    def is_backbone(self) -> bool:
        return self.placed != self.taxa.everyone

    @property
    def subject(self) -> list[int]:
        """The numbers that tell it from any other."""
        return [*self.splits, *[0, self.placed] * self.is_backbone]

    @property
    def tree(self) -> Tree:
        """Itself as a tree of the placed taxa."""
        placed = TaxonSet(self.taxa.members(self.placed))
        return tree_of(placed, sorted(placed.group(self.taxa.members(s)) for s in self.splits))

    def restricted(self, group: int) -> int:
        """Return the split that a group makes among the placed taxa."""
        side = group & self.placed
        return side ^ self.placed if side & -self.placed & self.placed else side

    def holds(self, topology: Iterable[int]) -> bool:
        """Say whether a tree obeys it."""
        return not self.splits or {*map(self.restricted, topology)}.issuperset(self.splits)

    def allows(self, topology: Iterable[int]) -> bool:
        """Say whether a search may go to a tree."""
        return self.holds(topology) != self.is_negated

    def conflicts_with(self, other: "Constraint") -> bool:
        """Say whether the two have splits that no tree can have both of."""
        both = self.placed & other.placed
        ours, theirs = (Constraint.of(self.taxa, each.splits, both) for each in (self, other))
        return not all(compatible(a, b) for a in ours.splits for b in theirs.splits)

    @cached_property
    def keys(self) -> ConstraintKeys:
        """The form that the kernels take."""
        taxa = self.taxa
        leaf_keys = np.random.default_rng(0).integers(2**64, size=len(taxa), dtype=np.uint64)
        leaf_keys[~taxa.mask(self.placed)] = 0
        total = np.bitwise_xor.reduce(leaf_keys)
        sides = (np.bitwise_xor.reduce(leaf_keys[taxa.mask(split)]) for split in self.splits)
        keys = np.array(sorted(min(key, key ^ total) for key in sides), dtype=np.uint64)
        return ConstraintKeys(leaf_keys, total, keys, self.is_negated)

    def imposed(self, topology: Collection[int]) -> frozenset[int]:
        """Return a binary tree that it allows, and that is otherwise like a given one."""
        required = [] if self.is_negated or self.holds(topology) else self._extended(topology)
        kept = {s for s in topology if all(compatible(s, other) for other in required)}
        binary = frozenset(to_slots(self.taxa, kept.union(required))[1])
        if self.allows(binary):
            return binary
        moves = Rearrangements(self.taxa, dict.fromkeys(binary, 0.0)).interchanges()
        nearest = (m.on(binary) for m in moves if self.restricted(min(m.removed)) in self.splits)
        # Where free taxa lie along each of its branches, no one interchange breaks it.
        inside, outside = self.splits[0], self.splits[0] ^ self.placed
        across = Constraint.of(self.taxa, [inside & -inside | outside & -outside], self.placed)
        return next(filter(self.allows, nearest), None) or across.imposed(binary)

    def _extended(self, topology: Collection[int]) -> list[int]:
        """Return its splits among all taxa, with each free one beside a relative in a tree."""
        sides, free = list(self.splits), self.taxa.everyone ^ self.placed
        for clade in [*sorted(topology, key=int.bit_count), self.taxa.everyone]:
            if (followers := clade & free) and (relatives := clade & self.placed):
                sides = [s | followers if s & relatives & -relatives else s for s in sides]
                free ^= followers
        return list(map(self.taxa.split, sides))
