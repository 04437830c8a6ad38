"""Fitch's kernels and the search, against Sankoff's recursion and the enumeration of all trees."""

from collections import Counter
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest

from benchmarks import simulate
from cladeconf.builders.parsimony import ParsimonyTrees
from cladeconf.data.alignment import Alignment
from cladeconf.data.consensus import tree_of
from cladeconf.data.constraint import Constraint
from cladeconf.data.splits import TaxonSet
from cladeconf.data.topology import to_branches, to_slots
from cladeconf.execution.runner import Runner
from cladeconf.formats.alignments import read_alignment
from cladeconf.jit import new_stream
from cladeconf.parsimony import fitch, search
from cladeconf.parsimony.packing import PRECISION, whole_weights
from cladeconf.parsimony.patterns import Patterns
from cladeconf.parsimony.starts import Starts
from cladeconf.parsimony.steps import step_range, tree_length
from tests.support import binomial_se


def of_sets(sets, n_states, counts=1):
    """Return the alignment whose cells, by taxon and pattern, allow these bit sets of states."""
    plain = [*(1 << state for state in range(n_states)), (1 << n_states) - 1]
    listed = plain + sorted(set(sets.ravel().tolist()) - set(plain))
    return Alignment(
        tuple(f"t{leaf}" for leaf in range(len(sets))),
        "discrete",
        "0123456789ABCDEFGHIJKLMNOPQRSTUV"[:n_states],
        np.vectorize(listed.index)(sets).astype(np.uint8),
        np.array(listed, dtype=np.uint32),
        np.repeat(np.arange(sets.shape[1]), counts),
    )


def noise(rng, n, n_patterns, n_states=4, most_copies=3):
    """Return random patterns, of which about a cell in five is ambiguous or missing."""
    sets = 1 << rng.integers(n_states, size=(n, n_patterns))
    ambiguities = np.append(rng.integers(1, 1 << n_states, 8), (1 << n_states) - 1)
    sets = np.where(rng.random(sets.shape) < 0.2, rng.choice(ambiguities, sets.shape), sets)
    return of_sets(sets, n_states, rng.integers(most_copies, size=n_patterns) + 1)


def sankoff(alignment, splits, pinned=None):
    """Return each pattern's steps on the tree of these splits. A pinned leaf has no change."""
    tree, states = tree_of(TaxonSet(alignment.taxa), splits), np.arange(len(alignment.states))
    costs = np.zeros((tree.n_nodes, alignment.codes.shape[1], len(states)))
    allowed = alignment.state_sets[alignment.codes][..., None] >> states & 1
    costs[: len(allowed)] = np.where(allowed, 0, np.inf)
    for node, parent in enumerate(tree.parent[:-1]):
        changed = costs[node].min(axis=1, keepdims=True) + (np.inf if node == pinned else 1)
        costs[parent] += np.minimum(costs[node], changed)
    return costs[-1].min(axis=1)


def inner_splits(back):
    n = (len(back) + 6) // 4
    return frozenset(s for s in to_branches(back, np.zeros(len(back))) if 1 < s.bit_count() < n - 1)


@cache
def all_trees(n):
    """Return the inner splits of every binary tree, by adding each leaf on each branch."""
    trees = [[2, 4, 6]]
    for leaf in (1 << place for place in range(3, n)):
        trees = [
            [leaf, branch, *(s | leaf if s & branch == branch else s for s in tree)]
            for tree in trees
            for branch in tree
        ]
    return [frozenset(s for s in tree if 1 < s.bit_count() < n - 1) for tree in trees]


def all_lengths(alignment):
    """Return the length of each of `all_trees` by a plain Fitch, which scores each subtree once."""
    n, tips = len(alignment.taxa), alignment.state_sets[alignment.codes]
    counts = alignment.counts

    def joined(first, second):
        shared = first[0] & second[0]
        steps = first[1] + second[1] + counts[shared == 0].sum()
        return np.where(shared, shared, first[0] | second[0]), steps

    @cache
    def score(groups):
        *rest, whole = groups
        if not rest:
            return tips[whole.bit_length() - 1], 0
        inside = tuple(group for group in rest if group & rest[-1])
        return joined(score(inside), score(tuple(g for g in rest if g not in inside)))

    others = [*(1 << leaf for leaf in range(1, n)), (1 << n) - 2]
    return np.array(
        [joined(score((1,)), score(tuple(sorted([*tree, *others]))))[1] for tree in all_trees(n)]
    )


