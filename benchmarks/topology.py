"""`cladeconf test` beside the topology tests of IQ-TREE."""

import numpy as np

import cladeconf
from benchmarks import simulate
from benchmarks.timing import (
    CLADECONF,
    peer,
    real_file,
    report_limit,
    report_ratio,
    run_command,
    time_call,
    time_command,
)
from cladeconf.formats.sitelh import read_site_likelihoods

# What `iqtree2 -zb -au` computes.
MEASURES = "bp,au,kh,sh,elw"
# Pools add at most 12% to the variance here, so this has no more error than 10,000 direct draws.
REPLICATES = 11_200
NARROW = {"scales": "narrow", "measures": MEASURES, "replicates": REPLICATES, "threads": 1}
NARROW_OPTIONS = [f"--{name}={value}" for name, value in NARROW.items()]


def run(scratch):
    report_limit("cladeconf --help", time_command(CLADECONF, "--help", repeats=5), 0.2)
    if mam15 := real_file("mam15/mam15.mt"):
        command = (CLADECONF, "test", mam15, "--trees", mam15.with_suffix(".tpl"))
        report_limit("mam15, default command", time_command(*command, repeats=3), 2)

    iqtree = peer("iqtree2", "apt install iqtree")
    if iqtree and mam15:
        alignment, trees = mam15.with_suffix(".phy"), mam15.with_name("mam105.nwk")
        theirs, sitelh = time_iqtree(iqtree, alignment, "mtREV+F+G4", trees, scratch / "mam105")
        report_ratio("105 x 3414, API", time_api(sitelh), theirs, 30)
    if iqtree:
        theirs, sitelh = time_iqtree(iqtree, *simulate_large(scratch), scratch / "large")
        report_ratio("100 x 100,000, API", time_api(sitelh), theirs, 50)
        ours = time_command(CLADECONF, "test", sitelh, *NARROW_OPTIONS, repeats=3)
        report_ratio("100 x 100,000, whole command", ours, theirs, 20)
        huge = repeat_sites(sitelh, 10, scratch / "huge.sitelh")
        report_limit("100 x 1,000,000, memory", run_command(CLADECONF, "test", huge), 3, "GB")


def time_iqtree(iqtree, alignment, model, trees, prefix):
    """Return the time that IQ-TREE spends on resampling, and its site likelihoods."""
    command = (iqtree, "-T", 1, "-s", alignment, "-m", model, "-z", trees, "-n", 0, "-seed", 1)
    command += ("-pre", prefix, "-redo")
    with_tests = time_command(*command, "-zb", 10_000, "-au")
    without = time_command(*command)
    run_command(*command, "-wsl")
    return with_tests - without, prefix.with_suffix(".sitelh")


def time_api(sitelh):
    values = read_site_likelihoods([sitelh]).values
    return time_call(lambda: cladeconf.topology_test(values, **NARROW), repeats=5)


def simulate_large(scratch):
    """Write 100,000 sites for 20 taxa, and the true tree with 99 rearrangements of it."""
    rng = np.random.default_rng(1)
    trees = [simulate.random_tree(rng, 20, 0.03)]
    alignment = simulate.write_fasta(scratch / "large.fa", simulate.evolve(rng, trees[0], 100_000))
    while len(trees) < 100:
        tree = simulate.interchange(rng, trees[rng.integers(len(trees))])
        if tree not in trees:
            trees.append(tree)
    (scratch / "large.nwk").write_text("".join(f"{simulate.newick(tree)};\n" for tree in trees))
    return alignment, "JC", scratch / "large.nwk"


def repeat_sites(sitelh, times, path):
    with sitelh.open() as source, path.open("w") as target:
        n_trees, n_sites = map(int, next(source).split())
        print(n_trees, n_sites * times, file=target)
        for line in source:
            name, values = line.split(maxsplit=1)
            print(name, *[values.strip()] * times, file=target)
    return path
