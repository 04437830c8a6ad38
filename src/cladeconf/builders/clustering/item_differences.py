"""Distances between the items of a table that add up, or take the largest of, their differences."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.builders.clustering.item_moments import NO_OVERLAP
from cladeconf.builders.joining import triangle_size
from cladeconf.errors import InputError
from cladeconf.jit import larger, vector_kernel, vector_step

NAMES = ("manhattan", "canberra", "maximum", "bray-curtis", "jaccard")
MANHATTAN, CANBERRA, MAXIMUM, BRAY_CURTIS, JACCARD = range(len(NAMES))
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
            weight[k] = 1 if kind == MAXIMUM else weights[replicate, drawn[k]]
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
                distance = _distance(
                    sample[i, :size], sample[j], offsets, used, kind, total, overlap
                )
                out[replicate, i * (i - 1) // 2 + j] = distance if overlap > 0 else NO_OVERLAP


@vector_step
def _overlap(weight: Floats, first: Floats, second: Floats, shared: Floats) -> float:
    total = weight[0] - weight[0]
    for k in range(len(weight)):
        shared[k] = weight[k] * first[k] * second[k]
        total += shared[k]
    return float(total)


@vector_step
def _distance(
    x: Floats, y: Floats, offsets: Floats, weight: Floats, kind: int, total: float, overlap: float
) -> float:
    """Sums over fewer units are scaled up to all of them, as in R."""
    zero = x[0] - x[0]
    above = below = zero
    if kind == MAXIMUM:
        for k in range(len(x)):
            above = larger(above, weight[k] * abs(x[k] - y[k]))
        return float(above)
    if kind == MANHATTAN:
        for k in range(len(x)):
            above += weight[k] * abs(x[k] - y[k])
        return float(above * total / max(overlap, 1e-30))
    if kind == CANBERRA:
        for k in range(len(x)):
            size = abs(x[k] + offsets[k]) + abs(y[k] + offsets[k])
            above += weight[k] * abs(x[k] - y[k]) / max(size, TINY)
            below += weight[k] if size > 0 else zero
        return float(above * total / max(below, 1e-30))
    for k in range(len(x)):
        above += weight[k] * abs(x[k] - y[k])
        below += weight[k] * ((x[k] + offsets[k]) + (y[k] + offsets[k]))
    return float(above / max((above + below) / 2 if kind == JACCARD else below, 1e-30))


class UserDistances:
    """A user's function of two items, or of the matrix with a row for each item."""

    def __init__(self, values: Floats, function: Callable[..., Any]) -> None:
        self.items, self.function = np.ascontiguousarray(values.T), function
        try:
            parameters = signature(function).parameters.values()
        except ValueError:
            parameters = {}.values()
        positional = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
        self.takes_matrix = (
            sum(p.default is p.empty and p.kind in positional for p in parameters) == 1
        )
        self.seconds = 1e-5 * len(self.items) ** (1 if self.takes_matrix else 2)

    def __call__(self, rows: Any, *, exact: bool = False) -> tuple[Floats, int]:
        """Return the distances of each list of units drawn, and how many were undefined."""
        try:
            distances = np.array(
                [self._of_sample(self.items[:, drawn]) for drawn in rows], dtype=float
            )
        except Exception as error:
            raise InputError(
                f"distance: the function failed with {error!r}. It must take two vectors and "
                "return a number, or take a matrix of items and return their distances."
            ) from error
        undefined = ~np.isfinite(distances)
        if np.any(distances[~undefined] < -1e-9):
            raise InputError("distance: the function returned a negative value. Return a distance.")
        return np.where(undefined, NO_OVERLAP, np.maximum(distances, 0)), int(undefined.sum())

    def _of_sample(self, items: Floats) -> Any:
        later, earlier = np.tril_indices(len(items), -1)
        if self.takes_matrix:
            square, given = np.zeros((len(items), len(items))), np.asarray(self.function(items))
            upper = np.triu_indices(len(items), 1)
            square[upper] = given if given.ndim == 1 else given.reshape(square.shape)[upper]
            return square[earlier, later]
        present = ~np.isnan(items)
        pairs = (
            (items[j, both], items[i, both])
            for i, j in zip(later, earlier, strict=True)
            for both in [present[i] & present[j]]
        )
        return [
            np.nan if not len(x) else 0.0 if np.array_equal(x, y) else self.function(x, y)
            for x, y in pairs
        ]
