"""Maximum-likelihood trees of an alignment and of its resamples."""

from functools import partial
from itertools import count

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.builders.clades import AdditiveBuilder, Builder, Estimate
from cladeconf.data.forest import Forest
from cladeconf.data.topology import to_forest_row, to_tree
from cladeconf.execution.runner import Runner
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.neighbourhood import Neighbourhood
from cladeconf.likelihood.rell import LARGEST_SCALE, Rell, explore
from cladeconf.likelihood.search import PASSES_PER_CLIMB, Found, Search
from cladeconf.likelihood.ties import undecided_splits, walk_plateaus
from cladeconf.resampling.schemes import Scheme

REPLICATE_SCALES = (1, 1, 2) * 8
BATCH_SECONDS = 0.5


class _LikelihoodTrees(Builder):
    def __init__(self, data: ModelledAlignment) -> None:
        self.data, self.leaves, self.search = data, data.taxa.names, Search(data)
        self.memory = data.memory

    def _estimate_of(self, around: Neighbourhood, found: Found) -> Estimate:
        data, best = self.data, around.centre
        tree = to_tree(data.taxa, best.branches)
        tree = tree.without(data.without_empty(tree.lengths) == 0)
        return Estimate(
            tree,
            best.lnl,
            found.notes() + data.notes(best),
            data.describe(best.values),
            undecided=undecided_splits(around),
            sites_per_length=data.sites_per_length(best),
        )


class SearchedTrees(_LikelihoodTrees):
    """Searches each resample anew, which is Felsenstein's (1985) procedure."""

    def estimate(self, runner: Runner) -> Estimate:
        found = self.search.run(runner, "search")
        self.values, self.cost = found.best.values, 2 * PASSES_PER_CLIMB * self.data.cost
        self.batch_size = int(np.clip(BATCH_SECONDS / self.cost, 1, 16))
        around = Neighbourhood(self.data, found.best)
        walk_plateaus(around, runner, "plateaus")
        return self._estimate_of(around, found)

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        n = len(self.leaves)
        shape = (len(weights), 2 * n - 2)
        parents, lengths = np.empty(shape, dtype=np.int32), np.zeros(shape)
        for row, resample in enumerate(weights):
            state = self.search.replicate(rng, self.values, resample).state
            to_forest_row(state.back, state.lengths, parents[row], lengths[row])
        return self.data.forest(parents, lengths)


class RellTrees(_LikelihoodTrees, AdditiveBuilder):
    """Gives each resample the best of the trees around the data's own, without fitting them."""

    largest_scale = LARGEST_SCALE

    def __init__(self, data: ModelledAlignment, scheme: Scheme) -> None:
        super().__init__(data)
        self.scheme = scheme

    def estimate(self, runner: Runner) -> Estimate:
        found = self.search.run(runner, "search")
        best: Fit | None = found.best
        climb = partial(self.search.nearby, found.best, self.scheme)
        absent = [split for split in self.wanted if split not in found.best.branches]
        seeds = [
            *(fit.topology for fit in found.optima),
            *runner.map("replicate searches", climb, REPLICATE_SCALES),
            *runner.map("given clades", partial(_holding, self.data, found.best), absent),
        ]
        passes = count(1)
        while best:
            around = Neighbourhood(self.data, best)
            explore(around, seeds, self.scheme, runner, f"rival trees {next(passes)}")
            best = self.search.fused(around)
        estimate = self._estimate_of(around, found)
        self.rell = Rell(around, self.scheme)
        self.pooled, self.memory = self.rell.pooled, self.rell.memory
        self.cost = 2e-8 * len(around.moves) + 2e-7 * len(self.leaves)
        self.batch_size = int(np.clip(2**21 // max(around.leads.shape), 8, 512))
        return estimate

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        return self.from_sums(rng, weights.astype(np.float32) @ self.rell.leads.T)

    def from_sums(self, rng: np.random.Generator, sums: Floats) -> Forest:
        return self.rell.trees(rng, sums)


def _holding(
    data: ModelledAlignment, best: Fit, rng: np.random.Generator, split: int
) -> frozenset[int]:
    return Search(data, [split]).from_splits(best.topology, best).topology
