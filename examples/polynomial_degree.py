"""How sure is a polynomial degree chosen by Cp? (Efron & Tibshirani 1998.)

Run as `python polynomial_degree.py [TABLE.csv]`, where the table's last two columns are x and y.
Without a table, the data are simulated.
"""

import sys

import numpy as np
import pandas as pd

from cladeconf import region_test

DEGREES = np.array(["constant", "linear", "quadratic"])


def coefficients(x, y):
    """Return the orthonormal linear and quadratic coefficients, in units of the error's sd."""
    basis, triangle = np.linalg.qr(np.vander(x, 3, increasing=True))
    fitted = y @ basis
    sd = np.sqrt((y @ y - fitted @ fitted) / (len(y) - 3))
    return (fitted * np.sign(np.diag(triangle)))[1:] / sd


def best_degree(points):
    """The penalty of 2 stays the same at every scale."""
    gains = np.cumsum(np.insert(points**2 - 2, 0, 0, axis=1), axis=1)
    return DEGREES[gains.argmax(axis=1)]


def normal_model(rng, centres, scale):
    return rng.normal(centres, np.sqrt(scale))


if len(sys.argv) > 1:
    x, y = pd.read_csv(sys.argv[1]).to_numpy(float).T[-2:]
else:
    x = np.linspace(-1, 1, 100)
    y = x + 0.7 * x**2 + np.random.default_rng(1).normal(size=100)
point = coefficients(x, y)
result = region_test(
    point,
    estimator=best_degree,
    sampler=normal_model,
    vectorized=True,
    measures="bp,au,au2",
    seed=1,
)
print(f"Coefficients {point[0]:.4f} and {point[1]:.4f}.\n{result}")
