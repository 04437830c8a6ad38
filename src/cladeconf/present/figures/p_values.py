"""P-values with their Monte Carlo errors. A bound is an arrowhead, never a point."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cladeconf.measures import MEASURES, Value, heading
from cladeconf.options import DEFAULT_LEVEL
from cladeconf.present.figures import canvas
from cladeconf.present.figures.canvas import BLUE, GREEN, GREY, INK, RED, SMALL
from cladeconf.present.figures.key import Key, symbol
from cladeconf.present.figures.lettering import width_of, write
from cladeconf.present.names import shorten, shortened
from cladeconf.present.scaling import ERRORS
from cladeconf.present.trees.clade_labels import NOTED, is_noted, notes_spelled_out
from cladeconf.present.trees.labels import CladeNames, tree_labels
from cladeconf.present.values import format_p, meanings
from cladeconf.results.region import RegionResult
from cladeconf.results.rows import Hypothesis
from cladeconf.results.topology import TopologyResult

MAX_ROWS, MAX_LABEL = 30, 44
TICKS = (0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1)
MARKERS: tuple[dict[str, Any], ...] = (
    {"color": BLUE, "marker": "o", "markersize": 4.2},
    {"color": RED, "marker": "s", "markersize": 3.2},
    {"color": GREEN, "marker": "D", "markersize": 2.8},
    {"color": INK, "marker": "x", "markersize": 3.4},
)
ARROWHEADS = {"upper": "<", "lower": ">"}
BOUND: dict[str, Any] = {"markerfacecolor": "white", "markersize": 4.5, "markeredgewidth": 0.7}
COLUMN_GAP = 9.0
IN_THE_SET = ("kept", "doubtful")


def plot_p_values(result: TopologyResult | RegionResult, ax: Axes | None = None) -> Figure:
    """Draw the p-values of a test of trees or of a region."""
    return _of_trees(result, ax) if isinstance(result, TopologyResult) else _of_region(result, ax)


def _of_trees(result: TopologyResult, ax: Axes | None) -> Figure:
    """Draw the best trees' p-values and the confidence set, or those of the clades asked about."""
    level, of_clades = result.settings["level"], result.trees_are_searched
    ranked = result.asked
    test, rows, rest = result.deciding_measure, ranked[:MAX_ROWS], ranked[MAX_ROWS:]
    measures = _chosen(result.measures, [test, "au", "dau", "bp"])
    columns = {"ΔlnL": [f"{row.delta:.2f}" for row in rows]} | _values(rows, measures[0])
    key, kept = Key(), []
    if test:
        columns["verdict"] = verdicts = [result.verdict(row) for row in rows]
        kept = [] if of_clades else [n for n, word in enumerate(verdicts) if word in IN_THE_SET]
    if kept:
        name = f"{100 - 100 * level:g}% confidence set by {heading(measures[0])}"
        key.symbols[name] = Patch(color=canvas.SHADE)
    if rest:
        which = f"{len(rows)} of {len(ranked):,}"
        key.remarks.append(
            f"These are {which} hypotheses." if of_clades else f"These are the best {which} trees."
        )
        if test:
            key.remarks.append(
                f"Of the others, {sum(bool(row.rejected) for row in rest):,} are rejected."
            )
    if result.constraints:
        names = [
            f"constraint {name}" for name in shortened([row["name"] for row in rows], MAX_LABEL)
        ]
    elif of_clades:
        names = list(map(CladeNames(result), result.clades[:MAX_ROWS]))
    else:
        names = tree_labels(result.ranked_trees[:MAX_ROWS], MAX_LABEL)
    ax = _draw_rows(ax, names, rows, measures, columns, key, level)
    for place in kept:
        ax.axhspan(place - 0.5, place + 0.5, color=canvas.SHADE, linewidth=0, zorder=0)
    return canvas.figure_of(ax)


def _of_region(result: RegionResult, ax: Axes | None) -> Figure:
    """Draw every measure of a lone hypothesis, or a few measures of each label."""
    known, rows, key = result.measures, result.hypotheses[:MAX_ROWS], Key()
    if len(rows) == 1:
        [row] = rows
        key.remarks += [f'The hypothesis is "{shorten(row.name)}".', meanings(known)]
        key.remarks += [f"Note: {shorten(remark, 200)}." for remark in row.remarks]
        values = list(map(row.value, known))
        lanes, columns = {"p": values}, {"p": list(map(format_p, values))}
        _explain(key, lanes, DEFAULT_LEVEL)
        ax = _draw(ax, list(map(heading, known)), lanes, columns, key, DEFAULT_LEVEL)
        return canvas.figure_of(ax)
    if len(rows) < len(result.hypotheses):
        key.remarks.append(f"These are {len(rows)} of {len(result.hypotheses):,} labels.")
    names = shortened([row.name for row in rows], MAX_LABEL)
    measures = _chosen(known, ["au", "si", "bp"])
    columns = _values(rows, measures[0])
    return canvas.figure_of(_draw_rows(ax, names, rows, measures, columns, key, DEFAULT_LEVEL))


