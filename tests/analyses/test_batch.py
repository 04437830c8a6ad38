"""Many genes in one table."""

import gzip
import json
from collections import Counter

import dendropy
import numpy as np
import pytest
from scipy import stats

import cladeconf
from benchmarks import simulate
from cladeconf.analyses.batch.hypotheses import pruned_splits
from cladeconf.analyses.test.run import run_test
from cladeconf.data.splits import TaxonSet
from cladeconf.formats.sitelh.writing import format_site_likelihoods
from cladeconf.formats.trees import read_trees
from tests.genes import ALIGNMENT, run, write_alignment, write_likelihoods
from tests.present.legibility import faults
from tests.support import nj_support, read_tsv

QUICK = {"replicates": 500, "seed": 1, "threads": 1}
AMNIOTES = "(Fish,Frog,(Mouse,(Lizard,{})));"
TREES = [
    "archosaurs " + AMNIOTES.format("(Turtle,(Bird,Crocodile))"),
    "with_birds " + AMNIOTES.format("(Crocodile,(Bird,Turtle))"),
    "outside (Fish,Frog,(Mouse,(Turtle,(Lizard,(Bird,Crocodile)))));",
]


def by_gene(result):
    return {(row.gene, row.hypothesis): row for row in result.genes}


@pytest.fixture
def alignments(tmp_path):
    folder = tmp_path / "genes"
    folder.mkdir()
    write_alignment(folder / "whole.fa")
    write_alignment(folder / "no_bird.fa", without=["Bird"])
    write_alignment(folder / "gaps_for_bird.fa", empty=["Bird"])
    write_alignment(folder / "no_turtle.fa", without=["Turtle"])
    write_alignment(folder / "three.fa", without=["Fish", "Frog", "Mouse", "Lizard"])
    return folder


def test_a_gene_gets_what_it_would_alone_in_any_place_and_on_any_workers(tmp_path):
    files = write_likelihoods(tmp_path, 40)
    whole = cladeconf.batch("test", tmp_path, **QUICK)
    on_processes = cladeconf.batch("test", files[::-1], **QUICK | {"threads": 2})
    assert by_gene(on_processes) == by_gene(whole)
    on_threads = by_gene(cladeconf.batch("test", files[7:2:-1], **QUICK | {"threads": 2}))
    for row in cladeconf.topology_test(
        files[5], measures=whole.settings["measures"], **QUICK
    ).trees:
        for rows in (by_gene(whole), on_threads):
            assert all(rows["g005", row.name][f] == row[f] for f in ("lnl", "au", "au_se", "ash"))

    frame = whole.to_frame()
    for summary, (_, rows) in zip(whole.summary, frame.groupby("hypothesis"), strict=True):
        assert (summary.tested, summary.preferred) == (40, sum(rows.delta == 0))
        assert summary.rejected == sum(rows.ash < 0.05)
        assert summary.rejected_fdr == sum(rows.ash_q < 0.05)
        assert summary.supported == sum(rows.ash_support >= 0.95)
        expected = stats.false_discovery_control(rows.au.where(rows.au_status != "lower", 1))
        shown = rows.au_q.where(rows.au_q_status != "lower", 1)
        assert list(shown) == pytest.approx(expected)
    assert whole.summary[2].rejected_fdr > 0


def test_a_withheld_rejection_is_no_discovery_but_counts_as_a_test(tmp_path):
    sites = np.random.default_rng(0).normal(-3, 0.1, size=(2, 100))
    genes = {
        "clear": [sites[0], sites[1] - 0.2],
        "offset": [sites[0], sites[0] - 0.005],
        "tied": [sites[0], sites[0]],
    }
    for name, values in genes.items():
        (tmp_path / name).write_text(format_site_likelihoods(np.array(values)))
    result = cladeconf.batch("test", tmp_path, **QUICK)
    clear, offset, tied = result.genes[1::2]
    assert (offset.au < 0.05, offset.rejected, offset.au_q, tied.au_q) == (True, False, 1, 1)
    assert (clear.au_q, clear.au_q_status) == (pytest.approx(3 * clear.au), "upper")
    assert (result.summary[1].tied, result.summary[1].rejected_fdr) == (1, 1)


