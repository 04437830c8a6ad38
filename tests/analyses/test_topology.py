"""Topology tests on made-up likelihoods whose answers are known."""

import json

import numpy as np
import pytest

import cladeconf
from cladeconf import InputError, topology_test
from tests.support import binomial_se, normal_sites

TREES = ["((A,B),C,(D,E));", "((A,C),B,(D,E));", "((A,B),D,(C,E));"]
THREE_MEANS = {
    "bp": [0.01966, 0.23302, 0.74732],
    "kh": [0.03855, 0.23975, 0.76025],
    "wkh": [0.03855, 0.23975, 0.76025],
    "sh": [0.06863, 0.36630, 0.88680],
    "wsh": [0.06863, 0.36630, 0.88680],
    "elw": [0.08341, 0.29514, 0.62145],
}


@pytest.fixture(scope="module")
def sites():
    return normal_sites([0, 1.5, 2.5])


def numbers(row):
    return {key: value for key, value in row.items() if isinstance(value, float | None)}


def test_three_normal_means_have_the_exact_values(sites):
    trees = topology_test(sites, replicates=40_000, seed=1).trees
    for measure, exact in THREE_MEANS.items():
        for row, value in zip(trees, exact, strict=True):
            assert row[measure] == pytest.approx(value, abs=4 * row[f"{measure}_se"])
    assert [row.pp for row in trees] == pytest.approx([0.05661, 0.25372, 0.68967], abs=1e-5)
    assert trees[0].au2 == pytest.approx(0.04600, abs=4 * trees[0].au2_se)
    assert trees[0].au == pytest.approx(0.06250, abs=4 * trees[0].au_se)


def test_efron_and_bayes_on_a_flat_boundary(sites):
    first, second = topology_test(sites[[0, 2]], measures="bayes,efron", seed=1).trees
    for measure in ("bayes", "efron"):
        assert first[measure] == pytest.approx(0.03855, abs=4 * first[f"{measure}_se"])
        assert second[measure] == pytest.approx(1 - 0.03855, abs=4 * second[f"{measure}_se"])


def test_the_reading_says_where_au_and_dau_disagree(sites):
    result = topology_test(sites, seed=1)
    level = (result.trees[0].au + result.trees[0].dau) / 2
    text = " ".join(topology_test(sites, level=level, verdict="au", seed=1).to_text().split())
    assert "AU and DAU fall on different sides of the level for tree 1 " in text


def test_clades_sum_their_trees(sites):
    result = topology_test(sites, trees=TREES, seed=1)
    clades = {"".join(row.members): row for row in result.clades}
    first, second, third = result.trees
    assert clades["AB"].trees == ["1", "3"]
    assert clades["AB"].bp == pytest.approx(first.bp + third.bp)
    assert clades["AB"].au == pytest.approx(1 - second.au)
    assert clades["AC"].au == second.au
    assert result.tree == "((A,B),D,(C,E));"


def test_a_clade_of_every_tree_is_not_testable(sites):
    result = topology_test(sites[:2], trees=TREES[:2], seed=1)
    shared = next(row for row in result.clades if row.members == ["D", "E"])
    assert (shared.au, shared.au_status, shared.rejected) == (None, "none", False)
    assert "every tree" in shared.note


def test_the_posterior_charges_for_extra_branches(sites):
    trees = topology_test(sites[1:], trees=["(A,B,C,D);", "((A,B),C,D);"], seed=1).trees
    assert trees[0].pp / trees[1].pp == pytest.approx(np.exp(-1) * np.sqrt(4000), rel=1e-4)


@pytest.mark.parametrize("copied", range(3))
def test_listing_a_tree_twice_changes_no_other_value(sites, copied):
    once = topology_test(sites, trees=TREES, seed=1)
    twice = topology_test(sites[[0, 1, 2, copied]], trees=[*TREES, TREES[copied]], seed=1)
    assert list(map(numbers, twice.trees)) == list(map(numbers, [*once.trees, once.trees[copied]]))
    assert list(map(numbers, twice.clades)) == list(map(numbers, once.clades))
    assert twice.trees[3].tied_with == [str(copied + 1)]


