"""Draws the rates that the other suites saved."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from calibration.rates import LEVELS, TITLES, load

PATH = Path("docs/images/calibration.png")
# Each series has its own shape as well as a colour of Okabe and Ito's.
SERIES = {
    "quadrature": {"marker": "D", "color": "#000000", "markersize": 3.5},
    "normal data": {"marker": "o", "color": "#0072B2", "markersize": 4},
    "real sites": {"marker": "s", "color": "#D55E00", "markersize": 4, "markerfacecolor": "white"},
}
# For each line of the figure: its suite, and its case in each series.
LINES = {
    "Sphere": ("regions", "Sphere", "Sphere, fitted", None),
    "Hyperbola": ("regions", "Hyperbola, apex", None, None),
    "Cone, side": ("regions", "Cone, side", None, None),
    "Cone, vertex": ("regions", "Cone, vertex", "Cone, vertex, fitted", None),
    **{
        name: ("trees", None, f"{name}, normal", f"{name}, sites")
        for name in ("2 tied", "3 tied", "5 tied", "All tied", "False clade")
    },
}
# Rates are drawn as multiples of the level, so that the three levels can be compared.
TICKS = (0.2, 1, 4, 16)
LIMITS = (0.1, 45)


def run(scratch):
    saved = {suite: load(suite) for suite, *_ in LINES.values()}
    if missing := [suite for suite, cases in saved.items() if not cases]:
        print(f"skipped: no results of {' and '.join(missing)}")
        return
    figure = Figure(figsize=(11, 8.5), layout="constrained")
    grid = figure.subplots(len(LEVELS), len(TITLES), sharex="row", sharey=True)
    for level, panels in zip(LEVELS, grid, strict=True):
        for measure, panel in zip(TITLES, panels, strict=True):
            draw_panel(panel, saved, measure, level)
        panels[0].set_ylabel(f"Level {level:.0%}", fontweight="bold")
    for title, panel in zip(TITLES.values(), grid[0], strict=True):
        panel.set_title(title)
    figure.supxlabel("Errors, % of data sets (log scale), with 2 standard errors", fontsize=11)
    legend = grid[0, 0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=len(SERIES), frameon=False)
    figure.savefig(PATH, dpi=100)
    print(f"wrote {PATH}")


def draw_panel(panel, saved, measure, level):
    least, most = np.minimum(100 * level * np.array(LIMITS), 100)
    for place, (series, style) in enumerate(SERIES.items()):
        points = [
            (*saved[suite][cases[place]].percent(measure, level), line + (place - 1) / 4)
            for line, (suite, *cases) in enumerate(LINES.values())
            if cases[place]
        ]
        rates, errors, heights = np.transpose(points)
        rates = np.maximum(rates, least)
        panel.errorbar(rates, heights, xerr=2 * errors, linestyle="", label=series, **style)
    for line in range(0, len(LINES), 2):
        panel.axhspan(line - 0.5, line + 0.5, color="0.94", linewidth=0, zorder=0)
    panel.axvline(100 * level, color="0.4", linewidth=0.8, zorder=1)
    panel.set(xscale="log", xlim=(least / 1.2, most), ylim=(len(LINES) - 0.5, -0.5))
    ticks = [100 * level * tick for tick in TICKS if level * tick <= 1]
    panel.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    panel.set_yticks(range(len(LINES)), LINES)
    panel.minorticks_off()
    panel.tick_params(axis="y", length=0)
