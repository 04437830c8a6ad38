"""Estimates the tree of an alignment, and measures its clades."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from cladeconf import options
from cladeconf.analyses.clades.carriers import Units, find_carriers
from cladeconf.analyses.clades.concordance import Concordance, concordance
from cladeconf.analyses.clades.doubts import Doubt, Doubts, find_doubts
from cladeconf.analyses.clades.gene_trees import gene_trees
from cladeconf.analyses.clades.measuring import measure_clades, measure_without_replicates
from cladeconf.analyses.clades.reported import ReportedClades, Rooting
from cladeconf.analyses.clades.short_branches import short_branches
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.groups import check_testable, requested_groups
from cladeconf.analyses.inputs.saturation import saturation_notes
from cladeconf.analyses.inputs.sequences import Sequences, load_sequences
from cladeconf.analyses.inputs.settings import DataSettings, Plan
from cladeconf.analyses.inputs.trees import on_taxa, read_constraints, read_one_tree
from cladeconf.builders.base import Fitted, Request
from cladeconf.builders.clades import RootedClades
from cladeconf.builders.registry import METHODS
from cladeconf.data.alignment import Alignment
from cladeconf.data.concordance import decisive_genes
from cladeconf.data.consensus import consensus_splits, tree_of
from cladeconf.data.constraint import Constraint
from cladeconf.data.forest import CladeIndex
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.execution.memory import within_memory
from cladeconf.execution.runner import Runner
from cladeconf.formats.newick import format_newick
from cladeconf.formats.trees import read_trees
from cladeconf.results.support import SupportResult
from cladeconf.wording import tree_called


@dataclass(frozen=True)
class SupportSettings(DataSettings):
    """The options of `clade_support`."""

    plan: Plan
    method: str
    bootstrap: str | None
    model: str | None = None
    tree: Any = None
    clade: Any = None
    outgroup: checks.Names | None = None
    root: options.Root | None = None
    consensus: options.ConsensusRule = "majority"
    save_replicates: bool = False
    au_asked: bool = False
    merge: bool = False
    searches: int | None = None
    constraint: Any = None

    @property
    def has_gcf(self) -> bool:
        return "gcf" in self.plan.measures

    @property
    def needs_genes(self) -> str:
        return "measures: gcf" if self.has_gcf else super().needs_genes

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.merge and not METHODS[self.method].models_each_gene:
            raise InputError("merge: only --method ml has a model for each gene. Leave it out.")
        if self.constraint is not None and not METHODS[self.method].models_each_gene:
            raise InputError("constraint: only --method ml can keep to one. Leave out either.")
        if self.save_replicates and not self.plan.resamples:
            raise InputError("save-replicates: these measures draw none. Add bp to them.")
        if self.searches is not None:
            if self.bootstrap != "rell":
                raise InputError("searches: every replicate is searched here. Use --replicates.")
            limits = options.MIN_SEARCHES, options.MAX_SEARCHES
            object.__setattr__(
                self, "searches", checks.whole_number("searches", self.searches, *limits)
            )


def run_support(source: Any, settings: SupportSettings, runner: Runner) -> SupportResult:
    """Do what `clade_support` describes."""
    method, plan, notes = METHODS[settings.method], settings.plan, list[str]()
    given = None if settings.tree is None else read_one_tree("tree", settings.tree)
    data = load_sequences(source, settings, model_by_gene=method.models_each_gene)
    alignment, genes = data.alignment, (data.gene_starts, data.gene_names, data.gene_models)
    given = given and on_taxa(given, data.taxa, "tree", notes)
    constraint = _constraint(settings.constraint, data.taxa, notes)
    builder = method.builder(
        Request(
            alignment,
            data.scheme,
            *genes,
            settings.method,
            settings.model,
            settings.bootstrap,
            settings.merge,
            settings.searches,
            plan.replicates,
            constraint,
            plan.resamples,
            given,
        )
    )
    taxa = TaxonSet(builder.leaves, data.taxa.left_out)
    rooting = Rooting.checked(settings.outgroup, settings.root, taxa)
    requested, group_names = requested_groups(settings.clade, taxa)
    check_testable(requested, taxa)
    wanted = [*map(taxa.split, requested), *(taxa.splits(given) if given else ())]
    _check_allowed(constraint, wanted)

    fitted = builder.estimate(within_memory(runner, builder.memory), wanted)
    fitted = builder.assess(fitted, given) if given else fitted
    twins = _identical_sequences(alignment, taxa)
    fitted = replace(fitted, tree=_without_arbitrary_splits(fitted.tree, taxa, twins))
    shown, rooting_notes = rooting.apply(given or _in_input_order(fitted.tree, data), taxa)
    finds_root = bool(rooting.method) or (method.is_rooted and not (given or rooting.outgroup))
    is_rooted = finds_root or bool(rooting.outgroup)
    clades = ReportedClades(
        shown, taxa, alignment.taxa, requested, is_rooted, keep_trivial=finds_root
    )

    per_length = fitted.sites_per_length or alignment.n_sites
    if plan.resamples:
        plan, of_plan = plan.within_budget(fitted.replicator.cost)
        plan, notes = replace(plan, au_terms=2) if fitted.searches else plan, notes + of_plan
        rooted = None
        if finds_root:
            rooted = RootedClades(CladeIndex(len(taxa), clades.groups, rooted=True), rooting.method)
        runner, keep = within_memory(runner, fitted.replicator.memory), settings.save_replicates
        measured = measure_clades(
            fitted, data.scheme, clades, plan, runner, rooted=rooted, keep_forests=keep
        )
        carriers = find_carriers(fitted, data.scheme, _units(data), clades, measured, plan, runner)
        short = {} if method.counts_changes else short_branches(clades, fitted.tree, per_length)
        doubts = find_doubts(clades, fitted, measured, carriers, short).under(constraint)
        newick = clades.newick(measured.counts, measured.size, doubts.uncounted)
    else:
        measured = measure_without_replicates(fitted, clades, plan, runner)
        doubts = Doubts(clades, measured, _units(data), [Doubt()] * len(clades.groups))
        doubts = doubts.under(constraint)
    of_genes = gene_trees(data, settings.method, settings.model, runner) if settings.has_gcf else {}
    factors = _factors(fitted, clades, plan, of_genes)
    if not plan.resamples:
        first = plan.measures[0]
        newick = clades.newick_by(
            factors[first].estimates if first in factors else measured.estimates[first]
        )

    notes += saturation_notes(alignment, fitted.tree, per_length)
    notes += data.notes + fitted.notes + rooting_notes + measured.notes
    if settings.has_gcf and (small := name_some(g for g in data.gene_names if g not in of_genes)):
        notes.append(f"These genes have under four taxa, and so no tree: {small}.")
    return SupportResult(
        settings={
            "method": settings.method,
            "model": builder.model,
            **fitted.settings,
            **({"bootstrap": settings.bootstrap} if settings.bootstrap and plan.resamples else {}),
            **({"constraint": format_newick(constraint.tree)} if constraint else {}),
            **plan.describe(),
            **group_names,
            "au_asked": settings.au_asked,
            "resample": settings.resample,
            "outgroup": clades.members(rooting.outgroup),
            "root": rooting.method,
            "consensus": settings.consensus,
            "given_tree": given is not None,
            "seed": runner.seed,
        },
        input=data.describe() | {"identical": list(map(clades.members, twins))},
        clades=doubts.rows(given is None and plan.scales != "narrow", factors=factors),
        tree=newick,
        rooted=is_rooted,
        score=fitted.score,
        details=fitted.details,
        consensus=_consensus(doubts, settings.consensus, rooting) if plan.resamples else None,
        gene_trees=of_genes,
        notes=notes + _shape_notes(fitted.tree, list(map(clades.members, twins))),
        diagnostics=measured.diagnostics,
        replicate_trees=[
            format_newick(forest.tree(row, taxa.names))
            for forest in measured.replicates.forests
            for row in range(len(forest))
        ],
        alignment_files=data.files_to_save() if settings.save_alignment else {},
    )


def _constraint(source: Any, taxa: TaxonSet, notes: list[str]) -> Constraint | None:
    if source is None:
        return None
    constraints = read_constraints(source, taxa, notes)
    for (first, one), (second, other) in combinations(constraints.items(), 2):
        if one.conflicts_with(other):
            raise InputError(
                f"constraint: no tree obeys both {tree_called(first)} and {tree_called(second)}. "
                "Give just one, or compare them with 'cladeconf test --constraint'."
            )
    if len(constraints) > 1:
        raise InputError(f"constraint: there are {len(constraints):,} trees. Give just one.")
    [constraint] = constraints.values()
    if len(constraint.splits) == len(taxa) - 3:
        raise InputError(
            "constraint: it resolves the whole tree, and leaves nothing to estimate. To measure "
            "its clades, give it as --tree."
        )
    return constraint


def _check_allowed(constraint: Constraint | None, splits: list[int]) -> None:
    for split in splits if constraint else ():
        assert constraint
        if constraint.conflicts_with(Constraint.of(taxa := constraint.taxa, [split])):
            raise InputError(
                "constraint: no tree obeys it and also has the clade of "
                f"{name_some(taxa.members(taxa.clade(split)))}. Leave one of them out."
            )


def _factors(
    fitted: Fitted, clades: ReportedClades, plan: Plan, of_genes: dict[str, str]
) -> dict[str, Concordance]:
    trees = (tree for newick in of_genes.values() for tree in read_trees(newick))
    counted = {
        "gcf": lambda: decisive_genes(clades.taxa, clades.tree, trees),
        "scf": fitted.decisive_sites,
    }
    return {
        n: concordance(clades, n, count()) for n, count in counted.items() if n in plan.measures
    }


def _units(data: Sequences) -> Units:
    if data.scheme.draws_genes:
        return Units("gene", lambda gene: [data.gene_names[gene]])
    patterns = data.alignment.pattern_of_site
    return Units("site", lambda pattern: [str(n + 1) for n in np.flatnonzero(patterns == pattern)])


def _identical_sequences(alignment: Alignment, taxa: TaxonSet) -> list[int]:
    names = defaultdict(list)
    for name, row in zip(alignment.taxa, alignment.codes, strict=True):
        names[row.tobytes()].append(name)
    return [taxa.group(group) for group in names.values() if len(group) > 1]


def _without_arbitrary_splits(tree: Tree, taxa: TaxonSet, twins: list[int]) -> Tree:
    """Contract the branches that part identical sequences, which only a tie can have made."""
    below = taxa.groups_below(tree) if twins else [0] * tree.n_nodes
    return tree.without(
        np.array([any(side & group not in (0, group) for group in twins) for side in below])
    )


def _in_input_order(tree: Tree, data: Sequences) -> Tree:
    places = {name: leaf for leaf, name in enumerate(tree.taxa)}
    nodes = [*(places[name] for name in data.alignment.taxa), *range(len(places), tree.n_nodes)]
    return Tree(data.alignment.taxa, tree.parent[nodes], tree.lengths[nodes])


def _shape_notes(tree: Tree, twins: list[list[str]]) -> list[str]:
    notes = []
    if listed := name_some(f"({name_some(names)})" for names in twins):
        notes.append(
            f"Identical sequences are kept, and left unresolved among themselves: {listed}."
        )
    if tree.n_nodes == len(tree.taxa) + 1:
        notes.append("The tree is a star: this method resolves no branch.")
    return notes


def _consensus(doubts: Doubts, rule: str, rooting: Rooting) -> str:
    clades, (counts, size, _) = doubts.clades, doubts.measured.replicates
    shares = {split: count / size for split, count in counts.items()}
    tree = tree_of(clades.taxa, consensus_splits(shares, rule, len(clades.taxa)))
    tree, _ = replace(rooting, method=None).apply(tree, clades.taxa)
    return ReportedClades(tree, clades.taxa, clades.names).newick(counts, size, doubts.uncounted)
