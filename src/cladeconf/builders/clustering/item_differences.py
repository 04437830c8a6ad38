"""Distances between the items of a table that add up their differences."""

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.builders.clustering.item_moments import NO_OVERLAP
from cladeconf.builders.joining import triangle_size
from cladeconf.jit import vector_kernel, vector_step

NAMES = ("manhattan", "canberra", "bray-curtis", "jaccard")
MANHATTAN, CANBERRA, BRAY_CURTIS, JACCARD = range(len(NAMES))
TINY = np.float32(1e-30)


class DifferenceDistances:
    """The distances between the columns of a table with a row for each unit."""

    def __init__(self, values: Floats, name: str) -> None:
        self.kind = NAMES.index(name)
        present = ~np.isnan(values)
        if self.kind == JACCARD:
            values = values != 0
        # Taking out each unit's value nearest to 0 keeps the digits that a large mean would cost.
        nearest = np.where(present, np.abs(values), np.inf).argmin(axis=1)
        self.origins = np.nan_to_num(values[np.arange(len(values)), nearest]).astype(np.float64)
        self.values = np.ascontiguousarray(np.where(present, values - self.origins[:, None], 0).T)
        self.present = np.ascontiguousarray(present.T)
        self.seconds = 4e-11 * values.size * values.shape[1]

    def __call__(self, weights: Floats, *, exact: bool = False) -> tuple[Floats, int]:
        """Return the distances of each row of weights, and how many of them were undefined."""
        shape = len(weights), triangle_size(len(self.values))
        distances = np.empty(shape, np.float64 if exact else np.float32)
        _distances(self.values, self.origins, self.present, weights, self.kind, distances)
        return distances, int(np.count_nonzero(distances == NO_OVERLAP))

    @property
    def width(self) -> int | None:
        """How many sums over the units give a replicate's distances, if none is missing."""
        n_parts = 1 if self.kind == MANHATTAN else 2
        return n_parts * triangle_size(len(self.values)) + 1 if self.present.all() else None

    def unit_sums(self) -> Floats:
        """Return a row for each unit: each pair's numerator, any denominators, and a 1."""
        rows = np.ones((len(self.origins), self.width or 0), np.float32)
        _unit_sums(self.values, self.origins, self.kind, rows)
        return rows

    def of_sums(self, sums: Floats) -> tuple[Floats, int]:
        """Return what a call does, for weighted sums of those rows."""
        distances = np.empty((len(sums), triangle_size(len(self.values))), np.float32)
        _of_sums(sums, self.kind, distances)
        return distances, 0


@vector_kernel
def _unit_sums(values: Floats, origins: Floats, kind: int, rows: Floats) -> None:
    n_pairs, one = len(values) * (len(values) - 1) // 2, np.ones(1)
    for unit in range(len(rows)):
        column, row, pair = values[:, unit].copy(), rows[unit], 0
        for i in range(len(values)):
            for j in range(i):
                row[pair], below = _sums(column[i : i + 1], column[j:], origins[unit:], one, kind)
                if kind != MANHATTAN:
                    row[n_pairs + pair] = below
                pair += 1


@vector_kernel
def _of_sums(sums: Floats, kind: int, out: Floats) -> None:
    for replicate in range(len(sums)):
        above, total = sums[replicate], sums[replicate, -1]
        below = above[out.shape[1] * (kind != MANHATTAN) :]
        for pair in range(out.shape[1]):
            out[replicate, pair] = _ratio(above[pair], below[pair], kind, total, total)


@vector_kernel
def _distances(
    values: Floats, origins: Floats, present: Floats, weights: Floats, kind: int, out: Floats
) -> None:
    n, n_units = values.shape
    sample, mask = np.empty((n, n_units), out.dtype), np.empty((n, n_units), out.dtype)
    offsets, weight = np.empty(n_units, out.dtype), np.empty(n_units, out.dtype)
    shared = np.empty(n_units, out.dtype)
    gappy = np.empty(n, dtype=np.bool_)
    for replicate in range(len(weights)):
        drawn = np.flatnonzero(weights[replicate] > 0).astype(np.uint32)
        size, total = len(drawn), 0.0
        for k in range(size):
            offsets[k] = origins[drawn[k]]
            weight[k] = weights[replicate, drawn[k]]
            total += weight[k]
        for i in range(n):
            gappy[i] = False
            for k in range(size):
                sample[i, k], mask[i, k] = values[i, drawn[k]], present[i, drawn[k]]
                gappy[i] |= not present[i, drawn[k]]
        for i in range(n):
            for j in range(i):
                used, overlap = weight, total
                if gappy[i] or gappy[j]:
                    used, overlap = shared, _overlap(weight[:size], mask[i], mask[j], shared)
                above, below = _sums(sample[i, :size], sample[j], offsets, used, kind)
                distance = _ratio(above, below, kind, total, overlap)
                out[replicate, i * (i - 1) // 2 + j] = distance if overlap > 0 else NO_OVERLAP


@vector_step
def _overlap(weight: Floats, first: Floats, second: Floats, shared: Floats) -> float:
    total = weight[0] - weight[0]
    for k in range(len(weight)):
        shared[k] = weight[k] * first[k] * second[k]
        total += shared[k]
    return float(total)


@vector_step
def _sums(x: Floats, y: Floats, offsets: Floats, weight: Floats, kind: int) -> tuple[float, float]:
    """Return the numerator of a distance, and its denominator if it has one."""
    zero = x[0] - x[0]
    above = below = zero
    if kind == MANHATTAN:
        for k in range(len(x)):
            above += weight[k] * abs(x[k] - y[k])
    elif kind == CANBERRA:
        for k in range(len(x)):
            size = abs(x[k] + offsets[k]) + abs(y[k] + offsets[k])
            above += weight[k] * abs(x[k] - y[k]) / max(size, TINY)
            below += weight[k] if size > 0 else zero
    else:
        for k in range(len(x)):
            above += weight[k] * abs(x[k] - y[k])
            below += weight[k] * ((x[k] + offsets[k]) + (y[k] + offsets[k]))
    return above, below


@vector_step
def _ratio(above: float, below: float, kind: int, total: float, overlap: float) -> float:
    """Sums over fewer units are scaled up to all of them, as in R."""
    if kind <= CANBERRA:
        return above * total / max(overlap if kind == MANHATTAN else below, 1e-30)
    return above / max((above + below) / 2 if kind == JACCARD else below, 1e-30)
