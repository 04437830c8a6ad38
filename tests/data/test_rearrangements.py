"""Moves on a tree, beside sets of splits and a search of every subset."""

from itertools import combinations

import numpy as np
import pytest

from benchmarks import simulate
from cladeconf.data.forest import Forest
from cladeconf.data.rearrangements import (
    Links,
    MoveTable,
    Rearrangements,
    best_combinations,
    combine,
)
from cladeconf.data.splits import TaxonSet
from cladeconf.data.topology import to_branches
from cladeconf.formats.trees import read_trees

TAXA = TaxonSet(f"t{number}" for number in range(14))
LEAVES = {TAXA.split(1 << leaf) for leaf in range(14)}


def splits_of(tree):
    return frozenset(TAXA.splits(read_trees(simulate.newick(tree))[0])) | LEAVES


def case(seed):
    """Return a tree's rearrangements, and trees a few interchanges away."""
    rng = np.random.default_rng(seed)
    tree, others = simulate.random_tree(rng, 14), []
    for _ in range(4):
        other = tree
        for _ in range(4):
            other = simulate.interchange(rng, other)
        others.append(splits_of(other))
    return rng, Rearrangements(TAXA, dict.fromkeys(splits_of(tree), 1.0)), others


def links_of(tree, move):
    back, lengths = tree.back.copy(), tree.lengths.copy()
    slots = np.array(tree.apply(move, back, lengths), dtype=np.int32)
    assert to_branches(back, lengths).keys() == move.on(tree.branches)
    return Links(slots, back[slots], lengths[slots])


def after(tree, moves):
    splits = frozenset(tree.branches)
    for move in moves:
        splits = move.on(splits)
    return splits


@pytest.mark.parametrize("seed", range(10))
def test_the_moves_to_a_tree_give_it(seed):
    _, tree, others = case(seed)
    for other in others:
        moves = tree.moves_to(other)
        assert after(tree, moves) == other
        nodes = [node for move in moves for node in tree.region(move)]
        assert len(nodes) == len(set(nodes))


@pytest.mark.parametrize("seed", range(10))
def test_interchanges_are_the_neighbours(seed):
    _, tree, others = case(seed)
    assert len(tree.interchanges()) == 2 * (14 - 3)
    for move in tree.moves_to(others[0]):
        moved = Rearrangements(TAXA, dict.fromkeys(move.on(tree.branches), 1.0))
        near = move.added | {c for node in tree.region(move) for c in (node, *tree.children[node])}
        expected = {
            part
            for step in moved.interchanges()
            if step.removed <= near
            for part in tree.moves_to(step.on(moved.branches))
        }
        assert set(tree.interchanges(move)) == expected


@pytest.mark.parametrize("seed", range(10))
def test_the_best_combination_is_that_of_all_subsets(seed):
    rng, tree, others = case(seed)
    moves = list(dict.fromkeys(move for other in others for move in tree.moves_to(other)))[:10]
    table = MoveTable.of(tree, moves, [links_of(tree, move) for move in moves])
    regions = [set(tree.region(move)) for move in moves]
    allowed = [
        list(subset)
        for size in range(len(moves) + 1)
        for subset in combinations(range(len(moves)), size)
        if all(regions[i].isdisjoint(regions[j]) for i, j in combinations(subset, 2))
    ]
    gains = rng.normal(0.5, 1, (20, len(moves))).astype(np.float32)
    chosen = best_combinations(table, gains, 14)
    forest = Forest(*combine(table, chosen, tree.back, tree.lengths))
    for row, own in enumerate(gains):
        best = max(allowed, key=lambda subset: own[subset].sum())
        assert np.flatnonzero(chosen[row]).tolist() == best
        found = {*TAXA.splits(forest.tree(row, TAXA.names))} | LEAVES
        assert found == after(tree, (moves[i] for i in best))
