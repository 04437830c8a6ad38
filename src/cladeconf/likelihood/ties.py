"""Splits that the data leave open, because trees with and without them are equally likely.

A long branch can be one of them: where sequences have different genes, a whole *terrace* of trees
has the same likelihood at every site (Sanderson, McMahon & Steel 2011).
"""

import numpy as np

from cladeconf.arrays import Ints
from cladeconf.data.rearrangements import Move
from cladeconf.data.site_likelihoods import TIED_DIFFERENCE, TIED_SPREAD
from cladeconf.execution.runner import Runner
from cladeconf.likelihood.neighbourhood import Neighbourhood

# A tree that trails by fewer standard errors is the better one in many resamples.
PLAUSIBLE_ERRORS = 1.5
# The moves from which to go on, for each split that they are the first to remove.
ONWARD_MOVES = 3


def _plausible(around: Neighbourhood) -> Ints:
    """Return the moves that trail by little, the best first."""
    gains = around.gains
    order = np.argsort(-gains, kind="stable")
    return order[(gains > -TIED_DIFFERENCE - PLAUSIBLE_ERRORS * around.spreads)[order]]


def walk_plateaus(around: Neighbourhood, runner: Runner) -> None:
    """Go from NNI to NNI among the plausible trees, for as long as that removes further splits."""
    nearest, opened = around.tree.interchanges(), set[int]()
    while True:
        around.add(nearest, runner)
        opening: dict[int, list[Move]] = {}
        for place in _plausible(around):
            for split in around.moves[place].removed - opened:
                opening.setdefault(split, []).append(around.moves[place])
        if not opening:
            break
        opened.update(opening)
        onward = {move for moves in opening.values() for move in moves[:ONWARD_MOVES]}
        nearest = [further for move in onward for further in around.tree.interchanges(move)]


def undecided_splits(around: Neighbourhood) -> frozenset[int]:
    """Return the splits in which two plausible trees differ, though they tie at every site."""
    places, counts = _plausible(around), around.data.counts
    moves = [Move(frozenset(), frozenset()), *(around.moves[place] for place in places)]
    leads = np.vstack([np.zeros_like(counts), around.leads[places]])
    gains, found = leads @ counts, set[int]()
    for own, place in enumerate(places, start=1):
        # A tie across a branch of no length is no terrace: the replicates leave that branch out.
        if around.has_empty_branch(place):
            continue
        for other in np.flatnonzero(np.abs(gains - gains[own]) < TIED_DIFFERENCE):
            if (leads[other] - leads[own]) ** 2 @ counts < TIED_SPREAD**2:
                found |= moves[own].removed - moves[other].removed
                found |= moves[own].added - moves[other].added
    return frozenset(found)
