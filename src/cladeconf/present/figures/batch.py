"""How many genes prefer and reject each hypothesis."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cladeconf.present.figures import canvas
from cladeconf.present.trees.labels import hypothesis_labels
from cladeconf.results.batch import BatchResult

MAX_ROWS = 30
BARS: dict[str, tuple[str, dict[str, Any]]] = {
    "preferred": ("prefer", {"color": canvas.BLUE}),
    "rejected": ("reject", {"facecolor": "white", "edgecolor": canvas.RED, "hatch": "////"}),
}


def plot_summary(result: BatchResult, ax: Axes | None) -> Figure:
    """Draw a pair of bars for each of the hypotheses that most genes prefer."""
    summary = result.summary
    rows = sorted(summary, key=lambda row: -row.preferred)[:MAX_ROWS]
    labels = hypothesis_labels(result)
    ax = canvas.rows_panel(ax, [labels[row.hypothesis] for row in rows] or [""])
    shown = [field for field in BARS if rows and field in rows[0]]
    for number, field in enumerate(shown):
        places = [place + 0.4 * number - 0.2 * (len(shown) - 1) for place in range(len(rows))]
        word, style = BARS[field]
        ax.barh(places, [row[field] for row in rows], 0.36, label=word, linewidth=0.6, **style)
    rest = f" ({len(rows)} of {len(summary):,} hypotheses)" if len(summary) > len(rows) else ""
    canvas.dress(ax, f"Genes{rest}")
    ax.set_xlim(0, max(ax.get_xlim()[1], 1))
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    if shown:
        ax.legend(
            loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize=canvas.SMALL
        )
    return canvas.figure_of(ax)
