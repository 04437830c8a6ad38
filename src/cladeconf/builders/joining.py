"""Trees from distances, by joining two nodes at a time.

Neighbour joining (Saitou & Nei 1987), BIONJ (Gascuel 1997) and the linkages of hierarchical
clustering (Lance & Williams 1967) differ only in which pair is nearest and in how the new node's
distances follow. A lower bound on each row spares most of the search for that pair.
"""

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.forest import Forest
from cladeconf.jit import larger, smaller, vector_kernel, vector_step

RULES = ("nj", "bionj", "average", "complete", "single", "ward.D", "weighted", "centroid", "median")
NJ, BIONJ, AVERAGE, COMPLETE, SINGLE, WARD, WEIGHTED, CENTROID, MEDIAN = range(len(RULES))

FAR = 1e30
TILE = 16


def triangle_size(n: int) -> int:
    """Return the number of pairs. Pair (i, j), with j < i, has the place i (i - 1) / 2 + j."""
    return n * (n - 1) // 2


def join(distances: Floats, orders: Ints, rule: str) -> tuple[Ints, Floats]:
    """Join the leaves of each row of pairwise distances. A tie goes to the first in ``orders``.

    Return each node's parent, and its branch length (NJ, BIONJ) or its height (linkages).
    """
    # Rows are whole vectors long, but not a power of two, which would collide in the cache.
    n = orders.shape[1]
    width = -(-n // TILE) * TILE
    width += TILE * (width % 256 == 0)
    # NumPy, unlike Numba, asks for large pages, which a walk down a column needs.
    matrix, square = np.zeros((2, n, width), dtype=distances.dtype)
    return _join_all(distances, orders, RULES.index(rule), matrix, square)


def random_orders(rng: np.random.Generator, count: int, n: int) -> Ints:
    """Return an order of the leaves for each replicate, so that the input's order breaks no tie."""
    return rng.permuted(np.tile(np.arange(n), (count, 1)), axis=1)


def additive_forest(parents: Ints, lengths: Floats, distances: Floats) -> Forest:
    """Return NJ trees, without the branches that are only rounding error."""
    rounding = 4e-6 * distances[:, :: 1 + distances.shape[1] // 1000].mean(axis=1, keepdims=True)
    return Forest(parents, np.where(np.abs(lengths) <= rounding, 0, lengths))


def ultrametric_forest(parents: Ints, heights: Floats) -> Forest:
    """Return dendrograms, without the steps between merges at one height."""
    above = np.take_along_axis(heights, parents, axis=1)
    steps = above - heights
    return Forest(parents, np.where(np.abs(steps) <= 2e-6 * np.abs(above), 0, steps))


@vector_kernel
def _join_all(
    distances: Floats, orders: Ints, rule: int, matrix: Floats, square: Floats
) -> tuple[Ints, Floats]:
    count, n = orders.shape
    parents = np.full((count, 2 * n - 1), -1, dtype=np.int32)
    values = np.zeros((count, 2 * n - 1), dtype=distances.dtype)
    for replicate in range(count):
        _unfold(distances[replicate], square)
        order = orders[replicate].astype(np.uint32)
        for i in range(n):
            row, source = matrix[i], square[order[i]]
            for j in range(n):
                row[j] = source[order[j]]
        for i in range(n * (rule == BIONJ)):
            for j in range(n):
                square[i, j] = matrix[i, j]
        _join(matrix, square, order, rule, parents[replicate], values[replicate])
    return parents, values


@vector_step
def _unfold(triangle: Floats, matrix: Floats) -> None:
    n = len(matrix)
    for first in range(0, n, TILE):
        last = min(first + TILE, n)
        for i in range(first, last):
            row, source = matrix[i], triangle[i * (i - 1) // 2 :]
            for j in range(i):
                row[j] = source[j]
            row[i] = 0
        for j in range(last):
            for i in range(max(first, j + 1), last):
                matrix[np.uint32(j), np.uint32(i)] = matrix[np.uint32(i), np.uint32(j)]


@vector_step
def _row_minimum(row: Floats, offsets: Floats) -> float:
    least = row[0] - offsets[0]
    for j in range(len(row)):
        least = smaller(least, row[j] - offsets[j])
    return float(least)


@vector_kernel
def _join(
    matrix: Floats, variances: Floats, nodes: Ints, rule: int, parents: Ints, values: Floats
) -> None:
    """The pair with the least distance - offset - offset is joined. Offsets are 0 for linkages."""
    n, width = matrix.shape
    additive = rule <= BIONJ
    alive, sizes = np.zeros(width, matrix.dtype), np.ones(width, matrix.dtype)
    offsets, totals, bounds = np.full(width, -FAR, matrix.dtype), np.zeros(width), np.zeros(width)
    for i in range(n):
        total = 0.0
        for j in range(n * additive):
            total += matrix[i, j]
        totals[i], alive[i], offsets[i], matrix[i, i] = total, 1, total / max(n - 2, 1), FAR
    for i in range(n):
        bounds[i] = _row_minimum(matrix[i], offsets)
    # A row's minimum falls by no more than the offsets have risen since it was found.
    drift = 0.0
    for left in range(n, 1, -1):
        span, last = (left + TILE - 1) // TILE * TILE, left - 1
        a, b = _nearest_pair(matrix, offsets[:span], bounds[:span], left, drift)
        first, second, gap, node = matrix[a, :span], matrix[b], matrix[a, b], 2 * n - left
        parents[nodes[a]] = parents[nodes[b]] = node
        first[a] = second[b] = alive[a] = alive[b] = 0
        if not additive:
            values[node] = gap
            _link(first, second, gap, sizes[a], sizes[b], sizes, alive, rule)
            sizes[a] += sizes[b]
        elif left == 2:
            # The root is no node of an unrooted tree, so it takes the place of an inner one.
            values[min(nodes[a], nodes[b])] = gap
        else:
            length = (gap + (totals[a] - totals[b]) / (left - 2)) / 2
            values[nodes[a]], values[nodes[b]] = length, gap - length
            share = 0.5
            if rule == BIONJ:
                share = _mix_variances(variances, a, b, alive, left)
                _close_up(variances, a, b, last)
            shift = share * length + (1 - share) * (gap - length)
            totals[a] = _reduce(first, second, share, shift, alive, totals)
            drift += _new_offsets(totals, alive, max(left - 3, 1), offsets[:span])
            offsets[a] = totals[a] / max(left - 3, 1)
        first[a], alive[a], nodes[a] = FAR, 1, node
        _close_up(matrix, a, b, last)
        alive[b], sizes[b], offsets[b] = alive[last], sizes[last], offsets[last]
        totals[b], bounds[b], nodes[b] = totals[last], bounds[last], nodes[last]
        alive[last], offsets[last] = 0, -FAR
        bounds[a] = _row_minimum(first, offsets) + drift


@vector_step
def _nearest_pair(
    matrix: Floats, offsets: Floats, bounds: Floats, left: int, drift: float
) -> tuple[int, int]:
    """Scan the row with the lowest bound, and then only those whose bounds could beat it."""
    span, row = len(offsets), 0
    least = _row_minimum(bounds, offsets)
    while row < left - 1 and bounds[row] - offsets[row] > least:
        row += 1
    nearest = _row_minimum(matrix[row, :span], offsets)
    bounds[row] = nearest + drift
    least = bounds[row] - offsets[row]
    for i in range(left):
        if bounds[i] - offsets[i] < least:
            own = _row_minimum(matrix[i, :span], offsets)
            bounds[i] = own + drift
            if bounds[i] - offsets[i] < least:
                row, nearest, least = i, own, bounds[i] - offsets[i]
    column = 0
    while column < left - 1 and matrix[row, column] - offsets[column] > nearest:
        column += 1
    return min(row, column), max(row, column)


@vector_step
def _close_up(matrix: Floats, a: int, b: int, last: int) -> None:
    """Copy the new row a into its column, and move the last row and column into b's place."""
    first, second, moved = matrix[a], matrix[b], matrix[last]
    moved[a] = first[last]
    for k in range(last):
        second[k] = moved[k]
    second[b], first[b] = moved[last], first[last]
    for k in range(last):
        row = matrix[k]
        row[np.uint32(a)], row[np.uint32(b)] = first[k], second[k]


@vector_step
def _reduce(
    first: Floats, second: Floats, share: float, shift: float, alive: Floats, totals: Floats
) -> float:
    """Put the new node's distances in the first row, update the totals, and return its own."""
    total = 0.0
    for k in range(len(first)):
        old = np.float64(first[k]) + second[k]
        first[k] = alive[k] * (share * first[k] + (1 - share) * second[k] - shift)
        totals[k] += alive[k] * (first[k] - old)
        total += first[k]
    return total


@vector_step
def _new_offsets(totals: Floats, alive: Floats, divisor: int, offsets: Floats) -> float:
    """Update the offsets of the nodes that stay, and return their largest rise."""
    rise, factor = -FAR, 1 / divisor
    for k in range(len(offsets)):
        old = offsets[k]
        offsets[k] = totals[k] * factor if alive[k] else old
        rise = larger(rise, np.float64(offsets[k] - old) if alive[k] else -FAR)
    return rise


@vector_step
def _mix_variances(variances: Floats, a: int, b: int, alive: Floats, left: int) -> float:
    """Return BIONJ's weight of the first node, and put the new node's variances in its place."""
    first, second, gap, lead = variances[a], variances[b], variances[a, b], 0.0
    for k in range(len(first)):
        lead += alive[k] * (second[k] - first[k])
    share = min(max(0.5 + lead / (2 * (left - 2) * gap), 0.0), 1.0) if gap != 0 else 0.5
    for k in range(len(first)):
        first[k] = alive[k] * (share * first[k] + (1 - share) * (second[k] - share * gap))
    return share


@vector_step
def _link(
    first: Floats,
    second: Floats,
    gap: float,
    size_a: float,
    size_b: float,
    sizes: Floats,
    alive: Floats,
    rule: int,
) -> None:
    """Put the distances of the merged cluster in the first row."""
    if rule == SINGLE:
        for k in range(len(first)):
            first[k] = min(first[k], second[k])
    elif rule == COMPLETE:
        for k in range(len(first)):
            first[k] = max(first[k], second[k])
    elif rule == WARD:
        for k in range(len(first)):
            mixed = (
                (size_a + sizes[k]) * first[k] + (size_b + sizes[k]) * second[k] - sizes[k] * gap
            )
            first[k] = alive[k] * mixed / (size_a + size_b + sizes[k])
    else:
        if rule in (WEIGHTED, MEDIAN):
            size_b = size_a
        share = size_b / (size_a + size_b)
        shrink = gap * share * size_a / (size_a + size_b) if rule >= CENTROID else gap - gap
        for k in range(len(first)):
            first[k] = alive[k] * (first[k] + share * (second[k] - first[k]) - shrink)
