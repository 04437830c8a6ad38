"""The search for the most likely tree, and the moves around one."""

import tracemalloc

import numpy as np
import pytest

from benchmarks import simulate
from cladeconf.data import arrangements
from cladeconf.data.constraint import Constraint
from cladeconf.execution.memory import USABLE_SHARE
from cladeconf.execution.runner import Runner
from cladeconf.likelihood.memory import fitting_bytes, searching_bytes
from cladeconf.likelihood.neighbourhood import Neighbourhood
from cladeconf.likelihood.search import Search
from cladeconf.likelihood.topologies import fit_topologies
from tests.likelihood.twin import branches_of, data_of, engine_at, random_case


# In 15 and 25, a false constraint can be met in two ways, and parsimony takes the worse.
@pytest.mark.parametrize("seed", [0, 1, 2, 15, 25])
def test_the_search_finds_the_best_of_all_trees_under_any_constraint(seed):
    rng = np.random.default_rng(seed)
    data, runner = data_of(random_case(rng, 6, 80, mean_length=0.2)[0], "JC"), Runner(seed)
    trees = [
        frozenset(clade for clade in clades if not data.taxa.is_trivial(clade))
        for clades in arrangements.of_groups([1 << leaf for leaf in range(6)])
    ]
    fits = [fit for fit, _ in fit_topologies(data, trees, runner, refit=False)]
    assert len({fit.topology for fit in fits}) == 105
    best = max(fits, key=lambda fit: fit.lnl)
    assert Search(data).run(runner).best.lnl == pytest.approx(best.lnl, abs=0.02)
    splits = sorted({split for tree in trees for split in tree})[::3]
    constraints = [Constraint.of(data.taxa, [split]) for split in splits]
    for leaf, tree in enumerate([best.topology, *trees[::21]]):  # Backbones that lack a taxon.
        constraints.append(Constraint.of(data.taxa, tree, data.taxa.everyone ^ 1 << leaf))
    for constraint in constraints:
        constraint = constraint.negated if constraint.holds(best.branches) else constraint
        found = Search(data, constraint).run(runner, best).best
        assert constraint.allows(found.branches)
        assert found.lnl > max(fit.lnl for fit in fits if constraint.allows(fit.branches)) - 0.02


def test_a_moves_leads_are_those_of_its_tree():
    rng = np.random.default_rng(5)
    sequences, newick = random_case(rng, 4, 200)
    data = data_of(sequences, "K80{3}")
    engine = engine_at(data, branches_of(data, newick, lambda size: np.full(size, 0.1)))
    engine.smooth(1e-6)
    centre = engine.fit()
    around = Neighbourhood(data, centre)
    around.add(around.tree.interchanges(), Runner(1))
    assert len(around.moves) == 2
    for move, gain in zip(around.moves, around.gains, strict=True):
        other = engine_at(data, dict.fromkeys(move.on(centre.topology), 0.1))
        assert gain == pytest.approx(other.smooth(1e-6) - centre.lnl, abs=0.05)


@pytest.mark.parametrize(
    ("name", "lnl", "seeds"),
    [("example.phy", -21155.953, 10), ("laurasiatherian.fasta", -44699.653, 1)],
)
def test_the_search_reaches_the_best_known_likelihood(shared, name, lnl, seeds):
    search = Search(data_of(shared / "data/alignments" / name))
    for seed in range(seeds):
        assert search.run(Runner(seed, 2)).best.lnl > lnl - 0.1


@pytest.mark.parametrize("model", ["HKY+G4", "GTR+R3+ASC"])
def test_a_search_and_a_fit_stay_within_the_memory_that_was_checked(model):
    rng = np.random.default_rng(0)
    sequences = simulate.evolve(rng, simulate.random_tree(rng, 16, 0.2), 1500)
    data = data_of(sequences, model, np.arange(1500) // 500)
    best = Search(data).run(Runner(1)).best  # Compiles.

    def peak(work, *arguments, **options):
        tracemalloc.start()
        work(*arguments, **options)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return USABLE_SHARE * most

    assert peak(Search(data).run, Runner(1)) < searching_bytes(data)
    assert peak(fit_topologies, data, [best.topology], Runner(1), refit=False) < fitting_bytes(data)
