"""The curvatures of a smooth boundary at a point, by numerical differentiation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from cladeconf.arrays import Floats
from cladeconf.errors import InputError
from cladeconf.theory.checks import finite, one_each

STENCIL = np.arange(-4.0, 5.0)
STEPS = 0.2 * 0.6 ** np.arange(12)
TOLERANCE = 2e-6
MAX_ITERATIONS = 50

Height = Callable[[Floats], Floats]


class Gammas(NamedTuple):
    """The geometry of a boundary at a point (Shimodaira 2014).

    With the boundary written as ``v = -h(u)`` over its tangent plane, and D the Hessian of h,
    ``gamma1 = tr(D) / 2``, ``gamma2 = tr(D @ D) / 4``, ``gamma3 = tr(D @ D @ D) / 8``, and
    ``gamma4`` is the Laplacian of the Laplacian of h, over 24. A convex region has gamma1 > 0.
    """

    gamma1: float
    gamma2: float
    gamma3: float
    gamma4: float


def surface_gammas(h: Callable[[Floats], ArrayLike], u: ArrayLike) -> Gammas:
    """Return the `Gammas` of the region ``{v <= -h(u)}`` at the boundary point ``(u, -h(u))``.

    The gradient need not vanish: the frame is turned to the tangent plane. The step shrinks
    until the derivatives settle to about 1e-5, and a point where they do not is refused.

    Parameters
    ----------
    h
        Maps N points to N heights. The points have shape (N, q), or (N,) if q = 1.
    u
        A vector of length q, or a number.
    """
    given = finite("u", u)
    if given.ndim > 1 or not given.size:
        raise InputError(f"u must be a number or one vector, not of shape {given.shape}.")
    origin = np.atleast_1d(given)

    def height(shifts: Floats) -> Floats:
        points = (origin + shifts).reshape((-1, origin.size) if origin.size > 1 else -1)
        return one_each("h", h, points).astype(float).reshape(shifts.shape[:-1])

    axes = np.eye(origin.size)
    first, second = np.triu_indices(origin.size, 1)
    lines = np.concatenate([axes, axes[first] + axes[second], axes[first] - axes[second]])
    previous = np.full((len(lines), 3), np.nan)
    for step in STEPS:
        # A long step may leave the domain of h, or lose the surface; a shorter one is tried.
        with np.errstate(all="ignore"):
            gradient = _taylor(height, axes, step)[:, 1]
            if not np.isfinite(gradient).all():
                continue
            terms = _taylor(_over_tangent_plane(height, gradient), lines, step)[:, 2:5]
            if np.abs(terms - previous).max() < TOLERANCE * max(1, np.abs(terms).max()):
                return _gammas(terms, origin.size)
        previous = terms
    raise InputError(
        f"The derivatives of h do not settle at u = {given}. The expansion needs a boundary "
        "with four derivatives there, and does not hold at a corner."
    )


def _taylor(height: Height, lines: Floats, step: float) -> Floats:
    """Return the Taylor coefficients along each line through the origin."""
    values = height(step * STENCIL[:, None] * lines[:, None, :])
    values = values - values[:, [len(STENCIL) // 2]]
    coefficients = values @ np.linalg.inv(np.vander(STENCIL, increasing=True)).T
    return coefficients / step ** np.arange(len(STENCIL))


def _over_tangent_plane(height: Height, gradient: Floats) -> Height:
    """Return the same surface as a depth below its tangent plane at the origin."""
    normal = np.append(gradient, 1.0)
    steepness = np.linalg.norm(normal)
    tangents = linalg.null_space(normal[None]).T
    base = height(np.zeros((1, len(gradient))))[0]

    def depth(shifts: Floats) -> Floats:
        depths = np.zeros(shifts.shape[:-1])
        for _ in range(MAX_ITERATIONS):
            points = shifts @ tangents - depths[..., None] * normal / steepness
            correction = (points[..., -1] + height(points[..., :-1]) - base) / steepness
            depths += correction
            if not np.abs(correction).max() > 1e-15:
                break
        return depths

    return depth


def _gammas(terms: Floats, q: int) -> Gammas:
    """Assemble the traces from the terms along each axis, and each sum and difference of two."""
    along_axes, along_sums, along_differences = np.split(terms, [q, q * (q + 1) // 2])
    half_hessian = np.diag(along_axes[:, 0])
    half_hessian[np.triu_indices(q, 1)] = (along_sums - along_differences)[:, 0] / 4
    curvatures = np.linalg.eigvalsh(half_hessian, UPLO="U")
    pure = along_axes[:, 2].sum()
    mixed = ((along_sums + along_differences)[:, 2].sum() - 2 * (q - 1) * pure) / 6
    gamma1, gamma2, gamma3 = (float(np.sum(curvatures**power)) for power in (1, 2, 3))
    return Gammas(gamma1, gamma2, gamma3, float(pure + mixed))
