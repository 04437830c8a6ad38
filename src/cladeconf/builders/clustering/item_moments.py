"""Distances between the items of a table that follow from their means, variances and covariances.

Each replicate costs one symmetric matrix product over the units that it drew. Columns are centred
on the replicate's own means first, and missing values are sparse corrections to the sums.
"""

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.builders.joining import triangle_size
from cladeconf.jit import kernel, vector_kernel, vector_step

NAMES = ("correlation", "abscor", "uncentered", "euclidean", "spearman")
CORRELATION, ABSOLUTE, UNCENTRED, EUCLIDEAN, SPEARMAN = range(len(NAMES))
NO_OVERLAP = -1.0


class MomentDistances:
    """The distances between the columns of a table with a row for each unit."""

    def __init__(self, values: Floats, name: str) -> None:
        self.kind = NAMES.index(name)
        self.present = np.ascontiguousarray(~np.isnan(values))
        self.origins = np.nanmedian(values, axis=0)
        self.values = np.ascontiguousarray(np.where(self.present, values - self.origins, 0))
        items, units = np.nonzero(~self.present.T)
        self.gaps, self.gap_starts = (
            units.copy(),
            np.searchsorted(items, range(values.shape[1] + 1)),
        )
        self.seconds = 1e-11 * values.size * values.shape[1]
        if self.kind == SPEARMAN:
            self.orders = np.ascontiguousarray(np.argsort(values.T, axis=1))
            self.sorted = np.take_along_axis(values.T, self.orders, axis=1)
            self.seconds *= 200 if len(self.gaps) else 3
        self.dtype: type[np.floating] = np.float64
        # Single precision is twice as fast, and ample unless some items are nearly collinear.
        if self.kind != SPEARMAN:
            nearest = self._distances(np.ones((1, len(values))), ABSOLUTE, np.float64)[0]
            if not np.any((nearest > 0) & (nearest < 1e-3)):
                self.dtype = np.float32

    def __call__(self, weights: Floats, *, exact: bool = False) -> tuple[Floats, int]:
        """Return the distances of each row of weights, and how many of them were undefined."""
        return self._distances(weights, self.kind, np.float64 if exact else self.dtype)

    @property
    def width(self) -> int | None:
        """How many sums over the units give a replicate's distances, if single precision does."""
        n = self.values.shape[1]
        return None if len(self.gaps) or self.dtype is np.float64 else triangle_size(n + 2)

    def unit_sums(self) -> Floats:
        """Return a row for each unit: the products of its values, with a 1 after them."""
        padded = np.column_stack([self.values, np.ones(len(self.values))]).astype(np.float32)
        later, earlier = np.tril_indices(padded.shape[1])
        return padded.take(later, axis=1) * padded.take(earlier, axis=1)

    def of_sums(self, sums: Floats) -> tuple[Floats, int]:
        """Return what a call does, for weighted sums of those rows."""
        distances = np.empty((len(sums), triangle_size(len(self.origins))), np.float32)
        return distances, _of_sums(sums, self.origins, self.kind, distances)

    def _distances(
        self, weights: Floats, kind: int, dtype: type[np.floating]
    ) -> tuple[Floats, int]:
        n = self.values.shape[1]
        distances, undefined = np.empty((len(weights), triangle_size(n)), dtype), 0
        if kind == SPEARMAN and len(self.gaps):
            return distances, _pairwise_spearman(
                weights, self.orders, self.sorted, self.present.T.copy(), distances
            )
        sample, values, origins = np.empty(self.values.shape, dtype), self.values, self.origins
        sums = np.empty((n if len(self.gaps) else 1, 3, n))
        means = np.empty(n)
        for row, total, out in zip(weights, weights.sum(axis=1), distances, strict=True):
            if kind == SPEARMAN:
                values = _ranks(row, self.orders, self.sorted)
                origins = self.origins + row @ self.values / total
            _pairwise_sums(values, self.present, self.gaps, self.gap_starts, row, sums)
            drawn = sample[: _gather(values, self.present, row, sums, means, sample)]
            undefined += _finish(drawn.T @ drawn, sums, means, origins, kind, total, out)
        return distances, undefined


@vector_kernel
def _pairwise_sums(
    values: Floats, present: Bools, gaps: Ints, starts: Ints, weights: Floats, sums: Floats
) -> None:
    """Fill row j with each item's weight, sum and sum of squares where item j is present too.

    Item j lacks the units in ``gaps`` from ``starts[j]`` on. Without gaps all rows would be the
    same, and there is only one.
    """
    drawn, factors = np.zeros(len(values) + 4, dtype=np.uint32), np.zeros(len(values) + 4)
    own = np.zeros(sums.shape[1:])
    _add_units(values, present, np.arange(len(values)), weights, 1.0, drawn, factors, own)
    for j in range(len(sums)):
        for part in range(3):
            for i in range(values.shape[1]):
                sums[j, part, i] = own[part, i]
        lacking = gaps[starts[j] : starts[j + 1]]
        _add_units(values, present, lacking, weights, -1.0, drawn, factors, sums[j])


