"""Topology tests: which trees, and which of their clades, do the data reject?"""

from dataclasses import replace
from typing import Any

from cladeconf import options
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.gene_files import gene_files
from cladeconf.analyses.inputs.sequences import load_sequences
from cladeconf.analyses.inputs.settings import Plan
from cladeconf.analyses.inputs.site_order import scheme_beside
from cladeconf.analyses.running import Checkpoints, running
from cladeconf.analyses.test.comparison import decide
from cladeconf.analyses.test.from_likelihoods import is_alignment, read_comparison
from cladeconf.analyses.test.settings import TopologySettings
from cladeconf.arrays import Floats
from cladeconf.errors import InputError
from cladeconf.execution.runner import Progress, Runner
from cladeconf.formats.substitution import matrix_file, model_list
from cladeconf.measures import Use
from cladeconf.results.topology import TopologyResult

FOR_ALIGNMENTS = ("clade", "groups", "constraint", "model", "data_type", "polytomies")
FOR_ALIGNMENTS_IF_SET = ("merge", "refit", "compare_models", "exclude_taxa", "save_alignment")


def topology_test(
    data: Any,
    *,
    trees: Any = None,
    clade: Any = None,
    groups: Any = None,
    constraint: Any = None,
    model: str | None = None,
    compare_models: checks.Names | None = None,
    merge: bool = False,
    refit: bool = False,
    polytomies: options.Polytomies | None = None,
    data_type: options.DataType | None = None,
    save_sitelh: bool = False,
    measures: checks.Names | None = None,
    replicates: int | None = None,
    scales: options.Scales = "wide",
    fit: options.Fitting = "ml",
    acceleration: options.Acceleration = "groups",
    partitions: checks.Path | None = None,
    site_order: options.SiteOrder | None = None,
    resample: options.Resample = "sites",
    exclude_genes: Any = None,
    exclude_taxa: Any = None,
    save_alignment: bool = False,
    outgroup: checks.Names | None = None,
    level: float = options.DEFAULT_LEVEL,
    verdict: options.Verdict | None = None,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: Any = None,
    checkpoint: Checkpoints = None,
    progress: Progress | None = None,
) -> TopologyResult:
    """Test candidate trees, and their clades, from an alignment or its site likelihoods.

    Every value is p(H), where H is that the tree (or a tree with the clade) is the best of the
    candidates: small rejects H. Nothing can be learnt about trees that are not in the list, so
    a clade's support is too high if a good rival is missing.

    Parameters
    ----------
    data
        Site log-likelihoods: a file, a list of files, or a matrix (an array, a data frame or a
        mapping from each tree's name to its values). Or an alignment, as for `clade_support`,
        with one of ``trees``, ``clade``, ``groups`` and ``constraint``.
    trees
        The topologies: a file or Newick strings, in the order of any site likelihoods.
    clade
        Search with and without this group of taxa, or each of a list or file of groups.
    groups
        Test every arrangement of these groups: a file, or a mapping from names to taxa.
    constraint
        Test each tree of a file or of Newick strings as a constraint. It may be multifurcating,
        and the taxa that it lacks may go anywhere.
    model, data_type
        The model of substitution, such as ``GTR+F+G4``. By default each part has the one that the
        partition file names, or else ``auto``: the one that `select_model` chooses.
    compare_models
        Repeat the test under each of these models too; see `TopologyResult.by_model`.
    merge
        Let genes share a model where that improves the BIC. They are still resampled as genes.
    refit
        Estimate the model's parameters on each tree, and not on the best one for all.
    polytomies
        With an alignment, a multifurcating tree is a constraint whose best resolution is tested
        (``resolve``, the default), or is tested as it is (``hard``).
    save_sitelh
        Keep the site log-likelihoods, for `TopologyResult.to_sitelh` and for saving.
    measures
        Any of ``bp bayes au au2 si efron dbp dau kh wkh sh wsh ash elw pp``, as a list or with
        commas. By default, all but ``bayes`` and ``efron``.
    replicates
        For each scale; 10,000 by default.
    scales
        ``wide``, or ``narrow`` for the grid and the two-parameter fit of CONSEL and IQ-TREE.
    fit
        Fit the scaling law by maximum likelihood (``ml``) or weighted least squares (``wls``).
    acceleration
        Efron's a, from three ``groups`` of replicates or, as first published, boundary ``points``.
    partitions
        A NEXUS or RAxML file of genes. It adds a table of genes, each with its own parameters.
    site_order
        How site likelihoods are listed: as in the ``alignment``, or gene after gene as in the
        ``partitions``. By default, as in IQ-TREE's scheme file beside them, if there is one.
    resample
        ``sites``, ``within-genes``, ``genes`` or ``genes-then-sites``.
    exclude_genes, exclude_taxa
        Leave these out: names with commas, a list, or a file of names.
    save_alignment
        Keep the matrix that was analysed and its partitions, for `save` to write.
    outgroup
        Name each clade by its side without these taxa, and not by its smaller side.
    level
        A tree or clade is rejected if its p-value is below this.
    verdict
        The test that gives the verdicts: ``ash``, which keeps its level where many trees tie, or
        the classical ``au``. By default ``ash``, or the best of the ``measures`` that were named.
    seed
        Drawn and recorded if absent. The same seed gives the same result on any threads.
    threads
        By default, the cores that the process may use.
    scheduler
        Run the blocks elsewhere: on a Dask scheduler's address, a Dask client or cluster, or any
        `concurrent.futures` executor.
    checkpoint
        A folder in which finished blocks are saved. The same call goes on from them.
    progress
        Called with a stage's name, the blocks done and the blocks in all.

    Examples
    --------
    >>> result = cladeconf.topology_test("examples/simulated.sitelh", seed=1)
    >>> result.trees[0].delta, result.trees[5].rejected
    (0.0, True)
    """
    plan = Plan(checks.measure_list(measures, Use.TEST), replicates, scales, fit, acceleration)
    settings = TopologySettings(
        plan=plan,
        level=checks.significance_level(level),
        verdict=verdict,
        by_default=measures is None,
        trees=trees,
        clade=clade,
        groups=groups,
        model=model,
        merge=merge,
        refit=refit,
        polytomies=polytomies,
        data_type=data_type,
        partitions=partitions,
        site_order=site_order,
        resample=resample,
        constraint=constraint,
        compare_models=model_list(compare_models),
        exclude_genes=exclude_genes,
        exclude_taxa=exclude_taxa,
        save_alignment=save_alignment,
        outgroup=outgroup,
    )
    request = {
        "analysis": "test",
        "data": data,
        "matrix": list(map(matrix_file, [model, *settings.compare_models])),
        **settings.flat(),
    }
    request["scheme"] = list(map(scheme_beside, checks.paths_in(data)))
    has_sequences = is_alignment(data, expected=bool(_needing_sequences(settings)))
    request["genes"] = gene_files(data).identity if has_sequences else []
    with running(seed, threads, progress, scheduler, checkpoint, request) as runner:
        result, values = run_test(data, settings, runner)
    return replace(result, site_likelihoods=values if save_sitelh else None)


