"""Finds the boundary of a hypothesis from nothing but the estimator's answers.

The *far side* of a hypothesis is the side that does not hold the data.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.execution.runner import Runner, block_sizes
from cladeconf.execution.stages import Stage
from cladeconf.regions import Polyhedron
from cladeconf.resampling.problem import Problem

BISECTIONS = 20
N_EXAMPLES = 20
SURVEY_SCALES = (1.0, 2.0, 4.0, 8.0)

N_PLANES = 6
N_PROBES = 10_000
PROBE_RADIUS = 0.02
# The planes must in the end predict the boundary to within this many standard deviations.
SETTLED = 0.3


@dataclass(frozen=True)
class FarSide:
    """The side of one hypothesis on which the data do not lie."""

    problem: Problem
    hypothesis: int
    inside: bool

    def credit(self, rng: np.random.Generator, points: Floats) -> Floats:
        """Return how far each point belongs to this side; NaN where the estimator fails."""
        credit = self.problem.judge_one(rng, points, self.hypothesis)
        return 1 - credit if self.inside else credit

    def holds(self, rng: np.random.Generator, points: Floats) -> Bools:
        """Say which points, which may have strayed from the possible ones, are on this side."""
        return self.credit(rng, self.problem.sampler.admissible(points)) > 0.5

    def count(
        self, rng: np.random.Generator, scale: float, size: int, centre: Floats | None = None
    ) -> tuple[float, int]:
        """Draw replicates. Return their credit on this side, and how many gave an answer."""
        hits, answered = 0.0, 0
        for count in block_sizes(size, self.problem.batch_size):
            credit = self.credit(rng, self.problem.sampler.draw(rng, scale, count, centre))
            hits, answered = hits + float(np.nansum(credit)), answered + np.isfinite(credit).sum()
        return float(hits), int(answered)

    def shares_around(
        self, rng: np.random.Generator, scale: float, size: int, centres: Floats
    ) -> Floats:
        """Return the BP of this side around each of many centres; NaN if all replicates fail."""
        sampler, shares = self.problem.sampler, np.empty(len(centres))
        together = self.problem.batch_size // size
        if not together:
            counts = np.array([self.count(rng, scale, size, c) for c in centres]).reshape(-1, 2)
            return _ratio(*counts.T)
        for start in range(0, len(centres), together):
            group = centres[start : start + together]
            credit = self.credit(rng, sampler.draw(rng, scale, size * len(group), group))
            credit = credit.reshape(len(group), size)
            shares[start : start + together] = _ratio(
                np.nansum(credit, 1), np.isfinite(credit).sum(1)
            )
        return shares

    def bisect(self, rng: np.random.Generator, near: Floats, far: Floats) -> Floats:
        """Return the boundary between a point on the data's side and each point on this one."""
        low, high = np.zeros((len(far), 1)), np.ones((len(far), 1))
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            crossed = self.holds(rng, near + middle * (far - near))[:, None]
            low, high = np.where(crossed, low, middle), np.where(crossed, middle, high)
        return self.problem.sampler.admissible(near + high * (far - near))


def _ratio(hits: Floats, answered: Floats) -> Floats:
    return hits / np.where(answered > 0, answered, np.nan)


@dataclass
class Survey:
    """The replicates that fell on a far side, at the smallest scale at which any did.

    Attributes
    ----------
    sizes, sums
        The credit of three independent groups of them, and their summed deviations from the data.
    examples
        The first few of them.
    """

    side: FarSide
    sizes: Floats
    sums: Floats
    examples: list[Floats] = field(default_factory=list)


