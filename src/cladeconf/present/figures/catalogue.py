"""Which figures a result has."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from cladeconf.options import DEFAULT_LEVEL
from cladeconf.present.figures.leads import has_rivals
from cladeconf.present.figures.supports import MAX_TIPS
from cladeconf.present.scaling import closest_call
from cladeconf.results.base import Result
from cladeconf.results.region import RegionResult
from cladeconf.results.support import TreeResult
from cladeconf.results.topology import TopologyResult

MAX_FULL_TIPS = 2000


def figures_of(result: Result) -> Iterator[tuple[str, Figure]]:
    """Yield each figure with its name, which is one of `present.files.FIGURES`."""
    if isinstance(result, TreeResult):
        yield "tree", result.plot()
        if result.input["n_items"] > MAX_TIPS:
            yield "tree-full", result.plot(max_tips=MAX_FULL_TIPS)
    else:
        yield "p-values", result.plot()
    if isinstance(result, TopologyResult):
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
