"""Withholds the values of clades that rest on too few changes to bear them.

The corrections of BP take the evidence for a clade to be a sum of many small parts. One unopposed
site, which chance often supplies, has a BP of 0.63 but an AU above 0.95.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import accumulate

from cladeconf.analyses.clades.reported import ReportedClades
from cladeconf.confidence.estimates import NONE
from cladeconf.data.consensus import compatible, ranked
from cladeconf.data.tree import Tree
from cladeconf.results.rows import Row

# Under three, to the nearest whole number. docs/calibration.md compares other limits.
FEW_CHANGES = 2.5
# The BP of three unopposed changes (Felsenstein 1985). Fewer reach it only by an artefact: where
# no site bears on a branch, correcting the distances leaves the same sliver in every replicate.
BP_OF_THREE = 0.95
CORRECTIONS = ("bayes", "au", "au2", "si", "efron", "dbp", "dau")
COUNTS = ("bp", "tbe", "rooted_bp")

SHORT_BRANCH = "its branch stands for under 3 changes, too few for any correction of BP"
SHORT_RIVALS = (
    "the estimated tree has under 3 changes for or against it, too few for any correction of BP"
)
UNDECIDED = (
    "unresolved: good trees with and without it tie at every site, as when genes are missing"
)
ARTEFACT = "its branch stands for under 3 changes, too few for the high BP that it was given"


def restrain(
    rows: Sequence[Row],
    table: ReportedClades,
    estimated: Tree,
    n_sites: float,
    n_replicates: int,
    undecided: Container[int],
) -> list[int]:
    """Withhold values from the rows of a table, by the branch lengths of the estimated tree.

    Return the splits whose BP is withheld too.
    """
    changes, uncounted = _changes(table, estimated, n_sites), []
    longest_first = {split: changes[split] for split in ranked(changes)}
    for row, group in zip(rows, table.groups, strict=True):
        split = table.key(group)
        if table.taxa.is_trivial(split):
            continue
        if split not in changes:
            if split in undecided:
                _withhold(row, CORRECTIONS, UNDECIDED)
            elif not _is_opposed(split, longest_first):
                _withhold(row, CORRECTIONS, SHORT_RIVALS)
        elif (short := changes[split] < FEW_CHANGES) or split in undecided:
            if row.count >= BP_OF_THREE * n_replicates:
                _withhold(row, COUNTS + CORRECTIONS, ARTEFACT if short else UNDECIDED)
                uncounted.append(split)
            else:
                _withhold(row, CORRECTIONS, SHORT_BRANCH if short else UNDECIDED)
    return uncounted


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


def _withhold(row: Row, measures: Iterable[str], reason: str) -> None:
    for name in filter(row.__contains__, measures):
        # Any other remark was about the values that are now gone.
        row.update({name: None, f"{name}_se": None, f"{name}_status": NONE, "note": reason})
