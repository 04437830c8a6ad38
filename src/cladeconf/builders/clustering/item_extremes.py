"""The largest difference between two items of a table, which a few units nearly always settle."""

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.builders.clustering.item_moments import NO_OVERLAP
from cladeconf.builders.joining import triangle_size
from cladeconf.jit import kernel

MOST_LEADING, MOST_HELD = 64, 2**24


class MaximumDistances:
    """Keeps, for each pair of columns, the units at which they differ most."""

    def __init__(self, values: Floats) -> None:
        self.values = items = np.ascontiguousarray(values.T, dtype=np.float64)
        n_pairs = triangle_size(len(items))
        size = int(np.clip(MOST_HELD // n_pairs, 1, min(MOST_LEADING, len(values))))
        self.leading = np.empty((n_pairs, size), dtype=np.int32)
        for i in range(1, len(items)):
            # NaN, where either value is missing, sorts last.
            gaps = -np.abs(items[:i] - items[i])
            units = np.argpartition(gaps, size - 1, axis=1)[:, :size]
            order = np.argsort(np.take_along_axis(gaps, units, axis=1), axis=1)
            self.leading[triangle_size(i) :][:i] = np.take_along_axis(units, order, axis=1)
        self.seconds = n_pairs * (1e-8 + 1e-9 * len(values) * 0.7**size)

    def __call__(self, weights: Floats, *, exact: bool = False) -> tuple[Floats, int]:
        """Return the distances of each row of weights, and how many of them were undefined."""
        distances = np.empty((len(weights), len(self.leading)), np.float64 if exact else np.float32)
        _distances(self.values, self.leading, weights, distances)
        return distances, int(np.count_nonzero(distances == NO_OVERLAP))


@kernel
def _distances(values: Floats, leading: Ints, weights: Floats, out: Floats) -> None:
    for replicate in range(len(weights)):
        weight, pair = weights[replicate], 0
        for i in range(len(values)):
            for j in range(i):
                largest = NO_OVERLAP
                for unit in leading[pair]:
                    if weight[unit] > 0:
                        largest = abs(values[i, unit] - values[j, unit])
                        break
                if not largest >= 0:
                    largest = NO_OVERLAP
                    for other in range(len(weight)):
                        gap = abs(values[i, other] - values[j, other])
                        largest = gap if gap > largest and weight[other] > 0 else largest
                out[replicate, pair], pair = largest, pair + 1
