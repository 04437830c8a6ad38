"""From the site likelihoods of competing trees to the result of their test."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.settings import Plan
from cladeconf.analyses.measuring import row_fields
from cladeconf.analyses.test import genes
from cladeconf.analyses.test.candidates import Candidates, Key, holders_of
from cladeconf.analyses.test.measuring import dau_is_slow, measure_trees, site_scheme
from cladeconf.analyses.test.selection import tied_classes
from cladeconf.analyses.test.settings import TopologySettings
from cladeconf.analyses.test.site_leads import site_leads
from cladeconf.analyses.test.verdicts import elw_set, verdicts
from cladeconf.arrays import Ints
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import Estimates
from cladeconf.data.constraint import Constraint
from cladeconf.data.genes import Genes
from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import name_some
from cladeconf.execution.runner import Runner
from cladeconf.formats.newick import format_newick
from cladeconf.measures import with_support
from cladeconf.results.rows import ConstraintRow, GeneRow, TestedCladeRow, TreeRow
from cladeconf.results.topology import TopologyResult

DAU_IS_SLOW = f"{Caveat.DAU_SLOW.sentence}. Name it in --measures."


@dataclass(frozen=True)
class Comparison:
    """The trees to test, and what the result is to say of where their likelihoods came from.

    Attributes
    ----------
    genes
        Those of the likelihoods' columns.
    reported
        The groups to report; None for every clade of any tree.
    constraints
        Those to report instead, by name. The first trees are the best under each.
    contenders
        For each of those, the trees on which it is tested, if that is not all of them.
    tree_fields
        Each tree's ``arrangement`` of named groups, or the ``constraint`` that it resolves.
    """

    likelihoods: SiteLikelihoods
    topologies: list[Tree]
    genes: Genes | None
    input: dict[str, Any]
    reported: list[int] | None = None
    constraints: dict[str, Constraint] = field(default_factory=dict)
    contenders: list[list[int]] = field(default_factory=list)
    tree_fields: list[dict[str, str]] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def taxa(self) -> TaxonSet:
        names = self.topologies[0].taxa if self.topologies else ()
        return TaxonSet(names, self.input.get("excluded_taxa", ()))

    def candidates(self, classes: list[Ints]) -> Candidates:
        """Return the hypotheses, given the classes of tied trees."""
        taxa = self.taxa
        topologies = [frozenset(taxa.splits(tree)) for tree in self.topologies]
        obeying: dict[Key, list[int]] = {
            name: [tree for tree, splits in enumerate(topologies) if constraint.holds(splits)]
            for name, constraint in self.constraints.items()
        }
        only = {taxa.split(group) for group in self.reported or ()}
        return Candidates(classes, topologies, obeying or holders_of(topologies, only or None))

    def of_clade(self, number: int) -> "Comparison":
        """Return the comparison of the trees on which one group or constraint is tested."""
        own, whole = self.contenders[number], self.likelihoods
        names = tuple(whole.names[tree] for tree in own)
        return Comparison(
            replace(whole, values=whole.values[own], names=names),
            [self.topologies[tree] for tree in own],
            self.genes,
            self.input,
            (self.reported or [])[number : number + 1],
            dict(list(self.constraints.items())[number : number + 1]),
        )


class _Tested(NamedTuple):
    """The fields of each tree and of each split, the diagnostics of both, and notes."""

    candidates: Candidates
    trees: list[dict[str, Any]]
    splits: dict[Key, dict[str, Any]]
    diagnostics: dict[str, Any]
    notes: list[str]


def decide(comparison: Comparison, settings: TopologySettings, runner: Runner) -> TopologyResult:
    """Test the trees and their clades."""
    likelihoods, taxa, plan = comparison.likelihoods, comparison.taxa, settings.plan
    outside = checks.outgroup(settings.outgroup, taxa)
    separately = len(comparison.contenders) > 1
    is_slow = settings.by_default and dau_is_slow(likelihoods.values, are_rivals=separately)
    quick = replace(plan, measures=[name for name in plan.measures if name not in ("dbp", "dau")])
    if is_slow and not separately:
        settings = replace(settings, plan=quick)
    whole = _test(comparison, settings, quick if is_slow else plan, runner)
    if separately:
        each = map(comparison.of_clade, range(len(comparison.contenders)))
        tested = [_test(own, settings, plan, runner, for_splits=True) for own in each]
        whole = _with_splits_of(whole, tested)

    named = comparison.settings.get("candidates") == "clades"
    requested: dict[str, Any] = {"requested": True} if named else {}
    sides = {taxa.split(group): group for group in comparison.reported or ()}
    clades = [
        TestedCladeRow(
            members=taxa.members(sides[split] if named else taxa.clade(split, outside)),
            **requested,
            trees=[likelihoods.names[tree] for tree in whole.candidates.holders[split]],
            **fields,
        )
        for split, fields in whole.splits.items()
        if isinstance(split, int)
    ]
    trees = [TreeRow(**fields) for fields in whole.trees]
    constraints = [
        ConstraintRow(
            **{field: best[field] for field in ("name", "constraint", "topology", "lnl")},
            trees=[likelihoods.names[tree] for tree in whole.candidates.holders[name]],
            **whole.splits[name] | {"delta": best["delta"]},
        )
        for name, best in zip(comparison.constraints, trees, strict=False)
    ]
    ranked = whole.candidates.best_members
    gene_rows, notes = _genes(comparison, whole.candidates, settings.resample)
    notes += comparison.notes + whole.notes + ([DAU_IS_SLOW] if is_slow and not separately else [])
    sites = site_leads(likelihoods.values, ranked, likelihoods.in_site_order)
    return TopologyResult(
        settings={
            **comparison.settings,
            **settings.plan.describe(),
            "resample": settings.resample,
            "outgroup": taxa.members(outside),
            "level": settings.level,
            "verdict": settings.deciding_measure,
            "seed": runner.seed,
        },
        input=comparison.input | {"n_trees": len(trees)},
        trees=trees,
        clades=clades,
        genes=gene_rows,
        constraints=constraints,
        tree=trees[ranked[0]].topology,
        score=trees[ranked[0]].lnl,
        details=comparison.details,
        notes=notes,
        diagnostics=whole.diagnostics | {"sites": sites},
    )


def _test(
    comparison: Comparison,
    settings: TopologySettings,
    affordable: Plan,
    runner: Runner,
    *,
    for_splits: bool = False,
) -> _Tested:
    values, names = comparison.likelihoods.values, comparison.likelihoods.names
    totals = np.array([row.sum() for row in values])
    candidates = comparison.candidates(tied_classes(values, totals))
    parts = comparison.genes
    gene_of_site = parts.gene_of_site if parts else np.zeros(values.shape[1], dtype=np.int64)
    scheme, sites = site_scheme(gene_of_site, settings.resample)
    notes = checks.scheme_notes(scheme)
    found, diagnostics = measure_trees(
        values, candidates, scheme, sites, affordable, runner, for_splits=for_splits
    )
    left_out = Estimates.missing(len(candidates.rows), Caveat.DAU_SLOW)
    estimates = {name: found.get(name, left_out) for name in with_support(settings.plan.measures)}

    said, caveats = verdicts(estimates, values, candidates, settings)
    tied = [[names[tree] for tree in sorted(members)] for members in candidates.classes]
    tied = [tied[number] for number in candidates.class_of_tree]
    extra = comparison.tree_fields or [{}] * len(names)
    of_clades = [False] * len(candidates.holders)
    caveats[Caveat.TIED] = np.array([len(others) > 1 for others in tied] + of_clades)
    resolved = ["constraint" in own and not comparison.constraints for own in extra]
    caveats[Caveat.RESOLVED] = np.array(resolved + of_clades)
    fields = row_fields(estimates, caveats, list(map(name_some, tied)))
    deltas = (totals.max() - totals).tolist()
    in_set = elw_set(estimates["elw"], candidates, settings.level) if "elw" in estimates else None
    trees = []
    for tree, (name, lnl) in enumerate(zip(names, totals.tolist(), strict=True)):
        trees.append(
            {"name": name, "lnl": lnl, "delta": deltas[tree], **fields[tree], **said[tree]}
        )
        trees[-1]["tied_with"] = [other for other in tied[tree] if other != name]
        if in_set is not None:
            trees[-1]["in_elw_set"] = bool(in_set[tree])
        if comparison.topologies:
            trees[-1] |= {"topology": format_newick(comparison.topologies[tree]), **extra[tree]}
    splits = {
        split: {"delta": min(deltas[tree] for tree in holders), **fields[place], **said[place]}
        for place, (split, holders) in enumerate(candidates.holders.items(), start=len(names))
    }
    return _Tested(candidates, trees, splits, diagnostics, notes)


def _with_splits_of(whole: _Tested, others: list[_Tested]) -> _Tested:
    """Return a test whose splits are those of others, which have one each."""
    diagnostics, n_trees = dict(whole.diagnostics), len(whole.trees)
    for name in ("counts", "fits", "projections"):
        if any(name in each.diagnostics for each in (whole, *others)):
            of_splits = [(other.diagnostics.get(name) or [None])[-1] for other in others]
            diagnostics[name] = (diagnostics.get(name) or [None] * n_trees)[:n_trees] + of_splits
    splits = {split: fields for other in others for split, fields in other.splits.items()}
    return whole._replace(splits=splits, diagnostics=diagnostics)


def _genes(
    comparison: Comparison, candidates: Candidates, resample: str
) -> tuple[list[GeneRow], list[str]]:
    """Return the table of genes, and notes on the runner-up or on each named clade's rival."""
    if (parts := comparison.genes) is None:
        return [], []
    values, names = comparison.likelihoods.values, comparison.likelihoods.names
    best, *others = map(int, candidates.best_members)
    rivals = {} if comparison.contenders else {tree: names[tree] for tree in others[:1]}
    for key, holders in candidates.holders.items() if comparison.contenders else ():
        for tree in [tree for tree in others if (tree in holders) != (best in holders)][:1]:
            called = names[tree]
            if isinstance(key, int):  # A search's trees are known by their clades, not by name.
                members = comparison.taxa.members(comparison.taxa.clade(key))
                called += f" (with{'out' * (best in holders)} the clade of {name_some(members, 3)})"
            rivals.setdefault(tree, called)
    notes = []
    for rival, called in rivals.items():
        notes += genes.deciding_genes(
            parts,
            values[best] - values[rival],
            names[best],
            called,
            comparison.input.get("excluded_genes", ()),
            resample,
        )
    return genes.gene_rows(parts, values, best, names), notes
