"""From the site likelihoods of competing trees to the result of their test."""

from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from cladeconf.analyses.inputs import checks
from cladeconf.analyses.measuring import Bootstrap, Plan
from cladeconf.analyses.test import genes, verdicts
from cladeconf.analyses.test.candidates import Candidates
from cladeconf.analyses.test.selection import Selection, tied_classes
from cladeconf.analyses.test.site_leads import site_leads
from cladeconf.arrays import Floats, Ints
from cladeconf.confidence.estimates import NONE, Estimates
from cladeconf.confidence.multiscale import MIN_SAMPLE_SIZE
from cladeconf.confidence.score_tests import posterior
from cladeconf.data.genes import Genes
from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.execution.runner import Runner
from cladeconf.formats.newick import format_newick
from cladeconf.resampling.schemes import Scheme
from cladeconf.results.rows import Row, measure_rows
from cladeconf.results.topology import DECIDING_MEASURES, TopologyResult

# These add up over trees, or allow by themselves for a tied class that a clade only partly holds.
EXACT_FOR_SHARES = frozenset({"bp", "bayes", "elw", "pp", "kh", "wkh", "sh", "wsh"})
TOO_FEW_GENES = f"no test is valid when fewer than {MIN_SAMPLE_SIZE} genes are resampled"
# The cost of DAU grows with the cube of the number of trees that are not hopeless.
MAX_TREES_FOR_DEFAULT_DAU, MAX_CONTENDERS = 300, 100
HOPELESS_ERRORS = 4
RESOLVED = "it is multifurcating as given, so its best resolution is tested"
DAU_IS_SLOW = "DAU is slow for so many trees, and was left out. Name it in --measures."
CAPPED = "too few replicates favour it, so WSH is given as an upper bound of the corrected values"


@dataclass(frozen=True)
class Comparison:
    """The trees to test, and what the result is to say of where their likelihoods came from.

    Attributes
    ----------
    partitions
        The genes of the likelihoods' columns.
    reported
        The groups to report; None for every clade of any tree.
    pools
        For each of those, the trees on which it is tested, if that is not all of them.
    tree_fields
        Each tree's ``arrangement`` of named groups, or the ``constraint`` that it resolves.
    """

    likelihoods: SiteLikelihoods
    topologies: list[Tree]
    partitions: Genes | None
    input: dict[str, Any]
    reported: list[int] | None = None
    pools: list[list[int]] = field(default_factory=list)
    tree_fields: list[dict[str, str]] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def of_clade(self, number: int) -> "Comparison":
        """Return the contest among the trees of one reported group."""
        pool, whole = self.pools[number], self.likelihoods
        return replace(
            self,
            likelihoods=replace(
                whole, values=whole.values[pool], names=tuple(whole.names[i] for i in pool)
            ),
            topologies=[self.topologies[tree] for tree in pool],
            reported=(self.reported or [])[number : number + 1],
            pools=[],
            tree_fields=[],
        )


def decide(
    contest: Comparison,
    plan: Plan,
    resample: str,
    outgroup: checks.Names | None,
    level: float,
    runner: Runner,
    *,
    by_default: bool,
) -> TopologyResult:
    """Test the trees and their clades. Measures that are planned ``by_default`` may be dropped."""
    test = partial(_test, resample=resample, outgroup=outgroup, level=level, runner=runner)
    quick = replace(plan, measures=[name for name in plan.measures if name not in ("dbp", "dau")])
    is_slow = by_default and _dau_is_slow(contest.likelihoods.values)
    if len(contest.pools) < 2:
        result = test(contest, quick if is_slow else plan)
        return replace(result, notes=[*result.notes, DAU_IS_SLOW]) if is_slow else result
    each = [test(contest.of_clade(number), plan) for number in range(len(contest.pools))]
    result = test(contest, quick if is_slow else plan)
    for row in result.trees if is_slow else ():
        for name in ("dbp", "dau"):
            row.update({name: None, f"{name}_se": None, f"{name}_status": NONE})
    return _with_clades_of(result, each)


def _test(
    contest: Comparison,
    plan: Plan,
    resample: str,
    outgroup: checks.Names | None,
    level: float,
    runner: Runner,
) -> TopologyResult:
    likelihoods, topologies, parts = contest.likelihoods, contest.topologies, contest.partitions
    names, notes = list(likelihoods.names), list[str]()
    taxa = TaxonSet(topologies[0].taxa if topologies else ())
    outside = 0 if outgroup is None else checks.taxon_group("outgroup", outgroup, taxa)
    values = likelihoods.values
    totals = np.array([row.sum() for row in values])
    sides = {taxa.split(group): group for group in contest.reported or ()}
    candidates = Candidates(tied_classes(values, totals), topologies, taxa, sides or None)
    best = int(candidates.best_members[0])

    gene_of_site = parts.gene_of_site if parts else np.zeros(values.shape[1], dtype=np.int64)
    gene_rows: list[Row] = []
    if parts:
        leads = genes.gene_leads(values, gene_of_site, best)
        gene_rows = genes.gene_rows(parts.names, gene_of_site, leads, names)
        for rival in _rivals(contest, candidates):
            site_lead = values[best] - values[rival]
            notes += genes.deciding_genes(parts, site_lead, names[best], names[rival])
    scheme, sites = _site_scheme(gene_of_site, resample)
    notes += contest.notes + checks.scheme_notes(scheme)
    estimates, wsh, diagnostics = _measure(values, candidates, scheme, sites, plan, runner)

    diagnostics["sites"] = site_leads(values, candidates.best_members, likelihoods.in_site_order)
    rows = measure_rows(estimates)
    verdicts.add_verdicts(rows, values, candidates, wsh, plan.measures, level)
    tree_rows = [
        Row(name=name, lnl=total, delta=totals[best].item() - total, **row)
        for name, total, row in zip(names, totals.tolist(), rows, strict=False)
    ]
    verdicts.describe_trees(tree_rows, candidates, level)
    for row, topology in zip(tree_rows, topologies, strict=False):
        row["topology"] = format_newick(topology)
    for row, fields in zip(tree_rows, contest.tree_fields, strict=False):
        row.update(fields)
        if "constraint" in fields:
            row.add_note(RESOLVED)
    asked = contest.settings.get("candidates") == "clades"
    clade_rows = [
        Row(
            members=taxa.members(sides[split] if asked else taxa.clade(split, outside)),
            **({"requested": True} if asked else {}),
            trees=[names[tree] for tree in holders],
            delta=min(tree_rows[tree].delta for tree in holders),
            **row,
        )
        for (split, holders), row in zip(
            candidates.holders.items(), rows[len(names) :], strict=True
        )
    ]
    return TopologyResult(
        settings={
            **contest.settings,
            **asdict(plan),
            "resample": resample,
            "outgroup": taxa.members(outside),
            "level": level,
            "seed": runner.seed,
        },
        input=contest.input | {"n_trees": len(names)},
        trees=tree_rows,
        clades=clade_rows,
        genes=gene_rows,
        tree=tree_rows[best].get("topology"),
        score=tree_rows[best].lnl,
        details=contest.details,
        notes=notes,
        diagnostics=diagnostics,
    )


