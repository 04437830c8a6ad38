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
from cladeconf.likelihood.model_fitting import fit_model
from cladeconf.likelihood.search import FINAL, FINE, FIRST_LENGTH, ROUGH

BLOCK_SECONDS = 0.4
PASSES_PER_FIT = 50
# The lengths of a poor tree can have several optima if one is this long and another is 0.
SATURATING = 1.0
RANDOM_STARTS = 3
RANKING, TOLERANCE = 5.0, 0.005

Work = Callable[[Engine, Fit, Any], Any]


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
    leaves = {data.taxa.split(1 << leaf) for leaf in range(len(data.taxa))}
    complete = [topology | leaves for topology in topologies]
    distinct = sorted(set(complete), key=sorted)
    size = max(1, int(BLOCK_SECONDS / (PASSES_PER_FIT * data.cost)))

    def fit_all(stage: Stage, work: Work, items: Sequence[Any], like: Fit) -> list[Any]:
        fitted = runner.map(stage, partial(_fit_block, data, like, work), blocks_of(items, size))
        return [each for block in fitted for each in block]

    if start is None:
        engine = Engine(data, data.parameters.start)
        engine.set_branches(dict.fromkeys(distinct[0], FIRST_LENGTH))
        fit_model(engine, ROUGH)
        start = engine.fit()
        del engine  # The memory check allows for one on each thread.
    fits: list[Fit] = fit_all(Stage.RANKING, _rough, distinct, start)
    leaders: list[frozenset[int]] = []
    best = max(fits, key=lambda fit: fit.lnl)
    while best.topology not in leaders:
        leaders.append(best.topology)
        leader, _ = _with_own_model(Engine(data, best.values), best, best)
        fitted = fit_all(
            Stage.FITTING, _with_own_model if refit else _with_shared_model, fits, leader
        )
        fits = [fit for fit, _ in fitted]
        top = max(fits, key=lambda fit: fit.lnl)
        best = top if top.lnl > leader.lnl + FINE and not refit else leader
    by_topology = dict(zip(distinct, fitted, strict=True))
    return [by_topology[topology] for topology in complete]


def _fit_block(
    data: ModelledAlignment, like: Fit, work: Work, _: np.random.Generator, items: Sequence[Any]
) -> list[Any]:
    engine = Engine(data, like.values)
    return [work(engine, like, item) for item in items]


def _rough(engine: Engine, like: Fit, topology: frozenset[int]) -> Fit:
    """Find the optimum of a tree's lengths, though not exactly. ``like`` is another tree."""
    splits, rng = sorted(topology), np.random.default_rng(0)

    def from_lengths(lengths: Iterable[float], tolerance: float) -> Fit:
        engine.set_branches(dict(zip(splits, lengths, strict=True)))
        engine.smooth(tolerance)
        return engine.fit()

    fit = from_lengths((like.branches.get(split, FIRST_LENGTH) for split in splits), RANKING)
    own = np.array([fit.branches[split] for split in topology - like.topology])
    if max(fit.branches.values()) < SATURATING or engine.data.without_empty(own).all():
        return fit
    starts = [[FIRST_LENGTH] * len(splits), *rng.exponential(0.2, (RANDOM_STARTS, len(splits)))]
    fits = (
        from_lengths(start, 10 * FINE) for start in [map(fit.branches.__getitem__, splits), *starts]
    )
    return max(fits, key=lambda each: each.lnl)


def _with_shared_model(engine: Engine, like: Fit, fit: Fit) -> tuple[Fit, Floats]:
    engine.set_branches(fit.branches)
    engine.smooth(TOLERANCE)
    return engine.fit(), engine.sites()


def _with_own_model(engine: Engine, like: Fit, fit: Fit) -> tuple[Fit, Floats]:
    engine.set_values(like.values)
    engine.set_branches(fit.branches)
    fit_model(engine, FINAL)
    return engine.fit(), engine.sites()
