"""Which test decides, and the words in which a user reads its verdict."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import cladeconf
from benchmarks.simulate import evolve
from cladeconf import InputError, topology_test
from cladeconf.cli.main import main
from cladeconf.formats.sitelh.writing import format_site_likelihoods
from tests.support import normal_sites

TREES = ["((A,B),C,(D,E));", "((A,B),D,(C,E));", "((A,C),B,(D,E));", "((A,D),B,(C,E));"]


@pytest.fixture(scope="module")
def corner():
    """Tree 1 trails nine nearly tied trees, by a lead that AU takes as sure and ASH does not."""
    return normal_sites([0, *np.linspace(2, 2.6, 9), -6])


def words(result):
    return " ".join(result.to_text().split())


def test_a_tree_that_only_au_rejects_is_doubtful_and_stays_in_the_set(corner):
    result = topology_test(corner, seed=1)
    first, last = result.trees[0], result.trees[-1]
    assert first.au < 0.05 < first.ash
    assert (result.verdict(first), first.rejected, first.doubtful) == ("doubtful", False, True)
    assert (result.verdict(last), last.doubtful) == ("rejected", False)
    assert result.confidence_set == [str(number) for number in range(1, 11)]
    assert "1 of 11 trees is rejected by ASH" in words(result)
    assert "Doubtful means that only AU rejects it" in words(result)
    assert "Trees were tested by ASH at the 5% level" in result.to_html()


def test_the_classical_rule_can_be_asked_for(corner, tmp_path):
    path = tmp_path / "corner.sitelh"
    path.write_text(format_site_likelihoods(corner))
    arguments = ["test", str(path), "--verdict", "AU", "--seed", "1", "--format", "json"]
    (tmp_path / "result.json").write_text(CliRunner().invoke(main, arguments).stdout)
    result = cladeconf.load_result(tmp_path)
    assert [row.rejected for row in result.trees] == [row.au < 0.05 for row in result.trees]
    assert result.trees[0].rejected
    assert "rejected by AU" in words(result)
    assert "doubtful" not in words(result).lower()


@pytest.mark.parametrize(
    ("options", "measures", "deciding"),
    [
        ({"measures": "bp", "verdict": "ash"}, ["bp", "ash"], "ash"),
        ({"measures": "ash", "verdict": "au"}, ["au", "ash"], "au"),
        ({"measures": "au,wsh"}, ["au", "wsh"], "au"),
    ],
)
def test_the_deciding_test_is_computed_and_recorded(corner, options, measures, deciding):
    settings = json.loads(topology_test(corner, seed=1, **options).to_json())["settings"]
    assert (settings["measures"], settings["verdict"]) == (measures, deciding)


@pytest.mark.parametrize(
    ("options", "word"),
    [({}, "doubtful"), ({"measures": "au"}, "kept"), ({"verdict": "au"}, "rejected")],
)
def test_three_sites_reject_only_if_the_classical_rule_is_asked_for(options, word):
    values = np.full((2, 1000), -3.0)
    values[1, :3] -= 5
    result = topology_test(values, seed=1, **options)
    assert result.trees[1].au < 0.05
    assert result.verdict(result.trees[1]) == word
    assert ("only ASH can give a verdict" in words(result)) == (word == "kept")


def test_another_verdict_is_refused(corner):
    with pytest.raises(InputError, match=r"verdict.*ash, au"):
        topology_test(corner, verdict="kh")


def test_a_clade_goes_by_the_trees_with_it_and_those_without():
    result = topology_test(normal_sites([5, 4.5, 0, 0.5]), trees=TREES, seed=1)
    for clade in result.clades:
        inside = [row.ash for row in result.trees if row.name in clade.trees]
        outside = [row.ash for row in result.trees if row.name not in clade.trees]
        assert (clade.ash, clade.ash_support) == (max(inside), 1 - max(outside))
    said = {"".join(row.members): result.verdict(row) for row in result.clades}
    kept = {"DE": "kept", "CE": "kept"}
    assert said == {"AB": "supported", "AC": "rejected", "AD": "rejected"} | kept


def test_a_long_alignment_keeps_its_own_tree_and_supports_no_other():
    shape = [([("A", 0.1), ("B", 0.1)], 0.1), ("C", 0.1), ("D", 0.1)]
    sequences = evolve(np.random.default_rng(0), shape, 50_000)
    trees = ["((A,B),C,D);", "((A,C),B,D);", "((A,D),B,C);"]
    result = topology_test(sequences, trees=trees, model="JC", seed=1)
    assert result.confidence_set == ["1"]
    assert list(map(result.verdict, result.clades)) == ["supported", "rejected", "rejected"]


def test_a_clade_on_which_the_best_trees_tie_is_unresolved():
    values = normal_sites([5, 0])[[0, 0, 1]]
    result = topology_test(values, trees=["((A,B),C,D);", "((A,C),B,D);", "((A,D),B,C);"], seed=1)
    assert list(map(result.verdict, result.clades)) == ["unresolved", "unresolved", "rejected"]


@pytest.mark.parametrize(("verdict", "n_rejected"), [(None, 0), ("au", 3)])
def test_a_batch_counts_by_the_same_test(corner, tmp_path, verdict, n_rejected):
    for gene in range(3):
        (tmp_path / f"g{gene}.sitelh").write_text(format_site_likelihoods(corner))
    result = cladeconf.batch("test", tmp_path, verdict=verdict, seed=1)
    first, last = result.summary[0], result.summary[-1]
    assert (first.rejected, first.rejected_fdr) == (n_rejected, n_rejected)
    assert (last.rejected, last.rejected_fdr) == (3, 3)
    assert f"A gene rejects by {(verdict or 'ash').upper()} at 5%" in words(result)
