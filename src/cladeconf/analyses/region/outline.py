"""Traces a region's boundary around the data's projection, so that a result can be redrawn."""

from collections.abc import Callable
from typing import Any

import contourpy
import numpy as np

from cladeconf.arrays import Bools, Floats
from cladeconf.errors import InputError
from cladeconf.regions import Region

# In standard deviations. The contours of a plane need the region far beyond what is drawn.
PLANE_REACH, SLICE_REACH, STEP = 12.0, 7.5, 0.15
BISECTIONS = 10
CORNER_ROUNDS, CORNER_ANGLE = 5, 0.15
MAX_VERTICES = 5000
POINTS_AT_ONCE = 4096

Contains = Callable[[Floats], Bools]


def outline(
    standard: Region, point: Floats, factor: Floats, step: Floats, inside: bool
) -> dict[str, Any] | None:
    """Return the region in a plane through the data and their projection, which is its origin.

    The plane's unit is the standard deviation, and each ring has the region on its left. There is
    no outline if the region's function fails out there, or its boundary is too intricate.
    """
    rank, covariance = factor.shape[1], factor @ factor.T
    spreads = np.sqrt(np.diag(covariance))
    own_axes = factor.shape == (2, 2) and abs(covariance[0, 1]) < 1e-12 * spreads.prod()
    frame = np.linalg.solve(factor, np.diag(spreads)) if own_axes else _frame(step, inside)
    reach = PLANE_REACH if rank <= 2 else SLICE_REACH

    def contains(points: Floats) -> Bools:
        held: Bools = np.abs(points).max(axis=1) < reach
        near = np.flatnonzero(held)
        for start in range(0, len(near), POINTS_AT_ONCE):
            some = near[start : start + POINTS_AT_ONCE]
            held[some] = standard.contains(step + points[some] @ frame.T)
        return held

    try:
        with np.errstate(all="ignore"):
            rings = _trace(contains, reach)
    except InputError:
        return None
    if not rings:
        return None
    return {
        "rank": rank,
        "reach": reach,
        "data": (-step @ frame).tolist(),
        "origin": (point + factor @ step).tolist() if own_axes else None,
        "units": spreads.tolist() if own_axes else None,
        "rings": [ring.round(4).tolist() for ring in rings],
    }


def _frame(step: Floats, inside: bool) -> Floats:
    """Return a direction along the boundary, if there is one, and the one out of the region."""
    axes, length = np.eye(len(step)), np.linalg.norm(step)
    outward = (step if inside else -step) / length if length > 1e-9 else axes[-1]
    along = axes[np.abs(outward).argmin()]
    along = along - (along @ outward) * outward
    return np.column_stack([along / (np.linalg.norm(along) or 1), outward])


def _trace(contains: Contains, reach: float) -> list[Floats]:
    # The outermost points lie beyond the reach, which closes every ring.
    axis = (np.arange(-round(reach / STEP) - 1, round(reach / STEP) + 1) + 0.5) * STEP
    grid = np.stack(np.meshgrid(axis, axis), axis=-1)
    held = contains(grid.reshape(-1, 2)).reshape(grid.shape[:2])
    lines: Any = contourpy.contour_generator(z=held.astype(float), line_type="Separate").lines(0.5)
    if sum(map(len, lines)) > MAX_VERTICES:
        return []
    rings = []
    for line in lines:
        first, second = (axis[rounded(line[:-1]).astype(int)] for rounded in (np.floor, np.ceil))
        ring = _crossings(contains, first, second)
        for _ in range(CORNER_ROUNDS):
            ring = _sharpened(contains, ring)
        rings.append(ring)
    return rings


def _crossings(contains: Contains, first: Floats, second: Floats) -> Floats:
    """Return the point of the boundary between each two points on different sides of it."""
    side = contains(first)
    for _ in range(BISECTIONS):
        middle = (first + second) / 2
        same = (contains(middle) == side)[:, None]
        first, second = np.where(same, middle, first), np.where(same, second, middle)
    return (first + second) / 2


def _sharpened(contains: Contains, ring: Floats) -> Floats:
    """Add a point of the boundary to each edge that cuts a corner."""
    edges = np.roll(ring, -1, axis=0) - ring
    directions = edges @ np.array([1, 1j])
    turns = np.abs(np.angle(directions * np.roll(directions, 1).conj())) > CORNER_ANGLE
    cutting = np.flatnonzero(turns & np.roll(turns, -1) & (np.abs(directions) > STEP / 20))
    middle, leftward = ring[cutting] + edges[cutting] / 2, edges[cutting, ::-1] * (-1, 1)
    crossed = contains(middle + leftward) & ~contains(middle - leftward)
    if not crossed.any():
        return ring
    found = _crossings(contains, (middle + leftward)[crossed], (middle - leftward)[crossed])
    return np.insert(ring, cutting[crossed] + 1, found, axis=0)
