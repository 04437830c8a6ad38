"""The problem of which clades a tree builder finds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.builders.base import AdditiveReplicator, Replicator
from cladeconf.data.forest import CladeIndex, Forest
from cladeconf.data.rooting import find_roots
from cladeconf.resampling.problem import Problem, Sampler, Tally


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
        replicator: Replicator,
        sampler: Sampler,
        index: CladeIndex,
        *,
        transfer: bool = False,
        rooted: RootedClades | None = None,
        keep_forests: bool = False,
    ) -> None:
        self.replicator, self.sampler, self.index = replicator, sampler, index
        self.transfer, self.rooted, self.keep_forests = transfer, rooted, keep_forests
        self.largest_scale = replicator.largest_scale
        self.additive = replicator if isinstance(replicator, AdditiveReplicator) else None
        if self.additive:
            self.variance_inflation = self.additive.pooled.variance_inflation

    @property
    def batch_size(self) -> int:
        return self.replicator.batch_size

    def judge(self, rng: np.random.Generator, points: Floats) -> Floats:
        return self.index.holds(self.replicator.build(rng, points))

    def block_size(self, replicates: int) -> int:
        return self.additive.pooled.block_size(replicates) if self.additive else self.batch_size

    def scale_groups(self, scales: Sequence[float]) -> list[Sequence[float]]:
        return [scales] if self.additive else super().scale_groups(scales)

    def tally(self, rng: np.random.Generator, count: int, scales: Sequence[float]) -> list[Tally]:
        if self.additive:
            sums = self.additive.pooled.draw(rng, count, scales)
            forests = (self.additive.from_sums(rng, at_scale) for at_scale in sums)
        else:
            forests = (self.replicator.build(rng, self.sampler.draw(rng, s, count)) for s in scales)
        return list(map(self.tally_forest, forests, scales))

    def tally_forest(self, forest: Forest, scale: float) -> Tally:
        """Tally the trees of some replicates."""
        keys = self.index.keys(forest)
        places = self.index.find(keys)
        tally = Tally(self.index.count(places), len(forest), events=Counter(forest.events))
        if scale == 1:
            tally.found.update(self.index.unlisted(forest, keys, places))
            tally.kept += [forest] if self.keep_forests else []
            if self.transfer:
                supports = self.index.transfer_supports(forest)
                tally.sums |= {
                    "tbe": supports.sum(axis=0),
                    "tbe_squares": np.sum(supports**2, axis=0),
                }
            if self.rooted:
                tally.sums["rooted"] = self.rooted.count(forest)
        return tally
