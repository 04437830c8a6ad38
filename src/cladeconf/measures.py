"""One record for each measure. Imports next to nothing, so that `--help` is quick."""

from collections.abc import Iterable
from enum import Enum, Flag, auto
from typing import Literal, NamedTuple

Status = Literal["estimate", "upper", "lower", "none"]


class Value(NamedTuple):
    """What a measure came to for one hypothesis: an estimate, a one-sided 95% bound, or none."""

    p: float | None
    se: float | None
    status: Status

    def is_below(self, level: float) -> bool:
        """Say whether it is known to lie below a level."""
        return self.p is not None and self.status != "lower" and self.p < level

    def reaches(self, level: float) -> bool:
        """Say whether it is known to reach a level."""
        return self.p is not None and self.status != "upper" and self.p >= level


class Kind(Enum):
    """What sort of number a measure is. A `Caveat` withholds measures by their kind."""

    COUNT = auto()  # A share of the replicates.
    POSTERIOR = auto()  # A share of replicates that stand for a posterior distribution.
    WEIGHT = auto()  # A share of the likelihood.
    CONCORDANCE = auto()  # An exact share of the genes or sites.
    CORRECTION = auto()  # A two-sided p-value: near 1, it supports.
    TEST = auto()  # A one-sided p-value, which can only reject.


class Need(Enum):
    """What a measure asks of a problem, beyond replicates at scale 1."""

    NOTHING = auto()
    NO_REPLICATES = auto()  # It does without even those.
    SCALES = auto()
    REAL_WEIGHTS = auto()
    NORMAL_MODEL = auto()


class Use(Flag):
    """The analyses that offer a measure, and the tables of a test that print it."""

    NONE = 0
    TEST = auto()
    SUPPORT = auto()
    CONSENSUS = auto()
    CLUSTER = auto()
    REGION = auto()
    ESTIMATOR = auto()
    BATCH_TEST = auto()
    TREE_TABLE = auto()
    CLADE_TABLE = auto()
    TABLES = TREE_TABLE | CLADE_TABLE
    RESAMPLING = TEST | SUPPORT | CLUSTER | REGION


class Measure(NamedTuple):
    """A measure.

    Attributes
    ----------
    offered, default
        Where it may be asked for, and where it is computed or printed unasked.
    rank
        Of those at hand, the one of least rank picks clusters and, if it ``decides``, gives the
        verdicts.
    """

    name: str
    heading: str
    meaning: str
    papers: str
    kind: Kind
    offered: Use
    default: Use = Use.NONE
    needs: Need = Need.NOTHING
    rank: int = 99
    decides: bool = False


MEASURES: dict[str, Measure] = {}


def _fields(measure: Measure) -> tuple[float | None, float | None, Status]:
    MEASURES[measure.name] = measure
    return None, None, "none"


