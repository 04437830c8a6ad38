"""Ready-made regions. Each includes its boundary."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cladeconf.arrays import Bools, Floats, finite_array
from cladeconf.errors import InputError
from cladeconf.regions.base import Region
from cladeconf.regions.winners import Winners


def _check_dimension(region: Region, own: int, points: Floats) -> None:
    if own != points.shape[-1]:
        raise InputError(
            f"The {type(region).__name__} has {own} dimensions, and the data have "
            f"{points.shape[-1]}. Give both the same number."
        )


class Ball(Region):
    """The points within ``radius`` of ``centre``, which is by default the origin."""

    def __init__(self, radius: float, centre: ArrayLike = 0.0) -> None:
        self.radius = float(finite_array("radius", radius, 0))
        self.centre = finite_array("centre", centre, 0, 1)
        if self.radius <= 0:
            raise InputError(f"radius: a ball of radius {radius} is empty. Give a positive one.")

    def _offsets(self, points: Floats) -> Floats:
        if self.centre.ndim:
            _check_dimension(self, len(self.centre), points)
        return points - self.centre

    def contains(self, points: Floats) -> Bools:
        offsets = self._offsets(points)
        inside: Bools = np.einsum("ij,ij->i", offsets, offsets) <= self.radius**2
        return inside

    def step_in(self, rng: np.random.Generator, points: Floats) -> Floats:
        offsets = self._offsets(points)
        directions = np.where(offsets.any(axis=1, keepdims=True), offsets, 1.0)
        lengths = np.linalg.norm(directions, axis=1, keepdims=True)
        steps: Floats = directions / lengths * self.radius - offsets
        return steps

    step_out = step_in

    def standardised(self, origin: Floats, factor: Floats) -> Region:
        covariance = factor @ factor.T
        variance = covariance[0, 0]
        if not np.allclose(covariance, variance * np.eye(len(origin)), 0, 1e-12 * variance):
            return super().standardised(origin, factor)
        return Ball(self.radius / np.sqrt(variance), -self._offsets(origin) @ factor / variance)


class Polyhedron(Region):
    """The points x with ``normals @ x <= offsets``. With offsets of 0, the default, a cone."""

    def __init__(self, normals: ArrayLike, offsets: ArrayLike = 0.0) -> None:
        self.normals = finite_array("normals", normals, 2)
        given = finite_array("offsets", offsets, 0, 1)
        if given.ndim and len(given) != len(self.normals):
            raise InputError(f"offsets: give one for each of the {len(self.normals)} normals.")
        self.offsets = np.broadcast_to(given, len(self.normals))

    def contains(self, points: Floats) -> Bools:
        _check_dimension(self, self.normals.shape[1], points)
        return np.asarray(np.all(points @ self.normals.T <= self.offsets, axis=1))

    def standardised(self, origin: Floats, factor: Floats) -> Region:
        # The polyhedron is where a score of 0 beats every excess over a face.
        _check_dimension(self, self.normals.shape[1], origin)
        loadings = self.normals @ factor
        units = np.linalg.norm(loadings, axis=1)
        fixed = units <= 1e-12 * (np.abs(self.normals) @ np.linalg.norm(factor, axis=1))
        loadings[fixed], units[fixed] = 0, 1
        excess = (self.normals @ origin - self.offsets) / units
        excess[fixed & (excess <= 0)] = -1
        scores = np.vstack([np.zeros(factor.shape[1]), loadings / units[:, None]])
        return Winners.of(np.append(0, excess), scores, np.arange(len(scores)) == 0)


class HalfSpace(Polyhedron):
    """The points x with ``normal @ x <= offset``."""

    def __init__(self, normal: ArrayLike, offset: float = 0.0) -> None:
        super().__init__(finite_array("normal", normal, 1)[None], finite_array("offset", offset, 0))


def _evaluate(function: Callable[[Any], Any], inputs: Floats, vectorized: bool) -> Floats:
    """Call a user's function for each input. A failure is an error, never a "no"."""
    if not len(inputs):
        return np.empty(0)
    try:
        outputs = function(inputs) if vectorized else [function(one) for one in inputs]
        values = np.asarray(outputs, dtype=np.float64)
    except Exception as error:
        hint = " If it takes one point at a time, pass vectorized=False." if vectorized else ""
        raise InputError(f"The region's function raised {error!r}.{hint}") from error
    if values.size != len(inputs):
        raise InputError(
            f"The region's function gave {values.size} values for {len(inputs)} points. Return "
            "one for each point, and set vectorized to say whether it takes many at once."
        )
    values = values.reshape(-1)
    if np.isnan(values).any():
        raise InputError(
            f"The region's function gave NaN or None at {inputs[np.isnan(values).argmax()]}. "
            "It must give an answer everywhere."
        )
    return values


class Surface(Region):
    """The points (u, v) with ``v <= -h(u)``, where v is the last coordinate.

    ``h`` gets an array with a row for each u or, in two dimensions, a flat array. If
    ``vectorized`` is false it gets one u at a time.
    """

    def __init__(self, h: Callable[[Any], Any], *, vectorized: bool = True) -> None:
        self.h, self.vectorized = h, vectorized

    def contains(self, points: Floats) -> Bools:
        u = points[:, 0] if points.shape[1] == 2 else points[:, :-1]
        return points[:, -1] <= -_evaluate(self.h, u, self.vectorized)


class Indicator(Region):
    """The points for which a function is true.

    The function gets one point or, if ``vectorized``, an array with a row for each.
    """

    def __init__(self, function: Callable[[Any], Any], *, vectorized: bool = False) -> None:
        self.function, self.vectorized = function, vectorized

    def contains(self, points: Floats) -> Bools:
        values = _evaluate(self.function, points, self.vectorized)
        if len(odd := values[(values != 0) & (values != 1)]):
            raise InputError(f"The region's function gave {odd[0]}. It must give True or False.")
        inside: Bools = values == 1
        return inside