def test_the_order_of_the_trees_changes_nothing(sites):
    forward, backward = (topology_test(values, seed=1).trees for values in (sites, sites[::-1]))
    assert list(map(numbers, forward)) == list(map(numbers, backward[::-1]))


def test_a_clade_that_tied_trees_dispute_is_neither_rejected_nor_supported():
    values = normal_sites([6, 0])[[0, 1, 0]]
    result = topology_test(values, trees=TREES, seed=1)
    disputed = next(row for row in result.clades if row.members == ["C", "E"])
    assert disputed.bp == pytest.approx(result.trees[0].bp / 2, abs=1e-3)
    assert (disputed.au, disputed.si, disputed.rejected) == (None, None, False)
    assert min(disputed.kh, disputed.sh, disputed.wsh) > 0.99
    assert "unresolved" in disputed.note


def test_identical_trees_get_a_plain_message(sites):
    result = topology_test(sites[[0, 0]], seed=1)
    assert [row.au_status for row in result.trees] == ["none", "none"]
    assert result.confidence_set == ["1", "2"]
    assert "cannot tell them apart" in " ".join(result.to_text().split())


def test_equal_totals_with_different_sites_are_no_tie():
    trees = topology_test(normal_sites([0, 0]), seed=1).trees
    assert trees[0].tied_with == []
    assert trees[0].au == pytest.approx(0.5, abs=4 * trees[0].au_se)


def test_exact_ties_within_a_replicate_are_shared():
    values = np.full((2, 300), -2.0)
    values[0, 0] = -1
    first, second = topology_test(values, measures="bp,kh", seed=1).trees
    exact = (1 - 1 / 300) ** 300 / 2
    assert second.bp == pytest.approx(exact, abs=4 * second.bp_se)
    assert first.bp + second.bp == pytest.approx(1)


@pytest.mark.parametrize("scales", ["wide", "narrow"])
def test_hopeless_trees_get_bounds(sites, scales):
    values = np.vstack([sites, sites[2] - 0.01, normal_sites([-40], seed=5)])
    for row in topology_test(values, scales=scales, seed=1).trees[3:]:
        for measure in ("bp", "au", "si", "kh", "wsh", "elw"):
            assert row[f"{measure}_status"] == "upper"
            assert 1e-4 < row[measure] < 1e-3
        assert row.rejected


def test_two_sites_or_an_offset_reject_nothing():
    values = np.full((3, 1000), -2.0)
    values[1, :2] -= 3
    values[2] -= 0.0002
    _, two_sites, offset = topology_test(values, seed=1).trees
    assert max(two_sites.au, offset.au) < 0.05
    assert (two_sites.rejected, offset.rejected) == (False, False)
    assert two_sites.doubtful
    assert "constant" in offset.note


def test_an_exact_tie_has_no_si():
    values = np.full((2, 300), -2.0)
    values[0, :5] = values[1, 5:10] = -1
    assert [row.si for row in topology_test(values, seed=1).trees] == [None, None]


def test_the_seed_alone_decides_the_result(sites):
    one, two = (topology_test(sites, trees=TREES, seed=5, threads=n).to_json() for n in (1, 2))
    assert one == two
    drawn = topology_test(sites, measures="bp")
    assert topology_test(sites, measures="bp", seed=drawn.settings["seed"]).trees == drawn.trees


def test_only_the_measures_asked_for_are_computed(sites):
    result = topology_test(sites, measures=["BP"], seed=1)
    assert result.diagnostics["scales"] == [1.0]
    assert "au" not in result.trees[0]


def test_too_few_sites_give_no_au():
    result = topology_test(normal_sites([0, 1], n_sites=8), seed=1)
    assert result.trees[0].au is None
    assert "at least 10 units" in result.trees[0].note


