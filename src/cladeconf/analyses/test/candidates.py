"""Turns a list of trees into hypotheses: classes of tied trees, and the clades that they hold."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import LOWER, NONE, UPPER, Estimates

# Leaving the tied trees in or out may change a p-value by this many standard errors unremarked.
NEGLIGIBLE_ERRORS = 1.0

Key = int | str


def holders_of(
    topologies: Sequence[frozenset[int]], only: Container[int] | None = None
) -> dict[Key, list[int]]:
    """Return the trees that have each split, or each of ``only`` some."""
    holders: dict[Key, list[int]] = defaultdict(list)
    for number, splits in enumerate(topologies):
        for split in sorted(splits):
            if only is None or split in only:
                holders[split].append(number)
    return holders


class Candidates:
    """The hypotheses about a list of trees. Hypothesis ``c`` is that class ``c`` is the best.

    Attributes
    ----------
    shares
        For each hypothesis, the share of each class's distinct topologies that belongs to it.
    holders
        For each clade's split, or each constraint's name, the trees that bear it out.
    rows
        The hypothesis of each tree and then of each of those; -1 for one that all trees satisfy.
    """

    def __init__(
        self,
        classes: list[Ints],
        topologies: Sequence[frozenset[int]] = (),
        holders: Mapping[Key, list[int]] | None = None,
    ) -> None:
        self.classes = classes
        self.class_of_tree = np.empty(sum(map(len, classes)), dtype=np.int64)
        for number, members in enumerate(classes):
            self.class_of_tree[members] = number
        self.topologies, self.holders = topologies, holders or {}
        self._sets: dict[bytes, int] = {}
        clade_shares = self._clade_shares()
        tree_rows = self.class_of_tree if len(classes) > 1 else -np.ones_like(self.class_of_tree)
        self.rows, self._without_ties, self._with_ties = (
            np.array([*tree_rows, *(self._row(rounded(share)) for share in clade_shares)])
            for rounded in (np.asarray, np.floor, np.ceil)
        )
        sets = [np.frombuffer(key) for key in self._sets]
        self.shares: Floats = np.vstack([np.eye(len(classes)), *sets])

    def _clade_shares(self) -> list[Floats]:
        distinct = {
            key: tree
            for tree, key in enumerate(zip(self.class_of_tree, self.topologies, strict=False))
        }
        counted = np.isin(np.arange(len(self.class_of_tree)), list(distinct.values()))

        def by_class(trees: list[int] | slice) -> Floats:
            own = self.class_of_tree[trees]
            return np.bincount(own, counted[trees], len(self.classes)).astype(np.float64)

        sizes = by_class(slice(None))
        return [by_class(trees) / sizes for trees in self.holders.values()]

    def _row(self, share: Floats) -> int:
        if share.min() == 1 or share.max() == 0 or len(share) == 1:
            return -1
        if share.max() == share.sum() == 1:
            return int(share.argmax())
        return self._sets.setdefault(share.tobytes(), len(self.classes) + len(self._sets))

    @property
    def best_members(self) -> Ints:
        return np.array([members[0] for members in self.classes])

    @property
    def needed_by_splits(self) -> Bools:
        """Which hypotheses the measures of the splits are taken from."""
        rows = np.array([self.rows, self._without_ties, self._with_ties])
        return np.isin(np.arange(len(self.shares)), rows[:, len(self.class_of_tree) :])

    def n_branches(self) -> Ints:
        """Return the fewest inner branches among each class's trees; 0 without topologies."""
        sizes = np.array([len(splits) for splits in self.topologies] or self.class_of_tree * 0)
        return np.array([sizes[members].min() for members in self.classes])

    def spread(self, estimates: Estimates, *, additive: bool) -> Estimates:
        """Return a measure for each tree and split, given it for each hypothesis.

        A share of a tied class is no region, so a measure that is not additive lies somewhere
        between its values with and without the class. If those differ it is a bound, or none.
        """
        untestable = Estimates.missing(len(self.rows), Caveat.IN_EVERY_TREE)
        spread = estimates.take(self.rows).replaced(self.rows < 0, untestable)
        unresolved = (self.rows >= 0) & (self._without_ties != self.rows)
        if not additive:
            low, high = estimates.take(self._without_ties), estimates.take(self._with_ties)
            least = np.where(self._without_ties < 0, 0.0, low.value)
            most = np.where(self._with_ties < 0, 1.0, high.value)
            between = Estimates.of(np.full(len(self.rows), np.nan), np.nan, NONE)
            between = between.replaced(most < 0.5, Estimates.of(most, high.se, UPPER))
            between = between.replaced(least > 0.5, Estimates.of(least, low.se, LOWER))
            open_ended = (self._without_ties < 0) | (self._with_ties < 0)
            matters = open_ended | ~(
                most - least <= NEGLIGIBLE_ERRORS * np.minimum(low.se, high.se)
            )
            spread = spread.replaced(unresolved & matters, between)
        return spread.noting(Caveat.PARTLY_HELD, unresolved)
