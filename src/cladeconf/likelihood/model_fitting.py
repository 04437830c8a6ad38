"""Fits the model's parameters, of all parts at once, in turn with the branch lengths.

The sum of the squares of the sites' gradients stands in for the Hessian (Berndt, Hall, Hall &
Hausman 1974), so a step like Newton's costs one pass over the tree for each parameter.
"""

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.likelihood.engine import MOST_ROUNDS, Engine
from cladeconf.likelihood.parameters import Spectra

NUDGE = 1e-5
LARGEST_STEP = 2.0
MOST_TRIALS = 6


def fit_model(engine: Engine, tolerance: float) -> None:
    """Fit the parameters and the lengths, until a round of both gains less than a tolerance."""
    if engine.values.size == 1:
        engine.smooth(tolerance)
        return
    lnl, gain = engine.smooth(tolerance, rounds=2), np.inf
    for _ in range(MOST_ROUNDS):
        _improve(engine, tolerance)
        reached = engine.smooth(max(tolerance, gain / 10), rounds=3)
        lnl, gain = reached, reached - lnl
        if gain < tolerance:
            break


def _improve(engine: Engine, tolerance: float) -> None:
    parameters, start = engine.data.parameters, engine.values

    def by_part(lanes: Floats) -> Floats:
        sums: Floats = np.add.reduceat(lanes * engine.weights, engine.part_starts, axis=-1)
        return sums

    lanes = engine.lanes()
    slopes = np.empty((start.shape[1], len(lanes)))
    nudged = parameters.spectra(start + NUDGE * np.eye(len(slopes))[:, None])
    for column, spectra in enumerate(zip(*nudged, strict=True)):
        engine.set_spectra(Spectra(*spectra))
        slopes[column] = (engine.lanes() - lanes) / NUDGE
    gradient = by_part(slopes).T
    information = np.array([by_part(slopes * row) for row in slopes]).T
    held = np.where(gradient > 0, start >= parameters.upper, start <= parameters.lower)
    # The damping bounds the step along a flat direction, and vanishes at the optimum.
    damping = np.where(held, 1e12, np.abs(gradient) / LARGEST_STEP + 1e-6)
    information += damping[:, None] * np.eye(len(slopes))
    step = np.linalg.solve(information, gradient[..., None])[..., 0]
    promised = np.sum(step * gradient, axis=1)

    before = by_part(lanes)
    best, best_gain, size = start.copy(), np.zeros(len(start)), np.ones(len(start))
    for _ in range(MOST_TRIALS):
        trial = np.clip(start + size[:, None] * step, parameters.lower, parameters.upper)
        engine.set_values(trial)
        gain = by_part(engine.lanes()) - before
        best[gain > best_gain] = trial[gain > best_gain]
        best_gain = np.fmax(gain, best_gain)
        # The top of the parabola with this gain, and the known slope at the start.
        bend = np.fmax(promised * size - gain, promised * size / 6) + 1e-300
        size = size * np.maximum(promised * size / (2 * bend), 0.1)
        if (
            np.maximum(promised * size / 2 - best_gain, 0).sum()
            < max(tolerance, best_gain.sum()) / 10
        ):
            break

    # The parts' mean speed is kept at 1, so that a length is in changes per site.
    mean_speed = np.average(np.exp(best[:, 0]), weights=by_part(np.ones(len(lanes))))
    best[:, 0] -= np.log(mean_speed)
    engine.set_values(best)
    engine.stretch(mean_speed)
