"""The fitter against published fits, and against a general-purpose optimiser."""

from collections import defaultdict

import numpy as np
import pytest
from scipy import optimize, special

from cladeconf.confidence.estimates import Estimates
from cladeconf.confidence.multiscale import PRESETS, MultiscaleFit, Preset
from cladeconf.confidence.probit import Counts
from cladeconf.confidence.scaling_law import Law, fit_law
from tests.support import read_tsv

WIDE, NARROW = PRESETS["wide"], PRESETS["narrow"]
# Expected counts for a cone, from quadrature.
WIDE_HITS = [0, 0, 0, 5, 25, 82, 197, 375, 608, 875, 1155, 1430, 1689]
NARROW_HITS = [89, 108, 131, 161, 197, 242, 298, 370, 462, 581]
OUTSIDE = np.array([False])


def counts_of(hits, size=10_000):
    hits = np.atleast_2d(np.array(hits, dtype=float))
    return Counts(hits, np.full(hits.shape[1], float(size)))


def fitted(scales, counts, laws, penalised=False, **options):
    return MultiscaleFit(scales, counts, Preset(scales, tuple(laws), penalised), **options)


@pytest.mark.parametrize(
    ("name", "parameters", "deviance", "au2", "au3", "si"),
    [
        ("poly.1", [2.29008], 523.211, 0.01101, 0.01101, 0.02202),
        ("poly.2", [1.96816, 0.11057], 16.840, 0.03161, 0.03161, 0.05811),
        ("poly.3", [1.89178, 0.17216, -0.00716], 2.471, 0.04083, 0.04341, 0.07600),
        ("sing.3", [1.7899, 0.2709, 0.622], 0.982, 0.04576, 0.06184, 0.10023),
    ],
)
def test_each_law_on_the_cone(name, parameters, deviance, au2, au3, si):
    fit = fitted(WIDE.scales, counts_of(WIDE_HITS), [Law(name)])
    digits = 5e-4 if name == "sing.3" else 1e-5
    assert fit.fits[0].parameters[0] == pytest.approx(parameters, abs=digits)
    assert fit.fits[0].deviance[0] == pytest.approx(deviance, abs=1e-3)
    found = [fit.au(2).value[0], fit.au(3).value[0], fit.si(OUTSIDE).value[0]]
    assert found == pytest.approx([au2, au3, si], abs=1e-5)


def test_akaike_average_and_penalty_on_the_cone():
    counts = counts_of(WIDE_HITS)
    average = fitted(WIDE.scales, counts, WIDE.laws)
    assert [average.au(k).value[0] for k in (2, 3)] == pytest.approx([0.04417, 0.05589], abs=1e-5)
    assert fitted(WIDE.scales, counts, [Law("poly.2")]).au().se[0] == pytest.approx(
        151e-5, abs=1e-5
    )
    penalised = fitted(WIDE.scales, counts, [Law("sing.3")], penalised=True)
    assert penalised.fits[0].parameters[0, 2] == pytest.approx(0.545, abs=1e-3)
    assert penalised.au().value[0] == pytest.approx(0.0582, abs=1e-4)


def test_narrow_fit_by_likelihood():
    fit = MultiscaleFit(NARROW.scales, counts_of(NARROW_HITS), NARROW)
    assert fit.fits[0].parameters[0] == pytest.approx([1.88827, 0.17001], abs=1e-5)
    assert fit.au().value[0] == pytest.approx(0.042874, abs=1e-6)
    assert fit.au().se[0] == pytest.approx(0.00478, abs=1e-5)


def test_narrow_fit_by_least_squares_is_that_of_pvclust():
    fit = MultiscaleFit(NARROW.scales, counts_of(NARROW_HITS), NARROW, method="wls")
    law = fit.fits[0]
    assert law.parameters[0] == pytest.approx([1.888256, 0.170016], abs=1e-6)
    assert (law.deviance[0], law.degrees_of_freedom[0]) == pytest.approx((0.194449, 8), abs=1e-6)
    found = [fit.au().value[0], fit.au().se[0], fit.au(1).value[0]]
    assert found == pytest.approx([0.0428764, 0.0047637, 0.0197820], abs=1e-7)


