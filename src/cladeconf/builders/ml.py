"""Maximum-likelihood trees of an alignment and of its resamples."""

from collections.abc import Sequence
from functools import partial
from itertools import count

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.builders.base import AdditiveReplicator, Builder, Fitted, Replicator, Request
from cladeconf.data.forest import Forest
from cladeconf.data.splits import TaxonSet
from cladeconf.data.topology import to_forest_row, to_tree
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.choice.choosing import Chooser
from cladeconf.likelihood.choice.parts import pieces_of
from cladeconf.likelihood.memory import for_searches, searching_bytes
from cladeconf.likelihood.neighbourhood import Neighbourhood
from cladeconf.likelihood.rell import LARGEST_SCALE, Rell, explore
from cladeconf.likelihood.search import PASSES_PER_CLIMB, Found, Search
from cladeconf.likelihood.ties import undecided_splits, walk_plateaus
from cladeconf.resampling.schemes import Scheme

REPLICATE_SCALES = (1, 1, 2) * 8
BATCH_SECONDS = 0.5


class LikelihoodTrees(Builder):
    """Searches for the most likely tree. Without a scheme for RELL, so does each replicate."""

    def __init__(self, chooser: Chooser, rell_scheme: Scheme | None) -> None:
        self.chooser, self.scheme = chooser, rell_scheme
        self.leaves = TaxonSet(chooser.pieces[0].whole.taxa).names

    def estimate(self, runner: Runner, wanted: Sequence[int] = ()) -> Fitted:
        choice = self.chooser.run(runner)
        data, search = choice.data, Search(choice.data)
        runner = for_searches(data, runner)
        found = search.run(runner, choice.start)
        replicator: Replicator
        if self.scheme is None:
            around = Neighbourhood(data, found.best)
            walk_plateaus(around, runner)
            replicator = SearchedTrees(search, found.best.estimate.values)
        else:
            around = _rivals(search, found, wanted, self.scheme, runner)
            replicator = RellTrees(around, self.scheme)
        best = around.centre
        tree = to_tree(data.taxa, best.branches)
        return Fitted(
            replicator,
            tree.without(data.without_empty(tree.lengths) == 0),
            best.lnl,
            found.notes() + data.notes(best) + self.chooser.notes,
            data.describe(best),
            undecided=undecided_splits(around),
            sites_per_length=data.sites_per_length(best),
            settings=self.chooser.describe(choice),
        )


def _rivals(
    search: Search, found: Found, wanted: Sequence[int], scheme: Scheme, runner: Runner
) -> Neighbourhood:
    best: Fit | None = found.best
    climb = partial(search.nearby, found.best, scheme)
    absent = [split for split in wanted if split not in found.best.branches]
    seeds = [
        *(fit.topology for fit in found.optima),
        *runner.map(Stage.NEARBY, climb, REPLICATE_SCALES),
        *runner.map(Stage.CLADES, partial(_holding, search.data, found.best), absent),
    ]
    passes = count(1)
    while best:
        around = Neighbourhood(search.data, best)
        explore(around, seeds, scheme, runner.within(Stage.RIVALS, next(passes)))
        best = search.fused(around)
    return around


class SearchedTrees(Replicator):
    """Searches each resample anew, which is Felsenstein's (1985) procedure."""

    def __init__(self, search: Search, values: Floats) -> None:
        self.search, self.values, self.data = search, values, search.data
        self.cost, self.memory = 2 * PASSES_PER_CLIMB * self.data.cost, searching_bytes(self.data)
        self.batch_size = int(np.clip(BATCH_SECONDS / self.cost, 1, 16))

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        n = len(self.data.taxa)
        shape = (len(weights), 2 * n - 2)
        parents, lengths = np.empty(shape, dtype=np.int32), np.zeros(shape)
        for row, resample in enumerate(weights):
            state = self.search.replicate(rng, self.values, resample).state
            to_forest_row(state.back, state.lengths, parents[row], lengths[row])
        return self.data.forest(parents, lengths)


class RellTrees(AdditiveReplicator):
    """Gives each resample the best of the trees around the data's own, without fitting them."""

    largest_scale = LARGEST_SCALE

    def __init__(self, around: Neighbourhood, scheme: Scheme) -> None:
        self.rell = Rell(around, scheme)
        self.pooled, self.memory = self.rell.pooled, self.rell.memory
        self.cost = 2e-8 * len(around.moves) + 2e-7 * len(around.data.taxa)
        self.batch_size = int(np.clip(2**21 // max(around.leads.shape), 8, 512))

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        return self.from_sums(rng, weights.astype(np.float32) @ self.rell.leads.T)

    def from_sums(self, rng: np.random.Generator, sums: Floats) -> Forest:
        return self.rell.trees(rng, sums)


def _holding(
    data: ModelledAlignment, best: Fit, rng: np.random.Generator, split: int
) -> frozenset[int]:
    return Search(data, [split]).from_splits(best.topology, best).topology


def builder(request: Request) -> Builder:
    pieces = pieces_of(
        request.alignment, request.gene_starts, request.gene_names, request.gene_models
    )
    chooser = Chooser(pieces, request.model, merge=request.merge)
    return LikelihoodTrees(chooser, None if request.bootstrap == "full" else request.scheme)
