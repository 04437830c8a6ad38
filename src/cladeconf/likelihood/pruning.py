"""Felsenstein's (1981) pruning: the kernels in which the time goes.

Each has its loops written once, for any number of states, and inlined a second time for four.
"""

from cladeconf.arrays import Floats
from cladeconf.jit import routine, step, widened
from cladeconf.likelihood import lanes
from cladeconf.likelihood.lanes import (
    LANES,
    ONE,
    QUAD,
    by_precision,
    expm1,
    filled,
    load,
    pointer,
    power_of_two,
    room,
    spread,
    store,
)
from cladeconf.likelihood.partials import (
    Part,
    Partials,
    Side,
    entry,
    factors_of,
    given,
    is_by_site,
    matrix_of,
    meeting_at,
    taken_from,
    times,
    units_of,
    write_side,
)

# A message is scaled to about 2**HEADROOM, and no transition is less likely than `_least`. A
# product of four messages then neither overflows nor is subnormal, which slows some processors.
HEADROOM = 24.0


@step
def _least(p: Partials) -> float:
    return by_precision(p.rows, 2.0**-50, 2.0**-250)


@step
def set_decays(p: Partials, part: Part, length: float) -> None:
    """Write how much each eigenvector of a part's classes decays on a branch, as exp() - 1."""
    for at in range(0, (part.end_class - part.first_class) * part.size, LANES):
        store(p.decays, at, expm1(load(p.decay_rates, part.rates_at + at, ONE) * length))


@routine
def _set_transitions(p: Partials, branch: int, length: float) -> None:
    """Add each eigenvector's decay to the identity, which keeps the rare changes accurate."""
    least = _least(p) if length else 0.0
    for part in p.parts:
        if part.by_site:
            continue
        set_decays(p, part, length)
        size, square = part.size, part.size**2
        for own in range(part.end_class - part.first_class):
            terms = matrix_of(p, part.first_class + own, widened(0), size, size < 0).back
            start = branch * p.transitions.shape[1] + part.transitions_at + own * square
            for at in range(0, square, LANES):
                change = filled(0.0, ONE, p.rows)
                for k in range(size):
                    projection = load(p.matrices, terms + (k + 1) * square + at, ONE)
                    change = change + projection * spread(p.decays, own * size + k, ONE)
                chance = change + load(p.matrices, terms + at, ONE)
                store(p.transitions, start + at, max(chance, least))
    p.transition_lengths[branch] = length