@pytest.mark.parametrize("data", ["mam15", "lung73"])
def test_scaleboots_stored_fits(shared, data):
    cells = defaultdict(list)
    for row in read_tsv(shared / f"reference/scaleboot-{data}-counts.tsv"):
        cells[row["item"]].append([float(row[key]) for key in ("sigma2", "nboot", "count")])
    items, table = list(cells), np.array(list(cells.values()))
    scales, counts = table[0, :, 0], Counts(table[:, :, 2], table[0, :, 1])
    fit = MultiscaleFit(scales, counts, WIDE)
    ours = {law.law.name: law for law in fit.fits}
    for row in read_tsv(shared / f"reference/scaleboot-{data}-fits.tsv"):
        law, item = ours[row["model"]], items.index(row["item"])
        z = law.law.psi(law.parameters[item], scales) / np.sqrt(scales)
        # scaleboot clips probabilities this small, which changes the deviance of a very bad fit.
        if special.ndtr(-z[counts.hits[item] > 0]).min() > 1e-10:
            deviance = law.deviance[item] + 2 * law.penalty[item]
            assert deviance == pytest.approx(float(row["deviance"]), abs=1e-3)
        for k in (1, 2, 3):
            au = special.ndtr(-law.extrapolate(k, -1)[0][item])
            assert au == pytest.approx(float(row[f"k{k}"]), abs=1e-4)
    for row in read_tsv(shared / f"reference/scaleboot-{data}-pvalues.tsv"):
        if row["estimator"] == "average":
            item = items.index(row["item"])
            inside = np.full(len(items), row["hypothesis"] == "alternative")
            assert fit.raw_au(3).value[item] == pytest.approx(float(row["k3"]), abs=1e-4)
            assert fit.raw_si(3, inside).value[item] == pytest.approx(float(row["si_k3"]), abs=1e-4)


@pytest.mark.parametrize("name", ["poly.2", "poly.3", "sing.3", "sing.4"])
def test_no_general_optimiser_finds_a_better_fit(name):
    rng, law, scales = np.random.default_rng(1), Law(name), WIDE.scales
    truths = rng.uniform([-3, -0.5, 0], [3, 0.8, 1], size=(12, 3))
    hits = rng.binomial(10_000, special.ndtr(-Law("sing.3").psi(truths, scales) / np.sqrt(scales)))
    fit = fit_law(law, scales, counts_of(hits), penalised=True)

    def loss(parameters, row):
        z = law.psi(parameters, scales) / np.sqrt(scales)
        fitness = row @ special.log_ndtr(-z) + (10_000 - row) @ special.log_ndtr(z)
        return parameters**2 @ law.ridge(True) - fitness

    bounds = [(None, None)] * len(law.powers) + [(0, 1)] * law.singular
    for row, ours in zip(hits, fit.parameters, strict=True):
        start = np.full(law.n_parameters, 0.1)
        theirs = optimize.minimize(loss, start, args=(row,), bounds=bounds)
        assert loss(ours, row) <= theirs.fun + 1e-4


def test_the_taylor_series_converges_to_psi():
    law, parameters = Law("sing.4"), np.array([1.0, 0.4, -0.1, 0.7])
    exact = law.psi(parameters, np.array([1.3]))[0]
    assert law.extrapolate(parameters, 15, 1.3) == pytest.approx(exact, abs=1e-9)


def test_a_flat_boundary_gives_si_from_twice_the_tail():
    z = np.array([[1.0], [-1.0]]) / np.sqrt(NARROW.scales)
    fit = MultiscaleFit(NARROW.scales, counts_of(1e4 * special.ndtr(-z)), NARROW)
    tail = special.ndtr(-1)
    assert fit.au().value == pytest.approx([tail, 1 - tail])
    assert fit.si(np.array([False, True])).value == pytest.approx([2 * tail, 1 - 2 * tail])


def test_degenerate_counts_give_bounds():
    hits = [[0] * 13, [10_000] * 13, [0] * 12 + [4]]
    fit = MultiscaleFit(WIDE.scales, counts_of(hits), WIDE)
    for estimates in (fit.au(), fit.si(np.array([False, True, False]))):
        assert estimates.status.tolist() == ["upper", "lower", "upper"]
        assert estimates.value == pytest.approx([3e-4, 1 - 3e-4, 3e-4], abs=1e-6)


def test_stray_hits_cannot_revive_a_hopeless_tree():
    hits = [[1, 0, 0, 0, 0, 0, 0, 0, 0, 1]]
    fit = MultiscaleFit(NARROW.scales, counts_of(hits), NARROW)
    assert fit.raw_au(3).value[0] > 0.1
    capped = fit.au(ceiling=Estimates.of(np.array([0.002]), 0.0004))
    assert (capped.value[0], capped.status[0]) == (0.002, "upper")
    assert fit.au().status[0] == "upper"


def test_a_misfit_is_noted():
    hits = np.array(WIDE_HITS) + 300 * (np.arange(13) % 2)
    notes = MultiscaleFit(WIDE.scales, counts_of([WIDE_HITS, hits]), WIDE).au().caveats
    assert notes["misfit"].tolist() == [False, True]
