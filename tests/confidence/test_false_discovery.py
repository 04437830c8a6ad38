import numpy as np
import pytest
from scipy import stats

from cladeconf.confidence.false_discovery import q_values


@pytest.mark.parametrize(
    ("p", "q"), [([0.04, 0.01, 0.03, 0.5], [0.16 / 3, 0.04, 0.16 / 3, 0.5]), ([0.3], [0.3])]
)
def test_known_p_values_get_the_q_values_of_benjamini_and_hochberg(p, q):
    found = q_values(np.array(p), np.array(p))
    assert found.value == pytest.approx(q)
    assert set(found.status) == {"estimate"}


def test_each_status_holds_wherever_the_bounded_values_lie():
    least, most = np.array([[0, 0.004], [0.001, 0.001], [0.3, 0.3], [0.999, 1], [1, 1]]).T
    found = q_values(least, most)
    assert list(found.status) == ["upper", "upper", "estimate", "estimate", "estimate"]
    for p in np.random.default_rng(0).uniform(least, most, size=(200, 5)):
        exact = stats.false_discovery_control(p)
        assert np.all(np.where(found.status == "upper", exact <= found.value, exact == found.value))


def test_a_lower_bound_stays_one():
    found = q_values(np.array([0.01, 0.99]), np.array([0.01, 1]))
    assert (list(found.value), list(found.status)) == ([0.02, 0.99], ["estimate", "lower"])
