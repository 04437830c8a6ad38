"""The likelihood engine, beside plain pruning and beside IQ-TREE's values."""

import tracemalloc

import numpy as np
import pytest
from scipy import linalg, optimize, special, stats
from threadpoolctl import threadpool_limits

from benchmarks import simulate
from cladeconf.data.alignment import PROTEIN_STATES
from cladeconf.data.topology import to_tree
from cladeconf.execution.memory import USABLE_SHARE
from cladeconf.execution.runner import Runner
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.substitution import parse_model
from cladeconf.formats.trees import read_trees
from cladeconf.likelihood.alignment import ModelledAlignment
from cladeconf.likelihood.engine import Engine
from cladeconf.likelihood.model_fitting import fit_model
from cladeconf.likelihood.neighbourhood import Neighbourhood
from cladeconf.likelihood.rivals import arrangements
from cladeconf.likelihood.search import Search
from cladeconf.likelihood.topologies import fit_topologies
from tests.support import read_tsv


def data_of(source, model=None, genes=None, data_type=None):
    alignment = read_alignment(source, data_type)
    alignment, starts = (alignment, None) if genes is None else alignment.by_gene(genes)
    return ModelledAlignment(alignment, parse_model(model, alignment.data_type), starts)


def branches_of(data, source, length=None):
    tree = read_trees(source)[0].unrooted()
    splits = list(map(data.taxa.split, data.taxa.groups_below(tree)[:-1]))
    return dict(zip(splits, length(len(splits)) if length else tree.lengths, strict=False))


def engine_at(data, branches, values=None, weights=None):
    engine = Engine(data, data.parameters.start if values is None else values, weights)
    engine.set_branches(branches)
    return engine


@threadpool_limits.wrap(1)
def plain_sites(alignment, model, tree, speed=1.0):
    """Prune in logarithms, with a matrix exponential for each branch and rate."""
    size, pi = len(alignment.states), np.array(model.frequencies)
    q = np.zeros((size, size))
    q[np.triu_indices(size, 1)] = np.array([1, *model.rates])[list(model.rate_classes)]
    q = (q + q.T) * pi
    q -= np.diag(q.sum(axis=1))
    q *= speed / -(pi @ np.diag(q)) / (1 - model.invariant)
    gamma, k = stats.gamma(model.shape, scale=1 / model.shape), model.n_categories
    cuts = gamma.ppf(np.arange(k + 1) / k)
    rates = [k * gamma.expect(lb=cuts[i], ub=cuts[i + 1]) for i in range(k)]
    allowed = alignment.state_sets[alignment.codes][..., None] >> np.arange(size) & 1
    terms = []
    with np.errstate(divide="ignore"):
        for rate, weight in [
            *((r, (1 - model.invariant) / k) for r in rates),
            (0, model.invariant),
        ]:
            logs = [*np.log(allowed), *np.zeros((tree.n_nodes - len(allowed), *allowed.shape[1:]))]
            for node, parent in enumerate(tree.parent[:-1]):
                step = np.log(np.maximum(linalg.expm(q * rate * tree.lengths[node]), 0))
                logs[parent] += np.logaddexp.reduce(step + logs[node][:, None, :], axis=2)
            terms.append(np.logaddexp.reduce(logs[-1] + np.log(pi * weight), axis=1))
    return special.logsumexp(terms, axis=0)


def random_case(rng, n_taxa, n_sites, letters="ACGT", unsure="-NRY", mean_length=0.1):
    tree = simulate.random_tree(rng, n_taxa, mean_length)
    sequences = {
        name: "".join(np.where(rng.random(n_sites) < 0.1, rng.choice([*unsure], n_sites), [*row]))
        for name, row in simulate.evolve(rng, tree, n_sites, letters).items()
    }
    return sequences, simulate.newick(tree) + ";"


DNA_MODELS = ["JC", "K80+I", "F81+G2", "HKY+FO+G4", "TN93+FQ+I+G5", "GTR+F+G4"]


@pytest.mark.parametrize("model", [*DNA_MODELS, "LG+G4", "mtMAM+F+I", "Dayhoff+FO"])
def test_each_pattern_has_the_likelihood_of_plain_pruning(model):
    rng = np.random.default_rng(len(model))
    letters = () if model in DNA_MODELS else (PROTEIN_STATES, "-XBZ")
    for n_taxa in (4, 7, 12):
        sequences, newick = random_case(rng, n_taxa, 45, *letters)
        genes = np.sort(rng.integers(3, size=45))
        data = data_of(sequences, model, genes)
        branches = branches_of(data, newick, lambda size: 0.01 + rng.exponential(0.2, size))
        branches = {
            split: length
            for split, length in branches.items()
            if data.taxa.is_trivial(split) or rng.random() < 0.6
        }
        values = data.parameters.start + rng.normal(0, 0.5, data.parameters.start.shape)
        found, tree = engine_at(data, branches, values).sites(), to_tree(data.taxa, branches)
        for part, fixed in enumerate(data.parameters.models(values)):
            own = slice(*data.part_starts[part : part + 2])
            expected = plain_sites(data.alignment, fixed, tree, np.exp(values[part, 0]))
            assert found[own] == pytest.approx(expected[own], abs=1e-6)


