"""The names, defaults and limits of the options. Imports nothing, so that `--help` is quick."""

SCALES = ("wide", "narrow")
FITS = ("ml", "wls")
SCHEMES = ("sites", "within-genes", "genes", "genes-then-sites")
ACCELERATIONS = ("groups", "points")

GENERAL_MEASURES = ("bp", "bayes", "au", "au2", "si", "efron", "dbp", "dau")
TEST_MEASURES = (*GENERAL_MEASURES, "kh", "wkh", "sh", "wsh", "elw", "pp")
TEST_DEFAULT_MEASURES = tuple(name for name in TEST_MEASURES if name not in ("bayes", "efron"))
REGION_MEASURES = (*GENERAL_MEASURES, "two_step", "iterated", "distance", "chi2", "normal")
REGION_DEFAULT_MEASURES = ("bp", "au", "au2", "si", "dbp", "dau")

DEFAULT_REPLICATES = 10_000
DEFAULT_LEVEL = 0.05

MIN_REPLICATES = 100
MAX_REPLICATES = 100_000_000
MAX_THREADS = 1024
MAX_CANDIDATE_TREES = 12_000