# fmt: off
class MeasureFields:
    """The records, which are also the fields of a row: the value, its error and its status."""

    bp, bp_se, bp_status = _fields(Measure(
        "bp", "BP", "bootstrap proportion", "Felsenstein 1985", Kind.COUNT,
        Use.RESAMPLING | Use.CONSENSUS, ~Use.NONE, rank=20))
    bayes, bayes_se, bayes_status = _fields(Measure(
        "bayes", "Bayes", "Bayesian bootstrap proportion", "Rubin 1981", Kind.POSTERIOR,
        Use.RESAMPLING, needs=Need.REAL_WEIGHTS, rank=21))
    au, au_se, au_status = _fields(Measure(
        "au", "AU", "approximately unbiased p-value", "Shimodaira 2002; Shimodaira 2008",
        Kind.CORRECTION, Use.RESAMPLING, ~Use.CONSENSUS, Need.SCALES, rank=2, decides=True))
    au2, au2_se, au2_status = _fields(Measure(
        "au2", "AU2", "two-term approximately unbiased p-value", "Shimodaira 2002",
        Kind.CORRECTION, Use.RESAMPLING, Use.TEST | Use.REGION, Need.SCALES,
        rank=3, decides=True))
    si, si_se, si_status = _fields(Measure(
        "si", "SI", "selective inference p-value", "Shimodaira & Terada 2019", Kind.CORRECTION,
        Use.RESAMPLING, Use.RESAMPLING | Use.ESTIMATOR, Need.SCALES, rank=1))
    efron, efron_se, efron_status = _fields(Measure(
        "efron", "Efron", "two-level bootstrap confidence", "Efron et al. 1996", Kind.CORRECTION,
        Use.RESAMPLING, needs=Need.REAL_WEIGHTS, rank=6, decides=True))
    dbp, dbp_se, dbp_status = _fields(Measure(
        "dbp", "DBP", "double bootstrap probability", "Efron & Tibshirani 1998", Kind.CORRECTION,
        Use.RESAMPLING, Use.TEST | Use.REGION, Need.REAL_WEIGHTS, rank=5, decides=True))
    dau, dau_se, dau_status = _fields(Measure(
        "dau", "DAU", "multiscale-double bootstrap p-value", "Shimodaira 2014", Kind.CORRECTION,
        Use.RESAMPLING, Use.TEST | Use.REGION | Use.TABLES, Need.REAL_WEIGHTS,
        rank=4, decides=True))
    alrt, alrt_se, alrt_status = _fields(Measure(
        "alrt", "aLRT", "SH-like approximate likelihood ratio test", "Guindon et al. 2010",
        Kind.COUNT, Use.SUPPORT, needs=Need.NO_REPLICATES, rank=23))
    tbe, tbe_se, tbe_status = _fields(Measure(
        "tbe", "TBE", "transfer bootstrap expectation", "Lemoine et al. 2018", Kind.COUNT,
        Use.SUPPORT | Use.CLUSTER | Use.CONSENSUS, rank=22))
    gcf, gcf_se, gcf_status = _fields(Measure(
        "gcf", "gCF", "gene concordance factor", "Minh et al. 2020", Kind.CONCORDANCE,
        Use.SUPPORT | Use.CONSENSUS, needs=Need.NO_REPLICATES, rank=24))
    scf, scf_se, scf_status = _fields(Measure(
        "scf", "sCF", "site concordance factor", "Mo et al. 2023", Kind.CONCORDANCE,
        Use.SUPPORT, needs=Need.NO_REPLICATES, rank=25))
    rooted_bp, rooted_bp_se, rooted_bp_status = _fields(Measure(
        "rooted_bp", "rooted BP", "bootstrap proportion of the rooted clade", "", Kind.COUNT,
        Use.NONE))
    kh, kh_se, kh_status = _fields(Measure(
        "kh", "KH", "Kishino-Hasegawa test", "Kishino & Hasegawa 1989", Kind.TEST,
        Use.TEST, Use.TEST | Use.BATCH_TEST, rank=13, decides=True))
    wkh, wkh_se, wkh_status = _fields(Measure(
        "wkh", "WKH", "weighted Kishino-Hasegawa test", "Kishino & Hasegawa 1989", Kind.TEST,
        Use.TEST, Use.TEST, rank=12, decides=True))
    sh, sh_se, sh_status = _fields(Measure(
        "sh", "SH", "Shimodaira-Hasegawa test", "Shimodaira & Hasegawa 1999", Kind.TEST,
        Use.TEST, Use.TEST | Use.BATCH_TEST, rank=11, decides=True))
    wsh, wsh_se, wsh_status = _fields(Measure(
        "wsh", "WSH", "weighted Shimodaira-Hasegawa test", "Shimodaira & Hasegawa 1999",
        Kind.TEST, Use.TEST, Use.TEST | Use.BATCH_TEST, rank=10, decides=True))
    ash, ash_se, ash_status = _fields(Measure(
        "ash", "ASH", "adaptive Shimodaira-Hasegawa test", "Hansen 2005; Andrews & Soares 2010",
        Kind.TEST, Use.TEST, Use.TEST | Use.BATCH_TEST | Use.TABLES, rank=0, decides=True))
    ash_support, ash_support_se, ash_support_status = _fields(Measure(
        "ash_support", "support", "1 less the largest ASH of a tree that contradicts it", "",
        Kind.TEST, Use.NONE, Use.CLADE_TABLE))
    elw, elw_se, elw_status = _fields(Measure(
        "elw", "ELW", "expected likelihood weight", "Strimmer & Rambaut 2002", Kind.WEIGHT,
        Use.TEST, Use.TEST | Use.BATCH_TEST))
    pp, pp_se, pp_status = _fields(Measure(
        "pp", "PP", "posterior probability by BIC", "Schwarz 1978", Kind.WEIGHT,
        Use.TEST, Use.TEST))
    two_step, two_step_se, two_step_status = _fields(Measure(
        "two_step", "2-step", "two-step multiscale p-value", "Shimodaira 2004", Kind.CORRECTION,
        Use.REGION))
    iterated, iterated_se, iterated_status = _fields(Measure(
        "iterated", "iterated", "iterated bootstrap probability", "Shimodaira 2008",
        Kind.CORRECTION, Use.REGION, needs=Need.NORMAL_MODEL))
    distance, distance_se, distance_status = _fields(Measure(
        "distance", "distance", "confidence level by signed distance", "", Kind.CORRECTION,
        Use.REGION, needs=Need.NORMAL_MODEL))
    chi2, chi2_se, chi2_status = _fields(Measure(
        "chi2", "chi2", "chi-square test", "", Kind.TEST, Use.REGION, needs=Need.NORMAL_MODEL))
    normal, normal_se, normal_status = _fields(Measure(
        "normal", "normal", "normal test of the signed distance", "", Kind.CORRECTION,
        Use.REGION, needs=Need.NORMAL_MODEL))
# fmt: on


def offered(use: Use) -> list[str]:
    """Return the measures that an analysis offers."""
    return [name for name, measure in MEASURES.items() if use & measure.offered]


def defaults(use: Use) -> list[str]:
    """Return the measures that an analysis computes, or a table prints, unasked."""
    return [name for name, measure in MEASURES.items() if use & measure.default]


def needing(need: Need, names: Iterable[str]) -> list[str]:
    """Return those of some measures that have a need."""
    return [name for name in names if MEASURES[name].needs is need]


def by_rank(names: Iterable[str]) -> list[str]:
    """Return measures from the most to the least telling."""
    return sorted(names, key=lambda name: MEASURES[name].rank)


def deciding_measure(names: Iterable[str], chosen: str | None = None) -> str | None:
    """Return the test among some measures that gives the verdicts, unless one was chosen."""
    return chosen or next((name for name in by_rank(names) if MEASURES[name].decides), None)


def with_support(names: Iterable[str]) -> list[str]:
    """Return some measures, and after ASH the support that comes with it."""
    return [each for name in names for each in [name, *["ash_support"] * (name == "ash")]]


def heading(name: str) -> str:
    """Return a measure's name as it is printed."""
    return MEASURES[name].heading
