"""Distances between the items of a table by a user's function."""

from collections.abc import Callable
from inspect import Parameter, signature
from typing import Any

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.builders.clustering.item_moments import NO_OVERLAP
from cladeconf.errors import InputError


class UserDistances:
    """A user's function of two items, or of the matrix with a row for each item."""

    def __init__(self, values: Floats, function: Callable[..., Any]) -> None:
        self.items, self.function = np.ascontiguousarray(values.T), function
        try:
            parameters = signature(function).parameters.values()
        except ValueError:
            parameters = {}.values()
        positional = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
        self.takes_matrix = (
            sum(p.default is p.empty and p.kind in positional for p in parameters) == 1
        )
        self.seconds = 1e-5 * len(self.items) ** (1 if self.takes_matrix else 2)

    def __call__(self, rows: Any, *, exact: bool = False) -> tuple[Floats, int]:
        """Return the distances of each list of units drawn, and how many were undefined."""
        try:
            distances = np.array(
                [self._of_sample(self.items[:, drawn]) for drawn in rows], dtype=float
            )
        except Exception as error:
            raise InputError(
                f"distance: the function failed with {error!r}. It must take two vectors and "
                "return a number, or take a matrix of items and return their distances."
            ) from error
        undefined = ~np.isfinite(distances)
        if np.any(distances[~undefined] < -1e-9):
            raise InputError("distance: the function returned a negative value. Return a distance.")
        return np.where(undefined, NO_OVERLAP, np.maximum(distances, 0)), int(undefined.sum())

    def _of_sample(self, items: Floats) -> Any:
        later, earlier = np.tril_indices(len(items), -1)
        if self.takes_matrix:
            square, given = np.zeros((len(items), len(items))), np.asarray(self.function(items))
            upper = np.triu_indices(len(items), 1)
            square[upper] = given if given.ndim == 1 else given.reshape(square.shape)[upper]
            return square[earlier, later]
        present = ~np.isnan(items)
        pairs = (
            (items[j, both], items[i, both])
            for i, j in zip(later, earlier, strict=True)
            for both in [present[i] & present[j]]
        )
        return [
            np.nan if not len(x) else 0.0 if np.array_equal(x, y) else self.function(x, y)
            for x, y in pairs
        ]
