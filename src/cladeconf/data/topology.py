"""An unrooted binary tree in the form that a search rearranges.

Each end of a branch is a *slot*, and ``back[slot]`` is the slot at its other end. Leaf ``i`` has
slot ``i``; inner node ``v`` has the three slots from ``n + 3 v``. A slot also stands for the
subtree on its own side of its branch.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.consensus import tree_of
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.jit import kernel, step

Branches = dict[int, float]
"""A tree as the length of each split, those of single leaves included."""


class ConstraintKeys(NamedTuple):
    """Splits that a tree must all have or, if ``is_negated``, must not all have.

    A side's key is the XOR of its leaves' keys, which are 0 for free taxa. The sorted ``splits``
    have the lesser key of their two sides.
    """

    leaf_keys: Ints
    total: np.uint64
    splits: Ints
    is_negated: bool


def to_slots(taxa: TaxonSet, branches: Iterable[int]) -> tuple[Ints, list[int]]:
    """Return ``back``, and each slot's split. A multifurcation is resolved by unlisted splits."""
    n = len(taxa)
    tree = tree_of(taxa, sorted(split for split in branches if not taxa.is_trivial(split)))
    back, splits = [0] * (4 * n - 6), [0] * (4 * n - 6)
    below: list[list[tuple[int, int]]] = [[(leaf, 1 << leaf)] for leaf in range(n)]
    below += [[] for _ in range(tree.n_nodes - n)]
    free = n

    def link(subtree: tuple[int, int], slot: int) -> None:
        back[subtree[0]], back[slot] = slot, subtree[0]
        splits[subtree[0]] = splits[slot] = subtree[1]

    for node, parent in enumerate(tree.parent.tolist()):
        subtrees = below[node]
        while len(subtrees) > 1:
            first, second = subtrees.pop(), subtrees.pop()
            link(first, free + 1)
            link(second, free + 2)
            subtrees.append((free, first[1] | second[1]))
            free += 3
        if node and parent >= 0:
            below[parent] += subtrees
    link(below[-1][0], 0)
    return np.array(back, dtype=np.int32), splits


def to_branches(back: Ints, lengths: Floats) -> Branches:
    """Return the length of each split."""
    n, ends, length = n_leaves(back), back.tolist(), lengths.tolist()
    groups: dict[int, int] = {}
    for slot in reversed(walk(back).tolist()):
        first = slot - (slot - n) % 3
        others = (groups[ends[other]] for other in range(first, first + 3) if other != slot)
        groups[slot] = 1 << slot if slot < n else sum(others)
    return {group: length[slot] for slot, group in groups.items()}


@step
def n_leaves(back: Ints) -> int:
    """Return the number of leaves."""
    return (len(back) + 6) // 4


@step
def other_slots(slot: int, n: int) -> tuple[int, int]:
    """Return the other two slots of an inner node."""
    place = (slot - n) % 3
    return slot - place + (place + 1) % 3, slot - place + (place + 2) % 3


@step
def prune(back: Ints, slot: int) -> int:
    """Take an inner node out, with the subtree ``back[slot]``. Return an end of the closed gap."""
    first, second = other_slots(slot, n_leaves(back))
    near, far = back[first], back[second]
    back[near], back[far] = far, near
    return int(near)


@step
def regraft(back: Ints, slot: int, target: int) -> None:
    """Put a pruned node into the branch of a target slot; into the gap, this undoes `prune`."""
    first, second = other_slots(slot, n_leaves(back))
    far = back[target]
    back[first], back[target] = target, first
    back[second], back[far] = far, second


def to_tree(taxa: TaxonSet, branches: Branches) -> Tree:
    """Return the tree that has just these branches."""
    tree = tree_of(taxa, sorted(split for split in branches if not taxa.is_trivial(split)))
    lengths = [branches[taxa.split(group)] for group in taxa.groups_below(tree)[:-1]]
    return replace(tree, lengths=np.array([*lengths, np.nan]))


@kernel
def walk(back: Ints) -> Ints:
    """Return the slot of each subtree without leaf 0, depth first and parents before children."""
    n = n_leaves(back)
    order, pending = np.empty(2 * n - 3, dtype=np.int32), np.empty(n, dtype=np.int32)
    pending[0], n_pending, size = back[0], 1, 0
    while n_pending:
        n_pending -= 1
        slot = pending[n_pending]
        order[size], size = slot, size + 1
        if slot >= n:
            first, second = other_slots(slot, n)
            pending[n_pending], pending[n_pending + 1] = back[first], back[second]
            n_pending += 2
    return order[:size]


@kernel
def obeys(back: Ints, constraint: ConstraintKeys) -> bool:
    """Say whether a constraint allows a tree."""
    leaf_keys, total, splits, is_negated = constraint
    if len(splits) == 0:
        return True
    n, n_met = len(leaf_keys), 0
    keys, met = np.empty(len(back), dtype=np.uint64), np.zeros(len(splits), dtype=np.bool_)
    for slot in walk(back)[::-1]:
        if slot < n:
            keys[slot] = leaf_keys[slot]
            continue
        first, second = other_slots(slot, n)
        keys[slot] = keys[back[first]] ^ keys[back[second]]
        key = min(keys[slot], keys[slot] ^ total)
        place = np.searchsorted(splits, key)
        if place < len(splits) and splits[place] == key and not met[place]:
            met[place], n_met = True, n_met + 1
    return (n_met == len(splits)) != is_negated


@kernel
def to_forest_row(back: Ints, lengths: Floats, parents: Ints, forest_lengths: Floats) -> None:
    """Write a tree, whose ``lengths`` are by slot, into a row of a `Forest` of width 2 n - 2."""
    n = n_leaves(back)
    nodes, inner = np.empty(len(back), dtype=np.int32), n
    for slot in walk(back)[::-1]:
        nodes[slot] = slot if slot < n else inner
        forest_lengths[nodes[slot]] = lengths[slot]
        if slot >= n:
            for other in other_slots(slot, n):
                parents[nodes[back[other]]] = inner
            inner += 1
    parents[0], parents[inner - 1], forest_lengths[0] = inner - 1, -1, lengths[0]
