"""Inputs on which a plausible wrong answer is easy to give, each with the right one."""

import json
import math
import shutil
from pathlib import Path

import dendropy
import numpy as np
import pytest
from Bio import Phylo

import cladeconf
from benchmarks import simulate
from cladeconf import InputError, topology_test
from tests.genes import ALIGNMENT, EXAMPLES, SITELH, Stopped, run, stop_after
from tests.support import nj_support

CASES = Path(__file__).parent / "cases"
QUICK = {"measures": "bp,au", "replicates": 1000, "seed": 1}
# Separate fits of the same trees, by IQ-TREE and here, give a gene leads that differ by less.
FIT_NOISE = 1.0


def words(*arguments):
    """Return what a command prints, on one line."""
    return " ".join(run(*arguments, "--seed", 1).output.split())


def leads(result):
    return {gene.name: gene.delta[1] - gene.delta[0] for gene in result.genes}


def sides(newick):
    """Return both sides of each of a tree's splits."""
    tree = dendropy.Tree.get(data=newick, schema="newick", preserve_underscores=True)
    below = [frozenset(leaf.taxon.label for leaf in node.leaf_iter()) for node in tree]
    return {*below, *(below[0] - side for side in below)}


def test_each_arrangement_is_labelled_as_its_tree():
    result = topology_test(CASES / "groups.fasta", groups=CASES / "group-order.txt", **QUICK)
    assert len({row.arrangement for row in result.trees}) == 15
    for row in result.trees:
        fitted = {frozenset(name[:-1] + "s" for name in side) for side in sides(row.topology)}
        assert sides(row.arrangement + ";") <= fitted
    [kept] = (row for row in result.trees if not row.rejected)
    assert kept.arrangement == "(((ants, bees), (cows, dogs)), eels)"


def test_one_misspelled_tree_is_named_and_not_paired_by_position():
    outcome = run("test", SITELH, "--trees", CASES / "rev_named_typo.nwk")
    assert outcome.exit_code == 2
    assert "only the trees have Tree3b, and only the likelihoods Tree3." in outcome.output


@pytest.mark.parametrize("spelling", ["Tree", "tree_0", "TREE"])
def test_trees_are_paired_by_name(spelling):
    text = (CASES / "rev_named_typo.nwk").read_text().replace("3b", "3").replace("Tree", spelling)
    result = topology_test(SITELH, trees=text, **QUICK)
    assert result.clades == topology_test(SITELH, trees=EXAMPLES / "simulated.nwk", **QUICK).clades
    assert "paired by name" in result.notes[0]


def test_other_names_are_paired_by_position_and_numbers_may_not_contradict_it():
    trees = (EXAMPLES / "simulated.nwk").read_text().split()
    named = [f"H{6 - place} {tree}" for place, tree in enumerate(trees)]
    assert "by position: Tree1 with H6" in topology_test(SITELH, trees=named, **QUICK).notes[0]
    values = -np.random.default_rng(1).random((6, 50))
    with pytest.raises(InputError, match="by position or by number"):
        topology_test(values, trees=[f"'{tree[1]}' {tree[3:]}" for tree in named])


def test_an_order_of_sites_that_nothing_settles_is_refused():
    files = {"data": CASES / "order.sitelh", "partitions": CASES / "order.nex"}
    with pytest.raises(InputError, match="--site-order"):
        topology_test(**files)
    result = topology_test(**files, site_order="partitions", **QUICK)
    right = {"cox1": 275.6, "atp6": -175.6, "nad2": 171.4}
    assert leads(result) == pytest.approx(right, abs=FIT_NOISE)
    assert "gene after gene" in result.notes[-1]


@pytest.mark.parametrize("suffix", ["best_scheme.nex", "best_model.nex"])
def test_the_scheme_of_a_merged_run_gives_the_order(suffix, tmp_path):
    data, genes = (
        shutil.copyfile(CASES / "merged.sitelh", tmp_path / "x.sitelh"),
        CASES / "merged.nex",
    )
    with pytest.raises(InputError, match="MERGE"):
        topology_test(data, partitions=genes)
    shutil.copyfile(CASES / "merged.best_scheme.nex", tmp_path / f"x.{suffix}")
    result = topology_test(data, partitions=genes, **QUICK)
    assert [gene.name for gene in result.genes if gene.best == "Tree2"] == ["g3"]
    assert leads(result)["g3"] == pytest.approx(-39.0, abs=0.05)
    assert f"in the order of {tmp_path}/x.{suffix}" in result.notes[-1]

    (tmp_path / "genes.csv").write_text(f"file,partitions\nx.sitelh,{genes}\n")
    row = cladeconf.batch("test", manifest=tmp_path / "genes.csv", **QUICK).genes[0]
    assert row.gene_note == " ".join(result.notes)

    (tmp_path / "finer").write_text("DNA, a = 1-150\nDNA, b = 151-1200\n")
    with pytest.raises(InputError, match="shuffled the sites"):
        topology_test(data, partitions=tmp_path / "finer")


