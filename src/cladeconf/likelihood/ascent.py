"""Maximises a function within bounds by L-BFGS (Nocedal 1980), from a guess of its curvature.

The guess is renewed at every point. SciPy's L-BFGS-B takes none, and needs several times the steps.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Bools, Floats
from cladeconf.jit import kernel

LARGEST_STEP = 2.0
# What is left to gain is taken to be at most so many times what a step promises.
HOPE = 4.0
MEMORY, MOST_STEPS, MOST_TRIALS = 24, 2000, 8


class Point(NamedTuple):
    """A value with its gradient. ``divide`` divides the free entries of a vector by the guess."""

    value: float
    gradient: Floats
    divide: Callable[[Floats, Bools], Floats]


@kernel
def _backward(steps: Floats, changes: Floats, free: Bools, vector: Floats) -> tuple[Floats, Floats]:
    """Do the first loop of the recursion in place. Return each pair's curvature and coefficient."""
    curvatures, coefficients = np.zeros(len(steps)), np.zeros(len(steps))
    for pair in range(len(steps) - 1, -1, -1):
        along = 0.0
        for place in range(len(vector)):
            curvatures[pair] += steps[pair, place] * changes[pair, place] * free[place]
            along += steps[pair, place] * vector[place]
        if curvatures[pair] > 0:
            coefficients[pair] = along / curvatures[pair]
            for place in range(len(vector)):
                vector[place] -= coefficients[pair] * changes[pair, place] * free[place]
    return curvatures, coefficients


@kernel
def _forward(
    steps: Floats, changes: Floats, free: Bools, vector: Floats, curvatures: Floats, earlier: Floats
) -> None:
    for pair in range(len(steps)):
        if curvatures[pair] > 0:
            along = 0.0
            for place in range(len(vector)):
                along += changes[pair, place] * vector[place]
            coefficient = earlier[pair] - along / curvatures[pair]
            for place in range(len(vector)):
                vector[place] += coefficient * steps[pair, place] * free[place]


def ascend(
    measure: Callable[[Floats], Point],
    bounds: tuple[Floats, Floats],
    tolerance: float,
    noise: float,
    needed: float,
    start: Floats,
) -> tuple[Floats, float]:
    """Return a point from which little more is to be gained, and its value.

    Differences of the value that are within its ``noise`` are taken from the gradients instead.
    If the ``needed`` value is out of reach, it gives up, and returns the most that it hopes for.
    """
    lower, upper = bounds
    x = np.clip(start, lower, upper)
    here, gain = measure(x), 0.0
    steps = changes = np.empty((0, len(x)))
    for _ in range(MOST_STEPS):
        free = np.where(here.gradient > 0, x < upper, x > lower)
        direction = here.gradient * free
        first_loop = _backward(steps, changes, free, direction)
        direction = here.divide(direction, free)
        _forward(steps, changes, free, direction, *first_loop)
        promised = float(here.gradient @ direction)
        if max(promised, gain) < tolerance / 2:
            break
        if (hope := here.value + HOPE * (promised + gain + 1)) < needed:
            return x, hope
        direction /= max(1, np.abs(direction).max() / (2 * LARGEST_STEP))
        for _ in range(MOST_TRIALS):
            trial = np.minimum(np.maximum(x + direction, lower), upper)
            step = trial - x
            promised, there = float(here.gradient @ step), measure(trial)
            gain = there.value - here.value
            if abs(gain) < noise:
                gain = (promised + float(there.gradient @ step)) / 2
            if gain > 0 or not promised > tolerance / 100:
                break
            direction *= max(0.1, promised / (2 * (promised - gain)))
        if gain > 0:
            steps = np.concatenate([steps[1 - MEMORY :], step[None]])
            changes = np.concatenate(
                [changes[1 - MEMORY :], (here.gradient - there.gradient)[None]]
            )
            x, here = trial, there
        elif len(steps):
            steps, changes, gain = steps[:0], changes[:0], 0.0
        else:
            break
    return x, here.value
