"""The jackknife after the bootstrap, beside plain matrices and exact values."""

import math

import numpy as np
import pytest
from scipy import special, stats

from cladeconf.builders import jackknife
from cladeconf.execution.runner import Runner
from cladeconf.resampling.problem import Problem
from cladeconf.resampling.samplers import Rows
from cladeconf.resampling.schemes import Scheme
from tests.support import binomial_se


class Sums(Problem):
    """For each column, the hypothesis that its weighted sum is positive."""

    batch_size = 50

    def __init__(self, columns):
        self.columns, self.sampler = columns, Scheme(np.ones(len(columns), dtype=np.int64))
        self.seen = []

    def judge(self, rng, points):
        self.seen.append(points)
        return (points @ self.columns > 0).astype(float)


def test_bits_agree_with_a_matrix_product():
    columns = np.random.default_rng(0).standard_t(2, size=(40, 6))
    problem, inside = Sums(columns), columns.sum(axis=0) > 0
    found = jackknife.influences(problem, inside, 1000, Runner(1), 0.1)
    weights = np.concatenate(problem.seen)
    absent, agrees, size = 1.0 * (weights == 0), (weights @ columns > 0) == inside, len(weights)
    without = absent.sum(axis=0)
    for own, hits, total in zip(found, agrees.T @ absent, agrees.sum(axis=0), strict=True):
        drop = special.ndtri((total + 0.5) / (size + 1)) - special.ndtri(
            (hits + 0.5) / (without + 1)
        )
        chance = stats.hypergeom.cdf(hits, size, total, without) * len(columns)
        assert list(own.values()) == pytest.approx(sorted(drop[list(own)], reverse=True))
        # The bound on the chance is never below it, and in the far tail is within twice.
        least, most = (set(np.flatnonzero((drop > 0.1) & (chance < x))) for x in (0.005, 0.01))
        assert least <= own.keys() <= most
    assert any(found)


def test_noise_among_many_units_is_no_influence_and_hides_none():
    rng = np.random.default_rng(0)
    columns = rng.choice([-1.0, 1.0], size=(10_000, 20))
    columns -= columns.mean(axis=0) - np.linspace(0.001, 0.02, 20)
    columns[:, 0] = np.arange(len(columns)) == 7
    first, *rest = jackknife.influences(Sums(columns), np.ones(20, bool), 200, Runner(1), 0.1)
    assert next(iter(first)) == 7
    assert sum(map(bool, rest)) <= stats.binom.isf(1e-4, len(rest), jackknife.FALSE_ALARMS)


@pytest.mark.parametrize(
    "sampler",
    [
        Rows(12),
        Scheme(np.array([1, 2, 9])),
        Scheme(np.array([1, 2, 9, 12]), "within-genes", np.array([0, 3, 4])),
        Scheme(np.arange(1, 25), "genes", np.arange(0, 25, 2)),
        Scheme(np.arange(1, 25), "genes-then-sites", np.arange(0, 25, 2)),
    ],
)
def test_one_of_twelve_units_is_absent_as_often_as_it_should_be(sampler):
    rng, size, exact = np.random.default_rng(0), 5000, math.pow(11 / 12, 12)
    shares = jackknife.absent_units(rng, sampler, sampler.draw(rng, 1, size)).mean(axis=0)
    assert shares == pytest.approx(np.full(len(shares), exact), abs=4 * binomial_se(exact, size))
