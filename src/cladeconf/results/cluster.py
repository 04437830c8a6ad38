"""The result of a hierarchical clustering."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.errors import InputError, name_some
from cladeconf.present import text
from cladeconf.present.files import format_tsv
from cladeconf.results.base import describe_resampling
from cladeconf.results.rows import Row
from cladeconf.results.support import TreeResult

PICKING_MEASURES = ("si", "au", "au2", "dau", "dbp", "efron", "bp", "bayes", "tbe")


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

    @property
    def _picking_measure(self) -> str:
        return next(name for name in PICKING_MEASURES if name in self.measures)

    def pick(self, measure: str | None = None, level: float | None = None) -> list[Row]:
        """Return the largest clusters whose support reaches 1 - level; by default, by SI."""
        measure = measure or self._picking_measure
        level = self.settings["level"] if level is None else level
        if measure not in self.measures or not 0 < level < 0.5:
            raise InputError(
                f"Pick by one of {name_some(self.measures, 9)}, at a level such as 0.05."
            )
        picked: list[Row] = []
        taken: set[str] = set()
        for row in sorted(self.clades, key=lambda row: -len(row.members)):
            if row.in_tree and row.reaches(measure, 1 - level) and row.members[0] not in taken:
                picked.append(row)
                taken.update(row.members)
        return picked

    def labels(self, measure: str | None = None, level: float | None = None) -> dict[str, int]:
        """Return for each item the number of its cluster in `pick`, from 1; 0 if it is in none."""
        picked = enumerate(self.pick(measure, level), start=1)
        return dict.fromkeys(self.names, 0) | {name: n for n, row in picked for name in row.members}

    def files(self) -> dict[str, str]:
        rows: list[dict[str, Any]] = [
            {"item": name, "cluster": n} for name, n in self.labels().items()
        ]
        return super().files() | {"labels.tsv": format_tsv(rows)}

    def introduction(self) -> list[str]:
        settings, data = self.settings, self.input
        units = "rows" if settings["items"] == "columns" else "columns"
        standardised = ", after standardising the columns" * settings["standardize"]
        return [
            f"Clustered {data['n_items']:,} {settings['items']} by {settings['distance']} distance "
            f"and {settings['linkage']} linkage{standardised}.",
            describe_resampling(self, f"the {data['n_units']:,} {units}"),
            "A value near 1 supports the cluster. se: Monte Carlo error.",
        ]

    def reading(self) -> list[str]:
        picked = self.pick()
        rule = f"{100 - 100 * self.settings['level']:g}% in {text.heading(self._picking_measure)}"
        listed = name_some((f"({name_some(row.members, 4)})" for row in picked), 8)
        return [*super().reading(), f"The largest clusters that reach {rule}: {listed or 'none'}."]
