"""A tree with its messages, and Newton's method on its branch lengths.

Each node keeps the message of just one of its slots, the one that it *faces*. A message is kept
only for as long as those from which it was made are.
"""

import math
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.topology import n_leaves, other_slots
from cladeconf.jit import routine, step, widened
from cladeconf.likelihood.partials import ALONE, LEAF, Partials, Side
from cladeconf.likelihood.profiles import along, between
from cladeconf.likelihood.pruning import meet, send

MIN_LENGTH, MAX_LENGTH = 1e-7, 100.0
NOWHERE = -1
MOST_NEWTON_STEPS = 30
# A smaller gain is taken from the parabola, without another evaluation.
TRUSTED_GAIN = 0.05
LEAST_GAIN = 1e-5


class State(NamedTuple):
    """A tree as in `cladeconf.data.topology`, and the slot that each node faces."""

    back: Ints
    lengths: Floats
    facing: Ints
    queue: Ints

    @classmethod
    def of(cls, back: Ints, lengths: Floats) -> "State":
        """Return a tree without messages."""
        facing = np.full((len(back) + 2) // 2, NOWHERE, dtype=np.int32)
        return cls(back, lengths, facing, np.empty(len(facing) + 2, dtype=np.int32))


@step
def row_of(slot: int, n: int) -> int:
    """Return the row of a slot's node."""
    return slot if slot < n else n + (slot - n) // 3


@step
def side_of(back: Ints, slot: int) -> Side:
    """Return what lies at a slot's own end of its branch."""
    n = n_leaves(back)
    if slot < n:
        return widened(slot), widened(LEAF)
    first, second = other_slots(slot, n)
    return row_of(back[first], n), row_of(back[second], n)


@step
def send_across(p: Partials, state: State, row: int, side: Side, slot: int) -> None:
    """Give a row the message of a side across a slot's branch, in either direction."""
    send(p, row, side, widened(min(slot, state.back[slot])), state.lengths[slot])


@step
def _forget(state: State, slot: int) -> None:
    """Drop the message of a slot's node, and those that were made from it."""
    back, facing, n = state.back, state.facing, n_leaves(state.back)
    row = row_of(slot, n)
    while facing[row] != NOWHERE:
        onward, facing[row] = back[facing[row]], NOWHERE
        row = row_of(onward, n)
        if facing[row] == onward:
            break


@routine
def set_tree(state: State, back: Ints, lengths: Floats) -> None:
    """Change the tree, and keep the messages of the subtrees that stay the same."""
    for slot in range(len(back)):
        if back[slot] != state.back[slot] or lengths[slot] != state.lengths[slot]:
            _forget(state, slot)
    for slot in range(len(back)):
        state.back[slot], state.lengths[slot] = back[slot], lengths[slot]


@routine
def gather(p: Partials, state: State, start: int) -> None:
    """Make a slot's node face it."""
    back, _, facing, queue = state
    n = n_leaves(back)
    queue[0], done, size = start, 0, 1
    while done < size:
        slot, done = queue[done], done + 1
        if slot >= n and facing[row_of(slot, n)] != slot:
            first, second = other_slots(slot, n)
            queue[size], queue[size + 1], size = back[first], back[second], size + 2
    for place in range(size - 1, -1, -1):
        slot = widened(queue[place])
        if facing[row_of(slot, n)] != slot:
            _forget(state, slot)
            send_across(p, state, row_of(slot, n), side_of(back, slot), slot)
            facing[row_of(slot, n)] = slot


@step
def _gathered_side(p: Partials, state: State, slot: int) -> Side:
    n = n_leaves(state.back)
    if slot >= n:
        for other in other_slots(slot, n):
            gather(p, state, widened(state.back[other]))
    return side_of(state.back, slot)


@routine
def evaluate(p: Partials, state: State, slot: int) -> float:
    """Return the log-likelihood, and leave each pattern's. All other nodes then face the slot's."""
    far, first = widened(state.back[slot]), widened(0)
    gather(p, state, far)
    message = row_of(far, n_leaves(state.back)), widened(ALONE)
    meet(p, first, _gathered_side(p, state, slot), message, slot < 0)
    return between(p, first, first, float(first))[0]


@step
def newton_step(length: float, slope: float, curvature: float) -> tuple[float, float]:
    """Return a better length, and the gain that is expected there."""
    if not curvature < 0:
        better = length / 4 if slope < 0 else length * 4 + 1e-3 * (slope > 0)
        better = min(max(better, MIN_LENGTH), MAX_LENGTH)
        return better, slope * (better - length)
    better = length - slope / curvature
    # Where changes rest on the branch, the curve is like k log(t) - m t, which no parabola fits.
    k = -curvature * length**2
    if k > 0.25 and abs(better - length) > 0.1 * length:
        m = max(k / length - slope, 0.1 * k / length)
        better = min(max(k / m, MIN_LENGTH), MAX_LENGTH)
        return better, k * math.log(better / length) - (k / length - slope) * (better - length)
    better = min(max(better, MIN_LENGTH), MAX_LENGTH)
    return better, (better - length) * (slope + curvature * (better - length) / 2)


@routine
def _best_length(p: Partials, length: float) -> tuple[float, float, float]:
    """Return the best length of the tabulated branch, its log-likelihood, and the gain."""
    before, slope, curvature = along(p, length)
    lnl = before
    better, gain = newton_step(length, slope, curvature)
    for _ in range(MOST_NEWTON_STEPS):
        if not gain > LEAST_GAIN:
            break
        if gain < TRUSTED_GAIN and curvature < 0 and abs(better - length) < 0.2 * length:
            return better, lnl + gain, lnl + gain - before
        reached, slope, curvature = along(p, better)
        if reached >= lnl:
            length, lnl = better, reached
            better, gain = newton_step(length, slope, curvature)
        else:
            better, gain, curvature = length + (better - length) / 3, gain / 3, 0.0
    return length, lnl, lnl - before


@routine
def smooth(p: Partials, state: State, slots: Ints, tolerance: float, most_rounds: int) -> float:
    """Fit the lengths of some branches in turn, until a round gains little. Return the lnL."""
    back, lengths, lnl = state.back, state.lengths, -math.inf
    for _ in range(most_rounds):
        gained = 0.0
        for slot in slots:
            near, far = widened(slot), widened(back[slot])
            sides = _gathered_side(p, state, near), _gathered_side(p, state, far)
            meet(p, widened(0), sides[0], sides[1], slot >= 0)
            length, lnl, gain = _best_length(p, lengths[slot])
            gained += gain
            if length != lengths[slot]:
                _forget(state, near)
                _forget(state, far)
                lengths[near] = lengths[far] = length
        if gained < tolerance:
            break
    return lnl
