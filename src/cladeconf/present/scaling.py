"""The numbers of a scaling-law plot, which the figure and the report both draw."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from cladeconf.confidence.probit import Counts
from cladeconf.confidence.scaling_law import Law
from cladeconf.measures import heading
from cladeconf.options import DEFAULT_LEVEL
from cladeconf.present.values import format_p
from cladeconf.results.base import Result
from cladeconf.results.rows import CladeRow, ConstraintRow, GroupRow, Hypothesis
from cladeconf.results.support import AU_MEASURES, TreeResult
from cladeconf.results.topology import TopologyResult

ERRORS = 2
# A bound from above on p is one from below on psi.
BOUND_ON_PSI = {"estimate": "estimate", "upper": "lower", "lower": "upper"}

Points = list[list[float]]


@dataclass(frozen=True)
class Curve:
    """A fitted law: psi over the scales, and its Taylor series from 1 down to -1."""

    name: str
    weight: float
    goodness: float
    fitted: Points
    extrapolated: Points


@dataclass(frozen=True)
class Scaling:
    """What a hypothesis's AU or SI rests on.

    Attributes
    ----------
    observed
        The scale, psi and half the error bar, for each scale with both hits and misses.
    n_empty
        The other scales, at which psi is infinite.
    reported
        AU or SI as it is printed, or "" if there is none.
    psi, status
        AU on the axis of psi, and whether that is an ``estimate`` or an ``upper`` or ``lower``
        bound of psi. Only for an estimate are the curves extrapolated. SI comes from psi at both
        0 and -1, and so has no place on that axis.
    """

    observed: Points
    n_empty: int
    curves: list[Curve]
    reported: str = ""
    psi: float | None = None
    status: str = "none"


def fitted_measure(result: Result, row: Hypothesis) -> str | None:
    """Return the measure that is shown for a row from extrapolating psi: AU if it is, or SI."""
    if not isinstance(result, TreeResult):
        return next((name for name in AU_MEASURES if name in row), None)
    return next((name for name in (*AU_MEASURES, "si") if name in result.measures_shown(row)), None)


def scaling_of(result: Result, place: int, row: Hypothesis, n_points: int = 40) -> Scaling | None:
    """Return the scaling law of the row at a place in `Result.hypothesis_rows`, if it has one."""
    diagnostics = result.diagnostics
    if len(diagnostics["scales"]) < 2 or diagnostics["counts"][place] is None:
        return None
    scales = np.array(diagnostics["scales"])
    counts = Counts(np.array(diagnostics["counts"][place]), np.array(diagnostics["replicates"]))
    z, seen = counts.observed_z(), counts.informative
    errors = ERRORS * np.sqrt(scales / counts.information(z))
    observed = np.column_stack([scales, np.sqrt(scales) * z, errors])[seen].tolist()

    measure = fitted_measure(result, row)
    status = BOUND_ON_PSI.get(row[f"{measure}_status"], "none") if measure else "none"
    n_terms = 2 if measure == "au2" else result.settings["au_terms"]
    grid = np.linspace(np.sqrt(scales.min()), np.sqrt(scales.max()), n_points) ** 2
    beyond = np.linspace(1, -1, n_points // 2)
    curves = []
    for fit in diagnostics["fits"][place]:
        law, parameters = Law(fit["model"]), np.array(fit["parameters"])
        # The series is a polynomial, so as many values as it has terms give all the others.
        knots = np.linspace(-1, 1, max(n_terms, 2))
        values = [law.extrapolate(parameters, n_terms, scale) for scale in knots]
        series = np.vander(beyond, len(knots)) @ np.linalg.solve(np.vander(knots), values)
        fitted = np.column_stack([grid, law.psi(parameters, grid)]).tolist()
        extrapolated = np.column_stack([beyond, series]).tolist() if status == "estimate" else []
        curves.append(Curve(law.name, fit["weight"], fit["goodness"], fitted, extrapolated))
    if measure is None or status == "none":
        return Scaling(observed, int(np.sum(~seen)), curves)
    psi = (
        None if measure == "si" else -float(special.ndtri(np.clip(row[measure], 1e-15, 1 - 1e-15)))
    )
    reported = f"{heading(measure)} {format_p(row.value(measure))}"
    return Scaling(observed, int(np.sum(~seen)), curves, reported, psi, status)


def closest_call(result: Result) -> int | None:
    """Return the place of the fitted row whose AU or SI is nearest to deciding otherwise."""
    rows, level = result.hypothesis_rows, result.settings.get("level", DEFAULT_LEVEL)
    only_clades = isinstance(result, TopologyResult) and result.trees_are_searched
    margins = {}
    for place, fits in enumerate(result.diagnostics.get("fits", ())):
        row = rows[place]
        measure, is_clade = fitted_measure(result, row), isinstance(row, GroupRow | ConstraintRow)
        if fits and measure and row[measure] is not None and (is_clade or not only_clades):
            # A tree is there to be rejected, a tree's clade to be supported, a test's for either.
            critical = [1 - level] if is_clade else []
            critical += [] if isinstance(row, CladeRow) else [level]
            margin = np.abs(special.ndtri(row[measure]) - special.ndtri(critical)).min()
            margins[place] = (row[f"{measure}_status"] != "estimate", margin)
    return min(margins, key=margins.__getitem__, default=None)