def random_start(rng, builder):
    """Return a tree that owes nothing to the data."""
    packed, _ = builder.patterns.pack(np.zeros(1))
    return search.add_stepwise(new_stream(rng), packed, len(builder.taxa), builder.unconstrained)


@pytest.mark.parametrize("n_states", [2, 4, 20, 32])
@pytest.mark.parametrize("n_patterns", [1, 65, 1100])
def test_lengths_and_certain_changes_are_sankoffs(n_states, n_patterns):
    rng = np.random.default_rng([n_states, n_patterns])
    for n in (4, 7, 12):
        alignment = noise(rng, n, n_patterns, n_states, most_copies=40)
        builder, counts = ParsimonyTrees(alignment), alignment.counts
        back, (packed, unit) = (
            random_start(rng, builder),
            builder.patterns.pack(builder.patterns.counts),
        )
        splits = inner_splits(back)
        length = sankoff(alignment, splits) @ counts
        assert fitch.fill(packed, back) * unit == length
        changes = to_branches(back, fitch.certain_changes(packed, back) * unit)
        for split in splits:
            # A change is certain on a branch just if contracting the branch costs a step.
            contracted = sankoff(alignment, splits - {split}) @ counts
            assert changes[split] == contracted - length
            assert tree_length(alignment, tree_of(builder.taxa, splits - {split})) == contracted
        for leaf in range(n):
            pinned = sankoff(alignment, splits, leaf) @ counts
            assert changes[builder.taxa.split(1 << leaf)] == pinned - length


def test_a_replicate_has_its_uninformative_changes_as_lengths_per_site():
    builder = ParsimonyTrees(of_sets(np.array([[2, 1], [1, 1], [1, 1], [1, 4]]), 3, [5, 2]))
    forest = builder.build(np.random.default_rng(1), np.array([[3.5, 3.5]]))
    assert forest.tree(0, builder.leaves).lengths[:-1].tolist() == [0.5, 0, 0, 0.5]


@pytest.mark.parametrize(("n", "n_states"), [(4, 4), (5, 3), (6, 3)])
def test_informative_patterns_are_those_that_tell_trees_apart(n, n_states):
    """Every pattern of every ambiguity, up to the order of the taxa."""
    columns = {tuple(sorted(c)) for c in product(range(1, 1 << n_states), repeat=n)}
    alignment = of_sets(np.array(sorted(columns)).T, n_states)
    steps = np.array([sankoff(alignment, tree) for tree in all_trees(n)])
    fewest, on_star = step_range(alignment)
    assert np.array_equal(fewest, steps.min(axis=0))
    assert np.array_equal(on_star, sankoff(alignment, []))
    patterns = Patterns(alignment)
    telling = np.flatnonzero(steps.min(axis=0) < steps.max(axis=0))
    assert patterns.variable[: patterns.n_informative].tolist() == telling.tolist()
    assert sorted(patterns.variable) == np.flatnonzero(fewest).tolist()


@pytest.mark.parametrize("most", [3, 1000, 10**5, 2**PRECISION])
def test_multiples_of_a_unit_stay_exact(most):
    rng = np.random.default_rng(most)
    for _ in range(200):
        counts = rng.integers(most, size=rng.integers(1, 30))
        scale = rng.integers(1, 10**5) / rng.integers(1, 10**5) if most <= 10**5 else 1.0
        weights = counts * scale
        whole, unit = whole_weights(weights)
        assert np.array_equal(whole * max(np.gcd.reduce(counts), 1), counts)
        assert whole * unit == pytest.approx(weights, rel=1e-9)


def test_real_weights_lose_only_their_last_digits():
    rng = np.random.default_rng(1)
    for n_patterns in [2, 3, 4] * 50 + [700]:
        alignment = noise(rng, 6, n_patterns)
        builder, weights = ParsimonyTrees(alignment), rng.exponential(size=n_patterns) ** 3
        back = random_start(rng, builder)
        packed, unit = builder.patterns.pack(weights[builder.patterns.variable])
        steps = sankoff(alignment, inner_splits(back))
        rounding = steps.sum() * weights.max() / 2**PRECISION
        assert fitch.fill(packed, back) * unit == pytest.approx(steps @ weights, abs=rounding)


