"""Fitch's (1971) sets of states for every subtree and branch, kept up to date as a tree changes."""

import numpy as np

from cladeconf.arrays import Ints
from cladeconf.data.topology import n_leaves, other_slots, walk
from cladeconf.jit import kernel, step
from cladeconf.parsimony.blocks import count_bits, load, no_bits, store, sum_words
from cladeconf.parsimony.packing import Packed

NO_BOUND = 2**62


@step
def branch_row(back: Ints, slot: int) -> int:
    """Return the row of the sets that a root on a slot's branch would have."""
    return len(back) + min(slot, int(back[slot]))


@step
def _disjoint(sets: Ints, first: int, second: int, block: int) -> int:
    shared = no_bits()
    for state in range(sets.shape[2]):
        shared |= load(sets, (block, first, state)) & load(sets, (block, second, state))
    return ~shared


@step
def _weigh(packed: Packed, block: int, patterns: int) -> int:
    total = no_bits()
    for place in range(packed.n_digits[block] - 1, -1, -1):
        total = total + total + count_bits(patterns & load(packed.digits, (block, place)))
    return sum_words(total)


@step
def joining_cost(packed: Packed, first: int, second: int, bound: int) -> int:
    """Return the steps that joining two rows adds, or give up once they exceed a bound."""
    cost = 0
    for block in range(packed.sets.shape[0]):
        cost += _weigh(packed, block, _disjoint(packed.sets, first, second, block))
        if cost > bound:
            break
    return cost


@step
def join(sets: Ints, row: int, first: int, second: int) -> bool:
    """Give a row the sets of the parent of two others. Say whether that changed it."""
    changed = no_bits()
    for block in range(sets.shape[0]):
        disjoint = _disjoint(sets, first, second, block)
        for state in range(sets.shape[2]):
            one, other = load(sets, (block, first, state)), load(sets, (block, second, state))
            joined = (one & other) | (disjoint & (one | other))
            changed |= joined ^ load(sets, (block, row, state))
            store(sets, (block, row, state), joined)
    return sum_words(count_bits(changed)) > 0


@step
def children(back: Ints, slot: int) -> tuple[int, int]:
    """Return the two subtrees of a slot's subtree. A leaf stands for both of its own."""
    n = n_leaves(back)
    first, second = other_slots(slot, n)
    return (slot if slot < n else back[first]), (slot if slot < n else back[second])


@step
def spread(sets: Ints, back: Ints, start: int, queue: Ints, everywhere: bool) -> None:
    """Update the sets beyond a slot's branch that depend on it, as far as they change."""
    n = n_leaves(back)
    queue[0], done, size = start, 0, 1
    while done < size:
        slot, done = queue[done], done + 1
        join(sets, branch_row(back, slot), slot, back[slot])
        if back[slot] >= n:
            first, second = other_slots(back[slot], n)
            for onward, aside in ((first, second), (second, first)):
                if join(sets, onward, slot, back[aside]) or everywhere:
                    queue[size], size = onward, size + 1


@kernel
def fill(packed: Packed, back: Ints) -> int:
    """Work out all the sets of a tree, and return its length."""
    length, order = 0, walk(back)
    for slot in order[::-1]:
        if slot >= n_leaves(back):
            first, second = children(back, slot)
            join(packed.sets, slot, first, second)
            length += joining_cost(packed, first, second, NO_BOUND)
    spread(packed.sets, back, 0, order, True)
    return length + joining_cost(packed, 0, back[0], NO_BOUND)


@kernel
def certain_changes(packed: Packed, back: Ints) -> Ints:
    """Return, by slot, the changes that every shortest reconstruction puts on a branch.

    The tree must be filled. Both ends of a branch can have the same state at no cost unless each
    has a state that its two subtrees share, and none of those is in a subtree of the other end.
    """
    sets, changes = packed.sets, np.zeros(len(back), dtype=np.int64)
    for near in range(len(back)):
        far = back[near]
        if near > far:
            continue
        a, b = children(back, near)
        c, d = children(back, far)
        for block in range(sets.shape[0]):
            avoidable = _disjoint(sets, a, b, block) | _disjoint(sets, c, d, block)
            avoidable |= ~(_disjoint(sets, near, c, block) & _disjoint(sets, near, d, block))
            avoidable |= ~(_disjoint(sets, far, a, block) & _disjoint(sets, far, b, block))
            changes[near] += _weigh(packed, block, ~avoidable)
        changes[far] = changes[near]
    return changes
