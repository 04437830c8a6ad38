"""The control variate and the corrections, where the true values are known."""

from collections import Counter

import numpy as np
import pytest
from scipy import special

from cladeconf.confidence.estimates import Estimates
from cladeconf.confidence.multiscale import PRESETS, MultiscaleFit
from cladeconf.confidence.probit import Counts
from cladeconf.confidence.searched import Batch, Searches, corrected
from cladeconf.data.forest import Forest

SPLIT, SIZE = 0b1100, 2000
SCALES = PRESETS["wide"].scales[:9]


def quartets(holds):
    """Trees that have the split, or else another."""
    parents = np.where(holds[:, None], [5, 5, 4, 4, 5, -1], [5, 4, 5, 4, 5, -1]).astype(np.int32)
    return Forest(parents, np.ones(parents.shape))


def searches(rng, truth, short_cuts, likeness):
    batches = []
    for share in short_cuts:
        own, other = rng.normal(size=(2, 100))
        other = likeness * own + np.sqrt(1 - likeness**2) * other
        trees, starts = quartets(own < special.ndtri(truth)), quartets(other < special.ndtri(share))
        batches.append(Batch(trees, starts, Counter({SPLIT: rng.binomial(SIZE, share)}), SIZE))
    return Searches(4, batches)


@pytest.mark.parametrize(
    ("truth", "short_cuts", "likeness", "most_of_plain"),
    [(0.6, (0.6, 0.6), 0.99, 0.7), (0.3, (0.9, 0.5), 0.8, 1.1), (0.9, (0.99, 0.95), 0.0, 1.1)],
)
def test_a_wrong_short_cut_adds_no_bias_and_a_right_one_takes_out_noise(
    truth, short_cuts, likeness, most_of_plain
):
    rng, n_runs = np.random.default_rng(1), 300
    runs = [searches(rng, truth, short_cuts, likeness).bp([SPLIT])[0][:2] for _ in range(n_runs)]
    values, errors = np.transpose(runs)
    assert values.mean() == pytest.approx(truth, abs=4 * values.std() / np.sqrt(n_runs))
    assert values.std() == pytest.approx(errors.mean(), rel=4 / np.sqrt(2 * n_runs))
    assert values.std() < most_of_plain * np.sqrt(truth * (1 - truth) / 200)


def test_searches_that_all_agree_give_a_bound():
    value = searches(np.random.default_rng(1), 1, (1, 1), 0.5).bp([SPLIT])[0]
    assert (value.status, value.p) == ("lower", pytest.approx(0.05 ** (1 / 200)))


def correction(bp, shares):
    counts = Counts(np.round(shares[None] * 10**5), np.full(len(SCALES), 10**5))
    fit = MultiscaleFit(SCALES, counts, PRESETS["wide"])
    found = corrected(Estimates.of(np.array([bp]), 0.01), shares[[6]], fit, np.array([True]))
    return found["au"][0], found["si"][0]


def test_a_short_cut_that_is_confirmed_gives_its_own_law():
    distance, curvature = 1.5, 0.3
    shares = special.ndtr((distance - curvature * SCALES) / np.sqrt(SCALES))
    au, si = correction(shares[6], shares)
    tail = special.ndtr(-distance - curvature)
    assert (au.p, si.p) == pytest.approx((1 - tail, 1 - tail / special.ndtr(-curvature)), abs=0.005)


@pytest.mark.parametrize("flat", [0.92, 1.0])
def test_flat_counts_that_the_searches_contradict_do_not_become_an_si(flat):
    _, si = correction(0.6, np.full(len(SCALES), flat))
    of_flat_boundary = 2 * 0.6 - 1
    assert si.p < of_flat_boundary + 0.01
    assert abs(si.p - of_flat_boundary) < 2 * si.se + 0.01
