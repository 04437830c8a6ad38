"""The figures, by the names of their files, and which of them a result has."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cladeconf.options import DEFAULT_LEVEL
from cladeconf.present.figures.batch import plot_summary
from cladeconf.present.figures.leads import has_rivals, plot_genes, plot_sites
from cladeconf.present.figures.models import plot_models
from cladeconf.present.figures.p_values import plot_p_values
from cladeconf.present.figures.rivals import plot_arrangements, plot_rivals
from cladeconf.present.figures.scaling import plot_scaling
from cladeconf.present.figures.supports import plot_supports
from cladeconf.present.scaling import closest_call
from cladeconf.present.trees.diagram import MAX_TIPS
from cladeconf.results.base import Result
from cladeconf.results.batch import BatchResult
from cladeconf.results.models import ModelsResult
from cladeconf.results.region import RegionResult
from cladeconf.results.support import TreeResult
from cladeconf.results.topology import TopologyResult

MAX_FULL_TIPS = 2000


class Entry(NamedTuple):
    """What draws a figure, and its title."""

    draw: Callable[..., Figure]
    title: str


def _of_region(name: str) -> Callable[..., Figure]:
    def draw(result: RegionResult, ax: Axes | None, *arguments: Any) -> Figure:
        from cladeconf.present.figures import region  # Loads much of SciPy.

        figure: Figure = getattr(region, name)(result, ax, *arguments)
        return figure

    return draw


FIGURES = {
    "p-values": Entry(plot_p_values, "P-values"),
    "tree": Entry(plot_supports, "The tree"),
    "best-trees": Entry(plot_rivals, "The best trees"),
    "arrangements": Entry(plot_arrangements, "The arrangements of the groups"),
    "genes": Entry(plot_genes, "The genes' leads"),
    "sites": Entry(plot_sites, "The sites' leads"),
    "region": Entry(_of_region("plot_region"), "The region"),
    "rejection": Entry(_of_region("plot_rejection"), "Rejection along the boundary"),
    "scaling": Entry(plot_scaling, "The scaling law of the closest call"),
    "summary": Entry(plot_summary, "Genes for each hypothesis"),
    "models": Entry(plot_models, "The models"),
}


def figures_of(result: Result) -> Iterator[tuple[str, Figure]]:
    """Yield each figure with its name."""
    if isinstance(result, TreeResult):
        yield "tree", result.plot()
        if result.input["n_items"] > MAX_TIPS:
            yield "tree-full", result.plot(max_tips=MAX_FULL_TIPS)
    elif isinstance(result, ModelsResult):
        yield "models", result.plot()
    else:
        yield "summary" if isinstance(result, BatchResult) else "p-values", result.plot()
    settings = result.settings
    if isinstance(result, BatchResult) and "groups" in settings and result.summary:
        yield "arrangements", plot_arrangements(result)
    if isinstance(result, TopologyResult):
        if "groups" in settings and settings["candidates"] == "groups":
            yield "arrangements", plot_arrangements(result)
        if result.tree:
            yield "best-trees", result.plot_trees()
        if has_rivals(result):
            if result.genes:
                yield "genes", result.plot_genes()
            yield "sites", result.plot_sites()
    if isinstance(result, RegionResult) and result.diagnostics.get("outline"):
        from cladeconf.present.figures import region  # Loads much of SciPy.

        plane = region.plane_of(result)
        yield "region", region.plot_region(result, None, DEFAULT_LEVEL, plane)
        if plane:
            yield "rejection", region.plot_rejection(result, None, DEFAULT_LEVEL, plane)
    if closest_call(result) is not None:
        yield "scaling", result.plot_scaling()
