"""The default of `support`: likelihood, with searched replicates and the aLRT."""

import logging
import re

import numpy as np
import pytest

from benchmarks import simulate
from cladeconf import InputError, clade_support, consensus, topology_test
from cladeconf.builders import ml
from cladeconf.data.splits import TaxonSet
from cladeconf.formats.trees import read_trees
from tests.support import binomial_se

TREE = [
    ([("a", 0.1), ("b", 0.1)], 0.012),
    ([("c", 0.1), ("d", 0.2)], 0.008),
    ([("e", 0.1), ("f", 0.1)], 0.1),
]
QUICK = {"model": "JC", "replicates": 2000, "seed": 1}


@pytest.fixture(scope="module")
def sequences():
    return simulate.evolve(np.random.default_rng(3), TREE, 400)


@pytest.mark.parametrize(
    ("options", "method", "measures"),
    [
        ({}, "ml", "bp au si alrt"),
        ({"model": "K80"}, "ml", "bp au si alrt"),
        ({"model": "JC", "bootstrap": "full"}, "ml", "bp alrt"),
        ({"model": "Hamming"}, "nj", "bp au si"),
        ({"model": "logdet"}, "nj", "bp au si"),
    ],
)
def test_the_default_method(sequences, options, method, measures):
    result = clade_support(sequences, replicates=100, seed=1, **options)
    assert (result.settings["method"], result.measures) == (method, measures.split())


def test_the_default_bp_is_that_of_the_full_bootstrap_in_any_order(sequences):
    full = clade_support(sequences, bootstrap="full", **QUICK | {"replicates": 500})
    assert min(row.bp for row in full.clades) < 0.9
    for backwards in (False, True):
        default = clade_support(dict(sorted(sequences.items(), reverse=backwards)), **QUICK)
        for row in full.clades:
            own = default[row.members]
            assert own.bp == pytest.approx(row.bp, abs=4 * np.hypot(row.bp_se, own.bp_se))


def test_what_every_search_finds_gets_a_bound_that_more_searches_raise(sequences):
    few, many = (
        clade_support(sequences, searches=n, save_replicates=True, **QUICK) for n in (20, 130)
    )
    for result, n in ((few, 20), (many, 130)):
        row = result["e,f"]
        assert (row.bp_status, row.si_status) == ("lower", "lower")
        assert row.bp == pytest.approx(0.05 ** (1 / n))
        assert len(result.replicate_trees) == result.settings["searches"] == n
        assert f"searches on {n} further resamples" in result.to_text()
    assert few["e,f"].si < 0.95 < many["e,f"].si
    assert "more --searches may raise" in " ".join(few.reading())
    saved = consensus(many.replicate_trees, onto=many.tree, measures="bp")
    for row in many.clades:
        assert saved[row.members].bp == pytest.approx(row.bp, abs=4 * binomial_se(row.bp, 130))


def test_the_alrt_is_that_of_its_definition(sequences):
    four, size = {name: sequences[name] for name in "abce"}, 4000
    trees = ["((a,b),c,e);", "((a,c),b,e);", "((a,e),b,c);"]
    sites = topology_test(
        four, trees=trees, measures="bp", save_sitelh=True, **QUICK
    ).site_likelihoods
    lnls = sites.sum(axis=1)
    centred = np.sort(
        np.random.default_rng(0).multinomial(400, [1 / 400] * 400, size) @ sites.T - lnls
    )
    for place, tree in enumerate(trees):
        lead = lnls[place] - np.delete(lnls, place).max()
        expected = np.mean(lead > centred[:, 2] - centred[:, 1] + 0.05)
        assert (expected > 0.2) == (place == lnls.argmax())
        [row] = clade_support(four, tree=tree, measures="alrt", searches=20, **QUICK).clades
        assert row.alrt == pytest.approx(
            expected, abs=4 * np.hypot(row.alrt_se, binomial_se(expected, size))
        )


def test_a_clade_outside_the_tree_has_no_alrt(sequences):
    row = clade_support(sequences, clade="a,f", searches=20, **QUICK)["a,f"]
    assert (row.alrt, row.bp_status, row.au_status) == (None, "upper", "upper")
    assert "no branch of the tree" in row.note


def test_the_alrt_is_iqtrees(shared):
    path = shared / "reference/iqtree3-laurasiatherian-alrt.nwk"
    options = {"model": "GTR+F+G4", "measures": "alrt", "searches": 20, "seed": 1}
    result = clade_support(shared / "data/alignments/laurasiatherian.fasta", tree=path, **options)
    [tree], labels = read_trees(path), re.findall(r"\)([\d.]+):", path.read_text())
    taxa = TaxonSet(tree.taxa)
    for group, label in zip(taxa.groups_below(tree)[len(taxa) : -1], labels, strict=True):
        ours = result[taxa.members(group)].alrt
        if label == "19.4":  # IQ-TREE gives this branch 10.4 to 19.4, by the order of its input.
            assert 0.104 < ours < 0.194
        else:
            assert ours == pytest.approx(float(label) / 100, abs=0.03)


def test_a_long_job_says_so_at_the_start(sequences, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "cladeconf")
    clade_support(sequences, searches=20, **QUICK)
    assert not caplog.text
    monkeypatch.setattr(ml, "LONG_SECONDS", 0)
    said = []
    clade_support(sequences, searches=20, progress=lambda *_: said.append(caplog.text), **QUICK)
    assert "--method nj" in said[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "nj", "measures": "alrt"}, "needs --method ml"),
        ({"bootstrap": "full", "searches": 100}, "Use --replicates"),
        ({"searches": 3}, "searches"),
        ({"method": "nj", "merge": True}, "only --method ml"),
    ],
)
def test_refusals(sequences, options, message):
    with pytest.raises(InputError, match=message):
        clade_support(sequences, **options)


@pytest.mark.parametrize("model", ["JC+ASC", None])
def test_snps_that_never_change_twice_give_their_tree_and_the_bp_of_their_number(model):
    """The likelihood of such data is highest for a tree of next to no length."""
    rng = np.random.default_rng(3)
    names = [f"t{number}" for number in range(24)]
    clades = [names[at : at + size] for size in (2, 4, 8) for at in range(0, 24, size)]
    n_snps = {tuple(clade): 1 + place % 4 for place, clade in enumerate(clades)}
    n_snps |= {(name,): 2 for name in names[::2]}
    columns = [
        (clade, *rng.choice(list("ACGT"), 2, replace=False))
        for clade, count in n_snps.items()
        for _ in range(count)
    ]
    sequences = {
        name: "".join(new if name in clade else old for clade, old, new in columns)
        for name in names
    }
    result = clade_support(sequences, model=model, seed=1, replicates=1000, measures="bp")
    assert result.settings["model"].endswith("+ASC")
    assert len(result.clades) == len(clades)
    for clade in clades:
        row, absent = result[clade], (1 - n_snps[tuple(clade)] / len(columns)) ** len(columns)
        # A bound has no error of its own, so this takes that of the searches alone.
        error = binomial_se(absent, result.settings["searches"])
        assert abs(row.bp - (1 - absent)) < 4 * error
