"""`cluster_support` on made-up tables, and against pvclust."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial import distance

import cladeconf
from cladeconf import InputError, cluster_support
from tests.support import read_tsv

QUICK = {"replicates": 1000, "seed": 1}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(1)
    factors = rng.normal(size=(80, 2))
    values = (
        np.column_stack([factors[:, [0, 0, 0, 1, 1, 1]], np.zeros(80)])
        + rng.normal(size=(80, 7)) / 2
    )
    return pd.DataFrame(values, columns=["a1", "a2", "a3", "b1", "b2", "b3", "noise"])


def test_planted_clusters_are_picked(table, tmp_path):
    # Few replicates of any scale lack these clusters, so SI is a bound, which with 1000 replicates
    # can be too loose to reach 0.95.
    result = cluster_support(table, clade="a1,b1", seed=1)
    assert sorted(row.members for row in result.pick()) == [["a1", "a2", "a3"], ["b1", "b2", "b3"]]
    labels = result.labels()
    assert (labels["noise"], len({*labels.values()}), labels["a1"]) == (0, 3, labels["a3"])
    assert (result["b1,a1"].count, result["b1,a1"].in_tree) == (0, False)
    assert result.linkage == pytest.approx(hierarchy.linkage(table.T, "average", "correlation"))
    result.save(tmp_path, figures=False)
    assert repr(cladeconf.load_result(tmp_path)) == repr(result)
    assert read_tsv(tmp_path / "labels.tsv")[-1] == {"item": "noise", "cluster": "0"}


def test_rows_threads_and_standardising(table):
    columns = cluster_support(table, threads=1, **QUICK)
    assert cluster_support(table.T, items="rows", threads=2, **QUICK).clades == columns.clades
    scaled = cluster_support(
        table * np.arange(1, 8), distance="euclidean", standardize=True, **QUICK
    )
    assert scaled.merges[0][2] == pytest.approx(np.sqrt(2 * 79 * columns.merges[0][2]))


@pytest.mark.parametrize(
    "function", [distance.euclidean, distance.pdist, lambda m: distance.cdist(m, m)]
)
def test_a_function_agrees_with_the_built_in_distance(table, function):
    ours, theirs = (
        cluster_support(table, distance=d, measures="bp", **QUICK) for d in ("euclidean", function)
    )
    for row in ours.clades:
        assert theirs[row.members].bp == pytest.approx(row.bp, abs=4 * math.sqrt(2) * row.bp_se)


def test_every_measure_supports_a_planted_cluster(table):
    measures = "bp,bayes,au,au2,si,efron,tbe"
    row = cluster_support(table, measures=measures, **QUICK)["a1,a2,a3"]
    assert all(row.value(measure).reaches(0.95) for measure in measures.split(","))


@pytest.mark.parametrize("name", ["correlation", "uncentered", "euclidean", "spearman", "canberra"])
def test_identical_columns_are_not_nested(table, name):
    copies = table.assign(x=table.a1, y=table.a1, z=table.a1)
    result = cluster_support(copies, distance=name, clade=["x,y", "a1,x,z"], measures="bp", **QUICK)
    assert [result[group].count for group in ("x,y", "a1,x,z", "a1,x,y,z")] == [0, 0, 1000]


@pytest.mark.long
def test_noise_has_few_clusters():
    reached = []
    for seed in range(100):
        noise = np.random.default_rng(seed).normal(size=(100, 15))
        result = cluster_support(noise, measures="si", replicates=1000, seed=seed)
        reached += [row.value("si").reaches(0.95) for row in result.clades]
    assert np.mean(reached) <= 0.05


def test_bad_tables_are_explained(table):
    with pytest.raises(InputError, match=r"constant.*flat"):
        cluster_support(table.assign(flat=2.0))
    with pytest.raises(InputError, match="resamples the observations"):
        cluster_support(distance.squareform(distance.pdist(table.T)))
    with pytest.raises(InputError, match="abundances"):
        cluster_support(table, distance="bray")
    result = cluster_support(table[:12].assign(name=list("abcdefghijkl"), site="x"), **QUICK)
    assert "site" in result.input["set_aside"]
    assert any("With only 12 rows" in note for note in result.notes)


@pytest.mark.long
def test_lung_matches_pvclust(shared):
    result = cluster_support(shared / "data/tables/lung.csv", scales="narrow", seed=1)
    theirs = read_tsv(shared / "reference/pvclust-lung-clusters.tsv")[:-1]
    counts = {
        row["cluster"]: int(row["count"])
        for row in read_tsv(shared / "reference/pvclust-lung-counts.tsv")
        if float(row["r"]) == 1
    }
    for ours, row in zip(result.clades, theirs, strict=True):
        assert set(ours.members) == set(row["members"].split(","))
        assert ours.height == pytest.approx(float(row["height"]), rel=1e-7)
        assert ours.bp == pytest.approx(
            counts[row["cluster"]] / 1e4, abs=4 * math.sqrt(2) * ours.bp_se
        )
        for measure in ("au", "si"):
            se = math.hypot(ours[f"{measure}_se"], float(row[f"se_{measure}"]))
            if ours[f"{measure}_status"] == "estimate" and float(row[f"se_{measure}"]) > 0:
                assert ours[measure] == pytest.approx(float(row[measure]), abs=4 * se)
            else:
                assert abs(ours[measure] - 0.5) > 0.4 or measure == "si"
                assert (ours[measure] > 0.5) == (float(row[measure]) > 0.5)


def test_a_twin_in_dune_is_always_found(shared):
    dune = pd.read_csv(shared / "data/tables/dune.csv", index_col=0)
    result = cluster_support(dune.assign(twin=dune.Poatriv), **QUICK)
    assert result["Poatriv,twin"].count == 1000
    assert result.diagnostics["events"]["undefined distances"] > 1000
