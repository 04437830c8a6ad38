"""DBP and DAU of an estimator that is known only by its answers. Experimental, and costly."""

from collections.abc import Collection
from functools import partial

import numpy as np

from cladeconf.arrays import Bools, Floats
from cladeconf.caveats import Caveat
from cladeconf.confidence import double
from cladeconf.confidence.boundary import FarSide, Survey, project, survey_far_sides
from cladeconf.confidence.double import INNER_SCALES
from cladeconf.confidence.estimates import Estimates
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.resampling.problem import Problem, Tally, enough_answers

OUTER_SHARE = 0.2
INNER_SHARE = 0.2048
N_BATCHES = 8
FIRST_DRAWS = 16
MIN_EXPECTED_HITS = 5


def nested_bootstrap(
    problem: Problem,
    inside: Bools,
    plain: Tally,
    measures: Collection[str],
    runner: Runner,
) -> dict[str, Estimates]:
    """Return DBP and DAU of each hypothesis's far side, or no value and the reason."""
    most = max(2048, round(plain.size * INNER_SHARE))
    far_share = np.abs(inside - plain.hits / plain.size)
    feasible = np.flatnonzero(np.minimum(far_share, 1 - far_share) * most >= MIN_EXPECTED_HITS)
    surveys = survey_far_sides(problem, inside, feasible, plain.size, runner)
    scales = INNER_SCALES if "dau" in measures else np.ones(1)
    prepare = partial(_prepare, scales, most, "dbp" in measures)
    prepared = dict(
        zip(surveys, runner.map(Stage.PROJECTING, prepare, list(surveys.values())), strict=True)
    )

    shares = np.full((len(inside), N_BATCHES, len(INNER_SCALES)), np.nan)
    jobs = [
        (surveys[hypothesis].side, null, usable)
        for hypothesis, (null, usable) in prepared.items()
        if null is not None
        for _ in range(N_BATCHES)
    ]
    work = partial(_batch, double.outer_replicates(plain.size, OUTER_SHARE, N_BATCHES), most)
    for number, values in enumerate(runner.map(Stage.DOUBLE, work, jobs)):
        side, _, usable = jobs[number]
        shares[side.hypothesis, number % N_BATCHES, np.isin(INNER_SCALES, usable)] = values

    rough = np.zeros(len(inside), dtype=bool)
    rough[[h for h, (null, usable) in prepared.items() if null is None and len(usable)]] = True
    results = {}
    for name, estimates in double.double_estimates(list(shares), N_BATCHES).items():
        lacking = np.isnan(shares[:, 0, double.CONTRASTS[name] != 0]).any(axis=1)
        for where, reason in ((lacking, Caveat.TOO_RARE), (rough, Caveat.TOO_ROUGH)):
            estimates = estimates.replaced(where, Estimates.missing(len(inside), reason))
        results[name] = estimates
    return results


def _prepare(
    scales: Floats, most: int, dbp_will_do: bool, rng: np.random.Generator, survey: Survey
) -> tuple[Floats | None, Floats]:
    """Return the null point, and the inner scales at which the far side is common enough."""
    hits, size = survey.side.count(rng, scales[0], 8 * most)
    if min(hits, size - hits) * most < MIN_EXPECTED_HITS * size or not enough_answers(
        size, 8 * most
    ):
        scales = np.ones(int(dbp_will_do))
    return (project(rng, survey) if len(scales) else None), scales


def _batch(
    n_outer: int, most: int, rng: np.random.Generator, job: tuple[FarSide, Floats, Floats]
) -> Floats:
    side, null, scales = job
    sampler = side.problem.sampler
    counts = np.array([side.count(rng, scale, 4 * most) for scale in scales])
    observed = np.tile(counts[:, 0] / np.maximum(counts[:, 1], 1), (2, 1))
    points = sampler.draw(rng, 1, n_outer, null)

    def inner_sums(undecided: Bools, start: int, stop: int) -> Floats:
        sums = np.zeros(undecided.shape)
        for row, scale in enumerate(scales):
            columns = np.flatnonzero(undecided[row])
            sums[row, columns] = side.shares_around(rng, scale, stop - start, points[columns])
        return np.array([sums, sums]) * (stop - start)

    excess, draws = double.compare_with_data(inner_sums, n_outer, observed, FIRST_DRAWS, most)
    # A count stands for the rates within half a hit of it.
    below: Floats = np.nanmean(np.clip(0.5 - excess * draws, 0, 1), axis=1)
    return below
