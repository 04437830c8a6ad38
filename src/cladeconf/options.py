"""The names, defaults and limits of the options. Imports nothing, so that `--help` is quick."""

BATCHES = ("test", "support")
SCALES = ("wide", "narrow")
FITS = ("ml", "wls")
SCHEMES = ("sites", "within-genes", "genes", "genes-then-sites")
SITE_ORDERS = ("alignment", "partitions")
POLYTOMIES = ("resolve", "hard")
METHODS = ("nj", "bionj", "upgma", "parsimony", "ml")
BOOTSTRAPS = ("rell", "full")
DATA_TYPES = ("dna", "protein", "discrete")
ROOTS = ("midpoint", "clock", "deepest")
CONSENSUS_RULES = ("majority", "extended", "strict")
ITEMS = ("columns", "rows")
DISTANCES = (
    "correlation",
    "abscor",
    "uncentered",
    "spearman",
    "euclidean",
    "manhattan",
    "canberra",
    "maximum",
    "bray-curtis",
    "jaccard",
)
LINKAGES = ("average", "complete", "single", "ward.D2", "ward.D", "weighted", "centroid", "median")
ACCELERATIONS = ("groups", "points")

GENERAL_MEASURES = ("bp", "bayes", "au", "au2", "si", "efron", "dbp", "dau")
REAL_WEIGHT_MEASURES = ("bayes", "efron", "dbp", "dau")
TEST_MEASURES = (*GENERAL_MEASURES, "kh", "wkh", "sh", "wsh", "elw", "pp")
TEST_DEFAULT_MEASURES = tuple(name for name in TEST_MEASURES if name not in ("bayes", "efron"))
SUPPORT_MEASURES = (*GENERAL_MEASURES, "tbe")
SUPPORT_DEFAULT_MEASURES = ("bp", "au", "si")
BATCH_TEST_DEFAULT_MEASURES = ("bp", "au", "kh", "sh", "wsh", "elw")
CONSENSUS_MEASURES = ("bp", "tbe")
REGION_MEASURES = (*GENERAL_MEASURES, "two_step", "iterated", "distance", "chi2", "normal")
REGION_DEFAULT_MEASURES = ("bp", "au", "au2", "si", "dbp", "dau")

DEFAULT_REPLICATES = 10_000
DEFAULT_LEVEL = 0.05

MIN_REPLICATES = 100
MAX_REPLICATES = 100_000_000
MAX_TAXA = 20_000
MAX_ITEMS = 10_000
MAX_GROUPS = 7
MAX_THREADS = 1024
MAX_CANDIDATE_TREES = 12_000
MAX_SITES = 200_000_000
MAX_SITE_LIKELIHOODS = 2_000_000_000
MAX_TREE_TAXA = 100_000
MAX_SET_DEPTH = 100
MAX_TITLE_LINES = 10_000
MAX_LINE_BYTES = 500_000_000
MAX_BLANK_BYTES = 2**25
MAX_EXPANSION = 200
MAX_WORKBOOK_BYTES = 500_000_000
MAX_WORKBOOK_CELLS = 15_000_000
