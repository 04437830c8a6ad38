"""From an alignment to a tree, with the support of each clade."""

from collections import defaultdict
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cladeconf import options
from cladeconf.analyses.clades import reported as clade_table
from cladeconf.analyses.clades import short_branches
from cladeconf.analyses.clades.measuring import Measured, measure_clades
from cladeconf.analyses.clades.reported import ReportedClades, Rooting
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.groups import check_testable, requested_groups
from cladeconf.analyses.inputs.saturation import saturation_notes
from cladeconf.analyses.inputs.sequences import Sequences, load_sequences
from cladeconf.analyses.measuring import Plan
from cladeconf.builders.clades import Builder, RootedClades
from cladeconf.builders.distance.models import DEFAULT_SHAPE, DistanceModel
from cladeconf.builders.distance.trees import RULE_OF_PAIRS, DistanceTrees
from cladeconf.builders.parsimony import ParsimonyTrees
from cladeconf.data.alignment import Alignment
from cladeconf.data.consensus import consensus_splits, tree_of
from cladeconf.data.forest import CladeIndex
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.execution.memory import within_memory
from cladeconf.execution.runner import Progress
from cladeconf.formats.newick import format_newick
from cladeconf.formats.substitution import matrix_file
from cladeconf.parsimony.steps import tree_length
from cladeconf.results.support import SupportResult


