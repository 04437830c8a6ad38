"""Bootstrap methods in the normal model, by formula and quadrature instead of simulation.

An observation is ``Y ~ N(mu, I)`` and a hypothesis is a region H of values of ``mu``. A p-value
is always that of H: small rejects H, and one minus it is the confidence in the other side. Its
z-value ``-ndtri(p)`` is positive well outside H.
"""

from cladeconf.theory.curvature import Gammas, surface_gammas
from cladeconf.theory.expansion import (
    Betas,
    expansion_betas,
    expansion_p_value,
    fourth_order_p_value,
    predicted_rejection_rate,
)
from cladeconf.theory.filters import au_filter, iteration_filter
from cladeconf.theory.indicator import indicator_p_value
from cladeconf.theory.methods import METHODS, Method
from cladeconf.theory.sphere import Sphere
from cladeconf.theory.surface import SurfaceQuadrature

__all__ = [
    "METHODS",
    "Betas",
    "Gammas",
    "Method",
    "Sphere",
    "SurfaceQuadrature",
    "au_filter",
    "expansion_betas",
    "expansion_p_value",
    "fourth_order_p_value",
    "indicator_p_value",
    "iteration_filter",
    "predicted_rejection_rate",
    "surface_gammas",
]
