"""The adaptive SH test against a slow twin, exact values, and its own level."""

import numpy as np
import pytest
from scipy import optimize, stats

from cladeconf import topology_test
from tests.support import binomial_se, normal_sites


def ash(values, seed=1, **options):
    return topology_test(values, measures="ash", seed=seed, **options).trees


def normal_score(differences):
    n, squares = len(differences), np.sum(differences**2)
    lead = differences.sum() / np.sqrt(squares)
    lead, deficit = max(lead, 0), min(lead, 0)
    skewness = np.sum((differences - differences.mean()) ** 3) / squares**1.5
    kurtosis = n * np.sum(differences**4) / squares**2 - 3
    even = lead + skewness * lead**2 / 3 + skewness**2 * lead**3 / 27 + skewness / 6
    tail = stats.t.sf(even, max(n / (1 + 2 * kurtosis), 1)) if kurtosis > -0.5 else None
    tail = stats.norm.sf(even) if tail is None else tail
    return stats.norm.isf(min(tail, np.exp(-lead)) if lead > 1 else tail) + deficit


def slow_ash(units, tree, rng, size=100_000):
    differences = np.delete(units, tree, axis=0) - units[tree]
    scaled = differences / np.linalg.norm(differences, axis=1, keepdims=True)
    leads, root = scaled.sum(axis=1), np.linalg.cholesky(scaled @ scaled.T)
    whiten = np.linalg.inv(root)
    null = optimize.lsq_linear(whiten, whiten @ leads, bounds=(-np.inf, 0), method="bvls").x
    observed = max(normal_score(differences[rival]) for rival in np.argsort(leads)[-3:])
    noise = rng.normal(size=(size, len(leads))) @ root.T
    return np.mean((noise + np.minimum(null + 0.75, 0)).max(axis=1) >= observed), size


def skewed_sites(rng, n_trees, n_sites):
    """Correlated trees with heavy, lopsided tails, some of them far behind."""
    mixing = np.eye(n_trees) + rng.normal(0, 0.5, (n_trees, n_trees))
    values = mixing @ (rng.gamma(0.2, size=(n_trees, n_sites)) - 0.2)
    return values - rng.exponential(1, (n_trees, 1)) / np.sqrt(n_sites) - 30


def assert_like_the_twin(rows, units, rng):
    for tree, row in enumerate(rows):
        expected, size = slow_ash(units, tree, rng)
        if row.ash_status == "upper":
            assert expected <= row.ash + 4 * binomial_se(row.ash, size)
        else:
            se = np.hypot(row.ash_se, binomial_se(expected, size))
            assert row.ash == pytest.approx(expected, abs=4 * se)


@pytest.mark.parametrize("seed", range(6))
def test_it_equals_its_slow_twin(seed):
    rng = np.random.default_rng(seed)
    values = skewed_sites(rng, 2 + 2 * seed, 400)
    assert_like_the_twin(ash(values), values, rng)


def test_genes_are_its_units_when_they_are_resampled(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "genes.txt"
    values = skewed_sites(rng, 5, 400)
    path.write_text("".join(f"DNA, g{gene} = {gene + 1}-400\\20\n" for gene in range(20)))
    genes = {"partitions": path, "site_order": "alignment"}
    by_gene = ash(values, resample="genes", **genes)
    assert_like_the_twin(by_gene, values.reshape(5, 20, 20).sum(axis=1), rng)
    # Drawing the sites again adds their variance to that of the genes.
    worst = int(np.argmin([row.ash for row in by_gene]))
    assert ash(values, resample="genes-then-sites", **genes)[worst].ash > by_gene[worst].ash


def test_for_two_trees_and_many_sites_it_is_kh():
    first, second = ash(normal_sites([0, 2.5]), replicates=100_000)
    assert first.ash == pytest.approx(0.03855, abs=4 * first.ash_se)
    assert second.ash_support == 1 - first.ash


def test_hopeless_trees_do_not_make_it_cautious():
    values = normal_sites([0, 2.5, *[-12] * 20], n_sites=20_000)
    row = topology_test(values, measures="wsh,ash", replicates=40_000, seed=1).trees[0]
    assert row.ash == pytest.approx(0.03855, abs=4 * row.ash_se)
    assert row.wsh > 0.25


def test_it_keeps_its_level_where_all_trees_tie_and_au_does_not():
    rng, size = np.random.default_rng(0), 150
    rejected = {"ash": [], "au": []}
    for seed in range(size):
        values = rng.normal(size=(12, 200)) - 9
        trees = topology_test(values, measures="au,ash", replicates=500, seed=seed).trees
        for measure, shares in rejected.items():
            shares.append(np.mean([row.value(measure).is_below(0.05) for row in trees]))
    assert np.mean(rejected["ash"]) == pytest.approx(
        0.055, abs=0.005 + 3 * stats.sem(rejected["ash"])
    )
    assert np.mean(rejected["au"]) > 0.06 + 3 * stats.sem(rejected["au"])


@pytest.mark.parametrize(("n_changes", "rejected"), [(1, False), (3, False), (4, False), (8, True)])
def test_a_few_sites_reject_no_more_than_the_sign_test(n_changes, rejected):
    values = np.full((2, 1000), -3.0)
    values[1, :n_changes] -= 5
    assert ash(values)[1].rejected is rejected


@pytest.mark.parametrize("outlier", [-10, 10])
def test_one_outlier_does_not_hide_what_all_other_sites_say(outlier):
    values = np.random.default_rng(0).normal([[-3], [-3.03]], 0.02, (2, 3000))
    values[1, 0] += outlier
    winner, loser = ash(values)
    assert loser.ash < 0.001
    assert winner.ash > 0.5


@pytest.mark.parametrize("seed", range(20))
def test_the_best_tree_is_never_rejected_however_far_ahead(seed):
    rng = np.random.default_rng(seed)
    n_trees, n_sites = rng.integers(2, 6), int(10 ** rng.uniform(1.5, 4.5))
    values = rng.standard_t(rng.uniform(1, 5), (n_trees, n_sites)) * 0.1 - 1e4
    values[0] += 10 ** rng.uniform(-3, 1)
    values[0, 0] += rng.normal(0, 30)
    rows = ash(values, replicates=1000)
    # Its nearest rival needs a lead of at most 1/6, the largest correction for skewness.
    assert min(rows, key=lambda row: row.delta).ash > stats.norm.sf(1 / 6) - 4 * binomial_se(
        0.5, 1000
    )
    assert not any(row.rejected and row.supported for row in rows)


def test_a_hopeless_tree_has_a_bound_that_many_genes_can_use():
    hopeless = ash(normal_sites([0, -12]), replicates=100)[1]
    assert (hopeless.ash, hopeless.ash_status) == (1e-6, "upper")
