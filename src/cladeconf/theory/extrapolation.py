"""Extrapolation of an exactly known function of the scale to s = -1."""

from collections.abc import Callable

import numpy as np
from scipy import special

from cladeconf.arrays import Floats

SCALE_STEP = 0.01
SECANT_STEP = 0.5
# Tail probabilities underflow near z = 37, and lose their digits before that.
MAX_Z = 35.0


def z_of_tails(inside: Floats, outside: Floats) -> Floats:
    """Return the z-value of the probability ``inside``, from the smaller of the two tails."""
    z: Floats = np.where(inside < outside, -special.ndtri(inside), special.ndtri(outside))
    return z


def extrapolate(function: Callable[[float], Floats], k: int, step: float = SCALE_STEP) -> Floats:
    """Sum k Taylor terms at s = 1, with derivatives by central differences, at s = -1."""
    offsets = np.arange(-(k // 2), k // 2 + 1)
    taylor_terms = np.linalg.inv(np.vander(offsets, increasing=True))[:k]
    weights = (-2 / step) ** np.arange(k) @ taylor_terms
    values = np.stack([function(1 + step * offset) for offset in offsets], axis=-1)
    with np.errstate(invalid="ignore"):
        return np.asarray(values @ weights)


def au_z(bp_z: Callable[[float], Floats], k: int) -> Floats:
    """Return the z-value of AU_k from that of BP_s; NaN where BP underflows."""

    def psi(scale: float) -> Floats:
        z = bp_z(scale)
        return np.where(np.abs(z) < MAX_Z, np.sqrt(scale) * z, np.nan)

    return extrapolate(psi, k)
