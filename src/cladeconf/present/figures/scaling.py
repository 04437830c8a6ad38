"""The scaling-law plot, by which to judge an AU value."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cladeconf.errors import InputError
from cladeconf.present.figures import canvas
from cladeconf.present.figures.canvas import GREY, INK
from cladeconf.present.figures.key import Key, symbol
from cladeconf.present.figures.lettering import wrap
from cladeconf.present.names import shorten
from cladeconf.present.scaling import ERRORS, Scaling, closest_call, scaling_of
from cladeconf.present.trees.labels import CladeNames
from cladeconf.results.base import Result
from cladeconf.results.batch import BatchResult
from cladeconf.results.rows import GroupRow, Hypothesis, TreeRow
from cladeconf.results.support import TreeResult
from cladeconf.wording import count_of, tree_called

OBSERVED: dict[str, Any] = {"color": INK, "marker": "o", "markersize": 3, "linestyle": ""}
REPORTED: dict[str, dict[str, Any]] = {
    "estimate": {"marker": "*", "markersize": 9, "markerfacecolor": canvas.ORANGE},
    "upper": {"marker": "v", "markersize": 6, "markerfacecolor": "white"},
    "lower": {"marker": "^", "markersize": 6, "markerfacecolor": "white"},
}
SIGMA = "\N{GREEK SMALL LETTER SIGMA}"
WIDTH, HEIGHT = 370.0, 210.0


def plot_scaling(
    result: Result,
    hypothesis: Hypothesis | str | Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw psi against the scale for one hypothesis; by default the closest call."""
    if isinstance(result, BatchResult):
        raise InputError("A batch keeps no scaling laws. Analyse one gene alone to draw them.")
    place = closest_call(result) if hypothesis is None else _place(result, hypothesis)
    row = Hypothesis() if place is None else result.hypothesis_rows[place]
    scaling = None if place is None else scaling_of(result, place, row)
    if scaling is None:
        raise InputError(
            "There is no scaling law to draw: it needs au among the measures, and a hypothesis "
            "that holds in some replicates and not in others."
        )
    key = _key(scaling, row)
    title = wrap(_called(result, row), canvas.FONT, WIDTH)
    title_room = 6 + 10 * len(title)
    top = canvas.MARGIN + key.height(WIDTH) + title_room
    [ax] = canvas.panels(ax, [WIDTH], [HEIGHT], left=46, right=12, top=top, bottom=36)
    width = canvas.size_of(ax)[0]
    key.draw_above([ax], width, title_room)
    canvas.dress(ax, f"Scale {SIGMA}² = n/m", f"ψ = {SIGMA} z(BP)", "\n".join(title))
    ax.axvspan(-1.3, 0, color="0.95", linewidth=0, zorder=0)
    ax.axvline(-1, color=GREY, linewidth=0.5)
    for curve, line in zip(scaling.curves, canvas.LINES, strict=False):
        ax.plot(*np.transpose(curve.fitted), linewidth=_thickness(curve.weight), **line)
    if scaling.observed:
        scales, psi, errors = np.transpose(scaling.observed)
        ax.vlines(scales, psi - errors, psi + errors, color=INK, linewidth=0.7)
        ax.plot(scales, psi, gid="observed", **OBSERVED)
    if scaling.psi is not None:
        ax.plot(-1, scaling.psi, gid=scaling.status, zorder=4, **_reported(scaling))
    for curve, line in zip(scaling.curves, canvas.LINES, strict=False):
        if curve.extrapolated:
            thickness = _thickness(curve.weight)
            ax.plot(*np.transpose(curve.extrapolated), linewidth=thickness, alpha=0.55, **line)
    largest = max(result.diagnostics["scales"])
    ax.set(xlim=(-1.3, largest + 0.3), xticks=np.arange(-1, largest + 0.3))
    return canvas.figure_of(ax)


def _thickness(weight: float) -> float:
    return 0.7 + 1.1 * weight


def _reported(scaling: Scaling) -> dict[str, Any]:
    return REPORTED[scaling.status] | {"color": INK, "linestyle": "", "markeredgewidth": 0.6}


def _key(scaling: Scaling, row: Hypothesis) -> Key:
    key = Key({f"Observed, ±{ERRORS} standard errors": symbol(**OBSERVED)})
    if scaling.psi is not None:
        key.symbols[scaling.reported] = symbol(**_reported(scaling))
    elif scaling.reported:
        key.remarks.append(f"{scaling.reported}, from ψ at 0 and \N{MINUS SIGN}1.")
    for curve, line in zip(scaling.curves, canvas.LINES, strict=False):
        label = f"{curve.name}, weight {curve.weight:.2f}"
        key.symbols[label] = symbol(linewidth=_thickness(curve.weight), **line)
    if scaling.status == "estimate":
        key.remarks.append("Pale lines extrapolate each law from 1 to \N{MINUS SIGN}1.")
    if scaling.n_empty:
        scales = count_of(scaling.n_empty, "scale")
        key.remarks.append(f"Not shown: {scales} where all replicates agree.")
    key.remarks += [f"Note: {shorten(remark, 200)}." for remark in row.remarks]
    return key


def _called(result: Result, row: Hypothesis) -> str:
    if isinstance(row, GroupRow):
        noun = result.noun if isinstance(result, TreeResult) else "clade"
        return f"The scaling law of the {noun} {CladeNames(result).in_words(row)}"
    name = shorten(row["name"], 40)
    return "The scaling law of " + (tree_called(name) if isinstance(row, TreeRow) else f'"{name}"')


def _place(result: Result, hypothesis: Hypothesis | str | Iterable[str]) -> int:
    rows = result.hypothesis_rows
    if isinstance(hypothesis, Hypothesis):
        found = [row == hypothesis for row in rows]
    else:
        found = [row.get("name") == str(hypothesis) for row in rows]
        if not any(found) and isinstance(result, TreeResult):
            return rows.index(result[hypothesis])
        if not any(found) and isinstance(hypothesis, Iterable):
            names = hypothesis.split(",") if isinstance(hypothesis, str) else hypothesis
            wanted = {str(name).strip() for name in names}
            found = [set(row.get("members", [None])) == wanted for row in rows]
    if not any(found):
        raise InputError(
            f"hypothesis: {hypothesis!r} is not in this result. Give one of its rows, a name from "
            "its tables, or a clade's members as they are listed."
        )
    return found.index(True)
