"""Trusts closed forms, and reference values from a separate quadrature."""

import numpy as np
import pytest
from scipy import special

from cladeconf.errors import InputError
from cladeconf.theory import Method, Sphere, indicator_p_value


def disc(points):
    return np.hypot(*points.T) <= 3


def cp_selects(degree):
    def contains(points):
        linear = points[:, 0] ** 2 - 2
        return np.argmax([0 * linear, linear, linear + points[:, 1] ** 2 - 2], axis=0) == degree

    return contains


@pytest.mark.parametrize("norm", [0, 2, 3, 4.5])
@pytest.mark.parametrize("method", ["bp", "au2", "au", Method("bp", scale=9)], ids=str)
def test_disc(method, norm):
    exact = Sphere(2, 3).p_value(method, norm)
    assert indicator_p_value(method, disc, (0.6 * norm, 0.8 * norm)) == pytest.approx(
        exact, abs=2e-5
    )


@pytest.mark.parametrize("distance", [0, 1.5, 6])
def test_half_plane(distance):
    found = indicator_p_value("au", lambda y: y[:, 0] <= 3, (3 + distance, 0))
    assert found == pytest.approx(special.ndtr(-distance), rel=1e-4)


@pytest.mark.parametrize(
    ("method", "expected"), [("bp", [0.113, 0.201, 0.686]), ("au2", [0.261, 0.381, 0.721])]
)
def test_the_degree_chosen_by_cp(method, expected):
    found = [indicator_p_value(method, cp_selects(degree), (2, 2)) for degree in range(3)]
    assert found == pytest.approx(expected, abs=5e-4)


def test_the_quadratic_for_the_cholestyramine_data():
    y = (11.8619, 1.9574)
    found = [indicator_p_value(method, cp_selects(2), y) for method in ("bp", "au2", "au")]
    assert found == pytest.approx([0.707, 0.702, 0.724], abs=5e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("dbp", disc, (0, 0)), "one of bp, au, au2"),
        (("bp", disc, (0, 0, 0)), "one point"),
        (("bp", disc, (40, 0)), "No boundary"),
        (("bp", lambda y: y[:, 0], (0, 0)), "booleans"),
        (("bp", lambda y: True, (0, 0)), "one value for each"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        indicator_p_value(*arguments)
