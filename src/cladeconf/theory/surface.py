"""Every method, its contour and its rejection rate, for a region of the plane below a curve."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cladeconf.arrays import Floats
from cladeconf.errors import InputError
from cladeconf.theory.boundary import Boundary
from cladeconf.theory.checks import check_level, finite
from cladeconf.theory.extrapolation import SCALE_STEP, SECANT_STEP, au_z, extrapolate
from cladeconf.theory.level_curves import COLUMNS_PER_UNIT, LevelCurves, windows, z_below
from cladeconf.theory.methods import Method, as_method

MAX_SLOPE = 10.0
NEIGHBOURHOOD = 5


class SurfaceQuadrature:
    """The methods for the region ``{v <= -h(u)}`` and data ``y = (u, v) ~ N(mu, I)``.

    This is the setting of Shimodaira (2014) in two dimensions, and `Method` defines the methods.
    Probabilities are good to about 1e-4 at corners as sharp as a right angle, and to 2e-3 at the
    sharpest; one below 1e-9 shows only that it is tiny. Beside a sharp corner a method's contour
    can fold over, and a result that needs it is refused. An instance keeps the level curves that
    it has computed, so further calls are quick.

    Parameters
    ----------
    h
        Maps an array of shape (N,) to N finite heights, on the whole line. It may have kinks,
        but its slope must not exceed 10 near the points that are asked about.

    Examples
    --------
    >>> cone = SurfaceQuadrature(lambda u: np.abs(u) / np.sqrt(3))
    >>> print(cone.rejection_rate("bp", [0, 1]).round(3))
    [0.134 0.067]
    """

    def __init__(self, h: Callable[[Floats], ArrayLike]) -> None:
        self._boundary = Boundary(h)
        self._curves = cache(self._level_curves)

    def project(self, y: ArrayLike) -> Floats:
        """Return the boundary point nearest to each point of shape (..., 2), from either side."""
        u, v, shape = _coordinates(y)
        nearest = self._nearest(u, v)
        self._check_slope(nearest)
        return np.stack([nearest, self._boundary.height(nearest)], axis=-1).reshape(*shape, 2)

    def signed_distance(self, y: ArrayLike) -> Floats:
        """Return the distance of each point from the boundary, negative inside the region."""
        u, v, shape = _coordinates(y)
        nearest, distance = self._boundary.project(u, v)
        self._check_slope(nearest)
        return distance.reshape(shape)[()]

    def p_value(self, method: str | Method, y: ArrayLike) -> Floats:
        """Return the p-value of a `Method` at each point of shape (..., 2)."""
        method = as_method(method)
        u, v, shape = _coordinates(y)
        self._check_slope(self._nearest(u, v), method.projection_u)
        z = _defined(self._statistic(method, u, v), method, shape) / np.sqrt(_bp_scale(method))
        is_chi2 = method.name == "chi2"
        p: Floats = special.chdtrc(2, np.maximum(z, 0) ** 2) if is_chi2 else special.ndtr(-z)
        return p

    def contour(self, method: str | Method, u: ArrayLike, *, level: float = 0.05) -> Floats:
        """Return the height v at each u where ``p = level``. Data above it reject the region."""
        method, u = as_method(method), finite("u", u)
        heights = self._curves(method).contour(u.ravel(), _critical_value(method, level))
        heights = _defined(heights, method, u.shape)
        self._check_slope(self._nearest(u.ravel(), heights.ravel()), method.projection_u)
        return heights

    def rejection_rate(self, method: str | Method, u: ArrayLike, *, level: float = 0.05) -> Floats:
        """Return ``P(p < level)`` for the mean ``(u, -h(u))`` on the boundary, at each u.

        An unbiased test gives ``level`` everywhere.
        """
        method, u = as_method(method), finite("u", u)
        critical = np.full(u.size, _critical_value(method, level))
        self._check_slope(u.ravel(), method.projection_u)
        z = self._curves(method).tail_z(critical, u.ravel())
        rates: Floats = special.ndtr(-_defined(z, method, u.shape))
        return rates

    def _level_curves(self, method: Method) -> LevelCurves:
        return LevelCurves(partial(self._statistic, method), self._boundary)

    def _statistic(self, method: Method, u: Floats, v: Floats) -> Floats:
        """Return the z-value; but for BP_s times sqrt(s), and for chi2 the signed distance."""
        match method.name:
            case "normal" | "chi2":
                return self._boundary.project(u, v)[1]
            case "bp":
                return np.asarray(np.sqrt(method.scale) * self._bp_z(u, v, method.scale))
            case "au":
                z = au_z(partial(self._bp_z, u, v), method.k)
                return np.where(np.isnan(z), np.copysign(np.inf, v - self._boundary.height(u)), z)
            case "iterated" if method.k == 1:
                return self._bp_z(u, v, 1.0)
        forced = method.projection_u
        centre = self._nearest(u, v) if forced is None else np.full_like(u, forced)

        def calibrated(inner: Method) -> Floats:
            levels = self._statistic(inner, u, v)
            return self._curves(inner).tail_z(levels, centre, method.outer_scale)

        match method.name:
            case "efron":
                bias = self._bp_z(centre, self._boundary.height(centre), 1.0)
                return self._bp_z(u, v, 1.0) - 2 * bias
            case "distance":
                return calibrated(Method("normal"))
            case "iterated":
                return calibrated(Method("iterated", k=method.k - 1))
            case "dbp":
                return calibrated(Method("bp", scale=method.scale))
        step = SECANT_STEP if method.secant else SCALE_STEP
        return extrapolate(lambda scale: calibrated(Method("bp", scale=scale)), 2, step)

    def _bp_z(self, u: Floats, v: Floats, scale: float) -> Floats:
        z = np.empty_like(u)
        for group, low, high in windows(u, scale):
            nodes, weights = self._boundary.rule(low, high, scale)
            heights = self._boundary.height(nodes)
            z[group] = z_below(nodes, weights, heights, u[group], v[group], scale)
        return z

    def _nearest(self, u: Floats, v: Floats) -> Floats:
        return self._boundary.project(u, v)[0]

    def _check_slope(self, centres: Floats, forced: float | None = None) -> None:
        """Refuse a boundary that the columns of the quadrature would not resolve."""
        if forced is not None:
            centres = np.append(centres, forced)
        n_columns = NEIGHBOURHOOD * COLUMNS_PER_UNIT
        centres = np.unique(centres.round(2))
        u = centres[:, None] + np.arange(-n_columns, n_columns + 1) / COLUMNS_PER_UNIT
        rises = self._boundary.height(u) - self._boundary.height(centres)[:, None]
        near = np.minimum(np.abs(rises[:, 1:]), np.abs(rises[:, :-1])) < NEIGHBOURHOOD
        steep = near & (np.abs(np.diff(rises)) * COLUMNS_PER_UNIT > MAX_SLOPE * (1 + 1e-9))
        if steep.any():
            raise InputError(
                f"The slope of h exceeds {MAX_SLOPE:g} near u = {u[:, 1:][steep][0]:.2f}, too "
                "steep for this quadrature. Turn the axes, or use indicator_p_value."
            )


def _coordinates(y: ArrayLike) -> tuple[Floats, Floats, tuple[int, ...]]:
    points = finite("y", y)
    if points.shape[-1:] != (2,):
        raise InputError(f"y must have shape (2,) or (..., 2), not {points.shape}.")
    return points[..., 0].ravel(), points[..., 1].ravel(), points.shape[:-1]


def _bp_scale(method: Method) -> float:
    return method.scale if method.name == "bp" else 1.0


def _critical_value(method: Method, level: float) -> float:
    """Return the value of the statistic at which the p-value equals the level."""
    check_level(level)
    z = np.sqrt(special.chdtri(2, level)) if method.name == "chi2" else -special.ndtri(level)
    return float(z * np.sqrt(_bp_scale(method)))


def _defined(values: Floats, method: Method, shape: tuple[int, ...]) -> Floats:
    if np.isnan(values).any():
        raise InputError(
            f"For this h, a contour that {method.name} needs is not a single curve v = c(u). "
            "That happens beside a sharp corner or a steep slope. Simulate this case instead."
        )
    return values.reshape(shape)[()]
