"""The result of a hierarchical clustering."""

from dataclasses import dataclass

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.errors import InputError, name_some
from cladeconf.measures import by_rank
from cladeconf.results.rows import CladeRow
from cladeconf.results.support import TreeResult


@dataclass(frozen=True, kw_only=True, repr=False)
class ClusterResult(TreeResult):
    """A dendrogram, and the support of its clusters, which are listed in ``clades``.

    Attributes
    ----------
    names
        The items, in the order of the input.
    merges
        The rows of `linkage`.
    """

    analysis = "cluster"
    noun = "cluster"
    as_splits = False

    names: list[str]
    merges: list[list[float]]

    @property
    def linkage(self) -> Floats:
        """The linkage matrix that SciPy's ``dendrogram`` and seaborn's ``clustermap`` take."""
        return np.array(self.merges, dtype=np.float64)

    def pick(self, measure: str | None = None, level: float | None = None) -> list[CladeRow]:
        """Return the largest clusters whose support reaches 1 - level; by default, by SI."""
        measure = measure or by_rank(self.measures)[0]
        level = self.settings["level"] if level is None else level
        if measure not in self.measures or not 0 < level < 0.5:
            raise InputError(
                f"Pick by one of {name_some(self.measures, 9)}, at a level such as 0.05."
            )
        picked: list[CladeRow] = []
        taken: set[str] = set()
        for row in sorted(self.clades, key=lambda row: -len(row.members)):
            if (
                row.in_tree
                and row.value(measure).reaches(1 - level)
                and row.members[0] not in taken
            ):
                picked.append(row)
                taken.update(row.members)
        return picked

    def labels(self, measure: str | None = None, level: float | None = None) -> dict[str, int]:
        """Return for each item the number of its cluster in `pick`, from 1; 0 if it is in none."""
        picked = enumerate(self.pick(measure, level), start=1)
        return dict.fromkeys(self.names, 0) | {name: n for n, row in picked for name in row.members}
