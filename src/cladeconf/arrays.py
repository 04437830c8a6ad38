"""Names for the array types that signatures use, and two steps that several layers take."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cladeconf.errors import InputError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def finite_array(name: str, values: ArrayLike, *ranks: int) -> Floats:
    """Return a user's numbers as an array with one of these numbers of axes."""
    kinds = " or ".join(("a number", "a vector", "a matrix")[rank] for rank in ranks)
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: give {kinds} ({error}).") from None
    if array.ndim not in ranks or not array.size:
        raise InputError(f"{name}: give {kinds}, not an array of shape {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{name}: there is a NaN or an infinite value. Give finite numbers.")
    return array


def covariance_factor(covariance: Floats) -> Floats:
    """Return C with C C' = covariance, and a column for each direction that has any variance."""
    # Working on correlations keeps a variable that is merely measured in small units.
    spreads = np.sqrt(np.maximum(np.diag(covariance), 0))
    units = np.where(spreads > 0, spreads, 1)
    variances, axes = np.linalg.eigh(covariance / np.outer(units, units))
    kept = variances > 1e-10 * max(variances[-1], 0)
    factor: Floats = spreads[:, None] * axes[:, kept] * np.sqrt(variances[kept])
    return factor
