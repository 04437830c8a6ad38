"""The distances between items against SciPy, on explicitly resampled rows."""

from typing import get_args

import numpy as np
import pytest
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial import distance

from cladeconf import options
from cladeconf.builders.clustering.dendrograms import Dendrograms


def canberra_as_in_r(x, y, n):
    counted = np.abs(x) + np.abs(y) > 0
    return distance.canberra(x, y) * n / counted.sum()


def uncentred(x, y, n):
    return np.sum((x / np.linalg.norm(x) - y / np.linalg.norm(y)) ** 2) / 2


FORMULAS = {
    "correlation": lambda x, y, n: distance.correlation(x, y),
    "abscor": lambda x, y, n: 1 - abs(1 - distance.correlation(x, y)),
    "uncentered": uncentred,
    "spearman": lambda x, y, n: 1 - stats.spearmanr(x, y).statistic,
    "euclidean": lambda x, y, n: distance.euclidean(x, y) * np.sqrt(n / len(x)),
    "manhattan": lambda x, y, n: distance.cityblock(x, y) * n / len(x),
    "canberra": canberra_as_in_r,
    "maximum": lambda x, y, n: distance.chebyshev(x, y),
    "bray-curtis": lambda x, y, n: distance.braycurtis(x, y),
    "jaccard": lambda x, y, n: distance.jaccard(x != 0, y != 0),
}


@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("kind", ["counts", "large mean", "unlike scales", "nearly collinear"])
@pytest.mark.parametrize("name", get_args(options.Distance))
def test_distances_of_resampled_rows(name, kind, missing):
    rng, shape = np.random.default_rng(1), (60, 7)
    values = {
        "counts": rng.poisson(1.5, shape) * 1.0,
        "large mean": 1e6 + rng.normal(size=shape),
        "unlike scales": rng.exponential(size=shape) * 10.0 ** np.arange(-3, 4),
        "nearly collinear": 1000 * rng.exponential(size=(60, 1)) + rng.random(shape),
    }[kind]
    values[rng.random(shape) < missing] = np.nan
    distances = Dendrograms(values, "abcdefg", name, "average").distances
    for size in (30, 60, 200):
        drawn = rng.integers(60, size=size)
        weights = np.bincount(drawn, minlength=60)[None] * 60 / size
        exact = [
            FORMULAS[name](*pair[~np.isnan(pair).any(axis=1)].T, 60)
            for pair in (
                values[drawn][:, [i, j]] for i, j in zip(*np.tril_indices(7, -1), strict=True)
            )
        ]
        assert distances(weights, exact=True)[0][0] == pytest.approx(exact, rel=1e-7, abs=1e-15)
        assert distances(weights)[0][0] == pytest.approx(exact, rel=2e-5, abs=1e-15)


@pytest.mark.parametrize(
    "linkage", [name for name in get_args(options.Linkage) if name != "ward.D"]
)
def test_linkage_matrices_are_scipys(linkage):
    values = np.random.default_rng(2).normal(size=(9, 25))
    ours = np.array(
        Dendrograms(values, list(map(str, range(25))), "euclidean", linkage).linkage_matrix()
    )
    assert ours == pytest.approx(hierarchy.linkage(values.T, linkage.removesuffix(".D2")))


@pytest.mark.parametrize("name", ["correlation", "spearman"])
@pytest.mark.parametrize("last", [5.0, np.nan])
def test_undefined_correlations_follow_the_rule(name, last):
    values = np.array([[1, 1, 0.3, 1], [1, 1, 0.3, 2], [7, 9, 2, last]])
    distances, undefined = Dendrograms(values, "abcd", name, "average").distances(
        np.array([[2.0, 1, 0]])
    )
    assert (distances[0].tolist(), undefined) == ([0, 1, 1, 1, 1, 1], 6)


@pytest.mark.parametrize("name", sorted({*get_args(options.Distance)} - {"maximum", "spearman"}))
def test_sums_over_the_units_give_the_distances_of_their_weights(name):
    rng = np.random.default_rng(1)
    values = rng.poisson(rng.exponential(3, size=(600, 1)), size=(600, 7)) * 1.0
    values[:, 5], values[:, 6] = values[:, 0], 2
    distances = Dendrograms(values, "abcdefg", name, "average").distances
    weights = rng.poisson(0.3, size=(5, 600)) / 0.3
    exact, n_undefined = distances(weights, exact=True)
    found = distances.of_sums((weights[:, :, None] * distances.unit_sums()).sum(1).astype("f4"))
    assert found[0] == pytest.approx(exact, rel=1e-4, abs=1e-15)
    assert found[1] == n_undefined


def test_the_maximum_is_found_when_none_of_the_leading_units_is_drawn():
    values = np.random.default_rng(1).normal(size=(500, 3))
    weights = np.zeros((1, 500))
    weights[0, :2] = 250
    expected = np.abs(values[:2, [1, 2, 2]] - values[:2, [0, 0, 1]]).max(axis=0)
    distances = Dendrograms(values, "abc", "maximum", "average").distances
    assert distances(weights, exact=True)[0][0] == pytest.approx(expected)
