"""In a topology test, each conclusion follows its subject through any order and any names.

Clear data have verdicts that chance cannot turn. Faint data have BPs that differ from subject to
subject, so that a misplaced one shows.
"""

from functools import cache

import numpy as np
import pytest

from cladeconf import topology_test
from cladeconf.analyses.test import measuring
from tests.truth import world
from tests.truth.reading import arranged, nodes
from tests.truth.shuffling import FITTED, SEEDS, Shuffle, Unshuffled, assert_same, assert_same_bp
from tests.truth.world import ARCHOSAURS, CLEAR, FAINT, GROUPS, TREES, TURTLE_BIRDS, TURTLE_CROCS

RIVALS = (TURTLE_BIRDS, ARCHOSAURS, TURTLE_CROCS)
OPTIONS = {
    CLEAR: {"replicates": 2000, "seed": 1, "threads": 1},
    FAINT: {"replicates": 2000, "seed": 1, "threads": 1, "measures": ["bp"]},
}
each_seed = pytest.mark.parametrize("seed", SEEDS)
each_size = pytest.mark.parametrize("n_sites", [CLEAR, FAINT])


def shuffle_of(seed):
    return Unshuffled() if seed is None else Shuffle(seed)


def named_trees(shuffle, names):
    return [f"{name} {shuffle.tree(TREES[name])}" for name in names]


def subjects(result, shuffle):
    return {row.name: row for row in result.trees} | shuffle.clades(result.clades)


@cache
def of_likelihoods(n_sites, seed=None):
    shuffle = shuffle_of(seed)
    sites = shuffle.order(range(n_sites))
    values = shuffle.mapping(world.site_likelihoods(world.sequences(n_sites)))
    # The trees come in yet another order, and only their names pair them.
    trees = named_trees(shuffle, shuffle.order(TREES))
    result = topology_test(
        {k: row[sites] for k, row in values.items()}, trees=trees, **OPTIONS[n_sites]
    )
    return subjects(result, shuffle)


def fitted(shuffle, n_sites, **asked):
    alignment = shuffle.alignment(world.sequences(n_sites))
    return topology_test(alignment, model="JC", **asked, **OPTIONS[n_sites])


@cache
def of_trees(n_sites, seed=None):
    shuffle = shuffle_of(seed)
    trees = named_trees(shuffle, shuffle.order(TREES))
    return subjects(fitted(shuffle, n_sites, trees=trees), shuffle)


@cache
def of_clades(n_sites, seed=None, clades=RIVALS):
    shuffle = shuffle_of(seed)
    asked = [shuffle.names(clade) for clade in shuffle.order(clades)]
    return shuffle.clades(fitted(shuffle, n_sites, clade=asked).clades)


@cache
def of_groups(n_sites, seed=None):
    shuffle = shuffle_of(seed)
    groups = {name: shuffle.names(members) for name, members in shuffle.mapping(GROUPS).items()}
    rows = fitted(shuffle, n_sites, groups=groups).trees
    # Keyed by what the label says, as that is all that a reader has.
    return {frozenset(arranged(row.arrangement, GROUPS)): row for row in rows}


def assert_same_conclusions(first, second, n_sites, tolerance):
    assert_same(first, second, "delta", tolerance)
    assert_same_bp(first, second)
    if n_sites == CLEAR:
        assert_same(first, second, "rejected")
        assert_same(first, second, "supported")


@each_seed
@each_size
@pytest.mark.parametrize("analysis", [of_likelihoods, of_trees, of_clades, of_groups])
def test_order_and_names_change_nothing(analysis, n_sites, seed):
    tolerance = 1e-6 if analysis is of_likelihoods else FITTED
    assert_same_conclusions(analysis(n_sites), analysis(n_sites, seed), n_sites, tolerance)


@each_size
@pytest.mark.parametrize("clade", RIVALS, ids=["birds", "archosaurs", "crocs"])
def test_a_clade_alone_fares_as_among_its_rivals(clade, n_sites):
    alone = of_clades(n_sites, clades=(clade,))
    assert_same_conclusions(alone, {clade: of_clades(n_sites)[clade]}, n_sites, FITTED)


@each_seed
def test_a_topology_follows_its_name(seed):
    for name in TREES:
        written = nodes(of_likelihoods(FAINT, seed)[name].topology)
        assert set(map(Shuffle(seed).restored, written)) == set(
            nodes(of_likelihoods(FAINT)[name].topology)
        )


@each_seed
def test_a_gene_keeps_its_leads_wherever_its_sites_lie(seed, tmp_path):
    shuffle, genes = Shuffle(seed), world.genes()
    values = world.site_likelihoods(world.joined(genes.values()))
    gene_of = np.repeat(list(genes), [n_sites for n_sites, _ in world.GENES.values()])
    sites, trees = shuffle.order(range(len(gene_of))), shuffle.order(TREES)
    lines = (
        f"DNA, {gene} = {', '.join(map(str, np.flatnonzero(gene_of[sites] == gene) + 1))}"
        for gene in shuffle.order(genes)
    )
    partitions = world.write_lines(tmp_path / "genes.txt", lines)
    result = topology_test(
        {k: values[k][sites] for k in trees}, partitions=partitions, **OPTIONS[CLEAR]
    )
    assert {row.name: (row.n_sites, row.best) for row in result.genes} == world.GENES
    for row in result.genes:
        leads = [(values[world.TRUE] - values[k])[gene_of == row.name].sum() for k in trees]
        assert row.delta == pytest.approx(leads)


def test_clades_keep_their_dau_when_their_rivals_are_too_many_for_it(monkeypatch):
    monkeypatch.setattr(measuring, "MAX_POOLED_RIVALS", 2)
    sequences, options = world.sequences(FAINT), {"model": "JC", **OPTIONS[CLEAR]}
    unasked = topology_test(sequences, clade=RIVALS, **options)
    asked = topology_test(sequences, clade=RIVALS, measures="dau", **options)
    assert all(row.dau is None and "dau_slow" in row.caveats for row in unasked.trees)
    assert asked.trees[0].dau > 0
    for clade, row, other in zip(RIVALS, unasked.clades, asked.clades, strict=True):
        [alone] = topology_test(sequences, clade=[clade], **options).clades
        assert row.dau == other.dau
        assert row.dau == pytest.approx(alone.dau, abs=4 * np.hypot(row.dau_se, alone.dau_se))
