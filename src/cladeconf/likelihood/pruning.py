"""Felsenstein's (1981) pruning: the two kernels in which the time goes.

A subtree's partial likelihoods are kept in the basis of the rate matrix's eigenvectors. There a
branch only makes each coordinate decay, so no transition matrix is ever formed. Across a branch of
length 0, which is how a multifurcation is held, they stay in the basis of the states: a change of
basis would round away the small entries that the other children may favour.
"""

import math
from typing import NamedTuple

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.jit import routine, step
from cladeconf.likelihood import lanes
from cladeconf.likelihood.lanes import LANES, ONE, filled, load, mix, spread, store

RESCALE_BELOW = 2.0**-300
LEAST_FACTOR = -700.0
TINY = 1e-300
# log(m) = 2 atanh(s) for s = (m - 1) / (m + 1), to 1e-15 where m is within a factor sqrt(2) of 1.
ATANH_SERIES = tuple(2 / power for power in range(17, 0, -2))


class Partials(NamedTuple):
    """The partial likelihoods of the leaves, then of the inner nodes, then of spare rows.

    Attributes
    ----------
    like
        A tuple as long as there are states, so that kernels are compiled for that number.
    values
        By row, block of patterns, rate, state and lane. A leaf has just one rate.
    exponents, scaled
        The power of 2 that has been taken out of the values, for the rows that are ``scaled``.
    part_starts
        The first block of each part.
    decay_rates
        Eigenvalue times rate, by part, rate and eigenvector.
    to_states, to_eigen
        Each part's changes of basis.
    rate_weights
        The probability of one of a part's rates.
    invariant
        Each pattern's probability through sites that never change.
    sites
        Each pattern's log-likelihood, from the last call of `profile`.
    """

    like: tuple[int, ...]
    n_leaves: int
    values: Floats
    exponents: Floats
    scaled: Bools
    part_starts: Ints
    decay_rates: Floats
    to_states: Floats
    to_eigen: Floats
    rate_weights: Floats
    invariant: Floats
    weights: Floats
    sites: Floats
    decays: Floats


@step
def _layout(p: Partials, row: int) -> tuple[int, int, int]:
    """Return where a row starts, and its steps from block to block and from rate to rate."""
    size, n_rates = len(p.like) * LANES, p.decay_rates.shape[1]
    of_leaf = len(p.weights) * len(p.like)
    if row < p.n_leaves:
        return row * of_leaf, size, 0
    return (p.n_leaves + (row - p.n_leaves) * n_rates) * of_leaf, n_rates * size, size


@step
def _exponents(p: Partials, row: int, block: int, rate: int) -> float:
    if not p.scaled[row]:
        return filled(0.0)
    return load(p.exponents, _exponent_place(p, row, block, rate), ONE)


@step
def _exponent_place(p: Partials, row: int, block: int, rate: int) -> int:
    first = (row - p.n_leaves) * len(p.weights) + block * LANES
    return int(first * p.decay_rates.shape[1] + rate * LANES)


@routine
def set_leaves(p: Partials, codes: Ints, by_code: Floats) -> None:
    """Fill in the leaves' rows, given the eigenvector coordinates of each part's codes."""
    place = 0
    for leaf in range(p.n_leaves):
        for part in range(len(by_code)):
            for block in range(p.part_starts[part], p.part_starts[part + 1]):
                for lane in range(LANES):
                    code = codes[leaf, block * LANES + lane]
                    for state in range(len(p.like)):
                        p.values[place + state * LANES + lane] = by_code[part, code, state]
                place += len(p.like) * LANES


