"""Real searches of resamples, each beside the tree that RELL gives it."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cladeconf.confidence.searched import Batch
from cladeconf.data.forest import Forest, split_counts
from cladeconf.data.topology import to_branches, to_forest_row
from cladeconf.execution.runner import Runner, block_sizes
from cladeconf.execution.stages import Stage
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.engine import Engine
from cladeconf.likelihood.lengths import State
from cladeconf.likelihood.rell import Rell
from cladeconf.likelihood.search import ROUGH, Search
from cladeconf.resampling.schemes import Scheme

SEARCHES_PER_BLOCK = 4
RELL_BLOCKS = (1000, 1000)
TRIALS, GAIN_PER_SHAKE, MOST_SHAKES = 12, 1.5, 3


class Searched(NamedTuple):
    """The trees of some resamples: by a search, by RELL, and the first as binary trees."""

    trees: Forest
    starts: Forest
    topologies: list[frozenset[int]]


def needed_shakes(
    search: Search, best: Fit, scheme: Scheme, runner: Runner
) -> tuple[int, list[frozenset[int]]]:
    """Say how often each resample's tree is to be shaken. Also return the trees of the trials.

    A climb that stops short stays too near the data's tree, and so overrates its clades. How far
    it stops short shows in what one shake gains.
    """
    trials = runner.map(Stage.TRIALS, partial(_trial, search, best, scheme), range(TRIALS))
    gains, trees = zip(*trials, strict=True)
    return min(round(float(np.mean(gains)) / GAIN_PER_SHAKE), MOST_SHAKES), list(trees)


def _trial(
    search: Search, best: Fit, scheme: Scheme, rng: np.random.Generator, _: int
) -> tuple[float, frozenset[int]]:
    engine = search.engine_at(best, scheme.draw(rng, 1, 1)[0])
    climbed = search.climbed(engine, tolerance=ROUGH)
    shaken = search.improved(rng, engine, climbed, shakes=1)
    return shaken.lnl - climbed.lnl, shaken.topology


def search_batch(
    search: Search, rell: Rell, scheme: Scheme, count: int, shakes: int, runner: Runner
) -> tuple[Batch, list[frozenset[int]]]:
    """Search some resamples. Also return their binary trees, which are rivals for later ones."""
    work = partial(_search_block, search, rell, scheme, shakes)
    blocks = list(runner.map(Stage.NEARBY, work, block_sizes(count, SEARCHES_PER_BLOCK)))
    expected = sum(
        runner.map(Stage.PILOT, partial(_rell_counts, rell), RELL_BLOCKS), Counter[int]()
    )
    trees = Forest.joined([block.trees for block in blocks])
    starts = Forest.joined([block.starts for block in blocks])
    batch = Batch(trees, starts, expected, sum(RELL_BLOCKS))
    return batch, [topology for block in blocks for topology in block.topologies]


def _search_block(
    search: Search, rell: Rell, scheme: Scheme, shakes: int, rng: np.random.Generator, count: int
) -> Searched:
    around, weights, trees, topologies = rell.around, scheme.draw(rng, 1, count), [], []
    chosen = rell.choose(rng, weights.astype(np.float32) @ around.leads.T)
    for resample, moves in zip(weights, chosen, strict=True):
        if shakes:
            engine = search.replicate(rng, around.centre, resample, shakes, refit=False)
        else:
            engine = Engine(search.data, around.centre.estimate, resample)
            engine.set_tree(*around.tree_with(moves))
            engine.climb(search.constraint.keys, thorough=True)
        topologies.append(frozenset(to_branches(engine.state.back, engine.state.lengths)))
        trees.append(engine.state)
    return Searched(forest_of(search.data, trees), rell.forest(chosen), topologies)


def forest_of(data: ModelledAlignment, trees: Sequence[State]) -> Forest:
    """Return the trees of some engines as a forest."""
    shape = (len(trees), 2 * len(data.taxa) - 2)
    parents, lengths = np.empty(shape, dtype=np.int32), np.zeros(shape)
    for row, tree in enumerate(trees):
        to_forest_row(tree.back, tree.lengths, parents[row], lengths[row])
    return data.forest(parents, lengths)


def _rell_counts(rell: Rell, rng: np.random.Generator, count: int) -> Counter[int]:
    forest = rell.trees(rng, rell.pooled.draw(rng, count, [1])[0])
    return split_counts(forest, len(rell.data.taxa))
