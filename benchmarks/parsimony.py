"""The parsimony bootstrap beside phangorn, and searches on many taxa and on many sites."""

import subprocess
import sys
import time

import numpy as np

from benchmarks import simulate
from benchmarks.timing import (
    CLADECONF,
    peer,
    real_file,
    report_limit,
    report_ratio,
    seconds_and_memory,
)
from cladeconf.builders.parsimony import ParsimonyTrees
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.trees import read_trees
from cladeconf.parsimony import fitch
from cladeconf.parsimony.starts import Starts
from cladeconf.resampling.schemes import Scheme

PHANGORN = """
library(phangorn); set.seed(1); x <- read.phyDat('{path}', 'fasta', '{kind}')
for (line in readLines('{samples}')) {{
  y <- subset(x, select=scan(text=line, quiet=TRUE), site.pattern=FALSE)
  start <- proc.time(); tree <- optim.parsimony(random.addition(y), y, trace=0)
  cat(sum((proc.time() - start)[1:2]), parsimony(tree, y), write.tree(tree), '\\n')
}}
"""
SEARCH = (
    "import sys; from cladeconf.parsimony import ParsimonyTrees;"
    "from cladeconf.formats.alignments import read_alignment;"
    "from cladeconf.execution.runner import Runner;"
    "ParsimonyTrees(read_alignment(sys.argv[1])).estimate(Runner(seed=1))"
)


def run(scratch):
    beside_phangorn(scratch)
    rng = np.random.default_rng(1)
    for n_taxa, n_sites in ((5000, 1500), (50, 100_000)):
        sequences = simulate.evolve(rng, simulate.random_tree(rng, n_taxa), n_sites)
        path = simulate.write_fasta(scratch / "large.fasta", sequences)
        seconds, memory = seconds_and_memory(sys.executable, "-c", SEARCH, path)
        report_limit(f"{n_taxa} x {n_sites}, the search of the data", seconds, 300)
        report_limit(f"{n_taxa} x {n_sites}, memory", memory, 2, "GB")
    if real := real_file("alignments/dna1288.phy.gz"):
        options = ("--measures", "bp", "--replicates", 1000, "--threads", 2, "--seed", 1)
        seconds, _ = seconds_and_memory(
            CLADECONF, "support", real, "--method", "parsimony", *options
        )
        report_limit("dna1288, search and 1000 replicates, two threads", seconds, 600)


def beside_phangorn(scratch):
    if not (rscript := peer("Rscript", "apt install r-cran-phangorn")):
        return
    rng = np.random.default_rng(1)
    sequences = simulate.evolve(rng, simulate.random_tree(rng, 200), 5000)
    cases = [("200 x 5000", simulate.write_fasta(scratch / "middling.fasta", sequences), 10)]
    if real := real_file("alignments/laurasiatherian.fasta"):
        cases.insert(0, ("47 x 3179", real, 200))
    for name, path, count in cases:
        alignment = read_alignment(path)
        builder, scheme = ParsimonyTrees(alignment), Scheme(alignment.counts)
        weights, seconds, theirs, _ = phangorn_replicates(rscript, scratch, rng, path, count)
        ours = min(cpu_per_replicate(rng, builder, scheme) for _ in range(2))
        report_ratio(f"{name}, a replicate", 1000 * ours, 1000 * np.mean(seconds), 10, "ms")
        excess = [searched_length(rng, Starts(alignment), row) for row in weights] - np.array(
            theirs
        )
        margin = 2 * excess.std(ddof=1) / np.sqrt(count)
        report_limit(
            f"{name}, mean steps over phangorn's, to 2 se", excess.mean(), round(margin, 2), ""
        )


def cpu_per_replicate(rng, builder, scheme, count=100):
    start = time.process_time()
    builder.build(rng, scheme.draw(rng, 1, count))
    return (time.process_time() - start) / count


def searched_length(rng, starts, weights):
    packed, unit = starts.patterns.pack(weights[starts.patterns.variable])
    return unit * fitch.fill(packed, starts.short_tree(rng, weights))


def phangorn_replicates(rscript, scratch, rng, path, count):
    """Resample a FASTA file. Return the weights, and phangorn's seconds, lengths and trees."""
    alignment, samples = read_alignment(path), scratch / "samples.txt"
    sites = rng.integers(alignment.n_sites, size=(count, alignment.n_sites))
    np.savetxt(samples, sites + 1, "%d")
    kind = "DNA" if alignment.data_type == "dna" else "AA"
    script = PHANGORN.format(path=path, kind=kind, samples=samples)
    output = subprocess.check_output([rscript, "-e", script], stderr=subprocess.DEVNULL, text=True)
    seconds, lengths, trees = zip(*map(str.split, output.splitlines()), strict=True)
    n_patterns = alignment.codes.shape[1]
    weights = [np.bincount(row, minlength=n_patterns) for row in alignment.pattern_of_site[sites]]
    return weights, list(map(float, seconds)), list(map(int, lengths)), read_trees(list(trees))
