"""The two-level bootstrap of Efron, Halloran & Holmes (1996)."""

from functools import partial
from itertools import permutations

import numpy as np
from scipy import special

from cladeconf.arrays import Bools, Floats
from cladeconf.caveats import Caveat
from cladeconf.confidence.boundary import Survey, survey_far_sides
from cladeconf.confidence.estimates import (
    BOUND_Z,
    UPPER,
    Estimates,
    binomial_bound,
    normal_density,
)
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.resampling.problem import Problem, Sampler, Tally, enough_answers

MIN_SECOND_LEVEL = 2000
MIN_FAR_REPLICATES = 30


def corrected_z(z: Floats, z0: Floats, acceleration: Floats) -> Floats:
    """Return the z of the confidence level, from that of BP; NaN where it is undefined."""
    stretch = 1 + acceleration * (z - z0)
    corrected: Floats = (z - z0) / np.where(stretch > 0, stretch, np.nan) - z0
    return corrected


def efron_confidence(bp: float, boundary_bp: float, acceleration: float = 0.0) -> float:
    """Correct a bootstrap probability by the formula of Efron, Halloran & Holmes (1996).

    Parameters
    ----------
    bp
        The share of replicates that agree with the data.
    boundary_bp
        The same share among replicates drawn around points of the boundary.
    acceleration
        A sixth of the skewness in the direction from the data to the boundary.
    """
    z, z0 = special.ndtri([[bp], [boundary_bp]])
    return float(special.ndtr(corrected_z(z, z0, np.array(acceleration)))[0])


def efron(
    problem: Problem,
    inside: Bools,
    plain: Tally,
    runner: Runner,
    acceleration: str,
    ceiling: Estimates | None,
) -> Estimates:
    """Return the p-value of each far side. ``ceiling`` caps that of a hypothesis with no hits."""
    far_hits = np.abs(inside * plain.size - plain.hits)
    unseen = far_hits < 1e-6
    floor = binomial_bound(0, plain.size)
    surveys = survey_far_sides(problem, inside, np.arange(len(inside)), plain.size, runner)
    jobs = [
        (survey, MIN_SECOND_LEVEL if unseen[h] else max(MIN_SECOND_LEVEL, plain.size))
        for h, survey in surveys.items()
    ]
    found = np.full((len(inside), 4), np.nan)
    second_levels = runner.map(Stage.EFRON, partial(_second_level, acceleration), jobs)
    for hypothesis, values in zip(surveys, second_levels, strict=True):
        found[hypothesis] = values
    z0, z0_variance, a, a_variance = found.T
    without_a, unreached = np.isnan(a), ~np.isin(np.arange(len(inside)), list(surveys))
    a, a_variance = np.nan_to_num(a), np.nan_to_num(a_variance)

    share = np.clip(np.where(unseen, floor, far_hits / plain.size), 0, 1 - floor)
    z = -special.ndtri(share)
    z_variance = problem.variance_inflation * _probit_variance(share, plain.size) * ~unseen
    corrected = corrected_z(z, z0, a)
    slope = (1 + a * (z - z0)) ** -2
    z_se = np.sqrt(
        slope**2 * z_variance
        + (1 + slope) ** 2 * z0_variance
        + ((z - z0) ** 2 * slope) ** 2 * a_variance
    )
    estimates = Estimates.from_z(corrected, z_se, floor).noting(Caveat.NO_ACCELERATION, without_a)
    estimates = estimates.replaced(
        np.isnan(corrected), Estimates.missing(len(inside), Caveat.EFRON_UNDEFINED)
    )
    limit = np.fmax(special.ndtr(BOUND_Z * z_se - corrected), floor)
    bounds = Estimates.of(limit, np.fmax(estimates.se, floor), UPPER).noting(
        Caveat.NO_BOUNDARY, True
    )
    estimates = estimates.replaced(unseen & (unreached | np.isfinite(corrected)), bounds)
    if ceiling is None:
        return estimates
    unsure = unseen & ~inside & ~(estimates.value <= ceiling.value)
    return estimates.replaced(
        unsure | (unreached & unseen & ~inside), ceiling.as_upper_bounds(floor)
    )


def _probit_variance(share: Floats, size: Floats | int) -> Floats:
    variance: Floats = share * (1 - share) / (size * normal_density(special.ndtri(share)) ** 2)
    return variance


def _second_level(method: str, rng: np.random.Generator, job: tuple[Survey, int]) -> Floats:
    """Return z0 and the acceleration, each followed by its variance."""
    survey, replicates = job
    side, sampler = survey.side, survey.side.problem.sampler
    points = side.bisect(rng, sampler.centre, np.array(survey.examples))
    hits, sizes = np.array([side.count(rng, 1, replicates // len(points), p) for p in points]).T
    if not (0 < hits.sum() < sizes.sum() and enough_answers(sizes.sum(), replicates)):
        return np.full(4, np.nan)
    share = hits.sum() / sizes.sum()
    variance = _probit_variance(share, sizes.sum())
    if len(points) > 1:
        between = np.var(hits - share * sizes, ddof=1) * len(points) / sizes.sum() ** 2
        variance = np.maximum(variance, between / normal_density(special.ndtri(share)) ** 2)
    if method == "points":
        acceleration = _acceleration_of_points(sampler, points)
    else:
        acceleration = _acceleration_of_groups(survey)
    return np.array([-special.ndtri(share), variance, *acceleration])


def _acceleration_of_points(sampler: Sampler, points: Floats) -> tuple[float, float]:
    """The recipe of the paper. One replicate's direction is mostly noise, which biases it."""
    directions = sampler.standardise(points - sampler.centre)
    each = [sampler.coskewness(u, u) @ u / (6 * (u @ u) ** 1.5) for u in directions if u.any()]
    return (float(np.mean(each)), float(np.var(each) / len(each))) if each else (np.nan, np.nan)


def _acceleration_of_groups(survey: Survey) -> tuple[float, float]:
    """The noise in the mean directions of three independent groups cancels in their products."""
    sampler = survey.side.problem.sampler
    means = sampler.standardise(survey.sums / np.maximum(survey.sizes, 1)[:, None])
    if not sampler.coskewness(means.sum(axis=0), means.sum(axis=0)).any():
        return 0.0, 0.0
    square = np.mean([a @ b for a, b in permutations(means, 2)])
    noise = 3 / survey.sizes.sum()
    if survey.sizes.sum() < MIN_FAR_REPLICATES or square < 3 * noise * np.sqrt(means.shape[1] / 3):
        return np.nan, np.nan
    slopes = [sampler.coskewness(means[i], means[i - 1]) / (6 * square**1.5) for i in range(3)]
    return float(slopes[0] @ means[1]), float(noise * np.sum(np.square(slopes)))
