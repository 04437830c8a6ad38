"""The double bootstrap: DBP and DAU (Shimodaira 2014).

DBP_s is the chance that data drawn at the nearest point of the boundary have a BP, at the inner
scale s, as small as the observed one. DAU extrapolates its z to s = -1. This module holds what
the two ways of computing it share.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from cladeconf.arrays import Bools, Floats
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import UPPER, Estimates, normal_density

INNER_SCALES = np.array([0.5, 1.0, 1.5])
# z(1) - 2 z'(1), with the secant for the derivative.
CONTRASTS = {"dbp": np.array([0.0, 1.0, 0.0]), "dau": np.array([2.0, 1.0, -2.0])}
FLOOR = 1e-4
STEEPEST_SECANT = 0.3
SURE_ERRORS = 4


InnerSums = Callable[[Bools, int, int], Floats]
"""Given the (scales, points) still open and a range of inner draws, return their sums and sums of
squares, of shape (2, scales, points)."""


def outer_replicates(replicates: int, share: float, n_batches: int) -> int:
    """Return the outer replicates of one batch."""
    return max(50, round(replicates * share / n_batches))


def compare_with_data(
    inner_sums: InnerSums, n_points: int, observed: Floats, first: int, most: int
) -> tuple[Floats, Floats]:
    """Estimate the BP of outer points, each only until it clearly differs from the data's.

    ``observed`` holds the mean and the mean square of one inner draw around the data, at each
    scale. Return each point's excess over that mean and its number of draws, by scale and point.
    """
    threshold, variance = observed[0, :, None], (observed[1] - observed[0] ** 2)[:, None]
    totals = np.zeros((2, len(threshold), n_points))
    undecided = np.ones(totals.shape[1:], dtype=bool)
    draws = np.zeros(undecided.shape)
    start, stop = 0, first
    while start < most and undecided.any():
        totals += undecided * inner_sums(undecided, start, stop)
        draws[undecided] = stop
        means, squares = totals / draws
        spread = np.maximum(squares - means**2, variance)
        undecided &= (means - threshold) ** 2 <= SURE_ERRORS**2 * spread / stop
        start, stop = stop, min(2 * stop, most)
    return totals[0] / draws - threshold, draws


def double_estimates(batches: Sequence[Floats], n_batches: int) -> dict[str, Estimates]:
    """Return DBP and DAU from each hypothesis's DBP_s, of shape (batches, scales).

    A hypothesis with no batches was found to be far below the floor.
    """
    shares = np.zeros((len(batches), n_batches, len(INNER_SCALES)))
    for row, values in zip(shares, batches, strict=True):
        if len(values):
            row[:] = values
    mean = shares.mean(axis=1)
    usable = (mean > 0) & (mean < 1)
    z = -special.ndtri(np.where(usable, mean, 0.5))
    changes = np.where(usable[:, None], shares - mean[:, None], 0) / normal_density(z)[:, None]
    hopeless = mean[:, 1] < FLOOR
    results = {}
    for name, contrast in CONTRASTS.items():
        value = z @ contrast
        se = np.std(changes @ contrast, axis=1, ddof=1) / np.sqrt(n_batches)
        estimates = Estimates.from_z(value, se, FLOOR)
        if name == "dau":
            estimates = estimates.noting(
                Caveat.DAU_UNSTABLE, np.abs(z[:, 2] - z[:, 0]) > STEEPEST_SECANT
            )
        lacking = ~usable[:, contrast != 0].all(axis=1)
        estimates = estimates.replaced(lacking, Estimates.missing(len(z), Caveat.ONE_SIDED))
        results[name] = estimates.replaced(
            hopeless, Estimates.of(np.full(len(z), FLOOR), FLOOR / 2, UPPER)
        )
    return results
