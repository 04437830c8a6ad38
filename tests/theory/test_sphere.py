"""Trusts published closed forms, evaluated independently."""

import numpy as np
import pytest
from scipy import special

from cladeconf.errors import InputError
from cladeconf.theory import METHODS, Method, Sphere


@pytest.mark.parametrize(
    ("dimension", "radius", "norm", "expected"),
    [
        (2, 3, 4.5, [0.05082, 0.08704, 0.08578, 0.08641]),
        (4, 5, 7, [0.01211, 0.04062, 0.04014, 0.04035]),
        (4, 5, 3.5, [0.87294, 0.96894, 0.96813, 0.96859]),
    ],
)
def test_p_values(dimension, radius, norm, expected):
    sphere = Sphere(dimension, radius)
    found = [sphere.p_value(method, norm) for method in ("bp", "au2", "au", "dbp")]
    assert found == pytest.approx(expected, abs=1e-5)
    for method in "dau", "iterated", "distance", Method("dbp", scale=2, projection_u=1):
        assert sphere.p_value(method, norm) == sphere.exact_p_value(norm) == found[-1]


@pytest.mark.parametrize(
    ("dimension", "radius", "percent"),
    [(2, 3, [8.51, 4.25, 4.96, 5.04, 5]), (4, 5, [13.30, 4.08, 4.97, 5.03, 5])],
)
def test_rejection_rates(dimension, radius, percent):
    sphere = Sphere(dimension, radius)
    found = [100 * sphere.rejection_rate(method) for method in ("bp", "efron", "au2", "au", "dau")]
    assert found == pytest.approx(percent, abs=0.005)


def test_confidence_that_the_mean_is_outside_a_disc():
    disc = Sphere(2, 3)
    confidence = [1 - disc.p_value(method, 4.5) for method in ("bp", "efron", "distance")]
    assert confidence == pytest.approx([0.94918, 0.90269, 0.91359], abs=1e-5)
    assert -special.ndtri(disc.p_value("bp", 3)) == pytest.approx(0.16996, abs=1e-5)


def test_baselines():
    disc = Sphere(2, 3)
    assert disc.p_value("chi2", [1, 4.5]) == pytest.approx([1, np.exp(-(1.5**2) / 2)])
    assert disc.p_value("normal", [1, 4.5]) == pytest.approx(special.ndtr([2, -1.5]))


@pytest.mark.parametrize("method", METHODS)
def test_p_falls_with_the_norm(method):
    assert (np.diff(Sphere(3, 4).p_value(method, np.linspace(0, 15, 31))) <= 0).all()


def test_au_is_refused_where_bp_underflows():
    with pytest.raises(InputError, match="too near 0 or 1"):
        Sphere(10_000, 50).p_value("au", 112)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Sphere(0, 1), "dimension"),
        (lambda: Sphere(2, -1), "radius"),
        (lambda: Sphere(2, 3).p_value("bp", -1), "length"),
        (lambda: Sphere(2, 3).p_value("sh", 1), "one of bp"),
        (lambda: Sphere(2, 3).rejection_rate("bp", level=5), "level"),
        (lambda: Method("au", scale=2), "no option scale"),
        (lambda: Method("bp", scale=np.nan), "scale"),
        (lambda: Method("au", k=2.5), "whole number"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call()
