"""Split counting, transfer support and rooting against their definitions."""

from collections import Counter

import numpy as np
import pytest

from cladeconf.data import consensus, rooting
from cladeconf.data.forest import CladeIndex, Forest
from cladeconf.data.splits import TaxonSet
from cladeconf.formats.trees import read_trees


def random_tree(rng, n):
    """A tree with multifurcations, nodes of one child, and a root of any degree."""
    nodes = [f"t{leaf}" for leaf in rng.permutation(n)]
    while len(nodes) > 1:
        size = min(rng.choice([1, 2, 2, 2, 2, 3]), len(nodes))
        chosen = [nodes.pop(rng.integers(len(nodes))) for _ in range(size)]
        nodes.append("(" + ",".join(f"{node}:{rng.exponential():.4f}" for node in chosen) + ")")
    return read_trees(f"({nodes[0]}:1);" if rng.random() < 0.2 else nodes[0])[0]


def taxa_of(n):
    return TaxonSet(f"t{leaf}" for leaf in range(n))


def depths(tree):
    depth = np.zeros(tree.n_nodes)
    for node in range(tree.n_nodes - 2, -1, -1):
        depth[node] = depth[tree.parent[node]] + tree.lengths[node]
    return depth[: len(tree.taxa)]


@pytest.mark.parametrize("n", [4, 6, 70])
def test_counts_and_transfer_supports(n):
    rng, taxa = np.random.default_rng(n), taxa_of(n)
    trees = [random_tree(rng, n) for _ in range(60)]
    exact = Counter(split for tree in trees for split in taxa.splits(tree))
    listed = list(exact)[::2][:30]
    index, forest = CladeIndex(n, listed, rooted=False), Forest.of(trees, taxa)
    keys = index.keys(forest)
    places = index.find(keys)
    assert (
        dict(zip(listed, index.count(places), strict=True)) | index.unlisted(forest, keys, places)
        == exact
    )
    for tree, supports in zip(trees, index.transfer_supports(forest), strict=True):
        for split, support in zip(listed, supports, strict=True):
            moves = [(split ^ group).bit_count() for group in taxa.groups_below(tree)]
            lighter = min(split.bit_count(), n - split.bit_count())
            assert support == pytest.approx(1 - min(*moves, n - max(moves)) / (lighter - 1))


LOSSES = {"midpoint": np.max, "clock": np.var, "deepest": lambda depth: -depth.min()}


@pytest.mark.parametrize("method", LOSSES)
def test_no_other_root_is_better_and_the_splits_stay(method):
    rng, taxa = np.random.default_rng(1), taxa_of(9)
    for _ in range(10):
        given = random_tree(rng, 9)
        tree, rooted = given.unrooted(), rooting.rooted_by(given, method)
        assert set(taxa.splits(rooted)) == set(taxa.splits(given))
        assert np.nansum(rooted.lengths) == pytest.approx(np.nansum(tree.lengths))
        others = [
            LOSSES[method](depths(tree.rerooted(node, share * tree.lengths[node])))
            for node in range(tree.n_nodes - 1)
            for share in (0.01, 0.25, 0.5, 0.75, 0.99)
        ]
        assert LOSSES[method](depths(rooted)) <= min(others) + 1e-9

        names = TaxonSet(tree.taxa)
        clades = names.groups_below(rooted)[9:-1]
        index = CladeIndex(9, clades + [group ^ names.everyone for group in clades], rooted=True)
        forest = Forest(tree.parent[None].astype("i4"), tree.lengths[None])
        keys = index.rerooted_keys(forest, *rooting.find_roots(forest, method))
        assert {index.groups[place] for place in index.find(keys)[0] if place >= 0} == set(clades)


def test_consensus_rules():
    taxa = TaxonSet("ABCDEF")
    shares = {
        taxa.split(taxa.group(g)): s
        for g, s in {"AB": 1.0, "EF": 0.6, "ABC": 0.5, "CD": 0.4}.items()
    }
    found = {
        rule: consensus.consensus_splits(shares, rule, 6)
        for rule in ("strict", "majority", "extended")
    }
    assert list(found.values()) == [list(shares)[:size] for size in (1, 2, 3)]
    assert set(taxa.splits(consensus.tree_of(taxa, found["extended"]))) == set(found["extended"])
