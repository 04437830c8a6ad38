"""Pairwise distances of sequences under many weightings of the patterns at once."""

from collections import Counter
from functools import cached_property

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.builders.distance import pair_counts
from cladeconf.builders.distance.models import HAMMING, LOGARITHMS, PARALINEAR, DistanceModel
from cladeconf.builders.joining import triangle_size
from cladeconf.data.alignment import Alignment
from cladeconf.jit import kernel, larger, vector_kernel, vector_step

SATURATED, DISJOINT = "saturated", "with no site in common"
SATURATED_MARK, DISJOINT_MARK = -1.0, -2.0
LARGEST_DISTANCE = 100.0
LANES, VECTOR = 128, 8
MEMORY = 3 * 10**8

f32 = np.float32


class PairDistances:
    """The distances of an alignment under a model. Gaps and ambiguities are deleted pairwise.

    Attributes
    ----------
    order
        The taxa in the order in which the distances list them.
    lanes
        How many replicates are best computed together.
    """

    def __init__(self, alignment: Alignment, model: DistanceModel) -> None:
        self.model, missing = model, len(alignment.states)
        codes = np.minimum(alignment.codes, missing)
        self.order = pair_counts.neighbourly_order(codes)
        self.codes = codes[self.order]
        tables = model.statistics()[:, :missing, :missing]
        self.complete = bool(codes.max() < missing)
        if not self.complete:
            tables = np.concatenate([tables, np.ones_like(tables[:1])])
        self.tables = np.pad(tables, ((0, 0), (0, 1), (0, 1)))
        self.n_states, self.n_pairs = missing, triangle_size(len(codes))
        most = int(np.clip(MEMORY // (4 * self.n_pairs), 1, LANES))
        self.lanes = most - most % VECTOR or most

    @cached_property
    def changes(self) -> pair_counts.Changes:
        return pair_counts.list_changes(self.codes, self.tables)

    @cached_property
    def n_changes(self) -> Ints:
        """How often each pattern changes from one sequence to the next."""
        changes: Ints = np.count_nonzero(self.codes[1:] != self.codes[:-1], axis=0)
        return changes

    @cached_property
    def state_counts(self) -> Floats:
        return np.array([np.sum(self.codes == s, axis=0) for s in range(self.n_states)], dtype=f32)

    @property
    def width(self) -> int:
        """How many sums a replicate needs: each count of each pair, each state, and the sites."""
        return len(self.tables) * self.n_pairs + self.n_states + 1

    def sums(self, patterns: Ints, starts: Ints) -> Floats:
        """Return a row of sums for each run of some patterns."""
        rows = np.zeros((len(starts) - 1, self.width), dtype=f32)
        _add_sites(
            np.ascontiguousarray(self.codes.T), self.tables.astype(f32), patterns, starts, rows
        )
        return rows

    def marked_of_sums(self, sums: Floats) -> tuple[Floats, Ints]:
        """Return what `marked` does, for rows of `sums`."""
        terms = self._terms(sums[:, -1 - self.n_states : -1].T)
        distances = np.empty((len(sums), self.n_pairs), dtype=f32)
        form, shape = self.model.form, self.model.shape
        _of_sums(sums, len(self.tables), form, terms, shape, self.complete, distances)
        return distances, np.count_nonzero(distances < 0, axis=1)

    def _terms(self, totals: Floats) -> Floats:
        return self.model.terms(totals / np.maximum(totals.sum(axis=0), 1e-30))

    def marked(self, weights: Floats) -> tuple[Floats, Ints]:
        """Return a row of distances for each row of weights, and how many of each are marks."""
        terms = self._terms(self.state_counts @ weights.T.astype(f32))
        distances = np.empty((len(weights), self.n_pairs), dtype=f32)
        tables, merged, taxa, moves, jobs, starts = self.changes
        whole, sites = pair_counts.column_weights(weights, merged)
        form, shape = self.model.form, self.model.shape
        n_marks = _distances(
            whole,
            sites,
            tables,
            taxa,
            moves,
            jobs,
            starts,
            form,
            terms,
            shape,
            self.complete,
            distances,
        )
        return distances, n_marks

    def __call__(self, weights: Floats) -> tuple[Floats, Counter[str]]:
        """Return distances with the undefined ones filled in, and how many those were."""
        return self.filled(*self.marked(weights))

    def filled(self, distances: Floats, n_marks: Ints) -> tuple[Floats, Counter[str]]:
        """Replace the marks, and count them."""
        events: Counter[str] = Counter()
        for row in np.flatnonzero(n_marks):
            saturated = _fill_in(distances[row], len(self.order))
            events.update({SATURATED: saturated, DISJOINT: int(n_marks[row]) - saturated})
        return distances, +events


@vector_kernel
def _add_sites(columns: Ints, tables: Floats, patterns: Ints, starts: Ints, rows: Floats) -> None:
    n, n_states = columns.shape[1], tables.shape[1] - 1
    n_pairs = n * (n - 1) // 2
    with_each = np.empty((n_states, n), dtype=f32)
    for run in range(len(rows)):
        row = rows[run]
        for pattern in patterns[starts[run] : starts[run + 1]]:
            column = columns[pattern]
            for count in range(len(tables)):
                for state in range(n_states):
                    for j in range(n):
                        with_each[state, j] = tables[count, state, column[j]]
                for i in range(n):
                    if column[i] < n_states:
                        source = with_each[column[i]]
                        target = row[count * n_pairs + i * (i - 1) // 2 :]
                        for j in range(i):
                            target[j] += source[j]
            for code in column:
                row[len(tables) * n_pairs + code] += code < n_states
            row[-1] += 1


@vector_kernel
def _of_sums(
    sums: Floats, n_counts: int, form: int, terms: Floats, shape: float, complete: bool, out: Floats
) -> None:
    """Turn each replicate's sums into distances, with its pairs along the lanes."""
    n_pairs = out.shape[1]
    counts, sites = np.empty((n_counts, n_pairs), np.int32), np.full(n_pairs, 2**30, np.int32)
    own, work = np.empty((*terms.shape[:2], n_pairs), f32), np.empty((2, n_pairs), f32)
    for replicate in range(len(sums)):
        factor = 2.0**30 / sums[replicate, -1]
        for count in range(n_counts):
            source, target = sums[replicate, count * n_pairs :], counts[count]
            for pair in range(n_pairs):
                target[pair] = np.int32(source[pair] * factor + 0.5)
        for term in range(len(terms)):
            for place in range(terms.shape[1]):
                own[term, place] = terms[term, place, replicate]
        _formula(
            counts, 0, sites if complete else counts[-1], form, own, shape, work, out[replicate]
        )


@vector_kernel
def _distances(
    weights: Ints,
    sites: Ints,
    tables: Ints,
    taxa: Ints,
    moves: Ints,
    jobs: Ints,
    job_starts: Ints,
    form: int,
    terms: Floats,
    shape: float,
    complete: bool,
    distances: Floats,
) -> Ints:
    """Add up the counts of `pair_counts` one sequence at a time, and turn them into distances."""
    n, lanes, n_counts = len(job_starts) - 1, len(sites), len(tables)
    # ``counts`` holds the pairs (i, 0..i) of the present i; ``steps`` what row i adds to row i - 1.
    # Each count's steps lie together, so that those being added to stay in the cache.
    counts = np.zeros((n_counts, n, lanes), dtype=np.int32)
    steps = np.zeros((n_counts, n, lanes), dtype=np.int32)
    running, n_marks = np.empty(lanes, np.int32), np.zeros(lanes, np.int32)
    # However few the replicates, the formula gets enough pairs at once to fill its lanes.
    together = max(LANES // lanes, 1)
    span = together * lanes
    all_sites, all_terms = np.empty(span, np.int32), np.empty((*terms.shape[:2], span), f32)
    for place in range(span):
        all_sites[place] = sites[place % lanes]
        for term in range(len(terms)):
            for slope in range(terms.shape[1]):
                all_terms[term, slope, place] = terms[term, slope, place % lanes]
    shares, row = np.empty((2, span), f32), np.empty(n * lanes, f32)
    flat = counts.reshape((n_counts, n * lanes))
    for i in range(n):
        _pair_changes(
            jobs[job_starts[i] : job_starts[i + 1]], weights, tables, taxa, moves, i, steps
        )
        for count in range(n_counts):
            running[:] = 0
            for j in range(i):
                _advance(steps[count, j], running, counts[count, j])
            # The pair (i, i) follows from (i - 1, i - 1), which is kept in the last row.
            _add(steps[count, i], 1, counts[count, n - 1])
            for lane in range(lanes):
                counts[count, i, lane], steps[count, i, lane] = counts[count, n - 1, lane], 0
        for first in range(0, i * lanes, span):
            shared = all_sites if complete else flat[-1, first:]
            out = row[first : min(first + span, i * lanes)]
            _formula(flat, first, shared, form, all_terms, shape, shares, out)
        for lane in range(lanes):
            target, marks = distances[lane, i * (i - 1) // 2 :], np.int32(0)
            for j in range(i):
                target[j] = row[np.uint64(j * lanes + lane)]
            for j in range(i):
                marks = np.int32(marks + (target[j] < 0))
            n_marks[lane] += marks
    return n_marks


@vector_step
def _pair_changes(
    jobs: Ints, weights: Ints, tables: Ints, taxa: Ints, moves: Ints, i: int, steps: Ints
) -> None:
    for job in range(len(jobs)):
        count, column, move, start, stop = (
            jobs[job, 0],
            jobs[job, 1],
            jobs[job, 2],
            jobs[job, 3],
            jobs[job, 4],
        )
        weight, old, new = weights[column], tables[count, move >> 8], tables[count, move & 255]
        for other in range(np.uint64(start), np.uint64(stop)):
            before, after = np.uint8(moves[other] >> 8), np.uint8(moves[other])
            factor = new[after] - new[before] - old[after] + old[before]
            if factor:
                _add(weight, factor, steps[count, taxa[other]])
        if jobs[job, 5]:
            _add(weight, jobs[job, 5], steps[count, i])


@vector_step
def _add(source: Ints, factor: int, target: Ints) -> None:
    for lane in range(len(target)):
        target[lane] += np.int32(factor) * source[lane]


@vector_step
def _advance(steps: Ints, running: Ints, counts: Ints) -> None:
    for k in range(len(steps)):
        running[k] += steps[k]
        counts[k] += running[k]
        steps[k] = 0


@vector_step
def _formula(
    counts: Ints,
    first: int,
    sites: Ints,
    form: int,
    terms: Floats,
    shape: float,
    work: Floats,
    out: Floats,
) -> None:
    """Turn the counts from a column on into a distance for each lane, or into a mark."""
    lanes, x, unit, own = len(out), work[-1], work[-2], counts[0, first:]
    for lane in range(lanes):
        unit[lane] = f32(1) / larger(f32(sites[lane]), f32(1))
        out[lane] = f32(own[lane]) * unit[lane] if form == HAMMING else f32(0)
    if form == LOGARITHMS:
        # Iterating over the array itself would give rows that are not known to be contiguous.
        for number in range(len(terms)):
            term = terms[number]
            for lane in range(lanes):
                x[lane] = 0
            for count in range(len(term) - 1):
                _add_share(term[count], counts[count, first:], unit, x[:lanes])
            _add_logarithm(x[:lanes], term[-1], shape, out)
    elif form != HAMMING:
        for lane in range(lanes):
            out[lane] = _determinant_distance(counts, first + lane, sites[lane], form == PARALINEAR)
    for lane in range(lanes):
        value = out[lane] if out[lane] < LARGEST_DISTANCE else f32(SATURATED_MARK)
        out[lane] = value if sites[lane] > 0 else f32(DISJOINT_MARK)


@vector_step
def _add_share(slopes: Floats, counts: Ints, unit: Floats, x: Floats) -> None:
    for lane in range(len(x)):
        x[lane] += slopes[lane] * f32(counts[lane]) * unit[lane]


@vector_step
def _add_logarithm(x: Floats, factors: Floats, shape: float, out: Floats) -> None:
    """Add factor * -log(1 - x), or its gamma form. The library's log would not vectorise."""
    for lane in range(len(x)):
        share = x[lane]
        rest = larger(f32(1) - share, f32(1e-6))
        exponent = np.int32(np.int32(f32(rest).view(np.int32) - 0x3F3504F3) >> 23)
        mantissa = np.int32(f32(rest).view(np.int32) - (exponent << 23)).view(f32)
        # Taking x itself keeps the precision of small distances.
        deficit = share if exponent == 0 else f32(1) - mantissa
        t = deficit / (f32(2) - deficit)
        square = t * t
        series = f32(2) + square * (
            f32(2 / 3) + square * (f32(2 / 5) + square * (f32(2 / 7) + square * f32(2 / 9)))
        )
        out[lane] += f32(0) if rest > f32(1e-6) else f32(1e6)
        x[lane] = t * series - f32(exponent) * f32(0.6931471805599453)
    if shape > 0:
        for lane in range(len(x)):
            small = min(x[lane] / f32(shape), f32(20)) / f32(256)
            growth = small * (
                f32(1) + small * (f32(1 / 2) + small * (f32(1 / 6) + small * f32(1 / 24)))
            )
            for _ in range(8):
                growth *= f32(2) + growth
            x[lane] = f32(shape) * growth
    for lane in range(len(x)):
        out[lane] += factors[lane] * x[lane]


@vector_step
def _determinant_distance(counts: Ints, lane: int, sites: int, paralinear: bool) -> float:
    """LogDet (Lockhart et al. 1994), or the paralinear distance (Lake 1994)."""

    def cell(row: int, column: int) -> float:
        return float(counts[4 * row + column, lane]) / max(sites, 1)

    def minor(row: int, left: int, right: int) -> float:
        return cell(row, left) * cell(row + 1, right) - cell(row, right) * cell(row + 1, left)

    determinant = (
        minor(0, 0, 1) * minor(2, 2, 3)
        - minor(0, 0, 2) * minor(2, 1, 3)
        + minor(0, 0, 3) * minor(2, 1, 2)
        + minor(0, 1, 2) * minor(2, 0, 3)
        - minor(0, 1, 3) * minor(2, 0, 2)
        + minor(0, 2, 3) * minor(2, 0, 1)
    )
    if determinant < 1e-15:
        return LARGEST_DISTANCE
    margins = 1.0
    for k in range(4):
        own = cell(k, 0) + cell(k, 1) + cell(k, 2) + cell(k, 3)
        other = cell(0, k) + cell(1, k) + cell(2, k) + cell(3, k)
        margins *= own * other if paralinear else 1 / 16
    return max(float(np.log(np.sqrt(margins) / determinant)) / 4, 0.0)


@kernel
def _fill_in(distances: Floats, n: int) -> int:
    """Replace the marks, and return how many were of saturated pairs.

    A saturated pair gets the largest defined distance. A pair with no site in common gets the
    least, over third sequences, of the larger distance to it (De Soete 1984).
    """
    largest, n_saturated = max(distances.max(), f32(0)), 0
    for pair in range(len(distances)):
        if distances[pair] == SATURATED_MARK:
            distances[pair] = largest if largest > 0 else 1
            n_saturated += 1
    if distances.min() < 0:
        known = np.full((n, n), largest, dtype=f32)
        for i in range(n):
            for j in range(i):
                if distances[i * (i - 1) // 2 + j] >= 0:
                    known[i, j] = known[j, i] = distances[i * (i - 1) // 2 + j]
        for i in range(n):
            for j in range(i):
                if distances[i * (i - 1) // 2 + j] < 0:
                    distances[i * (i - 1) // 2 + j] = _least_larger(known[i], known[j])
    return n_saturated


@vector_kernel
def _least_larger(first: Floats, second: Floats) -> float:
    least = max(first[0], second[0])
    for k in range(len(first)):
        least = min(least, max(first[k], second[k]))
    return float(least)
