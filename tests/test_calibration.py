"""The calibration takes hours, so the parts that reach into the code are tried on two data sets."""

from importlib import import_module
from pathlib import Path

import pytest

from calibration import clades, sequences

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("package", ["benchmarks", "calibration"])
def test_every_suite_can_be_started(package):
    names = [path.stem for path in (ROOT / package).glob("[a-z]*.py")]
    modules = [import_module(f"{package}.{name}") for name in names]
    assert any(hasattr(module, "run") for module in modules)


def test_the_rule_in_use_gives_what_the_analysis_reports(monkeypatch):
    monkeypatch.setattr(clades, "N_DATA_SETS", {"nj": 2})
    monkeypatch.setattr(clades, "record", lambda *_: None)
    for reported, by_rule in clades.run_trials(clades.FEW[2], "nj"):
        again = {tuple(row["members"]): row["si"] for row in by_rule["And 2.5 changes"]}
        assert reported
        assert all(again[tuple(row.members)] == row.si for row in reported)


@pytest.mark.parametrize("option", sequences.QUESTIONS)
def test_a_clear_true_tree_is_not_counted_as_an_error(monkeypatch, option):
    monkeypatch.setattr(sequences, "N_DATA_SETS", 2)
    rejections, _ = sequences.score("clear", 0.2, sequences.QUESTIONS[option])
    assert rejections.errors["ash", 0.05] == [False, False]
    assert rejections.power["ash"] == [1, 1]
