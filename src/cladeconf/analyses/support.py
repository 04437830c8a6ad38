"""From an alignment to a tree, with the support of each clade."""

from typing import Any, get_args

from cladeconf import options
from cladeconf.analyses.clades.supporting import SupportSettings, run_support
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.gene_files import gene_files
from cladeconf.analyses.inputs.settings import Plan
from cladeconf.analyses.running import Checkpoints, running
from cladeconf.builders.registry import METHODS, MethodName
from cladeconf.errors import InputError, name_some
from cladeconf.execution.runner import Progress
from cladeconf.formats.model_names import DISTANCES_ONLY, model_key
from cladeconf.formats.substitution import matrix_file, split_model
from cladeconf.measures import Use, defaults
from cladeconf.results.support import SupportResult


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
    constraint: Any = None,
    measures: checks.Names | None = None,
    replicates: int | None = None,
    scales: options.Scales = "wide",
    fit: options.Fitting = "ml",
    acceleration: options.Acceleration = "groups",
    partitions: checks.Path | None = None,
    resample: options.Resample = "sites",
    exclude_genes: Any = None,
    exclude_taxa: Any = None,
    save_alignment: bool = False,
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
        A file, a mapping from names to sequences, or a Biopython alignment. Or genes to join: a
        folder, a list of files, or a NEXUS file whose charsets name files.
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
    constraint
        For ``ml``: a tree that every search must obey. It may be multifurcating, and lack taxa.
    measures
        Any of ``bp bayes au au2 si efron dbp dau alrt tbe gcf scf``. By default ``bp au si``, or
        ``bp`` for the full bootstrap, and for ``ml`` also ``alrt``. AU is shown for a clade of the
        estimated tree only if it is asked for here, because it makes no allowance for the clade
        having been found.
    replicates
        For each scale. By default 10,000, or down to 1000 for a large input.
    scales, fit, acceleration
        The ``wide`` or ``narrow`` grid; fitting by ``ml`` or ``wls``; and Efron's a from three
        ``groups`` of replicates or from boundary ``points``.
    partitions, resample
        The genes, and what is drawn. A NEXUS alignment's own charsets serve if none are given.
    exclude_genes, exclude_taxa
        Leave these out: names with commas, a list, or a file of names.
    save_alignment
        Keep the matrix that was analysed and its partitions, for `save` to write.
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
        constraint=constraint,
        exclude_genes=exclude_genes,
        exclude_taxa=exclude_taxa,
        save_alignment=save_alignment,
        outgroup=outgroup,
        root=root,
        consensus=consensus,
        save_replicates=save_replicates,
        au_asked=measures is not None and "au" in chosen,
    )
    request = {"analysis": "support", "alignment": alignment, "matrix": matrix_file(model)}
    request["genes"] = gene_files(alignment).identity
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
        if of_likelihood := name_some(name for name in ("alrt", "scf") if name in chosen):
            raise InputError(f"measures: {of_likelihood} is by likelihood, and needs --method ml.")
        return method, None, chosen
    bootstrap = checks.choice("bootstrap", bootstrap or "rell", get_args(options.Bootstrap))
    usual = ["bp"] if bootstrap == "full" else defaults(Use.SUPPORT)
    return method, bootstrap, checks.measure_list(measures, Use.SUPPORT, [*usual, "alrt"])
