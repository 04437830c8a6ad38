"""Hill climbing by lazy SPR (Stamatakis et al. 2005), of which the shortest moves are the NNIs."""

import math

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.data.topology import Constraints, n_leaves, obeys, other_slots, prune, regraft, walk
from cladeconf.jit import kernel, step, widened
from cladeconf.likelihood.lengths import (
    MAX_LENGTH,
    MIN_LENGTH,
    State,
    evaluate,
    newton_step,
    row_of,
    set_tree,
    smooth,
)
from cladeconf.likelihood.pruning import Partials, join, profile

RADIUS = 12
SPARE_ROWS = RADIUS + 1
LEAST_GAIN = 0.01
# A move that is this near after one round of fitting may yet win, and is fitted further.
CLOSE = 2.0


@step
def _move(state: State, node: int, target: int, back: Ints, lengths: Floats) -> int:
    """Write the tree that has a subtree moved into the middle of a branch. Return the gap."""
    for slot in range(len(back)):
        back[slot], lengths[slot] = state.back[slot], state.lengths[slot]
    first, second = other_slots(node, n_leaves(back))
    gap = prune(back, node)
    lengths[gap] = lengths[back[gap]] = min(lengths[first] + lengths[second], MAX_LENGTH)
    half = max(lengths[target] / 2, MIN_LENGTH)
    regraft(back, node, target)
    lengths[first] = lengths[second] = lengths[back[first]] = lengths[back[second]] = half
    return gap


@kernel
def _best_target(
    p: Partials, state: State, node: int, floor: float, constraints: Constraints
) -> tuple[int, float]:
    """Return the best other branch for a subtree, by scores for which no branch is fitted.

    All nodes must face ``node``. The walk goes outward for as long as the scores rise or stay above
    a floor.
    """
    back, lengths, n = state.back, state.lengths, p.n_leaves
    spare, subtree, stem = 2 * n - 2, row_of(back[node], n), lengths[node]
    ends = other_slots(node, n)
    pending = [(widened(back[end]), 0, -math.inf) for end in ends]
    best, best_score = -1, -math.inf
    while pending:
        slot, depth, last_score = pending.pop()
        if depth:
            inward = state.facing[row_of(back[slot], n)]
            first, second = other_slots(inward, n)
            aside = first + second - back[slot]
            behind, way = spare + depth - 1, lengths[inward]
            if depth == 1:
                other_end = ends[0] + ends[1] - back[inward]
                behind, way = row_of(back[other_end], n), way + lengths[other_end]
            join(p, spare + depth, behind, way, row_of(back[aside], n), lengths[aside], depth < 0)
            half = lengths[slot] / 2
            join(p, spare, spare + depth, half, row_of(slot, n), half, depth < 0)
            score, slope, curvature = profile(p, spare, subtree, stem)
            score += newton_step(stem, slope, curvature)[1]
            if score > best_score:
                moved, unused = np.empty_like(back), np.empty_like(lengths)
                _move(state, node, slot, moved, unused)
                if obeys(moved, constraints):
                    best, best_score = slot, score
            if depth == RADIUS or not (score > floor or (depth > 1 and score > last_score)):
                continue
            last_score = score
        if slot >= n:
            for onward in other_slots(slot, n):
                pending.append((widened(back[onward]), depth + 1, last_score))
    return best, best_score


@kernel
def _surroundings(back: Ints, slots: Ints) -> Ints:
    """Return a slot of each branch that is, or touches, the branch of one of some slots."""
    n, size = n_leaves(back), 0
    found = np.empty(6 * len(slots), dtype=np.int32)
    for slot in slots:
        for end in (slot, back[slot]):
            if end >= n:
                for near in (widened(end), *other_slots(end, n)):
                    is_new = True
                    for known in found[:size]:
                        is_new &= known != near and known != back[near]
                    found[size] = near
                    size += is_new
    return found[:size]


@kernel
def _try_subtree(
    p: Partials, state: State, node: int, reach: float, constraints: Constraints, unsettled: Bools
) -> bool:
    """Move a subtree if that raises the likelihood, and say if it did."""
    current = evaluate(p, state, node)
    target, score = _best_target(p, state, node, current - reach, constraints)
    unsettled[node] = False
    if score < current - reach / 3:
        return False
    old_back, old_lengths = state.back.copy(), state.lengths.copy()
    back, lengths = state.back.copy(), state.lengths.copy()
    slots: Ints = np.empty(4, dtype=np.int32)
    slots[3] = _move(state, node, target, back, lengths)
    slots[0], slots[1] = other_slots(node, p.n_leaves)
    slots[2] = node
    set_tree(state, back, lengths)
    tolerance, once = np.float64(0.1), widened(1)
    reached = smooth(p, state, slots, tolerance, once)
    if reached > current - CLOSE - (reached - score) / 2:
        unsettled[node] = True
        slots = _surroundings(back, slots)
        smooth(p, state, slots, tolerance, 3 * once)
        if evaluate(p, state, widened(slots[-1])) > current + LEAST_GAIN:
            for slot in _surroundings(back, slots):
                unsettled[slot] = unsettled[back[slot]] = True
            return True
    set_tree(state, old_back, old_lengths)
    return False


@kernel
def climb_round(
    p: Partials, state: State, reach: float, constraints: Constraints, unsettled: Bools
) -> int:
    """Try to move each subtree whose slot is unsettled. Return the number of moves."""
    n_moves, start = 0, state.back.copy()
    for slot in walk(start):
        for node in (slot, start[slot]):
            if node >= p.n_leaves and unsettled[node]:
                n_moves += _try_subtree(p, state, widened(node), reach, constraints, unsettled)
    return n_moves
