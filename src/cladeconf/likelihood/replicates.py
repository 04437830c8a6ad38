"""Real searches of resamples, each beside the tree that RELL gives it, from which it starts."""

from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.confidence.searched import Batch
from cladeconf.data.forest import Forest, split_counts
from cladeconf.data.topology import to_branches, to_forest_row
from cladeconf.execution.runner import Runner, block_sizes
from cladeconf.execution.stages import Stage
from cladeconf.likelihood.engine import Engine
from cladeconf.likelihood.rell import Rell
from cladeconf.likelihood.search import Search
from cladeconf.resampling.schemes import Scheme

SEARCHES_PER_BLOCK = 4
RELL_BLOCKS = (1000, 1000)


class Searched(NamedTuple):
    """The trees of some resamples: by a search, by RELL, and the first as binary trees."""

    trees: Forest
    starts: Forest
    topologies: list[frozenset[int]]


def search_block(
    search: Search, rell: Rell, scheme: Scheme, rng: np.random.Generator, count: int
) -> Searched:
    """Draw resamples and search them."""
    return searched(search, rell, rng, scheme.draw(rng, 1, count))


def searched(search: Search, rell: Rell, rng: np.random.Generator, weights: Floats) -> Searched:
    """Climb from RELL's tree for each row of weights."""
    data, around = search.data, rell.around
    chosen = rell.choose(rng, weights.astype(np.float32) @ around.leads.T)
    starts = rell.forest(chosen)
    parents, lengths, topologies = np.empty_like(starts.parents), np.zeros_like(starts.lengths), []
    for row, resample in enumerate(weights):
        engine = Engine(data, around.centre.estimate, resample)
        engine.set_tree(*around.tree_with(chosen[row]))
        engine.climb(search.constraints, thorough=OPT[0])
        if OPT[1]:
            engine = OPT[1](search, engine, rng, resample, rell)
        back, by_slot = engine.state.back, engine.state.lengths
        to_forest_row(back, by_slot, parents[row], lengths[row])
        topologies.append(frozenset(to_branches(back, by_slot)))
        if OPT[2] is not None:
            OPT[2].append(engine.fit())
    return Searched(data.forest(parents, lengths), starts, topologies)


OPT = [True, 0, None]


def search_batch(
    search: Search, rell: Rell, scheme: Scheme, count: int, runner: Runner
) -> tuple[Batch, list[frozenset[int]]]:
    """Search some resamples. Also return their binary trees, which are rivals for later ones."""
    sizes = block_sizes(count, SEARCHES_PER_BLOCK)
    blocks = list(runner.map(Stage.NEARBY, partial(search_block, search, rell, scheme), sizes))
    expected = sum(
        runner.map(Stage.PILOT, partial(_rell_counts, rell), RELL_BLOCKS), Counter[int]()
    )
    trees, starts = (Forest.joined([block[side] for block in blocks]) for side in (0, 1))
    batch = Batch(trees, starts, expected, sum(RELL_BLOCKS))
    return batch, [topology for block in blocks for topology in block.topologies]


def _rell_counts(rell: Rell, rng: np.random.Generator, count: int) -> Counter[int]:
    forest = rell.trees(rng, rell.pooled.draw(rng, count, [1])[0])
    return split_counts(forest, len(rell.data.taxa))
