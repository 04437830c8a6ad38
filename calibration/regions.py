"""Error rates for a normal observation whose mean is on the boundary of a region."""

from functools import partial

import numpy as np

from calibration.rates import LEVELS, Rates, report
from calibration.trials import simulate
from cladeconf import region_test
from cladeconf.regions import Ball, Polyhedron
from cladeconf.theory import Sphere, SurfaceQuadrature

N_DATA_SETS = 2000
# The narrow grid lies close around scale 1, so its fit is nearly the tangent there.
METHODS = {"bp": "bp", "narrow": "au2", "au": "au", "efron": "efron", "dbp": "dbp", "dau": "dau"}


def run(scratch):
    cone = SurfaceQuadrature(lambda u: np.abs(u) / np.sqrt(3))
    hyperbola = SurfaceQuadrature(lambda u: np.sqrt(1 + u**2 / 3))
    first_is_largest = Polyhedron([[-1, 1, 0], [-1, 0, 1]])
    table = [
        exact("Sphere", Sphere(dimension=4, radius=5).rejection_rate),
        fitted("Sphere, fitted", Ball(5), [5, 0, 0, 0]),
        exact("Hyperbola, apex", partial(hyperbola.rejection_rate, u=0)),
        exact("Cone, side", partial(cone.rejection_rate, u=1)),
        exact("Cone, vertex", partial(cone.rejection_rate, u=0)),
        fitted("Cone, vertex, fitted", first_is_largest, [0, 0, 0]),
    ]
    report("regions", table)


def exact(case, rejection_rate):
    shares = {
        name: [float(rejection_rate(method, level=level)) for level in LEVELS]
        for name, method in METHODS.items()
    }
    return Rates(case, shares)


def fitted(case, region, mean):
    def test(y, measures, scales, seed):
        return region_test(y, region, measures=measures, scales=scales, seed=seed)["in the region"]

    return simulate(case, N_DATA_SETS, lambda rng: rng.normal(mean), test, measures=METHODS)
