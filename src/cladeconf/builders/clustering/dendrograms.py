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
from cladeconf.builders.base import Builder, Fitted, Replicator
from cladeconf.builders.clustering import item_moments
from cladeconf.builders.clustering.item_differences import DifferenceDistances, UserDistances
from cladeconf.builders.clustering.item_moments import NO_OVERLAP, MomentDistances
from cladeconf.caveats import MIN_SAMPLE_SIZE
from cladeconf.data.forest import Forest
from cladeconf.execution.runner import Runner

UNDEFINED = "undefined distances"
ON_SQUARES = ("ward.D2", "centroid", "median")
BATCH_SECONDS = 0.5


def largest_scale(values: Floats) -> float:
    """Return the scale beyond which a typical pair of items shares too few of the units drawn."""
    present = ~np.isnan(values)
    if present.all():
        return math.inf
    sizes, n = present.sum(axis=1), values.shape[1]
    shared = np.sum(sizes * (sizes - 1)) / (n * (n - 1))
    return max(float(shared) / MIN_SAMPLE_SIZE, 1.0)


class Dendrograms(Builder, Replicator):
    """Clusters the columns of a table with a row for each unit."""

    def __init__(
        self, values: Floats, names: Sequence[str], distance: str | Callable[..., Any], linkage: str
    ) -> None:
        self.leaves, self.linkage = tuple(names), linkage
        self.distances: MomentDistances | DifferenceDistances | UserDistances
        self.data_point: Any = np.ones((1, len(values)))
        if callable(distance):
            self.distances, self.data_point = (
                UserDistances(values, distance),
                np.arange(len(values))[None],
            )
        elif distance in item_moments.NAMES:
            self.distances = MomentDistances(values, distance)
        else:
            self.distances = DifferenceDistances(values, distance)
        self.cost = self.distances.seconds + 1e-8 * len(names) ** 2 + 2e-9 * values.size + 1e-5
        most = min(BATCH_SECONDS / self.cost, 2**20 / (len(names) ** 2 + len(values)))
        self.batch_size = int(np.clip(most, 2, 256))

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        orders = joining.random_orders(rng, len(weights), len(self.leaves))
        parents, heights, undefined = self._merge(weights, orders, exact=False)
        forest = joining.ultrametric_forest(parents, heights)
        return replace(forest, events=+Counter({UNDEFINED: undefined}))

    def _merge(self, weights: Floats, orders: Ints, *, exact: bool) -> tuple[Ints, Floats, int]:
        pairs, undefined = self.distances(weights, exact=exact)
        if undefined:
            pairs = np.where(pairs == NO_OVERLAP, pairs.max(axis=1, keepdims=True).clip(0), pairs)
        if self.linkage not in ON_SQUARES:
            return *joining.join(pairs, orders, self.linkage), undefined
        parents, squares = joining.join(pairs * pairs, orders, self.linkage.removesuffix("2"))
        return parents, np.sqrt(np.maximum(squares, 0)), undefined

    @cached_property
    def merges(self) -> tuple[Ints, Floats, int]:
        """The parents and heights of the data's own dendrogram, and its undefined distances."""
        return self._merge(self.data_point, np.argsort(self.leaves)[None], exact=True)

    def estimate(self, runner: Runner, wanted: Sequence[int] = ()) -> Fitted:
        parents, heights, _ = self.merges
        return Fitted(self, joining.ultrametric_forest(parents, heights).tree(0, self.leaves))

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
