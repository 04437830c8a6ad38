"""Where to put the root. A position is a node and a height on the branch above it."""

from typing import get_args

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.forest import Forest
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.jit import kernel, step
from cladeconf.options import Root

ROOTS = get_args(Root)
MIDPOINT, CLOCK, DEEPEST = (ROOTS.index(name) for name in ("midpoint", "clock", "deepest"))
# What is kept about the distances from a node to a set of leaves.
COUNT, TOTAL, SQUARES, FARTHEST, NEAREST = range(5)


def find_roots(forest: Forest, method: str) -> tuple[Ints, Floats]:
    """Return the node and the height of each tree's root. Negative lengths count as 0."""
    lengths = np.maximum(np.nan_to_num(forest.lengths), 0, dtype=np.float64)
    return _find_roots(forest.parents.astype(np.int32, copy=False), lengths, ROOTS.index(method))


def rooted_by(tree: Tree, method: str) -> Tree:
    """Return a tree with the root that a method estimates."""
    tree = tree.unrooted()
    nodes, heights = find_roots(Forest(tree.parent[None], tree.lengths[None]), method)
    return tree.rerooted(int(nodes[0]), float(heights[0]))


def rooted_on(tree: Tree, taxa: TaxonSet, outgroup: int) -> tuple[Tree, bool]:
    """Root a tree on the branch that best sets an outgroup apart, and say if it does so wholly."""
    tree = tree.unrooted()
    misplaced = [(group ^ outgroup).bit_count() for group in taxa.groups_below(tree)[:-1]]
    misplaced = [min(count, len(taxa) - count) for count in misplaced]
    node = int(np.argmin(misplaced))
    return tree.rerooted(node), misplaced[node] == 0


@step
def _extend(source: Floats, length: float, target: Floats) -> None:
    """Add leaves that are a length farther away than they are from the source."""
    target[COUNT] += source[COUNT]
    target[TOTAL] += source[TOTAL] + source[COUNT] * length
    target[SQUARES] += source[SQUARES] + length * (2 * source[TOTAL] + source[COUNT] * length)
    target[FARTHEST] = max(target[FARTHEST], source[FARTHEST] + length)
    target[NEAREST] = min(target[NEAREST], source[NEAREST] + length)


@step
def _best_on_branch(down: Floats, up: Floats, length: float, method: int) -> tuple[float, float]:
    """Return the best height and its loss, given the leaves beyond the branch's two ends."""
    n = down[COUNT] + up[COUNT]
    if method == CLOCK:
        lead = up[TOTAL] / up[COUNT] - down[TOTAL] / down[COUNT]
    else:
        extreme = FARTHEST if method == MIDPOINT else NEAREST
        lead = up[extreme] - down[extreme]
    height = min(max((lead + length) / 2, 0.0), length)
    rest = length - height
    if method == MIDPOINT:
        return height, max(down[FARTHEST] + height, up[FARTHEST] + rest)
    if method == DEEPEST:
        return height, -min(down[NEAREST] + height, up[NEAREST] + rest)
    total = down[TOTAL] + down[COUNT] * height + up[TOTAL] + up[COUNT] * rest
    squares = down[SQUARES] + height * (2 * down[TOTAL] + down[COUNT] * height)
    squares += up[SQUARES] + rest * (2 * up[TOTAL] + up[COUNT] * rest)
    return height, squares / n - (total / n) ** 2


@kernel
def _find_roots(parents: Ints, lengths: Floats, method: int) -> tuple[Ints, Floats]:
    nodes, heights = np.zeros(len(parents), dtype=np.int64), np.zeros(len(parents))
    down, up, later = np.empty((3, parents.shape[1], 5))
    for tree in range(len(parents)):
        parent, length = parents[tree], lengths[tree]
        root = parent.max()
        for node in range(root + 1):
            for kept in (down, up, later):
                kept[node] = (0.0, 0.0, 0.0, -np.inf, np.inf)
        # ``up`` is what a node's parent sees elsewhere: first its earlier siblings, then the rest.
        for node in range(root):
            if down[node, COUNT] == 0:
                down[node] = (1.0, 0.0, 0.0, 0.0, 0.0)
            _extend(down[parent[node]], 0.0, up[node])
            _extend(down[node], length[node], down[parent[node]])
        least = np.inf
        for node in range(root - 1, -1, -1):
            _extend(later[parent[node]], 0.0, up[node])
            _extend(down[node], length[node], later[parent[node]])
            _extend(up[node], length[node], later[node])
            height, loss = _best_on_branch(down[node], up[node], length[node], method)
            if loss < least:
                least, nodes[tree], heights[tree] = loss, node, height
    return nodes, heights
