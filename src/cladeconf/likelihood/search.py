"""The search for the most likely tree.

Climbs start from several parsimony trees. Then, until that stops helping, the best trees are shaken
by a climb on resampled sites (Vos 2003), and the best one takes over those regions of the others
in which they are better (Goloboff 1999).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.caveats import Alarm
from cladeconf.data.consensus import compatible
from cladeconf.data.constraint import Constraint
from cladeconf.data.rearrangements import best_combinations
from cladeconf.data.topology import Branches, obeys, to_branches, to_slots
from cladeconf.execution.runner import Mapper, Runner
from cladeconf.execution.stages import Stage
from cladeconf.likelihood.alignment import Estimate, Fit, ModelledAlignment
from cladeconf.likelihood.engine import MOST_ROUNDS as ALL_ROUNDS
from cladeconf.likelihood.engine import Engine
from cladeconf.likelihood.memory import for_fits, for_searches, searching_bytes
from cladeconf.likelihood.model_fitting import FIRST_LENGTH, Fitter
from cladeconf.likelihood.neighbourhood import Neighbourhood
from cladeconf.parsimony.starts import Starts
from cladeconf.resampling.problem import Sampler

ROUGH, FINE, FINAL = 0.5, 0.01, 0.0005
# Trees within this of each other are as good as one.
SAME = 0.05
CLIMBS, RANDOM_STARTS, FEW_TAXA = 8, 3, 20
# For each climb of a round, the rank of the tree that is shaken, and the scale of the resample. At
# scale 0 the tree is climbed thoroughly instead.
SHAKES = ((0, 4), (1, 3), (0, 2), (2, 2), (3, 2), (0, 1), (1, 1), (0, 0))
# The scales of the shakes in the search of a resample.
FIRST_SHAKE, LATER_SHAKE = 2, 4
MOST_ROUNDS = 100
# A round that gains less is idle.
PROGRESS = 0.1
# The idle rounds that end the search: if enough starts agree, if enough climbs do, and otherwise.
PATIENCE, ENOUGH = (1, 2, 4), 3
PATIENCE_SECONDS = 300
PASSES_PER_CLIMB = 60
QUICK_BYTES = 1e9


@dataclass(frozen=True)
class Found:
    """The best tree, all the distinct ones at which climbs ended, and how many found the best."""

    best: Fit
    optima: list[Fit]
    n_hits: int

    def notes(self, search: str = "the search") -> list[str]:
        """Say so if the search may have missed the best tree."""
        if self.n_hits > 1:
            return []
        return [
            f"{Alarm.LONE_CLIMB} of {search} ended at the best tree, so a better one may exist, "
            "and another seed may find it."
        ]


class Search:
    """Searches among the trees that a constraint allows."""

    def __init__(self, data: ModelledAlignment, constraint: Constraint | None = None) -> None:
        self.data, self.constraint = data, constraint or Constraint.of(data.taxa)

    @cached_property
    def parsimony(self) -> Starts:
        return Starts(self.data.alignment)

    @property
    def _is_small(self) -> bool:
        """Whether starts that all agree settle the matter, so that no tree need be shaken."""
        return len(self.data.taxa) <= FEW_TAXA and not self.constraint.is_negated

    @property
    def _n_random(self) -> int:
        """The starts that are random trees.

        A false constraint can be met by misplacing either side of it, and parsimony would choose
        the same side each time. A large random tree is too far from any optimum to be of use.
        """
        return RANDOM_STARTS * (len(self.data.taxa) <= FEW_TAXA and bool(self.constraint.splits))

    def run(
        self, runner: Runner, like: Fit | None = None, others: Sequence[frozenset[int]] = ()
    ) -> Found:
        """Search. ``like`` and the ``others`` are good trees that need not obey the constraints."""
        runner = for_searches(self.data, runner)
        with runner.side_by_side() as mapper:
            return self._run(runner.within(Stage.SEARCH), mapper, like, others)

    def _run(
        self, runner: Runner, mapper: Mapper, like: Fit | None, others: Sequence[frozenset[int]]
    ) -> Found:
        fitter = Fitter(self.data, mapper=mapper)
        if like is None:
            start = self.parsimony.short_tree(runner.rng(Stage.SEARCH), self.data.counts)
            like = fitter.afresh(_first_lengths(start), ROUGH)
        optima = list(runner.map(Stage.STARTS, partial(self._climb, like), range(CLIMBS)))
        agreed = _n_hits(optima, ranked(optima)[0]) >= ENOUGH
        is_plain = _n_hits(optima, ranked(optima)[0]) >= CLIMBS - self._n_random and self._is_small
        affordable = PATIENCE_SECONDS / (2 * CLIMBS * PASSES_PER_CLIMB * self.data.cost)
        # A tree that trails without the constraints may be the best one under them.
        changes = ranked(optima)[0].topology - like.topology
        optima += runner.map(Stage.OTHER_STARTS, partial(self._changed, like, changes), others)
        best, idle = self._polished(ranked(optima), None, fitter, runner), 0
        is_plain &= best.topology == ranked(optima[:CLIMBS])[0].topology
        for number in range(1, 1 if is_plain else MOST_ROUNDS):
            parents = ranked([best, *optima])
            jobs = [(parents[rank % len(parents)], scale) for rank, scale in SHAKES]
            own = runner.within(Stage.ROUND, number)
            optima += own.map(Stage.STARTS, partial(self._shake, best.estimate), jobs)
            reached = self._polished(ranked([best, *optima[-CLIMBS:]]), best, fitter, own)
            del optima[-1]  # That climb began at the best tree, so it confirms nothing.
            idle = 0 if reached.lnl > best.lnl + PROGRESS else idle + 1
            best, agreed = max(best, reached, key=lambda fit: fit.lnl), agreed and idle > 0
            patience = PATIENCE[0 if agreed else 1 if _n_hits(optima, best) >= ENOUGH else 2]
            if idle >= min(patience, max(affordable, 1)):
                break
        final, _ = fitter.exact(fitter.model(best.branches, best.estimate.values, FINAL))
        return Found(final, ranked(optima), _n_hits(optima, best))

    def quick(self, runner: Runner) -> Fit:
        """Return a fair tree: that of one climb, or by parsimony if a climb has no room."""
        start = self.parsimony.short_tree(runner.rng(Stage.SEARCH), self.data.counts)
        with for_fits(self.data, runner).side_by_side() as mapper:
            fitter = Fitter(self.data, mapper=mapper)
            fit = fitter.afresh(_first_lengths(start), ROUGH)
            if searching_bytes(self.data) < QUICK_BYTES:
                fit = self.climbed(self.engine_at(fit))
            return fitter.model(fit.branches, fit.estimate.values, SAME)

    def replicate(
        self, rng: np.random.Generator, best: Fit, weights: Floats, shakes: int, *, refit: bool
    ) -> Engine:
        """Search a resample from its own parsimony tree, and from the data's best one.

        Where trees need shaking, a climb from the data's best tree would stay too near it. That one
        is then shaken first.
        """
        own = Fit(_first_lengths(self._short_tree(rng, weights)), best.estimate, 0.0)
        if refit:
            own = Fitter(self.data, weights).model(own.branches, best.estimate.values, ROUGH)
        engine = self.engine_at(own, weights)
        cold = self.climbed(engine, tolerance=ROUGH)
        engine.set_branches(best.branches)
        if shakes:
            engine.set_tree(*self._shaken(rng, best, weights, FIRST_SHAKE, ALL_ROUNDS))
        self.improved(rng, engine, engine.fuse(cold, self.climbed(engine, tolerance=ROUGH)), shakes)
        return engine

    def improved(self, rng: np.random.Generator, engine: Engine, fit: Fit, shakes: int) -> Fit:
        """Shake an engine's fit some times, and keep what each climb finds better."""
        for _ in range(shakes):
            engine.set_tree(*self._shaken(rng, fit, engine.weights, LATER_SHAKE, ALL_ROUNDS))
            fit = engine.fuse(fit, self.climbed(engine, tolerance=ROUGH))
        return fit

    def nearby(
        self, fit: Fit, sampler: Sampler, rng: np.random.Generator, scale: float
    ) -> frozenset[int]:
        """Return the tree that a climb on a resample reaches from a tree."""
        engine = self.engine_at(fit, sampler.draw(rng, sampler.realise(scale), 1)[0])
        engine.climb(self.constraint.keys)
        return engine.fit().topology

    def from_splits(self, splits: Iterable[int], like: Fit) -> Fit:
        """Climb from a tree, with the model and, where it has them, the lengths of another."""
        engine = Engine(self.data, like.estimate)
        back, by_slot = to_slots(self.data.taxa, self.constraint.imposed(frozenset(splits)))
        engine.set_tree(back, np.array([like.branches.get(s, FIRST_LENGTH) for s in by_slot]))
        return self.climbed(engine, thorough=True)

    def engine_at(self, fit: Fit, weights: Floats | None = None) -> Engine:
        """Return an engine that holds a fit, for the data or a resample."""
        engine = Engine(self.data, fit.estimate, weights)
        engine.set_branches(fit.branches)
        return engine

    def _started(self, back: Ints, estimate: Estimate) -> Engine:
        engine = Engine(self.data, estimate)
        engine.set_tree(back, np.full(len(back), FIRST_LENGTH))
        return engine

    def _short_tree(self, rng: np.random.Generator, weights: Floats) -> Ints:
        """Return a parsimony tree that the constraint allows."""
        back, keys = self.parsimony.short_tree(rng, weights), self.constraint.keys
        if obeys(back, keys):
            return back
        back, _ = to_slots(self.data.taxa, self.constraint.imposed(_first_lengths(back)))
        return self.parsimony.short_tree(rng, weights, back, keys)

    def climbed(self, engine: Engine, *, thorough: bool = False, tolerance: float = SAME) -> Fit:
        """Climb from an engine's tree, and fit the lengths to a tolerance."""
        engine.climb(self.constraint.keys, thorough=thorough)
        engine.smooth(tolerance)
        return engine.fit()

    def _climb(self, like: Fit, rng: np.random.Generator, number: int) -> Fit:
        if number == 0:
            return self.from_splits(like.topology, like)
        if number >= CLIMBS - self._n_random:
            back = self._short_tree(rng, 0 * self.data.counts)
            return self.climbed(self._started(back, like.estimate), thorough=True)
        # Every other start is that of a resample, since parsimony may have just one optimum.
        counts = self.data.counts
        weights = rng.poisson(counts).astype(np.float64) if number % 2 else counts
        return self.climbed(self._started(self._short_tree(rng, weights), like.estimate))

    def _changed(
        self, like: Fit, changes: frozenset[int], _: np.random.Generator, tree: frozenset[int]
    ) -> Fit:
        """Climb from a tree that has been given some other splits."""
        kept = (s for s in tree if all(compatible(s, change) for change in changes))
        return self.from_splits(changes.union(kept), like)

    def _shake(self, estimate: Estimate, rng: np.random.Generator, job: tuple[Fit, int]) -> Fit:
        fit, scale = job
        if not scale:
            return self.climbed(self.engine_at(fit), thorough=True)
        tree = self._shaken(rng, replace(fit, estimate=estimate), self.data.counts, scale, 1)
        engine = Engine(self.data, estimate)
        engine.set_tree(*tree)
        return self.climbed(engine)

    def _shaken(
        self, rng: np.random.Generator, fit: Fit, weights: Floats, scale: int, rounds: int
    ) -> tuple[Ints, Floats]:
        """Return a tree and its lengths after some rounds of moves on a small resample."""
        engine = self.engine_at(fit, rng.poisson(weights / scale) * float(scale))
        engine.climb(self.constraint.keys, rounds)
        return engine.state.back, np.minimum(engine.state.lengths, 2 * max(fit.branches.values()))

    def _polished(
        self, fits: Sequence[Fit], known: Fit | None, fitter: Fitter, runner: Runner
    ) -> Fit:
        """Improve the first tree with the regions of the others, and fit the model to it."""
        around, best = Neighbourhood(self.data, fits[0], self.constraint), fits[0]
        around.add_trees((fit.topology for fit in fits[1:]), runner)
        if (branches := self._combined(around)) is not None:
            fused = fitter.model(branches, best.estimate.values, FINE)
            if fused.lnl > best.lnl:
                return fused
        if known and best.lnl < known.lnl + FINE:
            return known
        return fitter.model(best.branches, best.estimate.values, FINE)

    def _combined(self, around: Neighbourhood) -> Branches | None:
        """Return the best combination of a neighbourhood's moves, if any of them gains."""
        gains = around.gains[None].astype(np.float32)
        if not np.any(gains > SAME):
            return None
        chosen = best_combinations(around.table(), gains, len(self.data.taxa))[0]
        branches = to_branches(*around.tree_with(chosen))
        return branches if self.constraint.allows(branches) else None

    def fused(self, around: Neighbourhood) -> Fit | None:
        """Return a better tree than a neighbourhood's centre, if its moves lead to one."""
        if (branches := self._combined(around)) is None:
            return None
        centre, fitter = around.centre, Fitter(self.data)
        climbed = self.climbed(self.engine_at(replace(centre, branches=branches)), thorough=True)
        reached, _ = fitter.exact(fitter.model(climbed.branches, centre.estimate.values, FINAL))
        return reached if reached.lnl > centre.lnl + FINE else None


def _n_hits(fits: Iterable[Fit], best: Fit) -> int:
    return sum(fit.topology == best.topology or fit.lnl > best.lnl - PROGRESS for fit in fits)


def _first_lengths(back: Ints) -> Branches:
    return to_branches(back, np.full(len(back), FIRST_LENGTH))


def ranked(fits: Iterable[Fit]) -> list[Fit]:
    """Return the best fit of each topology, from the best down."""
    distinct: dict[frozenset[int], Fit] = {}
    for fit in sorted(fits, key=lambda fit: -fit.lnl):
        distinct.setdefault(fit.topology, fit)
    return list(distinct.values())
