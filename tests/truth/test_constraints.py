"""Constraints, in a test, in a tree's supports and gene by gene; and tests under other models."""

import os

import numpy as np
import pytest

import cladeconf
from benchmarks import simulate
from benchmarks.simulate import newick, write_fasta
from cladeconf import InputError
from cladeconf.analyses.batch import gene, run
from cladeconf.data.constraint import Constraint
from cladeconf.data.splits import TaxonSet
from cladeconf.formats.trees import read_trees
from tests.truth import world
from tests.truth.shuffling import FITTED, SEEDS, Shuffle, Unshuffled, assert_same, assert_same_bp
from tests.truth.world import CAIMAN, DUCK, GAVIAL, HEN, HUMAN, LIZARD, TOAD, TREES, TRUE, TURTLE

QUICK = {"model": "JC", "measures": "bp,ash", "replicates": 1000, "seed": 1, "threads": 1}


def tree(*children):
    return [(child, 1) for child in children]


CONSTRAINTS = {
    TRUE: tree(tree(HEN, CAIMAN), TURTLE, TOAD),
    "with_crocs": tree(tree(TURTLE, CAIMAN, GAVIAL), HEN, DUCK, LIZARD, HUMAN, TOAD),
    "twice_wrong": tree(tree(HEN, CAIMAN), DUCK, tree(TOAD, LIZARD), HUMAN),
}


def constraints(shuffle):
    return [f"{name} {shuffle.tree(own)}" for name, own in shuffle.mapping(CONSTRAINTS).items()]


def obeys(topology, constraint):
    taxa = TaxonSet(world.TAXA)
    [found], [given] = read_trees(topology), read_trees(constraint)
    return Constraint.of_tree(taxa, given).holds(taxa.splits(found))


def by_name(shuffle, n_sites):
    alignment = shuffle.alignment(world.sequences(n_sites))
    result = cladeconf.topology_test(alignment, constraint=constraints(shuffle), **QUICK)
    return result, {row.name: row for row in result.constraints}


def test_only_the_true_constraint_stands(tmp_path):
    result, rows = by_name(Unshuffled(), world.CLEAR)
    verdicts = {name: result.verdict(row) for name, row in rows.items()}
    assert verdicts == {TRUE: "supported", "with_crocs": "rejected", "twice_wrong": "rejected"}
    assert all(obeys(row.topology, row.constraint) for row in rows.values())
    given = cladeconf.topology_test(
        world.sequences(), trees=[f"{name} {newick(own)};" for name, own in TREES.items()], **QUICK
    )
    lnls = {row.name: row.lnl for row in (*given.trees, *result.trees)} | {
        row.name: row.lnl for row in given.trees
    }
    assert rows[TRUE].lnl == pytest.approx(lnls["unconstrained"], abs=FITTED)
    for name in (TRUE, "with_crocs"):
        assert rows[name].lnl == pytest.approx(lnls[name], abs=FITTED)
    said = " ".join(result.to_text().split())
    assert "constraint with_crocs is rejected" in said
    assert "can differ from that of a test of just two trees" in said
    result.save(tmp_path)
    assert cladeconf.load_result(tmp_path).to_text() == result.to_text()
    assert "Constraints were tested by ASH" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_constraint_keeps_its_result_in_any_order(seed):
    (_, first), (_, second) = (by_name(each, world.FAINT) for each in (Unshuffled(), Shuffle(seed)))
    assert_same(first, second, "lnl", FITTED)
    assert_same_bp(first, second)


def test_a_constraint_of_one_clade_is_that_clade():
    sequences, members = world.sequences(world.FAINT), world.listed(world.TURTLE_CROCS)
    [clade] = cladeconf.topology_test(sequences, clade=members, **QUICK).clades
    given = newick(CONSTRAINTS["with_crocs"]) + ";"
    [constraint] = cladeconf.topology_test(sequences, constraint=given, **QUICK).constraints
    assert constraint.delta == pytest.approx(clade.delta, abs=FITTED)
    assert_same_bp({0: clade}, {0: constraint})


