"""What the report shows of a row when it is chosen. The page's script only lays it out."""

from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from itertools import groupby
from typing import Any

from cladeconf.errors import name_some
from cladeconf.measures import heading, with_support
from cladeconf.present.names import visible
from cladeconf.present.scaling import scaling_of
from cladeconf.present.trees.labels import hypothesis_labels
from cladeconf.present.values import format_p, format_se, sentence
from cladeconf.present.views.batch_genes import GeneSummary
from cladeconf.results.base import Result
from cladeconf.results.batch import BatchResult
from cladeconf.results.rows import (
    CladeRow,
    ConstraintRow,
    GeneTreeRow,
    Hypothesis,
    Row,
    SummaryRow,
    TreeRow,
)
from cladeconf.results.support import TreeResult

NUMBERS = {"lnL": ("lnl", ".3f"), "Branch length": ("length", ".4g"), "Height": ("height", ".4g")}
MAX_NAMES = 100
CURVE_POINTS = 10
# Later rows go without their counts and fits, which would make the page too large.
MOST_DIAGNOSED, MOST_GENE_LINES = 2000, 100_000


class Details:
    """Gives a place to each of the page's rows that has details. A hypothesis keeps its own."""

    def __init__(self, result: Result, rows: Sequence[Row]) -> None:
        self.result, self._shown = result, rows
        others = [row for row in rows if isinstance(row, GeneSummary | SummaryRow)]
        every = enumerate([*result.hypothesis_rows, *others])
        shown = set(map(id, rows))
        self._places = {id(row): place for place, row in every if id(row) in shown}
        self._genes = {r.name: self._places[id(r)] for r in others if isinstance(r, GeneSummary)}

    def place_of(self, row: Row) -> int | None:
        if isinstance(row, GeneTreeRow):
            return self._genes.get(row.gene)
        return self._places.get(id(row))

    def of_rows(self, taxa: Mapping[str, int]) -> dict[int, dict[str, Any]]:
        """Return each row's facts, small tables and scaling law, and its members by number."""
        result, found = self.result, dict[int, dict[str, Any]]()
        labels = hypothesis_labels(result) if isinstance(result, BatchResult) else {}
        for row in self._shown:
            if (place := self.place_of(row)) is None:
                continue
            if isinstance(row, GeneSummary):
                own = _of_gene(result, row, labels, MOST_GENE_LINES // len(self._genes))
            elif isinstance(row, Hypothesis):
                own = self._of_hypothesis(place, row, is_diagnosed=len(found) < MOST_DIAGNOSED)
                own["members"] = _runs(sorted(taxa[name] for name in row.get("members", ())))
            else:
                own = {"facts": {"Hypothesis": row["hypothesis"]}, "tables": []}
            found[place] = own | {"facts": [[k, visible(v)] for k, v in own["facts"].items() if v]}
        return found

    def _of_hypothesis(self, place: int, row: Hypothesis, *, is_diagnosed: bool) -> dict[str, Any]:
        result = self.result
        shown = result.measures_shown(row) if isinstance(result, TreeResult) else result.measures
        values = [
            [heading(name), format_p(row.value(name)), format_se(row.value(name))]
            for name in with_support(shown)
        ]
        scaling = scaling_of(result, place, row, CURVE_POINTS) if is_diagnosed else None
        fits = _fit_tables(result.diagnostics, place) if is_diagnosed else []
        return {
            "facts": _facts(result, place, row),
            "tables": [[["measure", "value", "se"], *values], *fits],
            "scaling": scaling and _rounded(scaling),
        }


def _runs(numbers: Sequence[int]) -> list[tuple[int, int]]:
    """Return the first and the last of each run. A clade of the first tree is a single one."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return [(run[0], run[-1]) for run in runs]


def _of_gene(
    result: Result, gene: GeneSummary, labels: Mapping[str, str], most: int
) -> dict[str, Any]:
    rows = sorted(gene.rows.items(), key=lambda item: not item[1].best)[:most]
    lines = [
        [
            labels[name],
            "best" if row.best else "rejected" if row.rejected else row.status,
            "" if row.delta is None else f"{row.delta:.2f}",
            *(format_p(row.value(measure)) for measure in result.measures),
        ]
        for name, row in rows
    ]
    first, headings = gene.first, ["hypothesis", "", "ΔlnL", *map(heading, result.measures)]
    return {
        "facts": {"File": first.file, "Model": first.model, "Note": first.gene_note},
        "tables": [[headings, *lines]],
    }


def _facts(result: Result, place: int, row: Hypothesis) -> dict[str, str]:
    lists = {"In the trees": "trees", "Tied with": "tied_with", "Rests on": "carriers"}
    facts = {name: name_some(row[key], MAX_NAMES) for name, key in lists.items() if row.get(key)}
    if isinstance(row, TreeRow | ConstraintRow) and row.constraint:
        facts |= {"As given": row.constraint, "As tested": str(row.topology)}
    for name, (key, form) in NUMBERS.items():
        if row.get(key) is not None:
            facts[name] = format(row[key], form)
    if isinstance(row, CladeRow) and row.rival:
        facts["Strongest rival"] = f"{name_some(row.rival, MAX_NAMES)} (BP {row.rival_bp:.3g})"
    if projection := (result.diagnostics.get("projections") or {place: None})[place]:
        facts["Signed distance"] = f"{projection['distance']:.3f} standard deviations"
    if row.remarks:
        facts["Note"] = " ".join(map(sentence, row.remarks))
    return facts


def _fit_tables(diagnostics: Mapping[str, Any], place: int) -> list[list[list[str]]]:
    if not diagnostics["scales"] or diagnostics["counts"][place] is None:
        return []
    cells = zip(
        diagnostics["scales"], diagnostics["counts"][place], diagnostics["replicates"], strict=True
    )
    counts = [
        [f"{scale:.3g}", f"{hits:,.9g}" if hits % 1 == 0 else f"{hits:,.1f}", f"{size:,}"]
        for scale, hits, size in cells
    ]
    laws = [
        [
            fit["model"],
            f"{fit['weight']:.2f}",
            f"{fit['deviance']:.1f}",
            f"{fit['df']:g}",
            "<0.001" if fit["goodness"] < 0.001 else f"{fit['goodness']:.3f}",
        ]
        for fit in diagnostics["fits"][place]
    ]
    fits = [[["law", "weight", "deviance", "df", "p of fit"], *laws]] if laws else []
    return [[["scale", "holds in", "of"], *counts], *fits]


def _rounded(value: Any) -> Any:
    if is_dataclass(value):
        return {key: _rounded(item) for key, item in vars(value).items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 3) if isinstance(value, float) else value
