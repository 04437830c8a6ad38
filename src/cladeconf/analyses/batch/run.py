"""Checks the options of a batch, and shares its genes out."""

import json
import os
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from cladeconf import options
from cladeconf.analyses import resuming
from cladeconf.analyses.batch.gathering import Gathering
from cladeconf.analyses.batch.gene import Study, named_newick
from cladeconf.analyses.batch.hypotheses import named_clades
from cladeconf.analyses.batch.listing import Gene, find_genes, read_job
from cladeconf.analyses.clades import reported as clade_table
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.measuring import Plan
from cladeconf.analyses.support import checked_method
from cladeconf.analyses.test import from_likelihoods as topology_input
from cladeconf.errors import InputError, name_some
from cladeconf.execution.checkpoint import FILE_NAME, Checkpoint, Folder
from cladeconf.execution.dispatch import Done
from cladeconf.execution.executors import ExecutorWorkers
from cladeconf.execution.processes import Processes
from cladeconf.execution.runner import Progress, Runner
from cladeconf.formats.substitution import matrix_file
from cladeconf.formats.trees import read_trees
from cladeconf.present.files import RESULT_FILES
from cladeconf.results.batch import BatchResult

# Processes take a second to start, which so many genes repay.
MANY_GENES = 40
# Rows are small, and one gene may take a hundred times as long as the next.
LOOKAHEAD = 50
CHOICES = {
    "data_type": options.DATA_TYPES,
    "polytomies": options.POLYTOMIES,
    "site_order": options.SITE_ORDERS,
}
ONLY_FOR = {
    "test": ("trees", "refit", "polytomies", "site_order"),
    "support": ("method", "bootstrap", "tree", "outgroup"),
}


