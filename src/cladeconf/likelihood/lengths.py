"""A tree with its partial likelihoods, and Newton's method on its branch lengths.

Each inner node keeps the partials of just one of its three slots, the one that it *faces*. All face
the branch that was last evaluated, so that branch's length can change without spoiling any.
"""

import math
from typing import NamedTuple

from cladeconf.arrays import Floats, Ints
from cladeconf.data.topology import n_leaves, other_slots
from cladeconf.jit import routine, step
from cladeconf.likelihood.pruning import Partials, join, profile

MIN_LENGTH, MAX_LENGTH = 1e-7, 100.0
NOWHERE = -1
MOST_NEWTON_STEPS = 30
# A smaller gain is taken from the parabola, without another evaluation.
TRUSTED_GAIN = 0.05


class State(NamedTuple):
    """A tree as in `cladeconf.data.topology`, and the slot that each row of partials is for."""

    back: Ints
    lengths: Floats
    facing: Ints
    queue: Ints


@step
def row_of(slot: int, n: int) -> int:
    """Return the row of partials of a slot's node."""
    return slot if slot < n else n + (slot - n) // 3


@routine
def set_tree(state: State, back: Ints, lengths: Floats) -> None:
    """Change the tree, and keep the partials of the subtrees that stay the same."""
    n, facing = n_leaves(back), state.facing
    for slot in range(n, len(back)):
        if back[slot] != state.back[slot] or lengths[slot] != state.lengths[slot]:
            row = row_of(slot, n)
            while row >= n and facing[row] != NOWHERE:
                onward, facing[row] = state.back[facing[row]], NOWHERE
                row = row_of(onward, n)
    for slot in range(len(back)):
        state.back[slot], state.lengths[slot] = back[slot], lengths[slot]


@routine
def focus(p: Partials, state: State, branch: int) -> None:
    """Make all nodes face the branch of a slot."""
    back, lengths, facing, queue = state
    n = p.n_leaves
    queue[0], queue[1], done, size = branch, back[branch], 0, 2
    while done < size:
        slot, done = queue[done], done + 1
        if slot >= n and facing[row_of(slot, n)] != slot:
            first, second = other_slots(slot, n)
            queue[size], queue[size + 1], size = back[first], back[second], size + 2
    for place in range(size - 1, -1, -1):
        slot = queue[place]
        if slot >= n and facing[row_of(slot, n)] != slot:
            first, second = other_slots(slot, n)
            a, b = row_of(back[first], n), row_of(back[second], n)
            join(p, row_of(slot, n), a, lengths[first], b, lengths[second], lengths[slot] == 0)
            facing[row_of(slot, n)] = slot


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
def _best_length(p: Partials, a: int, b: int, length: float) -> tuple[float, float, float]:
    """Return the best length between two rows, its log-likelihood, and the gain."""
    before, slope, curvature = profile(p, a, b, length)
    lnl = before
    better, gain = newton_step(length, slope, curvature)
    for _ in range(MOST_NEWTON_STEPS):
        if not gain > 1e-9:
            break
        if gain < TRUSTED_GAIN and curvature < 0 and abs(better - length) < 0.2 * length:
            return better, lnl + gain, lnl + gain - before
        reached, slope, curvature = profile(p, a, b, better)
        if reached >= lnl:
            length, lnl = better, reached
            better, gain = newton_step(length, slope, curvature)
        else:
            better, gain, curvature = length + (better - length) / 3, gain / 3, 0.0
    return length, lnl, lnl - before


@routine
def smooth(p: Partials, state: State, slots: Ints, tolerance: float, most_rounds: int) -> float:
    """Fit the lengths of some branches in turn, until a round gains little. Return the lnL."""
    back, lengths, n, lnl = state.back, state.lengths, p.n_leaves, -math.inf
    for _ in range(most_rounds):
        gained = 0.0
        for slot in slots:
            if lengths[slot]:
                focus(p, state, slot)
                a, b = row_of(slot, n), row_of(back[slot], n)
                length, lnl, gain = _best_length(p, a, b, lengths[slot])
                lengths[slot] = lengths[back[slot]] = length
                gained += gain
        if gained < tolerance:
            break
    return lnl


@routine
def evaluate(p: Partials, state: State, slot: int) -> float:
    """Return the log-likelihood, and leave each pattern's. The slot's branch must have a length."""
    focus(p, state, slot)
    n = p.n_leaves
    return profile(p, row_of(slot, n), row_of(state.back[slot], n), state.lengths[slot])[0]
