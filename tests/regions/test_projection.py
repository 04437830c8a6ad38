"""Projections against a general optimiser, and the search against the exact projections."""

import numpy as np
import pytest
from scipy import optimize

from cladeconf.regions import Ball, HalfSpace, Indicator, Polyhedron, Surface
from cladeconf.regions.base import steps_into
from cladeconf.regions.winners import Winners


def lengths(steps):
    return np.linalg.norm(steps, axis=1)


def random_winners(rng, n_scores, dimension, n_members):
    loadings = rng.normal(size=(n_scores, dimension))
    return Winners.of(rng.normal(size=n_scores), loadings, np.arange(n_scores) < n_members)


def distance_by_optimiser(region, point):
    distances = [np.inf]
    scores = region.offsets + region.loadings @ point
    for member in np.flatnonzero(region.members):
        rivals = ~region.members
        faces = region.loadings[member] - region.loadings[rivals]
        constraint = optimize.LinearConstraint(faces, scores[rivals] - scores[member])
        start = np.zeros(len(point))
        found = optimize.minimize(lambda t: t @ t, start, constraints=constraint, tol=1e-12)
        if constraint.residual(found.x)[0].min() > -1e-7:
            distances.append(np.sqrt(found.fun))
    return min(distances)


@pytest.mark.parametrize(
    ("n_scores", "dimension", "n_members"), [(3, 2, 1), (9, 8, 1), (12, 3, 1), (12, 5, 4)]
)
def test_cones_against_an_optimiser(n_scores, dimension, n_members):
    rng = np.random.default_rng(n_scores + dimension)
    for _ in range(5):
        region = random_winners(rng, n_scores, dimension, n_members)
        points = 2 * rng.normal(size=(6, dimension))
        ours = np.nan_to_num(lengths(steps_into(region, rng, points)), nan=np.inf)
        assert ours == pytest.approx([distance_by_optimiser(region, p) for p in points], abs=1e-5)


def test_the_compiled_membership_test_is_the_plain_one():
    rng = np.random.default_rng(1)
    region = random_winners(rng, 30, 6, 7)
    arguments = (
        4 * rng.normal(size=(40, 6)),
        region.prepared(rng.normal(size=(200, 6))),
        np.array([0.7, 1.2]),
    )
    plain = super(Winners, region).contains_around(*arguments)
    assert 0.05 < plain.mean() < 0.95
    assert np.array_equal(region.contains_around(*arguments), plain)


@pytest.mark.parametrize("dimension", [1, 2, 4, 8])
@pytest.mark.parametrize("shape", ["ball", "outside of a ball", "corner"])
def test_the_search_finds_the_exact_projection(shape, dimension):
    rng, identity = np.random.default_rng(dimension), np.eye(dimension)
    region = {
        "ball": Ball(2, np.full(dimension, 4 / np.sqrt(dimension))),
        "outside of a ball": ~Ball(5, np.full(dimension, 3 / np.sqrt(dimension))),
        "corner": Polyhedron(identity[:3], -1).standardised(np.zeros(dimension), identity),
    }[shape]
    black_box, data = Indicator(region.contains, vectorized=True), np.zeros((1, dimension))
    assert black_box.step_in(rng, data) == pytest.approx(region.step_in(rng, data), abs=1e-4)
    points = rng.normal(size=(200, dimension))
    excess = lengths(steps_into(black_box, rng, points)) - lengths(steps_into(region, rng, points))
    assert excess.min() > -1e-9
    assert excess.mean() < 0.005  # Under half the standard error of a z from 10,000 replicates.


def test_unions_intersections_and_complements():
    rng, origin = np.random.default_rng(2), np.zeros(2)
    left, below = HalfSpace([1, 0], -1), HalfSpace([0, 1], -2)

    def step(region):
        return region.standardised(origin, np.eye(2)).step_in(rng, origin[None])[0]

    assert step(left | below) == pytest.approx([-1, 0])
    assert step(left & below) == pytest.approx([-1, -2], abs=1e-6)
    assert step(~(~left | Ball(0.5))) == pytest.approx([-1, 0])
    assert step(Surface(lambda u: 2 + np.abs(u - 1))) == pytest.approx([1, -2], abs=1e-6)
