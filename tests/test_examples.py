"""The worked examples run, and print the published values."""

import runpy
import sys
from pathlib import Path

import pytest

from cladeconf import region_test, theory
from tests.support import binomial_se

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def run_script(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return runpy.run_path(str(EXAMPLES / name)), capsys.readouterr().out

    return run_script


def test_malaria(run):
    assert run("malaria.py")[1] == "BP 0.962, corrected 0.938\n"


def test_half_plane_and_disc(run):
    printed = [
        float(word.strip(",")) for word in run("half_plane_and_disc.py")[1].split() if "." in word
    ]
    tolerance = 4 * binomial_se(0.91, 2_000_000) + 0.0005
    assert printed == pytest.approx([0.93319, 0.93319, 0.94918, 0.91359], abs=tolerance)


def test_polynomial_degree_of_simulated_data(run):
    names, _ = run("polynomial_degree.py")
    assert sum(row.bp for row in names["result"].hypotheses[:2]) > 0.99


def test_polynomial_degree_of_the_cholestyramine_trial(run, shared):
    names, _ = run("polynomial_degree.py", shared / "data/tables/cholost.csv")
    assert names["point"] == pytest.approx([11.8619, 1.9574], abs=1e-4)
    row = names["result"]["quadratic"]
    assert row.bp == pytest.approx(0.707, abs=4 * row.bp_se + 5e-4)
    # The exact AU_2 is a slope at scale 1. No law follows this two-lobed region over the wide grid.
    options = {"sampler": names["normal_model"], "vectorized": True, "scales": "narrow", "seed": 1}
    narrow = region_test(names["point"], estimator=names["best_degree"], **options)
    assert narrow.au == pytest.approx(0.702, abs=4 * narrow.au_se + 5e-4)
    for method, exact in (("bp", 0.707), ("au2", 0.702), ("au", 0.724)):
        found = theory.indicator_p_value(
            method, lambda y: names["best_degree"](y) == "quadratic", names["point"]
        )
        assert found == pytest.approx(exact, abs=5e-4)
