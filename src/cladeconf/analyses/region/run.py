"""The problem of regions: does the true parameter lie in this one?"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cladeconf import options
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.settings import Plan
from cladeconf.analyses.measuring import Bootstrap, row_fields
from cladeconf.analyses.region.outline import outline
from cladeconf.analyses.region.problems import Estimator, Labels, NormalProblem, YesOrNo, as_label
from cladeconf.analyses.running import running
from cladeconf.arrays import Floats, covariance_factor, finite_array
from cladeconf.caveats import Alarm, Caveat
from cladeconf.confidence.estimates import Estimates
from cladeconf.confidence.projected import chi_square_test
from cladeconf.confidence.scaling_law import Law
from cladeconf.errors import InputError, name_some
from cladeconf.execution.runner import Progress, Runner
from cladeconf.execution.stages import Stage
from cladeconf.measures import Need, Use, defaults, needing
from cladeconf.regions import Indicator, Region
from cladeconf.regions.search import REACH
from cladeconf.resampling.problem import FAILED, Sampler
from cladeconf.resampling.samplers import Model, Parametric, Rows
from cladeconf.resampling.schemes import Scheme
from cladeconf.results.region import RegionResult
from cladeconf.results.rows import RegionRow

MAX_LABELS = 1000

Outcome = tuple[list[RegionRow], dict[str, Any], list[str], dict[str, Any]]
"""The rows, the description of the input, the notes and the diagnostics."""


def region_test(
    data: Any,
    region: Region | Callable[[Any], Any] | None = None,
    *,
    covariance: ArrayLike | None = None,
    estimator: Callable[..., Any] | None = None,
    sampler: Model | None = None,
    weighted: bool = False,
    vectorized: bool = False,
    measures: checks.Names | None = None,
    replicates: int | None = None,
    scales: options.Scales = "wide",
    fit: options.Fitting = "ml",
    au_terms: int = 3,
    acceleration: options.Acceleration = "groups",
    prior: float = 0.0,
    seed: int | None = None,
    threads: int | None = 1,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> RegionResult:
    """Say how far to trust that a parameter lies in a region, or that an estimator is right.

    Give either a ``region``, for one normal observation, or an ``estimator``. Every value is p(H):
    small rejects H, and near 1 supports it. The problem is that of Efron & Tibshirani (1998).

    Parameters
    ----------
    data
        With a region or a sampler, a vector of estimates. Otherwise an array or data frame whose
        rows are resampled.
    region
        One of `cladeconf.regions`. H is that the observation's mean lies in it.
    covariance
        Of the observation: a matrix, a vector of variances or one variance. By default 1.
    estimator
        Returns True or False (0.5 for a tie), and H is that it would say yes on the population.
        Or it returns a label, and each label seen is a hypothesis. It gets the resampled rows.
        Their number changes with the scale, so nothing in it may depend on that number.
    sampler
        For a parametric bootstrap: ``sampler(rng, centres, scale)`` returns, for each row of
        centres, the estimates from a sample 1 / scale times as large as the real one. The
        estimator then gets such a vector.
    weighted
        Call ``estimator(data, weights)``, with real weights that sum to the number of rows.
        ``bayes``, ``efron``, ``dbp`` and ``dau`` need this or a sampler.
    vectorized
        The estimator gets many replicates along a first axis, and returns an outcome for each.
    measures
        Any of ``bp bayes au au2 si efron dbp dau two_step``, and with a region also
        ``iterated distance chi2 normal``.
    replicates, scales, fit
        How many for each scale; the ``wide`` or ``narrow`` grid; and fitting by ``ml`` or ``wls``.
    seed, scheduler, progress
        The random seed, a cluster to use, and a callback; see `topology_test`.
    au_terms
        The number of terms with which ``au`` and ``si`` extrapolate.
    acceleration
        Efron's a, from three ``groups`` of replicates or, as first published, boundary ``points``.
    prior
        The Dirichlet prior of ``bayes``, for each distinct row.
    threads
        More than one only if your functions are thread-safe; None for all cores.

    Examples
    --------
    >>> result = cladeconf.region_test([4.5, 0], cladeconf.regions.Ball(radius=3), seed=1)
    >>> round(result.au, 1)
    0.1
    """
    if (region is None) == (estimator is None):
        raise InputError("Give either a region, for a normal observation, or an estimator.")
    chosen = checks.measure_list(measures, Use.REGION, defaults(Use.ESTIMATOR) if estimator else [])
    plan = Plan(chosen, replicates, scales, fit, acceleration, au_terms)
    if finite_array("prior", prior, 0) < 0 or (prior and not weighted):
        raise InputError("prior: give a number from 0 up, and weighted=True.")

    with running(seed, threads, progress, scheduler) as runner:
        if estimator is None:
            if sampler is not None or weighted:
                raise InputError("sampler and weighted go with an estimator, not with a region.")
            shape = _as_region(region, covariance, vectorized)
            outcome = _test_region(data, shape, covariance, plan, runner)
        else:
            _check_estimator_options(plan, covariance, sampler, weighted)
            source, arguments = _sampler_of(data, sampler, weighted, vectorized, prior, runner)
            outcome = _test_estimator(
                Estimator(estimator, arguments, vectorized), source, plan, runner
            )
    rows, described, notes, diagnostics = outcome
    settings = {**plan.describe(), "prior": float(prior), "seed": runner.seed}
    return RegionResult(
        settings=settings, input=described, hypotheses=rows, notes=notes, diagnostics=diagnostics
    )


def _as_region(region: Any, covariance: ArrayLike | None, vectorized: bool) -> Region:
    if isinstance(region, Region):
        return region
    if callable(region) and covariance is not None:
        return Indicator(region, vectorized=vectorized)
    raise InputError(
        "region: give one of cladeconf.regions. For a function of a normal observation's mean, "
        "use Indicator(function); for a function of resampled rows, use estimator=function."
    )


def _factor(covariance: ArrayLike | None, dimension: int) -> Floats:
    matrix = finite_array("covariance", 1 if covariance is None else covariance, 0, 1, 2)
    if matrix.shape != (dimension,) * matrix.ndim:
        raise InputError(f"covariance: the shape {matrix.shape} does not fit {dimension} values.")
    if matrix.ndim < 2:
        matrix = matrix * np.eye(dimension)
    factor = covariance_factor(matrix)
    spreads = np.sqrt(np.abs(np.diag(matrix)))
    if not factor.size or np.any(
        np.abs(factor @ factor.T - matrix) > 1e-6 * np.outer(spreads, spreads)
    ):
        raise InputError(
            "covariance: it must be symmetric and positive semi-definite, and not all zero. "
            "Check for rounding, or for a negative variance."
        )
    return factor


def _test_region(
    data: Any, region: Region, covariance: ArrayLike | None, plan: Plan, runner: Runner
) -> Outcome:
    point = np.atleast_1d(finite_array("data", data, 0, 1))
    factor = _factor(covariance, len(point))
    rank = factor.shape[1]
    inside = region.contains(point[None])
    standard = region.standardised(point, factor)
    # Testing the far side lets the chi-square test stand in where no replicate reaches it.
    problem = NormalProblem(~standard if inside[0] else standard, rank)
    bootstrap = Bootstrap(problem, np.zeros(1, dtype=bool), plan, runner)
    projection = bootstrap.projections[0]
    bootstrap.on_boundary = projection.distance < 1e-9
    if np.isinf(projection.distance):
        raise InputError(
            f"region: no point {'outside' if inside[0] else 'inside'} it was found, so it is "
            f"{'everything' if inside[0] else 'empty'}, or its boundary is out of reach: in a "
            f"direction of no variance, too thin to hit, or over {REACH} standard deviations away."
        )
    chi_square = chi_square_test([projection])
    ceiling = chi_square.noting(Caveat.CAPPED_BY_CHI2, True)
    found = {name: p.complemented(inside) for name, p in bootstrap.estimates(ceiling).items()}
    found["chi2"] = chi_square.replaced(inside, Estimates.of(np.ones(1)))
    [fields] = row_fields({name: found[name] for name in plan.measures})
    row = RegionRow(
        name="in the region",
        observed=bool(inside[0]),
        signed_distance=-projection.distance if inside[0] else projection.distance,
        projection=(point + factor @ projection.step).tolist(),
        **fields,
    )
    diagnostics = bootstrap.diagnostics(np.zeros(1, dtype=np.int64))
    if inside[0]:
        diagnostics = complemented(diagnostics)
    diagnostics["outline"] = outline(standard, point, factor, projection.step, bool(inside[0]))
    notes = [f"The covariance is singular: the data vary in {rank} of {len(point)} directions."]
    described = {"model": "normal", "n_items": len(point), "n_units": None, "point": point.tolist()}
    return [row], described, notes if rank < len(point) else [], diagnostics


def complemented(diagnostics: dict[str, Any]) -> dict[str, Any]:
    """Turn the diagnostics of one hypothesis into those of its complement."""
    counts = np.subtract(diagnostics["replicates"], diagnostics["counts"])
    for law in diagnostics["fits"][0]:
        n_linear = len(Law(law["model"]).powers)
        law["parameters"][:n_linear] = [-value for value in law["parameters"][:n_linear]]
    diagnostics["projections"][0]["distance"] *= -1
    return diagnostics | {"counts": counts.tolist()}


def _check_estimator_options(
    plan: Plan, covariance: ArrayLike | None, sampler: Model | None, weighted: bool
) -> None:
    if covariance is not None or (weighted and sampler is not None):
        raise InputError("covariance goes with a region, and weighted with rows, not a sampler.")
    needs = {"a normal observation and a region": needing(Need.NORMAL_MODEL, plan.measures)}
    if sampler is not None and "bayes" in plan.measures:
        needs["rows and weighted=True, not a sampler"] = ["bayes"]
    if sampler is None and not weighted:
        real = "an estimator(data, weights) that takes real weights, with weighted=True"
        needs[real] = needing(Need.REAL_WEIGHTS, plan.measures)
    for need, refused in needs.items():
        if refused:
            raise InputError(f"measures: for {name_some(refused)}, give {need}.")


def _sampler_of(
    data: Any, model: Model | None, weighted: bool, vectorized: bool, prior: float, runner: Runner
) -> tuple[Sampler, Callable[[Any], tuple[Any, ...]]]:
    """Return the sampler, and what turns its points into the estimator's arguments."""
    if model is not None:
        estimate = np.atleast_1d(finite_array("data", data, 0, 1))
        return Parametric(model, estimate, runner.rng(Stage.ESTIMATOR)), lambda points: (
            points.copy(),
        )
    is_frame = hasattr(data, "iloc")
    table = np.asarray(data)
    if table.ndim == 0 or len(table) < 2:
        raise InputError("data: give an array or a data frame with at least two rows.")
    if weighted:
        scheme = Scheme(np.ones(len(table), dtype=np.int64))
        if prior:
            keys = np.array([repr(row) for row in table.tolist()])
            _, pattern, copies = np.unique(keys, return_inverse=True, return_counts=True)
            scheme.prior = prior / copies[pattern]
        scheme.centre.flags.writeable = False
        return scheme, lambda weights: (data if is_frame else table, weights)
    if is_frame and not vectorized:
        return Rows(len(table)), lambda rows: (data.take(rows).reset_index(drop=True),)
    return Rows(len(table)), lambda rows: (table.take(rows, axis=0),)


