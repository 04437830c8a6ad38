"""Tests hypotheses on an alignment under its model, and then under any others."""

from dataclasses import replace

from cladeconf.analyses.inputs.sequences import Sequences
from cladeconf.analyses.test.comparison import decide
from cladeconf.analyses.test.from_alignment import chooser_for, computed_comparison
from cladeconf.analyses.test.settings import TopologySettings
from cladeconf.arrays import Floats
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.formats.text import located
from cladeconf.measures import with_support
from cladeconf.results.rows import ByModelRow, TestedCladeRow, TreeRow
from cladeconf.results.topology import TopologyResult


def test_alignment(
    sequences: Sequences, settings: TopologySettings, runner: Runner
) -> tuple[TopologyResult, Floats]:
    """Return the result, and the site log-likelihoods under the main model."""
    main = [m for m in settings.plan.measures if m in ("bp", "au", settings.deciding_measure)]
    plan = replace(settings.plan, measures=main or settings.plan.measures)
    others = [replace(settings, model=model, plan=plan) for model in settings.compare_models]
    for other in others:
        with located("compare-models"):
            chooser_for(sequences, other)  # Refuses a bad model now, and not after the work.
    comparison = computed_comparison(sequences, settings, runner)
    result = decide(comparison, settings, runner)
    rows = _rows(result, plan.measures) if others else []
    for number, other in enumerate(others, start=1):
        own = runner.within(Stage.OTHER_MODEL, number)
        repeated = decide(computed_comparison(sequences, other, own), other, own)
        if all(row.model != _model_of(repeated) for row in rows):
            rows += _rows(repeated, plan.measures)
    files = sequences.files_to_save() if settings.save_alignment else {}
    return replace(result, by_model=rows, alignment_files=files), comparison.likelihoods.values


def _model_of(result: TopologyResult) -> str:
    model: str = result.settings["model"]
    return "each part's own" if ", " in model else model


def _rows(result: TopologyResult, measures: list[str]) -> list[ByModelRow]:
    rows, best = [], result.best_trees
    for row in result.asked:
        holders = [row.name] if isinstance(row, TreeRow) else row.trees
        fields = (name + end for name in with_support(measures) for end in ("", "_se", "_status"))
        rows.append(
            ByModelRow(
                model=_model_of(result),
                hypothesis=",".join(row.members) if isinstance(row, TestedCladeRow) else row.name,
                delta=row.delta,
                best=not best.isdisjoint(holders),
                verdict=result.verdict(row),
                **{field: row[field] for field in fields},
            )
        )
    return rows