def _needing_sequences(settings: TopologySettings) -> list[str]:
    given = [name for name in FOR_ALIGNMENTS if getattr(settings, name) is not None]
    return given + [name for name in FOR_ALIGNMENTS_IF_SET if getattr(settings, name)]


def run_test(
    data: Any, settings: TopologySettings, runner: Runner
) -> tuple[TopologyResult, Floats]:
    """Do what `topology_test` describes. Also return the site log-likelihoods."""
    given = _needing_sequences(settings)
    if settings.site_order and settings.partitions is None:
        raise InputError("site_order: this is about the genes; give a file with --partitions.")
    if is_alignment(data, expected=bool(given)):
        from cladeconf.analyses.test.other_models import test_alignment  # Loads the engine.

        if settings.site_order == "partitions":
            raise InputError("site_order: this is for site likelihoods, not for an alignment.")
        return test_alignment(load_sequences(data, settings, model_by_gene=True), settings, runner)
    if given:
        option = given[0].replace("_", "-")
        raise InputError(f"{option}: this needs an alignment, and not site likelihoods.")
    if settings.outgroup is not None and settings.trees is None:
        raise InputError("outgroup: the taxa are known only from the topologies; give --trees.")
    if settings.needs_genes and settings.partitions is None:
        raise checks.lacking_genes(settings.needs_genes)
    comparison = read_comparison(data, settings)
    return decide(comparison, settings, runner), comparison.likelihoods.values
