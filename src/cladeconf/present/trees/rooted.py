"""The trees of a test, rooted and ordered alike so that they can be compared."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.formats.trees import read_trees
from cladeconf.present.trees.layout import order_like, tips_in_order
from cladeconf.results.topology import TopologyResult


class RootedTrees:
    """Roots each tree on the outgroup or, without one, beside a likely one."""

    def __init__(self, result: TopologyResult) -> None:
        self.outgroup: Sequence[str] = result.settings["outgroup"]
        self._topologies = {row.name: str(row.topology) for row in result.trees}
        [best] = read_trees(str(result.tree))
        self.taxa, self._anchor = TaxonSet(best.taxa), _anchor(best)
        self.best = self._rooted(best)

    @cached_property
    def tips(self) -> list[str]:
        """The best tree's, from the top."""
        return tips_in_order(self.best)

    def named(self, name: str) -> tuple[Tree, list[float]]:
        """Return a tree, and the order that keeps its tips nearest to that of the best tree."""
        tree = self._rooted(read_trees(self._topologies[name])[0])
        return tree, order_like(tree, self.tips)

    def _rooted(self, tree: Tree) -> Tree:
        if not self.outgroup:
            tree = tree.unrooted()
            return tree.rerooted(tree.taxa.index(self._anchor), 0)
        from cladeconf.data.rooting import rooted_on  # Loads Numba.

        return rooted_on(tree, self.taxa, self.taxa.group(self.outgroup))[0]


def _anchor(tree: Tree) -> str:
    """Return a likely outgroup: the longest tip, or else the last that is written outermost."""
    tips = tree.lengths[: len(tree.taxa)]
    if not np.isnan(tips).any():
        return tree.taxa[int(tips.argmax())]
    outermost = np.flatnonzero(tree.parent[: len(tree.taxa)] == tree.parent[: len(tree.taxa)].max())
    return tree.taxa[int(outermost[-1])]
