"""Trusts reference values from a separate quadrature, closed forms, and slow direct sums."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

from cladeconf.errors import InputError
from cladeconf.theory import METHODS, Method, Sphere, SurfaceQuadrature, indicator_p_value

Y_A = (1 / np.sqrt(2), np.sqrt(8 / 3))
Y_B = (4.5 / np.sqrt(2), 0.5 / np.sqrt(6))
SECANT = Method("dau", secant=True)


@cache
def hyperbola(h0):
    return SurfaceQuadrature(lambda u: np.sqrt(h0**2 + u**2 / 3))


def lopsided(u):
    return np.maximum(u - 0.313, -0.2 * (u - 0.313))


@pytest.mark.parametrize(
    ("h0", "y", "geometry", "expected"),
    [
        (0, Y_A, (0, 1.7795, 0.2053), (3758, 1966, 4600, 6250, 6147, 6941, 7007)),
        (0, Y_B, (2.2981, 1.7678, 0.2096), (3855, 3846, 3931, 3675, 3952, 3679, 3694)),
        (0.1, Y_A, (0.1224, 1.8503, 0.1806), (3214, 1843, 4179, 5459, 4812, 5443, 5487)),
        (0.1, Y_B, (2.2983, 1.7710, 0.2084), (3828, 3811, 3923, 3660, 3939, 3671, 3683)),
        (1, Y_A, (0.3791, 2.6768, 0.0278), (372, 272, 482, 516, 484, 512, 512)),
    ],
)
def test_cone_and_hyperbola(h0, y, geometry, expected):
    region = hyperbola(h0)
    found = region.project(y)[0], region.signed_distance(y), region.p_value("chi2", y)
    assert found == pytest.approx(geometry, abs=5e-5)
    methods = "normal", "bp", "au2", "au", "dbp", "dau", SECANT
    assert [1e5 * region.p_value(method, y) for method in methods] == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(
    ("method", "cone", "smooth"),
    [
        ("bp", [13.39, 8.89, 6.68, 5.68, 5.25, 5.03], [7.66, 6.96, 5.96]),
        ("au2", [7.65, 5.17, 4.46, 4.45, 4.63, 4.91], [5.33, 5.10, 4.89]),
        ("au", [6.61, 4.72, 4.49, 4.75, 4.98, 5.08], [5.11, 5.00, 4.95]),
        ("dbp", [6.62, 4.59, 4.20, 4.36, 4.61, 4.91], [5.31, 5.08, 4.89]),
        ("dau", [6.48, 4.66, 4.48, 4.75, 4.98, 5.09], [5.14, 5.02, 4.96]),
    ],
)
def test_rejection_rates(method, cone, smooth):
    on_cone = hyperbola(0).rejection_rate(method, [0, 0.5, 1, 1.5, 2, 3])
    assert on_cone == pytest.approx(np.divide(cone, 100), abs=1e-4)
    on_smooth = hyperbola(1).rejection_rate(method, [0, 1, 2])
    assert on_smooth == pytest.approx(np.divide(smooth, 100), abs=1e-4)


@pytest.mark.parametrize(
    ("h0", "name", "expected"),
    [
        (1, "dbp", [0.0050, 0.0048, 0.0043]),
        (1, "dau", [0.0052, 0.0051, 0.0049]),
        (0, "dbp", [0.0615, 0.0376, 0.0270]),
        (0, "dau", [0.0694, 0.0461, 0.0396]),
    ],
)
def test_projection_error(h0, name, expected):
    found = [hyperbola(h0).p_value(Method(name, projection_u=u), Y_A) for u in (0, 0.5, 1)]
    assert found == pytest.approx(expected, abs=5e-5)


def test_bp_of_the_cone_at_every_scale():
    scales = 9 ** np.linspace(-1, 1, 13)
    counts = [1e4 * hyperbola(0).p_value(Method("bp", scale=scale), Y_A) for scale in scales]
    expected = [0, 0, 0, 5, 25, 82, 197, 375, 608, 875, 1155, 1430, 1689]
    assert counts == pytest.approx(expected, abs=0.5)


def test_distance_from_a_vertex_is_a_mixture_of_chi_squares():
    distance = np.array([0.02, 0.3, 1, 2, 4])
    exact = special.ndtr(-distance) + np.exp(-(distance**2) / 2) / 6
    found = hyperbola(0).p_value("distance", np.column_stack([0 * distance, distance]))
    assert found == pytest.approx(exact, abs=1e-4)


@pytest.mark.parametrize("slope", [0, 0.75])
def test_every_bootstrap_is_exact_for_a_half_plane(slope):
    region = SurfaceQuadrature(lambda u: slope * u - 3)
    normal = np.array([slope, 1]) / np.hypot(slope, 1)
    y = np.add([0, 3], np.outer([1.5, -1.5], normal))
    for method in set(METHODS) - {"chi2"}:
        assert 1 - region.p_value(method, y) == pytest.approx([0.93319, 0.06681], abs=1e-5), method
    assert region.rejection_rate("bp", 2, level=0.01) == pytest.approx(0.01)
    assert region.rejection_rate("chi2", 2) == pytest.approx(special.ndtr(-2.447747), abs=1e-7)


def test_an_arc_agrees_with_the_sphere():
    # The arc ends where it is too far from the data to matter.
    arc = SurfaceQuadrature(lambda u: 12 - np.sqrt(144 - np.minimum(u**2, 81)))
    disc, norm = Sphere(2, 12), np.array([11, 13.7])
    y = np.outer(norm, [np.sin(0.05), np.cos(0.05)]) - [0, 12]
    options = Method("dbp", scale=2, outer_scale=0.5), Method("au", k=4), Method("bp", scale=0.2)
    for method in (*METHODS, *options, Method("iterated", k=2), Method("dau", projection_u=-1)):
        assert arc.p_value(method, y) == pytest.approx(disc.p_value(method, norm), abs=1e-5), method
    assert arc.p_value("iterated", y) == pytest.approx(disc.exact_p_value(norm), abs=1e-5)
    assert arc.rejection_rate("efron", 0) == pytest.approx(disc.rejection_rate("efron"), abs=1e-5)


def test_iteration_starts_with_bp_and_dbp_and_removes_bias():
    region = hyperbola(1)
    levels = [Method("iterated", k=k) for k in (1, 2, 3)]
    found = [region.p_value(method, Y_A) for method in levels[:2]]
    assert found == pytest.approx([0.00272, 0.00484], abs=1e-5)
    bp, dbp, third = (region.rejection_rate(method, 0) - 0.05 for method in levels)
    assert bp > dbp > third > 0


@pytest.mark.parametrize("method", [*METHODS, SECANT, Method("bp", scale=2)], ids=str)
def test_the_contour_has_the_p_value_of_its_level(method):
    u = np.array([-0.4, 0, 0.9])
    y = np.column_stack([u, hyperbola(0).contour(method, u, level=0.1)])
    assert hyperbola(0).p_value(method, y) == pytest.approx(0.1, abs=1e-6)


@pytest.mark.parametrize("h", [lopsided, lambda u: -lopsided(u), lambda u: np.cos(2 * u) / 2])
@pytest.mark.parametrize("method", ["bp", "au"])
def test_columns_and_rays_agree(h, method):
    by_rays = indicator_p_value(method, lambda y: y[:, 1] <= -h(y[:, 0]), (0.6, 1.4))
    assert SurfaceQuadrature(h).p_value(method, (0.6, 1.4)) == pytest.approx(by_rays, abs=2e-5)


def test_the_complement_gets_one_minus_p():
    region, mirrored = SurfaceQuadrature(lopsided), SurfaceQuadrature(lambda u: -lopsided(u))
    for method in "bp", "au", "efron", "dbp", "distance":
        total = region.p_value(method, (0.6, 1.4)) + mirrored.p_value(method, (0.6, -1.4))
        assert total == pytest.approx(1, abs=1e-6)


def test_a_rejection_rate_is_the_share_of_small_p_values():
    # On this concave boundary the nearest point, and with it DBP, jumps.
    region, n_points = SurfaceQuadrature(lambda u: -lopsided(u)), 2**14
    noise = stats.norm.ppf(stats.qmc.Sobol(2, seed=1).random(n_points))
    share = np.mean(region.p_value("dbp", np.add(noise, [0.5, lopsided(0.5)])) < 0.2)
    standard_error = np.sqrt(0.2 * 0.8 / n_points)
    assert region.rejection_rate("dbp", 0.5, level=0.2) == pytest.approx(share, abs=standard_error)


@pytest.mark.parametrize("h", [lopsided, lambda u: u**2 / 4, lambda u: np.sin(3 * u)])
def test_projection_agrees_with_a_dense_search(h):
    y = np.random.default_rng(3).uniform(-5, 5, (40, 2))
    u = np.linspace(-15, 15, 30_001)
    slow = np.hypot(y[:, :1] - u, y[:, 1:] + h(u)).min(axis=1) * np.sign(y[:, 1] + h(y[:, 0]))
    assert SurfaceQuadrature(h).signed_distance(y) == pytest.approx(slow, abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_distant_data_get_zero_or_one(method):
    v = np.array([9, 20, 36, 38, 500])
    y = np.stack([0 * v, v], axis=-1)
    assert hyperbola(0).p_value(method, [y, -y]) == pytest.approx(
        np.repeat([[0], [1]], 5, 1), abs=1e-9
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hyperbola(0).p_value("bp", (1, 2, 3)), "shape"),
        (lambda: hyperbola(0).p_value("bp", (1, np.nan)), "finite"),
        (lambda: hyperbola(0).contour("bp", 0, level=0), "level"),
        (lambda: SurfaceQuadrature(lambda u: 0.0).p_value("bp", Y_A), "one value for each"),
        (lambda: SurfaceQuadrature(lambda u: u + np.inf).project(Y_A), "finite on the whole"),
        (lambda: SurfaceQuadrature(lambda u: 30 * np.abs(u)).p_value("bp", Y_A), "too steep"),
        (lambda: SurfaceQuadrature(lambda u: 5 * np.abs(u)).rejection_rate("efron", 0), "single"),
    ],
)
def test_what_cannot_be_computed_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_cone_example(tmp_path):
    script = Path(__file__).parents[2] / "examples" / "cone.py"
    command = [sys.executable, script, tmp_path / "cone.png"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines()[-1].split() == ["dau", "0.0694", "0.0368"]
    assert (tmp_path / "cone.png").read_bytes().startswith(b"\x89PNG")
