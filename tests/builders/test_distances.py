"""The distance kernel against the textbook formulas, pair by pair."""

import numpy as np
import pytest

from benchmarks import simulate
from cladeconf.builders.distance.distances import DISJOINT, SATURATED, PairDistances
from cladeconf.builders.distance.models import DistanceModel
from cladeconf.data.alignment import PROTEIN_STATES
from cladeconf.errors import InputError
from cladeconf.formats.alignments import read_alignment
from tests.support import read_tsv


def by_formula(name, table, pi, shape):
    def log(w):
        return shape * (w ** (-1 / shape) - 1) if shape else -np.log(w)

    f, p = table / table.sum(), 1 - np.trace(table) / table.sum()
    if name in ("hamming", "JC", "Poisson", "F81"):
        b = 1 - pi @ pi if name == "F81" else 1 - 1 / len(pi)
        return p if name == "hamming" else b * log(1 - p / b)
    p1, p2 = f[0, 2] + f[2, 0], f[1, 3] + f[3, 1]
    q, (a, c, g, t) = p - p1 - p2, pi
    r, y = a + g, c + t
    if name == "K80":
        return log(1 - 2 * (p1 + p2) - q) / 2 + log(1 - 2 * q) / 4
    if name == "F84":
        A, B, C = c * t / y + a * g / r, c * t + a * g, r * y
        first = log(1 - (p1 + p2) / (2 * A) - (A - B) * q / (2 * A * C))
        return 2 * A * first - 2 * (A - B - C) * log(1 - q / (2 * C))
    if name == "TN93":
        k1, k2, k3 = 2 * a * g / r, 2 * c * t / y, 2 * (r * y - a * g * y / r - c * t * r / y)
        return (
            k1 * log(1 - p1 / k1 - q / (2 * r))
            + k2 * log(1 - p2 / k2 - q / (2 * y))
            + k3 * log(1 - q / (2 * r * y))
        )
    margins = np.sqrt(f.sum(0).prod() * f.sum(1).prod()) if name == "paralinear" else 4.0**-4
    return -np.log(np.linalg.det(f) / margins) / 4


def distances_of(alignment, model):
    model = DistanceModel.parse(model, alignment.data_type, len(alignment.states))
    return PairDistances(alignment, model)


def by_names(alignment, pairs, row):
    names = [alignment.taxa[taxon] for taxon in pairs.order]
    return {
        frozenset((names[i], names[j])): d
        for i, j, d in zip(*np.tril_indices(len(names), -1), row, strict=True)
    }


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize(
    "model",
    [
        "hamming",
        "JC",
        "F81",
        "K80",
        "F84",
        "TN93",
        "LogDet",
        "paralinear",
        "JC+G{0.5}",
        "TN93+G4{2}",
        "Poisson",
    ],
)
def test_against_the_formulas(model, gaps):
    rng = np.random.default_rng(1)
    letters = PROTEIN_STATES if model == "Poisson" else "AACGGGT"
    sequences = simulate.evolve(rng, simulate.random_tree(rng, 9, 0.04), 400, letters)
    gappy = {
        name: "".join(np.where(rng.random(400) < gaps, "-", list(s)))
        for name, s in sequences.items()
    }
    alignment = read_alignment(gappy)
    pairs, k = distances_of(alignment, model), len(alignment.states)
    weights = rng.gamma(alignment.counts, size=(70, len(alignment.counts)))
    weights[1] = rng.multinomial(200, alignment.counts / 400) * 2
    codes = alignment.codes[pairs.order]
    for found, w in zip(pairs(weights)[0][[0, 1, 69]], weights[[0, 1, 69]], strict=True):
        pi = np.array([np.sum((codes == state) @ w) for state in range(k)])
        for i, j, distance in zip(*np.tril_indices(9, -1), found, strict=True):
            table = np.zeros((k + 1, k + 1))
            np.add.at(table, (codes[i], codes[j]), w)
            exact = by_formula(pairs.model.name, table[:k, :k], pi / pi.sum(), pairs.model.shape)
            assert distance == pytest.approx(exact, rel=2e-5, abs=1e-7)


@pytest.mark.parametrize("model", ["raw", "JC69", "K80", "F84", "TN93", "logdet"])
def test_against_ape(shared, model):
    alignment = read_alignment(shared / "data/alignments/woodmouse.fasta")
    pairs = distances_of(alignment, model)
    ours = by_names(alignment, pairs, pairs(alignment.counts[None] * 1.0)[0][0])
    for row in read_tsv(shared / "reference/ape-woodmouse-distances.tsv"):
        assert ours[frozenset((row["a"], row["b"]))] == pytest.approx(float(row[model]), rel=1e-6)


def test_undefined_distances_follow_their_rules():
    alignment = read_alignment({"a": "AAAAAAAA", "b": "AAAC----", "c": "----AACC", "d": "CCCCCCCC"})
    pairs = distances_of(alignment, "JC")
    distances, events = pairs(alignment.counts[None] * 1.0)
    ours = {"".join(sorted(key)): d for key, d in by_names(alignment, pairs, distances[0]).items()}
    assert events == {SATURATED: 2, DISJOINT: 1}
    assert ours["ad"] == ours["bd"] == ours["ac"] == pytest.approx(0.75 * np.log(3))
    assert ours["bc"] == max(ours["ab"], ours["ac"])


@pytest.mark.parametrize(
    ("text", "name"),
    [("k2p+f+g4", "K80+G{1}"), ("TrN + G{1e+1}", "TN93+G{10}"), ("p", "hamming"), (None, "TN93")],
)
def test_a_distance_is_spelled_like_a_substitution_model(text, name):
    assert str(DistanceModel.parse(text, "dna", 4)) == name


@pytest.mark.parametrize("text", ["HKY85", "K80{2}", "JC+I", "JC+G+G", "JC+F{1}", "JC+", "JC+G{"])
def test_what_a_distance_cannot_use_is_refused(text):
    with pytest.raises(InputError, match="no distance for dna"):
        DistanceModel.parse(text, "dna", 4)
