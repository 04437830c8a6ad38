"""The problem of which clades a tree builder finds."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.data.forest import CladeIndex, Forest
from cladeconf.data.rooting import find_roots
from cladeconf.data.tree import Tree
from cladeconf.execution.runner import Runner
from cladeconf.resampling.pools import PooledSums
from cladeconf.resampling.problem import Problem, Sampler, Tally


@dataclass(frozen=True)
class Estimate:
    """The tree of the data themselves, its score if it has one, remarks, and other findings.

    Attributes
    ----------
    undecided
        Splits that some but not all of the equally good trees have, if the tree may hold one.
    sites_per_length
        The changes that a unit of branch length stands for, if that is not the number of sites.
    """

    tree: Tree
    score: float | None = None
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    undecided: frozenset[int] = frozenset()
    sites_per_length: float | None = None


class Builder(ABC):
    """Turns weights on the patterns into trees.

    Attributes
    ----------
    leaves
        The names of the leaves, in the order in which forests number them.
    batch_size
        How many replicates to build at once.
    cost
        Roughly the seconds that one replicate takes, worked out from the size of the input. This
        and ``batch_size`` need be known only after `estimate`, which comes before any `build`.
    memory
        The bytes that one thread needs, if that may be more than a machine has.
    largest_scale
        Beyond this, its trees cannot be trusted to be those of the resamples.
    """

    leaves: tuple[str, ...]
    batch_size: int
    cost: float
    memory: int = 1
    largest_scale: float = math.inf
    wanted: Sequence[int] = ()

    def prepare_for(self, splits: Sequence[int]) -> None:
        """Take note of splits that will be asked about, whether or not the tree has them."""
        self.wanted = splits

    @abstractmethod
    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        """Return a tree for each row of weights, with ties broken at random."""

    @abstractmethod
    def estimate(self, runner: Runner) -> Estimate:
        """Return the tree of the data."""


class AdditiveBuilder(Builder):
    """A builder that needs only sums over a resample's sites, which pools give cheaply."""

    pooled: PooledSums

    @abstractmethod
    def from_sums(self, rng: np.random.Generator, sums: Floats) -> Forest:
        """Return a tree for each row of sums."""


@dataclass(frozen=True)
class RootedClades:
    """Groups to be found in replicates that a method roots; None if the builder roots them."""

    index: CladeIndex
    method: str | None

    def count(self, forest: Forest) -> Floats:
        if self.method is None:
            keys = self.index.keys(forest)
        else:
            keys = self.index.rerooted_keys(forest, *find_roots(forest, self.method))
        return self.index.count(self.index.find(keys))


class CladeProblem(Problem):
    """For each group of an index, the hypothesis that the builder's tree holds it.

    At scale 1, the tally also has the groups that are not listed, and on request the sums ``tbe``
    and ``rooted`` and the forests themselves.
    """

    def __init__(
        self,
        builder: Builder,
        sampler: Sampler,
        index: CladeIndex,
        *,
        transfer: bool = False,
        rooted: RootedClades | None = None,
        keep_forests: bool = False,
    ) -> None:
        self.builder, self.sampler, self.index = builder, sampler, index
        self.transfer, self.rooted, self.keep_forests = transfer, rooted, keep_forests
        self.largest_scale = builder.largest_scale
        self.additive = builder if isinstance(builder, AdditiveBuilder) else None
        if self.additive:
            self.variance_inflation = self.additive.pooled.variance_inflation

    @property
    def batch_size(self) -> int:
        return self.builder.batch_size

    def judge(self, rng: np.random.Generator, points: Floats) -> Floats:
        places = self.index.find(self.index.keys(self.builder.build(rng, points)))
        credit = np.zeros((len(points), len(self.index.groups) + 1))
        np.put_along_axis(credit, places, 1, axis=1)
        return credit[:, :-1]

    def block_size(self, replicates: int) -> int:
        return self.additive.pooled.block_size(replicates) if self.additive else self.batch_size

    def scale_groups(self, scales: Sequence[float]) -> list[Sequence[float]]:
        return [scales] if self.additive else super().scale_groups(scales)

    def tally(self, rng: np.random.Generator, count: int, scales: Sequence[float]) -> list[Tally]:
        if self.additive:
            sums = self.additive.pooled.draw(rng, count, scales)
            forests = (self.additive.from_sums(rng, at_scale) for at_scale in sums)
        else:
            forests = (self.builder.build(rng, self.sampler.draw(rng, s, count)) for s in scales)
        return list(map(self._tally, forests, scales))

    def _tally(self, forest: Forest, scale: float) -> Tally:
        keys = self.index.keys(forest)
        places = self.index.find(keys)
        tally = Tally(self.index.count(places), len(forest), events=Counter(forest.events))
        if scale == 1:
            tally.found.update(self.index.unlisted(forest, keys, places))
            tally.kept += [forest] * self.keep_forests
            if self.transfer:
                supports = self.index.transfer_supports(forest)
                tally.sums |= {
                    "tbe": supports.sum(axis=0),
                    "tbe_squares": np.sum(supports**2, axis=0),
                }
            if self.rooted:
                tally.sums["rooted"] = self.rooted.count(forest)
        return tally
