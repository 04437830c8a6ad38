"""Concordance factors, as the measures and further fields of clades."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cladeconf.analyses.clades.reported import ReportedClades
from cladeconf.arrays import Floats
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import Estimates

# A branch that is expected to have fewer decisive sites has none.
LEAST_DECISIVE = 0.5


class Concordance(NamedTuple):
    """A factor for each reported group, and the fields that go with it."""

    estimates: Estimates
    fields: list[dict[str, Any]]


def concordance(clades: ReportedClades, name: str, counts: Mapping[int, Floats]) -> Concordance:
    """Turn each branch's counts into shares. They are for it, its alternatives, and any total."""
    keys, unit = list(map(clades.key, clades.groups)), name[0]
    is_branch = np.array([key in clades.in_tree and key in counts for key in keys], dtype=bool)
    rows = [counts[key] if own else np.zeros(3) for key, own in zip(keys, is_branch, strict=True)]
    totals = np.array([row[3] if len(row) > 3 else row.sum() for row in rows])
    is_known = totals >= LEAST_DECISIVE
    shares = np.reshape([row[:3] for row in rows], (-1, 3))
    shares = shares / np.where(is_known, totals, np.nan)[:, None]
    estimates = Estimates.of(shares[:, 0], np.nan)
    estimates = estimates.replaced(~is_known, Estimates.missing(len(keys), Caveat.NONE_DECISIVE))
    estimates = estimates.replaced(~is_branch, Estimates.missing(len(keys), Caveat.NO_BRANCH))
    fields = [
        {
            **{f"{unit}df{n}": None if np.isnan(own[n]) else float(own[n]) for n in (1, 2)},
            f"{unit}n": (int(total) if name == "gcf" else float(total)) if is_own else None,
        }
        for own, total, is_own in zip(shares, totals, is_branch, strict=True)
    ]
    return Concordance(estimates, fields)


def with_fields(
    rows: list[dict[str, Any]], factors: Mapping[str, Concordance]
) -> list[dict[str, Any]]:
    """Return the fields of some rows, with those that go with the factors."""
    for factor in factors.values():
        rows = [row | own for row, own in zip(rows, factor.fields, strict=True)]
    return rows
