"""Concordance factors, beside their definitions."""

import re
from itertools import product

import numpy as np
import pytest

import cladeconf
from benchmarks import simulate
from benchmarks.simulate import newick, write_fasta
from cladeconf import InputError
from cladeconf.data.splits import TaxonSet
from cladeconf.formats.trees import read_trees
from tests.truth import world
from tests.truth.shuffling import SEEDS, Shuffle
from tests.truth.world import ARCHOSAURS, BIRDS, CROCS, DUCK, TREES, TRUE

QUICK = {"model": "JC", "seed": 1, "threads": 1}


def leaves(tree):
    return {tree} if isinstance(tree, str) else {n for child, _ in tree for n in leaves(child)}


def clades(tree):
    below = (clade for child, _ in tree for clade in clades(child))
    return [] if isinstance(tree, str) else [leaves(tree), *below]


def without(tree, gone):
    if isinstance(tree, str):
        return None if tree in gone else tree
    kept = [(own, length) for child, length in tree if (own := without(child, gone))]
    return kept[0][0] if len(kept) == 1 else kept


def quartets(tree, everyone):
    """Yield the four subtrees around each inner branch of a tree with three at its root."""
    for child, _ in tree:
        if not isinstance(child, str):
            siblings = [leaves(other) for other, _ in tree if other is not child]
            far = [*siblings, everyone - leaves(tree)][:2]
            yield sorted((leaves(own) for own, _ in child), key=min) + sorted(far, key=min)
            yield from quartets(child, everyone)


@pytest.mark.parametrize("seed", range(3))
def test_gcf_counts_the_decisive_genes(seed):
    rng = np.random.default_rng(seed)
    species = simulate.random_tree(rng, 10)
    names, genes = leaves(species), []
    for _ in range(60):
        gene = simulate.interchange(rng, simulate.interchange(rng, species))
        genes.append(without(gene, set(rng.permutation(sorted(names))[: rng.integers(7)])))
    texts = [newick(gene) + ";" for gene in genes]
    result = cladeconf.consensus(texts, onto=newick(species) + ";", measures="gcf")
    assert len(result.clades) == 7
    for a, b, c, d in quartets(species, names):
        decisive = [g for g in genes if all(own & leaves(g) for own in (a, b, c, d))]
        shares = [
            np.mean(
                [any(own in (x & leaves(g), leaves(g) - x) for own in clades(g)) for g in decisive]
            )
            for x in (a | b, a | c, a | d)
        ]
        row = result[a | b]
        assert [row.gcf, row.gdf1, row.gdf2, row.gn] == pytest.approx([*shares, len(decisive)])
    with pytest.raises(InputError, match="lack taxa serve for --onto TREE --measures gcf"):
        cladeconf.consensus(texts)


def test_gcf_beside_a_multifurcation_or_without_genes():
    genes = ["((a,b),c,d);", "((a,c),b,d);", "((a,b),d,e);", "(a,b,c);"]
    result = cladeconf.consensus(genes, onto="((a,b),c,d,(e,f));", measures="gcf", clade="a,c")
    row = result["a,b"]
    assert (row.gcf, row.gn, row.gdf1) == (2 / 3, 3, None)
    assert [result[side].caveats for side in ("e,f", "a,c")] == [["none_decisive"], ["no_branch"]]
    assert "(a,b)67" in result.tree
    assert "gCF" in result.to_html()


def test_scf_of_four_taxa_counts_the_sites():
    columns = {"AACC": 12, "ACAC": 5, "ACCA": 3, "AAAA": 50, "ACGG": 4, "AAC-": 2, "AARC": 2}
    sites = [column for column, count in columns.items() for _ in range(count)]
    sequences = {name: "".join(site[row] for site in sites) for row, name in enumerate("abcd")}
    options = {"tree": "((b,a),c,d);", "measures": "scf", **QUICK}
    [row] = cladeconf.clade_support(sequences, **options).clades
    assert [row.scf, row.sdf1, row.sdf2, row.sn] == pytest.approx([0.6, 0.25, 0.15, 20])


