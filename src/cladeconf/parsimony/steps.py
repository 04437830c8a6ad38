"""The steps of each pattern: on a given tree, and the fewest and most on any tree."""

import numpy as np

from cladeconf.arrays import Ints
from cladeconf.data.alignment import Alignment
from cladeconf.data.tree import Tree


def tree_length(alignment: Alignment, tree: Tree) -> int:
    """Return the fewest changes that explain an alignment on a tree of its taxa.

    A multifurcation is taken as real: one ancestor has all those children (Hartigan 1973).
    """
    states = np.arange(len(alignment.states), dtype=np.uint32)[:, None]
    codes, counts = dict(zip(alignment.taxa, alignment.codes, strict=True)), alignment.counts
    sets = {leaf: alignment.state_sets[codes[name]] for leaf, name in enumerate(tree.taxa)}
    length = 0
    for node, children in enumerate(tree.children()):
        if children:
            votes = np.zeros((len(states), len(counts)), dtype=np.int64)
            for child in children:
                votes += sets.pop(child) >> states & 1
            most = votes.max(axis=0)
            sets[node] = np.sum((votes == most) << states, axis=0, dtype=np.uint32)
            length += int((len(children) - most) @ counts)
    return length


def step_range(alignment: Alignment) -> tuple[Ints, Ints]:
    """Return each pattern's steps on the tree that suits it best, and on a star."""
    sets, n_patterns = alignment.state_sets, alignment.codes.shape[1]
    showing = np.zeros((len(sets), n_patterns), dtype=np.int32)
    for row in alignment.codes:
        showing[row, np.arange(n_patterns)] += 1
    allows = sets >> np.arange(len(alignment.states))[:, None] & 1
    on_star = len(alignment.taxa) - (allows @ showing).max(axis=0)
    kinds, kind_of_pattern = np.unique(showing > 0, axis=1, return_inverse=True)
    fewest = np.array([_fewest_states(sets[kind].tolist()) - 1 for kind in kinds.T])
    return fewest[kind_of_pattern.ravel()], on_star


def _fewest_states(sets: list[int]) -> int:
    """Return the size of the smallest choice of states that has one from each set."""
    size, unmet = 0, {frozenset(sets)}
    while all(unmet):
        size += 1
        unmet = {
            frozenset(states for states in rest if not states >> state & 1)
            for rest in unmet
            for narrowest in [min(rest, key=int.bit_count)]
            for state in range(narrowest.bit_length())
            if narrowest >> state & 1
        }
    return size
