"""Finds the branches of a distance or likelihood tree that stand for hardly any change.

Such a branch can be in every replicate: correcting the distances leaves the same sliver of it in
each. Leaving out one site then shows nothing.
"""

from collections import defaultdict

from cladeconf.analyses.clades.reported import ReportedClades
from cladeconf.data.tree import Tree

# Under three, to the nearest whole number. The calibration compares other limits.
FEW_CHANGES = 2.5
# The BP of three unopposed changes (Felsenstein 1985). Fewer reach it only by an artefact.
BP_OF_THREE = 0.95


def short_branches(clades: ReportedClades, tree: Tree, n_sites: float) -> dict[int, float]:
    """Return the changes on each short split. A root cuts one branch in two, which are added up."""
    changes: dict[int, float] = defaultdict(float)
    below = clades.taxa.groups_below(tree)
    for group, length in zip(below[:-1], tree.lengths[:-1].tolist(), strict=True):
        changes[clades.key(group)] += max(length, 0) * n_sites
    return {split: count for split, count in changes.items() if count < FEW_CHANGES}
