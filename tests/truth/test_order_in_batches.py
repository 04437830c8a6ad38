"""In a batch, each row follows its gene and its hypothesis through any order and any names."""

import pytest

import cladeconf
from benchmarks.simulate import write_fasta
from tests.truth import world
from tests.truth.shuffling import FITTED, SEEDS, Shuffle, Unshuffled, assert_same, assert_same_bp
from tests.truth.world import ARCHOSAURS, TREES, TRUE, TURTLE_BIRDS, TURTLE_CROCS

# The short gene's BPs differ from one hypothesis to the next.
GENES = {
    "cyt_b": world.sequences(tree="with_crocs"),
    "short": world.sequences(world.FAINT),
}
CLADES = {"with_birds": TURTLE_BIRDS, TRUE: ARCHOSAURS, "with_crocs": TURTLE_CROCS}
OPTIONS = {"replicates": 200, "seed": 1, "threads": 1}


def write_genes(folder, shuffle):
    """Each gene gets its own order of taxa and of sites."""
    return [
        write_fasta(folder / f"{gene}.fasta", shuffle.alignment(sequences))
        for gene, sequences in shuffle.mapping(GENES).items()
    ]


def of_likelihoods(folder, shuffle):
    files = [
        world.write_sitelh(folder / f"{gene}.sitelh", shuffle.mapping(world.site_likelihoods(rows)))
        for gene, rows in shuffle.mapping(GENES).items()
    ]
    return cladeconf.batch("test", files, **OPTIONS)


def of_trees(folder, shuffle):
    trees = [f"{name} {shuffle.tree(tree)}" for name, tree in shuffle.mapping(TREES).items()]
    return cladeconf.batch("test", write_genes(folder, shuffle), trees=trees, model="JC", **OPTIONS)


def write_clades(folder, shuffle):
    clades = shuffle.mapping(CLADES).items()
    lines = (f"{name}: {', '.join(shuffle.names(members))}" for name, members in clades)
    return world.write_lines(folder / "clades.txt", lines)


def of_clades(folder, shuffle):
    genes, clades = write_genes(folder, shuffle), write_clades(folder, shuffle)
    return cladeconf.batch("test", genes, clade=clades, model="JC", **OPTIONS)


def of_support(folder, shuffle):
    genes, clades = write_genes(folder, shuffle), write_clades(folder, shuffle)
    return cladeconf.batch("support", genes, method="nj", clade=clades, **OPTIONS)


def rows_of(result):
    return {(row.gene, row.hypothesis): row for row in result.genes}


@pytest.fixture(scope="module", params=[of_likelihoods, of_trees, of_clades, of_support])
def original(request, tmp_path_factory):
    return request.param, rows_of(request.param(tmp_path_factory.mktemp("genes"), Unshuffled()))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_row_follows_its_gene_and_its_hypothesis(original, seed, tmp_path):
    analysis, first = original
    second = rows_of(analysis(tmp_path, Shuffle(seed)))
    assert_same_bp(first, second)
    assert_same(first, second, "preferred")
    if analysis is not of_support:
        assert_same(first, second, "delta", FITTED)
    clear = [{k: row for k, row in rows.items() if k[0] != "short"} for rows in (first, second)]
    assert_same(*clear, "rejected")


@pytest.mark.parametrize("step", [1, -1])
def test_a_clade_of_the_tree_is_preferred_however_it_is_typed(tmp_path, step):
    tree, gene = (
        Unshuffled().tree(TREES[TRUE]),
        write_fasta(tmp_path / "a.fasta", world.sequences()),
    )
    typed = ",".join(sorted(world.BIRDS)[::step])
    result = cladeconf.batch("support", [gene], tree=tree, clade=typed, **OPTIONS)
    rows = [row for row in result.genes if set(row.members) == world.BIRDS]
    assert rows
    assert all(row.preferred for row in rows)
