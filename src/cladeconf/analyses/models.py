"""Model selection: which model of substitution, and which partition, suit an alignment?"""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from scipy import special

from cladeconf import options
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.gene_files import gene_files
from cladeconf.analyses.inputs.saturation import saturation_notes
from cladeconf.analyses.inputs.sequences import load_sequences
from cladeconf.analyses.inputs.settings import DataSettings
from cladeconf.analyses.inputs.trees import on_taxa, read_one_tree
from cladeconf.analyses.running import Checkpoints, running
from cladeconf.arrays import Bools
from cladeconf.data.topology import to_tree
from cladeconf.execution.runner import Progress, Runner
from cladeconf.formats.newick import format_newick
from cladeconf.formats.schemes import format_scheme
from cladeconf.formats.substitution import model_list
from cladeconf.likelihood.choice.candidates import Candidates
from cladeconf.likelihood.choice.choosing import Choice, Chooser
from cladeconf.likelihood.choice.parts import pieces_of
from cladeconf.likelihood.choice.ranking import Criterion, Scored
from cladeconf.likelihood.model_fitting import Fitter
from cladeconf.results.models import ModelsResult
from cladeconf.results.rows import ModelRow, PartRow


@dataclass(frozen=True)
class ModelSettings(DataSettings):
    """The options of `select_model`."""

    criterion: options.Criterion
    candidates: list[str]
    merge: bool
    tree: Any


def select_model(
    alignment: Any,
    *,
    criterion: options.Criterion = "bic",
    candidates: checks.Names | None = None,
    partitions: checks.Path | None = None,
    merge: bool = False,
    tree: Any = None,
    data_type: options.DataType | None = None,
    exclude_genes: Any = None,
    exclude_taxa: Any = None,
    save_alignment: bool = False,
    seed: int | None = None,
    threads: int | None = None,
    scheduler: Any = None,
    checkpoint: Checkpoints = None,
    progress: Progress | None = None,
) -> ModelsResult:
    """Rank models of substitution by an information criterion.

    The best of the candidates may still describe the data poorly.

    Parameters
    ----------
    alignment
        A file or a folder of genes, or any other form that `clade_support` takes.
    criterion
        ``bic``, ``aic`` or ``aicc``.
    candidates
        A list, or names with commas. Matrices alone, such as ``HKY,GTR``, are tried with every
        kind of rates. Whole models, such as ``HKY+G4,GTR+R3``, are tried as they are. Mixtures
        alone, such as ``LG+C20+F+G4``, are added to the usual candidates.
    partitions
        A NEXUS or RAxML file of genes. Each gets its own model.
    merge
        Let genes share a model where that improves the criterion.
    tree
        Compare the models on this topology (a file or a Newick string), and not on a quick one.
    data_type
        ``dna``, ``protein`` or ``discrete``, where the letters leave it open.
    exclude_genes, exclude_taxa
        Leave these out: names with commas, a list, or a file of names.
    save_alignment
        Keep the matrix that was analysed and its partitions, for `save` to write.
    seed, threads, scheduler, checkpoint, progress
        The random seed, the cores or cluster to use, a folder to resume from, and a callback; see
        `topology_test`.

    Examples
    --------
    >>> result = cladeconf.select_model("examples/simulated.fasta", seed=1)
    >>> result.models[0].bic < result.models[1].bic
    True
    """
    names = model_list(candidates)
    settings = ModelSettings(
        criterion,
        names,
        merge,
        tree,
        data_type=data_type,
        partitions=partitions,
        exclude_genes=exclude_genes,
        exclude_taxa=exclude_taxa,
        save_alignment=save_alignment,
    )
    request = {"analysis": "models", "alignment": alignment, **settings.flat()}
    request["genes"] = gene_files(alignment).identity
    with running(seed, threads, progress, scheduler, checkpoint, request) as runner:
        return _select(alignment, settings, runner)