def _chosen(known: Sequence[str], preferred: Sequence[str | None]) -> list[str]:
    names = dict.fromkeys([*preferred, *known])
    return [name for name in names if name is not None and name in known][: len(MARKERS)]


def _values(rows: Sequence[Hypothesis], measure: str) -> dict[str, list[str]]:
    return {heading(measure): [format_p(row.value(measure)) for row in rows]}


def _draw_rows(
    ax: Axes | None,
    names: Sequence[str],
    rows: Sequence[Hypothesis],
    measures: list[str],
    columns: Mapping[str, list[str]],
    key: Key,
    level: float,
) -> Axes:
    lanes = {name: [row.value(name) for row in rows] for name in measures}
    key.remarks.append(meanings(measures))
    _explain(key, lanes, level)
    noted = [is_noted(row, measures) for row in rows]
    key.remarks += notes_spelled_out(rows, measures)
    names = [name + NOTED if flag else name for name, flag in zip(names, noted, strict=True)]
    return _draw(ax, names, lanes, columns, key, level)


def _draw(
    ax: Axes | None,
    names: Sequence[str],
    lanes: Mapping[str, list[Value]],
    columns: Mapping[str, list[str]],
    key: Key,
    level: float,
) -> Axes:
    """Draw a row for each name, with a lane for each measure and a table on the right."""
    left = canvas.MARGIN + 6 + max(width_of(name, SMALL) for name in names)
    widths = [COLUMN_GAP + max(width_of(c, SMALL) for c in [h, *cs]) for h, cs in columns.items()]
    width = max(canvas.PAGE_WIDTH - left, 260 + sum(widths))
    height = (len(names) + 1) * (9 + 3.5 * len(lanes)) + key.height(width)
    [ax] = canvas.panels(ax, [width], [height], left=left, bottom=36)
    width, height = canvas.size_of(ax)
    canvas.dress(ax, "p-value (square-root scale)")
    canvas.name_rows(ax, names)
    key.draw(ax, width)

    # The axis runs on under the table, and the key takes the rows above the first.
    per_point = 1.04 / max(width - sum(widths), width / 4)
    pitch = max(height - key.height(width), height / 4) / (len(names) + 1)
    ax.set(
        xlim=(-0.02, width * per_point - 0.02),
        ylim=(len(names) - 0.5, len(names) - 0.5 - height / pitch),
    )
    ax.set_xticks(np.sqrt(TICKS), [f"{tick:g}" for tick in TICKS])
    ax.xaxis.label.set_x(0.52 / (width * per_point))
    ax.spines["bottom"].set_bounds(0, 1)
    ax.spines["left"].set_visible(False)
    ax.hlines(np.arange(len(names)) - 0.5, *ax.get_xlim(), color="0.86", linewidth=0.4, zorder=0.5)
    ax.vlines(np.sqrt(level), -0.5, len(names) - 0.5, color=GREY, linewidth=0.7, linestyle="--")
    for lane, (measure, style) in enumerate(zip(lanes, MARKERS, strict=False)):
        y = np.arange(len(names)) + (lane - (len(lanes) - 1) / 2) * 0.8 / len(lanes)
        _draw_measure(ax, lanes[measure], measure, y, style)
    for number, (title, cells) in enumerate(columns.items()):
        x = 1.01 + sum(widths[: number + 1]) * per_point
        for place, cell in enumerate([title, *cells], start=-1):
            write(ax, x, place, cell, SMALL, ha="right", color=INK if place >= 0 else GREY)
    return ax


def _explain(key: Key, lanes: Mapping[str, list[Value]], level: float) -> None:
    statuses = {value.status for values in lanes.values() for value in values}
    styles = zip(lanes, MARKERS, strict=False)
    symbols = {heading(n): symbol(linestyle="", **style) for n, style in styles if n in MEASURES}
    for status, word in ("upper", "at most"), ("lower", "at least"):
        if status in statuses:
            symbols[word] = symbol(linestyle="", color=GREY, marker=ARROWHEADS[status], **BOUND)
    key.symbols = {**symbols, **key.symbols}
    key.remarks.append(f"Bars: ±{ERRORS} Monte Carlo standard errors. Dashed line: p = {level:g}.")
    if "none" in statuses:
        key.remarks.append("A value that is withheld has no symbol.")


def _draw_measure(
    ax: Axes, values: list[Value], measure: str, y: Any, style: dict[str, Any]
) -> None:
    statuses = np.array([value.status for value in values])
    p, se = np.array([value[:2] for value in values], dtype=float).T
    sure = statuses == "estimate"
    low, high = (np.sqrt(np.clip(p + side * ERRORS * se, 0, 1))[sure] for side in (-1, 1))
    ax.hlines(y[sure], low, high, color=style["color"], linewidth=0.8)
    ax.plot(np.sqrt(p[sure]), y[sure], linestyle="", gid=f"{measure}-estimate", **style)
    for status, head in ARROWHEADS.items():
        at = statuses == status
        look: dict[str, Any] = {**style, **BOUND, "marker": head}
        ax.plot(np.sqrt(p[at]), y[at], linestyle="", gid=f"{measure}-{status}", **look)
