"""Tests that compare the scores (log-likelihoods) of candidates, from replicates at scale 1.

KH is from Kishino & Hasegawa (1989), SH and the weighted forms from Shimodaira & Hasegawa (1999),
and ELW from Strimmer & Rambaut (2002). A hypothesis is a set of candidates, given by the *share*
of each that belongs to it. A candidate with a share between 0 and 1 is both a member and a rival,
and so cannot be rejected in favour of itself.
"""

from collections.abc import Collection

import numpy as np
from scipy import special

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.confidence.estimates import Estimates, mean_share, proportion
from cladeconf.jit import vector_kernel
from cladeconf.regions.winners import difference_spreads
from cladeconf.resampling.problem import Tally

PAIR_TESTS = ("kh", "wkh")
MAXIMUM_TESTS = ("sh", "wsh")
SMALLEST_SPREAD = 1e-3


class _Comparisons:
    """Each member of each hypothesis, with its strongest rival and that rival's weighted lead."""

    def __init__(self, scores: Floats, shares: Floats, weights: Floats, tolerance: float) -> None:
        self.weights = weights.astype(np.float32)
        self.rivals = shares < 1
        self.hypothesis, self.member = np.nonzero(shares > 0)
        self.starts = np.searchsorted(self.hypothesis, np.arange(len(shares) + 1))
        self.rival = np.empty_like(self.member)
        for row, rivals in enumerate(self.rivals):
            span = slice(self.starts[row], self.starts[row + 1])
            members = self.member[span]
            leads = weights[members] * (scores - scores[members, None])
            self.rival[span] = np.where(rivals, leads, -np.inf).argmax(axis=1)
        # The tolerance makes a tie count as "at least as large" in spite of rounding.
        self.gap = scores[self.rival] - scores[self.member] - tolerance
        self.lead = (weights[self.member, self.rival] * self.gap).astype(np.float32)
        self.closest = np.lexsort((self.lead, self.hypothesis))[self.starts[:-1]]

    def count_pair(self, centred: Floats) -> Floats:
        rival, member = self.rival[self.closest], self.member[self.closest]
        exceeded: Floats = np.sum(
            centred[rival] - centred[member] >= self.gap[self.closest, None], axis=1, dtype=float
        )
        return exceeded

    def count_maximum(self, centred: Floats) -> Floats:
        return _count_maxima(
            centred, self.weights, self.rivals, self.hypothesis, self.member, self.lead
        )


class ScoreTests:
    """The tests among ``kh``, ``wkh``, ``sh``, ``wsh`` and ``elw`` that were asked for.

    Every hypothesis must have a member and a rival.
    """

    def __init__(
        self,
        measures: Collection[str],
        scores: Floats,
        covariance: Floats,
        shares: Floats,
        tolerance: float,
    ) -> None:
        self.scores, self.shares = scores, shares
        self.with_elw = "elw" in measures
        self.comparisons: dict[str, _Comparisons] = {}
        for names in zip(PAIR_TESTS, MAXIMUM_TESTS, strict=True):
            if wanted := [name for name in names if name in measures]:
                weights = np.ones_like(covariance)
                if "wsh" in names:
                    weights /= np.maximum(difference_spreads(covariance), SMALLEST_SPREAD)
                shared = _Comparisons(scores, shares, weights, tolerance)
                self.comparisons.update(dict.fromkeys(wanted, shared))

    def sums(self, replicates: Floats) -> dict[str, Floats]:
        """Return what the tests need of a block of scores, of shape (replicates, candidates)."""
        centred = np.ascontiguousarray((replicates - self.scores).T, dtype=np.float32)
        sums = {
            name: (test.count_pair if name in PAIR_TESTS else test.count_maximum)(centred)
            for name, test in self.comparisons.items()
        }
        if self.with_elw:
            # Weights too small to matter would be subnormal numbers, which are slow.
            weights = np.exp(np.maximum(replicates - replicates.max(axis=1, keepdims=True), -30))
            elw = (weights / weights.sum(axis=1, keepdims=True)) @ self.shares.T
            sums |= {"elw": elw.sum(axis=0), "elw_squares": np.sum(elw**2, axis=0)}
        return sums

    def estimates(self, tally: Tally, variance_inflation: float) -> dict[str, Estimates]:
        """Return the tests' values from the tally at scale 1."""
        results = {}
        for name, test in self.comparisons.items():
            hits = tally.sums[name]
            if name in MAXIMUM_TESTS:
                hits = np.maximum.reduceat(hits, test.starts[:-1])
            results[name] = proportion(hits, tally.size, variance_inflation)
        if self.with_elw:
            total, squares = tally.sums["elw"], tally.sums["elw_squares"]
            results["elw"] = mean_share(total, squares, tally.size, variance_inflation)
        return results


def posterior(scores: Floats, n_parameters: Ints, n_sites: int, shares: Floats) -> Estimates:
    """Return the posterior probability of each hypothesis, by the BIC approximation."""
    probabilities = shares @ special.softmax(scores - n_parameters * np.log(n_sites) / 2)
    return Estimates.exact(np.clip(probabilities, 0, 1))


@vector_kernel
def _count_maxima(
    centred: Floats, weights: Floats, rivals: Bools, hypothesis: Ints, member: Ints, lead: Floats
) -> Floats:
    counts = np.empty(len(member))
    largest = np.empty(centred.shape[1], dtype=np.float32)
    for c in range(len(member)):
        own = centred[member[c]]
        for b in range(len(largest)):
            largest[b] = -1e30
        for j in range(len(centred)):
            if rivals[hypothesis[c], j]:
                weight, other = weights[member[c], j], centred[j]
                for b in range(len(largest)):
                    largest[b] = max(largest[b], weight * (other[b] - own[b]))
        count = 0
        for b in range(len(largest)):
            count += largest[b] >= lead[c]
        counts[c] = count
    return counts