def _test_estimator(estimator: Estimator, sampler: Sampler, plan: Plan, runner: Runner) -> Outcome:
    observed = as_label(estimator.on_data(sampler.centre))
    if isinstance(observed, bool | float):
        problem = YesOrNo(estimator, sampler)
        credit = problem.judge(runner.rng(Stage.ESTIMATOR, 1), sampler.centre[None])[0]
        bootstrap, names = Bootstrap(problem, credit > 0.5, plan, runner, credit == 0.5), ["yes"]
    else:
        first = Labels(estimator, sampler, [observed])
        bootstrap = Bootstrap(first, np.ones(1, dtype=bool), plan, runner)
        others = sorted({label for tally in bootstrap.tallies for label in tally.found}, key=str)
        others.sort(key=lambda label: -bootstrap.plain.found[label])
        if len(others) >= MAX_LABELS:
            raise InputError(
                f"The estimator returned {len(others) + 1:,} different labels, over the limit of "
                f"{MAX_LABELS:,}. Return a choice among fewer, not an estimate."
            )
        bootstrap.adopt(Labels(estimator, sampler, [observed, *others]), others)
        names = list(map(str, [observed, *others]))
    rows = [
        RegionRow(name=name, observed=bool(held), **row)
        for name, held, row in zip(
            names, bootstrap.inside, row_fields(bootstrap.estimates()), strict=True
        )
    ]
    notes = []
    if failed := bootstrap.events[FAILED]:
        notes.append(
            f"{Alarm.FAILED_REPLICATES} or returned NaN in {failed:,} of "
            f"{bootstrap.n_drawn:,} replicates, {plan.size - bootstrap.plain.size:,} of them "
            "at scale 1. They are left out, as is any scale at which over a tenth failed."
        )
    model = "parametric" if sampler.n_units is None else "rows"
    described = {
        "model": model,
        "n_items": len(rows),
        "n_units": sampler.n_units,
        "n_failed": failed,
    }
    return rows, described, notes, bootstrap.diagnostics(np.arange(len(rows)))
