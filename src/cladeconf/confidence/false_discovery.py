"""Q-values (Benjamini & Hochberg 1995), also for p-values of which only bounds are known."""

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.confidence.estimates import LOWER, UPPER, Estimates


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Return, for each test, the lowest false discovery rate at which it is rejected."""
    order = np.argsort(p_values)
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(q_values, 1)


def q_values(least: Floats, most: Floats) -> Estimates:
    """Return the q-values of p-values that each lie in a range.

    No q-value falls when a p-value rises, so the two ends of the ranges bound them all. One that is
    not settled is given by its upper bound, unless that is 1.
    """
    low, high = benjamini_hochberg(least), benjamini_hochberg(most)
    found = Estimates.of(high).replaced(low < high, Estimates.of(high, status=UPPER))
    return found.replaced((low < 1) & (least > 0) & (high == 1), Estimates.of(low, status=LOWER))
