"""A region with the methods' contours, and their rejection rates along its boundary."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from scipy import special

from cladeconf.arrays import Floats
from cladeconf.errors import InputError, name_some
from cladeconf.measures import heading
from cladeconf.present.figures import canvas
from cladeconf.present.figures.canvas import GREY, INK
from cladeconf.present.figures.key import Key, symbol
from cladeconf.present.figures.plane import Plane
from cladeconf.present.values import meanings
from cladeconf.results.region import RegionResult
from cladeconf.theory.methods import MAX_K

# The order gives each method the same line in every figure.
METHODS = ("au", "dau", "dbp", "bp", "au2", "efron", "distance", "normal", "chi2", "iterated")
STYLES: dict[str, dict[str, Any]] = {
    name: line | {"linewidth": 1.1} for name, line in zip(METHODS, canvas.LINES, strict=True)
}
REGION: dict[str, Any] = {"facecolor": "0.88", "edgecolor": GREY, "linewidth": 0.7}
DATA: dict[str, Any] = {"marker": "o", "markersize": 5, "color": INK, "linestyle": ""}
PROJECTION: dict[str, Any] = DATA | {"markerfacecolor": "white", "markeredgewidth": 0.8}
LEAST_VIEW, MOST_VIEW = 4.0, 7.0
SIDE = 300.0
NOT_SIMULATED = "The curves are computed, not simulated, and can differ a little from the table."


def plane_of(result: RegionResult) -> Plane | None:
    """Return the plane in which contours can be drawn, if the outline is the whole story."""
    outline, diagnostics = result.diagnostics.get("outline"), result.diagnostics
    if not outline or outline["rank"] > 2 or not _methods(result):
        return None
    plane, data = Plane(outline), np.array([outline["data"]])
    # A part of the region too thin for the outline would show as a BP unlike the simulated one.
    scale = diagnostics["scales"].index(1.0)
    size, bp = diagnostics["replicates"][scale], special.ndtr(-plane.at(plane.z("bp"), data))[0]
    error = abs(diagnostics["counts"][0][scale] / size - bp)
    return plane if error < 0.005 + 5 * np.sqrt((bp * (1 - bp) + 1 / size) / size) else None


def plot_region(
    result: RegionResult, ax: Axes | None, level: float, plane: Plane | None = None
) -> Figure:
    """Draw the region around the data, and where each method starts to reject it."""
    outline = result.diagnostics.get("outline")
    if not outline:
        raise InputError("This result has no outline: it needs a region that can be traced.")
    _check_level(level)
    plane, data = plane or plane_of(result), np.array(outline["data"])
    origin, units = np.array(outline["origin"] or [0, 0]), np.array(outline["units"] or [1, 1])
    view = float(np.clip(np.abs(data).max() + 1, LEAST_VIEW, MOST_VIEW))
    key = Key(
        {"The region": Patch(**REGION), "Data": symbol(**DATA), "Projection": symbol(**PROJECTION)}
    )
    if plane:
        key.remarks.append(f"Beyond its curve, a method rejects the region at {100 * level:g}%.")
        _explain_methods(key, result)
    elif outline["rank"] > 2:
        key.remarks.append(f"One slice of {outline['rank']} dimensions, so no contours are drawn.")
    if np.abs(data).max() > view:
        key.remarks.append(f"The data are {np.hypot(*data):.1f} standard deviations away.")
    ax = _axes(ax, key, SIDE)
    if outline["units"]:
        canvas.dress(ax, "First coordinate", "Second coordinate")
    else:
        along = "Along the boundary (standard deviations)" * (outline["rank"] > 1)
        canvas.dress(ax, along, "Out of the region (standard deviations)")
        ax.xaxis.set_visible(outline["rank"] > 1)

    rings = [origin + units * np.array([*ring, ring[0]]) for ring in outline["rings"]]
    shape = Path.make_compound_path(*(Path(ring, closed=True) for ring in rings))
    ax.add_artist(PathPatch(shape, **REGION))
    if plane:
        for method in _methods(result):
            lines = plane.contour(plane.z(method, result.settings["au_terms"]), level)
            curves = [origin + units * line for line in lines]
            ax.add_collection(LineCollection(curves, gid=method, **STYLES[method]))
    ends = origin + units * np.array([data, [0, 0]])
    ax.plot(*ends.T, color=INK, linewidth=0.6)
    ax.plot(*ends[1], **PROJECTION)
    ax.plot(*ends[0], **DATA)
    low, high = origin - view * units, origin + view * units
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), box_aspect=1, anchor="NW")
    return canvas.figure_of(ax)


def plot_rejection(
    result: RegionResult, ax: Axes | None, level: float, plane: Plane | None = None
) -> Figure:
    """Draw each method's chance of rejecting a mean on the boundary near the projection."""
    _check_level(level)
    if (plane := plane or plane_of(result)) is None:
        raise InputError(
            "Rejection rates need a region in one or two dimensions that can be traced, and one "
            f"of the measures {name_some(METHODS, 10)}."
        )
    key = Key({f"Unbiased: {100 * level:g}%": symbol(color=GREY, linewidth=0.6)})
    _explain_methods(key, result)
    ax = _axes(ax, key, 0.6 * SIDE)
    canvas.dress(
        ax,
        "The true mean: standard deviations along the boundary from the projection",
        f"Rejected at {100 * level:g}% (percent)",
    )
    places, means = plane.boundary_path(LEAST_VIEW)
    ax.axhline(100 * level, color=GREY, linewidth=0.6)
    highest = level
    for method in _methods(result):
        field = plane.z(method, result.settings["au_terms"])
        rates: Floats = plane.rejection_rate(field, level, means)
        ax.plot(places, 100 * rates, gid=method, **STYLES[method])
        highest = max(highest, rates.max())
    ax.set(xlim=(places[0], places[-1]), ylim=(0, 115 * highest))
    return canvas.figure_of(ax)


def _check_level(level: float) -> None:
    if not 0.001 <= level < 0.5:
        raise InputError(f"level: give one from 0.001 to under 0.5, not {level!r}.")


def _methods(result: RegionResult) -> list[str]:
    drawable = set(METHODS) - ({"au"} if result.settings["au_terms"] > MAX_K else set())
    return [name for name in result.settings["measures"] if name in drawable]


def _explain_methods(key: Key, result: RegionResult) -> None:
    methods = _methods(result)
    key.symbols |= {heading(name): symbol(**STYLES[name]) for name in methods}
    key.remarks += [meanings(methods), NOT_SIMULATED]
    if others := [heading(name) for name in result.settings["measures"] if name not in methods]:
        key.remarks.append(f"There is no curve for {', '.join(others)}.")


def _axes(ax: Axes | None, key: Key, height: float) -> Axes:
    top = canvas.MARGIN + key.height(SIDE + 30)
    [ax] = canvas.panels(ax, [SIDE], [height], left=54, right=40, top=top, bottom=36)
    width = canvas.size_of(ax)[0] + 30
    key.draw_above([ax], width)
    return ax