@pytest.mark.parametrize("bootstrap", ["rell", "full"])
@pytest.mark.parametrize("name", ["with_crocs", "twice_wrong"])
def test_every_replicate_obeys(name, bootstrap):
    given = newick(CONSTRAINTS[name]) + ";"
    options = QUICK | {"measures": "bp", "replicates": 100, "bootstrap": bootstrap}
    result = cladeconf.clade_support(
        world.sequences(), constraint=given, save_replicates=True, **options
    )
    assert obeys(result.tree, given)
    taxa = TaxonSet(world.TAXA)
    constraint = Constraint.of_tree(taxa, read_trees(given)[0])
    # A replicate leaves out a required branch that has no length.
    for each in read_trees(result.replicate_trees):
        assert not constraint.conflicts_with(Constraint.of_tree(taxa, each))
    if name == "with_crocs":
        assert result[world.TURTLE_CROCS].bp is None
        assert "the constraint requires it" in result[world.TURTLE_CROCS].note
        assert result[world.BIRDS].bp > 0.95
    else:
        assert any("partly_constrained" in row.caveats for row in result.clades)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraint": f"(({HEN},{DUCK}),{TOAD});"}, "every tree obeys it"),
        ({"constraint": f"(({HEN},Pica),{TOAD},{DUCK});"}, "Only the tree has Pica"),
        (
            {"constraint": [newick(CONSTRAINTS[name]) + ";" for name in (TRUE, "with_crocs")]},
            "no tree obeys both tree 1 and tree 2",
        ),
        (
            {"constraint": newick(CONSTRAINTS[TRUE]) + ";", "clade": f"{TURTLE},{CAIMAN}"},
            "no tree obeys it and also has the clade",
        ),
        ({"constraint": newick(TREES[TRUE]) + ";"}, "give it as --tree"),
        ({"constraint": newick(CONSTRAINTS[TRUE]) + ";", "method": "nj"}, "only --method ml"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        cladeconf.clade_support(world.sequences(world.FAINT), **options)


def write_genes(folder, shuffle):
    """The last gene lacks the turtle, and so cannot place it."""
    genes = {name: shuffle.alignment(rows) for name, rows in world.genes().items()}
    genes["bare"] = {n: row for n, row in genes["rag_1"].items() if shuffle.old[n] != TURTLE}
    del genes["bdnf"][shuffle.new[DUCK]]
    return [write_fasta(folder / f"{n}.fasta", rows) for n, rows in shuffle.mapping(genes).items()]


def preferred(result):
    return {row.gene: row.hypothesis for row in result.genes if row.preferred}


@pytest.mark.parametrize("shuffle", [Unshuffled(), *map(Shuffle, SEEDS)])
def test_each_gene_prefers_its_own_history(shuffle, tmp_path):
    files = write_genes(tmp_path, shuffle)
    backbones = {
        TRUE: CONSTRAINTS[TRUE],
        "with_crocs": tree(tree(TURTLE, CAIMAN), HEN, TOAD),
        "with_birds": tree(tree(TURTLE, HEN), CAIMAN, TOAD),
    }
    listed = [f"{name} {shuffle.tree(own)}" for name, own in shuffle.mapping(backbones).items()]
    result = cladeconf.batch("test", files, constraint=listed, **QUICK)
    assert preferred(result) == {name: truth for name, (_, truth) in world.GENES.items()}
    assert {row.status for row in result.genes if row.gene == "bare"} == {"untestable"}

    lines = (f"{name}: {', '.join(shuffle.names(own))}" for name, own in world.GROUPS.items())
    groups = world.write_lines(tmp_path / "groups.txt", lines)
    result = cladeconf.batch("test", files, groups=groups, **QUICK)
    true = "(((turtles, (crocs, birds)), lizards), others)"
    other = "((((turtles, crocs), birds), lizards), others)"
    assert preferred(result) == {"rag_1": true, "bdnf": true, "cyt_b": other}
    tied = [row for row in result.genes if row.gene == "bare" and row.best]
    assert len(tied) == 5
    assert true in {row.hypothesis for row in tied}
    assert all(len(row.tied_with) == 4 for row in tied)


def test_the_parts_of_one_alignment_are_genes(tmp_path):
    genes = world.genes()
    genes["bdnf"][DUCK] = "?" * len(genes["bdnf"][DUCK])
    files = [write_fasta(tmp_path / f"{name}.fasta", rows) for name, rows in genes.items()]
    whole = write_fasta(tmp_path / "whole.fa", world.joined(genes.values()))
    parts = world.write_partitions(
        tmp_path / "parts.txt", {g: n for g, (n, _) in world.GENES.items()}
    )
    options = QUICK | {"trees": world.write_trees(tmp_path / "trees.nwk"), "exclude_taxa": HUMAN}
    apart = cladeconf.batch("test", files, **options)
    together = cladeconf.batch("test", whole, by_gene=True, partitions=parts, **options)
    for first, second in zip(apart.genes, together.genes, strict=True):
        assert dict(first) | {"file": ""} == dict(second) | {"file": ""}
    assert [row.n_taxa for row in together.genes[::5]] == [7, 7, 6]
    fewer = cladeconf.batch("test", files, exclude_genes="cyt_b", **options)
    assert preferred(fewer) == {"rag_1": TRUE, "bdnf": TRUE}


def test_a_gene_that_kills_its_process_fails_alone(tmp_path, monkeypatch):
    class Deadly(gene.Study):
        def __call__(self, job):
            return os._exit(9) if job.gene.name == "2" else super().__call__(job)

    monkeypatch.setattr(run, "Study", Deadly)
    monkeypatch.setattr(run, "MANY_GENES", 2)
    values = world.site_likelihoods(world.sequences(world.FAINT))
    files = [world.write_sitelh(tmp_path / f"{number}.sitelh", values) for number in range(6)]
    result = cladeconf.batch("test", files, measures="bp", replicates=100, threads=1)
    [failed] = result.failed
    assert (failed.gene, "exit status was 9" in failed.error) == ("2", True)
    assert [row.tested for row in result.summary] == [5] * 5


def test_a_wrong_model_changes_the_winner():
    """Unequal rates, if they are ignored, draw two long branches together."""
    rng = np.random.default_rng(1)
    true = [([("a", 1.0), ("b", 0.03)], 0.03), ("c", 1.0), ("d", 0.03)]
    sequences = simulate.evolve(rng, true, 20_000, rates=rng.gamma(0.5, 2, 20_000))
    trees = ["true ((a,b),c,d);", "long ((a,c),b,d);", "other ((a,d),b,c);"]
    options = QUICK | {"trees": trees, "model": "JC+G4"}
    result = cladeconf.topology_test(sequences, compare_models=["JC", "JC+G8"], **options)
    winners = {row.model: row.hypothesis for row in result.by_model if row.best}
    assert winners == {"JC+G4": "true", "JC": "long", "JC+G8": "true"}
    alone = cladeconf.topology_test(sequences, **options | {"model": "JC"})
    assert_same(
        {row.name: row for row in alone.trees},
        {row.hypothesis: row for row in result.by_model if row.model == "JC"},
        "delta",
        FITTED,
    )
    said = " ".join(result.to_text().split())
    assert "The winner changes with the model" in said
    assert "under JC the best tree is tree long" in said
    same = cladeconf.topology_test(sequences, compare_models="JC+G8", **options)
    assert "The winner is the same under all 2 models" in " ".join(same.reading())
    with pytest.raises(InputError, match=r"compare-models: .*LG"):
        cladeconf.topology_test(sequences, compare_models="LG", **options)
