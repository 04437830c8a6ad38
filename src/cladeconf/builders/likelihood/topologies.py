"""Fits given topologies, and returns the log-likelihood of each pattern."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.builders.likelihood.data import Data, Fit
from cladeconf.builders.likelihood.engine import Engine
from cladeconf.builders.likelihood.model_fitting import fit_model
from cladeconf.builders.likelihood.search import FINAL, FINE, FIRST_LENGTH, ROUGH
from cladeconf.model.topology import Branches
from cladeconf.resampling.runner import Runner

BLOCK_SECONDS = 0.05
PASSES_PER_FIT = 50
# The lengths of a poor tree can have several optima if one is this long and another is 0.
SATURATING = 1.0
RANDOM_STARTS = 3


def fit_topologies(
    data: Data,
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
    blocks = [distinct[at : at + size] for at in range(0, len(distinct), size)]

    def fit_all(
        like: Fit, tolerance: float, with_model: bool, stage: str
    ) -> list[tuple[Fit, Floats]]:
        fitted = runner.map(stage, partial(_fit_block, data, like, tolerance, with_model), blocks)
        return [each for block in fitted for each in block]

    def with_own_model(like: Fit, topology: frozenset[int], tolerance: float) -> Fit:
        return _fit(Engine(data, like.values), like, topology, tolerance, with_model=True)[0]

    if start is None:
        start = with_own_model(Fit({}, data.parameters.start, 0.0), distinct[0], ROUGH)
        start = _best(fit_all(start, ROUGH, False, "ranking the trees"))
    leaders: list[frozenset[int]] = []
    while start.topology not in leaders:
        leaders.append(start.topology)
        leader = with_own_model(start, start.topology, FINAL)
        fits = fit_all(leader, FINAL, refit, f"fitting the trees, pass {len(leaders)}")
        best = _best(fits)
        start = best if best.lnl > leader.lnl + 20 * FINAL and not refit else leader
    by_topology = dict(zip(distinct, fits, strict=True))
    return [by_topology[topology] for topology in complete]


def _best(fits: Sequence[tuple[Fit, Floats]]) -> Fit:
    return max((fit for fit, _ in fits), key=lambda fit: fit.lnl)


def _fit(
    engine: Engine, like: Fit, topology: frozenset[int], tolerance: float, *, with_model: bool
) -> tuple[Fit, Floats]:
    if engine.values is not like.values:
        engine.set_values(like.values)
    fit = _from_lengths(engine, dict.fromkeys(topology, FIRST_LENGTH), tolerance)
    own = np.array([fit.branches[split] for split in topology - like.topology])
    if max(fit.branches.values()) > SATURATING and not engine.data.without_empty(own).all():
        splits, rng = sorted(topology), np.random.default_rng(0)
        starts = [[like.branches.get(split, FIRST_LENGTH) for split in splits]]
        starts += rng.exponential(0.2, (RANDOM_STARTS, len(splits))).tolist()
        others = (
            _from_lengths(engine, dict(zip(splits, s, strict=True)), tolerance) for s in starts
        )
        engine.set_branches(max(fit, *others, key=lambda each: each.lnl).branches)
    if with_model:
        fit_model(engine, tolerance)
    else:
        engine.smooth(tolerance)
    return engine.fit(), engine.sites()


def _from_lengths(engine: Engine, branches: Branches, tolerance: float) -> Fit:
    engine.set_branches(branches)
    engine.smooth(max(tolerance, FINE))
    return engine.fit()


def _fit_block(
    data: Data,
    like: Fit,
    tolerance: float,
    with_model: bool,
    _: np.random.Generator,
    topologies: Sequence[frozenset[int]],
) -> list[tuple[Fit, Floats]]:
    engine = Engine(data, like.values)
    return [_fit(engine, like, each, tolerance, with_model=with_model) for each in topologies]
