"""BP and AU for any region of the plane, by quadrature along rays from the data."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cladeconf.arrays import Bools, Floats
from cladeconf.errors import InputError
from cladeconf.theory.checks import finite, one_each
from cladeconf.theory.extrapolation import au_z
from cladeconf.theory.methods import Method, as_method

REACH = 12.0
RADIAL_STEP = 0.01
BISECTIONS = 24
FIRST_RAYS = 1024
RAYS_AT_ONCE = 64
REFINEMENTS = 10
TOLERANCE = 4e-6


def indicator_p_value(
    method: str | Method, contains: Callable[[Floats], ArrayLike], y: ArrayLike
) -> float:
    """Return ``bp``, ``au`` or ``au2`` for a region of the plane (Efron & Tibshirani 1998).

    Along a ray from ``y`` the normal probability is known exactly between crossings of the
    boundary, so only the angle is integrated numerically. The region may have corners, holes and
    several parts, but a part or gap narrower than 0.01 can be missed.

    Parameters
    ----------
    method
        A `Method` or its name.
    contains
        Maps points of shape (N, 2) to N booleans.
    y
        One observation with unit covariance, within 12 of the boundary.
    """
    method = as_method(method, ("bp", "au", "au2"))
    centre = finite("y", y)
    if centre.shape != (2,):
        raise InputError(f"y must be one point of the plane, not of shape {centre.shape}.")
    rays = _Rays(partial(_ask, contains), centre, method.scale)
    z = rays.bp_z(method.scale) if method.name == "bp" else au_z(rays.bp_z, method.k)
    return float(special.ndtr(-z))


def _ask(contains: Callable[[Floats], ArrayLike], points: Floats) -> Bools:
    answers = one_each("contains", contains, points.reshape(-1, 2))
    if answers.dtype != bool:
        raise InputError(f"contains must return booleans, not {answers.dtype}.")
    return answers.reshape(points.shape[:-1])


class _Rays:
    """The crossings of the boundary along a fan of rays, which serve all nearby scales."""

    def __init__(self, contains: Callable[[Floats], Bools], centre: Floats, scale: float) -> None:
        self._contains, self._centre = contains, centre
        self._inside = bool(contains(centre[None])[0])
        self._radii = np.arange(0, REACH * max(1, np.sqrt(scale)), RADIAL_STEP)
        self._angles = np.empty(0)
        # A row for each crossing: angle, radius, and 1 if it leaves y's side or else -1.
        self._crossings = np.empty((0, 3))
        self._add(np.linspace(0, 2 * np.pi, FIRST_RAYS + 1))
        if not self._crossings.size:
            raise InputError(
                f"No boundary was found within {self._radii[-1]:.0f} of y = {centre}: the region "
                "is empty, everything, very thin, or too far away."
            )
        for _ in range(REFINEMENTS):
            masses, widths = self._masses(scale), np.diff(self._angles)
            rough = np.abs(np.diff(masses)) * widths > TOLERANCE * (masses[1:] @ widths)
            self._add((self._angles[:-1] + widths / 2)[rough])

    def bp_z(self, scale: float) -> Floats:
        """Return the z-value of BP_s."""
        across = np.trapezoid(self._masses(scale), self._angles) / (2 * np.pi)
        return np.asarray(special.ndtri(min(across, 1.0)) * (1 if self._inside else -1))

    def _masses(self, scale: float) -> Floats:
        """Return the probability of the other side than y's, given each direction."""
        angles, radii, signs = self._crossings.T
        beyond = signs * np.exp(-(radii**2) / (2 * scale))
        rays = np.searchsorted(self._angles, angles)
        return np.bincount(rays, beyond, len(self._angles)).astype(float)

    def _add(self, angles: Floats) -> None:
        batches = np.split(angles, range(RAYS_AT_ONCE, len(angles), RAYS_AT_ONCE))
        found = [self._trace(batch) for batch in batches if batch.size]
        self._crossings = np.concatenate([self._crossings, *found])
        self._angles = np.union1d(self._angles, angles)

    def _trace(self, angles: Floats) -> Floats:
        directions = np.stack([np.cos(angles), np.sin(angles)])
        points = self._centre[:, None, None] + directions[..., None] * self._radii
        held = self._contains(np.moveaxis(points, 0, -1))
        rays, steps = np.nonzero(held[:, 1:] != held[:, :-1])
        before, radii, width = held[rays, steps], self._radii[steps], RADIAL_STEP
        for _ in range(BISECTIONS if rays.size else 0):
            width /= 2
            trial = self._centre + (directions[:, rays] * (radii + width)).T
            radii = radii + width * (self._contains(trial) == before)
        return np.column_stack([angles[rays], radii, np.where(before == self._inside, 1, -1)])