@step
def _send(
    p: Partials, part: Part, size: int, row: int, side: Side, branch: int, length: float
) -> None:
    x, decayed, leaf, by_site = room(p.rows), room(p.rows), room(p.rows), is_by_site(part, size)
    transitions = pointer(p.transitions, branch * p.transitions.shape[1] + part.transitions_at)
    for block in range(part.first_block, part.end_block):
        source, units = (
            factors_of(p, side, part, block, size, leaf),
            units_of(p, row, part, block, size),
        )
        for own in range(part.end_class - part.first_class):
            write_side(source, own, size, x)
            top = filled(by_precision(p.rows, 2.0**-100, 2.0**-990), ONE, p.rows)
            for quad in range(size // 4):
                top = max(top, lanes.largest(load(x, 4 * quad * LANES, QUAD)))
            taken = lanes.exponent(top) - HEADROOM
            factor, out = power_of_two(0.0 - taken), pointer(units, own * (size + 1) * LANES)
            store(out, 0, taken + taken_from(source, own))
            if not by_site:
                for quad in range(size // 4):
                    sent = times(transitions, own * size * size + 4 * quad, by_site, size, x)
                    store(out, (1 + 4 * quad) * LANES, sent * factor)
                continue
            # A transition matrix for each pattern would cost more than two changes of basis.
            kind = part.first_class + own
            matrix, time = matrix_of(p, kind, block, size, by_site), length * p.class_rates[kind]
            for state in range(0, size, 4):
                coordinates = times(p.matrices, matrix.to_eigen + state, by_site, size, x)
                store(decayed, state * LANES, coordinates)
            for k in range(size):
                decay = expm1(entry(p.matrices, matrix.eigenvalues + k, by_site) * time)
                store(decayed, k * LANES, load(decayed, k * LANES, ONE) * decay)
            for state in range(0, size, 4):
                change = times(p.matrices, matrix.back + state, by_site, size, decayed)
                sent = max(load(x, state * LANES, QUAD) + change, top * _least(p))
                store(out, (1 + state) * LANES, sent * factor)


@routine
def send(p: Partials, row: int, side: Side, branch: int, length: float) -> None:
    """Give a row the message of a side across a branch."""
    if p.transition_lengths[branch] != length:
        _set_transitions(p, branch, length)
    for part in p.parts:
        if part.size == len(QUAD):
            _send(p, part, widened(len(QUAD)), row, side, branch, length)
        else:
            _send(p, part, part.size, row, side, branch, length)


@step
def table_of(p: Partials, part: Part, block: int, size: int) -> Floats:
    """Return a block of the table that `meet` leaves in the last row."""
    return units_of(p, len(p.rows) - 1, part, block, size)


@step
def _meet(
    p: Partials, part: Part, size: int, meeting: int, near: Side, far: Side, tabulate: bool
) -> None:
    x, near_leaf, far_leaf = room(p.rows), room(p.rows), room(p.rows)
    first_class, n_classes = part.first_class, part.end_class - part.first_class
    by_site = is_by_site(part, size)
    for block in range(part.first_block, part.end_block):
        a = factors_of(p, near, part, block, size, near_leaf)
        b = factors_of(p, far, part, block, size, far_leaf)
        invariant = load(p.invariant, block * LANES, ONE)
        # A pattern that may be invariant is far from underflow, and is hardly scaled.
        top = (min(invariant * 2.0**100, 1.0) - 1.0) * 1e9 - 2 * HEADROOM
        for own in range(n_classes):
            top = max(top, taken_from(a, own) + taken_from(b, own))
        value = invariant * power_of_two(min(0.0 - top, 2 * HEADROOM))
        table = table_of(p, part, block, size)
        for own in range(n_classes):
            matrix = matrix_of(p, first_class + own, block, size, by_site)
            both = filled(0.0, ONE, p.rows)
            for quad in range(size // 4):
                for each in range(4):
                    state = 4 * quad + each
                    frequency = entry(p.matrices, matrix.frequencies + state, by_site)
                    both = both + given(a, own, state) * given(b, own, state) * frequency
            factor = power_of_two(taken_from(a, own) + taken_from(b, own) - top)
            factor = factor * p.class_weights[first_class + own]
            value = value + both * factor
            if tabulate:
                terms = pointer(table, own * size * LANES)
                write_side(a, own, size, x)
                for quad in range(size // 4):
                    ours = times(p.matrices, matrix.to_eigen + 4 * quad, by_site, size, x)
                    store(terms, 4 * quad * LANES, ours * factor)
                write_side(b, own, size, x)
                for quad in range(size // 4):
                    theirs = times(p.matrices, matrix.to_eigen + 4 * quad, by_site, size, x)
                    store(terms, 4 * quad * LANES, theirs * load(terms, 4 * quad * LANES, QUAD))
        value_at, taken_at = meeting_at(p, meeting, block)
        store(p.meetings, value_at, value)
        store(p.meetings, taken_at, top)


@routine
def meet(p: Partials, meeting: int, near: Side, far: Side, tabulate: bool) -> None:
    """Write the likelihoods of two sides that are joined by no length.

    The table has the products of their coordinates in the eigenvectors, from which the likelihoods
    at any length follow.
    """
    for part in p.parts:
        if part.size == len(QUAD):
            _meet(p, part, widened(len(QUAD)), meeting, near, far, tabulate)
        else:
            _meet(p, part, part.size, meeting, near, far, tabulate)
