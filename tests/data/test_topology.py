"""The tree form of searches, against sets of leaves found by plain recursion."""

import numpy as np
import pytest

from cladeconf.data import topology
from cladeconf.data.constraint import Constraint
from cladeconf.data.forest import Forest
from cladeconf.data.splits import TaxonSet

SIZES = [4, 5, 9, 70]


def random_branches(rng, n):
    """Return taxa, and a length for each split of a binary tree."""
    taxa, groups = TaxonSet(f"t{leaf}" for leaf in range(n)), [1 << leaf for leaf in range(n)]
    sides = list(groups)
    while len(groups) > 3:
        groups.append(sum(groups.pop(rng.integers(len(groups))) for _ in range(2)))
        sides.append(groups[-1])
    return taxa, {taxa.split(side): 1 + rng.random() for side in sides}


def slots_beyond(back, slot):
    """Return a slot and all the slots on its own side of its branch."""
    n = (len(back) + 6) // 4
    node = [other for other in range(n, len(back)) if (other - n) // 3 == (slot - n) // 3]
    others = [other for other in node if other != slot]
    return [slot, *others, *(far for other in others for far in slots_beyond(back, back[other]))]


def leaves_of(back, slot):
    return sum(1 << int(leaf) for leaf in slots_beyond(back, slot) if leaf < (len(back) + 6) // 4)


def splits_of(taxa, back):
    assert np.array_equal(back[back], np.arange(len(back)))
    return {taxa.split(leaves_of(back, slot)) for slot in range(len(back))}


@pytest.mark.parametrize("n", SIZES)
def test_branches_survive_slots_and_forests(n):
    taxa, branches = random_branches(np.random.default_rng(n), n)
    back, splits = topology.to_slots(taxa, branches)
    assert splits == [taxa.split(leaves_of(back, slot)) for slot in range(len(back))]
    lengths = np.array([branches[split] for split in splits])
    assert topology.to_branches(back, lengths) == branches

    forest = Forest(np.empty((1, 2 * n - 2), dtype=np.int32), np.zeros((1, 2 * n - 2)))
    topology.to_forest_row(back, lengths, forest.parents[0], forest.lengths[0])
    tree = forest.tree(0, taxa.names)
    below = map(taxa.split, taxa.groups_below(tree)[:-1])
    assert dict(zip(below, tree.lengths[:-1], strict=True)) == branches


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("share", [0, 0.5])
def test_multifurcations_are_resolved(n, share):
    rng = np.random.default_rng(n)
    taxa, branches = random_branches(rng, n)
    kept = {split: 1.0 for split in branches if rng.random() < share}
    back, splits = topology.to_slots(taxa, kept)
    assert kept.keys() <= splits_of(taxa, back) == set(splits)
    assert len(set(splits)) == 2 * n - 3


@pytest.mark.parametrize("n", SIZES)
def test_a_walk_meets_each_subtree_after_its_parent(n):
    back, _ = topology.to_slots(*random_branches(np.random.default_rng(n), n))
    groups = [leaves_of(back, slot) for slot in topology.walk(back)]
    assert len(set(groups)) == len(groups) == 2 * n - 3
    for place, group in enumerate(groups):
        assert not group & 1
        assert not any(later & group == group for later in groups[place + 1 :])


@pytest.mark.parametrize("n", [4, 5, 8])
def test_pruning_and_regrafting_reach_every_spr_neighbour(n):
    taxa, branches = random_branches(np.random.default_rng(n), n)
    start, _ = topology.to_slots(taxa, branches)
    reached = set()
    for node in range(n, len(start)):
        pruned = start.copy()
        gap = topology.prune(pruned, node)
        for target in slots_beyond(pruned, gap) + slots_beyond(pruned, pruned[gap]):
            back = pruned.copy()
            topology.regraft(back, node, target)
            splits = splits_of(taxa, back)
            assert taxa.split(leaves_of(pruned, target) | leaves_of(start, start[node])) in splits
            assert (splits == branches.keys()) == (target in (gap, pruned[gap]))
            reached.add(frozenset(splits))
    assert len(reached) - 1 == 2 * (n - 3) * (2 * n - 7)  # Allen & Steel (2001)


@pytest.mark.parametrize("n_placed", [8, 6, 4])
def test_constraints_are_those_of_the_pruned_tree(n_placed):
    rng = np.random.default_rng(n_placed)
    for _ in range(40):
        (taxa, branches), (_, other) = random_branches(rng, 8), random_branches(rng, 8)
        kept = rng.permutation(8) < n_placed
        placed = TaxonSet(np.array(taxa.names)[kept].tolist())
        given = topology.to_tree(taxa, branches if rng.random() < 0.3 else other).pruned(kept)
        given = given.without(rng.random(given.n_nodes) < 0.4)
        constraint = Constraint.of_tree(taxa, given)
        if not constraint.splits:
            continue

        def has_all(splits, taxa=taxa, kept=kept, placed=placed, given=given):
            pruned = topology.to_tree(taxa, dict.fromkeys(splits, 1.0)).pruned(kept)
            return {*placed.splits(pruned)} >= {*placed.splits(given)}

        back, expected = topology.to_slots(taxa, branches)[0], has_all(branches)
        assert constraint.holds(branches) == topology.obeys(back, constraint.keys) == expected
        assert topology.obeys(back, constraint.negated.keys) != expected
        assert has_all(constraint.imposed(branches))
        assert not has_all(constraint.negated.imposed(branches))
        assert (constraint.imposed(branches) == {*branches}) == expected