@vector_step
def _add_units(
    values: Floats,
    present: Bools,
    units: Ints,
    weights: Floats,
    sign: float,
    drawn: Ints,
    factors: Floats,
    sums: Floats,
) -> None:
    """Add four units at a time, because storing the sums costs more than working them out."""
    size = 0
    for unit in units:
        drawn[size], factors[size] = unit, sign * weights[unit]
        size += weights[unit] > 0
    factors[size : size + 4] = 0
    for k in range(0, size, 4):
        four = drawn[k], drawn[k + 1], drawn[k + 2], drawn[k + 3]
        theirs = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
        for i in range(values.shape[1]):
            count = total = squares = 0.0
            for place in range(4):
                value, weight = values[four[place], i], theirs[place]
                count += weight * present[four[place], i]
                total += weight * value
                squares += weight * value * value
            sums[0, i] += count
            sums[1, i] += total
            sums[2, i] += squares


@vector_kernel
def _gather(
    values: Floats, present: Bools, weights: Floats, sums: Floats, means: Floats, sample: Floats
) -> int:
    """Fill in the means, and the centred, weighted rows that were drawn. Return their number."""
    size = 0
    for i in range(len(means)):
        means[i] = sums[i % len(sums), 1, i] / max(sums[i % len(sums), 0, i], 1e-9)
    for unit in range(len(values)):
        if weights[unit] > 0:
            _centre(values[unit], means, present[unit], np.sqrt(weights[unit]), sample[size])
            size += 1
    return size


@vector_step
def _centre(row: Floats, means: Floats, present: Bools, root: float, out: Floats) -> None:
    for i in range(len(row)):
        out[i] = root * (row[i] - means[i]) * present[i]


