"""The steps of work. A stage's name keys its random streams, and its value is only a label."""

from enum import Enum, unique


@unique
class Stage(Enum):
    """Rewording a label changes no result. Renaming a member changes those of every seed."""

    GENES = "genes"
    RESAMPLING = "resampling"
    POSTERIOR = "Bayesian bootstrap"
    ADAPTIVE = "adaptive SH test"
    JACKKNIFE = "leaving out units"
    TWO_STEP = "two-step bootstrap"
    BOUNDARIES = "finding boundaries"
    PROJECTING = "projecting"
    EFRON = "Efron's correction"
    INNER = "inner bootstrap"
    DOUBLE = "double bootstrap"
    DISTANCES = "distances"
    ITERATION = "bootstrap iteration"
    ESTIMATOR = "trying the estimator"
    RATCHET = "parsimony ratchet"
    MODELS = "choosing the model"
    SEARCH = "search"
    STARTS = "starts"
    OTHER_STARTS = "other starts"
    ROUND = "round"
    NEARBY = "replicate searches"
    RIVALS = "rival trees"
    PILOT = "pilot"
    MOVES = "fitting rearrangements"
    CLADES = "named clades"
    ARRANGEMENTS = "arrangements"
    RESOLVING = "resolving"
    RANKING = "ranking the trees"
    FITTING = "fitting the trees"
