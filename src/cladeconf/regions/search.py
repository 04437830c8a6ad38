"""Finds the nearest point of a set that is known only by a test of membership.

An evolution strategy keeps the nearest members found so far, and tries new points that vary as
those do. It needs no gradient, so it also finds corners.
"""

from collections.abc import Callable

import numpy as np

from cladeconf.arrays import Bools, Floats

REACH = 1024
SEED_TRIALS = 4096
MAX_ROUNDS = 2000


def nearest_members(
    contains: Callable[[Floats], Bools], rng: np.random.Generator, points: Floats
) -> Floats:
    """Return the member nearest to each point, or NaN if none is found within reach.

    A single point is the data, and is worth a wider search and more digits than a replicate.
    """
    single, dimension = len(points) == 1, points.shape[1]
    n_kept, tolerance = (4 * dimension + 60, 1e-11) if single else (2 * dimension + 8, 5e-4)
    seeds = _some_members(contains, rng, points.mean(axis=0), n_kept)
    if not len(seeds):
        return np.full_like(points, np.nan)
    squares = np.sum(seeds**2, axis=1) - 2 * points @ seeds.T
    steps = seeds[np.argsort(squares, axis=1)[:, :n_kept]] - points[:, None]
    lengths = np.linalg.norm(steps, axis=2)
    active = np.arange(len(points))
    for _ in range(MAX_ROUNDS):
        trials = _vary(rng, steps[active])
        # Each trial is set at a distance that would be a gain, so only its direction is chance.
        least, most = lengths[active, :1], lengths[active, -1:]
        gains = rng.exponential(size=trials.shape[1]) ** 2
        trial_lengths = most * np.exp(gains * np.log(least / most))
        trials *= (trial_lengths / np.sqrt(np.einsum("ijk,ijk->ij", trials, trials)))[..., None]
        found = contains((points[active, None] + trials).reshape(-1, dimension))
        pooled = np.hstack(
            [lengths[active], np.where(found.reshape(len(active), -1), trial_lengths, np.inf)]
        )
        rows, best = np.arange(len(active))[:, None], np.argsort(pooled, axis=1)[:, :n_kept]
        steps[active] = np.hstack([steps[active], trials])[rows, best]
        lengths[active] = pooled[rows, best]
        active = active[lengths[active, -1] - lengths[active, 0] > tolerance]
        if not len(active):
            break
    nearest: Floats = points + steps[:, 0]
    return nearest


def _some_members(
    contains: Callable[[Floats], Bools], rng: np.random.Generator, centre: Floats, wanted: int
) -> Floats:
    """Look ever farther from a centre, then ever closer around what was found."""
    found: Floats = np.empty((0, len(centre)))

    def look(around: Floats, spread: float) -> Floats:
        trials = around + spread * rng.standard_normal((SEED_TRIALS, len(centre)))
        return np.vstack([found, trials[contains(trials)]])

    spread = 0.25
    while len(found) < wanted and spread < REACH:
        spread *= 2**0.5
        found = look(centre, spread)
    while 0 < len(found) < wanted and spread > 1e-9:
        spread /= 2
        found = look(found[0], spread)
    return (
        found[rng.permutation(max(len(found), wanted))[:1024] % len(found)] if len(found) else found
    )


def _vary(rng: np.random.Generator, steps: Floats) -> Floats:
    """Return new steps near the kept ones, of shape (points, trials, dimension)."""
    _, n_kept, dimension = steps.shape
    n_trials = 4 * n_kept
    deviations = steps - steps.mean(axis=1, keepdims=True)
    sizes = np.exp(rng.uniform(np.log(0.2), np.log(3), size=(n_trials, 1)))
    mixing = sizes * rng.standard_normal((n_trials, n_kept)) / np.sqrt(n_kept)
    trials = steps[:, rng.integers(n_kept, size=n_trials)] + mixing @ deviations
    # Some trials vary in every direction, lest the kept points flatten too soon.
    spread = np.sqrt(np.mean(deviations**2, axis=(1, 2), keepdims=True))
    trials[:, :n_kept] += spread * sizes[:n_kept] * rng.standard_normal((n_kept, dimension)) / 3
    varied: Floats = trials
    return varied
