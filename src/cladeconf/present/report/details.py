"""What the report shows of a row when it is chosen. The page's script only lays it out."""

from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from cladeconf.errors import name_some
from cladeconf.measures import heading, with_support
from cladeconf.present.figures.canvas import figure_of
from cladeconf.present.figures.tree import DrawnTree
from cladeconf.present.names import visible
from cladeconf.present.scaling import scaling_of
from cladeconf.present.values import format_p, format_se, sentence
from cladeconf.results.base import Result
from cladeconf.results.rows import CladeRow, ConstraintRow, GroupRow, Hypothesis, TreeRow
from cladeconf.results.support import TreeResult

NUMBERS = {"lnL": ("lnl", ".3f"), "Branch length": ("length", ".4g"), "Height": ("height", ".4g")}
MAX_NAMES = 100
CURVE_POINTS = 10


def row_details(
    result: Result, place: int, row: Hypothesis, trees: Sequence[DrawnTree]
) -> dict[str, Any]:
    """Return a row's facts, small tables, scaling law, and boxes on the drawn trees."""
    scaling = scaling_of(result, place, row, CURVE_POINTS)
    shown = result.measures_shown(row) if isinstance(result, TreeResult) else result.measures
    values = [
        [heading(name), format_p(row.value(name)), format_se(row.value(name))]
        for name in with_support(shown)
    ]
    boxes = [b for tree in trees for b in _boxes(tree, row)] if isinstance(row, GroupRow) else []
    return {
        "facts": [[name, visible(fact)] for name, fact in _facts(result, place, row).items()],
        "tables": [[["measure", "value", "se"], *values], *_fit_tables(result.diagnostics, place)],
        "scaling": scaling and _rounded(scaling),
        "boxes": boxes,
    }


def _facts(result: Result, place: int, row: Hypothesis) -> dict[str, str]:
    lists = {"Members": "members", "In the trees": "trees", "Tied with": "tied_with"}
    lists["Rests on"] = "carriers"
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


def _boxes(tree: DrawnTree, row: GroupRow) -> list[list[float]]:
    """Return x, y, width and height in the SVG's units, which are points from the top left."""
    figure = figure_of(tree.ax)
    corners = tree.ax.transData.transform(np.reshape(tree.boxes(row.members), (-1, 2)))
    corners[:, 1] = figure.bbox.height - corners[:, 1]
    boxes = corners.reshape(-1, 4) * 72 / figure.dpi
    boxes[:, 2:] -= boxes[:, :2]
    rounded: list[list[float]] = boxes.round(1).tolist()
    return rounded


def _rounded(value: Any) -> Any:
    if is_dataclass(value):
        return {key: _rounded(item) for key, item in vars(value).items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 3) if isinstance(value, float) else value
