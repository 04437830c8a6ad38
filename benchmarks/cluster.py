"""`cladeconf cluster` beside pvclust, in CPU seconds, and on a very large table."""

import subprocess
import sys
import time
import timeit

import numpy as np

import cladeconf
from benchmarks.shapes import seconds
from benchmarks.timing import peer, real_file, report_limit, report_ratio, seconds_and_memory

PVCLUST = (
    "library(pvclust); x <- read.csv('{path}', row.names=1);"
    "cat(sum(system.time(pvclust(x, nboot={count}, method.dist='{distance}',"
    " use.cor='{use}', quiet=TRUE))[1:2]))"
)
OTHERS = ("abscor", "uncentered", "euclidean", "manhattan", "canberra", "maximum", "binary")


LARGE = (
    "import cladeconf; from benchmarks.cluster import grouped_columns;"
    "cladeconf.cluster_support(grouped_columns(20_000, 1000), replicates=100, threads=2, seed=1)"
)


def run(scratch):
    beside_pvclust(scratch)
    taken, memory = seconds_and_memory(sys.executable, "-c", LARGE)
    report_limit("20,000 x 1000, two threads, 10 x 100 replicates a scale", 10 * taken, 1200)
    report_limit("20,000 x 1000, memory", memory, 4, "GB")


def beside_pvclust(scratch):
    rscript, lung = peer("Rscript", "apt install r-cran-pvclust"), real_file("tables/lung.csv")
    if not rscript:
        return

    def per_replicate(path, distance, count, use="all.obs"):
        script = PVCLUST.format(path=path, count=count, distance=distance, use=use)
        said = subprocess.check_output([rscript, "-e", script], stderr=subprocess.DEVNULL)
        return float(said) / count

    def compare(name, path, distance, count, target, use="all.obs"):
        theirs = per_replicate(path, distance, count, use)
        options = {"distance": distance, "scales": "narrow", "replicates": 1000, "threads": 1}
        timer = timeit.Timer(
            lambda: cladeconf.cluster_support(path, **options), timer=time.process_time
        )
        ours = min(timer.repeat(1 + (target == 100), 1))
        report_ratio(f"{name}, {distance}", ours, theirs * 1000, target)

    if lung:
        compare("lung", lung, "correlation", 50, 100, "pairwise.complete.obs")
    compare("2000 x 200", write_table(scratch / "large.csv", 2000, 200), "correlation", 5, 100)
    small = write_table(scratch / "small.csv", 3000, 38)
    for distance in ("correlation", *OTHERS):
        cladeconf.cluster_support(small, distance=distance, measures="bp", replicates=100)
        ours = seconds("cluster", small, "--distance", distance, "--scales", "narrow")
        theirs, target = (
            10_000 * per_replicate(small, distance, 20),
            60 if distance in OTHERS else 150,
        )
        report_ratio(f"3000 x 38, {distance}, whole command", ours, theirs, target)


def grouped_columns(n_rows, n_columns):
    """Return ten groups of correlated normal columns."""
    rng = np.random.default_rng(1)
    factors = rng.normal(size=(n_rows, 10))
    return factors[:, np.arange(n_columns) % 10] + rng.normal(size=(n_rows, n_columns))


def write_table(path, n_rows, n_columns):
    header = "," + ",".join(f"v{column}" for column in range(n_columns))
    values = np.column_stack([np.arange(n_rows), grouped_columns(n_rows, n_columns)])
    np.savetxt(path, values, "%.5g", ",", header=header, comments="")
    return path