def test_ranges_are_listed_as_the_scheme_writes_them(tmp_path):
    values = -np.random.default_rng(1).random((2, 90)).round(4)
    listed = values[:, np.r_[60:90, 0:30, 31:60:2, 30:60:2]]
    rows = (f"Tree{n} " + " ".join(map(str, row)) for n, row in enumerate(listed, start=1))
    (tmp_path / "x.sitelh").write_text("\n".join(["2 90", *rows]))
    scheme = "#nexus\nbegin sets;\ncharset a = 61-90 1-30;\ncharset b = 32-60\\2 31-60\\2;\nend;\n"
    (tmp_path / "x.best_model.nex").write_text(scheme)
    (tmp_path / "genes").write_text("DNA, p = 1-20\nDNA, q = 21-45\nDNA, r = 46-90\n")
    found, right = (
        topology_test(data, partitions=tmp_path / "genes", **QUICK)
        for data in (tmp_path / "x.sitelh", values)
    )
    assert leads(found) == pytest.approx(leads(right))


def test_dots_in_phylip_are_checked_as_in_fasta():
    options = {"trees": EXAMPLES / "simulated.nwk", "model": "JC", **QUICK}
    phylip, fasta = (topology_test(CASES / f"dots.{end}", **options) for end in ("phy", "fa"))
    assert phylip.trees == fasta.trees
    assert phylip.trees[0].lnl == phylip.score == pytest.approx(-4661.867, abs=0.005)


def test_a_multifurcating_tree_is_tested_by_its_best_resolution():
    alignment, trees = CASES / "six.fasta", (CASES / "constraint.nwk").read_text().split()
    trees += ["((Alpha,Gamma),Beta,Delta,Epsilon,Zeta);"]
    true, best, false = topology_test(alignment, trees=trees, **QUICK).trees
    assert (true.tied_with, true.rejected, false.rejected) == (["2"], False, True)
    assert sides(true.topology) == sides(best.topology)
    assert sides(false.constraint) == sides(trees[2]) < sides(false.topology)
    assert topology_test(alignment, trees=trees, polytomies="hard", **QUICK).trees[0].rejected

    printed = words("test", alignment, "--trees", CASES / "constraint.nwk")
    assert "resolution of tree 1, which was tested: (Alpha, Beta, ((Gamma, Delta), (Eps" in printed
    for polytomies, rejected in ((None, False), ("hard", True)):
        genes = cladeconf.batch(
            "test", alignment, trees=trees, polytomies=polytomies, **QUICK
        ).genes
        assert genes[0].rejected == rejected


def test_the_turtle_constraint_is_resolved_to_the_best_tree(shared):
    trees = shared / "cases/turtle-polytomy.nwk"
    result = topology_test(shared / "data/alignments/turtle.fasta", trees=trees, **QUICK)
    assert result.trees[1].delta == 0
    assert result.confidence_set == ["1", "2"]


def test_rival_clades_each_get_the_result_that_they_get_alone():
    clades = ["Turtle,Bird", "Bird,Crocodile", "Turtle,Crocodile", "Bird,Mouse"]
    together = topology_test(ALIGNMENT, clade=clades, model="JC", **QUICK).clades
    for clade, listed in zip(clades, together, strict=True):
        [alone] = topology_test(ALIGNMENT, clade=clade, model="JC", **QUICK).clades
        assert sorted(listed.members) == sorted(clade.split(","))
        assert listed.delta == pytest.approx(alone.delta, abs=0.01)
        assert listed.bp == pytest.approx(alone.bp, abs=4 * math.hypot(listed.bp_se, alone.bp_se))


@pytest.mark.long
def test_a_clade_at_the_end_of_a_list_gets_its_best_tree(shared):
    clades = (shared / "cases/laurasiatherian-clades.txt").read_text().split()
    alignment = shared / "data/alignments/laurasiatherian.fasta"
    last = topology_test(
        alignment, clade=clades, model="GTR+F+G4", measures="bp,au", seed=1
    ).clades[-1]
    assert last.delta == pytest.approx(20.3, abs=0.1)
    assert last.bp == pytest.approx(0.10, abs=0.005 + 4 * last.bp_se)
    assert last.au == pytest.approx(0.25, abs=0.005 + 4 * last.au_se)