def test_a_saved_result_opens_whole(sites, tmp_path):
    result = topology_test(sites, trees=TREES, seed=1)
    result.save(tmp_path, figures=False)
    loaded = cladeconf.load_result(tmp_path)
    assert (loaded.to_json(), repr(loaded)) == (result.to_json(), repr(result))
    assert loaded.to_frame("clades")["bp"].tolist() == [row.bp for row in result.clades]
    newer = json.loads(result.to_json()) | {"format_version": 99}
    (tmp_path / "result.json").write_text(json.dumps(newer))
    with pytest.raises(InputError, match="format_version 99"):
        cladeconf.load_result(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trees": TREES[:2]}, "2 trees here, but site likelihoods for 3"),
        ({"trees": [*TREES[:2], "((A,B),D,(C,F));"]}, "only one of them has E, F"),
        ({"trees": TREES, "outgroup": "Z"}, "no 'Z'"),
        ({"outgroup": "A"}, "give --trees"),
        ({"measures": "bp,xx"}, "'xx' is not available"),
        ({"replicates": 10**15}, "replicates"),
        ({"resample": "genes"}, "--partitions"),
        ({"level": 5}, "level"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_named(sites, options, message):
    with pytest.raises(InputError, match=message):
        topology_test(sites, **options)


def test_bad_matrices_are_refused(sites):
    with pytest.raises(InputError, match="only one tree"):
        topology_test(sites[:1])
    with pytest.raises(InputError, match=r"(?i)nan"):
        topology_test(np.where(np.arange(4000) == 7, np.nan, sites))


@pytest.fixture
def partition_file(tmp_path):
    def write(ranges):
        path = tmp_path / "genes.part"
        path.write_text("".join(f"DNA, g{n} = {span}\n" for n, span in enumerate(ranges)))
        return path

    return write


def test_one_odd_gene_is_named_and_lowers_the_gene_bootstrap(partition_file):
    values = normal_sites([0, 0], n_sites=2000)
    values[1] = values[0] + (values[1] - values[0]) / 100
    values[0, :100] += 0.3
    values[1, 100:] += 0.0075
    genes = partition_file(f"{start + 1}-{start + 100}" for start in range(0, 2000, 100))
    within = topology_test(values, partitions=genes, resample="within-genes", seed=1)
    assert within.trees[0].bp_status == "lower"
    assert within.genes[0].delta == pytest.approx([0, 30], abs=0.05)
    assert "1 of 20 (g0 +30.0)" in within.notes[0]
    exact = 1 - 0.95**20
    for scheme in ("genes", "genes-then-sites"):
        result = topology_test(values, partitions=genes, resample=scheme, seed=1)
        assert result.trees[0].bp == pytest.approx(exact, abs=4 * binomial_se(exact, 10_000))


def test_too_few_or_too_short_genes_give_no_test(sites, partition_file):
    halves = partition_file(["1-2000", "2001-4000"])
    result = topology_test(sites, partitions=halves, resample="genes", seed=1)
    assert [(row.wsh, row.rejected) for row in result.trees] == [(None, False)] * 3
    pairs = partition_file(f"{start}-{start + 1}" for start in range(1, 4000, 2))
    with pytest.raises(InputError, match="understate"):
        topology_test(sites, partitions=pairs, resample="within-genes")


def test_codon_positions_are_found_in_either_order(partition_file):
    rng = np.random.default_rng(1)
    patterns = rng.uniform(-9, -1, size=(3, 30, 2))
    by_gene = np.concatenate([rng.choice(gene, 200) for gene in patterns]).T
    by_position = by_gene.reshape(2, 3, 200).transpose(0, 2, 1).reshape(2, 600)
    genes = partition_file(f"{start}-600\\3" for start in (1, 2, 3))
    with pytest.raises(InputError, match="--site-order"):
        topology_test(by_gene, partitions=genes)
    first = topology_test(by_gene, partitions=genes, site_order="partitions", seed=1)
    second = topology_test(by_position, partitions=genes, seed=1)
    for ours, theirs in zip(first.genes, second.genes, strict=True):
        assert ours.delta == pytest.approx(theirs.delta)
    assert "gene after gene" in first.notes[-1]
    assert "order of the alignment" in second.notes[-1]


def test_dau_is_left_out_by_default_among_very_many_contenders():
    values = np.random.default_rng(1).normal(-3, 0.1, (120, 200))
    result = topology_test(values, replicates=100, seed=1)
    assert "dau" not in result.trees[0]
    assert "DAU is slow" in result.notes[0]
