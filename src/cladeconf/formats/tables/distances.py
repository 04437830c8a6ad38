"""Telling a matrix of distances or correlations from a table of data."""

from collections.abc import Sequence

import numpy as np

from cladeconf.data.measurements import Measurements
from cladeconf.errors import InputError


def looks_like_distances(table: Measurements) -> bool:
    """Tell whether a table is square, and symmetric or a triangle, with 0 or 1 on its diagonal.

    A triangle with nothing in the other half counts whatever its diagonal, which R leaves out.
    """
    values = table.values
    size = len(values)
    if values.shape != (size, size) or size < 2:
        return False
    above = np.triu(np.ones((size, size), dtype=bool), 1)
    upper, lower, diagonal = values[above], values.T[above], np.diag(values)
    if size > 2 and np.isnan(upper).all() != np.isnan(lower).all():
        return True
    if not any(np.allclose(diagonal, v, atol=1e-6, equal_nan=True) for v in (0, 1, np.nan)):
        return False
    symmetric = np.allclose(upper, lower, rtol=1e-3, equal_nan=True)
    return symmetric or not (np.nan_to_num(upper).any() and np.nan_to_num(lower).any())


def refuse_triangle(row_lengths: Sequence[int]) -> None:
    """Refuse rows that, below any header, each have one cell more, or less, than the last."""
    steps = np.diff(row_lengths)[-max(2, len(row_lengths) - 3) :]
    if len(steps) > 1 and set(steps.tolist()) in ({1}, {-1}):
        raise InputError(
            "the rows form a triangle, so this looks like a distance matrix. Distances have no "
            "units to resample: give the table of data that they were computed from."
        )
