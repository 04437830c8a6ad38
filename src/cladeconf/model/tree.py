"""A tree as arrays."""

from dataclasses import dataclass

import numpy as np

from cladeconf.arrays import Floats, Ints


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
