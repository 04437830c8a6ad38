"""From an alignment to a tree, with the support of each clade."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from cladeconf import options
from cladeconf.analyses.clades.carriers import Units, find_carriers
from cladeconf.analyses.clades.doubts import find_doubts
from cladeconf.analyses.clades.measuring import Measured, measure_clades
from cladeconf.analyses.clades.reported import ReportedClades, Rooting
from cladeconf.analyses.clades.short_branches import short_branches
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.groups import check_testable, requested_groups
from cladeconf.analyses.inputs.saturation import saturation_notes
from cladeconf.analyses.inputs.sequences import Sequences, load_sequences
from cladeconf.analyses.inputs.settings import Plan, Settings
from cladeconf.analyses.inputs.trees import on_taxa, read_one_tree
from cladeconf.analyses.running import Checkpoints, running
from cladeconf.builders.base import Request
from cladeconf.builders.clades import RootedClades
from cladeconf.builders.registry import METHODS, MethodName
from cladeconf.data.alignment import Alignment
from cladeconf.data.consensus import consensus_splits, tree_of
from cladeconf.data.forest import CladeIndex
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.execution.memory import within_memory
from cladeconf.execution.runner import Progress, Runner
from cladeconf.formats.model_names import DISTANCES_ONLY, model_key
from cladeconf.formats.newick import format_newick
from cladeconf.formats.substitution import matrix_file, split_model
from cladeconf.measures import Use, defaults
from cladeconf.results.support import SupportResult


@dataclass(frozen=True)
class SupportSettings(Settings):
    """The options of `clade_support`."""

    plan: Plan
    method: str
    bootstrap: str | None
    model: str | None = None
    data_type: options.DataType | None = None
    tree: Any = None
    clade: Any = None
    partitions: checks.Path | None = None
    resample: options.Resample = "sites"
    outgroup: checks.Names | None = None
    root: options.Root | None = None
    consensus: options.ConsensusRule = "majority"
    save_replicates: bool = False
    au_asked: bool = False
    merge: bool = False
    searches: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.merge and not METHODS[self.method].models_each_gene:
            raise InputError("merge: only --method ml has a model for each gene. Leave it out.")
        if self.searches is not None:
            if self.bootstrap != "rell":
                raise InputError("searches: every replicate is searched here. Use --replicates.")
            limits = options.MIN_SEARCHES, options.MAX_SEARCHES
            object.__setattr__(
                self, "searches", checks.whole_number("searches", self.searches, *limits)
            )


def clade_support(
    alignment: Any,
    *,
    method: MethodName | None = None,
    model: str | None = None,
    merge: bool = False,
    bootstrap: options.Bootstrap | None = None,
    searches: int | None = None,
    data_type: options.DataType | None = None,
    tree: Any = None,
    clade: Any = None,
    measures: checks.Names | None = None,
    replicates: int | None = None,
    scales: options.Scales = "wide",
    fit: options.Fitting = "ml",
    acceleration: options.Acceleration = "groups",
    partitions: checks.Path | None = None,
    resample: options.Resample = "sites",
    outgroup: checks.Names | None = None,
    root: options.Root | None = None,
    consensus: options.ConsensusRule = "majority",
    save_replicates: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: Any = None,
    checkpoint: Checkpoints = None,
    progress: Progress | None = None,
) -> SupportResult:
    """Estimate a tree, and say how far each of its clades can be trusted.

    A value near 1 says that this method would find the clade from ever more sites like these.
    If the method or the model is misled by the data, it is misled with confidence.

    Parameters
    ----------
    alignment
        A file, a mapping from names to sequences, or a Biopython alignment.
    method
        ``ml``, ``nj``, ``bionj``, ``upgma`` or ``parsimony``. By default ``ml``, or ``nj`` if the
        model is only a distance.
    model
        The distance, such as ``JC``, ``TN93+G{0.5}`` or ``hamming``. By default TN93 for DNA,
        Poisson for protein and hamming for discrete characters. For ``ml``, the model of
        substitution, as in `topology_test`; by default it is selected.
    merge
        For ``ml``: let genes share a model where that improves the BIC.
    bootstrap
        For ``ml``: ``rell``, the default, searches some replicates, and refines their counts by
        many more that only choose among the trees found. ``full`` searches every replicate.
    searches
        For ``rell``: how many are searched. By default 128 to 400, as the errors need.
    data_type
        ``dna``, ``protein`` or ``discrete``, where the letters leave it open.
    tree
        Report the clades of this tree (a file or a Newick string), and not of the estimated one.
    clade
        Also report this group of taxa, or each of a list of groups, in the tree or not.
    measures
        Any of ``bp bayes au au2 si efron dbp dau alrt tbe``. By default ``bp au si``, or ``bp``
        for the full bootstrap, and for ``ml`` also ``alrt``.
        AU is shown for a clade of the estimated tree only if it is
        asked for here, because it makes no allowance for the clade having been found.
    replicates
        For each scale. By default 10,000, or down to 1000 for a large input.
    scales, fit, acceleration
        The ``wide`` or ``narrow`` grid; fitting by ``ml`` or ``wls``; and Efron's a from three
        ``groups`` of replicates or from boundary ``points``.
    partitions, resample
        The genes, and what is drawn. A NEXUS alignment's own charsets serve if none are given.
    outgroup, root
        Root the tree on these taxa, or by ``midpoint``, ``clock`` or ``deepest``. A root that is
        estimated is also estimated in each replicate, which gives ``rooted_bp``.
    consensus
        The rule of the replicates' consensus tree: ``majority``, ``extended`` or ``strict``.
    save_replicates
        Keep the trees of the replicates at scale 1, as ``replicate_trees``.
    seed, threads, scheduler, checkpoint, progress
        The random seed, the cores or cluster to use, a folder to resume from, and a callback; see
        `topology_test`.

    Examples
    --------
    >>> result = cladeconf.clade_support("examples/simulated.fasta", outgroup="Fish", seed=1)
    >>> result["Bird,Crocodile,Turtle,Lizard"].bp > 0.95
    True
    """
    name, kind, chosen = checked_method(method, model, bootstrap, measures)
    settings = SupportSettings(
        plan=Plan(chosen, replicates, scales, fit, acceleration),
        method=name,
        bootstrap=kind,
        model=model,
        merge=merge,
        searches=searches,
        data_type=data_type,
        tree=tree,
        clade=clade,
        partitions=partitions,
        resample=resample,
        outgroup=outgroup,
        root=root,
        consensus=consensus,
        save_replicates=save_replicates,
        au_asked=measures is not None and "au" in chosen,
    )
    request = {"analysis": "support", "alignment": alignment, "matrix": matrix_file(model)}
    with running(
        seed, threads, progress, scheduler, checkpoint, request | settings.flat()
    ) as runner:
        return run_support(alignment, settings, runner)


def checked_method(
    method: str | None, model: str | None, bootstrap: str | None, measures: checks.Names | None
) -> tuple[str, str | None, list[str]]:
    """Return the method, its kind of bootstrap, and the measures."""
    is_distance = model_key(split_model(str(model))[0][0]) in DISTANCES_ONLY
    method = checks.choice("method", method or ("nj" if is_distance else "ml"), list(METHODS))
    if not METHODS[method].approximates:
        chosen = checks.measure_list(measures, Use.SUPPORT)
        if bootstrap is not None:
            raise InputError(
                "bootstrap: only --method ml has a choice; the others are always full."
            )
        if "alrt" in chosen:
            raise InputError("measures: alrt is a test of likelihood, and needs --method ml.")
        return method, None, chosen
    bootstrap = checks.choice("bootstrap", bootstrap or "rell", get_args(options.Bootstrap))
    usual = ["bp"] if bootstrap == "full" else defaults(Use.SUPPORT)
    return method, bootstrap, checks.measure_list(measures, Use.SUPPORT, [*usual, "alrt"])


def run_support(source: Any, settings: SupportSettings, runner: Runner) -> SupportResult:
    """Do what `clade_support` describes."""
    method = METHODS[settings.method]
    given = None if settings.tree is None else read_one_tree("tree", settings.tree)
    data = load_sequences(
        source, settings.data_type, settings.partitions, settings.resample, method.models_each_gene
    )
    alignment, genes = data.alignment, (data.gene_starts, data.gene_names, data.gene_models)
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
            settings.plan.replicates,
        )
    )
    taxa = TaxonSet(builder.leaves)
    rooting = Rooting.checked(settings.outgroup, settings.root, taxa)
    requested = requested_groups(settings.clade, taxa)
    check_testable(requested, taxa)
    given = given and on_taxa(given, taxa, "tree")

    wanted = [*map(taxa.split, requested), *(taxa.splits(given) if given else ())]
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

    plan, notes = settings.plan.within_budget(fitted.replicator.cost)
    plan = replace(plan, au_terms=2) if fitted.searches else plan
    rooted = None
    if finds_root:
        rooted = RootedClades(CladeIndex(len(taxa), clades.groups, rooted=True), rooting.method)
    runner = within_memory(runner, fitted.replicator.memory)
    measured = measure_clades(
        fitted,
        data.scheme,
        clades,
        plan,
        runner,
        rooted=rooted,
        keep_forests=settings.save_replicates,
    )
    carriers = find_carriers(fitted, data.scheme, _units(data), clades, measured, plan, runner)
    per_length = fitted.sites_per_length or alignment.n_sites
    short = {} if method.counts_changes else short_branches(clades, fitted.tree, per_length)
    doubts = find_doubts(clades, fitted, measured, carriers, short)
    uncounted = doubts.uncounted
    notes += saturation_notes(alignment, fitted.tree, per_length)
    notes += data.notes + fitted.notes + rooting_notes + measured.notes
    return SupportResult(
        settings={
            "method": settings.method,
            "model": builder.model,
            **fitted.settings,
            **({"bootstrap": settings.bootstrap} if settings.bootstrap else {}),
            **plan.describe(),
            "au_asked": settings.au_asked,
            "resample": settings.resample,
            "outgroup": clades.members(rooting.outgroup),
            "root": rooting.method,
            "consensus": settings.consensus,
            "given_tree": given is not None,
            "seed": runner.seed,
        },
        input=data.describe() | {"identical": list(map(clades.members, twins))},
        clades=doubts.rows(are_found=given is None and plan.scales != "narrow"),
        tree=clades.newick(measured.counts, measured.size, uncounted),
        rooted=is_rooted,
        score=fitted.score,
        details=fitted.details,
        consensus=_consensus(clades, measured, settings.consensus, rooting, uncounted),
        notes=notes + _shape_notes(fitted.tree, list(map(clades.members, twins))),
        diagnostics=measured.diagnostics,
        replicate_trees=[
            format_newick(forest.tree(row, taxa.names))
            for forest in measured.replicates.forests
            for row in range(len(forest))
        ],
    )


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
        notes.append("The tree is a star: the data resolve no branch.")
    return notes


def _consensus(
    clades: ReportedClades, measured: Measured, rule: str, rooting: Rooting, uncounted: list[int]
) -> str:
    counts, size, _ = measured.replicates
    shares = {split: count / size for split, count in counts.items()}
    tree = tree_of(clades.taxa, consensus_splits(shares, rule, len(clades.taxa)))
    tree, _ = replace(rooting, method=None).apply(tree, clades.taxa)
    return ReportedClades(tree, clades.taxa, clades.names).newick(counts, size, uncounted)
