"""A folder of genes is an alignment, and genes and taxa can be left out of it."""

import re
import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner

import cladeconf
from benchmarks import simulate
from benchmarks.simulate import newick, write_fasta
from cladeconf import InputError
from cladeconf.analyses.inputs.sequences import load_sequences
from cladeconf.analyses.inputs.settings import DataSettings
from cladeconf.cli.main import main
from cladeconf.formats.alignments import read_alignment
from cladeconf.options import MAX_BLANK_BYTES
from tests.support import nj_support
from tests.truth import world
from tests.truth.shuffling import FITTED, SEEDS, Shuffle
from tests.truth.world import DUCK, GENES, HEN, HUMAN, TAXA, TOAD, TREES, TRUE, TURTLE

QUICK = {"model": "JC", "measures": "bp,ash", "replicates": 500, "seed": 1, "threads": 1}
NAMED_TREES = [f"{name} {newick(tree)};" for name, tree in TREES.items()]
LACKING = {"rag_1": {DUCK}, "cyt_b": {HUMAN, DUCK}, "bdnf": set()}


def genes():
    return {
        gene: {name: row for name, row in rows.items() if name not in LACKING[gene]}
        for gene, rows in sorted(world.genes().items())
    }


def write_folder(folder, alignments):
    folder.mkdir()
    for gene, rows in alignments.items():
        write_fasta(folder / f"{gene}.fasta", rows)
    return folder


def filled(alignments, taxa=TAXA):
    return {
        name: "".join(rows.get(name, "-" * len(rows[HEN])) for rows in alignments.values())
        for name in taxa
    }


def by_hand(tmp_path, alignments, trees=NAMED_TREES):
    sizes = {gene: len(rows[HEN]) for gene, rows in alignments.items()}
    parts = world.write_partitions(tmp_path / "parts.txt", sizes)
    return cladeconf.topology_test(filled(alignments), trees=trees, partitions=parts, **QUICK)


def assert_same_fits(result, expected):
    lnls = [{row.name: row.lnl for row in each.trees} for each in (result, expected)]
    assert lnls[0] == pytest.approx(lnls[1], abs=FITTED)
    assert {g.name: g.n_sites for g in result.genes} == {g.name: g.n_sites for g in expected.genes}


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "genes", genes())


def test_a_folder_its_files_and_a_nexus_file_give_the_matrix(folder, tmp_path):
    (folder / "README.txt").write_text("Three genes.\n")
    (folder / "bdnf.fasta.treefile").write_text(newick(TREES[TRUE]) + ";")
    charsets = "".join(f"charset {gene} = genes/{gene}.fasta: *;\n" for gene in GENES)
    (tmp_path / "linked.nex").write_text(f"#nexus\nbegin sets;\n{charsets}end;\n")
    expected = by_hand(tmp_path, genes())
    for source in (folder, sorted(folder.glob("*.fasta"))[::-1], tmp_path / "linked.nex"):
        result = cladeconf.topology_test(source, trees=NAMED_TREES, **QUICK)
        assert_same_fits(result, expected)
        assert result.ranked_trees[0].name == TRUE
        assert {row.name: row.best for row in result.genes}["cyt_b"] == "with_crocs"
        assert result.input["coverage"] == 21 / 24
        assert f"the fewest genes are {DUCK} (1), {HUMAN} (2)." in " ".join(result.notes)
    assert "no alignments: README.txt, bdnf.fasta.treefile" in " ".join(nj_support(folder).notes)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_gene_may_have_its_own_order(seed, folder, tmp_path):
    shuffle = Shuffle(seed)
    shuffled = {
        gene: {
            name: row
            for name, row in shuffle.alignment(rows).items()
            if shuffle.old[name] not in LACKING[gene]
        }
        for gene, rows in world.genes().items()
    }
    trees = [f"{name} {shuffle.tree(tree)}" for name, tree in shuffle.mapping(TREES).items()]
    files = shuffle.order(write_folder(tmp_path / "shuffled", shuffled).iterdir())
    result = cladeconf.topology_test(files, trees=trees, **QUICK)
    assert_same_fits(result, cladeconf.topology_test(folder, trees=NAMED_TREES, **QUICK))


