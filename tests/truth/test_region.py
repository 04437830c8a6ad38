"""`region_test` must favour the region, or the label, that holds the truth."""

import numpy as np
import pytest
from scipy.stats import norm

from cladeconf import region_test, regions
from tests.truth.reading import Output, number

QUICK = {"seed": 1, "replicates": 1000}
VARIETIES = np.array(["Zea_mays", "Oryza_sativa", "Avena_sativa"])


def saved(result, folder, **how):
    result.save(folder, **how)
    return Output(folder, result.to_text())


@pytest.mark.parametrize(("x", "held"), [(-1.5, "yes"), (1.5, "no")])
def test_a_half_plane_has_its_normal_tail(tmp_path, x, held):
    result = region_test([7, x], regions.HalfSpace([0, 1]), measures=["bp"], **QUICK)
    assert result.bp == pytest.approx(norm.sf(x), abs=5 * result.bp_se)
    output = saved(result, tmp_path, figures=False)
    [row] = output.tsv("hypotheses")
    assert (float(row["bp"]), row["observed"]) == (result.bp, str(held == "yes"))
    assert f" {held} {result.bp:.3f}" in output.prose


def test_the_best_variety_wins_under_its_own_name(tmp_path):
    # The third is close enough to win some replicates, and the first never does.
    noise = np.random.default_rng(0).normal(size=(100, 3))
    yields = noise - noise.mean(axis=0) + [3.0, 5.2, 5.0]
    result = region_test(
        yields, estimator=lambda rows: str(VARIETIES[rows.mean(axis=0).argmax()]), **QUICK
    )
    chance = norm.cdf(0.2 / (np.std(yields[:, 1] - yields[:, 2]) / 10))
    shares = {"Oryza_sativa": chance, "Avena_sativa": 1 - chance}
    expected = pytest.approx(shares, abs=5 * result.bp_se)
    assert {name: result[name].bp for name in shares} == expected

    output = saved(result, tmp_path)
    assert {row["name"]: float(row["bp"]) for row in output.tsv("hypotheses")} == expected
    rows = output.report_table("hypothesis")
    assert {name: number(row["BP"]) for name, row in rows.items()} == expected
    assert [name for name, row in rows.items() if row["in the data"] == "yes"] == ["Oryza_sativa"]
    assert f"Oryza_sativa yes {result.bp:.3f}" in output.prose
    assert '"Oryza_sativa" holds in the data' in output.report_prose
    drawn = output.figure_rows("p-values")
    assert number(drawn["Oryza_sativa"][0]) > 0.5 > number(drawn["Avena_sativa"][0])
