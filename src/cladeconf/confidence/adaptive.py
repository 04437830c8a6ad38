"""The adaptive SH test, which keeps its level where many candidates tie.

It is WSH with the rivals that are clearly behind moved out of the way (Hansen 2005; Andrews &
Soares 2010), and with the leads corrected for the skewness and heavy tails of the units.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from cladeconf.arrays import Floats, Ints
from cladeconf.confidence.estimates import UPPER, Estimates, proportion
from cladeconf.confidence.score_tests import SMALLEST_SPREAD
from cladeconf.execution.runner import Runner, block_sizes
from cladeconf.execution.stages import Stage
from cladeconf.jit import vector_kernel
from cladeconf.regions.winners import difference_spreads, largest_scores, nearest_win

# A rival that is at most so many standard deviations behind, at the null, is taken as tied.
AS_TIED = 0.75
STRONGEST_RIVALS = 3
# What is left out of the simulation would be expected to add less than this to a count.
NEGLIGIBLE_HITS = 0.01
SMALLEST_BOUND = 1e-6
BLOCK_VALUES, MIN_BLOCK = 2**18, 256
NO_BAR = np.float32(1e30)


def adaptive_sh(
    scores: Floats, covariance: Floats, units: Floats, rows: Ints, replicates: int, runner: Runner
) -> Estimates:
    """Test of each candidate that it is the best.

    The candidates' ``rows`` of ``units`` have the score of each site or gene that is resampled.
    """
    # Moments about a tie, and not about the mean: a few units that agree are then no sure lead.
    moments = covariance + np.outer(scores, scores / units.shape[1])
    # A little independent noise gives the moments a Cholesky factor, and each lead a spread.
    moments[np.diag_indices(len(scores))] += SMALLEST_SPREAD**2 / 2 + 1e-12 * moments.max()
    spreads = difference_spreads(moments)
    np.fill_diagonal(spreads, SMALLEST_SPREAD)
    leads = _strongest_leads(scores, spreads, units, rows)

    out_of_reach = -special.ndtri(NEGLIGIBLE_HITS / (replicates * len(scores)))
    tested = np.flatnonzero(leads < out_of_reach)
    bars = np.empty((len(tested), len(scores)), dtype=np.float32)
    for bar, candidate in zip(bars, tested.tolist(), strict=True):
        null = nearest_win(scores, moments, spreads, candidate)
        behind = np.fmax((null[candidate] - null) / spreads[candidate] - AS_TIED, 0)
        needed = leads[candidate] + behind
        bar[:] = np.where(needed < out_of_reach, needed * spreads[candidate], NO_BAR)
        bar[candidate] = NO_BAR
    race, hits = _Race.of(moments, tested, bars), np.zeros(len(scores))
    blocks = block_sizes(replicates, max(MIN_BLOCK, BLOCK_VALUES // len(race.factor)))
    hits[tested] = sum(runner.map(Stage.ADAPTIVE, race, blocks))

    # Where no replicate reaches the lead, Bonferroni's bound may say more than the count does.
    counted = proportion(hits, replicates)
    bound = np.maximum((len(scores) - 1) * special.ndtr(-leads), SMALLEST_BOUND)
    tighter = (counted.status == UPPER) & (bound < counted.value)
    return counted.replaced(tighter, Estimates.of(bound, bound / np.sqrt(3), UPPER))


def of_sets(candidates: Estimates, shares: Floats) -> tuple[Estimates, Estimates]:
    """Return each set's p-value, the largest of its members', and its support against the rest."""
    members, others = (
        candidates.take(np.where(side, candidates.value, -1).argmax(axis=1))
        for side in (shares > 0, shares < 1)
    )
    return members, others.complemented(np.ones(len(shares), dtype=bool))


def _strongest_leads(scores: Floats, spreads: Floats, units: Floats, rows: Ints) -> Floats:
    """Return the largest lead of a rival over each candidate, as a normal score."""
    leads = (scores - scores[:, None]) / spreads
    np.fill_diagonal(leads, -np.inf)
    n_rivals = min(STRONGEST_RIVALS, len(scores) - 1)
    rivals = np.argpartition(leads, -n_rivals, axis=1)[:, -n_rivals:]
    totals, squares, cubes, fourths = _power_sums(units, rows, rows[rivals])
    n, mean, squares = units.shape[1], totals / units.shape[1], np.maximum(squares, 1e-100)
    skewness = (cubes - 3 * mean * squares + 2 * n * mean**3) / squares**1.5
    excess_kurtosis = n * fourths / squares**2 - 3
    degrees = np.maximum(n / np.maximum(1 + 2 * excess_kurtosis, 1e-6), 1)
    # A deficit stays as it is: the rival's handicap, which it must cancel, is not corrected either.
    own = np.take_along_axis(leads, rivals, 1)
    corrected = _normal_score(np.maximum(own, 0), skewness, degrees) + np.minimum(own, 0)
    strongest: Floats = corrected.max(axis=1)
    return strongest


def _normal_score(lead: Floats, skewness: Floats, degrees: Floats) -> Floats:
    """Remove a lead's skewness (Hall 1992), and then give it the tail of Student's t."""
    even = lead + skewness * (lead**2 / 3 + skewness * lead**3 / 27 + 1 / 6)
    tail = special.stdtr(degrees, -np.abs(even))
    score = -np.sign(even) * special.ndtri(np.maximum(tail, 1e-300))
    # Student's tail would let one outlier hide any lead. But to make up a lead of x, about x
    # more like it must have been missed, which has the chance exp(-x).
    at_least = -special.ndtri(np.exp(-np.minimum(lead, 600)))
    scores: Floats = np.where(lead > 1, np.maximum(score, at_least), score)
    return scores


@dataclass(frozen=True, eq=False)
class _Race:
    """Counts the normal draws in which some rival's noise leads a candidate's by its bar."""

    factor: Floats
    tested: Ints
    bars: Floats

    @classmethod
    def of(cls, moments: Floats, tested: Ints, bars: Floats) -> "_Race":
        """Keep the candidates that are tested, and the rivals that may reach a bar."""
        kept = np.union1d(tested, np.flatnonzero((bars < NO_BAR).any(axis=0)))
        factor = np.linalg.cholesky(moments[np.ix_(kept, kept)]).astype(np.float32)
        return cls(factor, np.searchsorted(kept, tested), bars.take(kept, axis=1))

    def __call__(self, rng: np.random.Generator, count: int) -> Floats:
        noise = self.factor @ rng.standard_normal((len(self.factor), count), dtype=np.float32)
        return _count_reached(noise, self.tested, self.bars)


@vector_kernel
def _count_reached(noise: Floats, tested: Ints, bars: Floats) -> Floats:
    counts = np.empty(len(tested))
    largest = np.empty(noise.shape[1], dtype=np.float32)
    rivals, levels = np.empty(len(noise) + 3, np.uint32), np.empty(len(noise) + 3, np.float32)
    for c in range(len(tested)):
        n_rivals = 0
        for j in range(len(noise)):
            rivals[n_rivals], levels[n_rivals] = j, -bars[c, j]
            n_rivals += bars[c, j] < NO_BAR
        largest_scores(noise, rivals, levels, n_rivals, largest)
        count, own = 0, noise[tested[c]]
        for b in range(len(largest)):
            count += largest[b] >= own[b]
        counts[c] = count
    return counts


@vector_kernel
def _power_sums(units: Floats, rows: Ints, rivals: Ints) -> Floats:
    """Return the sums of the first four powers of each rival's lead in the units."""
    sums = np.empty((4, rivals.shape[0], rivals.shape[1]))
    for candidate in range(rivals.shape[0]):
        for place in range(rivals.shape[1]):
            own, other = units[rows[candidate]], units[rivals[candidate, place]]
            first = second = third = fourth = 0.0
            for unit in range(len(own)):
                lead = other[unit] - own[unit]
                square = lead * lead
                first, second = first + lead, second + square
                third, fourth = third + square * lead, fourth + square * square
            for power, total in enumerate((first, second, third, fourth)):
                sums[power, candidate, place] = total
    return sums
