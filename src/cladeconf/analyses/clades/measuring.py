"""Resamples a builder's trees, and measures the groups of a table."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from cladeconf.analyses.clades.reported import ReportedClades
from cladeconf.analyses.measuring import Bootstrap, Plan
from cladeconf.builders.clades import Builder, CladeProblem, RootedClades
from cladeconf.confidence.estimates import mean_share, proportion
from cladeconf.data.forest import CladeIndex, Forest
from cladeconf.data.tree import Tree
from cladeconf.execution.runner import Runner
from cladeconf.resampling.problem import Sampler
from cladeconf.results.rows import Row


@dataclass(frozen=True)
class Measured:
    """The rows of a table of clades, and what else the replicates showed.

    Attributes
    ----------
    counts
        Of every split or cluster at scale 1, out of ``size`` replicates.
    events, plain_events
        How often each notable thing happened, at all scales and at scale 1.
    """

    rows: list[Row]
    counts: dict[int, float]
    size: int
    events: Counter[str]
    plain_events: Counter[str]
    forests: list[Forest]
    diagnostics: dict[str, Any]


def measure_clades(
    builder: Builder,
    sampler: Sampler,
    table: ReportedClades,
    estimated: Tree,
    plan: Plan,
    runner: Runner,
    *,
    rooted: RootedClades | None = None,
    keep_forests: bool = False,
) -> Measured:
    """Compute the planned measures. ``estimated`` is the builder's tree of the data."""
    index = CladeIndex(len(table.taxa), table.hypotheses, rooted=not table.as_splits)
    transfer = "tbe" in plan.measures
    problem = CladeProblem(
        builder, sampler, index, transfer=transfer, rooted=rooted, keep_forests=keep_forests
    )
    inside = index.count(index.find(index.keys(Forest.of([estimated], table.taxa)))) > 0
    bootstrap = Bootstrap(problem, inside, plan, runner)
    plain, found = bootstrap.plain, bootstrap.estimates()
    if transfer:
        found["tbe"] = mean_share(plain.sums["tbe"], plain.sums["tbe_squares"], plain.size, 1)
    counts = dict(zip(table.hypotheses, plain.hits.tolist(), strict=True))
    counts |= cast(dict[int, float], plain.found)
    extra = {"rooted_bp": proportion(plain.sums["rooted"], plain.size)} if rooted else None
    rows = table.rows({name: found[name] for name in plan.measures}, counts, plain.size, extra)
    diagnostics = bootstrap.diagnostics(np.asarray(table.places)) | {
        "events": dict(bootstrap.events)
    }
    return Measured(
        rows, counts, plain.size, bootstrap.events, plain.events, plain.kept, diagnostics
    )
