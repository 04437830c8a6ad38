"""Level curves of a statistic of the plane, and the normal probability on one side of a curve."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from scipy import special

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.theory.boundary import Boundary

# Maps coordinates u and v to values that grow with v about as the signed distance does.
Statistic = Callable[[Floats, Floats], Floats]

REACH = 9
POINTS_AT_ONCE = 256
COLUMNS_PER_UNIT = 20
UNITS_PER_BLOCK = 2
# Both grids are finest at the boundary, where the level curves at a corner change their shape.
ROW_DISTANCES = 1.2 * np.sinh(0.12 * np.arange(-24, 25))
LEVELS = 1.2 * np.sinh(0.05 * np.arange(-49, 50))
BISECTIONS = 18
MAX_EXCESS = 15.0
STENCIL = np.arange(-1, 3)


def windows(u: Floats, scale: float) -> Iterator[tuple[Ints, int, int]]:
    """Yield groups of nearby points, each with the range of u that holds their normal laws."""
    # The reach is the same for all scales near 1, so that differences between them are smooth.
    reach = REACH * max(1, int(np.sqrt(scale) + 0.7))
    cells = np.floor(u)
    for cell in np.unique(cells):
        members = np.flatnonzero(cells == cell)
        for group in np.split(members, range(POINTS_AT_ONCE, len(members), POINTS_AT_ONCE)):
            yield group, int(cell) - reach, int(cell) + 1 + reach


def z_below(
    nodes: Floats, weights: Floats | float, heights: Floats, u: Floats, v: Floats, scale: float
) -> Floats:
    """Return the z-value of the probability below a curve, under each ``N((u, v), scale I)``.

    ``heights`` is the curve at the quadrature's nodes: one for all points, or a row for each.
    """
    deviation = np.sqrt(scale)
    shifts, gaps = (nodes - u[:, None]) / deviation, (heights - v[:, None]) / deviation
    densities = np.exp(-0.5 * shifts**2) * (weights / np.sqrt(2 * np.pi * scale))
    # Integrating the side that does not hold the mean keeps the digits of a small tail.
    sides = np.where(gaps[np.arange(len(u)), np.abs(shifts).argmin(axis=1)] < 0, 1.0, -1.0)
    tails = np.vecdot(densities, special.ndtr(sides[:, None] * gaps))
    z: Floats = -sides * special.ndtri(np.minimum(tails, 1))
    return z


class LevelCurves:
    """The curves on which a statistic is constant, tabulated where they are first needed.

    A height is NaN where its vertical line does not cross the level exactly once.
    """

    def __init__(self, statistic: Statistic, boundary: Boundary) -> None:
        self._statistic, self._boundary = statistic, boundary
        self._block = cache(self._tabulate)

    def contour(self, u: Floats, level: float) -> Floats:
        """Return the height at which the statistic reaches the level, at each u."""
        v, values = self._sample(u)
        rows, once = _crossing(values, level)
        columns = np.arange(len(u))
        low, width = v[columns, rows], np.diff(v)[columns, rows]
        # Interpolation would cut the corner where the statistic has a kink.
        for _ in range(BISECTIONS):
            width = width / 2
            low = low + width * (self._statistic(u, low + width) < level)
        return np.where(once, low + width / 2, np.nan)

    def tail_z(self, levels: Floats, u: Floats, scale: float = 1.0) -> Floats:
        """Return the z-value of ``P(statistic >= level)`` for a mean on the boundary at each u."""
        v, z = self._boundary.height(u), np.empty_like(u)
        tabulated = np.clip(levels, LEVELS[0], LEVELS[-1])
        rows = _stencil(np.searchsorted(LEVELS, tabulated) - 1, len(LEVELS))
        weights = _cubic_weights(LEVELS[rows], tabulated)
        for group, low, high in windows(u, scale):
            blocks = range(low // UNITS_PER_BLOCK, (high - 1) // UNITS_PER_BLOCK + 1)
            table = np.concatenate([self._block(block) for block in blocks], axis=1)
            heights = np.einsum("pr,prc->pc", weights[group], table[rows[group]])
            nodes = _columns(blocks.start, blocks.stop)
            z[group] = -z_below(nodes, 1 / COLUMNS_PER_UNIT, heights, u[group], v[group], scale)
        # Past the table p is 0 or 1 to many digits, and only has to keep its order.
        return z + np.clip(levels - tabulated, -MAX_EXCESS, MAX_EXCESS)

    def _tabulate(self, block: int) -> Floats:
        """Return the height of each level (rows) in each column of a block."""
        v, values = self._sample(_columns(block, block + 1))
        rows, once = _crossing(values, LEVELS[:, None, None])
        around = np.arange(len(v))[:, None], _stencil(rows, len(ROW_DISTANCES))
        with np.errstate(invalid="ignore", divide="ignore"):
            heights = np.vecdot(_cubic_weights(values[around], LEVELS[:, None]), v[around])
            increasing = (np.diff(values[around]) > 0).all(axis=-1)
        return np.where(once & increasing, heights, np.nan)

    def _sample(self, u: Floats) -> tuple[Floats, Floats]:
        """Return rising heights in each column, and the statistic there."""
        v = self._boundary.parallels(u, ROW_DISTANCES)
        return v, self._statistic(np.repeat(u, v.shape[1]), v.ravel()).reshape(v.shape)


def _crossing(values: Floats, level: Floats | float) -> tuple[Ints, Bools]:
    """Return the interval in which the values rise past the level, and if it is the only one."""
    below, above = values < level, values >= level
    rises, falls = below[..., :-1] & above[..., 1:], above[..., :-1] & below[..., 1:]
    return rises.argmax(axis=-1), (rises.sum(axis=-1) == 1) & ~falls.any(axis=-1)


def _columns(first_block: int, end_block: int) -> Floats:
    per_block = UNITS_PER_BLOCK * COLUMNS_PER_UNIT
    return np.arange(first_block * per_block, end_block * per_block) / COLUMNS_PER_UNIT


def _stencil(intervals: Ints, n_nodes: int) -> Ints:
    """Return the indices of the four nodes around each interval."""
    return np.asarray(np.clip(intervals, 1, n_nodes - 3)[..., None] + STENCIL)


def _cubic_weights(nodes: Floats, x: Floats) -> Floats:
    """Return Lagrange's weights at x for the four nodes along the last axis."""
    weights = np.ones_like(nodes)
    for shift in range(1, len(STENCIL)):
        others = np.roll(nodes, shift, axis=-1)
        weights *= (x[..., None] - others) / (nodes - others)
    return weights
