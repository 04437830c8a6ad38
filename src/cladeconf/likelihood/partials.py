"""The memory of the likelihood kernels, and the steps that they share.

A *row* holds a subtree's *message*: the likelihood of its leaves, given each state at the far end
of its branch. It runs by part, block of patterns and class. Each such *unit* has lanes for the
power of 2 that was taken out of it, and then for every state. Every class is scaled on its own,
because one that trails by any amount in a subtree can lead in the whole tree.

A *side* is what lies at one end of a branch, as a pair: the rows of two messages, a row and
`ALONE`, or a taxon and `LEAF`.
"""

from typing import Any, NamedTuple

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.jit import step
from cladeconf.likelihood.lanes import (
    LANES,
    ONE,
    QUAD,
    allowed,
    filled,
    load,
    pointer,
    spread,
    store,
)

LEAF, ALONE = -1, -2
Side = tuple[int, int]
Part = Any
PART = np.dtype(
    [
        ("size", np.int64),  # The number of states, filled up to whole quads.
        ("first_block", np.int64),
        ("end_block", np.int64),
        ("first_class", np.int64),
        ("end_class", np.int64),
        ("place", np.int64),  # Where it starts in a row,
        ("rates_at", np.int64),  # in the decay rates,
        ("transitions_at", np.int64),  # and in a branch's transitions.
        ("by_site", np.int64),  # Whether each pattern has its own matrix.
        ("n_unseen", np.int64),  # Its first patterns, which are those that cannot be observed.
        ("n_sites", np.float64),
    ]
)


class Partials(NamedTuple):
    """Patterns, their model, and room to work in.

    Attributes
    ----------
    state_sets
        By taxon and lane, the bit set of the allowed states.
    matrices, matrix_at
        The rate matrices as `matrix_of` lays them out, and where each class has its own.
    decay_rates
        Eigenvalue times rate, by class and eigenvector.
    invariant
        Each lane's probability through sites that never change.
    transitions, transition_lengths
        For each branch, the transition matrices of all classes, and the length that they are for.
    meetings
        Likelihoods by lane, each as a value and a power of 2.
    sites
        By lane, the last log-likelihood that was summed up, and the likelihood's two derivatives
        as shares of it.
    ones
        The unit of a subtree without data.
    """

    parts: Any
    state_sets: Ints
    weights: Floats
    matrices: Floats
    matrix_at: Ints
    class_rates: Floats
    class_weights: Floats
    decay_rates: Floats
    invariant: Floats
    rows: Floats
    transitions: Floats
    transition_lengths: Floats
    meetings: Floats
    sites: Floats
    decays: Floats
    ones: Floats


class Matrix(NamedTuple):
    """Where the pieces of a rate matrix are. Square ones are held by column.

    Attributes
    ----------
    back
        If each pattern has its own matrix, the inverse of ``to_eigen``. Otherwise the identity,
        and then the projection on each eigenvector.
    """

    frequencies: int
    eigenvalues: int
    generator: int
    to_eigen: int
    back: int


@step
def is_by_site(part: Part, size: int) -> bool:
    """Say whether each pattern has its own matrix. The compiler knows that DNA's kernels do not."""
    return size > len(QUAD) and part.by_site != 0


@step
def matrix_of(p: Partials, kind: int, block: int, size: int, by_site: bool) -> Matrix:
    """Return the matrix of a class."""
    at = p.matrix_at[kind] + by_site * block * size * (2 + 3 * size)
    return Matrix(at, at + size, at + 2 * size, at + size * (2 + size), at + size * (2 + 2 * size))


@step
def units_of(p: Partials, row: int, part: Part, block: int, size: int) -> Floats:
    """Return a pointer to the units of a block in a row."""
    before = (block - part.first_block) * (part.end_class - part.first_class) * (size + 1) * LANES
    return pointer(p.rows, row * p.rows.shape[1] + part.place + before)


@step
def entry(matrices: Floats, at: int, by_site: bool) -> float:
    """Return an entry of a matrix."""
    return load(matrices, at * LANES, ONE) if by_site else spread(matrices, at, ONE)


@step
def times(matrices: Floats, at: int, by_site: bool, size: int, x: Floats) -> float:
    """Return a quad of the product of a matrix, from the row that starts at a place, with x."""
    product = filled(0.0, QUAD, matrices)
    if by_site:
        for state in range(size):
            column = load(matrices, (at + state * size) * LANES, QUAD)
            product = product + column * load(x, state * LANES, ONE)
        return product
    for quad in range(size // 4):
        for each in range(4):
            column = spread(matrices, at + (4 * quad + each) * size, QUAD)
            product = product + column * load(x, (4 * quad + each) * LANES, ONE)
    return product


class Factors(NamedTuple):
    """A block of a side, as two pointers with their steps from class to class.

    Leaves and single messages look like the rest, so that the inner loops have no branches.
    """

    first: Floats
    first_step: int
    second: Floats
    second_step: int


@step
def factors_of(p: Partials, side: Side, part: Part, block: int, size: int, leaf: Floats) -> Factors:
    """Return a block of a side. ``leaf`` is room for a leaf's unit."""
    first, second = side
    unit, ones = (size + 1) * LANES, pointer(p.ones, 0)
    if second == LEAF:
        store(leaf, 0, filled(0.0, ONE, p.rows))
        for quad in range(size // 4):
            states = allowed(p.state_sets, first * len(p.weights) + block * LANES, 4 * quad, p.rows)
            store(leaf, (1 + 4 * quad) * LANES, states)
        return Factors(leaf, 0 * unit, ones, 0 * unit)
    units = units_of(p, first, part, block, size)
    if second == ALONE:
        return Factors(units, unit, ones, 0 * unit)
    return Factors(units, unit, units_of(p, second, part, block, size), unit)


@step
def given(side: Factors, own: int, state: int) -> float:
    """Return the likelihood of a side in one of the part's classes, given a state."""
    first = load(side.first, own * side.first_step + (state + 1) * LANES, ONE)
    return first * load(side.second, own * side.second_step + (state + 1) * LANES, ONE)


@step
def taken_from(side: Factors, own: int) -> float:
    """Return the power of 2 that has been taken out of what `given` returns."""
    first = load(side.first, own * side.first_step, ONE)
    return first + load(side.second, own * side.second_step, ONE)


@step
def write_side(side: Factors, own: int, size: int, into: Floats) -> None:
    """Write what `given` returns for each state."""
    for quad in range(size // 4):
        for state in range(4):
            store(into, (4 * quad + state) * LANES, given(side, own, 4 * quad + state))


@step
def meeting_at(p: Partials, meeting: int, block: int) -> tuple[int, int]:
    """Return where a block has its values in a meeting, and their powers of 2."""
    at = 2 * (meeting * len(p.weights) + block * LANES)
    return at, at + LANES
