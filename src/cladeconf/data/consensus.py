"""Consensus trees, and the rivals of a clade, from the weight of each split."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree


def compatible(first: int, second: int) -> bool:
    """Say whether one tree can hold two splits, or two rooted groups."""
    return (first & second) in (0, first, second)


def ranked(weights: Mapping[int, float]) -> list[int]:
    """Return the splits from the commonest down."""
    return sorted(weights, key=weights.__getitem__, reverse=True)


def consensus_splits(shares: Mapping[int, float], rule: str, n_taxa: int) -> list[int]:
    """Return the splits of the ``strict``, ``majority`` or ``extended`` majority consensus."""
    if rule == "strict":
        return [split for split, share in shares.items() if share > 1 - 1e-12]
    chosen = [split for split, share in shares.items() if share > 0.5 + 1e-12]
    if rule == "extended":
        for split in ranked(shares)[len(chosen) :]:
            if len(chosen) == n_taxa - 3:
                break
            if shares[split] > 0 and all(compatible(split, other) for other in reversed(chosen)):
                chosen.append(split)
    return chosen


class Rivals:
    """Some splits, from the strongest down, with the bit set of those that hold each taxon."""

    def __init__(self, splits: Sequence[int], taxa: TaxonSet) -> None:
        self.splits, self.taxa = splits, taxa
        masks = np.array([taxa.mask(split) for split in splits]).reshape(len(splits), len(taxa))
        self._holding = np.packbits(masks.T.astype(bool), axis=1)

    def strongest(self, split: int) -> int | None:
        """Return the first that conflicts with a split."""
        inside = self.taxa.mask(split)
        own, others = self._holding[inside], self._holding[~inside]
        cutting = np.bitwise_or.reduce(own) & ~np.bitwise_and.reduce(own)
        conflicting = np.unpackbits(cutting & np.bitwise_or.reduce(others))
        return self.splits[int(conflicting.argmax())] if conflicting.any() else None


def tree_of(taxa: TaxonSet, splits: Iterable[int]) -> Tree:
    """Return the tree, without lengths, that has just these compatible splits."""
    groups = [1 << leaf for leaf in range(len(taxa))]
    top = list(range(len(taxa)))  # The largest node so far whose first leaf is this one.
    parent = [-1] * len(taxa)
    for group in [*sorted(splits, key=int.bit_count), taxa.everyone]:
        left = group
        while left:
            child = top[(left & -left).bit_length() - 1]
            parent[child] = len(groups)
            left ^= groups[child]
        top[(group & -group).bit_length() - 1] = len(groups)
        groups.append(group)
        parent.append(-1)
    return Tree(taxa.names, np.array(parent), np.full(len(parent), np.nan))
