"""The joining kernel against plain NJ and BIONJ, and against SciPy's linkages."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial import distance

from cladeconf.builders import joining
from cladeconf.data.splits import TaxonSet


def plain_nj(matrix, bio):
    """Return the length of each split but those of the last four nodes' own branches."""
    d, v, n = matrix.copy(), matrix.copy(), len(matrix)
    groups, lengths = [1 << leaf for leaf in range(n)], {}
    while (m := len(groups)) > 3:
        r = d.sum(axis=1)
        q = (m - 2) * d - r[:, None] - r + np.diag(np.full(m, np.inf))
        a, b = np.unravel_index(q.argmin(), q.shape)
        la = d[a, b] / 2 + (r[a] - r[b]) / (2 * (m - 2))
        lb = d[a, b] - la
        lengths[groups[a]], lengths[groups[b]] = (la, lb) if m > 4 else (None, None)
        w = np.clip(0.5 + (v[b] - v[a]).sum() / (2 * (m - 2) * v[a, b]), 0, 1) if bio else 0.5
        d[a] = d[:, a] = w * (d[a] - la) + (1 - w) * (d[b] - lb)
        v[a] = v[:, a] = w * v[a] + (1 - w) * v[b] - w * (1 - w) * v[a, b]
        d[a, a] = v[a, a] = 0
        groups[a] |= groups[b]
        del groups[b]
        d, v = (np.delete(np.delete(x, b, 0), b, 1) for x in (d, v))
    return lengths | dict.fromkeys(groups)


def triangle(matrix, dtype):
    return matrix[np.tril_indices(len(matrix), -1)][None].astype(dtype)


@pytest.mark.parametrize("n", [4, 5, 17, 90])
@pytest.mark.parametrize("rule", ["nj", "bionj"])
def test_against_plain_neighbour_joining(rule, n):
    rng = np.random.default_rng(n)
    matrix = distance.squareform(
        distance.pdist(rng.normal(size=(n, 6)) * rng.exponential(size=(n, 1)))
    )
    pairs, taxa = triangle(matrix, "f4"), TaxonSet(map(str, range(n)))
    forest = joining.additive_forest(
        *joining.join(pairs, joining.random_orders(rng, 1, n), rule), pairs
    )
    tree = forest.tree(0, taxa.names)
    ours = dict(zip(map(taxa.split, taxa.groups_below(tree)[:-1]), tree.lengths, strict=False))
    exact = {
        taxa.split(group): length for group, length in plain_nj(matrix, rule == "bionj").items()
    }
    assert ours.keys() == exact.keys()
    for split, length in exact.items():
        assert length is None or ours[split] == pytest.approx(length, abs=1e-4)


@pytest.mark.parametrize("rule", joining.RULES[2:])
def test_against_scipys_linkages(rule):
    rng, n = np.random.default_rng(1), 70
    points = rng.normal(size=(n, 4))
    power = 2 if rule in ("ward.D", "centroid", "median") else 1
    pairs = triangle(distance.squareform(distance.pdist(points)) ** power, "f8")
    parents, heights = joining.join(pairs, joining.random_orders(rng, 1, n), rule)
    linkage = hierarchy.linkage(points, rule.removesuffix(".D"))
    assert heights[0, n:] ** (1 / power) == pytest.approx(linkage[:, 2])
    assert np.all(parents[0, linkage[:, :2].astype(int)] == np.arange(n, 2 * n - 1)[:, None])
