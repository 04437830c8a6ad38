"""Resamples a builder's trees, and measures the groups that are reported."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from cladeconf.analyses.clades.reported import ReportedClades
from cladeconf.analyses.inputs.settings import Plan
from cladeconf.analyses.measuring import Bootstrap
from cladeconf.arrays import Bools, Floats
from cladeconf.builders.base import Fitted
from cladeconf.builders.clades import CladeProblem, RootedClades
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import ESTIMATE, UPPER, Estimates, mean_share, proportion
from cladeconf.confidence.searched import corrected
from cladeconf.data.forest import CladeIndex, Forest
from cladeconf.execution.runner import Runner
from cladeconf.resampling.problem import Sampler

SHORT_CUT_ERROR = 0.03


class Replicates(NamedTuple):
    """The trees that were built in full at scale 1: their splits' counts, and any kept ones."""

    counts: dict[int, float]
    size: int
    forests: list[Forest]


@dataclass(frozen=True)
class Measured:
    """Each measure for each group, and the ``counts`` of all splits in ``size`` replicates.

    Attributes
    ----------
    corrections, wrong_side
        For each group, how far SI lies above BP, and whether the fit puts the data on the side
        where they are not. Both are known whenever a scaling law is fitted, with SI or without.
    """

    estimates: dict[str, Estimates]
    counts: dict[int, float]
    size: int
    replicates: Replicates
    notes: list[str]
    diagnostics: dict[str, Any]
    corrections: Floats
    wrong_side: Bools

    @cached_property
    def shares(self) -> dict[int, float]:
        return {split: count / self.size for split, count in self.counts.items()}


def measure_clades(
    fitted: Fitted,
    sampler: Sampler,
    clades: ReportedClades,
    plan: Plan,
    runner: Runner,
    *,
    rooted: RootedClades | None = None,
    keep_forests: bool = False,
) -> Measured:
    """Compute the planned measures."""
    index = CladeIndex(len(clades.taxa), clades.hypotheses, rooted=not clades.as_splits)
    transfer, replicator, searches = "tbe" in plan.measures, fitted.replicator, fitted.searches
    problem = CladeProblem(
        replicator, sampler, index, transfer=transfer, rooted=rooted, keep_forests=keep_forests
    )
    inside = index.count(index.find(index.keys(Forest.of([fitted.tree], clades.taxa)))) > 0
    bare = CladeProblem(replicator, sampler, index)
    bootstrap = Bootstrap(bare if searches else problem, inside, plan, runner)
    found = bootstrap.estimates()
    trees = problem.tally_forest(searches.trees, 1) if searches else bootstrap.plain
    of_trees = dict(zip(clades.hypotheses, trees.hits.tolist(), strict=True))
    of_trees |= cast(dict[int, float], trees.found)
    size, counts = bootstrap.plain.size, of_trees
    if clades.hypotheses and searches:
        found = _by_searches(found, searches.bp(clades.hypotheses), bootstrap)
        bp = np.where(found["bp"].status == ESTIMATE, found["bp"].value, trees.hits / trees.size)
        counts = {split: count * size / trees.size for split, count in of_trees.items()}
        counts |= zip(clades.hypotheses, (bp * size).tolist(), strict=True)
    elif clades.hypotheses and plan.multiscale and "si" not in found:
        found["si"] = bootstrap.fit.si(inside, plan.au_terms)
    if transfer:
        found["tbe"] = mean_share(trees.sums["tbe"], trees.sums["tbe_squares"], trees.size, 1)
    estimates = {name: clades.for_groups(own) for name, own in found.items()}
    estimates |= _own_measures(fitted, clades, plan, runner)
    estimates = {name: estimates[name] for name in plan.measures if name in estimates}
    if rooted:
        estimates["rooted_bp"] = proportion(trees.sums["rooted"], trees.size)
    events = dict(bootstrap.events)
    notes = [
        replicator.event_note(kind, trees.events[kind], events[kind]) for kind in sorted(events)
    ]
    corrections, wrong_side = np.zeros(len(clades.groups)), np.zeros(len(clades.groups), dtype=bool)
    if clades.hypotheses and "si" in found:
        si, shares = (
            clades.for_groups(found["si"]),
            [counts.get(clades.key(g), 0) / size for g in clades.groups],
        )
        corrections = np.where(si.status == UPPER, 0, np.nan_to_num(si.value - shares))
        wrong_side = si.caveats.get(Caveat.WRONG_SIDE, wrong_side)
    return Measured(
        estimates,
        counts,
        size,
        Replicates(of_trees, trees.size, trees.kept),
        notes,
        bootstrap.diagnostics(clades.places) | {"events": events},
        corrections,
        wrong_side,
    )


def measure_without_replicates(
    fitted: Fitted, clades: ReportedClades, plan: Plan, runner: Runner
) -> Measured:
    """Compute the planned measures, none of which needs the trees of resamples."""
    none = np.zeros(len(clades.groups))
    diagnostics: dict[str, Any] = {"scales": [], "replicates": [], "counts": [], "fits": []}
    estimates = _own_measures(fitted, clades, plan, runner)
    return Measured(estimates, {}, 0, Replicates({}, 0, []), [], diagnostics, none, none > 0)


def _own_measures(
    fitted: Fitted, clades: ReportedClades, plan: Plan, runner: Runner
) -> dict[str, Estimates]:
    return {
        name: clades.for_groups(
            measure(clades.hypotheses, plan.size, runner)
            if clades.hypotheses
            else Estimates.of(np.empty(0))
        )
        for name, measure in fitted.measures.items()
        if name in plan.measures
    }


def _by_searches(
    found: dict[str, Estimates], bp: Estimates, bootstrap: Bootstrap
) -> dict[str, Estimates]:
    """Correct a short cut's measures. Those that cannot be are withheld where it is wrong."""
    own = bootstrap.plain.hits / bootstrap.plain.size
    is_off = np.abs(own - bp.value) > SHORT_CUT_ERROR + 2 * bp.se
    missing = Estimates.missing(len(bp), Caveat.UNCONFIRMED)
    found = {name: estimates.replaced(is_off, missing) for name, estimates in found.items()}
    if bootstrap.plan.multiscale:
        found |= corrected(bp, own, bootstrap.fit, bootstrap.inside)
    return found | {"bp": bp}
