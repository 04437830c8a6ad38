"""The bias that a method keeps on a nearly flat boundary, frequency by frequency."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cladeconf.arrays import Floats
from cladeconf.theory.checks import check_between, check_count, finite
from cladeconf.theory.methods import SCALE_RANGE

MAX_TERMS = 1000


def au_filter(frequency: ArrayLike, k: int, *, scale: float = 1.0) -> Floats:
    """Return the filter J_k of AU_k (Shimodaira 2008).

    On the boundary of ``{v <= -h(u)}`` a test at level ``alpha`` rejects with probability
    ``alpha - phi(z_alpha) * g(u)``, to first order in h, where g is h with each Fourier component
    multiplied by J. So J = 0 is no bias. Here ``J_k = 1 - exp(-x) * sum(x**j / j!, j < k)`` with
    ``x = (1 + scale) * frequency**2 / 2``, and k = 1 is BP.

    Parameters
    ----------
    frequency
        The length of the angular frequency vector.
    k
        The number of Taylor terms.
    scale
        The scale at which they are taken.
    """
    check_count("k", k, MAX_TERMS)
    check_between("scale", scale, 0, SCALE_RANGE[1])
    bias: Floats = special.gammainc(k, (1 + scale) * finite("frequency", frequency) ** 2 / 2)
    return bias


def iteration_filter(frequency: ArrayLike, k: int) -> Floats:
    """Return the filter J_k of the bootstrap iterated to level k (Shimodaira 2008).

    ``J_k = (1 + exp(-w)) * (1 - exp(-w))**k`` with ``w = frequency**2 / 2``. Level 1 is BP and
    level 2 is DBP. `au_filter` says what a filter means.
    """
    check_count("k", k, MAX_TERMS)
    passed = -np.expm1(-(finite("frequency", frequency) ** 2) / 2)
    bias: Floats = (2 - passed) * passed**k
    return bias
