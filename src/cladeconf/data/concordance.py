"""The gene trees that have each branch of a tree, or one of its alternatives (Minh et al. 2020)."""

from collections.abc import Iterable, Sequence

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.data.constraint import Constraint
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree


def in_standard_order(taxa: TaxonSet, groups: Sequence[int]) -> list[int]:
    """Sort the two subtrees at each end of a branch by their first names.

    The first alternative then joins the first subtree of each end, however the tree is written.
    """
    ends = (groups[:2], groups[2:])
    return [g for end in ends for g in sorted(end, key=lambda group: min(taxa.members(group)))]


def _ends(taxa: TaxonSet, tree: Tree) -> dict[int, tuple[list[int], list[int]]]:
    """Return the subtrees at the two ends of each inner branch."""
    tree = tree.unrooted()
    below, children, found = taxa.groups_below(tree), tree.children(), {}
    for node, parent in enumerate(tree.parent[len(taxa) : -1].tolist(), start=len(taxa)):
        near = [below[child] for child in children[node]]
        far = [below[child] for child in children[parent] if child != node]
        far += filter(None, [taxa.everyone ^ below[parent]])
        if len(near) == len(far) == 2:
            ordered = in_standard_order(taxa, near + far)
            near, far = ordered[:2], ordered[2:]
        found[taxa.split(below[node])] = near, far
    return found


def decisive_genes(taxa: TaxonSet, tree: Tree, genes: Iterable[Tree]) -> dict[int, Floats]:
    """Return, for each inner branch, the genes for it, for its two alternatives, and in all.

    A gene is decisive if it has taxa of two subtrees at each end. Beside a multifurcation there are
    more than two alternatives, and their counts are NaN.
    """
    ends = _ends(taxa, tree)
    counts = {split: [0.0] * 4 for split in ends}
    for gene in genes:
        own = Constraint.of_tree(taxa, gene)
        splits = set(own.splits)
        for split, (near, far) in ends.items():
            if own.is_backbone and any(
                sum(bool(group & own.placed) for group in end) < 2 for end in (near, far)
            ):
                continue
            for place, side in enumerate((split, near[0] | far[0], near[0] | far[1])):
                counts[split][place] += own.restricted(side) in splits
            counts[split][3] += 1
    for split, (near, far) in ends.items():
        if len(near) + len(far) > 4:
            counts[split][1:3] = np.nan, np.nan
    return {split: np.array(own) for split, own in counts.items()}
