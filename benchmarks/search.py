"""The likelihood search beside IQ-TREE's default one, under one fixed model."""

import time

import numpy as np

from benchmarks import wide
from benchmarks.iqtree import find_iqtree
from benchmarks.timing import report_ratio
from cladeconf.analyses.running import running
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.substitution import parse_model
from cladeconf.likelihood.alignment import ModelledAlignment
from cladeconf.likelihood.search import Search

SEEDS = (1, 2, 3)


def run(_):
    iqtree, ratios, speedups = find_iqtree(), [], []
    for case in wide.cases() if iqtree else ():
        if not ratios:
            search(case, 1, 1)  # Compiles.
        theirs = case.run(iqtree, case.model)
        seconds, lnls = zip(
            *(wide.cpu_seconds(search, case, seed, 1) for seed in SEEDS), strict=True
        )
        ratios.append(theirs.seconds / np.mean(seconds))
        report_ratio(case.path.name, np.mean(seconds), theirs.seconds, 3)
        wide.report_shortfall(f"{case.path.name}, median lnL", theirs.lnl - np.median(lnls), 0.5)
        start = time.perf_counter()
        search(case, SEEDS[0], 2)
        on_two = time.perf_counter() - start
        speedups.append(seconds[0] / on_two)
        report_ratio(f"{case.path.name}, two threads", on_two, seconds[0], 1.8)
    wide.report_mean("Search", ratios, 8)
    wide.report_mean("Two threads", speedups, 1.8)


def search(case, seed, threads):
    """Return the log-likelihood that a search reaches. It includes the reading."""
    alignment = read_alignment(case.path)
    data = ModelledAlignment(alignment, parse_model(case.model, alignment.data_type))
    with running(seed, threads, None) as runner:
        return Search(data).run(runner).best.lnl
