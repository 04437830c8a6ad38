"""The pictures of regions, against the quadrature and the closed forms of `cladeconf.theory`."""

import numpy as np
import pytest

from cladeconf import InputError, region_test
from cladeconf.present.figures.region import plane_of
from cladeconf.regions import Ball, HalfSpace, Indicator
from cladeconf.theory import Method, Sphere, SurfaceQuadrature

QUICK = {"measures": "bp", "replicates": 1000, "seed": 1}


@pytest.fixture(scope="module")
def ball():
    return plane_of(region_test([2.0, 1.0], Ball(3), **QUICK))


@pytest.mark.parametrize("method", ["bp", "au", "efron", "dbp"])
def test_a_cone_has_the_contours_and_rates_of_the_quadrature(cone, method):
    exact = SurfaceQuadrature(lambda u: np.abs(u) / np.sqrt(3))
    plane, u = plane_of(cone), np.array([0, 0.5, 2])
    origin = cone.diagnostics["outline"]["origin"]
    curve = max(plane.contour(plane.z(method), 0.05), key=len) + origin
    heights = np.interp(u, *curve[np.argsort(curve[:, 0])].T)
    assert heights == pytest.approx(exact.contour(method, u), abs=0.01)
    means = np.column_stack([u, -u / np.sqrt(3)]) - origin
    rates = plane.rejection_rate(plane.z(method), 0.05, means)
    assert rates == pytest.approx(exact.rejection_rate(method, u), abs=0.001)


@pytest.mark.parametrize("method", ["au2", "dau", "iterated", "distance", "chi2", "normal"])
def test_a_ball_has_its_known_rate_all_along_its_boundary(ball, method):
    rates = ball.rejection_rate(ball.z(method), 0.05, ball.boundary_path(4)[1])
    exact = Sphere(2, 3).rejection_rate(Method("dau", secant=True) if method == "dau" else method)
    assert rates == pytest.approx(float(exact), abs=0.001)


@pytest.mark.parametrize("covariance", [[4, 0.25], [[2, 1], [1, 3]]])
def test_a_flat_boundary_is_rejected_at_the_level_whatever_the_covariance(covariance):
    result = region_test([3, 1], HalfSpace([1, 2]), covariance=covariance, **QUICK)
    [line] = (line for line in result.plot_rejection(level=0.1).axes[0].lines if line.get_gid())
    assert line.get_ydata() == pytest.approx(10, abs=0.1)


def test_uncorrelated_data_are_drawn_in_their_own_coordinates():
    result = region_test([3, 1], HalfSpace([1, 2]), covariance=[4, 0.25], **QUICK)
    ends = result.plot_region().axes[0].lines[0].get_xydata()
    assert ends == pytest.approx(np.array([[3, 1], result.projection]))


@pytest.mark.parametrize(
    ("data", "region"),
    [
        ([4, 0, 0], Ball(3)),
        # Stripes too thin to trace hold a tenth of the plane.
        ([1, 0], Indicator(lambda x: (x[:, 0] < 0) | (x[:, 0] % 0.15 < 0.02), vectorized=True)),
    ],
)
def test_no_contour_is_drawn_from_part_of_a_region(data, region):
    result = region_test(data, region, **QUICK)
    assert not result.plot_region().axes[0].collections
    with pytest.raises(InputError, match="one or two dimensions"):
        result.plot_rejection()


def test_a_function_that_fails_far_from_the_data_costs_only_the_picture():
    def below(points):
        return np.where(np.abs(points).max(axis=1) < 11, points[:, 1] < 0, np.nan)

    result = region_test([0, 1], Indicator(below, vectorized=True), **QUICK)
    assert result.bp_status == "estimate"
    with pytest.raises(InputError, match="no outline"):
        result.plot_region()
