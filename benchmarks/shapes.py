"""Whole commands on one thread, on data of awkward shapes. `INPUTS` picks cases by name."""

import os

import numpy as np

from benchmarks import simulate
from benchmarks.timing import CLADECONF, real_file, report_limit, usage_of
from cladeconf.formats.sitelh.writing import format_site_likelihoods

NJ, PARSIMONY = ("--method", "nj"), ("--method", "parsimony")


def run(scratch):
    wanted = os.environ.get("INPUTS", "").split()
    for case in long, longest, genomes, parsimony, trees, genes:
        if not wanted or case.__name__ in wanted:
            case(scratch)


def seconds(*arguments):
    """Return a command's CPU time."""
    usage = usage_of(CLADECONF, *arguments, "--threads", 1, "--seed", 1)
    return usage.ru_utime + usage.ru_stime


def alignment(scratch, n_taxa, n_sites, mean_length=0.05):
    rng = np.random.default_rng(1)
    tree = simulate.random_tree(rng, n_taxa, mean_length)
    sequences = simulate.evolve(rng, tree, n_sites, rates=rng.gamma(1, size=n_sites))
    return simulate.write_fasta(scratch / f"{n_taxa}x{n_sites}.fasta", sequences)


def long(scratch):
    path = alignment(scratch, 8, 127_000, 0.2)
    seconds("support", path, *NJ, "--replicates", 100)  # Compiles.
    report_limit("NJ supports, 8 x 127,000", seconds("support", path, *NJ), 3)
    if turtle := real_file("alignments/turtle.fasta"):
        seconds("support", turtle, *NJ, "--replicates", 100)
        report_limit("NJ supports, turtles, 16 x 20,820", seconds("support", turtle, *NJ), 3)


def longest(scratch):
    path = alignment(scratch, 50, 500_000)
    report_limit("NJ supports, 50 x 500,000", seconds("support", path, *NJ), 60)


def genomes(scratch):
    path = alignment(scratch, 3000, 30_000, 1 / 30_000)
    report_limit("NJ supports, 3000 near-identical genomes", seconds("support", path, *NJ), 600)


def parsimony(scratch):
    few, many = (alignment(scratch, n_taxa, 1000, 0.02) for n_taxa in (20, 200))
    seconds("support", few, *PARSIMONY, "--replicates", 100)
    # By default the larger one would get fewer replicates.
    options = (*PARSIMONY, "--replicates", 3000)
    few, many = (seconds("support", path, *options) for path in (few, many))
    report_limit(f"Parsimony, 200 taxa ({many:.1f} s) over 20 ({few:.1f} s)", many / few, 30, "x")


def site_likelihoods(scratch, n_trees, n_sites):
    """Write trees that share some of 30 features, each of which has its own lead at each site."""
    rng = np.random.default_rng(1)
    leads = rng.normal(-0.008, 0.15, (30, n_sites))
    values = (rng.random((n_trees, 30)) < 0.15) @ leads + rng.normal(-8, 0.03, (n_trees, n_sites))
    path = scratch / f"{n_trees}x{n_sites}.sitelh"
    path.write_text(format_site_likelihoods(values))
    return path


def trees(scratch):
    path = site_likelihoods(scratch, 200, 2000)
    seconds("test", site_likelihoods(scratch, 5, 2000))
    report_limit("Default test, 200 trees x 2000", seconds("test", path), 8)


def genes(scratch):
    parts = scratch / "genes.part"
    parts.write_text("".join(f"DNA, g{k} = {500 * k + 1}-{500 * k + 500}\n" for k in range(400)))
    for n_trees in 3, 15:
        command = "test", site_likelihoods(scratch, n_trees, 200_000), "--partitions", parts
        for scheme in "within-genes", "genes-then-sites":
            time = seconds(*command, "--resample", scheme)
            report_limit(f"Default test, {n_trees} trees, 400 genes, {scheme}", time, 2)
