"""How far each model is behind the best, or how fast each part evolves."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cladeconf.present.figures import canvas
from cladeconf.present.names import shortened
from cladeconf.present.substitution import CRITERIA
from cladeconf.results.models import ModelsResult

MAX_MODELS, MAX_PARTS = 10, 30


def plot_models(result: ModelsResult, ax: Axes | None) -> Figure:
    """Draw a bar for each of the best models, or of the largest parts."""
    criterion = result.settings["criterion"]
    if result.parts:
        parts = sorted(result.parts, key=lambda row: -row.n_sites)[:MAX_PARTS]
        bars = [(f"{row.name}: {row.model}", row.rate) for row in parts]
        rest = f" (the {MAX_PARTS} largest parts)" * (len(result.parts) > MAX_PARTS)
        title = f"Relative rate{rest}"
    else:
        best = result.models[0][criterion]
        bars = [(row.model, row[criterion] - best) for row in result.models[:MAX_MODELS]]
        title = f"{CRITERIA[criterion]} above the best"
    ax = canvas.rows_panel(ax, shortened([name for name, _ in bars], canvas.MAX_ROW_LABEL))
    ax.barh(range(len(bars)), [size for _, size in bars], 0.6, color=canvas.BLUE)
    canvas.dress(ax, title)
    ax.set_xlim(0, max(ax.get_xlim()[1], 1))
    return canvas.figure_of(ax)
