"""Maximum-likelihood trees of an alignment and of its resamples."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import count

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.builders.base import AdditiveReplicator, Builder, Fitted, Replicator, Request
from cladeconf.confidence.searched import Searches
from cladeconf.data.constraint import Constraint
from cladeconf.data.forest import Forest
from cladeconf.data.splits import TaxonSet
from cladeconf.data.topology import to_tree
from cladeconf.data.tree import Tree
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.alrt import alrt
from cladeconf.likelihood.choice.choosing import Choice, Chooser
from cladeconf.likelihood.choice.parts import pieces_of
from cladeconf.likelihood.memory import for_fits, for_searches, searching_bytes
from cladeconf.likelihood.model_fitting import Fitter
from cladeconf.likelihood.neighbourhood import Neighbourhood
from cladeconf.likelihood.rell import LARGEST_SCALE, Rell, explore
from cladeconf.likelihood.replicates import forest_of, needed_shakes, search_batch
from cladeconf.likelihood.search import FINE, PASSES_PER_CLIMB, Found, Search
from cladeconf.likelihood.site_concordance import decisive_sites
from cladeconf.likelihood.ties import undecided_splits, walk_plateaus
from cladeconf.resampling.schemes import Scheme

BATCH_SECONDS = 0.5
# The searches that have been made after each batch. The last batches are for small data only.
BATCH_ENDS, BUDGET, BUDGET_SECONDS = (32, 128, 200, 300, 400), 200, 2.0
# With fewer searches, not even their agreement could confirm an SI of 0.95.
LEAST_SEARCHES, SMALL_ERROR = 128, 0.02
# Climbs on half of the sites find the rivals that count at the larger scales.
WIDER_SCALES = (2,) * 8
# For the forecast of the time.
CLIMBS_OF_THE_REST, CLIMBS_PER_FULL, REPLICATES_IF_SLOW, LONG_SECONDS = 200, 4, 1000, 600


class LikelihoodTrees(Builder):
    """Searches for the most likely tree, and searches the resamples: all, or else some."""

    def __init__(self, request: Request) -> None:
        genes = request.gene_starts, request.gene_names, request.gene_models
        self.chooser = Chooser(
            pieces_of(request.alignment, *genes), request.model, merge=request.merge
        )
        self.request = request
        self.scheme, self.is_full = request.scheme, request.bootstrap == "full"
        self.leaves, self.n_searches = TaxonSet(request.alignment.taxa).names, request.searches
        self.n_climbs = request.searches or BUDGET
        if self.is_full:
            self.n_climbs = CLIMBS_PER_FULL * (request.replicates or REPLICATES_IF_SLOW)

    def estimate(self, runner: Runner, wanted: Sequence[int] = ()) -> Fitted:
        if not self.request.resamples:
            return self._tree_alone(runner)
        self._warn_if_long(runner)
        choice = self.chooser.run(runner)
        search, runner = self._search(choice), for_searches(choice.data, runner)
        found = search.run(runner, choice.start)
        shakes, trials = needed_shakes(search, found.best, self.scheme, runner)
        replicator: Replicator
        if self.is_full:
            around, searches = Neighbourhood(choice.data, found.best, search.constraint), None
            walk_plateaus(around, runner)
            replicator = SearchedTrees(search, found.best, shakes)
        else:
            around, searches = self._searched(search, found, wanted, shakes, trials, runner)
            replicator = RellTrees(around, self.scheme)
        fitted = self._fitted(choice, around.centre, replicator, found.notes())
        effort = {"shakes": shakes} | ({"searches": searches.size} if searches else {})
        return replace(
            fitted,
            undecided=undecided_splits(around),
            settings={**fitted.settings, **effort},
            searches=searches,
        )

    def _search(self, choice: Choice) -> Search:
        return Search(choice.data, self.request.constraint)

    def _tree_alone(self, runner: Runner) -> Fitted:
        """Return the best tree or, without a free search, the best resolution of the given one."""
        taxa, given = TaxonSet(self.leaves), self.request.given
        splits = taxa.splits(given) if given else []
        is_binary = len(splits) == len(taxa) - 3
        choice = self.chooser.run(runner, taxa.leaf_splits.union(splits) if is_binary else None)
        search = Search(choice.data, Constraint.of(taxa, splits)) if given else self._search(choice)
        if is_binary:
            with for_fits(choice.data, runner).side_by_side() as mapper:
                fitter = Fitter(choice.data, mapper=mapper)
                start = choice.start or fitter.afresh(taxa.leaf_splits.union(splits), FINE)
                best, notes = fitter.model(start.branches, start.estimate.values, FINE), []
        else:
            found = search.run(runner, choice.start)
            best, notes = found.best, found.notes()
        return self._fitted(choice, best, SearchedTrees(search, best, 0), notes)

    def _fitted(
        self, choice: Choice, best: Fit, replicator: Replicator, notes: list[str]
    ) -> Fitted:
        data = self.data = choice.data
        self.best = best
        tree, required = to_tree(data.taxa, best.branches), self._search(choice).constraint
        is_free = [
            required.restricted(g) not in required.splits for g in data.taxa.groups_below(tree)
        ]
        return Fitted(
            replicator,
            tree.without((data.without_empty(tree.lengths, best.length) == 0) & is_free),
            best.lnl,
            notes + data.notes(best) + self.chooser.notes,
            data.describe(best),
            sites_per_length=data.sites_per_length(best),
            measures={"alrt": partial(alrt, data, best, self.scheme)},
            settings=self.chooser.describe(choice),
            decisive_sites=partial(decisive_sites, data, best),
        )

    def _warn_if_long(self, runner: Runner) -> None:
        climbs = self.n_climbs + CLIMBS_OF_THE_REST
        seconds = climbs * PASSES_PER_CLIMB * self.chooser.rough_model().cost / runner.threads
        if seconds > LONG_SECONDS and not runner.workers:
            logging.getLogger("cladeconf").info(
                "This looks like taking about %s. --method nj is far quicker, but less accurate.",
                f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours",
            )

    def assess(self, fitted: Fitted, given: Tree) -> Fitted:
        fit = cache(partial(self._resolved, frozenset(self.data.taxa.splits(given))))
        return replace(
            fitted,
            score=None,
            measures={"alrt": lambda *asked: alrt(self.data, fit(), self.scheme, *asked)},
            decisive_sites=lambda: decisive_sites(self.data, fit()),
        )

    def _resolved(self, splits: frozenset[int]) -> Fit:
        if splits <= self.best.topology:
            return self.best
        search = Search(self.data, Constraint.of(self.data.taxa, splits))
        found = search.from_splits(self.best.topology, self.best)
        return Fitter(self.data).model(found.branches, found.estimate.values, FINE)

    def _batch_ends(self, data: ModelledAlignment, shakes: int) -> list[int]:
        climbs = max(BUDGET, BUDGET_SECONDS / (PASSES_PER_CLIMB * data.cost))
        affordable = max(LEAST_SEARCHES, climbs / (2 + shakes if shakes else 1))
        ends = [end for end in BATCH_ENDS if end <= (self.n_searches or affordable)]
        return sorted({*ends, self.n_searches}) if self.n_searches else ends

    def _searched(
        self,
        search: Search,
        found: Found,
        wanted: Sequence[int],
        shakes: int,
        trials: Sequence[frozenset[int]],
        runner: Runner,
    ) -> tuple[Neighbourhood, Searches]:
        """Search resamples in batches. The trees of each batch are rivals from then on."""
        data, scheme, best = search.data, self.scheme, found.best
        absent = [split for split in wanted if split not in best.branches]
        splits = [*(split for split in best.branches if not data.taxa.is_trivial(split)), *absent]
        seeds = [
            *(fit.topology for fit in found.optima),
            *trials,
            *runner.map(Stage.NEARBY, partial(search.nearby, best, scheme), WIDER_SCALES),
            *runner.map(Stage.CLADES, partial(_holding, data, best), absent),
        ]
        around, searches = (
            Neighbourhood(data, best, search.constraint),
            Searches(len(data.taxa), []),
        )
        explore(around, seeds, scheme, runner.within(Stage.RIVALS), rounds=0)
        for number, end in enumerate(self._batch_ends(data, shakes), start=1):
            own = runner.within(Stage.BATCH, number)
            batch, trees = search_batch(
                search, Rell(around, scheme), scheme, end - searches.size, shakes, own
            )
            searches = replace(searches, batches=[*searches.batches, batch])
            around.add_trees(trees, own)
            seeds += trees
            if (
                not self.n_searches
                and end >= LEAST_SEARCHES
                and searches.bp(splits).se.max() < SMALL_ERROR
            ):
                break
        passes = count(1)
        while better := search.fused(around):
            around = Neighbourhood(data, better, search.constraint)
            explore(around, seeds, scheme, runner.within(Stage.RIVALS, next(passes)), rounds=0)
        return around, searches


class SearchedTrees(Replicator):
    """Searches each resample anew, which is Felsenstein's (1985) procedure."""

    def __init__(self, search: Search, best: Fit, shakes: int) -> None:
        self.search, self.best, self.shakes = search, best, shakes
        self.cost = (2 + shakes) * PASSES_PER_CLIMB * search.data.cost
        self.memory = searching_bytes(search.data)
        self.batch_size = int(np.clip(BATCH_SECONDS / self.cost, 1, 16))

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        search = partial(self.search.replicate, rng, self.best, shakes=self.shakes, refit=True)
        return forest_of(self.search.data, [search(each).state for each in weights])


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
    return Search(data, Constraint.of(data.taxa, [split])).from_splits(best.topology, best).topology


builder = LikelihoodTrees