def test_pruning_agrees_with_dendropy():
    rng = np.random.default_rng(0)
    for size in range(4, 12):
        text = simulate.newick(simulate.random_tree(rng, 12, 0.1)) + ";"
        (tree,) = read_trees(text)
        taxa = TaxonSet(rng.permutation(tree.taxa)[:size].tolist())
        oracle = dendropy.Tree.get(data=text, schema="newick", preserve_underscores=True)
        oracle.retain_taxa_with_labels(taxa.names)
        (expected,) = read_trees(oracle.as_string("newick", suppress_rooting=True))
        assert pruned_splits(tree, taxa) == set(taxa.splits(expected))


def test_trees_are_pruned_and_those_that_become_one_tie(alignments):
    result = cladeconf.batch("test", alignments, trees=TREES, model="JC", **QUICK)
    rows = by_gene(result)
    first, second = rows["no_bird", "archosaurs"], rows["no_bird", "with_birds"]
    assert (first.tied_with, first.au, first.preferred) == (["with_birds"], second.au, False)
    alone = cladeconf.topology_test(
        alignments / "no_bird.fa",
        trees=[tree.replace("(Bird,Crocodile)", "Crocodile") for tree in TREES[::2]],
        model="JC",
        **QUICK,
    )
    assert (first.lnl, first.au) == (alone.trees[0].lnl, alone.trees[0].au)
    gapped = rows["gaps_for_bird", "archosaurs"]
    assert (gapped.au, gapped.n_taxa, "Bird" in gapped.gene_note) == (first.au, 6, True)
    for gene, why in (("no_turtle", "the same"), ("three", "fewer than four")):
        row = rows[gene, "outside"]
        assert (row.status, row.au, row.au_q, len(row.tied_with)) == ("untestable", None, None, 2)
        assert why in row.note
    assert [(row.tested, row.untestable) for row in result.summary] == [(3, 2)] * 3
    assert not result.failed


def test_conflicting_clades_are_each_tested_and_a_misspelling_is_reported(alignments, tmp_path):
    (clades := tmp_path / "clades").write_text("arch: Bird Crocodile\nother: Bird, Turtle, Dodo\n")
    files = [alignments / "whole.fa", alignments / "no_turtle.fa"]
    result = cladeconf.batch("test", files, clade=clades, model="JC", measures="au", **QUICK)
    alone = cladeconf.topology_test(
        ALIGNMENT, clade="Bird,Turtle", model="JC", measures="au", **QUICK
    )
    rows = by_gene(result)
    assert rows["whole", "other"].au == alone.clades[0].au
    assert [row.preferred for row in result.genes] == [True, False, True, None]
    assert rows["no_turtle", "other"].status == "untestable"
    assert result.notes == ["No gene has Dodo. Check the spelling."]


def test_support_of_shared_clades(alignments):
    result = cladeconf.batch(
        "support", alignments, method="nj", tree=TREES[0], outgroup="Fish", **QUICK
    )
    alone = nj_support(ALIGNMENT, tree=TREES[0], outgroup="Fish", **QUICK)
    whole = {frozenset(row.members): row.bp for row in result.genes if row.gene == "whole"}
    assert whole == {frozenset(row.members): row.bp for row in alone.clades}
    statuses = Counter((row.gene, row.status) for row in result.genes)
    assert (statuses["three", "untestable"], statuses["no_bird", "untestable"]) == (4, 1)
    rows = by_gene(result)
    assert rows["no_turtle", "Bird,Crocodile"].tied_with == ["Turtle,Bird,Crocodile"]


def test_each_genes_own_clades_get_no_q_values(alignments, tmp_path):
    result = cladeconf.batch("support", alignments, method="nj", **QUICK)
    assert {row.au_q for row in result.genes} == {None}
    assert by_gene(result)["three", None].status == "untestable"
    result.save(tmp_path / "out", figures=False)
    trees = (tmp_path / "out/gene-trees.nwk").read_text().split()
    assert (len(trees), trees[-1]) == (4, nj_support(ALIGNMENT, **QUICK).tree)


