"""Other trees, as local rearrangements of one binary tree.

A *move* resolves one connected region of the tree in another way. Moves whose regions share no node
can be made together, so a few hundred moves stand for a vast number of trees.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.data.consensus import compatible
from cladeconf.data.splits import TaxonSet
from cladeconf.data.topology import Branches, other_slots, to_forest_row, to_slots, walk
from cladeconf.jit import kernel


class Move(NamedTuple):
    """The splits that a move takes out, and those that it puts in."""

    removed: frozenset[int]
    added: frozenset[int]

    def on(self, splits: Iterable[int]) -> frozenset[int]:
        """Return a tree's splits after the move."""
        return frozenset(splits) - self.removed | self.added


def _components(removed: Collection[int], added: Collection[int]) -> Iterator[Move]:
    """Yield the moves of which a difference between two binary trees consists."""
    left = [set(removed), set(added)]
    while left[0]:
        found: list[set[int]] = [{min(left[0])}, set()]
        left[0] -= found[0]
        reached, side = set(found[0]), 1
        while reached:
            reached = {s for s in left[side] if not all(compatible(s, r) for r in reached)}
            left[side] -= reached
            found[side] |= reached
            side = 1 - side
        yield Move(*map(frozenset, found))


class Rearrangements:
    """The moves of a tree. Each split is also the clade below a node, with leaf 0 as the root.

    A branch that a move adds has its length in ``others``, or else that of those it removes.
    """

    def __init__(self, taxa: TaxonSet, branches: Branches, others: Branches | None = None) -> None:
        self.taxa, self.branches = taxa, {**(others or {}), **branches}
        self.back, splits = to_slots(taxa, branches)
        self.lengths = np.array([branches[split] for split in splits])
        self.slot = {splits[slot]: slot for slot in walk(self.back).tolist()}
        self.children = {
            clade: tuple(splits[other] for other in other_slots(slot, len(taxa)))
            for clade, slot in self.slot.items()
            if slot >= len(taxa)
        }
        self.parent = {child: clade for clade, pair in self.children.items() for child in pair}

    def moves_to(self, splits: Collection[int]) -> list[Move]:
        """Return the moves that together give another binary tree."""
        removed = self.children.keys() & self.parent.keys() - splits
        return list(_components(removed, [split for split in splits if split not in self.slot]))

    def region(self, move: Move) -> list[int]:
        """Return the nodes of a move's region, from the smallest to the top one."""
        nodes = sorted(move.removed)
        return [*nodes, self.parent[nodes[-1]]]

    def _new_children(self, move: Move) -> dict[int, tuple[int, ...]]:
        region = self.region(move)
        loose = [c for node in region for c in self.children[node] if c not in move.removed]
        children = {}
        for clade in [*sorted(move.added), region[-1]]:
            children[clade] = tuple(child for child in loose if child & clade)
            loose = [clade, *(child for child in loose if not child & clade)]
        return children

    def interchanges(self, move: Move | None = None) -> list[Move]:
        """Return the moves that are one NNI further than a move, in or beside its region.

        Without a move, return the tree's own NNIs.
        """
        changed = self._new_children(move) if move else self.children
        removed, added = move or (frozenset(), frozenset())
        parents = {child: clade for clade, pair in changed.items() for child in pair}
        found: list[Move] = []
        for clade in dict.fromkeys([*parents, *changed]):
            parent = parents.get(clade) or self.parent.get(clade)
            for child in changed.get(clade) or self.children.get(clade, ()) if parent else ():
                out, into = removed | {clade}, added | {(parent or 0) ^ child}
                found += _components(out - into, into - out)
        return list(dict.fromkeys(found))

    def apply(self, move: Move, back: Ints, lengths: Floats) -> list[int]:
        """Make a move in a copy of the tree. Return the slots of the branches below its nodes."""
        children = self._new_children(move)
        nodes = dict(zip(children, map(self.slot.__getitem__, self.region(move)), strict=True))
        typical = sum(map(self.branches.__getitem__, move.removed)) / len(move.removed)
        slots = []
        for clade, pair in children.items():
            for child, end in zip(pair, other_slots(nodes[clade], len(self.taxa)), strict=True):
                slots.append(nodes.get(child) or self.slot[child])
                back[slots[-1]], back[end] = end, slots[-1]
                lengths[slots[-1]] = lengths[end] = self.branches.get(child, typical)
        return slots


class Links(NamedTuple):
    """A move as it has been fitted: the far end and the length of the branches below its nodes."""

    slots: Ints
    ends: Ints
    lengths: Floats


class MoveTable(NamedTuple):
    """Moves in the form that the kernels take.

    Attributes
    ----------
    order
        The moves, sorted so that a region comes after those below it.
    tops, starts, links
        Each move's top node, and where its run of the links starts.
    """

    order: Ints
    tops: Ints
    starts: Ints
    links: Links

    @classmethod
    def of(cls, tree: Rearrangements, moves: Sequence[Move], links: Sequence[Links]) -> "MoveTable":
        """Tabulate at least one move."""
        tops = [tree.region(move)[-1] for move in moves]
        return cls(
            np.argsort([top.bit_count() for top in tops], kind="stable"),
            np.array([(tree.slot[top] - len(tree.taxa)) // 3 for top in tops]),
            np.cumsum([0, *(len(each.slots) for each in links)]),
            Links(*map(np.concatenate, zip(*links, strict=True))),
        )


@kernel
def best_combinations(table: MoveTable, gains: Floats, n_leaves: int) -> Bools:
    """Mark, for each row of gains, the moves with disjoint regions that gain most in all.

    Regions are subtrees, so Frank's (1976) algorithm for chordal graphs finds them exactly.
    """
    chosen = np.zeros(gains.shape, dtype=np.bool_)
    claimed, useful = np.empty(n_leaves), np.empty(len(table.order), dtype=np.int64)
    for row in range(len(gains)):
        claimed[:], n_useful = 0, 0
        for move in table.order:
            rest = np.float64(gains[row, move])
            if rest > 0:
                # Each node of a region has two links.
                for link in range(table.starts[move], table.starts[move + 1], 2):
                    rest -= claimed[(table.links.ends[link] - n_leaves) // 3]
                if rest > 0:
                    claimed[table.tops[move]] += rest
                    useful[n_useful], n_useful = move, n_useful + 1
        for move in useful[:n_useful][::-1]:
            if claimed[table.tops[move]]:
                chosen[row, move] = True
                for link in range(table.starts[move], table.starts[move + 1], 2):
                    claimed[(table.links.ends[link] - n_leaves) // 3] = 0
    return chosen


@kernel
def combine(table: MoveTable, chosen: Bools, back: Ints, lengths: Floats) -> tuple[Ints, Floats]:
    """Return the parents and lengths of a `Forest`: the tree after each row's moves."""
    shape = (len(chosen), (len(back) + 2) // 2)
    parents, forest_lengths = np.empty(shape, dtype=np.int32), np.zeros(shape)
    for row in range(len(chosen)):
        own_back, own_lengths = back.copy(), lengths.copy()
        for move in range(chosen.shape[1]):
            if chosen[row, move]:
                for link in range(table.starts[move], table.starts[move + 1]):
                    slot, end = table.links.slots[link], table.links.ends[link]
                    own_back[slot], own_back[end] = end, slot
                    own_lengths[slot] = table.links.lengths[link]
        to_forest_row(own_back, own_lengths, parents[row], forest_lengths[row])
    return parents, forest_lengths
