"""The verdicts of a test under several models, side by side."""

from collections.abc import Sequence

from cladeconf.errors import name_some
from cladeconf.measures import heading
from cladeconf.present.tables import IN_REPORT, Column, Table
from cladeconf.present.values import format_p
from cladeconf.results.rows import ByModelRow, Row
from cladeconf.results.topology import TopologyResult
from cladeconf.wording import count_of

MAX_ROWS = 10


def _by_model(result: TopologyResult, names: Sequence[str]) -> dict[str, dict[str, ByModelRow]]:
    """Return each model's rows, by the names of the hypotheses, in the main model's order."""
    called = dict(zip((row.hypothesis for row in result.by_model), names, strict=False))
    found: dict[str, dict[str, ByModelRow]] = {}
    for row in result.by_model:
        found.setdefault(row.model, {})[called[row.hypothesis]] = row
    return found


def model_table(result: TopologyResult, names: Sequence[str]) -> Table:
    """Return a row for each hypothesis, but for the trees that every model rejects."""
    models, test = _by_model(result, names), result.deciding_measure
    rows = [
        Row(name=name)
        for name in (names if models else ())
        if result.trees_are_searched or any(m[name].verdict != "rejected" for m in models.values())
    ]

    def column(model: str) -> Column:
        def cell(hypothesis: Row) -> str:
            row = models[model][hypothesis["name"]]
            is_winner = row.best and row.verdict == "kept"
            value = format_p(row.value(test or result.measures[0]))
            return f"{value} {'best' if is_winner else row.verdict}"

        return Column(model, cell)

    title = f"The verdicts by model, with {heading(test or result.measures[0])}"
    rest = len(names) - len(rows)
    return Table(
        "by_model",
        title,
        [Column("hypothesis", lambda row: row["name"]), *map(column, models)],
        rows,
        n_printed=MAX_ROWS,
        rest=IN_REPORT,
        has_arrangements=bool(result.trees[0].arrangement),
        before=f"{title}:",
        after=f"Every model rejects {count_of(rest, 'other tree')}." if rest else "",
    )


def model_reading(result: TopologyResult, names: Sequence[str]) -> list[str]:
    """Say whether the winner, and then any verdict, changes with the model."""
    if len(models := _by_model(result, names)) < 2:
        return []
    winners = {m: [name for name in names if rows[name].best] for m, rows in models.items()}
    if len({*map(tuple, winners.values())}) > 1:
        verb = "has" if result.trees_are_searched else "is"
        each = (
            f"under {m} the best tree {verb} {name_some(own, 3) or 'none of them'}"
            for m, own in winners.items()
        )
        reading = [f"The winner changes with the model: {'; '.join(each)}."]
    else:
        reading = [f"The winner is the same under all {len(models)} models."]
    changed = [name for name in names if len({rows[name].verdict for rows in models.values()}) > 1]
    if changed:
        return [*reading, f"The verdict depends on the model for {name_some(changed, 3)}."]
    return [*reading, "No verdict depends on the model."]
