"""The measures of a list of trees and of their clades."""

from typing import Any

import numpy as np

from cladeconf.analyses.inputs.settings import Plan
from cladeconf.analyses.measuring import Bootstrap
from cladeconf.analyses.test.candidates import Candidates
from cladeconf.analyses.test.selection import Selection
from cladeconf.arrays import Floats, Ints
from cladeconf.caveats import MIN_SAMPLE_SIZE, Caveat
from cladeconf.confidence.adaptive import adaptive_sh, of_sets
from cladeconf.confidence.estimates import Estimates, withhold
from cladeconf.confidence.score_tests import posterior
from cladeconf.execution.runner import Runner
from cladeconf.measures import MEASURES, Kind, with_support
from cladeconf.resampling.schemes import Scheme

# The cost of DAU grows with the cube of the number of trees that are not hopeless.
MAX_TREES_FOR_DEFAULT_DAU, MAX_CONTENDERS = 300, 100
HOPELESS_ERRORS = 4
# The rivals of several clades are all good trees, and are not what was asked about.
MAX_POOLED_RIVALS = 40


def dau_is_slow(values: Floats, *, are_rivals: bool) -> bool:
    """Say whether there are too many good trees to compute DAU unasked."""
    if are_rivals:
        return len(values) > MAX_POOLED_RIVALS
    if not MAX_CONTENDERS < len(values) <= MAX_TREES_FOR_DEFAULT_DAU:
        return len(values) > MAX_CONTENDERS
    best = values[values.sum(axis=1).argmax()]
    leads = (best - row for row in values)
    contenders = sum(x.sum() < HOPELESS_ERRORS * x.std() * np.sqrt(len(x)) for x in leads)
    return bool(contenders > MAX_CONTENDERS)


def site_scheme(gene_of_site: Ints, resample: str) -> tuple[Scheme, Ints | None]:
    """Return the scheme, and the order in which it lists the sites if that is by gene."""
    counts = np.ones(len(gene_of_site), dtype=np.int64)
    if resample == "sites":
        return Scheme(counts), None
    starts = np.concatenate([[0], np.cumsum(np.bincount(gene_of_site))])
    return Scheme(counts, resample, starts), np.argsort(gene_of_site, kind="stable")


def measure_trees(
    values: Floats,
    candidates: Candidates,
    scheme: Scheme,
    sites: Ints | None,
    plan: Plan,
    runner: Runner,
    *,
    for_splits: bool = False,
) -> tuple[dict[str, Estimates], dict[str, Any]]:
    """Return each measure for the trees and then the clades, and diagnostics.

    A list that is tested only ``for_splits`` is spared the double bootstrap of its trees.
    """
    if len(candidates.classes) == 1:
        nothing = Estimates.missing(len(candidates.rows), Caveat.ALL_TIED)
        empty: dict[str, Any] = {"scales": [], "replicates": [], "counts": [], "fits": []}
        return dict.fromkeys(with_support(plan.measures), nothing), empty
    # WSH is the fallback of the corrected measures, for hopeless trees.
    corrections = [name for name in plan.measures if MEASURES[name].kind is Kind.CORRECTION]
    tests = {*plan.measures, "wsh"} if corrections else plan.measures
    shares = candidates.shares
    problem = Selection(values, candidates.best_members, shares, scheme, sites, tests)
    joint_best = shares[:, problem.scores >= -problem.tolerance]
    tied = joint_best.min(axis=1) < joint_best.max(axis=1)
    doubled = candidates.needed_by_splits if for_splits else True
    bootstrap = Bootstrap(problem, shares[:, 0] > 0, plan, runner, tied, doubled)
    found = problem.tests.estimates(bootstrap.plain, problem.variance_inflation)
    found |= bootstrap.estimates(
        found["wsh"].noting(Caveat.CAPPED_BY_WSH, True) if "wsh" in found else None
    )
    if "ash" in plan.measures:
        units, rows = values, candidates.best_members
        if scheme.draws_genes:
            units, rows = problem.gene_scores.T.copy(), np.arange(len(rows))
        of_trees = adaptive_sh(problem.scores, problem.covariance, units, rows, plan.size, runner)
        found["ash"], found["ash_support"] = of_sets(of_trees, shares)
    if "pp" in plan.measures:
        found["pp"] = posterior(problem.scores, candidates.n_branches(), values.shape[1], shares)
    if scheme.draws_genes and scheme.n_units < MIN_SAMPLE_SIZE:
        found = withhold(found, {Caveat.TOO_FEW_GENES: np.ones(len(shares), dtype=bool)})
    estimates = {
        name: candidates.spread(found[name], additive=name not in corrections)
        for name in with_support(plan.measures)
    }
    return estimates, bootstrap.diagnostics(candidates.rows)
