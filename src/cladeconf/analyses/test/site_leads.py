"""What each site contributes to the best tree's lead, in a record of bounded size."""

from typing import Any

import numpy as np

from cladeconf.arrays import Floats, Ints

MAX_RIVALS = 3
MAX_BINS = 1000
DECIMALS = 6


def site_leads(values: Floats, ranked: Ints, in_site_order: bool) -> dict[str, Any]:
    """Return the lead of the first ranked tree over the next few, for runs of ``width`` sites.

    A run keeps its extremes beside its sum, so that one decisive site is not averaged away.
    """
    n_sites = values.shape[1]
    width = -(-n_sites // MAX_BINS)
    rivals = ranked[1 : MAX_RIVALS + 1]
    leads, starts = values[ranked[0]] - values[rivals], np.arange(0, n_sites, width)
    summaries = {"sum": np.add, "least": np.minimum, "most": np.maximum}
    return {
        "best": int(ranked[0]),
        "rivals": rivals.tolist(),
        "width": width,
        "in_site_order": in_site_order,
        **{
            name: operation.reduceat(leads, starts, axis=1).round(DECIMALS).tolist()
            for name, operation in summaries.items()
        },
    }