def test_a_nexus_file_gives_ranges_and_models(folder):
    (folder / "sets.nex").write_text(
        "#nexus\nbegin sets;\ncharset third = bdnf.fasta: 3-.\\3;\n"
        "charset rag = 'rag_1.fasta':DNA, 1-300;\ncharpartition p = K80:third, F81+F:rag;\nend;\n"
    )
    result = cladeconf.topology_test(
        folder / "sets.nex", trees=NAMED_TREES, **QUICK | {"model": None}
    )
    assert [(row.name, row.n_sites) for row in result.genes] == [("third", 466), ("rag", 300)]
    assert result.settings["model"] == "K80, F81+F"


def test_spellings(tmp_path):
    alignments = genes()
    alignments["rag_1"]["gallus gallus"] = alignments["rag_1"].pop(HEN)
    alignments["cyt_b"]["Emys_trinacis"] = alignments["cyt_b"].pop(TURTLE)
    result = nj_support(write_folder(tmp_path / "genes", alignments), measures="bp", replicates=100)
    assert result.input["genes_of_taxon"][HEN] == 3
    assert result.input["n_items"] == len(TAXA) + 1
    assert f"one taxon each: {HEN} and gallus gallus." in " ".join(result.notes)
    assert f"two taxa each: Emys_trinacis and {TURTLE}." in " ".join(result.notes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows | {HEN: rows[HEN][1:]}, rf"bdnf.fasta: sequence '{HEN}' has 1399 sites"),
        (lambda rows: rows | {HEN: "MEFILPQ" * 200}, rf"bdnf.fasta: sequence '{HEN}' has 'E'"),
        (lambda rows: {f"{n}|X1": row for n, row in rows.items()}, "no taxon is shared with"),
        (lambda rows: {}, "bdnf.fasta: the file is empty"),
    ],
)
def test_a_bad_gene_is_named(change, message, tmp_path):
    alignments = genes() | {"bdnf": change(genes()["bdnf"])}
    with pytest.raises(InputError, match=message):
        cladeconf.select_model(write_folder(tmp_path / "genes", alignments))


def test_the_option_that_a_note_prints_leaves_those_genes_out(tmp_path):
    alignments = {f"g{n}": world.sequences(150, seed=n) for n in range(8)}
    alignments["odd one"] = world.sequences(3000, "with_crocs")
    trees = world.write_trees(tmp_path / "trees.nwk")
    command = ["test", str(write_folder(tmp_path / "genes", alignments)), "--trees", str(trees)]
    command += ["--model", "JC", "--measures", "bp,ash", "--seed", "1"]
    said = " ".join(CliRunner().invoke(main, command).output.split())
    assert re.search(r"best (tree )?is tree with_crocs", said)
    [option] = set(re.findall(r"--exclude-genes '([^']+)'", said))
    assert option == "odd one"
    said = " ".join(CliRunner().invoke(main, [*command, "--exclude-genes", option]).output.split())
    assert re.search(rf"best (tree )?is tree {TRUE}", said)
    assert "Left out 1 gene: odd one." in said


