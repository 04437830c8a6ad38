"""What `--out` adds to a command: the figures, the report and the tables."""

import os

import numpy as np

import cladeconf
from benchmarks import simulate
from benchmarks.timing import CLADECONF, real_file, report_limit, run_command


def run(scratch):
    rng = np.random.default_rng(1)
    sequences = simulate.evolve(rng, simulate.random_tree(rng, 50), 1000)
    quick = {"replicates": 100, "seed": 1}
    measure(
        "support, 50 taxa", cladeconf.clade_support(sequences, method="nj", **quick), 3, scratch
    )
    if mam15 := real_file("mam15/mam15.mt"):
        result = cladeconf.topology_test(mam15, trees=mam15.with_suffix(".tpl"), seed=1)
        measure("test, 15 trees", result, 3, scratch)
    if large := real_file("alignments/dna1288.phy.gz"):
        measure(
            "support, 1288 taxa", cladeconf.clade_support(large, method="nj", **quick), 20, scratch
        )


def measure(case, result, limit, scratch):
    result.save(scratch, force=True, figures=False)
    command = CLADECONF, "report", scratch
    added = cpu_time(*command, "--out", scratch / "out", "--force") - cpu_time(*command)
    report_limit(f"CPU time that --out adds: {case}", added, limit)


def cpu_time(*command):
    """Return the less of two runs; the first may build matplotlib's list of fonts."""
    times = []
    for _ in range(2):
        before = sum(os.times()[2:4])
        run_command(*command)
        times.append(sum(os.times()[2:4]) - before)
    return min(times)
