"""DBP and DAU of an estimator known only by its answers, against their exact values."""

import numpy as np
from scipy import stats

from calibration.sampling import new_seed, standard_rows, stream
from calibration.tables import print_header, print_row
from cladeconf import region_test
from cladeconf.regions import Ball, Polyhedron
from cladeconf.theory import Method, Sphere, SurfaceQuadrature

RUNS = {120: 32, 1000: 14}
EXACT = {"dbp": "dbp", "dau": Method("dau", secant=True)}


def cases():
    """Yield a name, the region, the observation, and the exact value of each measure."""
    cone = Polyhedron([[3**-0.5, 1], [-(3**-0.5), 1]])
    quadrature = SurfaceQuadrature(lambda u: np.abs(u) / np.sqrt(3))
    for name, y in ("vertex", (0.5**0.5, (8 / 3) ** 0.5)), ("side", (4.5 / 2**0.5, 0.5 / 6**0.5)):
        yield f"cone, {name}", cone, y, {m: quadrature.p_value(EXACT[m], y) for m in EXACT}
    for name, radius, y in ("disc", 3, (4.5, 0)), ("sphere", 5, (7, 0, 0, 0)):
        exact = Sphere(len(y), radius).exact_p_value(y[0])
        yield name, Ball(radius), y, dict.fromkeys(EXACT, exact)


def run(scratch):
    columns = ("Exact", "Mean (se)", "Error, % (se)", "Spread, %", "Reported se, %")
    print_header("Region", "Rows", "Measure", "Values / runs", *columns)
    for name, region, y, exact in cases():
        for n_rows, runs in RUNS.items():
            rng = stream("black box", name, n_rows)
            results = [black_box(rng, region, np.array(y), n_rows) for _ in range(runs)]
            for measure, value in exact.items():
                given = [row for row in results if row[f"{measure}_status"] == "estimate"]
                cells = summary(given, measure, float(value))
                print_row(name, n_rows, measure.upper(), f"{len(given)} / {runs}", *cells)


def black_box(rng, region, y, n_rows):
    return region_test(
        standard_rows(rng, n_rows, len(y)) + y / n_rows,
        estimator=lambda rows, weights: region.contains(weights @ rows),
        weighted=True,
        vectorized=True,
        measures="dbp,dau",
        seed=new_seed(rng),
    )["yes"]


def summary(rows, measure, exact):
    if len(rows) < 2:
        return f"{exact:.4f}", "", "", "", ""
    values = np.array([row[measure] for row in rows])
    mean, se, percent = values.mean(), stats.sem(values), 100 / exact
    reported = np.sqrt(np.mean([row[f"{measure}_se"] ** 2 for row in rows]))
    return (
        f"{exact:.4f}",
        f"{mean:.4f} ({se:.4f})",
        f"{(mean - exact) * percent:+.1f} ({se * percent:.1f})",
        f"{values.std(ddof=1) * percent:.0f}",
        f"{reported * percent:.0f}",
    )
