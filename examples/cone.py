"""Test whether the first of three normal means is the largest: a region with a corner.

Run as ``python examples/cone.py [OUT.png]``.
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from cladeconf.theory import SurfaceQuadrature

# The observed means (0, 1.5, 2.5) and (0, -2, 2.5), in the plane of their differences.
DATA = {"A": (1 / np.sqrt(2), np.sqrt(8 / 3)), "B": (4.5 / np.sqrt(2), 0.5 / np.sqrt(6))}
PRINTED = ("chi2", "normal", "distance", "bp", "efron", "au2", "au", "dbp", "dau")
STYLES = {
    "bp": {"color": "#000000", "linestyle": ":", "linewidth": 1.8},
    "au": {"color": "#E69F00", "linestyle": "-", "linewidth": 3.2},
    "dbp": {"color": "#009E73", "linestyle": "-.", "linewidth": 1.5},
    "dau": {"color": "#0072B2", "linestyle": "--", "linewidth": 1.5},
}


def h(u):
    return np.abs(u) / np.sqrt(3)


def draw(cone, path):
    figure = Figure(figsize=(10, 4), layout="constrained")
    plane, rates = figure.subplots(1, 2)
    u = np.linspace(-4, 4, 161)

    plane.fill_between(u, -h(u), -2, color="0.88", linewidth=0)
    plane.text(0, -1.2, "H", fontsize=14, ha="center")
    rates.axhline(5, color="0.6", linewidth=0.8)
    for method, style in STYLES.items():
        plane.plot(u, cone.contour(method, u), **style)
        rates.plot(u, 100 * cone.rejection_rate(method, u), label=method.upper(), **style)
    for name, offset in ("A", (-14, -4)), ("B", (6, 4)):
        plane.plot(*DATA[name], "ko", markersize=5, markerfacecolor="white")
        plane.annotate(name, DATA[name], offset, textcoords="offset points")

    plane.set(title="Contours of p = 0.05", xlabel="u", ylabel="v", xlim=(-4, 4), ylim=(-2, 2.5))
    rates.set(title="Rejection of a true mean on the boundary", xlim=(-4, 4), ylim=(3, 14))
    rates.set(xlabel="u of the mean", ylabel="percent rejected at level 0.05")
    rates.legend(frameon=False, handlelength=3.5)
    figure.savefig(path, dpi=100)


def main():
    cone = SurfaceQuadrature(h)
    print(f"{'method':<10}" + "".join(f"{name:>8}" for name in DATA))
    for method in PRINTED:
        p_values = cone.p_value(method, list(DATA.values()))
        print(f"{method:<10}" + "".join(f"{p:8.4f}" for p in p_values))
    if len(sys.argv) > 1:
        draw(cone, sys.argv[1])


if __name__ == "__main__":
    main()