def test_leaving_out_is_as_if_it_had_not_been_there(folder, tmp_path):
    listed = world.write_lines(
        tmp_path / "out.txt", ["# Too long a branch", "", TOAD.replace("_", " ")]
    )
    options = {"exclude_genes": "bdnf", "exclude_taxa": listed}
    result = cladeconf.topology_test(folder, trees=NAMED_TREES, **options, **QUICK)
    # The duck has no other gene.
    assert result.input["excluded_taxa"] == [TOAD, DUCK]
    left = {gene: rows for gene, rows in genes().items() if gene != "bdnf"}
    matrix = filled(left, [name for name in TAXA if name not in (TOAD, DUCK)])
    parts = world.write_partitions(tmp_path / "parts.txt", {"cyt_b": 400, "rag_1": 600})
    pruned = [f"{row.name} {row.topology}" for row in result.trees]
    assert_same_fits(
        result, cladeconf.topology_test(matrix, trees=pruned, partitions=parts, **QUICK)
    )
    grouped = cladeconf.topology_test(folder, groups=world.GROUPS, exclude_taxa=TURTLE, **QUICK)
    assert len(grouped.trees) == 3
    assert "(crocs, birds)" in grouped.ranked_trees[0].arrangement


def test_genes_are_left_out_of_site_likelihoods(tmp_path):
    alignments = world.genes()
    values = world.site_likelihoods(world.joined(alignments.values()))
    parts = world.write_partitions(tmp_path / "parts.txt", {g: n for g, (n, _) in GENES.items()})
    options = {"partitions": parts, "measures": "bp", "replicates": 100}
    result = cladeconf.topology_test(values, exclude_genes=["rag_1", "bdnf"], **options)
    alone = world.site_likelihoods(alignments["cyt_b"])
    assert {row.name: row.lnl for row in result.trees} == pytest.approx(
        {name: row.sum() for name, row in alone.items()}
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude_genes": "rag1"}, "exclude-genes: there is no 'rag1'. The names include rag_1"),
        ({"exclude_taxa": "Gallus"}, "exclude-taxa: there is no 'Gallus'"),
        ({"exclude_genes": "rag_1,cyt_b,bdnf"}, "names every gene"),
        ({"exclude_taxa": TOAD, "outgroup": TOAD}, "outgroup: all its taxa have been left out"),
    ],
)
def test_refusals(folder, options, message):
    with pytest.raises(InputError, match=message):
        nj_support(folder, **options)


@pytest.mark.parametrize("other", ["dna", "protein", "discrete"])
def test_the_saved_matrix_gives_the_same_result(other, folder, tmp_path):
    letters = {"dna": "ACGT", "protein": "EFILPQ", "discrete": "12"}[other]
    extra = simulate.evolve(np.random.default_rng(1), TREES[TRUE], 200, letters)
    extra[HEN] = {"dna": "RN", "protein": "BX", "discrete": "??"}[other] + extra[HEN][2:]
    write_fasta(folder / "extra.fasta", extra)
    options = {"trees": NAMED_TREES, **QUICK}
    result = cladeconf.topology_test(folder, exclude_genes="cyt_b", save_alignment=True, **options)
    result.save(tmp_path / "out", figures=False)
    [matrix] = (tmp_path / "out").glob("alignment.*")
    assert read_alignment(matrix).n_sites == 2200
    parts = tmp_path / "out/partitions.nex"
    assert_same_fits(cladeconf.topology_test(matrix, partitions=parts, **options), result)


def test_a_checkpoint_knows_the_genes_by_their_content(folder, tmp_path):
    options = {"measures": "bp", "replicates": 100, "seed": 1, "checkpoint": tmp_path / "saved"}
    nj_support(folder, **options)
    write_fasta(folder / "bdnf.fasta", world.sequences(1400, "with_birds"))
    with pytest.raises(InputError, match="genes"):
        nj_support(folder, **options)


def test_memory_is_in_proportion_to_the_matrix(tmp_path):
    rng = np.random.default_rng(1)
    tree = simulate.random_tree(rng, 50, 0.1)
    folder = write_folder(
        tmp_path / "genes", {n: simulate.evolve(rng, tree, 500) for n in range(60)}
    )
    tracemalloc.start()
    data = load_sequences(folder, DataSettings(), model_by_gene=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.alignment.n_sites == 30_000
    # The reader reserves a chunk, of which it touches only what a file fills.
    assert peak < MAX_BLANK_BYTES + 10 * 50 * 30_000
