"""Bootstrap sums of additive statistics, at a cost that hardly grows with the number of sites.

A sample of k * m sites is the sum of k samples of m. So a *pool* of sums of 16 sites is made once,
from it a pool of sums of 256, and so on; a replicate of any size is then a few rows from each.

A pool is dealt from shuffled copies of the one below, so each site is in it equally often, as in
the balanced bootstrap of Davison, Hinkley & Schechtman (1986). Its mean is thus exact without a
shift, and every sum is that of real sites: skewness, heavy tails and exact ties are all kept.
"""

from collections.abc import Sequence

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.jit import Stream, kernel, new_stream, random_below, step
from cladeconf.options import DEFAULT_REPLICATES
from cladeconf.resampling.schemes import Scheme

FAN_IN = 16
ROWS_PER_REPLICATE = 8
MIN_POOL_ROWS = 4000
POOL_NOISE = 0.31
SECONDS_PER_SUM = 2e-8
# A pool pays for itself only if a replicate takes this many of its rows.
MIN_DRAWS = 4
# Beyond this, pools for each gene cost too much, and the genes share them.
MOST_GENES_APART = 16
# Dealing a site costs about this share of what a gene's own pools do.
SITE_OVER_GENE = 1 / 60


def pools_used(size: float) -> int:
    """Return how many pools serve a sample of this many sites."""
    depth = 0
    while size >= MIN_DRAWS * FAN_IN ** (depth + 1):
        depth += 1
    return depth


def _pool_rows(count: int) -> int:
    return max(MIN_POOL_ROWS, ROWS_PER_REPLICATE * count)


def _plain(size: int) -> Scheme:
    return Scheme(np.ones(size, dtype=np.int64))


