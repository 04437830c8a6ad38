"""Weights and pooled sums against the exact moments and the plain bootstrap."""

from typing import get_args

import numpy as np
import pytest
from scipy import stats

from cladeconf.execution.runner import Runner, block_sizes
from cladeconf.execution.stages import Stage
from cladeconf.options import Resample
from cladeconf.resampling.pools import PooledSums
from cladeconf.resampling.schemes import Scheme

STARTS = np.array([0, 300, 340, 900, 1000, 1500])


def skewed_sites():
    rng = np.random.default_rng(0)
    return rng.exponential(size=1500) ** 2 + np.repeat(rng.normal(size=5) / 10, np.diff(STARTS))


def plain_bootstrap(rng, values, name, scale):
    genes = np.split(values, STARTS[1:-1])
    if name == "sites":
        genes = [values]
    if not name.startswith("genes"):
        return sum(len(g) * rng.choice(g, round(len(g) / scale)).mean() for g in genes)
    drawn = [genes[g] for g in rng.integers(len(genes), size=round(len(genes) / scale))]
    if name == "genes-then-sites":
        drawn = [rng.choice(gene, len(gene)) for gene in drawn]
    return sum(map(np.sum, drawn)) * len(genes) / len(drawn)


@pytest.mark.parametrize("scale", [0.25, 1.0, 2.5])
@pytest.mark.parametrize("name", get_args(Resample))
def test_weights_and_pools_follow_the_plain_bootstrap(name, scale):
    rng, values = np.random.default_rng(1), skewed_sites()
    scheme = Scheme(np.ones(1500, dtype=int), name, STARTS)
    plain = [plain_bootstrap(rng, values, name, scale) for _ in range(2000)]
    weighted = scheme.draw(rng, scale, 2000) @ values
    around = scheme.draw(rng, scale, 1000, scheme.centre) @ values
    pooled = PooledSums(scheme, values[:, None].astype("f4")).draw(rng, 4000, [scale])
    for sums in (weighted, around, pooled.ravel()):
        # Rounding keeps the atoms of whole-gene sums together.
        assert stats.ks_2samp(np.round(plain), np.round(sums)).pvalue > 1e-4


def test_patterns_are_drawn_by_their_counts():
    counts = np.array([1, 10, 100, 2000])
    weights = Scheme(counts).draw(np.random.default_rng(2), 2.0, 4000)
    assert weights.sum(axis=1) == pytest.approx(counts.sum())
    assert np.all(np.abs(weights.mean(axis=0) - counts) < 4 * np.sqrt(2 * counts / 4000))


@pytest.mark.parametrize("n_sites", [70, 965, 20_011])
def test_pools_keep_the_exact_law_of_a_rare_site(n_sites):
    rows = np.zeros((n_sites, 2), dtype="f4")
    rows[0, 0], rows[:, 1] = 1, 1
    pooled, rng = PooledSums(Scheme(np.ones(n_sites, dtype=int)), rows), np.random.default_rng(3)
    sums = np.concatenate([pooled.draw(rng, 1000, [1.0])[0] for _ in range(20)])
    assert sums[:, 1].mean() == pytest.approx(n_sites, rel=3 / 4000)
    for copies in range(4):
        exact = stats.binom.pmf(copies, n_sites, 1 / n_sites)
        se = np.sqrt(exact * (1 - exact) / len(sums))
        assert np.mean(sums[:, 0] == copies) == pytest.approx(exact, abs=4 * se)


def test_blocks_come_back_in_order_on_any_threads():
    def work(rng, size):
        return rng.random(size).tolist()

    sizes = block_sizes(103, 10)
    assert (sum(sizes), max(sizes), len(sizes)) == (103, 10, 11)
    runs = [list(Runner(7, threads).map(Stage.RESAMPLING, work, sizes)) for threads in (1, 3)]
    assert runs[0] == runs[1] != list(Runner(7).map(Stage.POSTERIOR, work, sizes))


@pytest.mark.parametrize("scale", [0.25, 1.0, 2.5])
@pytest.mark.parametrize("name", ["within-genes", "genes-then-sites"])
def test_many_genes_share_their_pools_and_follow_the_plain_bootstrap(name, scale):
    rng, sizes = np.random.default_rng(1), np.tile([20, 40, 100], 10)
    starts = np.cumsum([0, *sizes])
    values = (rng.exponential(size=1600) + np.repeat(rng.normal(size=30), sizes)) ** 2
    scheme = Scheme(np.ones(1600, dtype=int), name, starts)
    pooled = PooledSums(scheme, values[:, None].astype("f4"))
    assert len(pooled.scheme.genes) == 1
    sums = np.concatenate([pooled.draw(rng, 1000, [scale]).ravel() for _ in range(8)])
    assert stats.ks_2samp(scheme.draw(rng, scale, 8000) @ values, sums).pvalue > 1e-4
