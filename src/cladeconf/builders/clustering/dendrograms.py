"""Hierarchical clustering of the items of a table."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.builders import joining
from cladeconf.builders.base import AdditiveReplicator, Builder, Fitted, Replicator
from cladeconf.builders.clustering import item_moments
from cladeconf.builders.clustering.item_differences import DifferenceDistances
from cladeconf.builders.clustering.item_extremes import MOST_HELD, MaximumDistances
from cladeconf.builders.clustering.item_functions import UserDistances
from cladeconf.builders.clustering.item_moments import NO_OVERLAP, MomentDistances
from cladeconf.caveats import MIN_SAMPLE_SIZE
from cladeconf.data.forest import Forest
from cladeconf.execution.runner import Runner
from cladeconf.resampling.pools import PooledSums

UNDEFINED = "undefined distances"
ON_SQUARES = ("ward.D2", "centroid", "median")
BATCH_SECONDS, BATCH_VALUES = 0.5, 2**20
# Pools serve a table with so many units, and room for its sums.
LEAST_POOLED, MOST_SUMS, MOST_VALUES = 500, 8000, 2**26


def largest_scale(values: Floats) -> float:
    """Return the scale beyond which a typical pair of items shares too few of the units drawn."""
    present = ~np.isnan(values)
    if present.all():
        return math.inf
    sizes, n = present.sum(axis=1), values.shape[1]
    shared = np.sum(sizes * (sizes - 1)) / (n * (n - 1))
    return max(float(shared) / MIN_SAMPLE_SIZE, 1.0)


def memory_needed(values: Floats) -> int:
    """Return the most bytes that the dendrogram of a table takes, or a batch of its replicates."""
    n = int(values.shape[1])
    return 64 * n**2 + 48 * values.size + 32 * BATCH_VALUES + 4 * min(32 * n**2, MOST_HELD)


class Dendrograms(Builder, Replicator):
    """Clusters the columns of a table with a row for each unit."""

    def __init__(
        self, values: Floats, names: Sequence[str], distance: str | Callable[..., Any], linkage: str
    ) -> None:
        self.leaves, self.linkage, self.memory = tuple(names), linkage, memory_needed(values)
        self.distances: MomentDistances | DifferenceDistances | MaximumDistances | UserDistances
        self.data_point: Any = np.ones((1, len(values)))
        if callable(distance):
            self.distances, self.data_point = (
                UserDistances(values, distance),
                np.arange(len(values))[None],
            )
        elif distance in item_moments.NAMES:
            self.distances = MomentDistances(values, distance)
        elif distance == "maximum":
            self.distances = MaximumDistances(values)
        else:
            self.distances = DifferenceDistances(values, distance)
        self.cost = self.distances.seconds + 1e-8 * len(names) ** 2 + 2e-9 * values.size + 1e-5
        most = min(BATCH_SECONDS / self.cost, BATCH_VALUES / (len(names) ** 2 + len(values)))
        self.batch_size = int(np.clip(most, 2, 256))

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        return self.forest(rng, self.distances(weights))

    def forest(self, rng: np.random.Generator, distances: tuple[Floats, int]) -> Forest:
        """Return a dendrogram for each row of distances, of which so many are undefined."""
        orders = joining.random_orders(rng, len(distances[0]), len(self.leaves))
        parents, heights, undefined = self._merge(*distances, orders)
        forest = joining.ultrametric_forest(parents, heights)
        return replace(forest, events=+Counter({UNDEFINED: undefined}))

    def _merge(self, pairs: Floats, undefined: int, orders: Ints) -> tuple[Ints, Floats, int]:
        if undefined:
            pairs = np.where(pairs == NO_OVERLAP, pairs.max(axis=1, keepdims=True).clip(0), pairs)
        if self.linkage not in ON_SQUARES:
            return *joining.join(pairs, orders, self.linkage), undefined
        parents, squares = joining.join(pairs * pairs, orders, self.linkage.removesuffix("2"))
        return parents, np.sqrt(np.maximum(squares, 0)), undefined

    @cached_property
    def merges(self) -> tuple[Ints, Floats, int]:
        """The parents and heights of the data's own dendrogram, and its undefined distances."""
        return self._merge(
            *self.distances(self.data_point, exact=True), np.argsort(self.leaves)[None]
        )

    def estimate(self, runner: Runner, wanted: Sequence[int] = ()) -> Fitted:
        parents, heights, _ = self.merges
        tree, distances = (
            joining.ultrametric_forest(parents, heights).tree(0, self.leaves),
            self.distances,
        )
        if isinstance(distances, MomentDistances | DifferenceDistances):
            width, n_units = distances.width, self.data_point.size
            if (
                width
                and width <= min(MOST_SUMS, MOST_VALUES // n_units)
                and n_units >= LEAST_POOLED
            ):
                return Fitted(PooledDendrograms(self, distances), tree)
        return Fitted(self, tree)

    def event_note(self, event: str, at_scale_one: int, in_all: int) -> str:
        return (
            f"Some distances were undefined: {self.merges[2]:,} in the data, {at_scale_one:,} at "
            f"scale 1 and {in_all:,} in all. Identical items are then at distance 0, another "
            "correlation counts as 0, and another distance as the largest."
        )

    def linkage_matrix(self) -> list[list[float]]:
        """Return the data's merges in SciPy's form: the two nodes, the height and the size."""
        parents, heights, _ = self.merges
        sizes, rows = [1] * len(self.leaves), []
        pairs = np.argsort(parents[0, :-1], kind="stable").reshape(-1, 2).tolist()
        for (first, second), height in zip(pairs, heights[0, len(sizes) :].tolist(), strict=True):
            sizes.append(sizes[first] + sizes[second])
            rows.append([first, second, height, sizes[-1]])
        return rows


class PooledDendrograms(AdditiveReplicator):
    """Builds the dendrograms of a complete table of few items from pooled sums over its units."""

    def __init__(
        self, plain: Dendrograms, distances: MomentDistances | DifferenceDistances
    ) -> None:
        self.plain, self.distances, self.batch_size = plain, distances, plain.batch_size
        self.pooled = PooledSums.of_units(distances.unit_sums())
        self.cost = self.pooled.seconds + 1e-8 * len(plain.leaves) ** 2
        self.memory = plain.memory + self.pooled.memory

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        return self.plain.build(rng, weights)

    def from_sums(self, rng: np.random.Generator, sums: Floats) -> Forest:
        return self.plain.forest(rng, self.distances.of_sums(sums))

    def event_note(self, event: str, at_scale_one: int, in_all: int) -> str:
        return self.plain.event_note(event, at_scale_one, in_all)
