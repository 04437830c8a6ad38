"""Many trees on the same leaves, as arrays, and the kernels that count what they hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.jit import kernel

TRANSFER_CHUNK = 256


@dataclass(frozen=True, eq=False)
class Forest:
    """A row for each tree, with nodes numbered as in `Tree`.

    Attributes
    ----------
    parents
        -1 for the root, and for the unused nodes that may follow it.
    lengths
        An inner branch of length 0 is absent.
    events
        How often each notable thing happened while the trees were built.
    """

    parents: Ints
    lengths: Floats
    events: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, trees: Sequence[Tree], taxa: TaxonSet) -> "Forest":
        """Stack the topologies of trees; every branch counts, whatever its length."""
        parents = np.full((len(trees), max(tree.n_nodes for tree in trees)), -1, dtype=np.int32)
        for row, tree in zip(parents, trees, strict=True):
            row[: tree.n_nodes] = tree.parent
            row[[taxa.index[name] for name in tree.taxa]] = tree.parent[: len(taxa)]
        return cls(parents, np.ones(parents.shape, dtype=np.float32))

    @classmethod
    def joined(cls, forests: Sequence["Forest"]) -> "Forest":
        """Return the trees of forests of one width."""
        return cls(
            np.vstack([each.parents for each in forests]),
            np.vstack([each.lengths for each in forests]),
        )

    def __len__(self) -> int:
        return len(self.parents)

    def tree(self, row: int, taxa: Sequence[str]) -> Tree:
        """Return one tree, without its absent branches."""
        size = int(self.parents[row].max()) + 1
        lengths = self.lengths[row, :size]
        if lengths.dtype == np.float32:
            lengths = lengths.astype(str)  # The shortest digits that single precision holds.
        whole = Tree(tuple(taxa), self.parents[row, :size].astype(np.int64), lengths.astype(float))
        return whole.without(whole.lengths == 0)


class CladeIndex:
    """Finds listed groups of leaves in forests, by the XOR of random 64-bit keys of the leaves.

    Unless ``rooted``, a group and its complement are the same, and ``groups`` must be splits.
    """

    def __init__(self, n_leaves: int, groups: Sequence[int], *, rooted: bool) -> None:
        self.n_leaves, self.groups, self.rooted = n_leaves, groups, rooted
        self.leaf_keys = np.random.default_rng(0).integers(2**64, size=n_leaves, dtype=np.uint64)
        n_bytes = -(-n_leaves // 8)
        packed = b"".join(group.to_bytes(n_bytes, "little") for group in groups)
        self.bits = np.frombuffer(packed, dtype=np.uint8).reshape(len(groups), n_bytes)
        keys = np.array(
            [
                np.bitwise_xor.reduce(self.leaf_keys[self._members(row)])
                for row in range(len(groups))
            ],
            dtype=np.uint64,
        )
        self.table = _hash_table(keys)

    def _members(self, rows: int | slice) -> Ints:
        bits = np.unpackbits(self.bits[rows], axis=-1, count=self.n_leaves, bitorder="little")
        return bits.view(bool)

    def keys(self, forest: Forest) -> Ints:
        """Return the key of each inner node's group; 0 if it is absent, trivial or repeated."""
        return _node_keys(forest.parents, forest.lengths, self.leaf_keys, self.rooted)

    def rerooted_keys(self, forest: Forest, nodes: Ints, heights: Floats) -> Ints:
        """Return the keys of each tree's clades if its root is put at a height above a node."""
        return _rerooted_keys(forest.parents, forest.lengths, self.leaf_keys, nodes, heights)

    def find(self, keys: Ints) -> Ints:
        """Return the place of each key among the groups; -1 if it is not listed."""
        return _look_up(keys, *self.table)

    def holds(self, forest: Forest) -> Floats:
        """Return 1 where a tree (rows) holds a group, and else 0."""
        credit = np.zeros((len(forest), len(self.groups) + 1))
        np.put_along_axis(credit, self.find(self.keys(forest)), 1, axis=1)
        return credit[:, :-1]

    def count(self, places: Ints, weights: Floats | None = None) -> Floats:
        """Return the number, or the weight, of the trees that hold each group."""
        each = None if weights is None else np.repeat(weights, places.shape[1])
        return np.bincount(places.ravel() + 1, each, len(self.groups) + 1)[1:].astype(np.float64)

    def unlisted(
        self, forest: Forest, keys: Ints, places: Ints, weights: Floats | None = None
    ) -> dict[int, float]:
        """Return the number, or the weight, of the trees that hold each other group."""
        trees, nodes = np.nonzero((places < 0) & (keys != 0))
        _, first, which = np.unique(keys[trees, nodes], return_index=True, return_inverse=True)
        totals = np.bincount(which, None if weights is None else weights[trees], len(first))
        order = np.argsort(first)
        rows, inner = trees[first[order]], nodes[first[order]] + self.n_leaves
        packed = _bit_sets(forest.parents, self.n_leaves, rows, inner, self.rooted)
        raw, size = packed.astype("<u8", copy=False).tobytes(), packed.shape[1] * 8
        groups = (int.from_bytes(raw[at : at + size], "little") for at in range(0, len(raw), size))
        return dict(zip(groups, totals[order].tolist(), strict=True))

    @cached_property
    def _lighter_sizes(self) -> Ints:
        sizes = np.array([group.bit_count() for group in self.groups], dtype=np.int64)
        lighter: Ints = sizes if self.rooted else np.minimum(sizes, self.n_leaves - sizes)
        return lighter

    def transfer_supports(self, forest: Forest) -> Floats:
        """Return the transfer support (Lemoine et al. 2018) of each tree for each split."""
        moves = np.empty((len(forest), len(self.groups)))
        for start in range(0, len(self.groups), TRANSFER_CHUNK):
            chunk = slice(start, start + TRANSFER_CHUNK)
            signs = np.ascontiguousarray(1 - 2 * self._members(chunk).T.astype(np.int32))
            moves[:, chunk] = _fewest_moves(forest.parents, forest.lengths, signs, self.rooted)
        supports: Floats = 1 - moves / (self._lighter_sizes - 1)
        return supports


