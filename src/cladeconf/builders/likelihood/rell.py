"""Replicate trees without a search: each takes the moves that its resampled sites favour.

This is RELL (Kishino, Miyata & Hasegawa 1990) over every combination of the moves around the best
tree, on the assumption that moves in separate regions add up.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.builders.likelihood.neighbourhood import Neighbourhood
from cladeconf.model.forest import Forest
from cladeconf.model.rearrangements import Move, best_combinations, combine
from cladeconf.resampling.problem import Sampler
from cladeconf.resampling.runner import Runner, block_sizes

# Fitting leaves differences this small between trees that the data cannot tell apart.
TIED = 0.02
PILOT_REPLICATES = 500
PILOT_SCALES = (1, 1, 3, 9)
MOST_ROUNDS = 6
MOVES_PER_TAXON = 10
MOST_VALUES = 2**28


class Rell:
    """Turns weights into trees."""

    def __init__(self, around: Neighbourhood) -> None:
        self.data, self.leads, self.table = around.data, around.leads, around.table()
        self.back, self.lengths = around.tree.back, around.tree.lengths
        self.batch_size = int(np.clip(2**21 // max(self.leads.shape), 8, 512))
        n_sites, n_taxa = self.data.alignment.n_sites, len(self.data.taxa)
        self.cost = 3e-11 * self.leads.size + 3e-9 * n_sites + 2e-7 * n_taxa

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        gains = weights.astype(np.float32) @ self.leads.T
        # Otherwise the best tree would win every tie, such as where a taxon has no data.
        gains += 2 * TIED * (rng.random(gains.shape, dtype=np.float32) - np.float32(0.5))
        chosen = best_combinations(self.table, gains, len(self.data.taxa))
        parents, lengths = combine(self.table, chosen, self.back, self.lengths)
        inner = lengths[:, len(self.data.taxa) :]
        inner[:] = self.data.without_empty(inner)
        return Forest(parents, lengths)

    def wins(self, sampler: Sampler, rng: np.random.Generator, job: tuple[float, int]) -> Ints:
        """Count how often replicates clearly favour each move."""
        gains = sampler.draw(rng, *job).astype(np.float32) @ self.leads.T
        gains -= (TIED * np.diff(self.table.starts)).astype(np.float32)
        counts: Ints = best_combinations(self.table, gains, len(self.data.taxa)).sum(axis=0)
        return counts


def explore(
    around: Neighbourhood, seeds: Iterable[frozenset[int]], sampler: Sampler, runner: Runner
) -> None:
    """Find the moves that replicates favour, by going on from those that pilot replicates take."""
    nearest = around.tree.interchanges()
    around.add(nearest, runner, "nearest trees")
    around.add_trees(seeds, runner, "visited trees")
    kept, n_taxa = set(around.moves), len(around.data.taxa)
    per_round = min(
        MOVES_PER_TAXON * max(n_taxa, 30), MOST_VALUES // MOST_ROUNDS // around.leads.shape[1]
    )
    for number in range(MOST_ROUNDS + 1):
        wins = _pilot(Rell(around), sampler, runner, f"pilot replicates {number + 1}")
        kept.update(around.moves[place] for place in np.flatnonzero(wins))
        known, new = set(around.moves), set[Move]()
        for place in np.argsort(-wins, kind="stable")[: np.count_nonzero(wins >= 1)]:
            if len(new) < per_round:
                new |= {*around.tree.interchanges(around.moves[place])} - known
        if not new or number == MOST_ROUNDS:
            break
        around.add(new, runner, f"further trees {number + 1}")
    around.keep([place for place, move in enumerate(around.moves) if move in kept])


def _pilot(rell: Rell, sampler: Sampler, runner: Runner, stage: str) -> Floats:
    """Return the wins of each move, of which those at a large scale count less."""
    sizes = block_sizes(PILOT_REPLICATES, rell.batch_size)
    jobs = [(sampler.realise(scale), size) for scale in PILOT_SCALES for size in sizes]
    counts = runner.map(stage, partial(rell.wins, sampler), jobs)
    wins: Floats = np.sum(
        [n / scale**2 for (scale, _), n in zip(jobs, counts, strict=True)], axis=0
    )
    return wins
