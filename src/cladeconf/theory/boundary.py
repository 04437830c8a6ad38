"""The geometry of the curve ``v = -h(u)``: its nearest points, and nodes to integrate along it."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import ArrayLike

from cladeconf.arrays import Floats
from cladeconf.errors import InputError
from cladeconf.theory.checks import one_each

SCAN = np.linspace(-1, 1, 97)
MAX_SCANS = 20
CANDIDATES = 3
GOLDEN = (np.sqrt(5) - 1) / 2
GOLDEN_STEPS = 36
POINTS_AT_ONCE = 2048

PANEL = 2.0
GAUSS_NODES, GAUSS_WEIGHTS = legendre.leggauss(8)
# The probes include both ends of a panel, so that no kink can hide beyond the last one.
PROBES = chebyshev.chebpts2(17)
_POLYNOMIALS = chebyshev.chebvander(PROBES, 7)
MISFIT = np.eye(len(PROBES)) - _POLYNOMIALS @ np.linalg.pinv(_POLYNOMIALS)
MAX_MISFIT = 2e-6
MAX_ARC = 2.5
MAX_RESOLVED_SLOPE = 40.0


class Boundary:
    """The boundary of the region ``{v <= -h(u)}`` of the plane."""

    def __init__(self, h: Callable[[Floats], ArrayLike]) -> None:
        self._h = h
        self._panel_rule = cache(self._divide_panel)

    def height(self, u: Floats) -> Floats:
        """Return ``-h(u)``."""
        heights = -one_each("h", self._h, np.ravel(u)).astype(float).reshape(np.shape(u))
        if not np.isfinite(heights).all():
            where = u[~np.isfinite(heights)][0]
            raise InputError(f"h must be finite on the whole line, but is not at u = {where:g}.")
        return heights

    def project(self, u: Floats, v: Floats) -> tuple[Floats, Floats]:
        """Return the first coordinate of each nearest boundary point, and the signed distance."""
        nearest = np.empty_like(u)
        for start in range(0, len(u), POINTS_AT_ONCE):
            batch = slice(start, start + POINTS_AT_ONCE)
            nearest[batch] = self._nearest(u[batch, None], v[batch, None])
        distance = np.hypot(u - nearest, v - self.height(nearest))
        return nearest, np.copysign(distance, v - self.height(u))

    def parallels(self, u: Floats, distances: Floats) -> Floats:
        """Return, for each u, heights at roughly the given signed distances from the boundary."""
        shifts = distances[:, None] * SCAN
        rises = distances[:, None] * np.sqrt(1 - SCAN**2)
        circles = self.height(u[:, None, None] + shifts) + rises
        return np.sort(np.where(distances > 0, circles.max(axis=-1), circles.min(axis=-1)))

    def rule(self, low: float, high: float, scale: float) -> tuple[Floats, Floats]:
        """Return Gauss nodes and weights that cover a range, closer at kinks and steep parts."""
        # Rounding gives nearby scales one rule, so that differences between them are smooth.
        resolution = 2.0 ** min(0, round(np.log2(scale) / 2))
        panels = range(int(low // PANEL), int(high // PANEL) + 1)
        rules = [self._panel_rule(panel, resolution) for panel in panels]
        nodes, weights = np.concatenate(rules, axis=1)
        return nodes, weights

    def _divide_panel(self, panel: int, resolution: float) -> Floats:
        centres, half, rules = np.array([(panel + 0.5) * PANEL]), PANEL / 2, []
        while centres.size:
            heights = self.height(centres[:, None] + half * PROBES)
            slopes = np.ptp(heights, axis=1) / (2 * half)
            misfit = np.abs((heights - heights[:, :1]) @ MISFIT).max(axis=1) / (1 + slopes)
            arcs = 2 * half * np.hypot(1, np.minimum(slopes, MAX_RESOLVED_SLOPE))
            done = (misfit * half < MAX_MISFIT) & (arcs < MAX_ARC * resolution)
            nodes = (centres[done, None] + half * GAUSS_NODES).ravel()
            rules.append(np.stack([nodes, np.tile(half * GAUSS_WEIGHTS, done.sum())]))
            half /= 2
            centres = np.concatenate([centres[~done] - half, centres[~done] + half])
        return np.concatenate(rules, axis=1)

    def _nearest(self, u: Floats, v: Floats) -> Floats:
        def squared(x: Floats) -> Floats:
            return (x - u) ** 2 + (self.height(x) - v) ** 2

        # Any point on the boundary or across it bounds how far to look, and narrows the next scan.
        gap = self.height(u) - v
        radius = np.abs(gap)
        for _ in range(MAX_SCANS):
            shifts = radius * SCAN
            gaps = self.height(u + shifts) - v
            scanned = shifts**2 + gaps**2
            bound = np.sqrt(np.where(gaps * gap < 0, shifts**2, scanned).min(axis=1, keepdims=True))
            narrower = bound < 0.7 * radius
            if not narrower.any():
                break
            radius = np.where(narrower, bound, radius)
        # The scan may rank two dips of similar depth wrongly, so several are refined.
        padded = np.pad(scanned, ((0, 0), (1, 1)), constant_values=np.inf)
        dips = np.where((scanned <= padded[:, :-2]) & (scanned <= padded[:, 2:]), scanned, np.inf)
        best = np.argpartition(dips, CANDIDATES, axis=1)[:, :CANDIDATES]
        found = _golden_section(squared, u + radius * SCAN[best], radius * (SCAN[1] - SCAN[0]))
        return np.asarray(found[np.arange(len(found)), squared(found).argmin(axis=1)])


def _golden_section(function: Callable[[Floats], Floats], centre: Floats, half: Floats) -> Floats:
    """Minimise within ``centre +- half``, without derivatives, which a kink lacks."""
    step = half * (2 * GOLDEN - 1)
    best: Floats = centre - step
    least, step = function(best), 2 * step
    for _ in range(GOLDEN_STEPS):
        trial = function(best + step)
        better = trial < least
        best, least = best + step * better, np.minimum(trial, least)
        step = step * np.where(better, GOLDEN, -GOLDEN)
    return best