@pytest.mark.parametrize(("n", "n_sites"), [(5, 30), (30, 8), (30, 900), (200, 60)])
def test_rescoring_by_parts_keeps_the_true_length(n, n_sites):
    rng = np.random.default_rng([n, n_sites])
    alignment = read_alignment(simulate.evolve(rng, simulate.random_tree(rng, n, 0.1), n_sites))
    builder = ParsimonyTrees(alignment)
    back, (packed, unit) = (
        random_start(rng, builder),
        builder.patterns.pack(builder.patterns.counts),
    )
    length = search.rearrange(new_stream(rng), packed, back, builder.unconstrained)
    assert length * unit == sankoff(alignment, inner_splits(back)) @ alignment.counts
    changes = fitch.certain_changes(packed, back)
    fitch.fill(packed, back)
    assert np.array_equal(changes, fitch.certain_changes(packed, back))


@pytest.mark.parametrize("seed", range(12))
def test_the_estimate_is_what_all_shortest_trees_of_8_taxa_share(seed):
    rng = np.random.default_rng(seed)
    evolved = read_alignment(simulate.evolve(rng, simulate.random_tree(rng, 8, 0.1), 25))
    alignment = noise(rng, 8, 30) if seed % 2 else evolved
    lengths = all_lengths(alignment)
    assert len(lengths) == 10_395
    shortest = [all_trees(8)[place] for place in np.flatnonzero(lengths == lengths.min())]
    builder = ParsimonyTrees(alignment)
    estimate = builder.estimate(Runner(seed, 1))
    assert estimate.score == lengths.min()
    assert set(builder.taxa.splits(estimate.tree)) == frozenset.intersection(*shortest)


def test_tied_trees_share_the_vote_whatever_the_start():
    """Two splits conflict with one site each, and a fifth taxon has no place of its own."""
    sets = np.array([[1, 1, 2, 2, 3], [1, 2, 1, 2, 3]]).T
    alignment, rng, size = of_sets(sets, 2), np.random.default_rng(1), 3000
    starts = Starts(alignment)
    start, _ = to_slots(TaxonSet(alignment.taxa), {0b01100: 1, 0b11100: 1})
    for options in ({}, {"start": start}):
        trees = [starts.short_tree(rng, np.ones(2), **options) for _ in range(size)]
        quartets = Counter(0b1100 in {s & 0b1111 for s in inner_splits(back)} for back in trees)
        assert quartets[True] / size == pytest.approx(0.5, abs=4 * binomial_se(0.5, size))


def test_no_order_of_the_taxa_is_favoured():
    """Each pair of five taxa has one site, so all pairs must be found equally often."""
    pairs = list(combinations(range(5), 2))
    sets = np.array([[1 + (leaf in pair) for pair in pairs] for leaf in range(5)])
    builder, size = ParsimonyTrees(of_sets(sets, 2)), 3000
    forest = builder.build(np.random.default_rng(1), np.ones((size, len(pairs))))
    trees = (forest.tree(row, builder.leaves) for row in range(size))
    counts = Counter(split for tree in trees for split in builder.taxa.splits(tree))
    share = 2 / len(pairs)
    assert len(counts) == len(pairs)
    for count in counts.values():
        assert count / size == pytest.approx(share, abs=4 * binomial_se(share, size))


def test_a_constrained_search_finds_the_best_tree_that_obeys():
    rng = np.random.default_rng(1)
    alignment = read_alignment(simulate.evolve(rng, simulate.random_tree(rng, 7, 0.1), 300))
    builder, weights = ParsimonyTrees(alignment), alignment.counts.astype(float)
    lengths = dict(zip(all_trees(7), all_lengths(alignment), strict=True))
    best, worst = min(lengths, key=lengths.get), max(lengths, key=lengths.get)
    starts = Starts(alignment)
    start, _ = to_slots(builder.taxa, dict.fromkeys(worst, 1.0))
    for required, forbidden in (([min(worst - best)], []), ([], [min(best - worst)])):
        constraint = Constraint.of(builder.taxa, required + forbidden)
        constraints = (constraint.negated if forbidden else constraint).keys
        allowed = {t: x for t, x in lengths.items() if t >= {*required} and not t & {*forbidden}}
        found = [starts.short_tree(rng, weights, start, constraints) for _ in range(10)]
        assert min(allowed[inner_splits(back)] for back in found) == min(allowed.values())
    assert inner_splits(start) == worst
    with pytest.raises(ValueError, match="obey"):
        starts.short_tree(
            rng, weights, start, Constraint.of(builder.taxa, [min(worst)]).negated.keys
        )
