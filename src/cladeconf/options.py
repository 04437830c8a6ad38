"""The names, defaults and limits of the options. Imports nothing, so that `--help` is quick."""

SCALES = ("wide", "narrow")
FITS = ("ml", "wls")
SCHEMES = ("sites", "within-genes", "genes", "genes-then-sites")

TEST_MEASURES = ("bp", "au", "au2", "si", "kh", "wkh", "sh", "wsh", "elw", "pp")
TEST_DEFAULT_MEASURES = TEST_MEASURES

DEFAULT_REPLICATES = 10_000
DEFAULT_LEVEL = 0.05

MIN_REPLICATES = 100
MAX_REPLICATES = 100_000_000
MAX_THREADS = 1024
MAX_CANDIDATE_TREES = 12_000