@vector_kernel
def _of_sums(rows: Floats, origins: Floats, kind: int, out: Floats) -> int:
    n, undefined = len(origins), 0
    products, sums, means = np.empty((n, n), out.dtype), np.empty((1, 3, n)), np.empty(n)
    for replicate in range(len(rows)):
        row = rows[replicate]
        totals, total = row[n * (n + 1) // 2 :], np.float64(row[-1])
        for i in range(n):
            own, means[i] = row[i * (i + 1) // 2 :], totals[i] / total
            sums[0, 0, i], sums[0, 1, i], sums[0, 2, i] = total, totals[i], own[i]
            for j in range(i):
                products[i, j] = own[j] - means[i] * totals[j]
        undefined += _finish(products, sums, means, origins, kind, total, out[replicate])
    return undefined


@vector_kernel
def _finish(
    products: Floats,
    sums: Floats,
    means: Floats,
    origins: Floats,
    kind: int,
    total: float,
    out: Floats,
) -> int:
    n, complete, undefined = len(means), len(sums) == 1, 0
    rounding = 4e-6 if out.itemsize == 4 else 1e-13
    first, second = np.empty((3, n)), np.empty((3, n))
    floors = np.empty(n)
    for i in range(n):
        floors[i] = 1e-12 * sums[i % len(sums), 2, i]
    if complete and kind not in (EUCLIDEAN, UNCENTRED):
        spreads = sums[0, 2] - sums[0, 1] * means
        if np.all(spreads > floors):
            _correlations(products, 1 / np.sqrt(spreads), kind == ABSOLUTE, rounding, out)
            return 0
    for i in range(1, n):
        for part in range(3):
            for j in range(i):
                first[part, j] = sums[0 if complete else j, part, i]
                second[part, j] = sums[0 if complete else i, part, j]
        row = out[i * (i - 1) // 2 :]
        for j in range(i):
            shared = max(first[0, j], 1e-9 * total)
            x, y = first[1, j] / shared, second[1, j] / shared
            xx, yy = first[2, j] - first[1, j] * x, second[2, j] - second[1, j] * y
            xx, yy = xx * (xx > floors[i]), yy * (yy > floors[j])
            xy = (products[i, j] - shared * (x - means[i]) * (y - means[j])) * (xx * yy > 0)
            gap = (origins[i] - origins[j]) + (x - y)
            same = abs(gap) <= 1e-12 * (abs(origins[i]) + abs(x) + abs(y))
            x, y = x + origins[i], y + origins[j]
            overlap = shared > 1e-8 * total
            if kind == EUCLIDEAN:
                spread = xx + yy - 2 * xy
                square = spread * (spread > rounding * (xx + yy)) + shared * gap * gap * (not same)
                row[j], defined = (
                    np.sqrt(square * total / shared) if overlap else NO_OVERLAP,
                    overlap,
                )
            elif kind == UNCENTRED:
                row[j], defined = _uncentred(shared, x, y, xx, yy, xy, rounding, overlap)
            else:
                defined = overlap and xx * yy > 0
                r = xy / np.sqrt(xx * yy + 1e-300)
                distance = 1 - (abs(r) if kind == ABSOLUTE else r)
                identical = overlap and xx + yy == 0 and same
                row[j] = distance * (distance > rounding) if defined else 1.0 - identical
            undefined += not defined
    return undefined


@vector_step
def _correlations(
    products: Floats, scalings: Floats, absolute: bool, rounding: float, out: Floats
) -> None:
    """The usual case, with no gap and no constant item, needs no root or division for each pair."""
    for i in range(1, len(products)):
        row, own = out[i * (i - 1) // 2 :], products[i]
        for j in range(i):
            r = own[j] * scalings[i] * scalings[j]
            distance = 1 - (abs(r) if absolute else r)
            row[j] = distance * (distance > rounding)


@vector_step
def _uncentred(
    size: float, x: float, y: float, xx: float, yy: float, xy: float, rounding: float, overlap: bool
) -> tuple[float, bool]:
    """Return 1 - cosine, in a form that keeps its digits when the means dwarf the spread."""
    first, second = xx + size * x * x, yy + size * y * y
    norm, inner = np.sqrt(first * second), xy + size * x * y
    if not overlap or norm == 0:
        return 1.0 - (overlap and first + second == 0), False
    bulk = xx * yy + size * (x * x * yy + y * y * xx)
    excess = bulk - xy * (xy + 2 * size * x * y)
    near = excess * (excess > rounding * bulk) / (norm * (norm + abs(inner)))
    return (near if inner > 0 else 1 - inner / norm), True


@vector_step
def _rank(weights: Floats, order: Ints, ordered: Floats, size: int, out: Floats) -> None:
    """Give each of the first units in order its weighted mid-rank."""
    start, below = 0, 0.0
    while start < size:
        stop, tied = start + 1, weights[order[start]]
        while stop < size and ordered[stop] == ordered[start]:
            stop, tied = stop + 1, tied + weights[order[stop]]
        for place in range(start, stop):
            out[order[place]] = below + tied / 2
        start, below = stop, below + tied


@kernel
def _ranks(weights: Floats, orders: Ints, ordered: Floats) -> Floats:
    ranks = np.empty(orders.shape)
    for item in range(len(orders)):
        _rank(weights, orders[item], ordered[item], len(weights), ranks[item])
    return ranks.T.copy()


@vector_step
def _equal(weights: Floats, orders: Ints, ordered: Floats, i: int, j: int) -> bool:
    """Say whether two items that are constant on the units of some weight have one value."""
    first = second = 0
    while weights[orders[i, first]] == 0:
        first += 1
    while weights[orders[j, second]] == 0:
        second += 1
    return bool(ordered[i, first] == ordered[j, second])


@vector_kernel
def _pairwise_spearman(
    weights: Floats, orders: Ints, ordered: Floats, present: Bools, distances: Floats
) -> int:
    """With missing values, each pair is ranked again on the units that both have."""
    n, n_units = orders.shape
    shared, first, second = np.zeros(n_units), np.zeros(n_units), np.zeros(n_units)
    sizes, undefined = present.sum(axis=1), 0
    for replicate in range(len(weights)):
        for i in range(n):
            for j in range(i):
                total = 0.0
                for unit in range(n_units):
                    shared[unit] = weights[replicate, unit] * (present[i, unit] & present[j, unit])
                    total += shared[unit]
                _rank(shared, orders[i], ordered[i], sizes[i], first)
                _rank(shared, orders[j], ordered[j], sizes[j], second)
                xx = yy = xy = 0.0
                for unit in range(n_units):
                    x, y = first[unit] - total / 2, second[unit] - total / 2
                    xx, yy, xy = (
                        xx + shared[unit] * x * x,
                        yy + shared[unit] * y * y,
                        xy + shared[unit] * x * y,
                    )
                floor = 1e-20 * total**3
                distance = (
                    1 - xy / np.sqrt(xx * yy)
                    if min(xx, yy) > floor
                    else 1.0
                    - (total > 0 and max(xx, yy) <= floor and _equal(shared, orders, ordered, i, j))
                )
                distances[replicate, i * (i - 1) // 2 + j] = distance * (distance > 1e-14)
                undefined += min(xx, yy) <= floor
    return undefined
