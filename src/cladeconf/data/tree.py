"""A tree as arrays."""

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Tree:
    """A tree whose nodes are numbered so that a plain loop visits children before parents.

    Node ``i < len(taxa)`` is the leaf ``taxa[i]``. Inner nodes follow, each after its children,
    so the root is last.

    Attributes
    ----------
    parent
        The parent of each node; -1 for the root.
    lengths
        The length of the branch above each node; NaN where there is none.
    name
        The tree's name in its file, or "".
    weight
        How much the tree counts in a sample of trees.
    """

    taxa: tuple[str, ...]
    parent: Ints
    lengths: Floats
    name: str = ""
    weight: float = 1.0

    @property
    def n_nodes(self) -> int:
        return len(self.parent)

    def children(self) -> list[list[int]]:
        """Return the children of each node, in the order of their first leaves."""
        first_leaf = np.arange(self.n_nodes).tolist()
        children: list[list[int]] = [[] for _ in first_leaf]
        for node, parent in enumerate(self.parent[:-1].tolist()):
            children[parent].append(node)
            first_leaf[parent] = min(first_leaf[parent], first_leaf[node])
        return [sorted(nodes, key=first_leaf.__getitem__) for nodes in children]

    def without(self, absent: Bools) -> "Tree":
        """Return the tree with the inner branches above some nodes contracted."""
        kept = ~absent
        kept[: len(self.taxa)] = kept[-1] = True
        parent = self.parent.copy()
        for node in np.flatnonzero(~kept[parent])[::-1].tolist():
            parent[node] = parent[parent[node]]
        numbers = np.append(np.cumsum(kept) - 1, -1)
        lengths = np.append(self.lengths[kept][:-1], np.nan)
        return replace(self, parent=numbers[parent[kept]], lengths=lengths)

    def pruned(self, kept: Bools) -> "Tree":
        """Return the tree of some leaves, with the lengths of the branches that merge added up."""
        n_below = np.append(kept, np.zeros(self.n_nodes - len(kept))).astype(np.int64)
        for node, parent in enumerate(self.parent[:-1].tolist()):
            n_below[parent] += n_below[node]
        root = int(np.argmax(n_below == n_below[-1]))
        stays = (n_below > 0) & (np.arange(self.n_nodes) <= root)
        numbers = np.cumsum(stays) - 1
        parents = np.append(numbers[self.parent[stays][:-1]], -1)
        taxa = tuple(compress(self.taxa, kept))
        left = replace(self, taxa=taxa, parent=parents, lengths=self.lengths[stays])
        return left._hung_from(len(parents) - 1) if len(taxa) > 1 else left

    def unrooted(self) -> "Tree":
        """Return the tree with no node of only two branches, such as a root with two children."""
        n_children = np.bincount(self.parent[:-1], minlength=self.n_nodes)
        if n_children[-1] > 2 and not np.any(n_children == 1):
            return self
        # A stem above the last fork can make it look like a node of three branches; hence again.
        neighbours = n_children + (np.arange(self.n_nodes) < self.n_nodes - 1)
        tree = self._hung_from(int(np.argmax(np.where(neighbours > 2, np.arange(self.n_nodes), 0))))
        return tree.unrooted() if len(self.taxa) > 2 else tree

    def rerooted(self, node: int, height: float | None = None) -> "Tree":
        """Return the tree rooted at a height on the branch above a node; by default halfway."""
        length = float(self.lengths[node])
        if height is not None and not 0 < height < length:
            at_node = height <= 0 and node >= len(self.taxa)
            return self._hung_from(node if at_node else int(self.parent[node]))
        height = length / 2 if height is None else height
        # Splitting the branch breaks the order of the nodes, which hanging the tree restores.
        parent, lengths = (
            np.append(self.parent, self.parent[node]),
            np.append(self.lengths, length - height),
        )
        parent[node], lengths[node] = self.n_nodes, height
        return replace(self, parent=parent, lengths=lengths)._hung_from(self.n_nodes)

    def _hung_from(self, root: int) -> "Tree":
        """Make a node the root, and drop the nodes that are left with one child or none."""
        n_taxa = len(self.taxa)
        neighbours: list[list[tuple[int, float]]] = [[] for _ in range(self.n_nodes)]
        for node, (above, length) in enumerate(
            zip(self.parent.tolist(), self.lengths.tolist(), strict=True)
        ):
            if above >= 0:
                neighbours[node].append((above, length))
                neighbours[above].append((node, length))
        visits = [(root, -1, math.nan)]
        for node, source, _ in visits:
            visits += [
                (other, node, length) for other, length in neighbours[node] if other != source
            ]
        parent, lengths = [-1] * n_taxa, [math.nan] * n_taxa
        children: list[list[tuple[int, float]]] = [[] for _ in neighbours]
        for node, source, length in reversed(visits):
            if node < n_taxa:
                children[source].append((node, length))
            elif len(children[node]) > 1 or node == root:
                for child, above_child in children[node]:
                    parent[child], lengths[child] = len(parent), above_child
                children[source].append((len(parent), length))
                parent.append(-1)
                lengths.append(math.nan)
            else:
                children[source] += [(child, own + length) for child, own in children[node]]
        return replace(self, parent=np.array(parent), lengths=np.array(lengths))