def split_counts(forest: Forest, n_leaves: int) -> Counter[int]:
    """Return how many trees hold each split."""
    index = CladeIndex(n_leaves, [], rooted=False)
    keys = index.keys(forest)
    return Counter(index.unlisted(forest, keys, index.find(keys)))


@kernel
def _hash_table(keys: Ints) -> tuple[Ints, Ints]:
    size = 16
    while size < 4 * len(keys):
        size *= 2
    slots, places = np.zeros(size, dtype=np.uint64), np.full(size, -1, dtype=np.int32)
    for place in range(len(keys)):
        slot = np.int64(keys[place] & np.uint64(size - 1))
        while slots[slot]:
            slot = (slot + 1) & (size - 1)
        slots[slot], places[slot] = keys[place], place
    return slots, places


@kernel
def _look_up(keys: Ints, slots: Ints, places: Ints) -> Ints:
    found = np.empty(keys.shape, dtype=np.int32)
    for tree in range(keys.shape[0]):
        for node in range(keys.shape[1]):
            slot = np.int64(keys[tree, node] & np.uint64(len(slots) - 1))
            while slots[slot] and slots[slot] != keys[tree, node]:
                slot = (slot + 1) & (len(slots) - 1)
            found[tree, node] = places[slot]
    return found


@kernel
def _sum_below(parents: Ints, leaf_keys: Ints, keys: Ints, sizes: Ints, has_first: Ints) -> int:
    """Fill in each node's key and size, and whether leaf 0 is below it. Return the root."""
    n = len(leaf_keys)
    for node in range(len(parents)):
        keys[node] = leaf_keys[node] if node < n else np.uint64(0)
        sizes[node], has_first[node] = node < n, node == 0
    node = 0
    while parents[node] >= 0:
        parent = parents[node]
        keys[parent] ^= keys[node]
        sizes[parent] += sizes[node]
        has_first[parent] |= has_first[node]
        node += 1
    return node


