"""The vectorised tests against their definitions."""

import numpy as np
import pytest

from cladeconf.confidence.score_tests import ScoreTests
from cladeconf.resampling.problem import Tally


def by_definition(scores, covariance, members, replicates, weighted):
    def weight(i, j):
        variance = covariance[i, i] + covariance[j, j] - 2 * covariance[i, j]
        return variance**-0.5 if weighted else 1

    def lead(x, i):
        return max((weight(i, j) * (x[j] - x[i]), j) for j in np.flatnonzero(~members))

    centred, inside = replicates - scores, np.flatnonzero(members)
    sh = max(np.mean([lead(x, i)[0] >= lead(scores, i)[0] for x in centred]) for i in inside)
    i = min(inside, key=lambda i: lead(scores, i)[0])
    j = lead(scores, i)[1]
    return np.mean(centred[:, j] - centred[:, i] >= scores[j] - scores[i]), sh


@pytest.mark.parametrize("seed", range(3))
def test_against_the_definitions(seed):
    rng = np.random.default_rng(seed)
    factor, scores = rng.normal(size=(6, 6)), rng.normal(size=6)
    replicates = scores + rng.normal(size=(300, 6)) @ factor.T
    sets = np.vstack([np.eye(6), [[1, 1, 0, 0, 0, 0], [0, 1, 0, 1, 1, 0]]])
    tests = ScoreTests(["kh", "sh", "wkh", "wsh", "elw"], scores, factor @ factor.T, sets, 0)
    found = tests.estimates(Tally(np.zeros(8), 300, tests.sums(replicates)), 1)
    weights = np.exp(replicates) / np.exp(replicates).sum(axis=1, keepdims=True)
    assert found["elw"].value == pytest.approx(sets @ weights.mean(axis=0))
    for row, members in enumerate(sets > 0):
        for names, weighted in ((("kh", "sh"), False), (("wkh", "wsh"), True)):
            exact = by_definition(scores, factor @ factor.T, members, replicates, weighted)
            for name, value in zip(names, exact, strict=True):
                if 0 < value < 1:
                    assert found[name].value[row] == pytest.approx(value)
                else:
                    assert found[name].status[row] == ("lower" if value else "upper")
