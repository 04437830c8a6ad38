"""The SH-like approximate likelihood ratio test of each branch (Guindon et al. 2010)."""

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import Estimates, proportion
from cladeconf.execution.runner import Runner, block_sizes, blocks_of
from cladeconf.execution.stages import Stage
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.neighbourhood import Neighbourhood
from cladeconf.resampling.pools import PooledSums
from cladeconf.resampling.schemes import Scheme

# A lead must exceed a replicate's by this much, as in IQ-TREE, so that a tie gets no support.
MARGIN = 0.05
# An NNI's five branches are fitted once each, as in IQ-TREE. More would lower only weak values.
ROUNDS = 1
BRANCHES_AT_ONCE = 128


def alrt(
    data: ModelledAlignment,
    fit: Fit,
    scheme: Scheme,
    splits: Sequence[int],
    size: int,
    runner: Runner,
) -> Estimates:
    """Return how often a branch's lead over its two NNIs exceeds what chance gives among ties."""
    hits = dict.fromkeys((split for split in splits if split in fit.branches), 0)
    blank, inflation = Neighbourhood(data, fit, rounds=ROUNDS), 1.0
    moves = sorted(
        (m for m in blank.tree.interchanges() if m.removed <= hits.keys()),
        key=lambda m: min(m.removed),
    )
    for number, some in enumerate(blocks_of(moves, 2 * BRANCHES_AT_ONCE)):
        own, around = runner.within(Stage.ALRT, number), copy(blank)
        around.add(some, own)
        # The two moves of a branch follow each other.
        pooled = PooledSums.of_patterns(scheme, around.leads.T)
        blocks = block_sizes(size, pooled.block_size(size))
        counts = sum(own.map(Stage.RESAMPLING, partial(_hits, pooled, around.gains), blocks))
        hits |= zip(
            (min(move.removed) for move in around.moves[::2]), np.ravel(counts), strict=True
        )
        inflation = pooled.variance_inflation
    found = proportion(np.array([hits.get(split, 0) for split in splits]), size, inflation)
    absent = np.array([split not in hits for split in splits])
    return found.replaced(absent, Estimates.missing(len(splits), Caveat.NO_BRANCH))


def _hits(pooled: PooledSums, gains: Floats, rng: np.random.Generator, count: int) -> Ints:
    centred = pooled.draw(rng, count, [1])[0] - gains
    first, second = centred[:, ::2], centred[:, 1::2]
    high, low = np.maximum(first, second), np.minimum(first, second)
    # The tree itself is at 0.
    lead = np.maximum(high, 0) - np.maximum(low, np.minimum(high, 0))
    hits: Ints = np.sum(-gains.reshape(-1, 2).max(axis=1) > lead + MARGIN, axis=0)
    return hits