@routine
def join(p: Partials, row: int, a: int, to_a: float, b: int, to_b: float, as_states: bool) -> None:
    """Give a row the partials of the parent of two rows, which are these lengths away."""
    n_states, n_rates = len(p.like), p.decay_rates.shape[1]
    a_start, a_block, a_rate = _layout(p, a)
    b_start, b_block, b_rate = _layout(p, b)
    start, own_block, own_rate = _layout(p, row)
    scaling = p.scaled[a] or p.scaled[b]
    while True:
        least = filled(1.0)
        for part in range(len(p.rate_weights)):
            for rate in range(n_rates):
                for k in range(n_states):
                    p.decays[0, rate, k] = math.exp(p.decay_rates[part, rate, k] * to_a)
                    p.decays[1, rate, k] = math.exp(p.decay_rates[part, rate, k] * to_b)
            basis = part * n_states * n_states
            for block in range(p.part_starts[part], p.part_starts[part + 1]):
                for rate in range(n_rates):
                    x = load(p.values, a_start + block * a_block + rate * a_rate, p.like)
                    if to_a:
                        x = mix(p.to_states, basis, x * spread(p.decays, rate * n_states, p.like))
                    y = load(p.values, b_start + block * b_block + rate * b_rate, p.like)
                    if to_b:
                        decay = spread(p.decays, (n_rates + rate) * n_states, p.like)
                        y = mix(p.to_states, basis, y * decay)
                    x = x * y
                    size = lanes.largest(x)
                    least = min(least, size)
                    if scaling:
                        taken = lanes.exponent(size)
                        x = x * lanes.power_of_two(0.0 - taken)
                        taken = (
                            taken + _exponents(p, a, block, rate) + _exponents(p, b, block, rate)
                        )
                        store(p.exponents, _exponent_place(p, row, block, rate), taken)
                    if not as_states:
                        x = mix(p.to_eigen, basis, x)
                    store(p.values, start + block * own_block + rate * own_rate, x)
        if scaling or lanes.lane_least(least) > RESCALE_BELOW:
            break
        scaling = True
    p.scaled[row] = scaling


@step
def _log(x: float, taken: float) -> float:
    """Return the logarithm of a row times 2**taken. The C library's does not vectorise."""
    whole = lanes.exponent(x * math.sqrt(2))
    rest = x * lanes.power_of_two(0.0 - whole)
    s = (rest - 1.0) / (rest + 1.0)
    series = filled(0.0)
    for coefficient in ATANH_SERIES:
        series = series * (s * s) + coefficient
    return (whole + taken) * math.log(2) + series * s


@routine
def profile(p: Partials, a: int, b: int, length: float) -> tuple[float, float, float]:
    """Return the log-likelihood across a branch between two rows, and its two derivatives."""
    n_states, n_rates = len(p.like), p.decay_rates.shape[1]
    a_start, a_block, a_rate = _layout(p, a)
    b_start, b_block, b_rate = _layout(p, b)
    scaling = p.scaled[a] or p.scaled[b]
    lnl = slope = curvature = filled(0.0)
    for part in range(len(p.rate_weights)):
        for rate in range(n_rates):
            for k in range(n_states):
                speed = p.decay_rates[part, rate, k]
                p.decays[0, rate, k] = p.rate_weights[part] * math.exp(speed * length)
                p.decays[1, rate, k] = p.decays[0, rate, k] * speed
                p.decays[2, rate, k] = p.decays[1, rate, k] * speed
        for block in range(p.part_starts[part], p.part_starts[part + 1]):
            value = load(p.invariant, block * LANES, ONE)
            first = second = taken = filled(0.0)
            if scaling:
                # A pattern that may be invariant is far from underflow, and is not scaled.
                taken = (min(value / TINY, 1.0) - 1.0) * 1e9
                for rate in range(n_rates):
                    taken = max(
                        taken, _exponents(p, a, block, rate) + _exponents(p, b, block, rate)
                    )
            for rate in range(n_rates):
                x = load(p.values, a_start + block * a_block + rate * a_rate, p.like)
                x = x * load(p.values, b_start + block * b_block + rate * b_rate, p.like)
                if scaling:
                    own = _exponents(p, a, block, rate) + _exponents(p, b, block, rate)
                    x = x * lanes.power_of_two(max(own - taken, LEAST_FACTOR))
                at, order = rate * n_states, n_rates * n_states
                value = value + lanes.total(x * spread(p.decays, at, p.like))
                first = first + lanes.total(x * spread(p.decays, at + order, p.like))
                second = second + lanes.total(x * spread(p.decays, at + 2 * order, p.like))
            value = max(value, TINY)
            site, weight = _log(value, taken), load(p.weights, block * LANES, ONE)
            store(p.sites, block * LANES, site)
            inverse = 1.0 / value
            first = first * inverse
            lnl = lnl + weight * site
            slope = slope + weight * first
            curvature = curvature + weight * (second * inverse - first * first)
    return lanes.lane_sum(lnl), lanes.lane_sum(slope), lanes.lane_sum(curvature)
