"""The methods' z-values all over the plane of an outline, by sums on a grid.

`cladeconf.theory.Method` defines the methods. Unlike the quadrature there, a grid takes a region
of any shape, and is only as exact as a picture must be.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import contourpy
import numpy as np
from matplotlib.path import Path
from scipy import ndimage, spatial, special
from threadpoolctl import ThreadpoolController

from cladeconf.arrays import Floats
from cladeconf.theory.extrapolation import SECANT_STEP, au_z, extrapolate, z_of_tails

STEP, BOUNDARY_STEP = 0.125, 0.02
LEVELS = np.arange(-3, 7.1, 0.25)
MAX_Z = 12.0


class Plane:
    """An outline on a grid. A field has a row for each v and a column for each u."""

    def __init__(self, outline: Mapping[str, Any]) -> None:
        self.rank = outline["rank"]
        half = int(outline["reach"] / STEP) - 1
        self.axis = np.arange(-half, half + 1) * STEP
        grid = np.stack(np.meshgrid(self.axis, self.axis), axis=-1)
        rings = [np.array(ring) for ring in outline["rings"]]
        self._rings = list(map(_evenly_spaced, rings))
        points = np.vstack(self._rings)
        self._boundary = points[np.abs(points).max(axis=1) < self.axis[-1]]
        finder = spatial.KDTree(self._boundary, 64, compact_nodes=False, balanced_tree=False)
        distance, self._nearest = finder.query(grid)
        crossed = sum(Path(ring).contains_points(grid.reshape(-1, 2)).astype(int) for ring in rings)
        self.distance = np.where(np.reshape(crossed, distance.shape) % 2, -distance, distance)
        self._blas, self._weights = ThreadpoolController(), cache(self._normal_weights)
        self._bp, self.z = cache(self._bp_z), cache(self._z)

    def at(self, field: Floats, points: Floats) -> Floats:
        """Interpolate a field at points (u, v)."""
        places = (points[:, ::-1] - self.axis[0]).T / STEP
        values: Floats = ndimage.map_coordinates(field, places, order=1, mode="nearest")
        return values

    def boundary_path(self, reach: float) -> tuple[Floats, Floats]:
        """Return distances along the boundary from the projection, and the points there."""
        ring = min(self._rings, key=lambda ring: np.hypot(*ring.T).min())
        start, count = np.hypot(*ring.T).argmin(), min(round(reach / BOUNDARY_STEP), len(ring) // 2)
        steps = np.arange(-count, count + 1)
        points = ring[(start + steps) % len(ring)]
        rightward = points[count + 1, 0] >= points[count - 1, 0]
        return steps * BOUNDARY_STEP, points if rightward else points[::-1]

    def contour(self, field: Floats, level: float) -> list[Floats]:
        """Return the curves on which the p-value of a field is the level."""
        tracer = contourpy.contour_generator(self.axis, self.axis, field, line_type="Separate")
        lines: Any = tracer.lines(-special.ndtri(level))
        return list(lines)

    def rejection_rate(self, field: Floats, level: float, means: Floats) -> Floats:
        """Return the chance of a p-value below the level, for each mean."""
        rates: Floats = special.ndtr(-self._tail_z(field, -special.ndtri([level]), means)[0])
        return rates

    def _z(self, measure: str, au_terms: int = 3) -> Floats:
        match measure:
            case "normal":
                z = self.distance
            case "chi2":
                z = -special.ndtri(special.chdtrc(self.rank, np.maximum(self.distance, 0) ** 2))
            case "bp":
                z = self._bp(1.0)
            case "au" | "au2":
                z = au_z(self._bp, 2 if measure == "au2" else au_terms)
            case "efron":
                z = self._bp(1.0) - 2 * self.at(self._bp(1.0), self._boundary)[self._nearest]
            case "distance":
                z = self._calibrated(self.distance)
            case "dbp":
                z = self._calibrated(self._bp(1.0))
            case "iterated":
                z = self._calibrated(self.z("dbp"))
            case _:
                z = extrapolate(
                    lambda s: self._calibrated(np.sqrt(s) * self._bp(s)), 2, SECANT_STEP
                )
        bounded: Floats = np.clip(np.where(np.isnan(z), self.distance, z), -MAX_Z, MAX_Z)
        return bounded

    def _smoothed(self, field: Floats, scale: float = 1.0) -> Floats:
        """Return the mean of a field under N(point, scale I), at each point of the grid."""
        weights = self._weights(scale)
        # Threads cost far more than they save on matrices this small.
        with self._blas.limit(limits=1):
            smoothed: Floats = weights @ field @ weights.T
        return smoothed

    def _normal_weights(self, scale: float) -> Floats:
        # Averaging over a cell has already added the variance of a uniform step.
        exponents = 0.5 * (self.axis[:, None] - self.axis) ** 2 / (scale - STEP**2 / 12)
        weights: Floats = np.exp(-np.minimum(exponents, MAX_Z**2))
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def _bp_z(self, scale: float) -> Floats:
        share = np.clip(0.5 - self.distance / STEP, 0, 1)
        return z_of_tails(self._smoothed(share, scale), self._smoothed(1 - share, scale))

    def _tail_z(self, field: Floats, levels: Floats, means: Floats) -> Floats:
        """Return the z-value of P(field >= level), for each level (rows) and mean."""
        field = np.clip(field, -MAX_Z, MAX_Z)
        # A cell that a level crosses counts in part, or the grid would show as ripples.
        rise = np.maximum(np.hypot(*np.gradient(field)), 1e-12)
        tails = (self._smoothed(np.clip(0.5 + (field - level) / rise, 0, 1)) for level in levels)
        z: Floats = -special.ndtri(np.clip([self.at(t, means) for t in tails], 1e-30, 1 - 1e-15))
        return z

    def _calibrated(self, field: Floats) -> Floats:
        """Return the z-value of a field's own tail, with the mean at the nearest boundary point."""
        table = self._tail_z(field, LEVELS, self._boundary)
        field = np.clip(field, -MAX_Z, MAX_Z)
        tabulated = np.clip(field, LEVELS[0], LEVELS[-1])
        places = (tabulated - LEVELS[0]) / (LEVELS[1] - LEVELS[0]), self._nearest
        z: Floats = ndimage.map_coordinates(table, places, order=1, mode="nearest")
        return z + field - tabulated


def _evenly_spaced(ring: Floats) -> Floats:
    closed = np.vstack([ring, ring[:1]])
    travelled = np.append(0, np.cumsum(np.hypot(*np.diff(closed, axis=0).T)))
    places = np.arange(0, travelled[-1], min(BOUNDARY_STEP, travelled[-1] / 4))
    return np.column_stack([np.interp(places, travelled, values) for values in closed.T])
