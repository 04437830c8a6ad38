"""Withholds the values of clades that rest on too few changes to bear them.

The corrections of BP take the evidence for a clade to be a sum of many small parts. One unopposed
site, which chance often supplies, has a BP of 0.63 but an AU above 0.95.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import accumulate

import numpy as np

from cladeconf.analyses.clades.reported import ReportedClades
from cladeconf.arrays import Bools
from cladeconf.builders.base import Fitted
from cladeconf.caveats import Caveat
from cladeconf.data.consensus import compatible, ranked
from cladeconf.data.tree import Tree

# Under three, to the nearest whole number. docs/calibration.md compares other limits.
FEW_CHANGES = 2.5
# The BP of three unopposed changes (Felsenstein 1985). Fewer reach it only by an artefact: where
# no site bears on a branch, correcting the distances leaves the same sliver in every replicate.
BP_OF_THREE = 0.95


def caveats(
    clades: ReportedClades, fitted: Fitted, n_sites: int, shares: Mapping[int, float]
) -> dict[Caveat, Bools]:
    """Say which groups lose values, by the lengths of the estimated tree and each split's BP."""
    changes = _changes(clades, fitted.tree, fitted.sites_per_length or n_sites)
    longest_first = {split: changes[split] for split in ranked(changes)}

    def reason(split: int) -> Caveat | None:
        is_high = shares.get(split, 0) >= BP_OF_THREE
        if clades.taxa.is_trivial(split):
            return None
        if split in changes and changes[split] < FEW_CHANGES:
            return Caveat.ARTEFACT if is_high else Caveat.SHORT_BRANCH
        if split in fitted.undecided:
            return Caveat.TERRACE_WITH_HIGH_BP if is_high and split in changes else Caveat.TERRACE
        if split in changes or _is_opposed(split, longest_first):
            return None
        return Caveat.SHORT_RIVALS

    reasons = [reason(clades.key(group)) for group in clades.groups]
    return {found: np.array([r is found for r in reasons]) for found in set(reasons) if found}


def _changes(table: ReportedClades, tree: Tree, n_sites: float) -> dict[int, float]:
    """Return the changes on each split. A root cuts one branch in two, which are added up."""
    changes: dict[int, float] = defaultdict(float)
    below = table.taxa.groups_below(tree)
    for group, length in zip(below[:-1], tree.lengths[:-1].tolist(), strict=True):
        changes[table.key(group)] += max(length, 0) * n_sites
    return changes


def _is_opposed(split: int, changes: Mapping[int, float]) -> bool:
    """Say whether the branches that conflict with a split have enough changes between them."""
    against = (count for other, count in changes.items() if not compatible(split, other))
    return any(total >= FEW_CHANGES for total in accumulate(against, initial=0.0))
