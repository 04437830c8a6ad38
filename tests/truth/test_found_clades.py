"""What a user reads of clades that were found in the data, and of those that few units carry."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from Bio import Phylo
from scipy.spatial.distance import pdist

import cladeconf
from benchmarks.simulate import evolve, random_tree
from cladeconf import cluster_support
from cladeconf.builders.distance.coverage import coverage_notes
from cladeconf.caveats import Caveat
from cladeconf.formats.alignments import read_alignment
from cladeconf.present.report.methods import methods_paragraph
from cladeconf.present.scaling import closest_call, scaling_of
from tests.genes import ALIGNMENT, run
from tests.support import nj_support
from tests.truth.reading import command

CASES = Path(__file__).parent.parent / "cases"
QUICK = {"replicates": 1000, "seed": 1, "threads": 1}
FLAGS = ("--replicates", 1000, "--seed", 1, "--threads", 1)


def headings(result):
    return re.search(r"weakest first(.*)", result.to_text())[1].replace("note", "").split()


def shuffled(frame):
    return frame.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)


def test_a_found_clade_is_shown_with_si_and_a_named_one_with_au_too(tmp_path):
    out = command(tmp_path / "found", "support", ALIGNMENT, "--method", "nj", *FLAGS)
    assert re.search(r"weakest first +BP +SI +se\b", out.terminal)
    assert "in AU" not in out.prose
    assert all("SI" in row and "AU" not in row for row in out.report_table("clade").values())
    assert '["AU",' not in out.file("report.html")
    assert "Numbers: BP/SI in percent" in " ".join(label.text for label in out.figure("tree"))
    assert any(label.text.startswith("SI ") for label in out.figure("scaling"))
    assert all(row["au"] for row in out.tsv("clades"))
    for name, measure in (("tree.nwk", "bp"), ("tree-si.nwk", "si")):
        tree = Phylo.read(out.folder / name, "newick")
        result = cladeconf.load_result(out.folder)
        for node in tree.get_nonterminals()[1:]:
            value = result[[tip.name for tip in node.get_terminals()]][measure]
            assert node.confidence == pytest.approx(100 * value, abs=1)

    named = nj_support(ALIGNMENT, clade="Bird,Crocodile", **QUICK)
    assert headings(named) == ["BP", "AU", "se", "SI", "se"]
    cells = re.findall(r"(?m)^(\w+, .*?)  +([\d<>].*)", named.to_text())
    assert [len(re.findall(r"0\.\d+", own)) > 3 for _, own in cells] == [True, False, False, False]
    assert "reaches 95% for 0 of the 1 named" in " ".join(named.reading())


@pytest.mark.parametrize(
    "options",
    [
        {"measures": "bp,au,si"},
        {"scales": "narrow"},
        {"tree": "(Fish,Frog,(Mouse,(Lizard,(Turtle,(Bird,Crocodile)))));"},
    ],
)
def test_au_is_shown_when_it_is_asked_for_or_the_tree_is_given(options):
    result = nj_support(ALIGNMENT, **options, **QUICK)
    assert headings(result) == ["BP", "AU", "se", "SI", "se"]
    assert "in AU" in result.reading()[0]
    place = closest_call(result)
    assert scaling_of(result, place, result.clades[place]).reported.startswith("AU")


def test_no_label_rounds_up_to_support():
    result = nj_support(ALIGNMENT, **QUICK)
    vars(result.clades[0]).update(si=0.9496, si_status="estimate")
    vars(result.clades[1]).update(si=None, si_status="none")
    labels = re.findall(r"\)(\d+):", result.to_si_newick())
    assert ("94" in labels, len(labels)) == (True, len(result.clades) - 1)


def test_au_on_the_wrong_side_is_withheld_unless_the_cluster_is_named_or_as_in_pvclust():
    noise = CASES / "noise200x20.csv"
    result = cluster_support(noise, **QUICK)
    wrong = [row for row in result.clades if Caveat.WRONG_SIDE in row.caveats]
    assert not result.pick()
    assert wrong
    assert all(row.au is None and row.si is not None for row in wrong)
    assert cluster_support(noise, clade=[wrong[0].members], **QUICK)[wrong[0].members].au
    assert all(row.au for row in cluster_support(noise, scales="narrow", **QUICK).clades)


@pytest.mark.parametrize("name", ["noise_missing70.csv", "skewed-null.csv"])
def test_no_cluster_of_noise_is_picked(name):
    assert "in SI: none." in cluster_support(CASES / name, **QUICK).reading()[-1]


def test_a_star_has_no_supported_clade():
    reading = nj_support(CASES / "star40.fa", **QUICK).reading()[0]
    assert reading.endswith("95% is reached by 0 in BP, 0 in SI.")


def test_one_large_row_is_named_in_any_order_and_on_either_axis():
    frame = pd.read_csv(CASES / "one-row.csv", index_col=0)
    for result, words in (
        (cluster_support(frame, **QUICK), "row g0"),
        (cluster_support(shuffled(frame), **QUICK), "row g0"),
        (cluster_support(shuffled(frame).T, items="rows", **QUICK), "column g0"),
        (cluster_support(frame, distance=pdist, **QUICK | {"replicates": 200}), "row g0"),
    ):
        assert f"It rests mainly on {words}, too little" in result.to_text()
        assert all((row.si, row.au, row.carriers) == (None, None, ["g0"]) for row in result.clades)
        assert not any("--transform" in note for note in result.notes)  # It has negative values.
    assert "(Efron 1992)" in methods_paragraph(result)
    as_pvclust = cluster_support(frame, scales="narrow", **QUICK)
    assert all(row.au and "rest largely on row g0" in row.note for row in as_pvclust.clades)
    two = cluster_support(frame, **QUICK | {"threads": 2})
    assert two.clades == cluster_support(frame, **QUICK).clades


@pytest.mark.parametrize("resample", ["genes", "genes-then-sites"])
def test_under_a_gene_scheme_the_gene_is_named(tmp_path, resample):
    columns = ["AAAA"] * 120 + ["AACC"] * 20 + ["CCCC"] * 100
    sequences = dict(zip("abcd", map("".join, zip(*columns, strict=True)), strict=True))
    genes = tmp_path / "genes.txt"
    genes.write_text("".join(f"DNA, g{n} = {20 * n + 1}-{20 * n + 20}\n" for n in range(12)))
    options = {"model": "hamming", "partitions": genes, **QUICK}
    assert nj_support(sequences, **options)["a,b"].value("si").reaches(0.95)
    row = nj_support(sequences, resample=resample, **options)["a,b"]
    assert (row.si, row.carriers) == (None, ["g6"])
    assert row.note.startswith("it rests mainly on gene g6,")


def test_the_logarithm_is_offered_for_counts_and_recorded(tmp_path):
    counts = pd.read_csv(CASES / "skewed-null.csv", index_col=0)
    [note] = cluster_support(shuffled(counts), measures="bp", **QUICK).notes
    assert re.search(r"A few rows dominate.*otu9.*--transform log", note)
    table = CASES / "skewed-null.csv"
    out = command(tmp_path / "log", "cluster", table, "--transform", "log", *FLAGS, figures=False)
    result, by_hand = cladeconf.load_result(out.folder), cluster_support(np.log1p(counts), **QUICK)
    assert (result.clades, result.notes) == (by_hand.clades, [])
    assert result.settings["transform"] == "log"
    assert "after taking log(1 + x) of each value" in out.prose
    assert "after taking log(1 + x) of each value" in methods_paragraph(result)
    refused = run("cluster", CASES / "one-row.csv", "--transform", "log")
    assert refused.exit_code == 2
    assert "row g0 has the negative value -17.33 in column s2" in " ".join(refused.stderr.split())


def test_a_gene_supports_its_own_clades_by_si():
    result = cladeconf.batch("support", [ALIGNMENT], method="nj", level=0.16, **QUICK)
    assert all(row.supported == row.value("si").reaches(0.84) for row in result.genes)
    assert any(row.value("au").reaches(0.84) and not row.supported for row in result.genes)


@pytest.mark.parametrize(("spread", "is_noted"), [(0, False), (1.2, True)])
def test_missing_genes_distort_distances_only_if_their_rates_differ(spread, is_noted):
    rng = np.random.default_rng(0)
    rates = np.repeat(np.exp(np.linspace(-spread, spread, 8)), 500)
    whole = evolve(rng, random_tree(rng, 16, 0.03), len(rates), rates=rates)
    gappy = {
        name: "".join(np.where(np.repeat(rng.random(8) < 0.35, 500), "-", list(letters)))
        for name, letters in whole.items()
    }
    assert not coverage_notes(read_alignment(whole))
    for sequences in (gappy, dict(reversed(gappy.items()))):
        notes = " ".join(nj_support(sequences, measures="bp", replicates=100, seed=1).notes)
        assert bool(re.search(r"Uneven coverage distorts.*--method ml", notes)) == is_noted


def test_of_real_gappy_alignments_none_is_called_uneven(shared):
    assert coverage_notes(read_alignment(shared / "cases/supermatrix30.fa"))
    for name in ("alignments/turtle.fasta", "alignments/pythonidae.nex", "wide/rrna101.phy"):
        assert not coverage_notes(read_alignment(shared / "data" / name))
