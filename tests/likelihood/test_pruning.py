"""Likelihoods and their gradients, beside plain pruning and beside IQ-TREE's values."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import simulate
from cladeconf.data.alignment import DISCRETE_STATES, PROTEIN_STATES
from cladeconf.data.topology import to_slots, to_tree, walk
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.substitution import parse_model
from cladeconf.likelihood import lengths, profiles
from cladeconf.likelihood.alignment import ModelledAlignment
from cladeconf.likelihood.gradient import Sweep
from tests.likelihood.twin import (
    branches_of,
    data_of,
    engine_at,
    exact_sites,
    plain_sites,
    random_case,
)
from tests.support import read_tsv

DNA = [
    "JC",
    "K80+I",
    "F81+G2",
    "HKY+FO+G4",
    "TN93+FQ+I+G5",
    "GTR+F+G4",
    "TIM2+I+R3",
    "001122+ASC+G",
]
PROTEIN = ["LG+G4", "mtMAM+F+I", "Dayhoff+FO", "LG4M", "LG4X+I", "WAG+C10+F+I+G2", "C10+R2"]
CASES = [*DNA, *PROTEIN, "mixed", "by site"]


def case(name, rng, n_taxa, n_sites=45):
    """Return three parts, a tree, some values, and the site frequencies if there are any."""
    genes, own = np.sort(rng.integers(3, size=n_sites)), {}
    if name == "mixed":
        tree = simulate.random_tree(rng, n_taxa, 0.5)
        sizes, newick = (2, 32, 5), simulate.newick(tree) + ";"
        pieces = [simulate.evolve(rng, tree, 40, DISCRETE_STATES[:size]) for size in sizes]
        pieces[1][next(iter(pieces[1]))] = DISCRETE_STATES + "????????"
        rows = {taxon: "".join(piece[taxon] for piece in pieces) for taxon in pieces[0]}
        alignment, starts = read_alignment(rows, "discrete").by_gene(np.arange(120) // 40)
        names = zip(("GTR2+ASC+G3", "MK+R2+ASC", "MK+FO+I"), sizes, strict=True)
        models = [parse_model(each, "discrete", size) for each, size in names]
        data = ModelledAlignment(alignment, models, np.repeat(range(3), np.diff(starts)))
    else:
        letters = () if name in DNA else (PROTEIN_STATES, "-XBZ")
        sequences, newick = random_case(rng, n_taxa, n_sites, *letters)
        data = data_of(
            sequences,
            "LG+I+G2" if name == "by site" else name,
            genes,
            "protein" if letters else "dna",
        )
    if name == "by site":
        own = {part: rng.dirichlet(np.ones(20), data.n_patterns[part]) for part in (0, 2)}
        models = [replace(model, by_site=part in own) for part, model in enumerate(data.models)]
        data = ModelledAlignment(data.alignment, models, data.part_of_pattern, (), own)
    branches = branches_of(data, newick, lambda size: 0.01 + rng.exponential(0.2, size))
    return data, branches, data.start + rng.normal(0, 0.5, data.start.shape), own


@pytest.mark.parametrize("name", CASES)
def test_each_pattern_has_the_likelihood_of_plain_pruning(name):
    rng = np.random.default_rng(len(name))
    for n_taxa in (4, 9):
        data, binary, values, own = case(name, rng, n_taxa)
        kept = {s: x for s, x in binary.items() if data.taxa.is_trivial(s) or rng.random() < 0.6}
        found, estimate = exact_sites(data, kept, values), data.estimate(values)
        for part, (fixed, speed) in enumerate(zip(estimate.models, estimate.speeds, strict=True)):
            patterns, tree = data.part_of_pattern == part, to_tree(data.taxa, kept)
            expected = plain_sites(data.alignment, fixed, tree, speed, patterns, own.get(part))
            assert found[patterns] == pytest.approx(expected, abs=1e-6)
        # Single precision knows the rarest changes to about three digits.
        quick = engine_at(data, binary, values).sites(int(rng.integers(4 * n_taxa - 6)))
        assert quick == pytest.approx(exact_sites(data, binary, values), abs=2e-3)


@pytest.mark.parametrize("name", CASES)
def test_the_gradient_is_that_of_differences(name):
    rng = np.random.default_rng(len(name))
    data, branches, values, _ = case(name, rng, 7, 90)
    back, splits = to_slots(data.taxa, branches)
    by_slot, sweep = np.array([branches[split] for split in splits]), Sweep(data, np.float64)
    lnl, slopes = sweep.slopes(back, by_slot, values, of_model=True)
    gradient = np.concatenate([each.ravel() for each in slopes.by_value])

    def change(by_length, by_value):
        ends = (
            sweep.sites(back, by_slot + h * by_length, values + h * by_value) for h in (1e-5, -1e-5)
        )
        return np.subtract(*ends) @ data.counts / 2e-5

    assert lnl == pytest.approx(sweep.sites(back, by_slot, values) @ data.counts)
    assert gradient == pytest.approx([change(0, unit) for unit in np.eye(len(values))], abs=2e-3)
    ends = [np.isin(np.arange(len(back)), [slot, back[slot]]) for slot in walk(back)]
    assert slopes.by_length == pytest.approx([change(end, 0) for end in ends], rel=1e-5, abs=1e-4)

    engine, slot = engine_at(data, branches, values), walk(back)[3]
    engine.smooth(1, np.array([slot], dtype=np.int32), 1)
    here, below, above = (
        profiles.along(engine.partials, by_slot[slot] + h) for h in (0, -1e-3, 1e-3)
    )
    assert here[:2] == pytest.approx((lnl, slopes.by_length[3]), rel=1e-4, abs=0.02)
    assert here[2] == pytest.approx((above[1] - below[1]) / 2e-3, rel=0.02, abs=0.1)


def test_shares_of_a_large_sweep_add_up():
    rng = np.random.default_rng(0)
    sequences, newick = random_case(rng, 30, 4000)
    data = data_of(sequences, "GTR+I+G4", np.arange(4000) % 3)
    branches = branches_of(data, newick, lambda size: np.full(size, 0.1))
    back, _ = to_slots(data.taxa, branches)
    shared, whole = Sweep(data, np.float64), Sweep(data, np.float64)
    whole.shares = [(whole.spans, whole.free)]
    assert len(shared.shares) > 3
    (lnl, ours), (expected, theirs) = (
        sweep.slopes(back, np.full(len(back), 0.1), data.start, of_model=True)
        for sweep in (shared, whole)
    )
    assert lnl == pytest.approx(expected) == engine_at(data, branches).fit().lnl
    assert ours.by_value[0] == pytest.approx(theirs.by_value[0], abs=1e-4)


@pytest.mark.parametrize("model", ["GTR+F+G2{0.2}", "HKY+I{0.3}+G2{2}"])
def test_a_large_tree_does_not_underflow(model):
    rng = np.random.default_rng(1)
    sequences, newick = random_case(rng, 1288, 6, mean_length=0.5)
    data = data_of({name: row + "AC" for name, row in sequences.items()}, model)
    branches = branches_of(data, newick, lambda size: rng.exponential(0.3, size) + 1e-4)
    [fixed] = data.estimate(data.start).models
    expected = plain_sites(data.alignment, fixed, to_tree(data.taxa, branches))
    assert expected.min() < np.log(np.finfo(float).tiny)
    assert exact_sites(data, branches) == pytest.approx(expected, abs=1e-6)
    assert engine_at(data, branches).sites() == pytest.approx(expected, abs=1e-3)


def test_changes_on_the_shortest_branches_keep_their_cost_in_single_precision():
    rng = np.random.default_rng(1)
    sequences, newick = random_case(rng, 40, 30, mean_length=1)
    data = data_of(sequences, "GTR+G4{0.3}")
    branches = branches_of(data, newick, lambda size: np.full(size, lengths.MIN_LENGTH))
    [fixed] = data.estimate(data.start).models
    expected = plain_sites(data.alignment, fixed, to_tree(data.taxa, branches))
    for slot in range(0, 154, 17):
        assert engine_at(data, branches).sites(slot) == pytest.approx(expected, abs=1e-3)


def test_a_multifurcation_is_no_short_branch():
    data = data_of({f"t{i}": "AC"[i >= 20] + "G" for i in range(40)}, "JC")
    star = {data.taxa.split(1 << leaf): 0.01 for leaf in range(40)}
    [fixed] = data.estimate(data.start).models
    expected = plain_sites(data.alignment, fixed, to_tree(data.taxa, star))
    assert exact_sites(data, star) == pytest.approx(expected)


def test_fixed_likelihoods_are_iqtrees(shared):
    files = {"example": "alignments/example.phy", "mam15": "mam15/mam15.aa"}
    for row in read_tsv(shared / "reference/iqtree-fixed-loglik.tsv"):
        data = data_of(shared / "data" / files[row["dataset"]], row["model"])
        sites = exact_sites(data, branches_of(data, shared / "reference" / row["tree"]))
        assert sites @ data.counts == pytest.approx(float(row["lnl"]), abs=1e-3)


def test_messages_that_are_kept_equal_fresh_ones():
    rng = np.random.default_rng(2)
    data = data_of(random_case(rng, 15, 60)[0])
    weights, tree = rng.poisson(data.counts).astype(float), simulate.random_tree(rng, 15)

    def branches():
        return branches_of(data, simulate.newick(tree), lambda n: np.full(n, 0.1))

    engine = engine_at(data, branches(), weights=weights)
    for _ in range(30):
        tree = simulate.interchange(rng, tree)
        engine.set_branches(branches())
        engine.smooth(1, rng.integers(54, size=3).astype(np.int32), 1)
        kept = engine.sites(int(rng.integers(54)))
        assert kept == pytest.approx(
            exact_sites(data, engine.fit().branches)[weights > 0], abs=1e-4
        )
