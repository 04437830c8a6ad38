"""The Python interface: its types, its docstrings, and what it takes to extend it."""

import doctest
import inspect
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import numpy as np
import pytest

import cladeconf
from cladeconf import InputError
from cladeconf.builders import registry
from cladeconf.builders.distance.trees import builder as distance_builder
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import Estimates, withhold
from cladeconf.measures import MEASURES, Kind, Measure, Use
from cladeconf.present.files import write_files
from cladeconf.present.report.papers import PAPERS
from tests.genes import ALIGNMENT, EXAMPLES, SITELH

ENTRY_POINTS = [
    "batch",
    "clade_support",
    "cluster_support",
    "consensus",
    "region_test",
    "topology_test",
]
QUICK = {"replicates": 200, "seed": 1}


@pytest.mark.parametrize("name", ENTRY_POINTS)
def test_a_docstring_has_every_option_and_an_example_that_runs(name, monkeypatch):
    function = getattr(cladeconf, name)
    headings = re.findall(r"^\w+(?:, \w+)*$", inspect.getdoc(function), re.MULTILINE)
    assert inspect.signature(function).parameters.keys() <= {*", ".join(headings).split(", ")}
    monkeypatch.chdir(EXAMPLES.parent)
    [example] = doctest.DocTestFinder().find(function, globs={"cladeconf": cladeconf})
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


def test_a_type_checker_knows_the_fields_and_the_choices(tmp_path):
    script = """
import cladeconf
result = cladeconf.topology_test("x", scales="narow")
reveal_type(result.trees[0].au)
reveal_type(result.clades[0].members)
result.trees[0].members
"""
    (tmp_path / "script.py").write_text(script)
    command = [sys.executable, "-m", "mypy", tmp_path / "script.py"]
    root = Path(__file__).parent.parent
    said = subprocess.run(command, capture_output=True, text=True, cwd=root).stdout
    assert re.search(r'type is "(builtins.)?float \| None"', said)
    assert re.search(r'type is "(builtins.)?list\[(builtins.)?str\]"', said)
    assert 'Argument "scales"' in said
    assert '"TreeRow" has no attribute "members"' in said


def test_a_row_is_read_by_attribute_or_key_and_never_changed():
    row = cladeconf.topology_test(SITELH, measures="bp", **QUICK).trees[0]
    assert row.bp == row["bp"] == dict(row)["bp"] > 0
    assert (row.au, row.au_status, "au" in row) == (None, "none", False)
    with pytest.raises(AttributeError):
        row.bp = 1


def test_every_kind_of_measure_can_be_withheld_and_every_paper_is_known():
    everything = dict.fromkeys(MEASURES, Estimates.of(np.array([0.5, 0.5])))
    left = withhold(everything, {Caveat.ARTEFACT: np.array([True, False])})
    # Concordance is a plain count, which no doubt about the bootstrap touches.
    assert {name for name, values in left.items() if values[0].p is not None} == {"gcf", "scf"}
    assert all(values[1].p == 0.5 for values in left.values())
    cited = {paper for measure in MEASURES.values() for paper in measure.papers.split("; ")}
    assert cited - {""} <= PAPERS.keys()
    assert set(get_args(registry.MethodName)) == registry.METHODS.keys()


def test_a_new_builder_with_a_new_measure_needs_one_line_for_each(monkeypatch):
    def builder(request):
        made = distance_builder(request._replace(method="nj"))
        estimate = made.estimate
        halves = {"half": lambda splits, *_: Estimates.of(np.full(len(splits), 0.5))}
        made.estimate = lambda *arguments: replace(estimate(*arguments), measures=halves)
        return made

    monkeypatch.setitem(sys.modules, "cladeconf.builders.mine", SimpleNamespace(builder=builder))
    monkeypatch.setitem(registry.METHODS, "mine", registry.Method("mine", "Mine", "my method"))
    half = Measure("half", "HALF", "constant", "", Kind.CORRECTION, Use.SUPPORT)
    monkeypatch.setitem(MEASURES, "half", half)
    result = cladeconf.clade_support(ALIGNMENT, method="mine", measures="bp,half", **QUICK)
    assert {row["half"] for row in result.clades} == {0.5}
    assert re.search(r"HALF.*0\.500.*Tree by Mine", result.to_text(), re.DOTALL)
    assert re.search(r"inferred by my method.*the constant \(HALF\)", result.to_html())


def test_a_group_is_in_a_result_or_not():
    result = cladeconf.consensus(["((A,B),C,(D,E));"])
    assert "B, A" in result
    assert ["C", "D", "E"] in result
    assert "A,C" not in result


def test_a_batch_says_that_it_has_no_scaling_law():
    with pytest.raises(InputError, match="one gene alone"):
        cladeconf.batch("test", [SITELH], **QUICK).plot_scaling()


def test_a_wrong_choice_is_named_as_it_was_typed():
    with pytest.raises(InputError, match="distance: 'ward' is not"):
        cladeconf.cluster_support(EXAMPLES / "simulated.csv", distance="ward")


def test_a_file_of_a_new_name_is_written_and_not_overwritten(tmp_path):
    write_files(tmp_path, {"new.txt": "first"}, force=False)
    with pytest.raises(InputError, match=r"already has new\.txt"):
        write_files(tmp_path, {"new.txt": "second"}, force=False)
    assert (tmp_path / "new.txt").read_text() == "first"