def _rivals(contest: Comparison, candidates: Candidates) -> list[int]:
    """Return the runner-up or, for named clades, the best tree on the other side of each."""
    best, *others = map(int, candidates.best_members)
    if not contest.pools:
        return others[:1]
    rivals = []
    for holders in candidates.holders.values():
        rivals += [tree for tree in others if (tree in holders) != (best in holders)][:1]
    return list(dict.fromkeys(rivals))


def _dau_is_slow(values: Floats) -> bool:
    if not MAX_CONTENDERS < len(values) <= MAX_TREES_FOR_DEFAULT_DAU:
        return len(values) > MAX_CONTENDERS
    best = values[values.sum(axis=1).argmax()]
    leads = (best - row for row in values)
    contenders = sum(x.sum() < HOPELESS_ERRORS * x.std() * np.sqrt(len(x)) for x in leads)
    return bool(contenders > MAX_CONTENDERS)


def _with_clades_of(result: TopologyResult, others: list[TopologyResult]) -> TopologyResult:
    """Return a result whose clades are those of others, which have one each."""
    diagnostics, n_trees = dict(result.diagnostics), len(result.trees)
    for name in ("counts", "fits", "projections"):
        if any(name in each.diagnostics for each in (result, *others)):
            of_clades = [(other.diagnostics.get(name) or [None])[-1] for other in others]
            diagnostics[name] = (diagnostics.get(name) or [None] * n_trees)[:n_trees] + of_clades
    holders = {tuple(row.members): row.trees for row in result.clades}
    clades = [other.clades[0] for other in others]
    for row in clades:
        row["trees"] = holders[tuple(row.members)]
    return replace(result, clades=clades, diagnostics=diagnostics, settings=others[0].settings)


def _site_scheme(gene_of_site: Ints, resample: str) -> tuple[Scheme, Ints | None]:
    """Return the scheme, and the order in which it lists the sites if that is by gene."""
    counts = np.ones(len(gene_of_site), dtype=np.int64)
    if resample == "sites":
        return Scheme(counts), None
    starts = np.concatenate([[0], np.cumsum(np.bincount(gene_of_site))])
    return Scheme(counts, resample, starts), np.argsort(gene_of_site, kind="stable")


def _measure(
    values: Floats,
    candidates: Candidates,
    scheme: Scheme,
    sites: Ints | None,
    plan: Plan,
    runner: Runner,
) -> tuple[dict[str, Estimates], Estimates | None, dict[str, Any]]:
    """Return each measure for the trees and then the clades, WSH by hypothesis, and diagnostics."""
    if len(candidates.classes) == 1:
        nothing = Estimates.missing(len(candidates.rows), "all the trees tie: nothing to test")
        empty: dict[str, Any] = {"scales": [], "replicates": [], "counts": [], "fits": []}
        return dict.fromkeys(plan.measures, nothing), None, empty
    # WSH is the fallback of the corrected measures, for hopeless trees and few sites.
    tests = {*plan.measures, "wsh"} if {*plan.measures} - EXACT_FOR_SHARES else plan.measures
    shares = candidates.shares
    problem = Selection(values, candidates.best_members, shares, scheme, sites, tests)
    joint_best = shares[:, problem.scores >= -problem.tolerance]
    tied = joint_best.min(axis=1) < joint_best.max(axis=1)
    bootstrap = Bootstrap(problem, shares[:, 0] > 0, plan, runner, on_boundary=tied)
    found = problem.tests.estimates(bootstrap.plain, problem.variance_inflation)
    found |= bootstrap.estimates(found["wsh"].noting(CAPPED, True) if "wsh" in found else None)
    if "pp" in plan.measures:
        found["pp"] = posterior(problem.scores, candidates.n_branches(), values.shape[1], shares)
    if scheme.draws_genes and scheme.n_units < MIN_SAMPLE_SIZE:
        found |= dict.fromkeys(DECIDING_MEASURES, Estimates.missing(len(shares), TOO_FEW_GENES))
    estimates = {
        name: candidates.spread(found[name], additive=name in EXACT_FOR_SHARES)
        for name in plan.measures
    }
    return estimates, found.get("wsh"), bootstrap.diagnostics(candidates.rows)
