"""Values are withheld from clades that rest on under three sites, or changes."""

import math
import re

import pytest

import cladeconf
from cladeconf import clade_support
from cladeconf.caveats import Caveat
from tests.support import binomial_se

REPLICATES = 1000
QUICK = {"replicates": REPLICATES, "seed": 1, "threads": 1}
METHODS = ["nj", "bionj", "upgma", "parsimony"]


def alignment(**counts):
    """Return sequences a, b, ... with so many copies of each column, and 200 constant sites."""
    columns = [column for column, count in counts.items() for _ in range(count)]
    columns += [letter * len(next(iter(counts))) for letter in "ACGT" * 50]
    return dict(zip("abcdef", map("".join, zip(*columns, strict=True)), strict=False))


@pytest.mark.parametrize("method", ["nj", "bionj", "parsimony"])
@pytest.mark.parametrize("changes", [1, 2])
def test_a_short_branch_keeps_only_its_bp(method, changes):
    measures = ["bp", "bayes", "au", "au2", "si", "efron"]
    row = clade_support(alignment(AACC=changes), method=method, measures=measures, **QUICK)["a,b"]
    drawn = 1 - (1 - changes / (200 + changes)) ** (200 + changes)
    assert row.bp == pytest.approx(drawn, abs=4 * binomial_se(drawn, REPLICATES))
    assert (row.caveats, row.carriers) == ([Caveat.FEW_UNITS], ["1", "2"][:changes])
    for name in measures[1:]:
        assert (row[name], row[f"{name}_se"], row[f"{name}_status"]) == (None, None, "none")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rooting", [{}, {"root": "midpoint"}, {"outgroup": "a,b"}])
def test_three_changes_are_enough_though_a_root_parts_them(method, rooting):
    result = clade_support(alignment(AACC=3), method=method, **rooting, **QUICK)
    assert result["a,b"].value("au").reaches(0.95)


@pytest.mark.parametrize("method", ["nj", "parsimony"])
def test_too_few_changes_reject_no_clade(method):
    for changes in (0, 1, 2):
        row = clade_support(alignment(AACC=changes), method=method, clade="a,c", **QUICK)["a,c"]
        assert (row.count, row.au, row.carriers) == (0, None, ["1", "2"][:changes])
        assert row.caveats == [Caveat.FEW_UNITS_AGAINST if changes else Caveat.UNOPPOSED]
    row = clade_support(alignment(AACC=3), method=method, clade="a,c", **QUICK)["a,c"]
    assert row.value("au").is_below(0.05)


def test_a_given_tree_is_judged_by_the_estimated_one():
    data = alignment(AACCCC=2, AAACCC=2, CCCCAA=1)
    given = "((a:9,d:9):9,(b:9,c:9):9,(e:9,f:9):9);"
    result = clade_support(data, method="parsimony", tree=given, **QUICK)
    assert result.score == 9
    assert result["e,f"].note.startswith("it rests mainly on site 5,")
    assert result["b,c"].note.startswith("the case against it rests mainly on sites 1, 2,")
    assert (
        result["a,d"].value("au").is_below(0.05)
    )  # It conflicts with two branches of two changes.


def test_a_high_bp_that_no_site_bears_out_is_withheld(tmp_path):
    data = alignment(CAAA=30, AAGA=10, AAAT=10)
    result = clade_support(data, method="nj", model="JC", measures="bp,au,tbe", **QUICK)
    [row] = result.clades
    assert row.count > 0.95 * REPLICATES
    assert (row.bp, row.au, row.tbe, row.note) == (None, None, None, Caveat.ARTEFACT.sentence)
    assert [re.findall(r"\)\d", tree) for tree in (result.tree, result.consensus)] == [[], []]
    assert "1 clade," in result.to_text()
    result.save(tmp_path, figures=False)
    assert repr(cladeconf.load_result(tmp_path)) == repr(result)


def test_one_change_has_the_bp_of_being_drawn_though_rell_keeps_it_in_every_replicate():
    [row] = clade_support(alignment(AACC=1), method="ml", model="JC", **QUICK).clades
    assert row.bp == pytest.approx(1 - math.exp(-1), abs=4 * row.bp_se)
    assert (row.si, row.caveats) == (None, [Caveat.SHORT_BRANCH])


@pytest.mark.parametrize("method", ["nj", "parsimony"])
def test_woodmouse_has_no_strong_clade_of_one_change(shared, method):
    result = clade_support(shared / "data/alignments/woodmouse.fasta", method=method, **QUICK)
    single = [row for row in result.clades if math.isclose(row.length * 965, 1, abs_tol=0.5)]
    assert single
    assert all(row.bp and row.au is row.si is None for row in single)
