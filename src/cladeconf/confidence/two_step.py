"""The two-step multiscale bootstrap (Shimodaira 2004), which allows for skewness.

A replicate at scale s1 is resampled once more at scale s2. With s = s1 + s2 and k = s1 s2 / s^2,

    sqrt(s) z(BP) = b0 + b1 s + A k (b0^2 - s),    and the p-value has z = b0 - b1 + A b0^2.
"""

from functools import partial

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.caveats import MIN_HITS, MIN_SAMPLE_SIZE, Caveat
from cladeconf.confidence import probit
from cladeconf.confidence.estimates import Estimates, binomial_bound
from cladeconf.confidence.probit import Counts
from cladeconf.execution.runner import Runner, block_sizes
from cladeconf.execution.stages import Stage
from cladeconf.resampling.problem import Problem, Tally, add_up, enough_answers

FIRST_SCALES = 10 / np.array([3, 6, 10, 15, 21])
SECOND_SCALES = 10 / np.array([6, 15])
NO_RIDGE = np.zeros(3)


def two_step(problem: Problem, replicates: int, runner: Runner) -> Estimates:
    """Return the two-step p-value of each hypothesis."""
    sampler = problem.sampler
    firsts, seconds = (
        sampler.realise_all(scales, MIN_SAMPLE_SIZE) for scales in (FIRST_SCALES, SECOND_SCALES)
    )
    cells = np.array([(first, second) for first in firsts for second in (0, *seconds)])
    sizes = block_sizes(replicates, problem.batch_size)
    tallies = add_up(runner.map(Stage.TWO_STEP, partial(_block, problem, cells), sizes))
    if not all(enough_answers(tally.size, replicates) for tally in tallies):
        return Estimates.missing(len(tallies[0].hits), Caveat.FAILS_IN_TWO_STEPS)
    return fit_two_step(cells, Counts.of(tallies))


def _block(problem: Problem, cells: Floats, rng: np.random.Generator, count: int) -> list[Tally]:
    tallies = []
    for first, second in cells:
        points = problem.sampler.draw(rng, first, count)
        if second:
            points = problem.sampler.draw(rng, second, count, points)
        tallies.append(problem.tally_points(rng, points))
    return tallies


def fit_two_step(cells: Floats, counts: Counts) -> Estimates:
    """Fit counts at pairs of scales, the second being 0 for one step, by Gauss-Newton steps."""
    scale = cells.sum(axis=1)
    kappa, root = cells.prod(axis=1) / scale**2, np.sqrt(scale)
    ample = np.minimum(counts.hits, counts.misses) >= MIN_HITS
    usable = (ample[:, kappa == 0].sum(axis=1) >= 2) & (ample[:, kappa > 0].sum(axis=1) >= 2)
    counts = Counts(np.where(usable[:, None], counts.hits, counts.sizes / 2), counts.sizes)

    parameters: Floats = np.zeros((len(usable), 3))
    for _ in range(50):
        b0, _b1, skew = parameters.T[:, :, None]
        columns = np.broadcast_arrays(1 + 2 * skew * b0 * kappa, scale, kappa * (b0**2 - scale))
        design = np.stack(columns, axis=-1) / root[:, None]
        offset = -2 * skew * b0**2 * kappa / root
        previous = parameters
        parameters, _ = probit.maximum_likelihood(design, counts, NO_RIDGE, offset=offset)
        if np.abs(parameters - previous).max() < 1e-6:
            break

    weights = counts.information(probit.predict(design, parameters) + offset)
    covariance = np.linalg.inv(probit.normal_matrix(design, weights, NO_RIDGE))
    b0, b1, skew = parameters.T
    z = b0 - b1 + skew * b0**2
    gradient = np.column_stack([1 + 2 * skew * b0, -np.ones_like(z), b0**2])
    se = np.sqrt(np.einsum("hi,hij,hj->h", gradient, covariance, gradient))
    estimates = Estimates.from_z(z, se, binomial_bound(0, counts.sizes.max()))
    return estimates.replaced(~usable, Estimates.missing(len(z), Caveat.TOO_SPARSE))
