"""Choosing the best of fixed candidates by resampling their site log-likelihoods (RELL).

Kishino, Miyata & Hasegawa (1990). The candidates' parameters are not estimated again.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from cladeconf.arrays import Floats, Ints, covariance_factor
from cladeconf.confidence.score_tests import ScoreTests
from cladeconf.data.site_likelihoods import TIED_DIFFERENCE, TIED_SPREAD
from cladeconf.jit import larger, vector_kernel
from cladeconf.regions.winners import Winners, difference_spreads
from cladeconf.resampling.pools import PooledSums
from cladeconf.resampling.problem import Problem, Tally
from cladeconf.resampling.schemes import Scheme

CHUNK_VALUES = 2**18
VECTOR_WIDTH = 8


def _differences(values: Floats, candidates: Ints, sites: Ints | None = None) -> Iterator[Floats]:
    """Yield (sites, candidates) chunks, less the first candidate: only differences matter."""
    step = max(CHUNK_VALUES // len(candidates), 1024)
    for start in range(0, values.shape[1], step):
        columns = slice(start, start + step) if sites is None else sites[start : start + step]
        chunk = values[:, columns][candidates]
        yield (chunk - chunk[0]).T


def _scatter(chunks: Iterator[Floats], total: Floats, size: float) -> Floats:
    """Return the variance of the sum of a bootstrap sample of rows."""
    scatter: Floats = sum(chunk.T @ chunk for chunk in chunks) - np.outer(total, total) / size
    return scatter


def tied_classes(values: Floats, totals: Floats) -> list[Ints]:
    """Group the candidates that the sites cannot tell apart, best first and best member first."""
    order = np.argsort(-totals, kind="stable")
    classes: list[Ints] = []
    # Ties lie within runs of close totals, which are short, so few pairs need comparing.
    for run in np.split(order, np.flatnonzero(-np.diff(totals[order]) >= TIED_DIFFERENCE) + 1):
        if len(run) == 1:
            classes.append(run)
            continue
        gaps = totals[run] - totals[run[0]]
        spreads = difference_spreads(_scatter(_differences(values, run), gaps, values.shape[1]))
        tied = (spreads < TIED_SPREAD) & (np.abs(gaps[:, None] - gaps) < TIED_DIFFERENCE)
        left = np.ones(len(run), dtype=bool)
        while left.any():
            members = reached = np.arange(len(run)) == left.argmax()
            while reached.any():
                reached = tied[reached].any(axis=0) & ~members
                members = members | reached
            classes.append(run[members])
            left &= ~members
    return classes


class Selection(Problem):
    """The hypotheses that the best candidate lies in each of several sets.

    Parameters
    ----------
    values
        Site log-likelihoods, with a row for each tree.
    candidates
        The rows that compete: no two tied, and the best first.
    shares
        For each hypothesis, the share of each candidate that belongs to it.
    sites
        The order in which the scheme lists the sites, if it is not their own.
    measures
        The `ScoreTests` to tally at scale 1.
    """

    sampler: Scheme

    def __init__(
        self,
        values: Floats,
        candidates: Ints,
        shares: Floats,
        scheme: Scheme,
        sites: Ints | None = None,
        measures: Collection[str] = (),
    ) -> None:
        self.sampler, self.shares = scheme, shares
        self.n_candidates = size = len(candidates)
        width = size if size < VECTOR_WIDTH else -(-size // VECTOR_WIDTH) * VECTOR_WIDTH
        padded = np.zeros((values.shape[1], width), dtype=np.float32)
        self.rows = padded[:, :size]
        start = 0
        for chunk in _differences(values, candidates, sites):
            self.rows[start : start + len(chunk)] = chunk
            start += len(chunk)
        self.gene_scores = np.array([self.rows[g].sum(axis=0, dtype=float) for g in scheme.genes])
        self.scores: Floats = self.gene_scores.sum(axis=0)
        self.pooled = PooledSums(scheme, padded)
        self.variance_inflation = self.pooled.variance_inflation
        # Sums in single precision that differ by less are equal.
        self.tolerance = 2e-6 * float(np.sqrt(abs(self.covariance[1, 1])) - self.scores[1])
        self.tests = ScoreTests(measures, self.scores, self.covariance, shares, self.tolerance)

    @cached_property
    def covariance(self) -> Floats:
        """The covariance of the candidates' scores over replicates at scale 1."""
        scheme, genes = self.sampler, self.gene_scores
        covariance = np.zeros((self.n_candidates, self.n_candidates))
        if scheme.draws_genes:
            covariance += _scatter(iter([genes]), self.scores, len(genes))
        if scheme.draws_sites:
            n_chunks = min(-(-self.rows.size // CHUNK_VALUES), -(-len(self.rows) // 1024))
            for chunk in np.array_split(self.rows, n_chunks):
                exact = chunk.astype(np.float64)
                covariance += exact.T @ exact
            covariance -= (genes.T / scheme.gene_sizes) @ genes
        return covariance

    @cached_property
    def _normal_limit(self) -> Winners:
        loadings = covariance_factor(self.covariance)
        if not loadings.size:
            loadings = np.zeros((self.n_candidates, 1))
        return Winners.of(self.scores, loadings, self.shares[0] > 0)

    def region(self, hypothesis: int) -> Winners:
        """Return the region in the normal limit, which ignores the skewness of the sites."""
        share = self.shares[hypothesis]
        members = (share > 0) if share.min() == 0 else (share == share.max())
        members[0] &= not members.all()
        return replace(self._normal_limit, members=members)

    @property
    def dimension(self) -> int:
        return int(self._normal_limit.loadings.shape[1])

    def block_size(self, replicates: int) -> int:
        return self.pooled.block_size(replicates)

    def scale_groups(self, scales: Sequence[float]) -> list[Sequence[float]]:
        return [scales]

    def judge(self, rng: np.random.Generator, points: Floats) -> Floats:
        scores = points.astype(np.float32) @ self.rows
        return _wins(scores[:, None, :], self.n_candidates, self.tolerance) @ self.shares.T

    def tally(self, rng: np.random.Generator, count: int, scales: Sequence[float]) -> list[Tally]:
        scores = self.pooled.draw(rng, count, scales)
        hits = _wins(scores, self.n_candidates, self.tolerance) @ self.shares.T
        tallies = [Tally(row, count) for row in hits]
        plain = scales.index(1.0)
        tallies[plain].sums = self.tests.sums(scores[plain, :, : self.n_candidates])
        return tallies


@vector_kernel
def _wins(scores: Floats, n_candidates: int, tolerance: float) -> Floats:
    """Count each candidate's wins in each group of replicates; t tied winners get 1 / t each."""
    wins = np.zeros((len(scores), n_candidates))
    for group in range(scores.shape[0]):
        credit = wins[group]
        for replicate in range(scores.shape[1]):
            row = scores[group, replicate]
            best = row[0]
            for k in range(n_candidates):
                best = larger(best, row[k])
            enough = np.float32(best - tolerance)
            tied = 0
            for k in range(n_candidates):
                tied += row[k] >= enough
            share = 1.0 / tied
            for k in range(n_candidates):
                credit[k] += share if row[k] >= enough else 0.0
    return wins
