"""Stepwise addition and SPR. Every choice between equals is random, so no order makes support."""

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.topology import (
    ConstraintKeys,
    n_leaves,
    obeys,
    other_slots,
    prune,
    regraft,
    to_forest_row,
)
from cladeconf.jit import Stream, kernel, random_below, step
from cladeconf.parsimony import fitch
from cladeconf.parsimony.fitch import NO_BOUND, branch_row, joining_cost, spread
from cladeconf.parsimony.packing import Packed, pack, whole_weights

# So many branches around a subtree's place are all tried. Farther out, a path is left where joining
# costs more than the best so far by this share, and by these steps.
NEARBY, MARGIN, SLACK = 16, 0.6, 2


@kernel
def _shuffled(stream: Stream, start: int, stop: int) -> Ints:
    order = np.empty(stop - start, dtype=np.int64)
    for place in range(len(order)):
        other = random_below(stream, place + 1)
        order[place] = order[other]
        order[other] = start + place
    return order


@step
def _is_allowed(back: Ints, node: int, target: int, constraints: ConstraintKeys) -> bool:
    if len(constraints.splits) == 0:
        return True
    regraft(back, node, target)
    allowed = obeys(back, constraints)
    prune(back, node)
    return allowed


@step
def _best_branch(
    stream: Stream,
    packed: Packed,
    back: Ints,
    node: int,
    gap: int,
    queue: Ints,
    constraints: ConstraintKeys,
) -> tuple[int, int]:
    """Return one of the best branches for a loose node, and the steps it saves over the gap's."""
    n, subtree = n_leaves(back), back[node]
    at_gap = joining_cost(packed, subtree, branch_row(back, gap), NO_BOUND)
    best, least, n_ties = gap, at_gap, 1
    queue[0], queue[1], done, size = gap, back[gap], 0, 2
    while done < size:
        slot, done, goes_on = queue[done], done + 1, True
        if done > 2:
            bound = least + int(least * MARGIN) + SLACK
            cost = joining_cost(packed, subtree, branch_row(back, slot), bound)
            goes_on = cost <= bound or done <= NEARBY
            if cost <= least and _is_allowed(back, node, slot, constraints):
                least, n_ties = cost, n_ties + 1 if cost == least else 1
                if random_below(stream, n_ties) == 0:
                    best = slot
        # Entries are written even if they are not kept, which spares an unpredictable jump.
        first, second = other_slots(max(slot, n), n)
        queue[size], queue[size + 1] = back[first], back[second]
        size += 2 * (goes_on & (slot >= n))
    return best, at_gap - least


@kernel
def _place(
    stream: Stream,
    packed: Packed,
    back: Ints,
    node: int,
    gap: int,
    queue: Ints,
    constraints: ConstraintKeys,
) -> int:
    """Put a loose node where the tree is shortest. Return the steps saved over the gap."""
    spread(packed.sets, back, gap, queue, False)
    spread(packed.sets, back, back[gap], queue, False)
    target, saved = _best_branch(stream, packed, back, node, gap, queue, constraints)
    regraft(back, node, target)
    for slot in (node, *other_slots(node, n_leaves(back))):
        first, second = fitch.children(back, slot)
        fitch.join(packed.sets, slot, first, second)
        spread(packed.sets, back, slot, queue, False)
    return saved


@kernel
def add_stepwise(stream: Stream, packed: Packed, n: int, unconstrained: ConstraintKeys) -> Ints:
    """Return a tree made by adding the leaves in random order, each where it costs least."""
    back, queue = np.zeros(4 * n - 6, dtype=np.int32), np.empty(2 * n, dtype=np.int32)
    leaves = _shuffled(stream, 0, n)
    back[leaves[0]], back[leaves[1]] = leaves[1], leaves[0]
    for place in range(2, n):
        node = n + 3 * (place - 2)
        back[node], back[leaves[place]] = leaves[place], node
        _place(stream, packed, back, node, leaves[0], queue, unconstrained)
    return back


@kernel
def rearrange(stream: Stream, packed: Packed, back: Ints, constraints: ConstraintKeys) -> int:
    """Move subtrees to their best branches until a full round saves nothing. Return the length."""
    n, length = n_leaves(back), fitch.fill(packed, back)
    queue = np.empty(2 * n, dtype=np.int32)
    while True:
        before = length
        for node in _shuffled(stream, n, len(back)):
            gap = prune(back, node)
            length -= _place(stream, packed, back, node, gap, queue, constraints)
        if length == before:
            return length


@kernel
def build_forest(
    stream: Stream,
    tips: Ints,
    n_states: int,
    n_informative: int,
    weights: Floats,
    unconstrained: ConstraintKeys,
    parents: Ints,
    changes: Floats,
) -> None:
    """Search once for each row of weights, and write the trees with their certain changes."""
    for row in range(len(weights)):
        whole, unit = whole_weights(weights[row])
        packed = pack(tips, n_states, whole[:n_informative])
        back = add_stepwise(stream, packed, tips.shape[1], unconstrained)
        rearrange(stream, packed, back, unconstrained)
        packed = pack(tips, n_states, whole)
        fitch.fill(packed, back)
        to_forest_row(back, fitch.certain_changes(packed, back) * unit, parents[row], changes[row])
