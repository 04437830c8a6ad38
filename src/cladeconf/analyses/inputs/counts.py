"""Tables of counts: their logarithm, and the advice to take it."""

from collections.abc import Sequence

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.caveats import Alarm
from cladeconf.data.measurements import Measurements
from cladeconf.errors import InputError, name_some

# A few units dominate if they are at most so many, and so small a part of all, and yet hold most
# of the variance between the items.
MOST_DOMINANT, LARGEST_PART = 10, 0.05
# These give a large count no more say than a small one.
SCALE_FREE = ("spearman", "canberra", "jaccard")


def logged(data: Measurements, where: str) -> Floats:
    """Return log(1 + x) of a table that has no negative value."""
    if len(negative := np.argwhere(data.values < 0)):
        row, column = negative[0]
        raise InputError(
            f"{where}: --transform log takes log(1 + x) of counts or abundances, but row "
            f"{data.row_names[row]} has the negative value {data.values[row, column]:g} in column "
            f"{data.column_names[column]}. If the values are logarithms already, leave it out."
        )
    return np.log1p(data.values)


def dominance_notes(values: Floats, names: Sequence[str], noun: str, distance: object) -> list[str]:
    """Return a note if a few units, which are the rows of the values, decide the distances."""
    if distance in SCALE_FREE:
        return []
    sizes = np.maximum(np.count_nonzero(~np.isnan(values), axis=1), 1)
    squares = np.nansum((values - (np.nansum(values, axis=1) / sizes)[:, None]) ** 2, axis=1)
    most = int(np.clip(LARGEST_PART * len(values), 0, MOST_DOMINANT))
    largest = np.argsort(-squares, kind="stable")[:most]
    held = np.cumsum(squares[largest])
    if not len(enough := np.flatnonzero(held > squares.sum() / 2)):
        return []
    count = enough[0] + 1
    alarm = Alarm.DOMINANT_ROWS if noun == "row" else Alarm.DOMINANT_COLUMNS
    return [
        f"{alarm}: {held[count - 1] / squares.sum():.0%} of the variance between "
        f"the items is in {count} of the {len(values):,} "
        f"({name_some(names[unit] for unit in largest[:count])}). If these are counts or "
        f"abundances, --transform log lets the other {noun}s count too."
    ]
