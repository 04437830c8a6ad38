"""`clade_support` by parsimony, on made-up and on real data."""

import math

import numpy as np
import pytest

from benchmarks import simulate
from cladeconf import InputError, clade_support
from cladeconf.builders.parsimony import NO_INFORMATION, ParsimonyTrees
from cladeconf.data.splits import TaxonSet
from cladeconf.execution.runner import Runner
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.trees import read_trees
from cladeconf.parsimony.steps import tree_length
from tests.support import binomial_se, read_tsv

QUICK = {"method": "parsimony", "measures": "bp", "replicates": 2000, "seed": 1, "threads": 1}


def of_columns(columns):
    return dict(zip("abcde", map("".join, zip(*columns, strict=True)), strict=False))


def nexus(folder, form, rows):
    path = folder / "matrix.nex"
    matrix = "\n".join(f"{name} {row}" for name, row in zip("abcde", rows, strict=False))
    path.write_text(
        f"#NEXUS\nbegin data; dimensions ntax={len(rows)} nchar=4; format {form};\n"
        f"matrix\n{matrix}\n; end;\n"
    )
    return path


def test_a_quartet_has_the_multinomial_bp_and_the_indices():
    columns = ["AACC"] * 4 + ["ACAC"] * 2 + ["AAAT"] * 3 + ["GGGG"] * 41
    result = clade_support(of_columns(columns), clade="a,c", **QUICK | {"replicates": 20_000})
    ab, ac, _ = np.random.default_rng(1).multinomial(50, np.array([4, 2, 44]) / 50, 10**6).T
    for clade, own, rival in (("a,b", ab, ac), ("a,c", ac, ab)):
        exact = np.mean(own > rival) + np.mean((own == rival) & (own > 0)) / 2
        assert result[clade].bp == pytest.approx(exact, abs=4 * result[clade].bp_se)
    assert (result.score, result["a,b"].length) == (11, 4 / 50)
    assert result.details == {"consistency_index": 9 / 11, "retention_index": (15 - 11) / (15 - 9)}


def test_measures_on_real_weights_agree_on_a_flat_boundary():
    columns = ["AACC"] * 115 + ["ACAC"] * 90 + ["GGGG"] * 200
    measures = ["bp", "bayes", "au", "efron"]
    row = clade_support(of_columns(columns), **QUICK | {"measures": measures, "replicates": 5000})[
        "a,b"
    ]
    for measure in measures:
        # The sign test's mid-p value, which the measures share to about 0.002.
        assert row[measure] == pytest.approx(0.9595, abs=4 * row[f"{measure}_se"] + 0.002)


@pytest.mark.parametrize("columns", [["AAAAA"], ["CAAAA", "ACGTA", "AARRG", "AA--C"]])
def test_no_informative_site_gives_a_star_and_says_why(columns):
    result = clade_support(of_columns(columns * 5), clade="a,b", **QUICK | {"measures": "bp,au"})
    assert NO_INFORMATION in result.notes
    assert [(row.in_tree, row.count, row.au) for row in result.clades] == [(False, 0, None)]
    assert "retention_index" not in result.details


def test_ambiguity_codes_alone_can_be_informative():
    result = clade_support(of_columns(["RRYY"] * 3 + ["ACGT"]), **QUICK)
    assert (result.score, result["a,b"].length) == (6, 3 / 4)


def test_equally_short_trees_give_their_strict_consensus():
    result = clade_support(of_columns(["AACCC", "ACACC", "AAACC"] * 4), clade="a,b", **QUICK)
    assert [row.members for row in result.clades if row.in_tree] == [["d", "e"]]
    assert any("At least 2 trees have the length of 16" in note for note in result.notes)
    assert result["a,b"].bp == pytest.approx(0.5, abs=4 * binomial_se(0.5, 2000))


def test_a_polymorphic_cell_takes_the_state_that_suits_the_tree(tmp_path):
    rows = ["0000", "0{01}(02)0", "11{12}{01}", "1111"]
    result = clade_support(nexus(tmp_path, 'datatype=standard symbols="012"', rows), **QUICK)
    assert (result.score, result["a,b"].length) == (4, 2 / 4)


def test_a_mixed_matrix_is_the_sum_of_its_parts(tmp_path):
    rows = ["00AR", "00AA", "1{01}CY", "12CT", "?2-T"]
    result = clade_support(nexus(tmp_path, "datatype=mixed(standard:1-2,dna:3-4)", rows), **QUICK)
    assert result.score == 1 + 1 + 1 + 1
    assert (result["a,b"].length, result["d,e"].length) == (3 / 4, 1 / 4)


def test_order_and_threads_make_no_support():
    rng = np.random.default_rng(3)
    sequences = simulate.evolve(rng, simulate.random_tree(rng, 12, 0.03), 100)
    one = clade_support(sequences, **QUICK)
    assert one.to_json() == clade_support(sequences, **QUICK | {"threads": 2}).to_json()
    other = clade_support(dict(reversed(sequences.items())), **QUICK)
    assert len(one.clades) == len(other.clades) > 3
    for row in one.clades:
        assert other[row.members].bp == pytest.approx(row.bp, abs=4 * math.sqrt(2) * row.bp_se)


def test_100000_sites_give_the_true_tree():
    rng = np.random.default_rng(1)
    shape = "a"
    for name in "bcdefghijkl":
        shape = [(shape, 0.02), (name, 0.1)]
    alignment = read_alignment(sequences := simulate.evolve(rng, shape, 100_000))
    result = clade_support(sequences, **QUICK | {"replicates": 100})
    [true], taxa = read_trees(simulate.newick(shape) + ";"), TaxonSet(alignment.taxa)
    assert set(taxa.splits(read_trees(result.tree)[0])) == set(taxa.splits(true))
    assert result.score == tree_length(alignment, true)
    assert all(row.count == 100 for row in result.clades)


def test_a_model_is_refused():
    with pytest.raises(InputError, match="parsimony has none"):
        clade_support(of_columns(["AACC"] * 9), model="JC", **QUICK)


def test_lengths_match_phangorn(shared):
    for row in read_tsv(shared / "reference/phangorn-parsimony-scores.tsv"):
        alignment = read_alignment(shared / f"data/alignments/{row['dataset']}.fasta")
        [tree] = read_trees(shared / "reference" / row["tree"])
        assert tree_length(alignment, tree) == int(row["fitch_score"])


@pytest.mark.parametrize(
    ("name", "best", "n_seeds"), [("woodmouse", 68, 10), ("laurasiatherian", 9713, 1)]
)
def test_the_search_finds_the_best_known_length(shared, name, best, n_seeds):
    builder = ParsimonyTrees(read_alignment(shared / f"data/alignments/{name}.fasta"))
    assert {builder.estimate(Runner(seed)).score for seed in range(n_seeds)} == {best}


@pytest.mark.parametrize("name", ["mites.nex", "globins45.sto"])
def test_awkward_alignments_run(shared, name):
    path = shared / "data/alignments" / name
    result = clade_support(path, **QUICK | {"replicates": 100})
    # Contracting branches never shortens a tree.
    assert result.score <= tree_length(read_alignment(path), read_trees(result.tree)[0])
    assert max(row.count for row in result.clades) > 50
