"""Topology tests on real files, against CONSEL and against their own spread over seeds."""

import math

import numpy as np
import pytest

from cladeconf import InputError, topology_test
from cladeconf.formats.sitelh import read_site_likelihoods
from tests.support import binomial_se, read_tsv

WOODMOUSE = [
    "woodmouse_iqtree.sitelh",
    "woodmouse_puzzle.sitelh",
    "RAxML_perSiteLLs.woodmouse",
    "woodmouse_baseml.lnf",
]
# Tree number, distance, DBP and DAU, from eight runs of a plain NumPy program.
DOUBLE_BOOTSTRAP = [
    (1, -0.3541, 0.738, 0.747),
    (3, 0.3541, 0.463, 0.399),
    (2, 1.3224, 0.163, 0.173),
    (5, 1.7383, 0.151, 0.137),
    (6, 1.5102, 0.145, 0.141),
    (7, 2.0982, 0.062, 0.057),
    (15, 2.4905, 0.046, 0.046),
    (8, 3.4620, 0.003, 0.002),
]
SIMULATED = ["dbp", "dau", "bp", "au", "au2", "si", "kh", "wkh", "sh", "wsh", "ash", "elw"]


@pytest.mark.parametrize("replicates", [10_000, 100_000])
def test_mam15_matches_consel(shared, replicates):
    result = topology_test(
        shared / "data/mam15/mam15.mt",
        trees=shared / "data/mam15/mam15.tpl",
        measures="bp,au,kh,sh,wkh,wsh,pp",
        outgroup="Didvi",
        scales="narrow",
        replicates=replicates,
        seed=1,
    )
    pairs = list(
        zip(result.trees, read_tsv(shared / "reference/consel-mam15-trees.tsv"), strict=True)
    )
    clades = {frozenset(row.members): row for row in result.clades}
    for edge in read_tsv(shared / "reference/consel-mam15-edges.tsv"):
        pairs.append((clades[frozenset(edge["taxa"].split(","))], edge))
    for ours, theirs in pairs:
        assert ours.pp == pytest.approx(float(theirs["pp"]), rel=1e-3, abs=1e-15)
        for name in ("bp", "kh", "sh", "wkh", "wsh"):
            p = float(theirs[name])
            se = math.hypot(ours[f"{name}_se"], binomial_se(p, 100_000))
            assert ours[name] == pytest.approx(p, abs=4 * se)
        au, se = float(theirs["au"]), math.hypot(ours.au_se, float(theirs["se_au"]))
        if au > 0.01:
            assert ours.au == pytest.approx(au, abs=4 * se)
        else:
            assert ours.au_status == "upper" or ours.au < 0.01 + 4 * se


def test_mam15_double_bootstrap(shared):
    files = shared / "data/mam15"
    result = topology_test(files / "mam15.mt", trees=files / "mam15.tpl", replicates=40_000, seed=1)
    for number, distance, dbp, dau in DOUBLE_BOOTSTRAP:
        row, projection = result.trees[number - 1], result.diagnostics["projections"][number - 1]
        assert projection["distance"] == pytest.approx(distance, abs=1e-4)
        assert (row.dbp, row.dau) == pytest.approx((dbp, dau), abs=0.02)
    # Shifting every inner sample by the data's projection would give this distant tree 0.12.
    assert result.trees[7].dau < 0.006
    clades = {tuple(row.trees): (row.dbp, row.dau) for row in result.clades}
    assert clades["t1", "t2", "t3"] == pytest.approx((0.939, 0.942), abs=0.02)
    assert clades["t4", "t5", "t6"] == pytest.approx((0.097, 0.072), abs=0.02)


@pytest.mark.parametrize("name", WOODMOUSE)
def test_woodmouse_ties_share_a_result_and_are_kept(shared, name):
    topologies = shared / "data/trees/woodmouse_5trees.nwk"
    result = topology_test(shared / "data/sitelh" / name, trees=topologies, seed=1)
    tied = [result.trees[tree] for tree in (0, 3, 4)]
    for measure in result.settings["measures"]:
        assert tied[0][measure] == tied[1][measure] == tied[2][measure] > 0.5
    assert not any(row.rejected for row in tied)
    assert not any(row.rejected for row in result.clades if "unresolved" in row.note)


@pytest.mark.parametrize("scales", ["wide", "narrow"])
@pytest.mark.long
def test_hopeless_trees_never_revive(shared, scales):
    values = read_site_likelihoods([shared / "data/mam15/mam105.mt.gz"]).values
    for seed in range(20):
        trees = topology_test(values, measures="au,wsh", scales=scales, seed=seed).trees
        hopeless = [row.au for row in trees if row.wsh < 0.001]
        assert len(hopeless) > 50
        assert 1e-4 < min(hopeless) <= max(hopeless) <= 0.01


@pytest.mark.parametrize("scales", [pytest.param("wide", marks=pytest.mark.long), "narrow"])
@pytest.mark.parametrize(
    "name", ["mam15/mam15.mt", "sitelh/turtle_iqtree.sitelh", "sitelh/woodmouse_iqtree.sitelh"]
)
def test_standard_errors_match_the_spread_over_seeds(shared, name, scales):
    values = read_site_likelihoods([shared / "data" / name]).values
    measures = SIMULATED if scales == "wide" else ["au", "si"]
    fitted = [name for name in measures if name in ("au", "au2", "si")]

    def frames(measures, seeds):
        runs = (topology_test(values, measures=measures, scales=scales, seed=s) for s in seeds)
        return [run.to_frame() for run in runs]

    # The wide fit's spread has heavy tails, which 50 seeds measure too roughly.
    whole = frames(measures, range(50))
    more = whole + frames(fitted, range(50, 200 if scales == "wide" else 50))
    ratios = []
    for measure in measures:
        runs = more if measure in fitted else whole
        p, se = (np.array([run[key] for run in runs]) for key in (measure, f"{measure}_se"))
        estimated = np.all([run[f"{measure}_status"] == "estimate" for run in runs], axis=0)
        middling = estimated & (np.abs(p.mean(axis=0) - 0.5) < 0.48)
        ratios += list(se.mean(axis=0)[middling] / p.std(axis=0, ddof=1)[middling])
    assert len(ratios) >= 4
    assert 1 / 1.6 < min(ratios) <= max(ratios) < 1.6


def test_turtle_is_decided_by_two_genes(shared):
    files = {"partitions": shared / "data/partitions/turtle.nex", "measures": "bp", "seed": 1}
    for scheme, bp in (("sites", 0.82), ("genes", 0.54)):
        result = topology_test(
            shared / "data/sitelh/turtle_iqtree.sitelh", resample=scheme, **files
        )
        assert result.trees[1].bp == pytest.approx(bp, abs=0.005 + 4 * result.trees[1].bp_se)
    assert "2 of 29" in result.notes[0]
    assert "+173.2 of the net +26.6" in result.notes[0]


@pytest.mark.parametrize("name", ["mam15.lnf", "mam15.mt"])
def test_partitions_are_refused_on_pattern_order(shared, tmp_path, name):
    (tmp_path / "genes").write_text("WAG, a = 1-1000\nWAG, b = 1001-3414\n")
    with pytest.raises(InputError, match="by site pattern"):
        topology_test(shared / "data/mam15" / name, partitions=tmp_path / "genes")