def notes_on_genes(gene_leads, tmp_path, seed):
    """Return the notes on genes of 50 sites that give the first tree just these leads."""
    noise = np.random.default_rng(seed).normal(0, 0.2, (len(gene_leads), 50))
    sites = noise - noise.mean(axis=1, keepdims=True) + np.array(gene_leads)[:, None] / 50
    lines = (f"DNA, g{g} = {50 * g + 1}-{50 * g + 50}\n" for g in range(len(gene_leads)))
    (tmp_path / "genes").write_text("".join(lines))
    values = [sites.ravel() - 9, np.full(sites.size, -9)]
    options = {"measures": "bp", "replicates": 100, "seed": 1}
    notes = topology_test(np.array(values), partitions=tmp_path / "genes", **options).notes
    return " ".join(note for note in notes if "genes" in note)


def test_genes_that_agree_get_no_warning(tmp_path):
    printed = words(
        "test", CASES / "genes_agree.sitelh", "--partitions", CASES / "genes_agree.part"
    )
    assert "The best is Tree1" in printed
    assert "winner" not in printed
    for seed in range(40):
        rng = np.random.default_rng(seed)
        assert not notes_on_genes(rng.lognormal(1, 1, rng.integers(3, 30)), tmp_path, seed)


def test_outlying_genes_are_named_on_either_side(tmp_path):
    ordinary = np.linspace(1, 7, 19)
    against = notes_on_genes([*ordinary, -73], tmp_path, 1)
    assert "against the winner: 1 of 20 (g19 -73.0) strongly prefer tree 2" in against
    assert "by +76.0, not by +3.0" in against
    assert "Few genes decide" not in against
    assert "decide the winner: 1 of 20 (g0 +90.0)" in notes_on_genes([90, *-ordinary], tmp_path, 1)


def test_the_two_odd_turtle_genes_are_named_when_their_tree_loses(shared):
    data = shared / "data"
    files = data / "sitelh/turtle_iqtree_partitioned.sitelh", data / "partitions/turtle.nex"
    [note, _] = topology_test(files[0], partitions=files[1], **QUICK).notes
    assert "2 of 29 (ENSGALG00000008916.macse_DNA_gb -86.5, ENSGALG00000011434" in note


@pytest.fixture(scope="module")
def with_strangers():
    """Eight related sequences, one random one, and two that are related only to each other."""
    rng = np.random.default_rng(1)
    family = simulate.evolve(rng, simulate.random_tree(rng, 8, 0.08), 500)
    pair = simulate.evolve(rng, [("x1", 0.05), ("x2", 0.05)], 500)
    return family, {**pair, **family, **simulate.evolve(rng, "y", 500)}


@pytest.mark.parametrize("method", ["nj", "bionj", "upgma", "parsimony", "ml"])
def test_sequences_on_saturated_branches_are_named(with_strangers, method):
    options = {"method": method, "measures": "bp", "replicates": 100, "seed": 1}
    clean, mixed = (nj_support(each, **options).notes for each in with_strangers)
    assert not any("saturated" in note for note in clean)
    assert any("saturated branches: x1, x2, y." in note for note in mixed)


@pytest.mark.parametrize("question", ["trees", "clade", "groups"])
def test_a_test_passes_on_what_fitting_found(with_strangers, question, tmp_path):
    noise = np.random.default_rng(2).choice([*"ACGT"], (11, 100))
    rows = zip(with_strangers[1].items(), noise, strict=True)
    sequences = {name: row + "".join(more) for (name, row), more in rows if "x" not in name}
    (tmp_path / "parts").write_text("DNA, gene = 1-500\nDNA, noise = 501-600\n")
    asked = {
        "trees": ["(t0,t1,(t2,t3,t4,t5,t6,t7,y));", "(t0,t2,(t1,t3,t4,t5,t6,t7,y));"],
        "clade": "t0,t1",
        "groups": {"a": ["t0"], "b": ["t1"], "c": ["t2"], "d": ["t3", "t4", "t5", "t6", "t7", "y"]},
    }
    options = {question: asked[question], "model": "JC", "partitions": tmp_path / "parts"}
    notes = " ".join(topology_test(sequences, **options, **QUICK).notes)
    assert "saturated branches: y." in notes
    assert "inflate all its branch lengths: noise." in notes


