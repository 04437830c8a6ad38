"""Probit regression of counts, P = Phi(-design @ coefficients), for many hypotheses at once.

Leading axes run over separate regressions; the last axis of ``hits`` runs over their cells.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from cladeconf.arrays import Bools, Floats
from cladeconf.resampling.problem import Tally

LOG_SQRT_2PI = 0.5 * np.log(2 * np.pi)
MAX_STEPS = 100


@dataclass(frozen=True)
class Counts:
    """Hits out of a number of replicates, in each cell."""

    hits: Floats
    sizes: Floats

    @classmethod
    def of(cls, tallies: Sequence[Tally]) -> "Counts":
        """Make a cell of each tally."""
        sizes = np.array([tally.size for tally in tallies], dtype=np.float64)
        return cls(np.column_stack([tally.hits for tally in tallies]), sizes)

    @property
    def misses(self) -> Floats:
        return np.maximum(self.sizes - self.hits, 0)

    @property
    def informative(self) -> Bools:
        """Say which cells have both hits and misses, beyond the rounding of fractional credit."""
        return np.minimum(self.hits, self.misses) > 1e-6

    def observed_z(self) -> Floats:
        """Return the z-value of each informative cell, and 0 for the others."""
        z: Floats = -special.ndtri(np.where(self.informative, self.hits / self.sizes, 0.5))
        return z

    def information(self, z: Floats) -> Floats:
        """Return the Fisher information about z in each cell."""
        log_ratio = -(z**2) - 2 * LOG_SQRT_2PI - special.log_ndtr(z) - special.log_ndtr(-z)
        information: Floats = self.sizes * np.exp(log_ratio)
        return information

    def saturated(self) -> Floats:
        """Return the log-likelihood of a model that fits every cell."""
        terms = [special.xlogy(count, count / self.sizes) for count in (self.hits, self.misses)]
        log_likelihood: Floats = np.sum(terms[0] + terms[1], axis=-1)
        return log_likelihood


def predict(design: Floats, coefficients: Floats) -> Floats:
    """Return the linear predictor of each cell."""
    predictor: Floats = (design @ coefficients[..., None])[..., 0]
    return predictor


def normal_matrix(design: Floats, weights: Floats, ridge: Floats) -> Floats:
    """Return X'WX with the curvature of the penalty ``ridge @ coefficients**2``."""
    matrix: Floats = np.swapaxes(design, -1, -2) @ (weights[..., None] * design)
    # A trace of ridge keeps the matrix invertible when the counts do not determine a coefficient.
    matrix += np.diag(2 * ridge + 1e-9)
    return matrix


def _solve(design: Floats, weights: Floats, ridge: Floats, right: Floats) -> Floats:
    return np.linalg.solve(normal_matrix(design, weights, ridge), right[..., None])[..., 0]


def least_squares(design: Floats, counts: Counts, ridge: Floats) -> tuple[Floats, Floats]:
    """Regress the informative cells' z-values. Return the coefficients and the weighted RSS."""
    z = counts.observed_z()
    weights = counts.information(z) * counts.informative
    coefficients = _solve(design, weights, ridge, predict(np.swapaxes(design, -1, -2), weights * z))
    return coefficients, np.sum(weights * (z - predict(design, coefficients)) ** 2, axis=-1)


def maximum_likelihood(
    design: Floats,
    counts: Counts,
    ridge: Floats,
    start: Floats | None = None,
    offset: Floats | float = 0.0,
) -> tuple[Floats, Floats]:
    """Fit all cells by Newton's method with step halving. Return coefficients and deviance."""
    hits, misses = counts.hits, counts.misses

    def evaluate(coefficients: Floats) -> tuple[Floats, Floats, Floats]:
        z = predict(design, coefficients) + offset
        log_hit, log_miss = special.log_ndtr(-z), special.log_ndtr(z)
        loss = coefficients**2 @ ridge - np.sum(hits * log_hit + misses * log_miss, axis=-1)
        log_density = -0.5 * z**2 - LOG_SQRT_2PI
        hit_hazard, miss_hazard = np.exp(log_density - log_hit), np.exp(log_density - log_miss)
        slope = hits * hit_hazard - misses * miss_hazard
        bend = hits * hit_hazard * (hit_hazard - z) + misses * miss_hazard * (miss_hazard + z)
        gradient = predict(np.swapaxes(design, -1, -2), slope) + 2 * ridge * coefficients
        step = _solve(design, np.maximum(bend, 0), ridge, gradient)
        return loss, step, np.sum(step * gradient, axis=-1)

    coefficients = least_squares(design, counts, ridge)[0] if start is None else start
    loss, step, gain = evaluate(coefficients)
    for _ in range(MAX_STEPS):
        active = gain > 1e-9 + 1e-13 * loss
        if not active.any():
            break
        trial = coefficients - step
        trial_loss, trial_step, trial_gain = evaluate(trial)
        better = active & (trial_loss <= loss)
        coefficients = np.where(better[..., None], trial, coefficients)
        step = np.where(better[..., None], trial_step, step / 2)
        loss, gain = np.where(better, trial_loss, loss), np.where(better, trial_gain, gain / 2)
    return coefficients, 2 * (loss - coefficients**2 @ ridge + counts.saturated())
