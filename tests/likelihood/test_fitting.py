"""Fits of lengths and parameters, beside a general optimiser and beside the truth."""

import numpy as np
import pytest
from scipy import optimize, stats

from benchmarks import simulate
from benchmarks.evolution import evolve_under
from cladeconf.data.topology import to_slots
from cladeconf.formats.substitution import data_type_of, parse_model
from cladeconf.likelihood.gradient import Sweep
from cladeconf.likelihood.model_fitting import Fitter
from tests.likelihood.twin import branches_of, data_of, exact_sites, random_case


@pytest.mark.parametrize("model", ["JC", "HKY+G4", "GTR+FO+I"])
def test_a_general_optimiser_cannot_improve_a_fit(model):
    rng = np.random.default_rng(4)
    sequences, newick = random_case(rng, 6, 300)
    data = data_of(sequences, model, np.arange(300) // 150)
    start = branches_of(data, newick, lambda size: np.full(size, 0.5))
    fit, sweep = Fitter(data).model(start, data.start, 1e-4), Sweep(data, np.float64)
    back, splits = to_slots(data.taxa, start)
    places, [(parameters, _, _)] = list(map(list(fit.branches).index, splits)), data.groups

    def loss(logs):
        return -sweep.sites(back, np.exp(logs[places]), logs[9:]) @ data.counts

    logs = np.append(np.log(list(fit.branches.values())), fit.estimate.values)
    bounds = [(-16.2, 4)] * 9 + [*zip(parameters.lower, parameters.upper, strict=True)] * 2
    assert -loss(logs) == pytest.approx(fit.lnl, abs=1e-3)
    assert -optimize.minimize(loss, logs, bounds=bounds).fun < fit.lnl + 0.01


def test_a_multifurcation_stays_one():
    data = data_of({f"t{i}": "AC"[i >= 20] + "GGG" for i in range(40)}, "JC")
    star = {data.taxa.split(1 << leaf): 0.01 for leaf in range(40)}
    fit = Fitter(data).model(star, data.start, 1e-3)
    assert fit.topology == set(star)
    assert fit.lnl == pytest.approx(exact_sites(data, fit.branches) @ data.counts)


def with_lengths(tree):
    if isinstance(tree, str):
        return tree
    return "(" + ",".join(f"{with_lengths(child)}:{length}" for child, length in tree) + ")"


@pytest.mark.parametrize(
    ("true", "free", "n_parameters"),
    [
        ("GTR{2,6,0.5,1.5,9}+F{0.4,0.1,0.2,0.3}+I{0.2}+G4{0.8}", "GTR+FO+I+G4", 10),
        ("TIM3e{3,5,8}+R3{0.5,0.2,0.4,1,0.1,5}", "TIM3e+R3", 7),
        ("K80{5}+G4{0.5}+ASC", "K80+G4+ASC", 2),
        ("MK+G4{1.5}+ASC", "MK+G4+ASC", 1),
        ("LG4X+R4{0.3,0.3,0.3,0.7,0.2,1.2,0.2,2.3}", "LG4X", 6),
        ("LG+C10+G2{0.6}", "LG+C10+G2", 1),
    ],
)
def test_a_fit_recovers_the_model_that_was_simulated(true, free, n_parameters):
    """Twice the gain over the truth is chi-squared, only if simulator and likelihood agree."""
    rng, kind = np.random.default_rng(len(true)), data_type_of(true)
    tree = simulate.random_tree(rng, 12, 0.15)
    model = parse_model(true, kind, 3)
    sequences = evolve_under(rng, tree, 1500 if kind == "protein" else 20_000, model)
    truth, data = data_of(sequences, true), data_of(sequences, free)
    branches = branches_of(truth, with_lengths(tree) + ";")
    fit = Fitter(data).afresh(branches, 0.01)
    assert fit.n_parameters == 21 + n_parameters
    gain = fit.lnl - exact_sites(truth, branches) @ truth.counts
    low, high = stats.chi2.ppf([1e-4, 1 - 1e-4], fit.n_parameters)
    assert low < 2 * gain < high
    # The name of a fitted model gives its likelihood back.
    named = data_of(sequences, str(fit.estimate.models[0]))
    assert exact_sites(named, fit.branches) @ named.counts == pytest.approx(fit.lnl, abs=0.02)