def batch(
    analysis: str,
    files: Any = None,
    *,
    manifest: checks.Path | None = None,
    trees: Any = None,
    tree: Any = None,
    clade: Any = None,
    method: str | None = None,
    model: str | None = None,
    bootstrap: str | None = None,
    refit: bool = False,
    polytomies: str | None = None,
    site_order: str | None = None,
    data_type: str | None = None,
    measures: checks.Names | None = None,
    replicates: int | None = None,
    scales: str = "wide",
    fit: str = "ml",
    acceleration: str = "groups",
    outgroup: checks.Names | None = None,
    level: float = options.DEFAULT_LEVEL,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: Any = None,
    checkpoint: checks.Checkpoints = None,
    out: checks.Path | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> BatchResult:
    """Run `topology_test` or `clade_support` on many genes, and gather one table.

    Each gene gets the numbers that it would get alone, with the same seed and measures. One that
    fails becomes a row with its error. Options that are not listed here are those of the analysis.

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
    measures
        For a test, ``bp au kh sh wsh elw`` by default.
    level
        That of each test, and the false discovery rate across genes.
    scheduler, checkpoint
        As for `topology_test`, with whole genes in place of blocks.
    out, force
        Keep the checkpoint in this folder, and in the end `BatchResult.save` there instead.

    Raises
    ------
    InputError
        If an option, the manifest or the shared trees cannot be used.
    """
    study = _study(dict(locals()))
    shared = [path for option in (trees, tree, clade) for path in checks.paths_in(option)]
    folder = None if out is None else resuming.check_folder(Folder(out, force))
    if folder and checkpoint is not None:
        raise InputError("Give either out or checkpoint: out holds its own.")
    if place := folder or checkpoint:
        home = os.fspath(place.path if isinstance(place, Folder) else place)
        shared += [f"{home}/{name}" for name in (FILE_NAME, *RESULT_FILES)]
    matrix = matrix_file(model)
    genes, notes = find_genes(files, manifest, [*shared, matrix or ""])
    if matrix:  # It goes with each gene, as its other files do.
        genes = [gene._replace(model=gene.model or model) for gene in genes]

    # Each gene is saved under its own content, so the list of genes is no part of the request.
    request = {name: json.dumps(value) for name, value in _settings(study).items()}
    with checks.running(seed, threads, progress, scheduler, place, request) as runner:
        table = _gather(study, genes, runner)
    rows, summary = table.finish()
    if unseen := [name for name in study.names if name not in table.seen]:
        notes.append(f"No gene has {name_some(unseen, 20)}. Check the spelling.")
    if any(gene.trees for gene in genes):
        notes.append("Genes have their own trees. Those of one name count as one hypothesis.")
    notes += table.errors
    result = BatchResult(
        settings=_settings(study) | {"seed": runner.seed},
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


def _study(asked: dict[str, Any]) -> Study:
    """Check the shared options now, and not in every gene."""
    analysis = checks.choice("analysis", asked["analysis"], options.BATCHES)
    for other, names in ONLY_FOR.items():
        for name in names:
            if other != analysis and asked[name] not in (None, False):
                raise InputError(f"{name}: this is an option of batch {other} only.")
    passed = {name: asked[name] for name in ("model", "replicates", "refit")}
    passed = {name: value for name, value in passed.items() if value not in (None, False)}
    for name, allowed in CHOICES.items():
        if asked[name] is not None:
            passed[name] = checks.choice(name, asked[name], allowed)
    clades = named_clades(asked["clade"])
    if analysis == "test":
        trees = [] if asked["trees"] is None else read_trees(asked["trees"])
        if trees and clades:
            raise InputError("Give either --trees or --clade, not both.")
        if trees:
            topology_input.check_tree_count(len(trees), "trees")
        usual = options.BATCH_TEST_DEFAULT_MEASURES
        measures = checks.measure_list(asked["measures"], options.TEST_MEASURES, usual)
    else:
        trees = [] if asked["tree"] is None else [clade_table.read_one_tree("tree", asked["tree"])]
        passed["method"], passed["bootstrap"], measures = checked_method(
            asked["method"] or options.METHODS[0], asked["bootstrap"], asked["measures"]
        )
    replicates = checks.replicate_count(asked["replicates"])
    plan = Plan.checked(measures, replicates, asked["scales"], asked["fit"], asked["acceleration"])
    passed |= {name: getattr(plan, name) for name in ("measures", "scales", "fit", "acceleration")}
    if analysis == "test":
        passed["replicates"] = replicates
    outgroup, level = checks.name_list(asked["outgroup"] or ()), asked["level"]
    return Study(analysis, trees, clades, outgroup, checks.significance_level(level), passed)


def _settings(study: Study) -> dict[str, Any]:
    return {
        "command": study.analysis,
        **study.options,
        "trees": list(map(named_newick, study.trees)),
        "clades": {clade.name: list(clade.members) for clade in study.clades},
        "outgroup": study.outgroup,
        "level": study.level,
    }


def _gather(study: Study, genes: list[Gene], runner: Runner) -> Gathering:
    each = 1 if runner.workers and len(genes) > 1 else max(1, runner.threads // len(genes))
    work = replace(study, options=study.options | {"seed": runner.seed, "threads": each})
    table, save = Gathering(study), partial(_save, runner.checkpoint)
    with ExitStack() as stack:
        # Much of a small gene's time goes to Python, in which threads would take turns.
        if runner.workers is None and runner.threads > 1 and len(genes) >= MANY_GENES:
            count = min(runner.threads, len(genes))
            workers = ExecutorWorkers(stack.enter_context(Processes(count)), count)
            runner = replace(runner, workers=workers)
        outcomes = runner.run("genes", work, map(read_job, genes), len(genes), save, LOOKAHEAD)
        for gene, outcome in zip(genes, outcomes, strict=True):
            table.add(gene, outcome)
    return table


def _save(checkpoint: Checkpoint | None, key: bytes, done: Done) -> None:
    # A gene that failed is tried again, as the cause may have been the machine's.
    if checkpoint and "error" not in done.outcome["common"]:
        checkpoint.save(key, done.outcome)
