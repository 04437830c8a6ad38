"""Trees from pooled sums against the same trees from weights."""

import numpy as np
import pytest

import cladeconf
from benchmarks import simulate
from cladeconf.builders.clustering import dendrograms
from cladeconf.builders.distance import trees
from cladeconf.formats.alignments import read_alignment
from tests.builders.test_distances import distances_of
from tests.support import nj_support

N_SITES = 6000


def weak_tree(gaps=0.0):
    rng = np.random.default_rng(2)
    pairs = [[(f"{name}{k}", 0.15) for k in (1, 2)] for name in "abcd"]
    tree = [(pairs[0], 0.002), (pairs[1], 0.004), ([(pairs[2], 0.003), (pairs[3], 0.001)], 0.003)]
    return {
        name: "".join(np.where(rng.random(N_SITES) < gaps, "-", list(letters)))
        for name, letters in simulate.evolve(rng, tree, N_SITES).items()
    }


def assert_agree(pooled, plain):
    assert pooled.settings == plain.settings
    assert sum(0.2 < row.bp < 0.95 for row in plain.clades) >= 2
    for row in plain.clades:
        other = pooled[row.members]
        assert other.length == pytest.approx(row.length, rel=1e-3, abs=1e-6)
        for name in ("bp", "si"):
            if row[f"{name}_status"] == other[f"{name}_status"] == "estimate":
                error = np.hypot(row[f"{name}_se"], other[f"{name}_se"])
                assert abs(row[name] - other[name]) < 4 * error


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("model", ["hamming", "JC", "F84", "TN93+G{0.5}", "LogDet"])
def test_sums_over_the_sites_give_the_distances_of_their_weights(model, gaps):
    alignment = read_alignment(weak_tree(gaps))
    distances, n_patterns = distances_of(alignment, model), len(alignment.counts)
    weights = np.random.default_rng(1).poisson(alignment.counts, (3, n_patterns)) * 1.0
    rows = distances.sums(np.arange(n_patterns), np.arange(n_patterns + 1))
    found, _ = distances.marked_of_sums(weights.astype("f4") @ rows)
    assert found == pytest.approx(distances.marked(weights)[0], rel=1e-4)


@pytest.mark.parametrize("way", ["sites", "bundles", "genes"])
def test_pooled_supports_are_those_of_weights(monkeypatch, tmp_path, way):
    sequences, options = weak_tree(0.1), {"replicates": 2000, "seed": 1}
    if way == "genes":
        genes = (f"DNA, g{k} = {100 * k + 1}-{100 * k + 100}\n" for k in range(60))
        (tmp_path / "genes.part").write_text("".join(genes))
        options |= {"partitions": tmp_path / "genes.part", "resample": "genes"}
    if way == "bundles":
        monkeypatch.setattr(trees, "MOST_ROWS", 1500)
    pooled = nj_support(sequences, **options)
    monkeypatch.setattr(trees, "LONG", N_SITES + 1)
    plain = nj_support(sequences, **options)
    assert pooled.diagnostics["counts"] != plain.diagnostics["counts"]
    assert_agree(pooled, plain)


def test_a_site_that_carries_a_clade_is_named_though_it_is_in_a_bundle(monkeypatch):
    monkeypatch.setattr(trees, "MOST_ROWS", 1500)
    sequences = {name: ["A"] * N_SITES for name in "abcdef"}
    for number, letters in enumerate(sequences.values()):
        letters[10 * number : 10 * number + 10] = "C" * 10
    sequences["a"][4320] = sequences["b"][4320] = "C"
    joined = {name: "".join(letters) for name, letters in sequences.items()}
    row = nj_support(joined, model="hamming", replicates=2000, seed=1)["a,b"]
    assert (row.carriers, row.si) == (["4321"], None)
    assert abs(row.bp - (1 - 1 / np.e)) < 4 * row.bp_se


@pytest.mark.parametrize("distance", ["correlation", "manhattan"])
def test_pooled_clusters_are_those_of_weights(monkeypatch, distance):
    rng = np.random.default_rng(1)
    table = 0.25 * rng.normal(size=(600, 4))[:, np.arange(8) % 4] + rng.normal(size=(600, 8))
    options = {"distance": distance, "replicates": 2000, "seed": 1}
    pooled = cladeconf.cluster_support(table, **options)
    monkeypatch.setattr(dendrograms, "LEAST_POOLED", 601)
    plain = cladeconf.cluster_support(table, **options)
    assert pooled.diagnostics["counts"] != plain.diagnostics["counts"]
    assert_agree(pooled, plain)