def _select(source: Any, settings: ModelSettings, runner: Runner) -> ModelsResult:
    given = None if settings.tree is None else read_one_tree("tree", settings.tree)
    data = load_sequences(source, settings, model_by_gene=True)
    alignment, taxa = data.alignment, data.taxa
    pieces = pieces_of(alignment, data.gene_starts, data.gene_names, [None] * len(data.gene_names))
    chooser = Chooser(
        pieces,
        None,
        merge=settings.merge,
        criterion=settings.criterion,
        candidates=settings.candidates,
    )
    splits = (
        None if given is None else taxa.splits(on_taxa(given, taxa, "tree", data.reading_notes))
    )
    choice = chooser.run(runner, None if splits is None else taxa.leaf_splits.union(splits))
    assert choice.start
    best, sites = Fitter(choice.data).exact(choice.start)
    ranking = [Scored(choice.data.model_name, best, 0.0)]
    if len(choice.pieces) == 1:
        ranking[:] = [choice.rankings[0][0]._replace(fit=best), *choice.rankings[0][1:]]
    parts = _part_rows(choice, np.bincount(choice.data.part_of_pattern, sites * choice.data.counts))
    tree = to_tree(taxa, best.branches)
    notes = saturation_notes(alignment, tree, choice.data.sites_per_length(best))
    return ModelsResult(
        settings={
            "criterion": settings.criterion,
            "candidates": settings.candidates,
            "merge": settings.merge,
            "given_tree": given is not None,
            "seed": runner.seed,
        },
        input=data.describe(),
        models=_model_rows(ranking, alignment.n_sites, settings.criterion),
        parts=parts,
        tree=format_newick(tree),
        scheme=_scheme(choice, parts, data.kept) if parts else None,
        notes=notes + choice.data.notes(best) + chooser.notes + data.reading_notes,
        diagnostics={"n_candidates": max(Candidates.of(p, chooser.names).n_models for p in pieces)},
        alignment_files=data.files_to_save() if settings.save_alignment else {},
    )


def _weights(scores: list[float]) -> list[float]:
    weights: list[float] = special.softmax(-np.array(scores) / 2).tolist()
    return weights


def _model_rows(ranking: list[Scored], n_sites: int, chosen: str) -> list[ModelRow]:
    criteria = [Criterion(name, n_sites) for name in get_args(options.Criterion)]
    scores = [
        {c.name: c.score(fit.lnl, fit.n_parameters) for c in criteria} for _, fit, _ in ranking
    ]
    rows = [
        ModelRow(
            model=name,
            lnl=fit.lnl,
            n_parameters=fit.n_parameters,
            **own,
            weight=weight,
            fitted=", ".join(map(str, fit.estimate.models)),
        )
        for (name, fit, _), own, weight in zip(
            ranking, scores, _weights([own[chosen] for own in scores]), strict=True
        )
    ]
    return sorted(rows, key=lambda row: row[chosen])


def _part_rows(choice: Choice, lnls: Any) -> list[PartRow]:
    assert choice.start
    estimate = choice.start.estimate
    return [
        PartRow(
            name=piece.name,
            genes=list(piece.genes),
            n_sites=piece.alignment.n_sites,
            model=str(choice.data.models[part]),
            weight=_weights([each.score for each in choice.rankings[part]])[0],
            rate=float(estimate.speeds[part]),
            lnl=float(lnls[part]),
            fitted=str(estimate.models[part]),
        )
        for part, piece in enumerate(choice.pieces)
        if piece.genes
    ]


def _scheme(choice: Choice, parts: list[PartRow], kept: Bools) -> str:
    part_of_site = np.full(len(kept), -1)
    part_of_site[kept] = choice.data.part_of_pattern[choice.data.alignment.pattern_of_site]
    # IQ-TREE has another name for MK on two states.
    names = [
        row.model.replace("MK", "JC2") if model.n_states == 2 else row.model
        for row, model in zip(parts, choice.data.models, strict=True)
    ]
    return format_scheme([row.genes for row in parts], names, part_of_site)
