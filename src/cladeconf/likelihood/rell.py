"""Replicate trees without a search: each takes the moves that its resampled sites favour.

This is RELL (Kishino, Miyata & Hasegawa 1990) over every combination of the moves around the best
tree, on the assumption that moves in separate regions add up.
"""

from collections.abc import Iterable
from copy import copy
from functools import partial

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.data.forest import Forest
from cladeconf.data.rearrangements import Move, best_combinations, combine
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.likelihood.neighbourhood import Neighbourhood
from cladeconf.likelihood.ties import walk_plateaus
from cladeconf.resampling.pools import PooledSums
from cladeconf.resampling.schemes import Scheme

# Fitting leaves differences this small between trees that the data cannot tell apart.
TIED = 0.02
# Smaller resamples have their trees too far from the data's own for a list of moves to hold them.
LARGEST_SCALE = 2.1
PILOT_SCALES, PILOT_REPLICATES = (1, 2), 500
# The wins in a pilot that make it worth trying the moves beside one.
PROMISING = 3
MOST_ROUNDS = 4
MOVES_PER_TAXON = 8
# Each move takes a number for each site, and for each row of the pools and of a block's sums.
MOST_VALUES, POOL_ROWS = 2**28, 20_000


class Rell:
    """Turns the gain of each move, in each replicate, into trees."""

    def __init__(self, around: Neighbourhood, scheme: Scheme) -> None:
        self.around, self.table = copy(around), around.table()
        self.data, self.leads = around.data, around.leads
        self.pooled = PooledSums.of_patterns(scheme, self.leads.T)
        self.memory = 4 * POOL_ROWS * len(self.leads)

    def choose(self, rng: np.random.Generator, gains: Floats) -> Bools:
        """Say which moves each replicate makes."""
        # Otherwise the best tree would win every tie, such as where a taxon has no data.
        noise = 2 * TIED * (rng.random(gains.shape, dtype=np.float32) - np.float32(0.5))
        return best_combinations(self.table, gains + noise, len(self.data.taxa))

    def forest(self, chosen: Bools) -> Forest:
        """Return the trees after each row's moves."""
        tree = self.around.tree
        return self.data.forest(*combine(self.table, chosen, tree.back, tree.lengths))

    def trees(self, rng: np.random.Generator, gains: Floats) -> Forest:
        return self.forest(self.choose(rng, gains))

    def pilot(self, rng: np.random.Generator) -> Bools:
        """Say which moves each of some trial replicates clearly favours."""
        gains = np.concatenate(self.pooled.draw(rng, PILOT_REPLICATES, PILOT_SCALES))
        gains -= (TIED * np.diff(self.table.starts)).astype(np.float32)
        return best_combinations(self.table, gains, len(self.data.taxa))


def explore(
    around: Neighbourhood,
    trees: Iterable[frozenset[int]],
    scheme: Scheme,
    runner: Runner,
    rounds: int = MOST_ROUNDS,
) -> None:
    """Add the moves to some trees, and for some rounds those beside the ones that resamples favour.

    Of the latter, only those that win in a pilot are kept.
    """
    walk_plateaus(around, runner)
    around.add_trees(trees, runner)
    kept, extended, data = set(around.moves), set[Move](), around.data
    per_round = min(
        MOVES_PER_TAXON * max(len(data.taxa), 30),
        MOST_VALUES // (MOST_ROUNDS * (data.alignment.n_sites + POOL_ROWS)),
    )
    for number in range(1, rounds + 2):
        pilots = partial(_wins, Rell(around, scheme))
        wins = np.sum(
            [*runner.within(Stage.ROUND, number).map(Stage.PILOT, pilots, range(2))], axis=0
        )
        kept.update(around.moves[place] for place in np.flatnonzero(wins))
        known, new = set(around.moves), set[Move]()
        for place in np.argsort(-wins, kind="stable")[: np.count_nonzero(wins >= PROMISING)]:
            move = around.moves[place]
            if move not in extended and len(new) < per_round and number <= rounds:
                extended.add(move)
                new |= {*around.tree.interchanges(move)} - known
        if not new:
            break
        around.add(new, runner)
    around.keep([place for place, move in enumerate(around.moves) if move in kept])


def _wins(rell: Rell, rng: np.random.Generator, _: int) -> Ints:
    wins: Ints = rell.pilot(rng).sum(axis=0)
    return wins
