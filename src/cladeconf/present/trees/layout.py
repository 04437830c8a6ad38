"""Where the nodes of a tree go.

Tips take whole rows. An inner node lies in the gap between two of its subtrees, which no other
node shares and no branch crosses to its right. Its label goes there, and so cannot collide.
"""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.tree import Tree


@dataclass(frozen=True)
class Layout:
    """The visible part of a tree.

    Attributes
    ----------
    nodes
        The visible nodes, each before its children.
    tips
        The leaves and the collapsed nodes, from the top.
    forks
        The children of each node that is not a tip.
    row_of
        For each node at or below a tip, the tip's row; otherwise -1.
    reach, size
        The greatest x below each node, and its number of leaves.
    """

    x: Floats
    y: Floats
    nodes: list[int]
    tips: list[int]
    forks: dict[int, list[int]]
    row_of: Ints
    reach: Floats
    size: Ints


def depths(tree: Tree) -> tuple[Floats, bool]:
    """Return each node's distance from the root, and whether that is made of branch lengths."""
    lengths, parents = np.maximum(tree.lengths[:-1], 0), tree.parent.tolist()
    x = [0.0] * tree.n_nodes
    if np.isnan(lengths).any() or not lengths.any():
        for node, parent in enumerate(parents[:-1]):
            x[parent] = min(x[parent], x[node] - 1)
        return np.array(x) - x[-1], False
    for node, length in reversed([*enumerate(lengths.tolist())]):
        x[node] = x[parents[node]] + length
    return np.array(x), True


def sizes(tree: Tree) -> list[float]:
    """Return the number of leaves below each node."""
    return _sums(tree, [1] * len(tree.taxa))


def order_like(tree: Tree, tips: Sequence[str]) -> list[float]:
    """Return an order of the nodes that puts the leaves as nearly as can be in a given one."""
    places = {name: place for place, name in enumerate(tips)}
    totals = _sums(tree, [places[name] for name in tree.taxa])
    return [total / size for total, size in zip(totals, sizes(tree), strict=True)]


def _sums(tree: Tree, of_leaves: Sequence[float]) -> list[float]:
    sums = [*of_leaves, *[0] * (tree.n_nodes - len(of_leaves))]
    for node, parent in enumerate(tree.parent[:-1].tolist()):
        sums[parent] += sums[node]
    return sums


def nodes_in_order(tree: Tree, order: Sequence[float] | None = None) -> list[int]:
    """Return all the nodes as `lay_out` would place them, each before its children."""
    key = (order or sizes(tree)).__getitem__
    forks = {node: sorted(below, key=key) for node, below in enumerate(tree.children())}
    return _downward(forks, tree.n_nodes - 1)


def tips_in_order(tree: Tree, order: Sequence[float] | None = None) -> list[str]:
    """Return the names of the leaves, from the top."""
    return [tree.taxa[node] for node in nodes_in_order(tree, order) if node < len(tree.taxa)]


def _downward(forks: Mapping[int, list[int]], root: int) -> list[int]:
    nodes, pending = [], [root]
    while pending:
        nodes.append(pending.pop())
        pending += reversed(forks.get(nodes[-1], []))
    return nodes


def lay_out(
    tree: Tree,
    x: Floats,
    *,
    root: int | None = None,
    max_tips: int | None = None,
    order: Sequence[float] | None = None,
) -> Layout:
    """Place a tree, or the subtree of a node. By default smaller subtrees go above larger ones."""
    children, root = tree.children(), tree.n_nodes - 1 if root is None else root
    size, reach = np.array(sizes(tree)), x.copy()
    for node, parent in enumerate(tree.parent[:-1]):
        reach[parent] = max(reach[parent], reach[node])

    forks: dict[int, list[int]] = {}
    closed, n_tips = [(0, root)], 1
    while closed:
        _, node = heapq.heappop(closed)
        more = len(children[node]) - 1
        if children[node] and (node == root or n_tips + more <= (max_tips or len(tree.taxa))):
            forks[node] = sorted(children[node], key=order.__getitem__ if order else size.item)
            n_tips += more
            for child in children[node]:
                heapq.heappush(closed, (-size.item(child), child))

    nodes = _downward(forks, root)
    tips = [node for node in nodes if node not in forks]
    row_of = np.full(tree.n_nodes, -1)
    row_of[tips] = np.arange(len(tips))
    y, last_row = row_of.astype(np.float64), row_of.copy()
    for node in reversed(nodes):
        if below := forks.get(node):
            last_row[node] = last_row[below[-1]]
            gaps, middle = last_row[below[:-1]] + 0.5, (y[below[0]] + y[below[-1]]) / 2
            y[node] = gaps[np.abs(gaps - middle).argmin()] if len(gaps) else middle
    for node in reversed(range(tree.n_nodes - 1)):
        row_of[node] = max(row_of[node], row_of[tree.parent[node]])
    return Layout(x, y, nodes, tips, forks, row_of, reach, size)
