"""Checks the options of a batch, and shares its genes out."""

import json
import os
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, get_args

from cladeconf import options
from cladeconf.analyses import resuming
from cladeconf.analyses.batch.gathering import Gathering
from cladeconf.analyses.batch.gene import Study, lost, named_newick
from cladeconf.analyses.batch.hypotheses import arrangement_trees, named_clades, named_groups
from cladeconf.analyses.batch.listing import Gene, find_genes, parts_as_genes, read_job, taxa_of
from cladeconf.analyses.clades.supporting import SupportSettings
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.exclusions import listed_names, named_among
from cladeconf.analyses.inputs.settings import DataSettings, Plan
from cladeconf.analyses.inputs.trees import check_tree_count, read_one_tree
from cladeconf.analyses.running import Checkpoints, running
from cladeconf.analyses.support import checked_method
from cladeconf.analyses.test.settings import TopologySettings
from cladeconf.builders.registry import MethodName
from cladeconf.caveats import Alarm
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.execution.checkpoint import FILE_NAME, Checkpoint, Folder
from cladeconf.execution.dispatch import Done
from cladeconf.execution.executors import ExecutorWorkers
from cladeconf.execution.processes import Processes
from cladeconf.execution.runner import Progress, Runner
from cladeconf.execution.stages import Stage
from cladeconf.formats.newick import format_newick
from cladeconf.formats.substitution import matrix_file
from cladeconf.formats.trees import own_names, read_trees
from cladeconf.measures import Use, defaults
from cladeconf.present.files import RESULT_FILES
from cladeconf.results.batch import BatchResult

# Processes take a second to start, which so many genes, or so large a one, repay.
MANY_GENES, LARGE_BYTES = 40, 200_000
# Rows are small, and one gene may take a hundred times as long as the next.
LOOKAHEAD = 50
RECORDED = ["model", "replicates", "refit", "data_type", "polytomies", "site_order", "method"]
RECORDED += ["bootstrap", "measures", "scales", "fit", "acceleration"]


