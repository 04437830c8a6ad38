"""The asymptotic expansion of the methods at a smooth boundary (Shimodaira 2014).

The k-th derivative of the boundary is taken to be of order ``n**(-(k - 1) / 2)``, and terms of
order ``n**-2`` are dropped. None of it holds near a corner.
"""

import math
from typing import NamedTuple

from scipy import special

from cladeconf.errors import InputError
from cladeconf.theory.checks import check_level, finite
from cladeconf.theory.curvature import Gammas
from cladeconf.theory.methods import Method, as_method

EXPANDED = ("bp", "au", "au2", "dbp", "dau")


class Betas(NamedTuple):
    """The coefficients of the expansion (Shimodaira 2014).

    The scaling law is ``sqrt(s) z(BP_s) = beta0 + beta1 s + beta2 s**2``. ``beta3`` is no term of
    that series: it is half the Laplacian of the mean curvature gamma1 along the boundary, and
    the slope of ``-z(DBP_s)`` in s.
    """

    beta0: float
    beta1: float
    beta2: float
    beta3: float


def expansion_betas(gammas: Gammas, distance: float) -> Betas:
    """Return the `Betas` of data at a signed distance from the point that ``gammas`` describes.

    The distance is taken along the normal, and is positive outside the region.
    """
    gamma1, gamma2, gamma3, gamma4 = finite("gammas", gammas).tolist()
    distance = float(finite("distance", distance))
    return Betas(
        distance,
        gamma1 - distance * gamma2 + 4 / 3 * distance**2 * gamma3,
        3 * gamma4 - gamma1 * gamma2 - 4 / 3 * gamma3,
        6 * gamma4 - 2 * gamma1 * gamma2 - 4 * gamma3,
    )


def fourth_order_p_value(betas: Betas) -> float:
    """Return the p-value with ``z = beta0 - beta1 - beta2 + beta3`` (Shimodaira 2014).

    On the boundary it rejects at its nominal rate, up to an error of order ``n**-2``.
    """
    return float(special.ndtr(-_unbiased_z(betas)))


def expansion_p_value(method: str | Method, betas: Betas) -> float:
    """Return the expansion of ``bp``, ``au``, ``au2``, ``dbp`` or ``dau`` (Shimodaira 2014).

    With inner scale s and outer scale t,
    ``sqrt(s) z(BP_s) = beta0 + beta1 s + beta2 s**2`` and
    ``sqrt(t) z(DBP_s) = beta0 - beta1 t - beta2 t**2 - beta3 t s``.
    DAU is the `fourth_order_p_value`.
    """
    return float(special.ndtr(-_z(as_method(method, EXPANDED), betas)))


def predicted_rejection_rate(method: str | Method, gammas: Gammas, *, level: float = 0.05) -> float:
    """Return the rate at which a method rejects a true mean on the boundary (Shimodaira 2014).

    The rate is ``ndtr(ndtri(level) + shift)``. The shift is ``2 gamma1`` for ``bp`` (its leading
    term only), ``4 gamma3 / 3`` for ``au``, ``-2 beta2 - beta3`` for ``au2``, ``-(1 + s) beta3``
    for ``dbp`` with inner scale s, and 0 for ``dau``.
    """
    check_level(level)
    method = as_method(method, EXPANDED)
    if method.outer_scale != 1 or (method.name == "bp" and method.scale != 1):
        raise InputError("A rejection rate is predicted only for data resampled at scale 1.")
    betas = expansion_betas(gammas, 0.0)
    is_bp = method in (Method("bp"), Method("au", k=1))
    shift = 2 * betas.beta1 if is_bp else _z(method, betas) - _unbiased_z(betas)
    return float(special.ndtr(special.ndtri(level) + shift))


def _unbiased_z(betas: Betas) -> float:
    return betas.beta0 - betas.beta1 - betas.beta2 + betas.beta3


def _z(method: Method, betas: Betas) -> float:
    if method.projection_u is not None:
        raise InputError("The expansion is taken at the nearest point, and has no projection_u.")
    beta0, beta1, beta2, beta3 = betas
    inner, outer = method.scale, method.outer_scale
    match method.name:
        case "bp":
            return (beta0 + beta1 * inner + beta2 * inner**2) / math.sqrt(inner)
        case "au":
            return sum((beta0 + beta1 + beta2, -2 * (beta1 + 2 * beta2), 4 * beta2)[: method.k])
        case "dbp":
            return (beta0 - outer * (beta1 + beta2 * outer + beta3 * inner)) / math.sqrt(outer)
    return _unbiased_z(betas)