def clade_support(
    alignment: Any,
    *,
    method: str = "nj",
    model: str | None = None,
    bootstrap: str | None = None,
    data_type: str | None = None,
    tree: Any = None,
    clade: Any = None,
    measures: checks.Names | None = None,
    replicates: int | None = None,
    scales: str = "wide",
    fit: str = "ml",
    acceleration: str = "groups",
    partitions: checks.Path | None = None,
    resample: str = "sites",
    outgroup: checks.Names | None = None,
    root: str | None = None,
    consensus: str = "majority",
    save_replicates: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: Any = None,
    checkpoint: checks.Checkpoints = None,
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
        ``nj``, ``bionj``, ``upgma``, ``parsimony`` or ``ml``.
    model
        The distance, such as ``JC``, ``TN93+G{0.5}`` or ``hamming``. By default TN93 for DNA,
        Poisson for protein and hamming for discrete characters. For ``ml``, the model of
        substitution; by default ``GTR+F+G4`` or ``LG+G4``.
    bootstrap
        For ``ml``: ``rell``, the default, chooses each replicate's tree among those around the
        best one, and ``full`` searches on every replicate.
    data_type
        ``dna``, ``protein`` or ``discrete``, where the letters leave it open.
    tree
        Report the clades of this tree (a file or a Newick string), and not of the estimated one.
    clade
        Also report this group of taxa, or each of a list of groups, in the tree or not.
    measures
        Any of ``bp bayes au au2 si efron dbp dau tbe``. By default ``bp au si``, and ``bp``
        for the full bootstrap.
    replicates
        For each scale. By default 10,000, or down to 1000 for a large input.
    partitions, resample
        The genes, and what is drawn. A NEXUS alignment's own charsets serve if none are given.
    outgroup, root
        Root the tree on these taxa, or by ``midpoint``, ``clock`` or ``deepest``. A root that is
        estimated is also estimated in each replicate, which gives ``rooted_bp``.
    consensus
        The rule of the replicates' consensus tree: ``majority``, ``extended`` or ``strict``.
    save_replicates
        Keep the trees of the replicates at scale 1, as ``replicate_trees``.
    scales, fit, acceleration, seed, threads, scheduler, checkpoint, progress
        As for `topology_test`.

    Raises
    ------
    InputError
        If a file or an option cannot be used.
    """
    request = dict(locals(), analysis="support", matrix=matrix_file(model))
    method, bootstrap, chosen = checked_method(method, bootstrap, measures)
    plan = Plan.checked(chosen, checks.replicate_count(replicates), scales, fit, acceleration)
    consensus = checks.choice("consensus", consensus, options.CONSENSUS_RULES)
    given = None if tree is None else clade_table.read_one_tree("tree", tree)

    with checks.running(seed, threads, progress, scheduler, checkpoint, request) as runner:
        data = load_sequences(
            alignment, data_type, partitions, resample, model_by_gene=method == "ml"
        )
        builder, model, notes = _builder(data, method, model, bootstrap)
        taxa = TaxonSet(builder.leaves)
        rooting = Rooting.checked(outgroup, root, taxa)
        requested = requested_groups(clade, taxa)
        check_testable(requested, taxa)
        given = given and clade_table.on_taxa(given, taxa, "tree")

        builder.prepare_for([*map(taxa.split, requested), *(taxa.splits(given) if given else ())])
        estimate = builder.estimate(within_memory(runner, builder.memory))
        runner = within_memory(runner, builder.memory)
        if replicates is None:
            plan, fewer = plan.within_budget(builder.cost)
            notes += fewer
        twins = _identical_sequences(data.alignment, taxa)
        estimated = _without_arbitrary_splits(estimate.tree, taxa, twins)
        shown, rooting_notes = rooting.apply(given or _in_input_order(estimated, data), taxa)
        finds_root = bool(rooting.method) or (method == "upgma" and not (given or rooting.outgroup))
        is_rooted = finds_root or bool(rooting.outgroup)
        table = ReportedClades(
            shown, taxa, data.alignment.taxa, requested, is_rooted, keep_trivial=finds_root
        )
        rooted = (
            RootedClades(CladeIndex(len(taxa), table.groups, rooted=True), rooting.method)
            if finds_root
            else None
        )
        measured = measure_clades(
            builder,
            data.scheme,
            table,
            estimated,
            plan,
            runner,
            rooted=rooted,
            keep_forests=save_replicates,
        )

    sites_per_length = estimate.sites_per_length or data.alignment.n_sites
    withheld = short_branches.restrain(
        measured.rows,
        table,
        estimated,
        sites_per_length,
        measured.size,
        estimate.undecided,
    )
    score, details = None if given else estimate.score, estimate.details
    if given and method == "parsimony":
        score, details = tree_length(data.alignment, given), {}
    notes += saturation_notes(data.alignment, estimated, sites_per_length)
    notes += data.notes + estimate.notes + rooting_notes + _event_notes(measured)
    if twins:
        listed = name_some(f"({name_some(table.members(group))})" for group in twins)
        notes.append(
            f"Identical sequences are kept, and left unresolved among themselves: {listed}."
        )
    if estimated.n_nodes == len(taxa) + 1:
        notes.append("The tree is a star: the data resolve no branch.")
    return SupportResult(
        settings={
            "method": method,
            "model": model,
            **({"bootstrap": bootstrap} if bootstrap else {}),
            **asdict(plan),
            "resample": data.resample,
            "outgroup": table.members(rooting.outgroup),
            "root": rooting.method,
            "consensus": consensus,
            "given_tree": given is not None,
            "seed": runner.seed,
        },
        input=data.describe() | {"identical": list(map(table.members, twins))},
        clades=measured.rows,
        tree=table.newick(measured.counts, measured.size, withheld),
        rooted=is_rooted,
        score=score,
        details=details,
        consensus=_consensus(table, measured, consensus, rooting, withheld),
        notes=notes,
        diagnostics=measured.diagnostics,
        replicate_trees=[
            format_newick(forest.tree(row, taxa.names))
            for forest in measured.forests
            for row in range(len(forest))
        ],
    )


def checked_method(
    method: str, bootstrap: str | None, measures: checks.Names | None
) -> tuple[str, str | None, list[str]]:
    """Return the method, its kind of bootstrap, and the measures."""
    method = checks.choice("method", method, options.METHODS)
    if method == "ml":
        bootstrap = checks.choice("bootstrap", bootstrap or "rell", options.BOOTSTRAPS)
    elif bootstrap is not None:
        raise InputError("bootstrap: only --method ml has a choice; the others are always full.")
    usual = ("bp",) if bootstrap == "full" else options.SUPPORT_DEFAULT_MEASURES
    return method, bootstrap, checks.measure_list(measures, options.SUPPORT_MEASURES, usual)


def _builder(
    data: Sequences, method: str, model: str | None, bootstrap: str | None
) -> tuple[Builder, str, list[str]]:
    """Return the builder, the full name of its model, and notes."""
    alignment = data.alignment
    if method == "ml":
        from cladeconf.analyses.test.from_alignment import likelihood_data
        from cladeconf.builders.ml import RellTrees, SearchedTrees

        modelled = likelihood_data(data, model)
        if bootstrap == "full":
            return SearchedTrees(modelled), str(modelled.model), []
        return RellTrees(modelled, data.scheme), str(modelled.model), []
    if method == "parsimony":
        if model is not None:
            raise InputError("model: parsimony has none. Leave it out, or choose another --method.")
        return ParsimonyTrees(alignment), "Fitch", []
    distance = DistanceModel.parse(model, alignment.data_type, len(alignment.states))
    assumed = bool(distance.shape) and "{" not in str(model)
    note = f"The gamma shape is taken as {DEFAULT_SHAPE:g}, not estimated. Set it as in +G{{0.5}}."
    return DistanceTrees(alignment, distance, method), str(distance), [note] * assumed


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


def _event_notes(measured: Measured) -> list[str]:
    return [
        f"At scale 1, {measured.plain_events[kind]:,} pairs of sequences in the replicates were "
        f"{kind}, and {count:,} at all scales. They {RULE_OF_PAIRS[kind]}."
        for kind, count in sorted(measured.events.items())
    ]


def _consensus(
    table: ReportedClades, measured: Measured, rule: str, rooting: Rooting, withheld: list[int]
) -> str:
    counts, total = measured.counts, measured.size
    shares = {split: count / total for split, count in counts.items()}
    tree = tree_of(table.taxa, consensus_splits(shares, rule, len(table.taxa)))
    tree, _ = replace(rooting, method=None).apply(tree, table.taxa)
    return ReportedClades(tree, table.taxa, table.names).newick(counts, total, withheld)