def batch(
    analysis: options.Batch,
    files: Any = None,
    *,
    manifest: checks.Path | None = None,
    trees: Any = None,
    tree: Any = None,
    clade: Any = None,
    groups: Any = None,
    constraint: Any = None,
    by_gene: bool = False,
    partitions: checks.Path | None = None,
    exclude_genes: Any = None,
    exclude_taxa: Any = None,
    method: MethodName | None = None,
    model: str | None = None,
    bootstrap: options.Bootstrap | None = None,
    refit: bool = False,
    polytomies: options.Polytomies | None = None,
    site_order: options.SiteOrder | None = None,
    data_type: options.DataType | None = None,
    measures: checks.Names | None = None,
    replicates: int | None = None,
    scales: options.Scales = "wide",
    fit: options.Fitting = "ml",
    acceleration: options.Acceleration = "groups",
    outgroup: checks.Names | None = None,
    level: float = options.DEFAULT_LEVEL,
    verdict: options.Verdict | None = None,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: Any = None,
    checkpoint: Checkpoints = None,
    out: checks.Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> BatchResult:
    """Run `topology_test` or `clade_support` on many genes, and gather one table.

    Each gene gets the numbers that it would get alone, with the same seed and measures. One that
    fails becomes a row with its error.

    Parameters
    ----------
    analysis
        ``test`` or ``support``.
    files
        The path of a gene's file, of a folder of them or of a manifest, or a list of paths.
    manifest
        Instead, a table with a column ``file``, and ``gene``, ``trees``, ``model`` or
        ``partitions`` if wanted; or a list of paths, one on each line.
    trees, tree, clade, outgroup
        These are pruned to the taxa that each gene has. Clades may conflict with each other.
    groups, constraint
        For a test: search each arrangement of these groups, or under each of these trees, in each
        gene, and compare the best trees found. These are pruned too.
    by_gene, partitions
        Take the parts of one alignment as the genes: its own charsets, or those of this file.
    exclude_genes, exclude_taxa
        Leave these out: names with commas, a list, or a file of names.
    model, refit, polytomies, site_order, method, bootstrap, data_type
        How each gene is read and fitted, as in the analysis itself.
    replicates, scales, fit, acceleration
        How each gene is resampled, likewise.
    measures
        For a test, ``bp au kh sh wsh ash elw`` by default.
    level
        That of each test, and the false discovery rate across genes.
    verdict
        For a test, the measure that decides: ``ash`` by default, or ``au``.
    seed, threads, scheduler, checkpoint, progress
        As for `topology_test`, with whole genes in place of blocks.
    out, force
        Keep the checkpoint in this folder, and in the end `BatchResult.save` there instead.

    Examples
    --------
    >>> genes = ["examples/simulated.fasta"]
    >>> result = cladeconf.batch("test", genes, trees="examples/simulated.nwk", seed=1)
    >>> [row.preferred for row in result.summary]
    [1, 0, 0, 0, 0, 0]
    """
    is_test = checks.choice("analysis", analysis, get_args(options.Batch)) == "test"
    of_test = {
        "trees": trees,
        "groups": groups,
        "constraint": constraint,
        "refit": refit or None,
        "polytomies": polytomies,
        "site_order": site_order,
        "verdict": verdict,
    }
    of_support = {"method": method, "bootstrap": bootstrap, "tree": tree, "outgroup": outgroup}
    for name, value in (of_support if is_test else of_test).items():
        if value is not None:
            other = "support" if is_test else "test"
            raise InputError(f"{name}: this is an option of batch {other} only.")
    level, clades = checks.significance_level(level), named_clades(clade)
    if sum(option is not None for option in (trees, clades or None, groups, constraint)) > 1:
        raise InputError("Give just one of --trees, --clade, --groups and --constraint.")
    if partitions is not None and not by_gene:
        raise InputError("partitions: add --by-gene to take these parts as the genes.")
    settings: TopologySettings | SupportSettings
    of_trees: list[str] = []
    if is_test:
        chosen = checks.measure_list(measures, Use.TEST, defaults(Use.BATCH_TEST))
        plan, given = (
            Plan(chosen, replicates, scales, fit, acceleration),
            _candidates(trees, of_trees),
        )
        settings = TopologySettings(
            plan,
            level,
            verdict,
            model=model,
            refit=refit,
            polytomies=polytomies,
            data_type=data_type,
            site_order=site_order,
        )
    else:
        name, kind, chosen = checked_method(method, model, bootstrap, measures)
        plan = Plan(chosen, replicates, scales, fit, acceleration)
        if {"gcf", "scf"} & {*chosen}:
            raise InputError("measures: concordance is for all genes together. Use 'support'.")
        settings = SupportSettings(plan, name, kind, model, data_type=data_type)
        given = [] if tree is None else [read_one_tree("tree", tree)]
    named = trees, tree, clade, groups, constraint, exclude_genes, exclude_taxa
    shared = [path for option in named for path in checks.paths_in(option)]
    folder = None if out is None else resuming.check_folder(Folder(out, force))
    if folder and checkpoint is not None:
        raise InputError("Give either out or checkpoint: out holds its own.")
    if place := folder or checkpoint:
        home = os.fspath(place.path if isinstance(place, Folder) else place)
        shared += [f"{home}/{name}" for name in (FILE_NAME, *RESULT_FILES)]
    matrix = matrix_file(model)
    if by_gene:
        whole = DataSettings(data_type=data_type, partitions=partitions, by_gene=True)
        genes, notes = parts_as_genes(files, whole)
        genes = [gene._replace(model=model or gene.model) for gene in genes]
    else:
        genes, notes = find_genes(files, manifest, [*shared, matrix or ""])
    unwanted = named_among("exclude-genes", exclude_genes, [gene.name for gene in genes])
    if not (genes := list(compress(genes, ~unwanted))):
        raise InputError("exclude-genes: it names every gene. Leave some in.")
    members = {} if groups is None else named_groups(groups, partial(taxa_of, genes, data_type))
    shapes = arrangement_trees(members) if members else read_trees(constraint) if constraint else []
    study = Study(
        settings,
        given,
        clades,
        checks.name_list(outgroup or ()),
        level,
        dict(zip(own_names(shapes), shapes, strict=True)),
        members,
        [name for item in listed_names(exclude_taxa) for name in checks.name_list(item)],
    )
    if matrix:  # It goes with each gene, as its other files do.
        genes = [gene._replace(model=gene.model or model) for gene in genes]

    # Each gene is saved under its own content, so the list of genes is no part of the request.
    request = {name: json.dumps(value) for name, value in _recorded(study).items()}
    with running(seed, threads, progress, scheduler, place, request) as runner:
        table = _gather(study, genes, runner)
    rows, summary = table.finish()
    if unseen := [name for name in study.names if name not in table.seen]:
        notes.append(f"{Alarm.UNKNOWN_NAMES} {name_some(unseen, 20)}. Check the spelling.")
    if any(gene.trees for gene in genes):
        notes.append("Genes have their own trees. Those of one name count as one hypothesis.")
    notes += of_trees + table.errors
    result = BatchResult(
        settings=_recorded(study) | {"seed": runner.seed},
        input={
            "manifest": manifest and os.fspath(manifest),
            "n_genes": len(genes),
            "n_failed": table.n_failed,
        },
        summary=summary,
        genes=rows,
        trees=table.trees,
        notes=notes,
        diagnostics={},
    )
    if folder:
        resuming.deliver(result, folder)
    return result


def _candidates(source: Any, notes: list[str]) -> list[Tree]:
    if source is None:
        return []
    trees = read_trees(source, notes)
    check_tree_count(len(trees), "trees")
    return trees


def _recorded(study: Study) -> dict[str, Any]:
    """Return the options that were given, or that every gene shares."""
    flat = study.settings.flat() | (study.settings.plan.describe() if study.is_test else {})
    constraints = {name: format_newick(tree) for name, tree in study.constraints.items()}
    return {
        "command": "test" if study.is_test else "support",
        **{name: flat[name] for name in RECORDED if flat.get(name)},
        "trees": list(map(named_newick, study.trees)),
        "clades": {clade.name: list(clade.members) for clade in study.clades},
        **({"groups": study.groups} if study.groups else {}),
        **({"constraints": constraints} if constraints and not study.groups else {}),
        **({"excluded_taxa": study.left_out} if study.left_out else {}),
        "outgroup": study.outgroup,
        "level": study.level,
        "verdict": study.deciding_measure,
    }


def _gather(study: Study, genes: list[Gene], runner: Runner) -> Gathering:
    each = 1 if runner.workers and len(genes) > 1 else max(1, runner.threads // len(genes))
    work = replace(study, seed=runner.seed, threads=each)
    table, save = Gathering(study), partial(_save, runner.checkpoint)
    with ExitStack() as stack:
        # Much of a small gene's time goes to Python, in which threads would take turns.
        # A process of its own also lets a gene run out of memory alone.
        if runner.workers is None and (len(genes) >= MANY_GENES or any(map(_is_large, genes))):
            count = min(runner.threads, len(genes))
            workers = ExecutorWorkers(stack.enter_context(Processes(count)), count)
            runner = replace(runner, workers=workers)
        jobs = map(read_job, genes)
        outcomes = runner.run(Stage.GENES, work, jobs, len(genes), save, LOOKAHEAD, lost)
        for gene, outcome in zip(genes, outcomes, strict=True):
            table.add(gene, outcome)
    return table


def _is_large(gene: Gene) -> bool:
    if gene.part:
        return len(gene.part.taxa) * gene.part.n_sites > LARGE_BYTES
    return Path(gene.file).is_file() and Path(gene.file).stat().st_size > LARGE_BYTES


def _save(checkpoint: Checkpoint | None, key: bytes, done: Done) -> None:
    # A gene that failed is tried again, as the cause may have been the machine's.
    if checkpoint and "error" not in done.outcome["common"]:
        checkpoint.save(key, done.outcome)
