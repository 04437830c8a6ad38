"""Resamples a builder's trees, and measures the groups that are reported."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from cladeconf.analyses.clades.reported import ReportedClades
from cladeconf.analyses.inputs.settings import Plan
from cladeconf.analyses.measuring import Bootstrap
from cladeconf.arrays import Bools, Floats
from cladeconf.builders.base import Fitted
from cladeconf.builders.clades import CladeProblem, RootedClades
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import UPPER, Estimates, mean_share, proportion
from cladeconf.data.forest import CladeIndex, Forest
from cladeconf.execution.runner import Runner
from cladeconf.resampling.problem import Sampler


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
    notes: list[str]
    forests: list[Forest]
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
    transfer, replicator = "tbe" in plan.measures, fitted.replicator
    problem = CladeProblem(
        replicator, sampler, index, transfer=transfer, rooted=rooted, keep_forests=keep_forests
    )
    inside = index.count(index.find(index.keys(Forest.of([fitted.tree], clades.taxa)))) > 0
    bootstrap = Bootstrap(problem, inside, plan, runner)
    plain, found = bootstrap.plain, bootstrap.estimates()
    if transfer:
        found["tbe"] = mean_share(plain.sums["tbe"], plain.sums["tbe_squares"], plain.size, 1)
    for name in fitted.measures.keys() & plan.measures:
        found[name] = fitted.measures[name](clades.hypotheses)
    estimates = {name: clades.for_groups(found[name]) for name in plan.measures}
    if rooted:
        estimates["rooted_bp"] = proportion(plain.sums["rooted"], plain.size)
    counts = dict(zip(clades.hypotheses, plain.hits.tolist(), strict=True))
    counts |= cast(dict[int, float], plain.found)
    events = dict(bootstrap.events)
    notes = [
        replicator.event_note(kind, plain.events[kind], events[kind]) for kind in sorted(events)
    ]
    diagnostics = bootstrap.diagnostics(clades.places) | {"events": events}
    fit = _of_fit(bootstrap, clades)
    return Measured(estimates, counts, plain.size, notes, plain.kept, diagnostics, *fit)


def _of_fit(bootstrap: Bootstrap, clades: ReportedClades) -> tuple[Floats, Bools]:
    nowhere = np.zeros(len(clades.groups), dtype=bool)
    if not (bootstrap.plan.multiscale and clades.hypotheses):
        return np.zeros(len(nowhere)), nowhere
    si = clades.for_groups(bootstrap.fit.si(bootstrap.inside, bootstrap.plan.au_terms))
    bp = bootstrap.plain.hits[clades.places] / bootstrap.plain.size
    corrections = np.where(si.status == UPPER, 0, np.nan_to_num(si.value - bp))
    return corrections, si.caveats.get(Caveat.WRONG_SIDE, nowhere)
