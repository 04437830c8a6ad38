"""The non-parametric bootstrap: what is drawn with replacement, as weights on patterns."""

from itertools import pairwise

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.jit import Stream, kernel, new_stream, random_bits
from cladeconf.resampling.problem import Sampler, each_centre

# One binomial for a pattern costs about as much as drawing this many sites.
SITES_PER_BINOMIAL = 25
LOWER_HALF = np.uint64(0xFFFFFFFF)


class Scheme(Sampler):
    """Resamples sites, genes or both. Weights are scaled up to the size of the data.

    Parameters
    ----------
    counts
        How many sites show each pattern.
    name
        ``sites``; ``within-genes``, which keeps each gene's share; ``genes``, which draws whole
        genes; or ``genes-then-sites``, which also resamples the sites of each gene drawn.
    gene_starts
        Gene ``g`` has the patterns from ``gene_starts[g]`` up to ``gene_starts[g + 1]``.

    Attributes
    ----------
    prior
        What the Bayesian bootstrap adds to each count.
    """

    n_units: int
    prior: Floats | float = 0.0

    def __init__(self, counts: Ints, name: str = "sites", gene_starts: Ints | None = None) -> None:
        if gene_starts is None or name == "sites":
            gene_starts = np.array([0, len(counts)])
        self.counts, self.name = counts, name
        self.centre = counts.astype(np.float64)
        self.genes = [slice(start, stop) for start, stop in pairwise(gene_starts.tolist())]
        self.gene_starts = gene_starts
        self.gene_sizes = self.gene_totals(counts)
        self.draws_genes = name.startswith("genes")
        self.draws_sites = name != "genes"
        self.n_units = len(self.genes) if self.draws_genes else int(counts.sum())

    def gene_totals(self, weights: Floats | Ints) -> Floats:
        """Sum the last axis over the patterns of each gene."""
        totals: Floats = np.add.reduceat(weights, self.gene_starts[:-1], axis=-1, dtype=np.float64)
        return totals

    def allocate(
        self, rng: np.random.Generator, scale: float, count: int, centre: Floats | None = None
    ) -> tuple[Ints, Floats]:
        """Return how many sites each replicate takes from each gene, and the weight of one."""
        if not self.draws_genes:
            sizes = np.maximum(1, np.rint(self.gene_sizes / scale)).astype(np.int64)
            return np.broadcast_to(sizes, (count, len(sizes))), self.gene_sizes / sizes
        shares: Floats = np.ones(self.n_units)
        if centre is not None:
            shares = each_centre(self.gene_totals(centre) / self.gene_sizes, count)
        size = self.sample_size(scale)
        copies = rng.multinomial(size, _normalised(shares), size=count)
        return copies * self.gene_sizes.astype(np.int64), np.full(self.n_units, self.n_units / size)

    def draw(
        self, rng: np.random.Generator, scale: float, count: int, centre: Floats | None = None
    ) -> Floats:
        sizes, site_weights = self.allocate(rng, scale, count, centre)
        centres = np.atleast_2d(self.centre if centre is None else centre)
        weights = np.zeros((count, len(self.counts)))
        for gene, size, site_weight in zip(self.genes, sizes.T, site_weights, strict=True):
            shares = _normalised(centres[:, gene])
            if not self.draws_sites:
                weights[:, gene] = np.outer(size * site_weight, _normalised(self.counts[gene]))
            elif size.mean() < SITES_PER_BINOMIAL * shares.shape[1]:
                _draw_sites(new_stream(rng), shares, size.copy(), site_weight, weights, gene.start)
            else:
                weights[:, gene] = rng.multinomial(size, each_centre(shares, count)) * site_weight
        return weights

    def draw_posterior(self, rng: np.random.Generator, count: int) -> Floats:
        weights = np.broadcast_to(self.centre, (count, len(self.counts)))
        if self.draws_sites:
            weights = rng.standard_gamma(self.counts + self.prior, weights.shape)
        factors = self.gene_sizes / self.gene_totals(weights)
        if self.draws_genes:
            factors = factors * rng.dirichlet(np.ones(self.n_units), count) * self.n_units
        posterior: Floats = weights * self._for_patterns(factors)
        return posterior

    def _for_patterns(self, of_genes: Floats) -> Floats:
        return np.repeat(of_genes, np.diff(self.gene_starts), axis=-1)

    def admissible(self, points: Floats) -> Floats:
        return np.maximum(points, 0)

    def standardise(self, deviations: Floats) -> Floats:
        """Return a coordinate for each gene, if genes are drawn, and then for each pattern."""
        of_genes = self.gene_totals(deviations) / self.gene_sizes
        of_sites = (deviations - self.counts * self._for_patterns(of_genes)) / np.sqrt(self.counts)
        return self._coordinates(of_genes, of_sites)

    def coskewness(self, first: Floats, second: Floats) -> Floats:
        # A count is nearly Poisson, with a skewness of one over the root of its mean.
        skewness = self._coordinates(np.ones(len(self.genes)), self.centre**-0.5)
        return first * second * skewness

    def _coordinates(self, of_genes: Floats, of_sites: Floats) -> Floats:
        drawn = [of_genes] if self.draws_genes else []
        if self.draws_sites:
            drawn.append(of_sites)
        return np.concatenate(drawn, axis=-1)


def _normalised(weights: Floats | Ints) -> Floats:
    totals = weights.sum(axis=-1, keepdims=True, dtype=np.float64)
    shares: Floats = weights / np.where(totals > 0, totals, 1)
    return shares


@kernel
def _draw_sites(
    stream: Stream, shares: Floats, sizes: Ints, site_weight: float, weights: Floats, first: int
) -> None:
    """Draw sites one by one with Walker's alias method, and add their weights."""
    n, run = shares.shape[1], len(sizes) // len(shares)
    # Each column has a 32-bit threshold in its upper half, and its alias in its lower.
    table, half = np.empty(n, dtype=np.uint64), np.uint64(32)
    state = stream.copy()
    for centre in range(len(shares)):
        _alias_table(shares[centre] * n, table)
        for replicate in range(centre * run, (centre + 1) * run):
            row = weights[replicate, first:]
            for _ in range(sizes[replicate]):
                bits = random_bits(state)
                column = ((bits & LOWER_HALF) * np.uint64(n)) >> half
                entry = table[column]
                row[column if bits >> half < entry >> half else entry & LOWER_HALF] += site_weight


@kernel
def _alias_table(heights: Floats, table: Stream) -> None:
    n = len(heights)
    order, n_short, n_tall = np.empty(n, dtype=np.int64), 0, 0
    for column in range(n):
        table[column] = column
        if heights[column] < 1:
            order[n_short], n_short = column, n_short + 1
        else:
            order[n - 1 - n_tall], n_tall = column, n_tall + 1
    # The first tall column, once it has given too much, is next to the short ones and joins them.
    short = 0
    while short < n_short < n:
        low, high = order[short], order[n_short]
        table[low] = (np.uint64(max(heights[low], 0) * 2.0**32) << np.uint64(32)) | np.uint64(high)
        heights[high] -= 1 - heights[low]
        short, n_short = short + 1, n_short + (heights[high] < 1)