@pytest.mark.parametrize("model", ["GTR+F+G2{0.2}", "HKY+I{0.3}+G2{2}"])
def test_a_large_tree_does_not_underflow(model):
    rng = np.random.default_rng(1)
    sequences, newick = random_case(rng, 1288, 6, mean_length=0.5)
    data = data_of({name: row + "AC" for name, row in sequences.items()}, model)
    branches = branches_of(data, newick, lambda size: rng.exponential(0.3, size) + 1e-4)
    [fixed] = data.parameters.models(data.parameters.start)
    expected = plain_sites(data.alignment, fixed, to_tree(data.taxa, branches))
    assert expected.min() < np.log(np.finfo(float).tiny)
    assert engine_at(data, branches).sites() == pytest.approx(expected, abs=1e-6)


def test_a_multifurcation_is_no_short_branch():
    data = data_of({f"t{i}": "AC"[i >= 20] + "G" for i in range(40)}, "JC")
    star = {data.taxa.split(1 << leaf): 0.01 for leaf in range(40)}
    [fixed] = data.parameters.models(data.parameters.start)
    engine = engine_at(data, star)
    assert engine.sites() == pytest.approx(
        plain_sites(data.alignment, fixed, to_tree(data.taxa, star))
    )
    engine.smooth(1e-3)
    assert engine.fit().topology == set(star)


def test_fixed_likelihoods_are_iqtrees(shared):
    files = {"example": "alignments/example.phy", "mam15": "mam15/mam15.aa"}
    for row in read_tsv(shared / "reference/iqtree-fixed-loglik.tsv"):
        data = data_of(shared / "data" / files[row["dataset"]], row["model"])
        engine = engine_at(data, branches_of(data, shared / "reference" / row["tree"]))
        assert engine.fit().lnl == pytest.approx(float(row["lnl"]), abs=1e-3)


def test_partials_that_are_kept_equal_fresh_ones():
    rng = np.random.default_rng(2)
    sequences, _ = random_case(rng, 15, 60)
    data = data_of(sequences)
    weights = rng.poisson(data.counts).astype(float)
    engine = Engine(data, data.parameters.start, weights)
    tree = simulate.random_tree(rng, 15)
    for _ in range(30):
        tree = simulate.interchange(rng, tree)
        engine.set_branches(branches_of(data, simulate.newick(tree), lambda n: np.full(n, 0.1)))
        engine.smooth(1, rng.integers(54, size=3).astype(np.int32), 1)
        kept = engine.sites(int(rng.integers(54)))
        assert kept == pytest.approx(engine_at(data, engine.fit().branches).sites()[weights > 0])


@pytest.mark.parametrize("model", ["JC", "HKY+G4", "GTR+FO+I"])
def test_a_general_optimiser_cannot_improve_a_fit(model):
    rng = np.random.default_rng(4)
    sequences, newick = random_case(rng, 6, 300)
    data = data_of(sequences, model, np.arange(300) // 150)
    engine = engine_at(data, branches_of(data, newick, lambda size: np.full(size, 0.5)))
    fit_model(engine, 1e-5)
    fit, parameters = engine.fit(), data.parameters

    def loss(logs):
        engine.set_values(logs[9:].reshape(2, -1))
        engine.set_branches(dict(zip(fit.branches, np.exp(logs[:9]), strict=True)))
        return -engine.fit().lnl

    start = np.append(np.log(list(fit.branches.values())), fit.values)
    bounds = [(-16.2, 4)] * 9 + [*zip(parameters.lower, parameters.upper, strict=True)] * 2
    assert -optimize.minimize(loss, start, bounds=bounds).fun < fit.lnl + 0.01


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_best_of_all_trees_under_any_constraint(seed):
    rng = np.random.default_rng(seed)
    data, runner = data_of(random_case(rng, 6, 80, mean_length=0.2)[0], "JC"), Runner(seed)
    trees = [
        frozenset(clade for clade in clades if not data.taxa.is_trivial(clade))
        for clades in arrangements([1 << leaf for leaf in range(6)])
    ]
    fits = [fit for fit, _ in fit_topologies(data, trees, runner, refit=False)]
    assert len({fit.topology for fit in fits}) == 105
    best = max(fits, key=lambda fit: fit.lnl)
    assert Search(data).run(runner).best.lnl == pytest.approx(best.lnl, abs=0.02)
    for split in sorted({split for tree in trees for split in tree})[::3]:
        held = split in best.branches
        search = Search(data, forbidden=split) if held else Search(data, [split])
        found = search.run(runner, best).best
        assert (split in found.branches) != held
        expected = max(fit.lnl for fit in fits if (split in fit.branches) != held)
        assert found.lnl > expected - 0.02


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


def test_a_search_and_a_fit_stay_within_the_memory_that_was_checked():
    rng = np.random.default_rng(0)
    data = data_of(simulate.evolve(rng, simulate.random_tree(rng, 16, 0.2), 3000), "HKY+G4")

    def work():
        best = Search(data).run(Runner(1)).best
        fit_topologies(data, [best.topology], Runner(1), refit=False)

    work()  # Compiles.
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < data.memory / USABLE_SHARE
