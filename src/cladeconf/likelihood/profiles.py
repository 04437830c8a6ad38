"""The log-likelihood and its two derivatives, summed from what `meet` has left."""

import math

from cladeconf.jit import routine, step
from cladeconf.likelihood import lanes
from cladeconf.likelihood.lanes import (
    LANES,
    ONE,
    by_precision,
    converted,
    expm1,
    filled,
    load,
    pointer,
    power_of_two,
    spread,
    store,
)
from cladeconf.likelihood.partials import Part, Partials, matrix_of, meeting_at
from cladeconf.likelihood.pruning import set_decays, table_of

Profile = tuple[float, float, float]
LEAST_OBSERVABLE = 1e-12


@step
def _no_sums(p: Partials) -> Profile:
    zero = filled(0.0, ONE, p.weights)
    return zero, zero, zero


@step
def _with_block(
    p: Partials, part: Part, block: int, sums: Profile, likelihood: Profile, taken: float
) -> Profile:
    """Add a block's likelihoods, given with their derivatives, to the sums by lane."""
    value, first, second = likelihood
    value = max(value, by_precision(p.rows, 2.0**-120, 2.0**-1000))
    whole, rest = lanes.log_parts(value)
    site = converted(whole + taken, p.weights) * math.log(2) + converted(rest, p.weights)
    inverse = 1.0 / value
    first, second = converted(first * inverse, p.weights), converted(second * inverse, p.weights)
    store(p.sites, block * LANES, site)
    if part.n_unseen:
        store(p.sites, len(p.weights) + block * LANES, first)
        store(p.sites, 2 * len(p.weights) + block * LANES, second)
    weight = load(p.weights, block * LANES, ONE)
    bend = second - first * first
    return sums[0] + weight * site, sums[1] + weight * first, sums[2] + weight * bend


@routine
def _summed(p: Partials, lnl: float, slope: float, curvature: float) -> Profile:
    """Condition the sums on the patterns that can be observed (Lewis 2001)."""
    for part in p.parts:
        unseen = first = second = 0.0
        for lane in range(part.first_block * LANES, part.first_block * LANES + part.n_unseen):
            chance = math.exp(p.sites[0, lane])
            unseen += chance
            first += chance * p.sites[1, lane]
            second += chance * p.sites[2, lane]
        if unseen:
            observable = max(1 - unseen, LEAST_OBSERVABLE)
            lnl -= part.n_sites * math.log(observable)
            slope += part.n_sites * first / observable
            curvature += part.n_sites * (second / observable + (first / observable) ** 2)
            shift = math.log(observable)
            for lane in range(part.first_block * LANES, part.end_block * LANES):
                p.sites[0, lane] -= shift
    return lnl, slope, curvature


@routine
def along(p: Partials, length: float) -> Profile:
    """Return the profile in the length of the branch that meeting 0 has tabulated."""
    sums = _no_sums(p)
    for part in p.parts:
        size, n_terms = part.size, (part.end_class - part.first_class) * part.size
        slopes, bends = pointer(p.decays, n_terms + LANES), pointer(p.decays, 2 * (n_terms + LANES))
        set_decays(p, part, length)
        for at in range(0, n_terms, LANES):
            rate = load(p.decay_rates, part.rates_at + at, ONE)
            slope = (load(p.decays, at, ONE) + 1.0) * rate
            store(slopes, at, slope)
            store(bends, at, slope * rate)
        for block in range(part.first_block, part.end_block):
            value = first = second = filled(0.0, ONE, p.rows)
            table = table_of(p, part, block, size)
            if part.by_site:
                for at in range(n_terms):
                    kind = part.first_class + at // size
                    place = matrix_of(p, kind, block, size, size > 0).eigenvalues + at % size
                    rate = load(p.matrices, place * LANES, ONE) * p.class_rates[kind]
                    term = load(table, at * LANES, ONE)
                    change = term * expm1(rate * length)
                    slope = (term + change) * rate
                    value, first, second = value + change, first + slope, second + slope * rate
            else:
                for at in range(n_terms):
                    term = load(table, at * LANES, ONE)
                    value = value + term * spread(p.decays, at, ONE)
                    first = first + term * spread(slopes, at, ONE)
                    second = second + term * spread(bends, at, ONE)
            value_at, taken_at = meeting_at(p, 0, block)
            likelihood = value + load(p.meetings, value_at, ONE), first, second
            sums = _with_block(p, part, block, sums, likelihood, load(p.meetings, taken_at, ONE))
    return _summed(p, lanes.lane_sum(sums[0]), lanes.lane_sum(sums[1]), lanes.lane_sum(sums[2]))


@routine
def between(p: Partials, start: int, end: int, share: float) -> Profile:
    """Return the profile of likelihoods that lie some share of the way between two meetings'."""
    sums = _no_sums(p)
    for part in p.parts:
        for block in range(part.first_block, part.end_block):
            at_start, at_end = meeting_at(p, start, block), meeting_at(p, end, block)
            from_start = load(p.meetings, at_start[1], ONE)
            from_end = load(p.meetings, at_end[1], ONE)
            taken = max(from_start, from_end)
            near = load(p.meetings, at_start[0], ONE) * power_of_two(from_start - taken)
            far = load(p.meetings, at_end[0], ONE) * power_of_two(from_end - taken)
            likelihood = near * (1 - share) + far * share, far - near, filled(0.0, ONE, p.rows)
            sums = _with_block(p, part, block, sums, likelihood, taken)
    return _summed(p, lanes.lane_sum(sums[0]), lanes.lane_sum(sums[1]), lanes.lane_sum(sums[2]))
