"""Measures of the normal model, which resample around the projection of the data on a region.

Regions are standardised: the noise has unit covariance, and the data are the origin. Every
p-value here is that of the far side, the region that does not hold the data.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from cladeconf.arrays import Bools, Floats
from cladeconf.caveats import Caveat
from cladeconf.confidence import double
from cladeconf.confidence.double import FLOOR, INNER_SCALES
from cladeconf.confidence.estimates import Estimates
from cladeconf.execution.runner import Runner, block_sizes
from cladeconf.execution.stages import Stage
from cladeconf.jit import vector_kernel
from cladeconf.regions.base import Noise, Region, steps_into

N_BATCHES = 16
OUTER_SHARE = 0.25
FIRST_PAIRS, MOST_PAIRS = 64, 2048
# Among many scores, an inner draw costs more than the little that it adds to the precision.
MANY_DIMENSIONS, PAIRS_IF_MANY = 32, 512
SURELY_REJECTED = 0.005
LARGEST_BATCH = 1000
ITERATED_SHARE, ITERATED_POINTS = 0.1, 250


@dataclass(frozen=True)
class Projection:
    """A region, and the shortest step from a point to its boundary; NaN if there is none."""

    region: Region
    point: Floats
    step: Floats

    @classmethod
    def of(cls, region: Region, rng: np.random.Generator, point: Floats) -> "Projection":
        """Project a point from either side."""
        inside = region.contains(point[None])[0]
        return cls(
            region, point, (region.step_out if inside else region.step_in)(rng, point[None])[0]
        )

    @property
    def distance(self) -> float:
        return math.inf if np.isnan(self.step[0]) else float(np.linalg.norm(self.step))

    @property
    def faces(self) -> int | None:
        """How many flat faces meet at the projection: two or more at a corner."""
        return self.region.faces_at(self.point + self.step) if self.distance < math.inf else None

    def rough_p_value(self) -> float:
        """Return a p-value that errs on the high side, to pass over hopeless regions.

        It takes the faces at the projection, and two more that may be near, to be at right angles.
        """
        if (faces := self.faces) is None:
            return float(special.chdtrc(len(self.step), self.distance**2))
        freedoms = np.arange(1, faces + 3)
        weights = special.binom(faces + 2, freedoms) / 2.0 ** (faces + 2)
        return float(weights @ special.chdtrc(freedoms, self.distance**2))

    def draw_outer(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        """Return replicates around the projection, and their weights, which sum to about 1.

        Half are drawn around the data instead, where the rare ones that matter lie.
        """
        noise = rng.standard_normal((count + count % 2, len(self.step)))
        noise[::2] -= self.step
        weights = 2 * special.expit(noise @ self.step + self.step @ self.step / 2)
        return self.point + self.step + noise, weights / len(noise)


def _inner_sums(
    region: Region, points: Floats, steps: Floats, noise: Noise, scales: Floats
) -> Floats:
    """Sum importance-sampled BP over pairs of draws: one at a point, one at its projection."""
    hits = region.contains_around(np.vstack([points, points + steps]), noise, np.sqrt(scales))
    return _weigh(
        hits, steps.astype(np.float32) @ noise.draws.T, np.einsum("ij,ij->i", steps, steps), scales
    )


def _undecided_sums(
    region: Region,
    points: Floats,
    steps: Floats,
    noise: Noise,
    scales: Floats,
    undecided: Bools,
    start: int,
    stop: int,
) -> Floats:
    sums, rows = np.zeros((2, *undecided.shape)), undecided.any(axis=0)
    sums[:, :, rows] = _inner_sums(
        region, points[rows], steps[rows], noise.part(start, stop), scales
    )
    return sums


@vector_kernel
def _weigh(hits: Bools, along: Floats, squares: Floats, scales: Floats) -> Floats:
    n_points, n_draws = along.shape
    sums = np.zeros((2, len(scales), n_points))
    for s in range(len(scales)):
        slope = 1 / np.sqrt(scales[s])
        for point in range(n_points):
            lift = np.exp(min(squares[point] / (2 * scales[s]), 200.0))
            total = total_square = 0.0
            for b in range(n_draws):
                # exp(x) as a power of its series, which vectorises; good to 1e-4 for |x| < 20.
                x = max(min(along[point, b] * slope, 100.0), -100.0) / 128
                tilt = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x / 120))))
                for _ in range(7):
                    tilt *= tilt
                own = hits[s, point, b] * lift / (lift + tilt)
                value = own + hits[s, n_points + point, b] / (1 + tilt * lift)
                total += value
                total_square += value * value
            sums[0, s, point], sums[1, s, point] = total, total_square
    return sums


def _inner_noise(rng: np.random.Generator, projection: Projection) -> Noise:
    dimension = len(projection.step)
    n_pairs = PAIRS_IF_MANY if dimension > MANY_DIMENSIONS else MOST_PAIRS
    draws = rng.standard_normal((n_pairs, dimension), dtype=np.float32)
    return projection.region.prepared(draws)


def double_batch(
    projection: Projection,
    rng: np.random.Generator,
    n_outer: int,
    scales: Floats,
    noise: Noise | None = None,
) -> Floats:
    """Return an independent estimate of DBP at each inner scale."""
    region, data = projection.region, projection.point[None]
    noise = _inner_noise(rng, projection) if noise is None else noise
    n_pairs = len(noise.draws)
    shift = projection.step * ~region.contains(data)[:, None]
    observed = _inner_sums(region, data, shift, noise, scales)[:, :, 0] / n_pairs
    shares = np.where((observed[0] > 0) & (observed[0] < 1 - 5 / n_pairs), 0.0, np.nan)
    for count in block_sizes(n_outer, LARGEST_BATCH):
        points, weights = projection.draw_outer(rng, count)
        # Each point needs its own projection: a common one underestimates the tiny BPs.
        steps = np.nan_to_num(steps_into(region, rng, points))
        inner_sums = partial(_undecided_sums, region, points, steps, noise, scales)
        excess, _ = double.compare_with_data(
            inner_sums, len(points), observed, FIRST_PAIRS, n_pairs
        )
        shares += (1 - np.sign(excess)) / 2 @ weights * count / n_outer
    return shares


def _double_batches(
    n_outer: int, noises: list[Noise], rng: np.random.Generator, projection: Projection | None
) -> Floats:
    if projection is None or (rough := projection.rough_p_value()) < FLOOR / 2:
        return np.empty(0)
    # Effort goes where it decides something: a corner is noisier, a sure rejection needs little.
    if rough < SURELY_REJECTED:
        n_outer //= 2
    elif (projection.faces or 0) > 2:
        n_outer *= 2
    batches = []
    for noise in noises:
        batches.append(double_batch(projection, rng, n_outer, INNER_SCALES, noise))
        if len(batches) >= 2 and np.mean(batches, axis=0)[1] < FLOOR / 3:
            return np.empty(0)
    return np.array(batches)


def double_bootstrap(
    projections: Sequence[Projection], wanted: Bools, replicates: int, runner: Runner
) -> dict[str, Estimates]:
    """Return DBP and DAU. The regions of one problem have the same scores, and share the noise."""
    noises = [_inner_noise(runner.rng(Stage.INNER, b), projections[0]) for b in range(N_BATCHES)]
    n_outer = double.outer_replicates(replicates, OUTER_SHARE, N_BATCHES)
    # The others keep their places, so that each region has the same random numbers regardless.
    jobs = [each if asked else None for each, asked in zip(projections, wanted, strict=True)]
    batches = runner.map(Stage.DOUBLE, partial(_double_batches, n_outer, noises), jobs)
    found = double.double_estimates(list(batches), N_BATCHES)
    left_out = Estimates.missing(len(jobs), Caveat.DAU_SLOW)
    return {name: estimates.replaced(~wanted, left_out) for name, estimates in found.items()}


def _from_batches(batches: Floats) -> Estimates:
    """Average independent estimates, of shape (hypotheses, batches)."""
    se = batches.std(axis=1, ddof=1) / np.sqrt(batches.shape[1])
    return Estimates.of(np.clip(batches.mean(axis=1), 0, 1), se).bounded(FLOOR)


def _batch_table(
    stage: Stage,
    work: "partial[float]",
    projections: Sequence[Projection],
    n_batches: int,
    runner: Runner,
) -> Estimates:
    jobs = [projection for projection in projections for _ in range(n_batches)]
    return _from_batches(np.reshape(list(runner.map(stage, work, jobs)), (-1, n_batches)))


def by_distance(projections: Sequence[Projection], replicates: int, runner: Runner) -> Estimates:
    """Return the chance, at the projection, of lying as far from the region as the data do."""
    n_batches = max(32, replicates // LARGEST_BATCH)
    work = partial(_distance_batch, max(2, replicates // n_batches))
    return _batch_table(Stage.DISTANCES, work, projections, n_batches, runner)


def _distance_batch(count: int, rng: np.random.Generator, projection: Projection) -> float:
    points, weights = projection.draw_outer(rng, count)
    distances = np.linalg.norm(steps_into(projection.region, rng, points), axis=1)
    return float(weights @ ((distances > 0) & (distances >= projection.distance)))


def iterated(projections: Sequence[Projection], replicates: int, runner: Runner) -> Estimates:
    """Return the third level of bootstrap iteration, which calibrates DBP as DBP does BP."""
    work = partial(_iterated_batch, double.outer_replicates(replicates, ITERATED_SHARE, N_BATCHES))
    return _batch_table(Stage.ITERATION, work, projections, N_BATCHES, runner)


def _iterated_batch(count: int, rng: np.random.Generator, projection: Projection) -> float:
    def dbp(at: Projection, n_outer: int) -> float:
        value = double_batch(at, rng, n_outer, np.ones(1))[0]
        return float(at.region.contains(at.point[None])[0] if np.isnan(value) else value)

    observed = dbp(projection, 8 * ITERATED_POINTS)
    points, weights = projection.draw_outer(rng, count)
    each = [dbp(Projection.of(projection.region, rng, point), ITERATED_POINTS) for point in points]
    return float(weights @ (np.array(each) <= observed))


def chi_square_test(projections: Sequence[Projection]) -> Estimates:
    """Refer the squared distance to chi-square. It is valid for any region, and conservative."""
    return Estimates.exact(
        np.array([special.chdtrc(len(p.step), p.distance**2) for p in projections])
    )


def normal_test(projections: Sequence[Projection]) -> Estimates:
    """Refer the distance to the normal law, as if the boundary were flat."""
    return Estimates.exact(special.ndtr([-projection.distance for projection in projections]))
