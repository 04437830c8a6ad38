import numpy as np
import pytest
from scipy import stats

from cladeconf.confidence.false_discovery import benjamini_hochberg, q_values


def test_q_values_are_scipys():
    p = np.random.default_rng(0).random(200).round(2) ** 3
    assert benjamini_hochberg(p) == pytest.approx(stats.false_discovery_control(p))


def test_each_status_holds_wherever_the_bounded_values_lie():
    least, most = np.array([[0, 0.004], [0.001, 0.001], [0.3, 0.3], [0.999, 1], [1, 1]]).T
    found = q_values(least, most)
    assert list(found.status) == ["upper", "upper", "estimate", "estimate", "estimate"]
    for p in np.random.default_rng(0).uniform(least, most, size=(200, 5)):
        exact = benjamini_hochberg(p)
        assert np.all(np.where(found.status == "upper", exact <= found.value, exact == found.value))


def test_a_lower_bound_stays_one():
    found = q_values(np.array([0.01, 0.99]), np.array([0.01, 1]))
    assert (list(found.value), list(found.status)) == ([0.02, 0.99], ["estimate", "lower"])