def test_scf_draws_a_subtrees_state_by_its_likelihood():
    true = [([([("a", 0.2), ("b", 0.3)], 0.1), ("c", 0.2)], 0.1), ("d", 0.2), ("e", 0.2)]
    sequences = simulate.evolve(np.random.default_rng(1), true, 300)
    sequences["b"] = "-" * 50 + sequences["b"][50:]
    result = cladeconf.clade_support(sequences, measures="scf", **QUICK)
    [tree], counts = read_trees(result.tree), np.zeros(3)
    stays = dict(zip(tree.taxa, np.exp(-4 / 3 * tree.lengths), strict=False))
    for a, b, c, d, e in zip(*(sequences[name] for name in "abcde"), strict=True):
        chances = np.array([float(x == a) for x in "ACGT"])
        if b != "-":
            pairs = (("a", a), ("b", b))
            chances = np.prod(
                [[stays[n] * (x == y) + (1 - stays[n]) / 4 for x in "ACGT"] for n, y in pairs],
                axis=0,
            )
        for (x, chance), (place, (first, second, third)) in product(
            zip("ACGT", chances / chances.sum(), strict=True),
            enumerate([(c, d, e), (d, c, e), (e, c, d)]),
        ):
            counts[place] += chance * (x == first != second == third)
    row = result["d,e"]
    assert [row.scf, row.sdf1, row.sdf2] == pytest.approx(counts / counts.sum(), abs=1e-4)
    assert row.sn == pytest.approx(counts.sum(), rel=1e-4)


def test_scf_is_iqtrees(shared):
    path = shared / "reference/iqtree3-laurasiatherian-scf.nwk"
    options = {"tree": path, "model": "GTR+F+G4", "measures": "scf"}
    result = cladeconf.clade_support(shared / "data/alignments/laurasiatherian.fasta", **options)
    [tree], labels = read_trees(path), re.findall(r"\)([\d.]+):", path.read_text())
    taxa = TaxonSet(tree.taxa)
    for group, label in zip(taxa.groups_below(tree)[len(taxa) : -1], labels, strict=True):
        row = result[taxa.members(group)]
        # It is the mean of 100 draws, each of which varies by at most the binomial error.
        se = np.sqrt(row.scf * (1 - row.scf) / row.sn / 100)
        assert row.scf == pytest.approx(float(label) / 100, abs=4 * se)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("method", ["ml", "nj"])
def test_a_clade_that_most_genes_lack_is_said_to_be_so(method, seed, tmp_path):
    shuffle, histories = Shuffle(seed), [TRUE, TRUE, "with_crocs", "with_birds", "with_birds"]
    (folder := tmp_path / "genes").mkdir()
    for number, history in enumerate(histories):
        rows = shuffle.alignment(world.sequences(3000 if history == TRUE else 600, history, number))
        if number == 0:
            del rows[shuffle.new[DUCK]]
        write_fasta(folder / f"{number}.fasta", rows)
    result = cladeconf.clade_support(
        folder, method=method, measures="bp,gcf", replicates=200, **QUICK
    )
    rows = shuffle.clades(result.clades)
    row = rows[ARCHOSAURS]
    assert (row.gcf, sorted([row.gdf1, row.gdf2]), row.gn) == (0.4, [0.2, 0.4], 5)
    assert row.bp > 0.95
    assert [(rows[own].gcf, rows[own].gn) for own in (BIRDS, CROCS)] == [(1, 4), (1, 5)]
    assert re.search(r"gCF is low for 1 of them: .* 0\.40\.", " ".join(result.reading()))
    result.save(tmp_path / "out", figures=False)
    again = cladeconf.consensus(tmp_path / "out/gene-trees.nwk", onto=result.tree, measures="gcf")
    assert again[row.members].gcf == 0.4


def test_refusals():
    with pytest.raises(InputError, match="gcf needs the genes"):
        cladeconf.clade_support(world.sequences(), measures="gcf")
    with pytest.raises(InputError, match="Give it with --onto"):
        cladeconf.consensus([newick(TREES[TRUE]) + ";"], measures="gcf")
    with pytest.raises(InputError, match="'scf' is not available"):
        cladeconf.cluster_support(np.eye(5), measures="scf")
