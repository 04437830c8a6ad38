"""The likelihood engine beside IQ-TREE and RAxML."""

import re

import numpy as np

import cladeconf
from benchmarks import simulate
from benchmarks.evolution import evolve_under
from benchmarks.iqtree import find_iqtree, run_iqtree
from benchmarks.timing import (
    CLADECONF,
    peer,
    real_file,
    report_limit,
    report_ratio,
    run_command,
    seconds_and_memory,
    time_call,
    time_command,
)
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.substitution import parse_model

CASES = (
    ("example.phy", "GTR+F+G4", "GTRGAMMA"),
    ("laurasiatherian.fasta", "GTR+F+G4", "GTRGAMMA"),
    ("phyml_proteic.phy", "LG+G4", "PROTGAMMALG"),
)
RAXML_REPLICATES = 10


def run(scratch):
    iqtree = find_iqtree()
    raxml = peer("raxmlHPC-PTHREADS-AVX", "apt install raxml")
    for name, model, raxml_model in CASES:
        if not (path := real_file(f"alignments/{name}")):
            continue
        few, whole, on_two = (
            time_support(path, threads, model=model, bootstrap="full", replicates=replicates)
            for threads, replicates in ((1, 100), (1, 200), (2, 200))
        )
        if raxml:
            theirs = rapid_bootstrap(raxml, path, raxml_model, scratch)
            report_ratio(f"{name}, a full replicate", (whole - few) / 100, theirs, 2)
        report_ratio(f"{name}, full bootstrap, two threads", on_two, whole, 1.7)

    if iqtree and (mam := real_file("mam15/mam15.phy")):
        fixed_trees(iqtree, mam, mam.with_name("mam105.nwk"), "mtREV+F+G4")
    rng = np.random.default_rng(1)
    tree = simulate.random_tree(rng, 30, 0.05)
    fasta = simulate.write_fasta(scratch / "30.fa", simulate.evolve(rng, tree, 5000))
    others = (simulate.interchange(rng, simulate.interchange(rng, tree)) for _ in range(105))
    (scratch / "30.nwk").write_text("".join(f"{simulate.newick(each)};\n" for each in others))
    if iqtree:
        fixed_trees(iqtree, fasta, scratch / "30.nwk", "GTR+F+G4")

    large = simulate.evolve(rng, simulate.random_tree(rng, 500), 1500)
    command = (CLADECONF, "support", simulate.write_fasta(scratch / "500.fa", large))
    seconds, memory = seconds_and_memory(*command, "--method", "ml")
    report_limit("500 x 1500, default supports", seconds, 600)
    report_limit("500 x 1500, memory", memory, 2, "GB")
    many_parts(rng, scratch)


def many_parts(rng, scratch, n_parts=500, size=1000):
    tree, model = simulate.random_tree(rng, 50, 0.1), parse_model("HKY{4}+FQ+G4{1}", "dna")
    fasta = simulate.write_fasta(scratch / "50.fa", evolve_under(rng, tree, n_parts * size, model))
    trees = [tree, *(simulate.interchange(rng, tree) for _ in range(2))]
    (scratch / "50.nwk").write_text("".join(f"{simulate.newick(each)};\n" for each in trees))
    lines = (f"DNA, g{n} = {n * size + 1}-{(n + 1) * size}\n" for n in range(n_parts))
    (scratch / "50.txt").write_text("".join(lines))
    options = ("--trees", scratch / "50.nwk", "--partitions", scratch / "50.txt")
    seconds, memory = seconds_and_memory(CLADECONF, "test", fasta, *options, "--model", "GTR+F+G4")
    report_limit(f"50 x 500,000 in 500 parts, three trees, in {seconds:.0f} s", memory, 2, "GB")


def time_support(path, threads, **options):
    options |= {"method": "ml", "seed": 1, "threads": threads}
    return time_call(lambda: cladeconf.clade_support(path, **options), repeats=1)


def rapid_bootstrap(raxml, path, model, scratch):
    """Return RAxML's seconds for a replicate.

    Debian's build insists on two threads, so this is a lower bound of its time on one.
    """
    fasta = simulate.write_fasta(scratch / "raxml.fa", simulate.letters_of(read_alignment(path)))
    options = ("-T", 2, "-x", 1, "-p", 1, "-N", RAXML_REPLICATES, "-m", model, "-s", fasta)
    run_command(raxml, *options, "-w", scratch, "-n", path.stem)
    info = (scratch / f"RAxML_info.{path.stem}").read_text()
    return np.mean([float(time) for time in re.findall(r"Bootstrap\[\d+\]: Time (\S+)", info)])


def fixed_trees(iqtree, alignment, trees, model):
    theirs = run_iqtree(iqtree, alignment, model, "-z", trees, "-n", 0, "-wsl").seconds
    options = {"trees": trees, "model": model, "measures": "pp", "threads": 1}
    ours = time_call(lambda: cladeconf.topology_test(alignment, **options))
    report_ratio(f"{alignment.name}, 105 fixed trees, API", ours, theirs, 2)
    command = (CLADECONF, "test", alignment, *(f"--{name}={x}" for name, x in options.items()))
    report_ratio(
        f"{alignment.name}, 105 fixed trees, command", time_command(*command, repeats=2), theirs, 2
    )