def test_a_manifest_gives_genes_their_own_trees_and_models(alignments):
    (alignments / "own.nwk").write_text("\n".join(TREES[:2]))
    (alignments / "packed.gz").write_bytes(gzip.compress(ALIGNMENT.read_bytes()))
    (manifest := alignments / "genes.csv").write_text(
        "Gene;File;Trees;Model;Length\r\nown;whole.fa;own.nwk;HKY;800\r\n;packed.gz;;;800\r\n"
    )
    result = cladeconf.batch("test", manifest, trees=TREES, model="JC", **QUICK)
    assert [row.gene for row in result.genes] == ["own"] * 2 + ["packed"] * 3
    for row, trees, model in ((result.genes[0], TREES[:2], "HKY"), (result.genes[2], TREES, "JC")):
        alone = cladeconf.topology_test(ALIGNMENT, trees=trees, model=model, measures="pp")
        assert row.lnl == alone.trees[0].lnl
    assert "not used: Length" in result.notes[0]


def test_a_taxon_that_the_trees_lack_is_an_error(tmp_path):
    (tmp_path / "a.fa").write_text(ALIGNMENT.read_text().replace("Bird", "Brid"))
    result = cladeconf.batch("test", tmp_path, trees=TREES, **QUICK)
    assert "has Brid, which the trees lack" in result.failed[0].error
    assert "1 of 1 gene failed" in " ".join(result.to_text().split())
    assert not faults(result.plot())


def test_bad_genes_become_rows_and_only_they_are_run_again(tmp_path, monkeypatch):
    files = write_likelihoods(tmp_path / "genes", 4)
    good, out = files[1].read_text(), tmp_path / "out"
    files[1].write_text(good[:200])
    command = ("batch", "test", *files, tmp_path / "late.sitelh", "--out", out, "--replicates", 500)
    first = run(*command)
    assert (first.exit_code, "2 of 5 genes failed" in " ".join(first.stdout.split())) == (3, True)
    errors = [row["error"] for row in read_tsv(out / "genes.tsv") if row["status"] == "error"]
    assert errors[0].startswith(f"{files[1]}: line 2")
    assert "No such file" in errors[1]
    saved = cladeconf.load_result(out)
    assert (saved.to_text() + "\n", len(saved.genes)) == (first.stdout, 3 * 3 + 2)
    assert f">{saved.summary[2].hypothesis}</button>" in (out / "report.html").read_text()
    assert not faults(saved.plot())

    for file in (files[1], tmp_path / "late.sitelh"):
        file.write_text(good)
    assert run(*command).exit_code == 2
    tested = []
    monkeypatch.setattr("cladeconf.present.report.bundle.report_files", lambda result: {})
    monkeypatch.setattr(
        "cladeconf.analyses.batch.gene.run_test",
        lambda file, *rest: tested.append(file) or run_test(file, *rest),
    )
    second = run(*command, "--force", "--format", "json")
    assert (second.exit_code, len(tested)) == (0, 2)
    assert json.loads(second.stdout) == json.loads((out / "result.json").read_text())
    assert not (out / "checkpoint.cladeconf").exists()


def test_a_table_on_disk_is_written_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("cladeconf.results.row_file.BYTES_IN_MEMORY", 2000)
    result = cladeconf.batch("test", write_likelihoods(tmp_path, 5), **QUICK)
    result.save(tmp_path / "out", figures=False)
    assert [float(row["au"]) for row in read_tsv(tmp_path / "out/genes.tsv")] == list(
        result.to_frame().au
    )
    assert json.loads(result.to_json()) == result.to_dict()
    assert cladeconf.load_result(tmp_path / "out") == result


@pytest.mark.parametrize(
    ("analysis", "files", "options", "message"),
    [
        ("test", [], {}, "either the genes' files"),
        ("test", [ALIGNMENT, ALIGNMENT], {}, "given twice"),
        ("test", [np.zeros(3)], {}, "takes paths"),
        ("test", ALIGNMENT, {"measures": "tbe"}, "measures"),
        ("test", ALIGNMENT, {"method": "nj"}, "batch support only"),
        ("test", ALIGNMENT, {"clade": "missing.txt"}, "neither a file"),
        ("test", ALIGNMENT, {"clade": "A,B", "trees": TREES}, "just one of"),
        ("support", ALIGNMENT, {"method": "nj", "bootstrap": "full"}, "only --method ml"),
        ("cluster", ALIGNMENT, {}, "analysis"),
    ],
)
def test_bad_options_stop_the_batch_before_any_gene(analysis, files, options, message):
    with pytest.raises(cladeconf.InputError, match=message):
        cladeconf.batch(analysis, files, **options)