@kernel
def _node_keys(parents: Ints, lengths: Floats, leaf_keys: Ints, rooted: bool) -> Ints:
    n, width = len(leaf_keys), parents.shape[1]
    found = np.zeros((len(parents), width - n), dtype=np.uint64)
    keys, sizes, has_first = (
        np.empty(width, np.uint64),
        np.empty(width, np.int32),
        np.empty(width, np.int32),
    )
    counted = np.empty(width, dtype=np.bool_)
    for tree in range(len(parents)):
        root = _sum_below(parents[tree], leaf_keys, keys, sizes, has_first)
        counted[:] = False
        for node in range(n, root):
            size, parent = sizes[node], parents[tree, node]
            if lengths[tree, node] != 0 and not counted[node] and 1 < size < n - 1 + rooted:
                flip = has_first[node] and not rooted
                found[tree, node - n] = keys[node] ^ keys[root] if flip else keys[node]
                counted[node] = True
            # A node with one child repeats that child's group.
            counted[parent] |= counted[node] and sizes[parent] == size
        # The two sides of a root with two children are one split, which must count once.
        side = 0
        while sizes[parents[tree, side]] < n:
            side = parents[tree, side]
        twin, seen = keys[side] ^ keys[root], False
        for node in range(0 if rooted else root - n):
            if found[tree, node] == twin:
                found[tree, node], seen = np.uint64(0) if seen else twin, True
    return found


@kernel
def _rerooted_keys(
    parents: Ints, lengths: Floats, leaf_keys: Ints, nodes: Ints, heights: Floats
) -> Ints:
    n, width = len(leaf_keys), parents.shape[1]
    found = np.zeros((len(parents), width), dtype=np.uint64)
    keys, sizes, has_first = (
        np.empty(width, np.uint64),
        np.empty(width, np.int32),
        np.empty(width, np.int32),
    )
    for tree in range(len(parents)):
        root = _sum_below(parents[tree], leaf_keys, keys, sizes, has_first)
        for node in range(n, root):
            found[tree, node] = keys[node] if lengths[tree, node] != 0 else np.uint64(0)
        node = nodes[tree]
        if heights[tree] <= 0:
            found[tree, node] = 0
        if heights[tree] < lengths[tree, node]:
            found[tree, root] = keys[node] ^ keys[root]
        # Branches on the way to the old root now point the other way.
        while parents[tree, node] != root:
            node = parents[tree, node]
            if found[tree, node]:
                found[tree, node] ^= keys[root]
    return found


@kernel
def _bit_sets(parents: Ints, n: int, trees: Ints, nodes: Ints, rooted: bool) -> Ints:
    """Return the leaves below some nodes, whose trees must come in order."""
    n_words = (n + 63) // 64
    found = np.empty((len(trees), n_words), dtype=np.uint64)
    below = np.zeros((parents.shape[1], n_words), dtype=np.uint64)
    for leaf in range(n):
        below[leaf, leaf // 64] = np.uint64(1) << np.uint64(leaf % 64)
    root = 0
    for item in range(len(trees)):
        if item == 0 or trees[item] != trees[item - 1]:
            below[n:] = 0
            parent = parents[trees[item]]
            root = parent.max()
            for node in range(root):
                for word in range(n_words):
                    below[parent[node], word] |= below[node, word]
        flip = not rooted and below[nodes[item], 0] & np.uint64(1) != 0
        for word in range(n_words):
            own = below[nodes[item], word]
            found[item, word] = own ^ below[root, word] if flip else own
    return found


@kernel
def _fewest_moves(parents: Ints, lengths: Floats, signs: Ints, rooted: bool) -> Ints:
    """Return the fewest leaves to move to make each split. A member's sign is -1, others' +1."""
    n, n_splits = signs.shape
    fewest = np.full((len(parents), n_splits), n, dtype=np.int32)
    sizes = np.zeros(n_splits, dtype=np.int32)
    excess = np.empty((parents.shape[1], n_splits), dtype=np.int32)
    for leaf in range(n):
        for split in range(n_splits):
            excess[leaf, split] = signs[leaf, split]
            sizes[split] += signs[leaf, split] < 0
    for tree in range(len(parents)):
        excess[n:] = 0
        best = fewest[tree]
        for node in range(parents[tree].max()):
            own, above = excess[node], excess[parents[tree, node]]
            for split in range(n_splits):
                above[split] += own[split]
            if node < n or lengths[tree, node] != 0:
                for split in range(n_splits):
                    moves = sizes[split] + own[split]
                    best[split] = min(best[split], moves, n - moves + n * rooted)
    return fewest
