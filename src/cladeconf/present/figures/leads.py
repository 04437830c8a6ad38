"""What each gene and each site contributes to the best tree's lead."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from cladeconf.errors import InputError
from cladeconf.present.figures import canvas
from cladeconf.present.figures.canvas import BLUE, GREY, ORANGE, SMALL
from cladeconf.present.figures.key import Key, symbol
from cladeconf.present.figures.lettering import width_of
from cladeconf.present.names import shortened
from cladeconf.results.topology import TopologyResult
from cladeconf.wording import tree_called

MAX_GENES = 40
GENE_PITCH = 10.5
TITLE_ROOM = 26.0


def has_rivals(result: TopologyResult) -> bool:
    """Say whether the result has the leads over some tree that does not tie with the best."""
    return bool(result.diagnostics.get("sites", {}).get("rivals"))


def _names(result: TopologyResult) -> tuple[str, dict[int, str]]:
    """Return what the best tree is called, and each rival by its place."""
    if not has_rivals(result):
        raise InputError("This result has no differences between trees to draw.")
    sites = result.diagnostics["sites"]
    places = sites["best"], *sites["rivals"]
    best, *rivals = shortened([tree_called(result.trees[tree].name) for tree in places], 24)
    return best, dict(zip(sites["rivals"], rivals, strict=True))


def plot_genes(result: TopologyResult, axes: Sequence[Axes] | None = None) -> Figure:
    """Draw the genes that matter most, in the order of their lead over the runner-up."""
    if not result.genes:
        raise InputError("This result has no genes. Give the test --partitions.")
    best, rivals = _names(result)
    leads = np.array([[gene.delta[tree] for tree in rivals] for gene in result.genes])
    by_size = np.argsort(-np.abs(leads).max(axis=1), kind="stable")
    shown = sorted(by_size[:MAX_GENES], key=lambda gene: -leads[gene, 0])
    names, bars = shortened([result.genes[gene].name for gene in shown], 40), leads[shown]
    if len(rest := by_size[MAX_GENES:]):
        names.append(f"the other {len(rest):,} together")
        bars = np.vstack([bars, leads[rest].sum(axis=0)])

    key = Key({f"Favours {best}": Patch(color=BLUE), "Favours the rival": Patch(color=ORANGE)})
    titles = [
        f"Over {name}\nin all {result.trees[tree].delta:+.2f}" for tree, name in rivals.items()
    ]
    left = canvas.MARGIN + 6 + max(width_of(name, SMALL) for name in names)
    width = max(
        (canvas.PAGE_WIDTH - left) / len(rivals) - 14,
        *(width_of(f"Over {name}", canvas.FONT) for name in rivals.values()),
        width_of(f"Lead of {best} in lnL", canvas.FONT),
    )
    above = key.height(width * len(rivals)) + TITLE_ROOM
    axes = canvas.panels(
        axes,
        [width] * len(rivals),
        [GENE_PITCH * max(len(names), 4)],
        left=left,
        right=16,
        top=canvas.MARGIN + above,
        bottom=36,
        gap=22,
    )
    key.draw_above(axes, width * len(rivals), TITLE_ROOM)
    low, high = min(bars.min(), 0), max(bars.max(), 0)
    for ax, title, lead in zip(axes, titles, bars.T, strict=True):
        canvas.dress(ax, f"Lead of {best} in lnL", title=title)
        colours = [BLUE if value > 0 else ORANGE for value in lead[: len(shown)]] + [GREY]
        thickness = 0.7 * min(canvas.size_of(ax)[1] / len(names), GENE_PITCH)
        ax.hlines(range(len(lead)), 0, lead, colors=colours[: len(lead)], linewidth=thickness)
        ax.axvline(0, color=canvas.INK, linewidth=0.6)
        ax.spines["left"].set_visible(False)
        ax.set(yticks=[], ylim=(len(names) - 0.5, -0.5))
        ax.set_xlim(low - 0.04 * (high - low or 1), high + 0.04 * (high - low or 1))
        ax.xaxis.set_major_locator(MaxNLocator(4))
    canvas.name_rows(axes[0], names)
    return canvas.figure_of(axes[0])


def plot_sites(result: TopologyResult, axes: Sequence[Axes] | None = None) -> Figure:
    """Draw the running total of the lead over each rival, and below it the sites themselves."""
    best, rivals = _names(result)
    sites, n_sites = result.diagnostics["sites"], result.input["n_units"]
    edges = np.append(np.arange(0, n_sites, sites["width"]), n_sites)
    key = Key(
        {
            f"Over {n}": symbol(**line)
            for n, line in zip(rivals.values(), canvas.LINES, strict=False)
        }
    )
    key.remarks.append(f"The lead of {best} in lnL: values above 0 favour it.")
    if sites["width"] > 1:
        key.remarks.append(f"Each spike spans the extremes of {sites['width']:,} sites.")
    width = canvas.PAGE_WIDTH - 50
    axes = canvas.panels(
        axes,
        [width],
        [110, *[62] * len(rivals)],
        left=54,
        right=22,
        top=canvas.MARGIN + key.height(width),
        bottom=36,
        gap=20,
    )
    total, *singles = axes
    width = canvas.size_of(total)[0]
    key.draw_above([total], width)
    canvas.dress(total, ylabel="Running total")
    low, high = np.minimum(sites["least"], 0), np.maximum(sites["most"], 0)
    margin = 0.05 * (high.max() - low.min() or 1)
    for rival, (ax, name) in enumerate(zip(singles, rivals.values(), strict=True)):
        line = canvas.LINES[rival]
        total.plot(edges, np.cumsum([0, *sites["sum"][rival]]), linewidth=1, **line)
        tops, bottoms = (np.append(side[rival], 0) for side in (high, low))
        ax.fill_between(edges + 0.5, bottoms, tops, step="post", color=line["color"], linewidth=0.3)
        canvas.dress(ax, ylabel="Each site", title=f"Over {name}")
        ax.set_ylim(low.min() - margin, high.max() + margin)
    for ax in axes:
        ax.axhline(0, color=GREY, linewidth=0.5)
        ax.set_xlim(0, n_sites + 0.5)
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.yaxis.set_major_locator(MaxNLocator(6 if ax is total else 4, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(lambda y, _: f"{y:g}".replace("-", "\N{MINUS SIGN}"))
        ax.tick_params(labelbottom=ax is axes[-1])
    order = (
        "as the likelihoods list them"
        if sites["in_site_order"]
        else "grouped by pattern, not as aligned"
    )
    axes[-1].set_xlabel(f"Sites, {order}")
    return canvas.figure_of(total)
