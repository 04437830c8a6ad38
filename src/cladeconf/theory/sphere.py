"""Every method in closed form, for a spherical boundary in any dimension."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from cladeconf.arrays import Floats
from cladeconf.errors import InputError
from cladeconf.theory.checks import check_between, check_count, check_level, finite
from cladeconf.theory.curvature import Gammas
from cladeconf.theory.extrapolation import au_z, z_of_tails
from cladeconf.theory.methods import Method, as_method

MAX_DIMENSION = 10_000
RADIUS_RANGE = (1e-3, 1e3)
NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Sphere:
    """The region ``|mu| <= radius``, where the truth is known (Efron & Tibshirani 1998).

    Everything depends on the data through ``norm = |y|`` alone. BP_s is the noncentral chi-square
    probability ``P(chi2(norm**2 / s) <= radius**2 / s)``. DBP at any inner scale, DAU, iteration
    beyond BP and the confidence by distance all equal the exact p-value, from whichever boundary
    point they resample.

    Examples
    --------
    >>> print(Sphere(dimension=2, radius=3).p_value("bp", 4.5).round(5))
    0.05082
    """

    dimension: int
    radius: float

    def __post_init__(self) -> None:
        check_count("dimension", self.dimension, MAX_DIMENSION)
        check_between("radius", self.radius, *RADIUS_RANGE)

    def gammas(self) -> Gammas:
        """Return the curvatures, which are the same all over the boundary."""
        q, half = self.dimension - 1, 0.5 / self.radius
        return Gammas(q * half, q * half**2, q * half**3, q * (q + 2) * half**3 / 3)

    def exact_p_value(self, norm: ArrayLike) -> Floats:
        """Return ``P(|Y| >= norm)`` for a mean on the boundary."""
        return self.p_value("distance", norm)

    def p_value(self, method: str | Method, norm: ArrayLike) -> Floats:
        """Return the p-value of a `Method` for data at each distance ``norm`` from the centre."""
        norm = finite("norm", norm)
        if (norm < 0).any():
            raise InputError(f"norm is a length and cannot be {norm.min():g}.")
        method = as_method(method)
        with np.errstate(invalid="ignore"):
            z = self._z(method, norm)
        if np.isnan(z).any():
            raise InputError(
                f"BP is too near 0 or 1 at norm {norm[np.isnan(z)][0]:g} to give {method.name}."
            )
        p: Floats = special.ndtr(-z)
        return p

    def rejection_rate(self, method: str | Method, *, level: float = 0.05) -> float:
        """Return the probability that a `Method` gives ``p < level`` for a mean on the boundary."""
        check_level(level)

        def excess(norm: float) -> float:
            return float(self.p_value(method, norm)) - level

        law = stats.ncx2(self.dimension, self.radius**2)
        nearest, farthest = np.sqrt([law.ppf(NEGLIGIBLE), law.isf(NEGLIGIBLE)])
        if excess(nearest) < 0:
            return 1.0
        if excess(farthest) > 0:
            return 0.0
        return float(self.exact_p_value(optimize.brentq(excess, nearest, farthest)))

    def _z(self, method: Method, norm: Floats) -> Floats:
        match method.name:
            case "au":
                return au_z(lambda scale: self._ball_z(self.radius, norm, scale), method.k)
            case "efron":
                bias = self._ball_z(self.radius, self.radius, 1.0)
                return self._ball_z(self.radius, norm, 1.0) - 2 * bias
            case "normal":
                return norm - self.radius
            case "chi2":
                squared = np.maximum(norm - self.radius, 0) ** 2
                return np.asarray(-special.ndtri(special.chdtrc(self.dimension, squared)))
            case name if name == "bp" or (name == "iterated" and method.k == 1):
                return self._ball_z(self.radius, norm, method.scale)
        return -self._ball_z(norm, self.radius, method.outer_scale)

    def _ball_z(self, radius: Floats | float, offset: Floats | float, scale: float) -> Floats:
        """Return the z-value of a ball's probability, under a normal law ``offset`` off centre."""
        arguments = (radius**2 / scale, self.dimension, offset**2 / scale)
        return z_of_tails(stats.ncx2.cdf(*arguments), stats.ncx2.sf(*arguments))