def survey_far_sides(
    problem: Problem, inside: Bools, hypotheses: Ints, replicates: int, runner: Runner
) -> dict[int, Survey]:
    """Survey the far side of each hypothesis; leave out those that no replicate reaches."""
    surveys: dict[int, Survey] = {}
    for scale in SURVEY_SCALES:
        missing = np.array([h for h in hypotheses if h not in surveys], dtype=np.int64)
        if not len(missing):
            break
        sizes = block_sizes(replicates if scale == 1 else replicates // 4, problem.batch_size)
        work = partial(_survey_block, problem, inside, missing, scale)
        for block in runner.within(Stage.BOUNDARIES, round(scale)).map(
            Stage.RESAMPLING, work, sizes
        ):
            for hypothesis, *found in block:
                part = Survey(FarSide(problem, hypothesis, bool(inside[hypothesis])), *found)
                whole = surveys.setdefault(hypothesis, part)
                if whole is not part:
                    whole.sizes += part.sizes
                    whole.sums += part.sums
                    whole.examples += part.examples[: N_EXAMPLES - len(whole.examples)]
        surveys = {h: survey for h, survey in surveys.items() if survey.examples}
    return surveys


def _survey_block(
    problem: Problem,
    inside: Bools,
    hypotheses: Ints,
    scale: float,
    rng: np.random.Generator,
    count: int,
) -> list[tuple[Any, ...]]:
    """Return the fields of a `Survey` for each far side reached, with its hypothesis first."""
    points = problem.sampler.draw(rng, scale, count)
    credit = np.nan_to_num(np.abs(inside - problem.judge(rng, points))[:, hypotheses])
    groups = rng.integers(3, size=count) == np.arange(3)[:, None]
    reached = np.flatnonzero(credit.any(axis=0))
    shares = credit.T[reached, None, :] * groups
    sums = shares.reshape(-1, count) @ (points - problem.sampler.centre)
    rows: dict[int, Floats] = {}
    return [
        (
            int(hypotheses[column]),
            share.sum(axis=1),
            total.copy(),
            [
                rows.setdefault(row, points[row].copy())
                for row in np.flatnonzero(credit[:, column] > 0.5)[:N_EXAMPLES]
            ],
        )
        for column, share, total in zip(
            reached, shares, sums.reshape(len(reached), 3, points.shape[1]), strict=True
        )
    ]


def project(rng: np.random.Generator, survey: Survey) -> Floats | None:
    """Return the point of the boundary nearest to the data; None if it is too rough to tell.

    This is the supporting-hyperplane method (Veinott 1967): find the tangent plane at a boundary
    point, project the data on the planes found so far, and go back to the boundary from there.
    Two planes find an edge, which a ray from the data would miss.
    """
    side = survey.side
    sampler, data = side.problem.sampler, side.problem.sampler.centre
    ray = data + np.array([[1], [2], [4]]) * survey.sums.sum(axis=0) / survey.sizes.sum()
    anchor = np.vstack([ray[side.holds(rng, ray)], survey.examples[0]])[:1]
    point = side.bisect(rng, data, anchor)[0]
    planes: list[tuple[Floats, float]] = []
    for _ in range(N_PLANES):
        halves = _normal(rng, side, point)
        if halves is None:
            return None
        offset = sampler.standardise(halves.mean(axis=0)) @ sampler.standardise(point - data)
        planes.append((halves, float(offset)))
        target = data + _nearest_beyond(rng, side, planes)
        if np.isnan(target).any():
            planes = planes[-1:]
            target = data + _nearest_beyond(rng, side, planes)
        beyond = side.holds(rng, target[None])[0]
        point = (
            side.bisect(rng, data, target[None]) if beyond else side.bisect(rng, target, anchor)
        )[0]
        miss = np.linalg.norm(sampler.standardise(target - point))
        if beyond and miss > SETTLED / 2:
            planes = []  # The side is not convex, so its planes do not support it.
    return point if miss < SETTLED else None


def _normal(rng: np.random.Generator, side: FarSide, point: Floats) -> Floats | None:
    """Return two independent estimates of the unit normal, from tiny moves around a point."""
    sampler = side.problem.sampler
    halves = np.zeros((2, len(point)))
    for half in halves:
        signed, total, balance = np.zeros_like(point), np.zeros_like(point), 0.0
        for count in block_sizes(N_PROBES // 2, side.problem.batch_size):
            moves = sampler.draw(rng, 1, count, point) - point
            signs = np.nan_to_num(side.credit(rng, point + PROBE_RADIUS * moves) - 0.5)
            signed, total, balance = (
                signed + signs @ moves,
                total + moves.sum(0),
                balance + signs.sum(),
            )
        half += signed - total * balance / (N_PROBES // 2)
    # Noise in the many directions that do not matter cancels in a product of the two.
    first, second = sampler.standardise(halves / (N_PROBES // 2))
    square, noise = first @ second, np.sum((first - second) ** 2) / 2 / np.sqrt(len(first))
    if square <= 5 * noise:
        return None
    normals: Floats = halves / (N_PROBES // 2) / np.sqrt(square)
    return normals


def _nearest_beyond(
    rng: np.random.Generator, side: FarSide, planes: list[tuple[Floats, float]]
) -> Floats:
    """Return the shortest step from the data that crosses every plane."""
    normals = np.array([halves.mean(axis=0) for halves, _ in planes])
    standard = side.problem.sampler.standardise(normals)
    cosines = standard @ standard.T
    np.fill_diagonal(cosines, 1)
    variances, axes = np.linalg.eigh(cosines)
    factor = axes * np.sqrt(np.maximum(variances, 1e-6))
    origin = np.zeros(len(planes))
    beyond = Polyhedron(-factor, [-offset for _, offset in planes])
    step = beyond.standardised(origin, np.eye(len(planes))).step_in(rng, origin[None])[0]
    move: Floats = np.linalg.solve(factor.T, step) @ normals
    return move
