"""Q-values (Benjamini & Hochberg 1995), also for p-values of which only bounds are known."""

from cladeconf.arrays import Floats
from cladeconf.confidence.estimates import LOWER, UPPER, Estimates


def q_values(least: Floats, most: Floats) -> Estimates:
    """Return the q-values of p-values that each lie in a range.

    No q-value falls when a p-value rises, so the two ends of the ranges bound them all. One that is
    not settled is given by its upper bound, unless that is 1.
    """
    from scipy.stats import false_discovery_control  # Slow to load, and workers do not need it.

    low, high = false_discovery_control(least), false_discovery_control(most)
    found = Estimates.of(high).replaced(low < high, Estimates.of(high, status=UPPER))
    return found.replaced((low < 1) & (least > 0) & (high == 1), Estimates.of(low, status=LOWER))
