"""Hill climbing by lazy SPR (Stamatakis et al. 2005), of which the shortest moves are the NNIs."""

import math
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.data.topology import (
    ConstraintKeys,
    n_leaves,
    obeys,
    other_slots,
    prune,
    regraft,
    walk,
)
from cladeconf.jit import kernel, step, widened
from cladeconf.likelihood.lengths import (
    MAX_LENGTH,
    MIN_LENGTH,
    State,
    evaluate,
    row_of,
    send_across,
    set_tree,
    side_of,
    smooth,
)
from cladeconf.likelihood.partials import ALONE, Partials
from cladeconf.likelihood.profiles import between
from cladeconf.likelihood.pruning import meet

RADIUS = 12
SPARE_ROWS = RADIUS + 2
LEAST_GAIN = 0.01
# A place that is this small a share of a branch from the old one, or so few changes, is the same.
NEXT_TO, FEW_CHANGES = 0.07, 0.05


class Effort(NamedTuple):
    """How far below the tree's log-likelihood a move may be, and still be followed up.

    Attributes
    ----------
    onward, tried
        By its score: for the branches beyond to be scored, and for it to be made.
    fitted
        With its own four branches fitted, for those around them to be.
    """

    onward: float
    tried: float
    fitted: float


@step
def _move(state: State, node: int, target: int, share: float, back: Ints, lengths: Floats) -> int:
    """Write the tree that has a subtree moved some share of the way along a branch to its slot.

    Return the gap.
    """
    for slot in range(len(back)):
        back[slot], lengths[slot] = state.back[slot], state.lengths[slot]
    first, second = other_slots(node, n_leaves(back))
    gap = prune(back, node)
    lengths[gap] = lengths[back[gap]] = min(lengths[first] + lengths[second], MAX_LENGTH)
    whole = lengths[target]
    regraft(back, node, target)
    lengths[first] = lengths[back[first]] = max(whole * (1 - share), MIN_LENGTH)
    lengths[second] = lengths[back[second]] = max(whole * share, MIN_LENGTH)
    return gap


@step
def _no_length(p: Partials, lengths: Floats) -> float:
    n_sites, is_conditioned, variable = 0.0, True, 0.0
    for part in p.parts:
        n_sites += part.n_sites
        is_conditioned &= part.n_unseen > 0
    for slot in range(len(lengths) * is_conditioned):
        variable += lengths[slot] / 2
    return FEW_CHANGES / n_sites * (min(variable, 1.0) if is_conditioned else 1.0)


@step
def _best_share(p: Partials, depth: int, wanted: float) -> tuple[float, float]:
    """Return the best place between two meetings, and its score; roughly, if that is not wanted."""
    share = score = 0.5
    for _ in range(3):
        score, slope, curvature = between(p, depth - 1, depth, share)
        shift = min(max(share - slope / min(curvature, -1e-9), share / 8), (7 + share) / 8) - share
        gain = shift * (slope + curvature * shift / 2)
        share, score = share + shift, score + gain
        if gain < 0.03 or score + gain < wanted:
            break
    return share, score


@kernel
def _best_target(
    p: Partials,
    state: State,
    node: int,
    current: float,
    effort: Effort,
    constraints: ConstraintKeys,
) -> tuple[int, float, float]:
    """Return the best other branch for a subtree, the place on it, and a score.

    The score takes each site's likelihood to be linear between those that it would have with the
    subtree at the branch's two ends. That needs one message for each branch, and no transitions.
    All nodes must face ``node``. The walk goes outward for as long as the scores rise or stay above
    a floor.
    """
    back, n = state.back, n_leaves(state.back)
    spare, subtree, ends = 2 * n - 2, row_of(back[node], n), other_slots(node, n)
    pending = [(widened(back[end]), 0, -math.inf, 0.0) for end in ends if back[end] >= n]
    best, best_share, best_score = -1, 0.5, current - effort.tried
    nowhere = _no_length(p, state.lengths)
    while pending:
        slot, depth, last_score, distance = pending.pop()
        if depth:
            first, second = other_slots(state.facing[row_of(back[slot], n)], n)
            behind = spare + depth - 1, row_of(back[first + second - back[slot]], n)
        else:
            behind = row_of(back[ends[0] + ends[1] - back[slot]], n), widened(ALONE)
        send_across(p, state, spare + depth, behind, slot)
        meet(p, depth, (spare + depth, subtree), side_of(back, slot), depth < 0)
        if depth:
            share, score = _best_share(p, depth, best_score)
            collapses = distance + state.lengths[slot] * (share > NEXT_TO) < nowhere
            if score > best_score and (score > current + LEAST_GAIN or not collapses):
                moved, unused = np.empty_like(back), np.empty_like(state.lengths)
                _move(state, node, slot, share, moved, unused)
                if obeys(moved, constraints):
                    best, best_share, best_score = slot, share, score
            if depth == RADIUS or not (
                score > current - effort.onward or (depth > 1 and score > last_score)
            ):
                continue
            last_score, distance = score, distance + state.lengths[slot]
        if slot >= n:
            for onward in other_slots(slot, n):
                pending.append((widened(back[onward]), depth + 1, last_score, distance))
    return best, best_share, best_score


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
    p: Partials,
    state: State,
    node: int,
    effort: Effort,
    constraints: ConstraintKeys,
    unsettled: Bools,
) -> bool:
    """Move a subtree if that raises the likelihood, and say if it did."""
    current = evaluate(p, state, node)
    target, share, score = _best_target(p, state, node, current, effort, constraints)
    unsettled[node] = False
    if target < 0:
        return False
    old_back, old_lengths = state.back.copy(), state.lengths.copy()
    back, lengths = state.back.copy(), state.lengths.copy()
    slots: Ints = np.empty(4, dtype=np.int32)
    slots[3] = _move(state, node, target, share, back, lengths)
    slots[1], slots[2] = other_slots(node, n_leaves(back))
    slots[0] = node
    set_tree(state, back, lengths)
    tolerance, once = np.float64(0.1), widened(1)
    reached = smooth(p, state, slots, tolerance, once)
    collapsed = min(state.lengths[slots[1]], state.lengths[slots[2]]) < _no_length(p, state.lengths)
    tied = collapsed and abs(reached - current) < LEAST_GAIN
    if reached > current - effort.fitted - (reached - score) / 4 and not tied:
        slots = _surroundings(back, slots)
        smooth(p, state, slots, tolerance, once)
        if evaluate(p, state, widened(slots[-1])) > current + LEAST_GAIN:
            for slot in _surroundings(back, slots):
                unsettled[slot] = unsettled[back[slot]] = True
            return True
    set_tree(state, old_back, old_lengths)
    return False


@kernel
def climb_round(
    p: Partials, state: State, effort: Effort, constraints: ConstraintKeys, unsettled: Bools
) -> int:
    """Try to move each subtree whose slot is unsettled. Return the number of moves."""
    n_moves, start = 0, state.back.copy()
    for slot in walk(start):
        for node in (slot, start[slot]):
            if node >= n_leaves(start) and unsettled[node]:
                n_moves += _try_subtree(p, state, widened(node), effort, constraints, unsettled)
    return n_moves
