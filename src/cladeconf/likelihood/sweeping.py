"""One pass up a tree and one down, which give the derivatives by every length and parameter.

A few blocks of patterns at a time go through the whole tree, so the rows stay in the cache, and
the memory does not grow with the sites.
"""

import math
from typing import Any, NamedTuple

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.data.topology import n_leaves, other_slots
from cladeconf.jit import routine, step, widened
from cladeconf.likelihood import lanes
from cladeconf.likelihood.lanes import (
    LANES,
    ONE,
    QUAD,
    filled,
    load,
    pointer,
    power_of_two,
    room,
    store,
)
from cladeconf.likelihood.lengths import NOWHERE, State, evaluate, row_of, send_across, side_of
from cladeconf.likelihood.partials import (
    LEAF,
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
)


class Tallies(NamedTuple):
    """Derivatives of the log-likelihood, summed over patterns.

    Attributes
    ----------
    slopes, squares
        By branch, that by its length, and the sum of the sites' squared.
    roots
        By class and state, the sites that are expected to have them at leaf 0.
    by_generator
        By class, that by each entry of its rate matrix, in the basis of the eigenvectors.
    """

    slopes: Floats
    squares: Floats
    roots: Floats
    by_generator: Floats


class Pending(NamedTuple):
    """What is tallied in lanes, and room for two square matrices.

    Attributes
    ----------
    scores
        By block and class, each pattern's derivatives by the logarithms of the class's weight and
        of its rate. All threads share them. The rest is folded up at the end of each span.
    pairs
        By branch and class, the derivative by each entry of the transition matrix.
    """

    scores: Floats
    roots: Floats
    pairs: Floats
    squares: Floats


@step
def _add(sums: Floats, at: int, row: float) -> None:
    store(sums, at * LANES, load(sums, at * LANES, ONE) + row)


