"""The likelihood engine beside IQ-TREE and RAxML."""

import re

import numpy as np

import cladeconf
from benchmarks import simulate
from benchmarks.iqtree import run_iqtree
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
from cladeconf.analyses.running import running
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.substitution import parse_model
from cladeconf.likelihood.alignment import ModelledAlignment
from cladeconf.likelihood.search import Search

CASES = (
    ("example.phy", "GTR+F+G4", "GTRGAMMA"),
    ("laurasiatherian.fasta", "GTR+F+G4", "GTRGAMMA"),
    ("phyml_proteic.phy", "LG+G4", "PROTGAMMALG"),
)
RAXML_REPLICATES = 10


def run(scratch):
    iqtree = peer("iqtree2", "apt install iqtree")
    raxml = peer("raxmlHPC-PTHREADS-AVX", "apt install raxml")
    for name, model, raxml_model in CASES:
        if not (path := real_file(f"alignments/{name}")):
            continue
        support = (CLADECONF, "support", path, "--method", "ml", "--seed", 1, "--threads")
        run_command(*support, 2, "--measures", "bp", "--replicates", 100)
        ours, lnl = search(path, threads=1)
        one = time_command(*support, 1)
        if iqtree:
            theirs = run_iqtree(iqtree, path, model, scratch)
            report_ratio(f"{name}, search, lnL {lnl - theirs.lnl:+.2f}", ours, theirs.seconds, 3)
            ufboot = run_iqtree(iqtree, path, model, scratch, "-B", 1000)
            report_ratio(f"{name}, default supports, command", one, ufboot.seconds, 2)
        whole, on_two = (time_support(path, n, bootstrap="full", replicates=100) for n in (1, 2))
        if raxml:
            theirs = rapid_bootstrap(raxml, path, raxml_model, scratch)
            report_ratio(f"{name}, a full replicate", (whole - ours) / 100, theirs, 2)
        report_ratio(f"{name}, search, two threads", search(path, threads=2)[0], ours, 1.7)
        report_ratio(
            f"{name}, default supports, two threads", *(time_support(path, n) for n in (2, 1)), 1.7
        )
        report_ratio(f"{name}, full bootstrap, two threads", on_two, whole, 1.7)

    if iqtree and (mam := real_file("mam15/mam15.phy")):
        fixed_trees(iqtree, mam, mam.with_name("mam105.nwk"), "mtREV+F+G4", scratch)
    rng = np.random.default_rng(1)
    tree = simulate.random_tree(rng, 30, 0.05)
    fasta = simulate.write_fasta(scratch / "30.fa", simulate.evolve(rng, tree, 5000))
    others = (simulate.interchange(rng, simulate.interchange(rng, tree)) for _ in range(105))
    (scratch / "30.nwk").write_text("".join(f"{simulate.newick(each)};\n" for each in others))
    if iqtree:
        fixed_trees(iqtree, fasta, scratch / "30.nwk", "GTR+F+G4", scratch)

    large = simulate.evolve(rng, simulate.random_tree(rng, 500), 1500)
    command = (CLADECONF, "support", simulate.write_fasta(scratch / "500.fa", large))
    seconds, memory = seconds_and_memory(*command, "--method", "ml")
    report_limit("500 x 1500, default supports", seconds, 600)
    report_limit("500 x 1500, memory", memory, 2, "GB")


def time_support(path, threads, **options):
    options |= {"method": "ml", "seed": 1, "threads": threads}
    return time_call(lambda: cladeconf.clade_support(path, **options), repeats=1)


def search(path, threads):
    """Return the seconds of a search, reading included, and its log-likelihood."""
    found = []

    def once():
        alignment = read_alignment(path)
        data = ModelledAlignment(alignment, parse_model(None, alignment.data_type))
        with running(1, threads, None) as runner:
            found.append(Search(data).run(runner).best.lnl)

    return time_call(once, repeats=2), found[0]


def rapid_bootstrap(raxml, path, model, scratch):
    """Return RAxML's seconds for a replicate.

    Debian's build insists on two threads, so this is a lower bound of its time on one.
    """
    fasta = simulate.write_fasta(scratch / "raxml.fa", simulate.letters_of(read_alignment(path)))
    options = ("-T", 2, "-x", 1, "-p", 1, "-N", RAXML_REPLICATES, "-m", model, "-s", fasta)
    run_command(raxml, *options, "-w", scratch, "-n", path.stem)
    info = (scratch / f"RAxML_info.{path.stem}").read_text()
    return np.mean([float(time) for time in re.findall(r"Bootstrap\[\d+\]: Time (\S+)", info)])


def fixed_trees(iqtree, alignment, trees, model, scratch):
    theirs = run_iqtree(iqtree, alignment, model, scratch, "-z", trees, "-n", 0, "-wsl").seconds
    options = {"trees": trees, "model": model, "measures": "pp", "threads": 1}
    ours = time_call(lambda: cladeconf.topology_test(alignment, **options))
    report_ratio(f"{alignment.name}, 105 fixed trees, API", ours, theirs, 2)
    command = (CLADECONF, "test", alignment, *(f"--{name}={x}" for name, x in options.items()))
    report_ratio(
        f"{alignment.name}, 105 fixed trees, command", time_command(*command, repeats=2), theirs, 2
    )