def test_the_earthworms_that_are_none_are_named(shared):
    printed = words(
        "support", shared / "data/wide/earthworm16S.fas", "--method", "nj", "--measures", "bp"
    )
    assert (
        "branches: Allolobophora_icterica, Allolobophora_longa, Allolobophora_nocturna." in printed
    )


def test_a_given_tree_keeps_the_fitted_model():
    tree = (EXAMPLES / "simulated.nwk").read_text().split()[1]
    own, given = (
        cladeconf.clade_support(ALIGNMENT, method="ml", model="HKY", tree=each, **QUICK)
        for each in (None, tree)
    )
    assert given.details["model"].startswith("HKY{")
    assert given.details == own.details


@pytest.mark.parametrize("command", ["test", "support", "batch", "manifest"])
def test_work_is_not_resumed_after_the_matrix_has_changed(command, tmp_path):
    matrices, matrix = Path(cladeconf.__file__).parent / "formats/matrices", tmp_path / "my.dat"
    rng, model = np.random.default_rng(1), f"{matrix}+G4"
    tree = simulate.random_tree(rng, 5, 0.1)
    sequences = simulate.evolve(rng, tree, 60, "ARNDCQEGHILKMFPSTWYV")
    files = [simulate.write_fasta(tmp_path / f"{name}.fa", sequences) for name in "ab"]
    (tmp_path / "genes.csv").write_text(f"file,model\na.fa,{model}\nb.fa,{model}\n")
    trees = [simulate.newick(each) + ";" for each in (tree, simulate.interchange(rng, tree))]

    def analyse(**options):
        options |= {"threads": 1, **QUICK}
        if command == "test":
            return topology_test(files[0], trees=trees, model=model, **options)
        if command == "support":
            return cladeconf.clade_support(files[0], method="ml", model=model, **options)
        if command == "batch":
            return cladeconf.batch("test", files, trees=trees, model=model, **options)
        return cladeconf.batch("test", manifest=tmp_path / "genes.csv", trees=trees, **options)

    shutil.copyfile(matrices / "lg.dat", matrix)
    with pytest.raises(Stopped):
        analyse(checkpoint=tmp_path / "saved", progress=stop_after(1))
    shutil.copyfile(matrices / "mtmam.dat", matrix)
    if command in ("test", "support"):
        with pytest.raises(InputError, match="differs in: matrix"):
            analyse(checkpoint=tmp_path / "saved")
    else:
        resumed = analyse(checkpoint=tmp_path / "saved")
        assert resumed.to_json() == analyse().to_json()
        assert {row.model for row in resumed.genes} == {model}


def test_work_is_not_resumed_after_the_scheme_has_changed(tmp_path):
    data = shutil.copyfile(CASES / "merged.sitelh", tmp_path / "x.sitelh")
    options = {"partitions": CASES / "merged.nex", "checkpoint": tmp_path / "saved", **QUICK}
    shutil.copyfile(CASES / "merged.nex", tmp_path / "x.best_scheme.nex")
    topology_test(data, **options)
    shutil.copyfile(CASES / "merged.best_scheme.nex", tmp_path / "x.best_scheme.nex")
    with pytest.raises(InputError, match="differs in: scheme"):
        topology_test(data, **options)


def test_only_punctuation_is_quoted_in_tree_files(tmp_path):
    names = ["Genus_species", "a-b.1|c/2", "Müller", "x+y#3", "_"]
    rng = np.random.default_rng(1)
    rows = simulate.evolve(rng, simulate.random_tree(rng, 5, 0.1), 200).values()
    result = nj_support(dict(zip(names, rows, strict=True)), **QUICK)
    result.save(tmp_path, figures=False)
    for file in ("tree.nwk", "consensus.nwk"):
        assert "'" not in (tmp_path / file).read_text()
        tips = Phylo.read(tmp_path / file, "newick").get_terminals()
        assert sorted(tip.name for tip in tips) == sorted(names)
    assert "'Genus_species'" not in (tmp_path / "tree.nex").read_text()


def test_ward_says_which_ward_it_is():
    table = EXAMPLES / "simulated.csv"
    plain, exact = (
        json.loads(cladeconf.cluster_support(table, linkage=name, **QUICK).to_json())
        for name in ("ward", "ward.D2")
    )
    assert "In pvclust and R's hclust, 'ward' means ward.D:" in plain["notes"].pop(0)
    assert plain == exact