class PooledSums:
    """Draws the sums of per-site statistics under a scheme whose patterns are single sites.

    Attributes
    ----------
    variance_inflation
        Each pool of P rows has a variance that is off by a relative sqrt(2 / P). In a proportion
        p = Phi(z) this adds (phi(z) * z)**2 / (2 * P), which is at most 0.31 * p * (1 - p) / P.
    """

    def __init__(self, scheme: Scheme, rows: Floats) -> None:
        self.offset: Floats | float = 0.0
        self._dealt_genes: list[slice] = []
        n_genes, depth = len(scheme.genes), 0
        if not scheme.draws_sites:
            rows = np.ascontiguousarray(scheme.gene_totals(rows.T).T, dtype=np.float32)
            scheme = _plain(len(rows))
        elif n_genes > MOST_GENES_APART and not scheme.draws_genes:
            # Sites less their gene's mean give sums with the same first three moments.
            totals = scheme.gene_totals(rows.T).T
            means = (totals / scheme.gene_sizes[:, None]).astype(np.float32)
            rows = rows - np.repeat(means, np.diff(scheme.gene_starts), axis=0)
            self.offset, scheme = totals.sum(axis=0), _plain(len(rows))
        elif n_genes > MOST_GENES_APART and len(rows) * SITE_OVER_GENE < n_genes**2:
            self._dealt_genes, scheme, depth = scheme.genes, _plain(n_genes), 1
        self.scheme, self.rows = scheme, rows
        depth += pools_used(scheme.gene_sizes.max())
        self.variance_inflation = 1 + POOL_NOISE * depth / ROWS_PER_REPLICATE

    @classmethod
    def of_patterns(cls, scheme: Scheme, rows: Floats) -> "PooledSums":
        """Return the sums under any scheme, given a row for each of its patterns."""
        starts = np.cumsum([0, *scheme.gene_sizes], dtype=np.int64)
        sites = np.repeat(np.ascontiguousarray(rows, dtype=np.float32), scheme.counts, axis=0)
        return cls(Scheme(np.ones(len(sites), dtype=np.int64), scheme.name, starts), sites)

    @classmethod
    def of_units(cls, rows: Floats, replicates: int = 0) -> "PooledSums":
        """Return the sums of rows that are all drawn alike.

        If each is a random bundle of sites, they are a pool that serves all the ``replicates``.
        """
        pooled = cls(_plain(len(rows)), rows)
        pooled.variance_inflation += POOL_NOISE * replicates / len(rows)
        return pooled

    @property
    def memory(self) -> int:
        """About the bytes that one thread's pools and sums take, at thirteen scales."""
        count = self.block_size(DEFAULT_REPLICATES)
        return (13 * count + 2 * self._room(count)) * int(self.rows[0].nbytes)

    @property
    def seconds(self) -> float:
        """About the time that one replicate's sums take."""
        return SECONDS_PER_SUM * int(self.rows.shape[1])

    def _room(self, count: int) -> int:
        return 2 * _pool_rows(count) + max(len(self.rows) // FAN_IN, len(self._dealt_genes))

    def block_size(self, replicates: int) -> int:
        """Return the replicates for one set of pools, which must read every site once."""
        wanted = max(len(self.rows) // 64, replicates // 20)
        largest = min(5000, 2**20 // self.rows.shape[1])
        return max(MIN_POOL_ROWS // ROWS_PER_REPLICATE, min(wanted, largest))

    def draw(self, rng: np.random.Generator, count: int, scales: Sequence[float]) -> Floats:
        """Return sums of shape (scales, count, statistics), from fresh pools."""
        stream = new_stream(rng)
        pool_rows = _pool_rows(count)
        # One allocation for all, which the allocator keeps from block to block. Separate ones are
        # returned to the system, and faulting them in again takes as long as the sums.
        n_sums, room = len(scales) * count, self._room(count)
        memory = np.empty((n_sums + 2 * room, self.rows.shape[1]), dtype=np.float32)
        sums, spare = memory[:n_sums].reshape(len(scales), count, -1), np.split(memory[n_sums:], 2)
        sums[:] = self.offset
        plans = [self.scheme.allocate(rng, scale, count) for scale in scales]
        sizes = np.array([size for size, _ in plans]).transpose(2, 0, 1)
        site_weights = np.array([weight for _, weight in plans]).T
        for gene, size, weight in zip(self.scheme.genes, sizes, site_weights, strict=True):
            pool, left = self.rows[gene], size.copy()
            if self._dealt_genes:
                pool = self._resampled_genes(stream, pool_rows, spare[1])
            for depth in range(pools_used(size.mean(axis=1).max())):
                carried = np.where(left >= MIN_DRAWS * FAN_IN, left // FAN_IN, 0)
                _add_draws(stream, pool, left - carried * FAN_IN, weight, sums)
                pool, left = _deal(stream, pool, FAN_IN, pool_rows, spare[depth % 2]), carried
            _add_draws(stream, pool, left, weight, sums)
        return sums

    def _resampled_genes(self, stream: Stream, min_rows: int, spare: Floats) -> Floats:
        """Return a pool of genes, each as often as any other and with its sites resampled."""
        each = -(-min_rows // len(self._dealt_genes))
        for number, gene in enumerate(self._dealt_genes):
            _deal(stream, self.rows[gene], gene.stop - gene.start, each, spare[number * each :])
        return spare[: each * len(self._dealt_genes)]


@step
def _add_rows(rows: Floats, picks: Ints, weight: float, total: Floats) -> None:
    factor = np.float32(weight)
    fours = len(picks) // 4 * 4
    for i in range(0, fours, 4):
        a, b, c, d = rows[picks[i]], rows[picks[i + 1]], rows[picks[i + 2]], rows[picks[i + 3]]
        for k in range(len(total)):
            total[k] += factor * ((a[k] + b[k]) + (c[k] + d[k]))
    for i in range(fours, len(picks)):
        a = rows[picks[i]]
        for k in range(len(total)):
            total[k] += factor * a[k]


@kernel
def _add_draws(stream: Stream, pool: Floats, sizes: Ints, weights: Floats, sums: Floats) -> None:
    picks = np.empty(sizes.max(), dtype=np.uint32)
    for scale in range(sizes.shape[0]):
        for replicate in range(sizes.shape[1]):
            size = sizes[scale, replicate]
            for i in range(size):
                picks[i] = random_below(stream, len(pool))
            _add_rows(pool, picks[:size], weights[scale], sums[scale, replicate])


@kernel
def _deal(stream: Stream, rows: Floats, size: int, min_rows: int, spare: Floats) -> Floats:
    """Return a pool of the sums of hands of a size, from shuffled copies of some rows."""
    copies = -(-min_rows * size // len(rows))
    deck = np.empty(copies * len(rows), dtype=np.uint32)
    position = 0
    for _ in range(copies):
        for row in range(len(rows)):
            other = random_below(stream, position + 1)
            deck[position] = deck[other]
            deck[other] = row
            position += 1
    # The last hand may be short, which shrinks the mean by less than 1 / min_rows.
    pool = spare[: -(-len(deck) // size)]
    for hand in range(len(pool)):
        for k in range(pool.shape[1]):
            pool[hand, k] = 0
        _add_rows(rows, deck[hand * size : (hand + 1) * size], 1.0, pool[hand])
    return pool
