"""Fits given topologies, and returns the log-likelihood of each pattern."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.execution.runner import Runner, blocks_of
from cladeconf.execution.stages import Stage
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.engine import Engine
from cladeconf.likelihood.memory import for_fits, for_searches, searching_bytes
from cladeconf.likelihood.model_fitting import FIRST_LENGTH, Fitter
from cladeconf.likelihood.search import FINAL, FINE, ROUGH

BLOCK_SECONDS = 0.4
# The site likelihoods are held by pattern and by site, and again in single precision.
BYTES_PER_VALUE = 24
PASSES_PER_FIT = 30
# The lengths of a poor tree can have several optima if one is this long and another is 0.
SATURATING = 1.0
RANDOM_STARTS = 3
RANKING, TOLERANCE = 5.0, 0.005
# Far from the optimum, fitting one branch at a time is twice as quick, but keeps every message.
ENGINE_BYTES, RANKING_PER_TAXON = 3e8, 1.0

Work = Callable[[Fitter, Fit, Fit], tuple[Fit, Floats]]


def fit_topologies(
    data: ModelledAlignment,
    topologies: Sequence[frozenset[int]],
    runner: Runner,
    *,
    refit: bool,
    start: Fit | None = None,
) -> list[tuple[Fit, Floats]]:
    """Return each tree's fit, and the log-likelihood of each pattern.

    Unless ``refit``, the trees share the parameters of the best one. They are fitted in an order
    of their own, so that a tree's place in the list cannot change any number.
    """
    complete = [topology | data.taxa.leaf_splits for topology in topologies]
    distinct = sorted(set(complete), key=sorted)
    size = max(1, int(BLOCK_SECONDS / (PASSES_PER_FIT * data.cost)))

    by_branch = len(distinct) > 1 and searching_bytes(data) < ENGINE_BYTES
    for_values = BYTES_PER_VALUE * len(topologies) * data.alignment.n_sites
    runner = (for_searches if by_branch else for_fits)(data, runner, for_values)

    def fit_all(stage: Stage, work: Callable[..., list[Any]], items: Sequence[Any]) -> list[Any]:
        return [each for block in runner.map(stage, work, blocks_of(items, size)) for each in block]

    with runner.side_by_side() as mapper:
        start = start or Fitter(data, mapper=mapper).afresh(distinct[0], ROUGH)
    fits: list[Fit] = fit_all(Stage.RANKING, partial(_rank_block, data, start, by_branch), distinct)
    leaders: list[frozenset[int]] = []
    best = max(fits, key=lambda fit: fit.lnl)
    while best.topology not in leaders:
        leaders.append(best.topology)
        with runner.side_by_side() as mapper:
            leader = Fitter(data, mapper=mapper).model(best.branches, best.estimate.values, FINAL)
        work = _with_own_model if refit else _with_shared_model
        fitted = fit_all(Stage.FITTING, partial(_fit_block, data, leader, work), fits)
        fits = [fit for fit, _ in fitted]
        top = max(fits, key=lambda fit: fit.lnl)
        own = next(fit for fit in fits if fit.topology == leader.topology)
        best = top if top.lnl > own.lnl + FINE and not refit else own
    by_topology = dict(zip(distinct, fitted, strict=True))
    return [by_topology[topology] for topology in complete]


def _fit_block(
    data: ModelledAlignment, like: Fit, work: Work, _: np.random.Generator, fits: Sequence[Fit]
) -> list[tuple[Fit, Floats]]:
    fitter = Fitter(data)
    return [work(fitter, like, fit) for fit in fits]


def _rank_block(
    data: ModelledAlignment,
    like: Fit,
    by_branch: bool,
    _: np.random.Generator,
    topologies: Sequence[frozenset[int]],
) -> list[Fit]:
    fitter, engine = Fitter(data), Engine(data, like.estimate) if by_branch else None
    return [_rough(fitter, engine, like, topology) for topology in topologies]


def _rough(fitter: Fitter, engine: Engine | None, like: Fit, topology: frozenset[int]) -> Fit:
    """Find the optimum of a tree's lengths, though not exactly. ``like`` is another tree."""
    splits, rng = sorted(topology), np.random.default_rng(0)

    def from_lengths(lengths: Iterable[float], tolerance: float) -> Fit:
        return fitter.lengths(dict(zip(splits, lengths, strict=True)), like.estimate, tolerance)

    first, n_taxa = {s: like.branches.get(s, FIRST_LENGTH) for s in splits}, len(fitter.data.taxa)
    if engine and len(splits) == 2 * n_taxa - 3:
        engine.set_branches(first)
        engine.smooth(RANKING_PER_TAXON * n_taxa)
        fit = engine.fit()
    else:
        fit = from_lengths(first.values(), RANKING)
    own = np.array([fit.branches[split] for split in topology - like.topology])
    if max(fit.branches.values()) < SATURATING or fitter.data.without_empty(own, fit.length).all():
        return fit
    starts = [[FIRST_LENGTH] * len(splits), *rng.exponential(0.2, (RANDOM_STARTS, len(splits)))]
    fits = (
        from_lengths(start, 10 * FINE) for start in [map(fit.branches.__getitem__, splits), *starts]
    )
    return max(fits, key=lambda each: each.lnl)


def _with_shared_model(fitter: Fitter, like: Fit, fit: Fit) -> tuple[Fit, Floats]:
    start = like if fit.topology == like.topology else fit
    return fitter.exact(fitter.lengths(start.branches, like.estimate, TOLERANCE))


def _with_own_model(fitter: Fitter, like: Fit, fit: Fit) -> tuple[Fit, Floats]:
    return fitter.exact(fitter.model(fit.branches, like.estimate.values, FINAL))
