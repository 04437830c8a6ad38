"""The non-parametric bootstrap: what is drawn with replacement, as weights on patterns."""

from itertools import pairwise

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.jit import Stream, kernel, new_stream, random_below
from cladeconf.resampling.problem import Sampler

# One binomial for a pattern costs about as much as drawing this many sites.
SITES_PER_BINOMIAL = 25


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
    """

    n_units: int

    def __init__(self, counts: Ints, name: str = "sites", gene_starts: Ints | None = None) -> None:
        if gene_starts is None or name == "sites":
            gene_starts = np.array([0, len(counts)])
        self.counts = counts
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
        shares = np.ones(self.n_units)
        if centre is not None:
            shares = self.gene_totals(centre) / self.gene_sizes
        size = self.sample_size(scale)
        copies = rng.multinomial(size, _normalised(shares), size=count)
        return copies * self.gene_sizes.astype(np.int64), np.full(self.n_units, self.n_units / size)

    def draw(
        self, rng: np.random.Generator, scale: float, count: int, centre: Floats | None = None
    ) -> Floats:
        sizes, site_weights = self.allocate(rng, scale, count, centre)
        weights = np.zeros((count, len(self.counts)))
        for gene, size, site_weight in zip(self.genes, sizes.T, site_weights, strict=True):
            counts = self.counts[gene]
            if not self.draws_sites:
                weights[:, gene] = np.outer(size * site_weight, _normalised(counts))
            elif centre is None and size.mean() < SITES_PER_BINOMIAL * len(counts):
                pattern_of_site = np.repeat(np.arange(gene.start, gene.stop, dtype="u4"), counts)
                _draw_sites(new_stream(rng), pattern_of_site, size.copy(), site_weight, weights)
            else:
                shares = _normalised(counts if centre is None else centre[..., gene])
                weights[:, gene] = rng.multinomial(size, shares) * site_weight
        return weights


def _normalised(weights: Floats | Ints) -> Floats:
    totals = weights.sum(axis=-1, keepdims=True, dtype=np.float64)
    shares: Floats = weights / np.where(totals > 0, totals, 1)
    return shares


@kernel
def _draw_sites(
    stream: Stream, pattern_of_site: Ints, sizes: Ints, site_weight: float, weights: Floats
) -> None:
    for replicate in range(len(sizes)):
        row = weights[replicate]
        for _ in range(sizes[replicate]):
            row[pattern_of_site[random_below(stream, len(pattern_of_site))]] += site_weight
