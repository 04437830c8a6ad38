"""Why a value or an answer is doubtful. Code goes by the member, readers by the sentence."""

from enum import StrEnum

from cladeconf.measures import Kind

MIN_SAMPLE_SIZE = 10
MIN_HITS = 10
MIN_EFFECTIVE_SITES = 5

_CORRECTED = (Kind.POSTERIOR, Kind.CORRECTION)
_P_VALUES = (Kind.CORRECTION, Kind.TEST)
_ALL = tuple(kind for kind in Kind if kind is not Kind.CONCORDANCE)
_TERRACE = "unresolved: good trees with and without it tie at every site, as when genes are missing"


# fmt: off
class Caveat(StrEnum):
    """A code for the JSON, a sentence, and the kinds of measure that `withhold` takes away."""

    sentence: str
    withholds: tuple[Kind, ...]

    def __new__(cls, code: str, sentence: str, withholds: tuple[Kind, ...] = ()) -> "Caveat":
        caveat = str.__new__(cls, code)
        caveat._value_, caveat.sentence, caveat.withholds = code, sentence, withholds
        return caveat

    # Of one measure's computation.
    WEAK_FIT = "weak_fit", (
        f"the scaling fit is weak: under {MIN_HITS} replicates fell on the other side at scale 1")
    MISFIT = "misfit", (
        "the scaling law fits the counts poorly, so AU and SI are less sure than their errors say")
    NOT_FITTED = "not_fitted", (
        "too few replicates fell on the other side to fit AU or SI, so the bound is that of BP")
    TOO_THIN = "too_thin", (
        "almost no replicate agrees with the data, whose side is too small to fit AU or SI")
    TOO_FEW_SCALES = "too_few_scales", (
        f"AU and SI need several scales, and so at least {MIN_SAMPLE_SIZE} units to resample")
    WRONG_SIDE = "wrong_side", (
        "the fit puts the data on the wrong side of the boundary, so SI is unreliable")
    ON_BOUNDARY = "on_boundary", "the data lie on the boundary, so SI has no side"
    CAPPED_BY_WSH = "capped_by_wsh", (
        "too few replicates favour it, so WSH is given as an upper bound of the corrected values")
    CAPPED_BY_CHI2 = "capped_by_chi2", (
        "too few replicates cross the boundary, so the chi-square test is given as a bound")
    FAILS_ON_WEIGHTS = "fails_on_weights", "the estimator fails too often on real weights"
    FAILS_IN_TWO_STEPS = "fails_in_two_steps", "the estimator fails too often in two steps"
    TOO_SPARSE = "too_sparse", (
        "too few replicates fell on the other side for the two-step bootstrap")
    NO_ACCELERATION = "no_acceleration", (
        "too few replicates fell on the other side to find Efron's acceleration, so it is 0")
    NO_BOUNDARY = "no_boundary", (
        "no replicate fell on the other side, so Efron's value rests on the bound of BP")
    EFRON_UNDEFINED = "efron_undefined", (
        "Efron's correction is undefined here, or the estimator fails too often at the boundary")
    DAU_UNSTABLE = "dau_unstable", (
        "DAU is unstable: the double bootstrap changes quickly with the inner scale")
    DAU_SLOW = "dau_slow", "DAU is slow for so many trees, and was left out"
    ONE_SIDED = "one_sided", (
        "the double bootstrap has no value: its replicates all fell on one side")
    TOO_RARE = "too_rare", (
        "one side is too rare for the inner level of the double bootstrap, so raise the replicates")
    TOO_ROUGH = "too_rough", (
        "the boundary has no clear tangent plane, so the double bootstrap has no null point")

    # Of the hypotheses of a test.
    ALL_TIED = "all_tied", "all the trees tie: nothing to test"
    IN_EVERY_TREE = "in_every_tree", "in every tree, so it cannot be tested"
    TIED = "tied", "tied trees share one result: {}"
    PARTLY_HELD = "partly_held", (
        "unresolved: tied trees disagree on this clade, and it has its share of their BP")
    RESOLVED = "resolved", "it is multifurcating as given, so its best resolution is tested"
    TOO_FEW_GENES = "too_few_genes", (
        f"no test is valid when fewer than {MIN_SAMPLE_SIZE} genes are resampled"), _P_VALUES
    FEW_SITES = "few_sites", (
        f"in effect under {MIN_EFFECTIVE_SITES} sites set it apart from its rival, where the "
        "corrected values are too extreme, so only ASH can give a verdict")
    OFFSET = "offset", (
        "it trails by a small, nearly constant amount, as a poorly optimised tie would: "
        "not rejected")

    # Of the clades of one tree.
    TRIVIAL = "trivial", "every unrooted tree has this split, so only its rooted BP says anything"
    UNCONFIRMED = "unconfirmed", (
        "the searches do not confirm RELL here, so the measures that rest on it alone are withheld")
    NO_BRANCH = "no_branch", "it is no branch of the tree, so it has no aLRT or concordance"
    NONE_DECISIVE = "none_decisive", "no gene or no site is decisive for its branch"
    CONSTRAINED = "constrained", "the constraint requires it, so it has no support to measure", _ALL
    PARTLY_CONSTRAINED = "partly_constrained", (
        "the constraint requires it, but for the free taxa: its support is only for their places")
    FEW_UNITS = "few_units", (
        "it rests mainly on {}, too little for any correction of BP"), _CORRECTED
    FEW_UNITS_AGAINST = "few_units_against", (
        "the case against it rests mainly on {}, too little for any correction of BP"), _CORRECTED
    LARGE_CORRECTION = "large_correction", (
        "it rests largely on {}, too little for the upward correction of its BP"), _CORRECTED
    FEW_UNITS_KEPT = "few_units_kept", (
        "its values rest largely on {}, so AU and SI are given as in pvclust but are unreliable")
    UNOPPOSED = "unopposed", (
        "the estimated tree has too little for or against it for any correction of BP"), _CORRECTED
    AU_OF_FOUND = "au_of_found", (
        "its AU is withheld: it was found in the data, and yet the fit says that they lack it"
        ), _CORRECTED
    SHORT_BRANCH = "short_branch", (
        "its branch stands for under 3 changes, too few for any correction of BP"), _CORRECTED
    ARTEFACT = "artefact", (
        "its branch stands for under 3 changes, too few for the high BP that it was given"), _ALL
    TERRACE = "terrace", _TERRACE, _CORRECTED
    TERRACE_WITH_HIGH_BP = "terrace_with_high_bp", _TERRACE, _ALL
# fmt: on


class Alarm(StrEnum):
    """How the notes begin that can overturn an answer, from the gravest down."""

    FEW_GENES = "Few genes decide the winner"
    OUTLYING_GENES = "Some genes stand out against the winner"
    UNEVEN_COVERAGE = "Uneven coverage distorts the distances"
    SATURATED = "These sequences lie on saturated branches"
    NEAR_NAMES = "These names nearly match"
    AMBIGUOUS = "Many letters are ambiguous"
    DOMINANT_ROWS = "A few rows dominate"
    DOMINANT_COLUMNS = "A few columns dominate"
    FEW_CONSTANT = "Hardly any sites are constant"
    UNSURE_PAIRS = "The tree itself rests on pairs of sequences"
    UNKNOWN_NAMES = "No gene has"
    FAILED_REPLICATES = "The estimator raised an exception"
    LONE_CLIMB = "No two climbs"
    LONE_SEARCH = "Only one of"
    FEW_UNITS = "With only"