@step
def _tally(
    p: Partials,
    size: int,
    pending: Pending,
    branch: int,
    length: float,
    above: Side,
    row: int,
    below: Side,
    with_pairs: bool,
    origin: int,
) -> tuple[float, float]:
    part, by_site = p.parts[0], is_by_site(p.parts[0], size)
    first_class, n_classes = part.first_class, part.end_class - part.first_class
    joint, change, root, leaf = room(p.rows), room(p.rows), room(p.rows), room(p.rows)
    slopes = squares = filled(0.0, ONE, p.rows)
    for block in range(part.first_block, part.end_block):
        inverse_at, taken_at = meeting_at(p, 0, block)
        inverse, whole = load(p.meetings, inverse_at, ONE), load(p.meetings, taken_at, ONE)
        weight = lanes.converted(load(p.weights, block * LANES, ONE), p.rows)
        upper = factors_of(p, above, part, block, size, root)
        lower = factors_of(p, below, part, block, size, leaf)
        messages, of_site = units_of(p, row, part, block, size), filled(0.0, ONE, p.rows)
        for own in range(n_classes):
            matrix = matrix_of(p, first_class + own, block, size, by_site)
            message = pointer(messages, (own * (size + 1) + 1) * LANES)
            for quad in range(size // 4):
                changes = times(p.matrices, matrix.generator + 4 * quad, by_site, size, message)
                store(change, 4 * quad * LANES, changes)
            slope = filled(0.0, ONE, p.rows)
            for quad in range(size // 4):
                for each in range(4):
                    state = 4 * quad + each
                    frequency = entry(p.matrices, matrix.frequencies + state, by_site)
                    chance = given(upper, own, state) * frequency
                    store(joint, state * LANES, chance)
                    slope = slope + chance * load(change, state * LANES, ONE)
            taken = taken_from(upper, own) - whole
            share = inverse * p.class_weights[first_class + own]
            factor = power_of_two(taken + load(message, -LANES, ONE)) * share
            slope = slope * factor * p.class_rates[first_class + own]
            of_site = of_site + slope
            scores = origin + 2 * (block * n_classes + own)
            _add(pending.scores, scores + 1, slope * length)
            if branch == 0:
                for state in range(size):
                    both = load(joint, state * LANES, ONE) * load(message, state * LANES, ONE)
                    _add(pending.roots, own * size + state, both * factor * weight)
                    _add(pending.scores, scores, both * factor)
            if with_pairs:
                factor = power_of_two(taken + taken_from(lower, own)) * share * weight
                for state in range(size):
                    end = given(lower, own, state) * factor
                    at = ((branch * n_classes + own) * size + state) * size
                    for start in range(size):
                        _add(pending.pairs, at + start, load(joint, start * LANES, ONE) * end)
        slopes = slopes + weight * of_site
        squares = squares + weight * of_site * of_site
    return lanes.lane_sum(slopes), lanes.lane_sum(squares)


@routine
def _descend(
    p: Partials,
    state: State,
    order: Ints,
    pending: Pending,
    tallies: Tallies,
    with_pairs: bool,
    origin: int,
) -> None:
    """Tally each branch, from leaf 0 outward. Meeting 0 must hold the likelihoods."""
    back, lengths, facing, depths = state
    n, part = n_leaves(back), p.parts[0]
    for block in range(part.first_block, part.end_block):
        value_at, taken_at = meeting_at(p, 0, block)
        value = max(load(p.meetings, value_at, ONE), lanes.by_precision(p.rows, 1e-36, 1e-300))
        whole = lanes.exponent(value)
        store(p.meetings, value_at, power_of_two(whole) / value)
        store(p.meetings, taken_at, load(p.meetings, taken_at, ONE) + whole)
    for branch in range(len(order)):
        slot, parent = widened(order[branch]), row_of(back[order[branch]], n)
        above, depth = (widened(0), widened(LEAF)), 0
        if branch:
            first, second = other_slots(facing[parent], n)
            depth = depths[parent] + 1
            above = 2 * n - 3 + depth, row_of(back[first + second - back[slot]], n)
        row, below, length = row_of(slot, n), side_of(back, slot), lengths[slot]
        if part.size == len(QUAD):
            size = widened(len(QUAD))
            sums = _tally(p, size, pending, branch, length, above, row, below, with_pairs, origin)
        else:
            sums = _tally(
                p, part.size, pending, branch, length, above, row, below, with_pairs, origin
            )
        tallies.slopes[branch] += sums[0]
        tallies.squares[branch] += sums[1]
        if slot >= n:
            depths[row] = depth
            send_across(p, state, 2 * n - 2 + depth, above, slot)


@step
def _taken_out(sums: Floats, at: int) -> float:
    rows = load(sums, at * LANES, ONE)
    store(sums, at * LANES, filled(0.0, ONE, rows))
    return lanes.lane_sum(rows)


@routine
def _fold_pairs(
    p: Partials, pending: Pending, at: int, kind: int, time: float, out: Floats
) -> None:
    """Turn the derivatives by a transition matrix into those by its generator."""
    size, m = p.parts[0].size, p.matrices
    matrix = matrix_of(p, kind, widened(0), size, size < 0)
    pairs, half = pending.squares[0], pending.squares[1]
    for pair in range(size * size):
        frequency = max(m[matrix.frequencies + pair % size], 1e-30)
        pairs[pair] = _taken_out(pending.pairs, at + pair) / frequency
    for j in range(size):
        for k in range(size):
            half[j * size + k] = 0
            for i in range(size):
                half[j * size + k] += m[matrix.to_eigen + i * size + k] * pairs[j * size + i]
    for k in range(size):
        pairs[k] = math.exp(m[matrix.eigenvalues + k] * time)
    for k in range(size):
        for q in range(size):
            both = 0.0
            for j in range(size):
                both += half[j * size + k] * m[matrix.to_eigen + j * size + q]
            gap = m[matrix.eigenvalues + k] - m[matrix.eigenvalues + q]
            apart = abs(gap * time) > 1e-6
            out[k * size + q] += both * ((pairs[k] - pairs[q]) / gap if apart else time * pairs[k])


@routine
def sweep(
    p: Partials,
    state: State,
    order: Ints,
    spans: Any,
    with_pairs: Bools,
    pending: Pending,
    tallies: Tallies,
    differentiate: bool,
) -> None:
    """Leave the log-likelihoods of some spans of parts, and add their derivatives to the tallies.

    A span's ``transitions_at`` says where it has its tallies by generator, and its ``place`` where
    the scores of its block 0 would be.
    """
    part: Part = p.parts[0]
    for number in range(len(spans)):
        span = p.parts[0] = spans[number]
        part.place = part.transitions_at = part.n_unseen = 0
        n_classes, size = span.end_class - span.first_class, span.size
        for branch in range(len(p.transition_lengths)):
            p.transition_lengths[branch] = math.nan
        at_once = p.rows.shape[1] // (n_classes * (size + 1) * LANES)
        for first in range(span.first_block, span.end_block, at_once):
            part.first_block, part.end_block = first, min(first + at_once, span.end_block)
            for row in range(len(state.facing)):
                state.facing[row] = NOWHERE
            evaluate(p, state, widened(0))
            if differentiate:
                _descend(p, state, order, pending, tallies, with_pairs[number], span.place)
        for own in range(n_classes * differentiate):
            kind = span.first_class + own
            for at in range(own * size, (own + 1) * size):
                tallies.roots[span.rates_at + at] += _taken_out(pending.roots, at)
            out = tallies.by_generator[span.transitions_at + own * size * size :]
            for branch in range(len(order) * with_pairs[number]):
                time = state.lengths[order[branch]] * p.class_rates[kind]
                _fold_pairs(p, pending, (branch * n_classes + own) * size * size, kind, time, out)
