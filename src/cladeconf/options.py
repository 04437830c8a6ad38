"""The choices, defaults and limits of the options. The first of each choice is its default."""

from typing import Literal

Batch = Literal["test", "support"]
Scales = Literal["wide", "narrow"]
Fitting = Literal["ml", "wls"]
Acceleration = Literal["groups", "points"]
Verdict = Literal["ash", "au"]
Resample = Literal["sites", "within-genes", "genes", "genes-then-sites"]
SiteOrder = Literal["alignment", "partitions"]
Polytomies = Literal["resolve", "hard"]
Bootstrap = Literal["rell", "full"]
Criterion = Literal["bic", "aic", "aicc"]
DataType = Literal["dna", "protein", "discrete"]
Root = Literal["midpoint", "clock", "deepest"]
ConsensusRule = Literal["majority", "extended", "strict"]
Items = Literal["columns", "rows"]
Transform = Literal["none", "log"]
Distance = Literal[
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
]
Linkage = Literal[
    "average", "complete", "single", "ward.D2", "ward.D", "weighted", "centroid", "median"
]

DEFAULT_REPLICATES = 10_000
DEFAULT_LEVEL = 0.05

MIN_REPLICATES = 100
MAX_REPLICATES = 100_000_000
MIN_SEARCHES, MAX_SEARCHES = 20, 100_000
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
