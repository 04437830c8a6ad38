"""Checks of the arguments that several functions of the theory share."""

from collections.abc import Callable
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from cladeconf.arrays import Floats
from cladeconf.errors import InputError

MIN_LEVEL = 1e-6


def check_between(name: str, value: object, low: float, high: float) -> None:
    """Require a number in a closed range."""
    if not (isinstance(value, Real) and low <= float(value) <= high):
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")


def check_count(name: str, value: object, most: int) -> None:
    """Require a whole number from 1 to ``most``."""
    if not (isinstance(value, Integral) and 1 <= int(value) <= most):
        raise InputError(f"{name} must be a whole number from 1 to {most}, not {value!r}.")


def check_level(level: float) -> None:
    """Require a significance level that the quadrature resolves."""
    check_between("level", level, MIN_LEVEL, 1 - MIN_LEVEL)


def finite(name: str, values: ArrayLike) -> Floats:
    """Return the values as an array of finite floats."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from error
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but holds {array[~np.isfinite(array)][0]}.")
    return array


def one_each(name: str, function: Callable[[Floats], ArrayLike], points: Floats) -> np.ndarray:
    """Call a user's vectorised function, and require one value for each point."""
    values = np.asarray(function(points))
    if values.shape not in ((len(points),), (len(points), 1)):
        raise InputError(
            f"{name} must return one value for each point, but gave shape {values.shape} "
            f"for points of shape {points.shape}."
        )
    return values.ravel()
