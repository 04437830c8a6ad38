"""Trusts derivatives worked by hand, and the quadrature on nearly flat boundaries."""

import numpy as np
import pytest
from scipy import special, stats

from cladeconf.errors import InputError
from cladeconf.theory import (
    Method,
    Sphere,
    SurfaceQuadrature,
    au_filter,
    expansion_betas,
    expansion_p_value,
    fourth_order_p_value,
    iteration_filter,
    predicted_rejection_rate,
    surface_gammas,
)


def gentle(u):
    return np.sqrt(64 + u**2 / 2)


def test_expansion_of_a_sphere():
    gammas = Sphere(4, 5).gammas()
    assert gammas == pytest.approx((3 / 10, 3 / 100, 3 / 1000, 15 / 3000))
    betas = expansion_betas(gammas, 2)
    assert betas == pytest.approx((2, 0.256, 0.002, 0))
    assert expansion_p_value("bp", betas) == pytest.approx(0.01197, abs=5e-6)
    assert fourth_order_p_value(betas) == pytest.approx(0.04075, abs=5e-6)


@pytest.mark.parametrize(
    ("radius", "u"), [(5, [0, 0, 0]), (5, [1, 2, -0.5]), (5, [4.6, 0]), (0.7, [0.1, 0.2, 0, 0.1])]
)
def test_gammas_are_the_same_all_over_a_sphere(radius, u):
    found = surface_gammas(lambda x: 7 - np.sqrt(radius**2 - (x**2).sum(axis=1)), u)
    assert found == pytest.approx(Sphere(len(u) + 1, radius).gammas(), abs=1e-5)


def test_gammas_of_a_polynomial_with_mixed_terms():
    half_hessian = np.array([[0.3, 0.1, -0.2], [0.1, -0.1, 0.05], [-0.2, 0.05, 0.2]])

    def h(u):
        a, b, c = u.T
        quartic = 0.02 * a**4 + 0.03 * b**2 * c**2 + 0.5 * a**3 * b
        return np.vecdot(u @ half_hessian, u) + 0.1 * a * b * c + quartic

    traces = [np.trace(np.linalg.matrix_power(half_hessian, power)) for power in (1, 2, 3)]
    assert surface_gammas(h, [0, 0, 0]) == pytest.approx([*traces, 0.02 + 0.03 / 3], abs=1e-5)


def test_beta3_is_half_the_second_derivative_of_the_mean_curvature():
    def h(u):
        return u**2 / 4 + u**3 / 10

    def gamma1(u):
        return (0.5 + 0.6 * u) / (2 * steepness(u) ** 3)

    def steepness(u):
        return np.hypot(1, u / 2 + 0.3 * u**2)

    def along_the_arc(function):
        return lambda u: (function(u + 1e-4) - function(u - 1e-4)) / (2e-4 * steepness(u))

    gammas = surface_gammas(h, 0.8)
    assert gammas.gamma1 == pytest.approx(gamma1(0.8), abs=1e-6)
    expected = along_the_arc(along_the_arc(gamma1))(0.8) / 2
    assert expansion_betas(gammas, 0).beta3 == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("h", [np.abs, lambda u: u * np.abs(u), lambda u: np.abs(u) ** 3, np.sqrt])
def test_a_point_without_four_derivatives_is_refused(h):
    with pytest.raises(InputError, match="do not settle"):
        surface_gammas(h, 0)


@pytest.mark.parametrize(
    "method",
    [
        "bp",
        "au2",
        "au",
        "dbp",
        "dau",
        Method("bp", scale=0.5),
        Method("dbp", scale=2, outer_scale=0.5),
    ],
    ids=str,
)
def test_the_expansion_predicts_the_quadrature(method):
    # beta3 is -5e-4 here, so a wrong third-order term would show.
    betas = expansion_betas(surface_gammas(gentle, 0), 0.5)
    exact = SurfaceQuadrature(gentle).p_value(method, (0, 0.5 - 8))
    assert expansion_p_value(method, betas) == pytest.approx(exact, abs=4e-5)


@pytest.mark.parametrize("method", ["bp", "au2", "au", "dbp", Method("dbp", scale=0.5)], ids=str)
def test_predicted_rejection_rates(method):
    def h(u):
        # The relative error is of order 1 / n, so the boundary must be very flat.
        return np.sqrt(160**2 + 2 * u**2)

    exact = SurfaceQuadrature(h).rejection_rate(method, 0, level=0.5)
    predicted = predicted_rejection_rate(method, surface_gammas(h, 0), level=0.5)
    assert predicted - 0.5 == pytest.approx(exact - 0.5, rel=0.02)


def test_rejection_rates_in_terms_of_the_gammas():
    gammas = surface_gammas(gentle, 0)
    beta3 = expansion_betas(gammas, 0).beta3
    shifts = {"bp": 2 * gammas.gamma1, "au": 4 / 3 * gammas.gamma3, "dbp": -2 * beta3, "dau": 0}
    for method, shift in shifts.items():
        expected = special.ndtr(special.ndtri(0.05) + shift)
        assert predicted_rejection_rate(method, gammas) == pytest.approx(expected)


def test_filters():
    assert au_filter(np.sqrt(2), 2) == pytest.approx(0.59399, abs=5e-6)
    assert iteration_filter(np.sqrt(2), 2) == pytest.approx(0.54657, abs=5e-6)
    frequency = np.array([0, 0.5, 2])
    for bp_filter in au_filter(frequency, 1), iteration_filter(frequency, 1):
        assert bp_filter == pytest.approx(1 - np.exp(-(frequency**2)))


@pytest.mark.parametrize(("name", "bias"), [("au", au_filter), ("iterated", iteration_filter)])
@pytest.mark.parametrize("k", [1, 2, 3])
def test_a_filter_gives_the_bias_on_a_faint_ripple(name, bias, k):
    ripple = SurfaceQuadrature(lambda u: 0.001 * np.cos(1.5 * u))
    expected = -stats.norm.pdf(special.ndtri(0.05)) * 0.001 * bias(1.5, k)
    assert ripple.rejection_rate(Method(name, k=k), 0) - 0.05 == pytest.approx(expected, rel=0.01)
