"""`region_test` against exact values: within four of the standard errors that it reports."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cladeconf
from cladeconf import InputError, region_test, topology_test
from cladeconf.analyses.region.problems import Estimator, YesOrNo
from cladeconf.confidence.boundary import project, survey_far_sides
from cladeconf.confidence.multiscale import PRESETS, MultiscaleFit
from cladeconf.confidence.probit import Counts
from cladeconf.confidence.projected import Projection, double_batch
from cladeconf.confidence.two_step import FIRST_SCALES, SECOND_SCALES, fit_two_step
from cladeconf.execution.runner import Runner
from cladeconf.regions import Ball, HalfSpace, Indicator, Polyhedron, Surface
from cladeconf.resampling.schemes import Scheme
from tests.support import normal_sites

Y_A, Y_B = (1 / np.sqrt(2), np.sqrt(8 / 3)), (4.5 / np.sqrt(2), 0.5 / np.sqrt(6))
FIRST_IS_LARGEST = Polyhedron([[-1, 1, 0], [-1, 0, 1]])
CONE = Polyhedron([[3**-0.5, 1], [-(3**-0.5), 1]])


def assert_exact(result, **exact):
    for measure, value in exact.items():
        se = getattr(result, f"{measure}_se")
        assert getattr(result, f"{measure}_status") == "estimate"
        assert getattr(result, measure) == pytest.approx(value, abs=max(4 * se, 5e-5)), measure


def check(data, region=None, *, exact, **options):
    result = region_test(data, region, measures=list(exact), seed=1, **options)
    assert_exact(result, **exact)
    return result


def test_half_plane():
    measures = (
        "bp",
        "bayes",
        "au",
        "efron",
        "dbp",
        "dau",
        "distance",
        "normal",
        "two_step",
        "iterated",
    )
    exact = dict.fromkeys(measures, 1 - 0.93319) | {"si": 2 * (1 - 0.93319)}
    result = check([4.5, 0], HalfSpace([1, 0], 3), exact=exact)
    assert [*result.projection, result.signed_distance] == pytest.approx([3, 0, 1.5])


@pytest.mark.parametrize(
    ("dimension", "radius", "length", "bp", "au2", "au", "unbiased"),
    [
        (2, 3, 4.5, 0.05082, 0.08704, 0.08578, 0.08641),
        (4, 5, 7, 0.01211, 0.04062, 0.04014, 0.04035),
        (4, 5, 3.5, 0.87294, 0.96894, 0.96813, 0.96859),
    ],
)
def test_spheres(dimension, radius, length, bp, au2, au, unbiased):
    exact = {"bp": bp, "au2": au2, "au": au} | dict.fromkeys(("dbp", "dau", "distance"), unbiased)
    check(length * np.eye(dimension)[0], Ball(radius), exact=exact)


@pytest.mark.long
def test_efron_and_iteration_on_the_disc():
    check([4.5, 0], Ball(3), exact={"efron": 1 - 0.90269, "iterated": 0.08641})


@pytest.mark.parametrize(
    ("h0", "point", "values"),
    [
        (0, Y_A, (0.2053, 0.03758, 0.01966, 0.04600, 0.06250, 0.06147, 0.07007)),
        (0, Y_B, (0.2096, 0.03855, 0.03846, 0.03931, 0.03675, 0.03952, 0.03694)),
        (0.1, Y_A, (0.1806, 0.03214, 0.01843, 0.04179, 0.05459, 0.04812, 0.05487)),
        (0.1, Y_B, (0.2084, 0.03828, 0.03811, 0.03923, 0.03660, 0.03939, 0.03683)),
        (1, Y_A, (0.0278, 0.00372, 0.00272, 0.00482, 0.00516, 0.00484, 0.00512)),
    ],
)
def test_cone_and_hyperbolas(h0, point, values):
    exact = dict(zip(("chi2", "normal", "bp", "au2", "au", "dbp", "dau"), values, strict=True))
    chi2 = exact.pop("chi2")
    region = Surface(lambda u: np.sqrt(h0**2 + u**2 / 3))
    check(point, region, exact=exact)
    assert region_test(point, region, measures="chi2").chi2 == pytest.approx(chi2, abs=1e-4)


@pytest.mark.parametrize(
    ("means", "dbp", "dau"), [((0, 1.5, 2.5), 0.06147, 0.07007), ((0, -2, 2.5), 0.03952, 0.03694)]
)
def test_the_cone_as_three_means_and_as_three_trees(means, dbp, dau):
    check(means, FIRST_IS_LARGEST, exact={"dbp": dbp, "dau": dau})
    result = topology_test(normal_sites(means), seed=1)
    assert_exact(result.trees[0], dbp=dbp, dau=dau)
    assert result.diagnostics["projections"][0]["faces"] == (2 if means[1] > 0 else 1)


@pytest.mark.parametrize(
    ("h0", "u", "dbp"),
    [(1, 0, 0.0050), (1, 0.5, 0.0048), (1, 1, 0.0043), (0, 0.5, 0.0376), (0, 1, 0.0270)],
)
def test_a_wrong_projection_has_its_known_effect(h0, u, dbp):
    def h(u):
        return np.sqrt(h0**2 + u**2 / 3)

    rng, point = np.random.default_rng(1), np.array(Y_A)
    wrong = Projection(Surface(h), point, np.array([u, -h(u)]) - point)
    batches = [double_batch(wrong, rng, 400, np.ones(1))[0] for _ in range(12)]
    assert np.mean(batches) == pytest.approx(dbp, abs=4 * stats.sem(batches) + 5e-5)


def test_efron_distance_and_iteration_on_the_cone():
    check(Y_A, CONE, exact={"distance": 0.07179, "iterated": 0.0811})
    check(Y_B, CONE, exact={"distance": 0.03858, "efron": 0.03876})


def test_any_covariance_is_a_change_of_coordinates():
    mixing = np.array([[2e3, 0], [-0.001, 0.002]])
    normals = CONE.normals @ np.linalg.inv(mixing)
    exact = {"bp": 0.01966, "dbp": 0.06147, "dau": 0.07007, "normal": 0.03758}
    for region in (Polyhedron(normals), Indicator(Polyhedron(normals).contains, vectorized=True)):
        check(mixing @ Y_A, region, covariance=mixing @ mixing.T, exact=exact)
    check([9, 0], Ball(6), covariance=4, exact={"bp": 0.05082, "dau": 0.08641})


def test_a_region_and_its_complement_sum_to_one():
    inside, outside = (region_test(Y_A, region, seed=1) for region in (~CONE, CONE))
    for measure in inside.settings["measures"]:
        assert getattr(inside, measure) == pytest.approx(1 - getattr(outside, measure))
    assert inside.diagnostics["counts"][0][6] == round(inside.bp * 10_000)


def test_a_singular_covariance_is_noted():
    covariance = [[1, 1], [1, 1]]
    result = check([4.5, 0], HalfSpace([1, 0], 3), covariance=covariance, exact={"dau": 0.06681})
    assert "singular" in result.notes[0]


def test_a_small_region_that_holds_the_data_is_not_rejected():
    result = region_test([0.5] + [0] * 29, Ball(1), replicates=2000, seed=1)
    assert (result.au, result.si, result.dbp, result.dau) == (None,) * 4


def test_failures_of_the_bayesian_bootstrap_are_not_dropped():
    def whole_weights_only(data, weights):
        return weights @ data > 10 if weights.min() in (0, 1) else None

    options = {"weighted": True, "measures": "bayes", "replicates": 500, "seed": 1}
    result = region_test(SUCCESSES, estimator=whole_weights_only, **options)
    assert (result.bayes, result.input["n_failed"]) == (None, 500)


def test_a_region_too_small_to_hit_is_not_rejected():
    result = region_test([1, 0, 0], Ball(0.005), measures="bp,au", seed=1)
    assert (result.bp_status, result.au_status) == ("upper", "upper")
    assert result.au > 0.5


@pytest.mark.parametrize(
    ("region", "options", "message"),
    [
        (Polyhedron([[1, 0], [-1, 0]], -1), {}, "empty"),
        (Indicator(lambda x: x[:, 0] != x[:, 0], vectorized=True), {}, "empty"),
        (Indicator(lambda x: x[:, 0] == x[:, 0], vectorized=True), {}, "everything"),
        (HalfSpace([0, 1], -1), {"covariance": [1, 0]}, "direction of no variance"),
        (Ball(1), {"covariance": [[1, 2], [2, 1]]}, "positive semi-definite"),
        (Ball(1, [0, 0, 0]), {}, "3 dimensions"),
        (Indicator(lambda x: 1 / int(x[0] < 3) > 0), {}, "ZeroDivisionError"),
        (Surface(lambda u: np.where(u > 0, u, np.nan)), {}, "NaN"),
        (Indicator(lambda x: x[0]), {}, "True or False"),
        (lambda x: x[0] > 0, {}, "estimator=function"),
    ],
)
def test_unusable_regions_are_explained(region, options, message):
    with pytest.raises(InputError, match=message):
        region_test([2, 0], region, seed=1, **options)


SUCCESSES = np.repeat([1.0, 0.0], [16, 84])


def over_a_tenth(data, weights):
    return (1 + np.sign(np.round(weights @ data - 10, 9))) / 2


def test_binomial_proportion():
    options = {
        "estimator": over_a_tenth,
        "weighted": True,
        "vectorized": True,
        "replicates": 100_000,
    }
    check(SUCCESSES, exact={"bp": 0.95387, "bayes": 0.96320, "efron": 0.96907}, **options)
    check(SUCCESSES, exact={"bayes": 0.97747}, prior=1, **options)
    # The published recipe gives the acceleration the wrong sign.
    published = region_test(SUCCESSES, measures="efron", acceleration="points", seed=1, **options)
    assert published.efron < 0.96907 - 4 * published.efron_se


def test_rows_may_be_an_array_or_a_frame():
    def says(mean):
        return (1 + np.sign(np.round(mean - 0.1, 9))) / 2

    exact = {"bp": 0.95387}
    check(SUCCESSES, estimator=lambda rows: says(rows.mean()), exact=exact)
    check(SUCCESSES, estimator=lambda rows: says(rows.mean(axis=1)), vectorized=True, exact=exact)
    frame = pd.DataFrame({"cured": SUCCESSES})
    check(frame, estimator=lambda rows: says(rows.cured.mean()), replicates=1000, exact=exact)


def mean_of_exponentials(rng, centres, scale):
    return rng.gamma(10 / scale, centres * scale / 10)


def test_exponential_mean():
    check(
        1.570522,
        estimator=lambda means: means[:, 0] <= 1,
        sampler=mean_of_exponentials,
        vectorized=True,
        replicates=200_000,
        exact={"bp": 0.11152, "efron": 1 - 0.94997, "two_step": 0.05279, "dbp": 0.05},
    )


def test_the_two_step_fit_of_the_exact_probabilities():
    def probability(first, second):
        law = stats.gamma(10 / first, scale=1.570522 * first / 10)
        if not second:
            return law.cdf(1)
        return law.expect(lambda mean: stats.gamma.cdf(1, 10 / second, scale=mean * second / 10))

    cells = np.array([(first, second) for first in FIRST_SCALES for second in (0, *SECOND_SCALES)])
    exact = np.array([probability(*cell) for cell in cells])
    assert exact[::3] == pytest.approx([0.29903, 0.18746, 0.11152, 0.06215, 0.03225], abs=1e-5)
    assert exact[7:9] == pytest.approx([0.26681, 0.18655], abs=1e-5)
    counts = Counts(1e4 * exact[None], np.full(len(cells), 1e4))
    assert fit_two_step(cells, counts).value[0] == pytest.approx(0.05279, abs=1e-4)
    one_step = Counts(counts.hits[:, ::3], counts.sizes[::3])
    fit = MultiscaleFit(FIRST_SCALES, one_step, PRESETS["narrow"], method="wls")
    assert fit.au().value[0] == pytest.approx(0.07527, abs=1e-5)


def normal_noise(rng, centres, scale):
    return rng.normal(centres, np.sqrt(scale))


def degree_by_cp(points):
    gains = np.cumsum(np.column_stack([np.zeros(len(points)), points**2 - 2]), axis=1)
    return np.array(["constant", "linear", "quadratic"])[gains.argmax(axis=1)]


def test_every_label_gets_its_confidence(tmp_path):
    options = {"estimator": degree_by_cp, "sampler": normal_noise, "vectorized": True, "seed": 1}
    result = region_test([2, 2], **options)
    assert [row.name for row in result.hypotheses] == ["quadratic", "linear", "constant"]
    for label, bp in (("constant", 0.113), ("linear", 0.201), ("quadratic", 0.686)):
        assert result[label].bp == pytest.approx(bp, abs=4 * result[label].bp_se + 5e-4)
    assert result.bp == result["quadratic"].bp
    result.save(tmp_path, figures=False)
    assert repr(cladeconf.load_result(tmp_path)) == repr(result)


@pytest.mark.parametrize("failure", ["raise", np.nan, None])
@pytest.mark.parametrize("yes", [True, "label"])
@pytest.mark.parametrize("vectorized", [False, True])
def test_a_failed_replicate_is_never_a_no(failure, yes, vectorized):
    def one(point):
        if point[0] < 2:
            return yes
        if failure == "raise":
            raise ArithmeticError
        return failure

    estimator = (lambda points: list(map(one, points))) if vectorized else one
    options = {"sampler": normal_noise, "vectorized": vectorized, "measures": "bp", "seed": 1}
    result = region_test(0, estimator=estimator, replicates=2000, **options)
    assert result.bp_status == "lower"
    assert result.input["n_failed"] == pytest.approx(2000 * 0.02275, abs=4 * 6.7)
    assert "left out" in result.notes[0]
    with pytest.raises(InputError, match="too many"):
        region_test(1.5, estimator=estimator, replicates=500, **options)
    with pytest.raises(InputError, match="the data"):
        region_test(3, estimator=estimator, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": np.mean}, "must return a decision"),
        ({"estimator": np.any, "measures": "efron"}, "weighted=True"),
        ({"estimator": np.any, "measures": "chi2"}, "normal observation"),
        ({"estimator": np.any, "vectorized": True}, "one outcome for each"),
        ({}, "either a region"),
    ],
)
def test_unusable_estimators_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        region_test(SUCCESSES, **options)


@pytest.mark.parametrize(
    ("means", "region", "dbp", "dau"),
    [
        ((0, 1.5, 2.5), FIRST_IS_LARGEST, 0.06147, 0.07007),
        ((0, -2, 2.5), FIRST_IS_LARGEST, 0.03952, 0.03694),
        ((4.5, 0), Ball(3), 0.08641, 0.08641),
        ((3.5, 0, 0, 0), Ball(5), 0.96859, 0.96859),
    ],
)
@pytest.mark.long
def test_the_double_bootstrap_of_a_black_box(means, region, dbp, dau):
    rows = normal_sites(means, 120).T + 3
    options = {"weighted": True, "vectorized": True, "replicates": 30_000, "threads": 2}
    check(
        rows,
        estimator=lambda d, w: region.contains(w @ d),
        exact={"dbp": dbp, "dau": dau},
        **options,
    )


def test_the_projection_of_a_black_box_finds_the_vertex():
    rows = normal_sites((0, 1.5, 2.5), 1000).T + 3
    estimator = Estimator(lambda w: FIRST_IS_LARGEST.contains(w @ rows), lambda w: (w,), True)
    problem = YesOrNo(estimator, Scheme(np.ones(1000, dtype=int)))
    survey = survey_far_sides(problem, np.array([False]), np.array([0]), 10_000, Runner(1))[0]
    # An error of 0.13 between the means would lower DBP by a tenth.
    assert np.ptp(project(np.random.default_rng(1), survey) @ rows) < 0.13


@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (lambda data, weights: weights @ data > 4, "too rare"),
        (
            lambda data, weights: weights @ data + 3 * np.sin(1e6 * weights @ np.arange(100)) > 10,
            "no clear tangent plane",
        ),
    ],
)
def test_a_black_box_without_a_sound_dau_says_why(estimator, reason):
    data = SUCCESSES + np.linspace(0, 0.01, 100)
    options = {"weighted": True, "vectorized": True, "measures": "dau", "seed": 1}
    result = region_test(data, estimator=estimator, **options)
    assert result.dau is None
    assert reason in result.note


def test_threads_change_nothing():
    options = {"measures": "au,efron,dau,distance,two_step", "seed": 3}
    one, two = (region_test(Y_A, CONE, threads=n, **options).to_json() for n in (1, 2))
    assert one == two


def test_the_malaria_clade():
    assert cladeconf.efron_confidence(0.962, 1511 / 2800, 0.0129) == pytest.approx(0.938, abs=5e-4)
    for bp, z in ((stats.norm.cdf(1.77), 1.5357), (1923 / 2000, 1.5341)):
        confidence = cladeconf.efron_confidence(bp, 1511 / 2800, 0.0129)
        assert stats.norm.ppf(confidence) == pytest.approx(z, abs=1e-4)


@pytest.mark.parametrize(
    ("bp", "z0", "a", "confidence"),
    [
        (0.94918, 0.16996, 0, 0.90269),
        (0.95387, -0.04318, -0.03091, 0.96907),
        (0.88848, -0.10565, -0.10541, 0.94997),
    ],
)
def test_efrons_formula(bp, z0, a, confidence):
    assert cladeconf.efron_confidence(bp, stats.norm.cdf(z0), a) == pytest.approx(
        confidence, abs=2e-5
    )
