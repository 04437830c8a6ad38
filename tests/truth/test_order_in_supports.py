"""A clade's or a cluster's support follows it through any order and any names."""

from functools import cache

import pytest

from cladeconf import clade_support, cluster_support, consensus
from tests.truth import world
from tests.truth.shuffling import FITTED, SEEDS, Shuffle, Unshuffled, assert_same, assert_same_bp
from tests.truth.tissues import SAMPLES, TISSUES, expression
from tests.truth.world import CLADES, TOAD, TREES, TURTLE_BIRDS, TURTLE_CROCS

OPTIONS = {"measures": ["bp"], "replicates": 1000, "seed": 1, "threads": 1}
METHODS = {
    "nj": {"method": "nj"},
    "bionj": {"method": "bionj"},
    "upgma": {"method": "upgma"},
    "parsimony": {"method": "parsimony"},
    "ml-rell": {"method": "ml", "model": "JC"},
    "ml-full": {"method": "ml", "model": "JC", "bootstrap": "full", "replicates": 200},
}
each_seed = pytest.mark.parametrize("seed", SEEDS)


@cache
def support(method, seed=None):
    """Few sites, so that the clades' supports differ and a misplaced one shows."""
    shuffle = Unshuffled() if seed is None else Shuffle(seed)
    asked = shuffle.order([TURTLE_BIRDS, TURTLE_CROCS, *sorted(CLADES, key=sorted)])
    result = clade_support(
        shuffle.alignment(world.sequences(world.FAINT)),
        clade=[shuffle.names(clade) for clade in asked],
        outgroup=shuffle.names([TOAD]),
        **OPTIONS | METHODS[method],
    )
    return result.score, shuffle.clades(result.clades)


@each_seed
@pytest.mark.parametrize("method", METHODS)
def test_support_follows_its_clade(method, seed):
    (score, first), (other_score, second) = support(method), support(method, seed)
    assert other_score == pytest.approx(score, abs=FITTED)
    assert_same(first, second, "in_tree")
    assert_same(first, second, "requested")
    assert_same_bp(first, second)


def counted(shuffle, onto):
    sample = [tree for n, tree in enumerate(TREES.values()) for _ in range(2 * n + 1)]
    trees = [shuffle.tree(tree) for tree in shuffle.order(sample)]
    result = consensus(trees, onto=shuffle.tree(TREES[onto]) if onto else None)
    return shuffle.clades(result.clades)


@each_seed
@pytest.mark.parametrize("onto", [None, "with_birds"])
def test_a_count_follows_its_clade(onto, seed):
    first, second = counted(Unshuffled(), onto), counted(Shuffle(seed), onto)
    assert_same(first, second, "count")
    if onto:
        assert_same(first, second, "tbe", 1e-9)


def clustered(shuffle, items):
    frame = expression()
    frame = frame.loc[shuffle.order(frame.index), shuffle.order(SAMPLES)].rename(
        columns=shuffle.new
    )
    result = cluster_support(frame if items == "columns" else frame.T, items=items, **OPTIONS)
    labels = result.labels()
    picked = {shuffle.restored(n for n in labels if labels[n] == k) for k in labels.values()}
    return picked, {shuffle.restored(row.members): row for row in result.clades}


@each_seed
@pytest.mark.parametrize("items", ["columns", "rows"])
def test_support_follows_its_cluster(items, seed):
    _, first = clustered(Unshuffled(SAMPLES), "columns")
    picked, second = clustered(Shuffle(seed, SAMPLES), items)
    assert picked == set(TISSUES)
    assert_same(first, second, "height", 1e-5)  # Single precision.
    assert_same_bp(first, second)
