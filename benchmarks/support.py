"""The NJ bootstrap beside RapidNJ, QuickTree and ape, and `cladeconf consensus`."""

import numpy as np

import cladeconf
from benchmarks import simulate
from benchmarks.timing import (
    CLADECONF,
    peer,
    real_file,
    report_limit,
    report_ratio,
    seconds_and_memory,
    time_call,
    time_command,
)
from cladeconf.data.alignment import PROTEIN_STATES
from cladeconf.formats.alignments import read_alignment

APE = (
    "library(ape); x <- read.dna('{path}', 'fasta'); f <- function(x) nj(dist.dna(x, 'JC69'));"
    "if ({count} > 0) invisible(boot.phylo(f(x), x, f, {count}, quiet=TRUE)) else invisible(f(x))"
)
NJ = ("--method", "nj")


def run(scratch):
    rng = np.random.default_rng(1)
    middling = simulate.random_tree(rng, 200)
    cases = [
        ("200 x 5000", simulate.evolve(rng, middling, 5000), 2560, 100, 10),
        ("1000 x 2000", simulate.evolve(rng, simulate.random_tree(rng, 1000), 2000), 256, 20, 5),
    ]
    if real := real_file("alignments/laurasiatherian.fasta"):
        cases.insert(0, ("47 x 3179", simulate.letters_of(read_alignment(real)), 10_000, 1000, 10))
    for name, sequences, count, peer_count, target in cases:
        ours = per_replicate(sequences, count)
        for program, theirs in peer_times(scratch, sequences, peer_count):
            report_ratio(f"{name}, a replicate, beside {program}", ours, theirs, target, "ms")

    plain = cases[-2][1]
    one = per_replicate(plain, 2560)
    report_ratio(
        "200 x 5000, two threads beside one", per_replicate(plain, 2560, threads=2), one, 1.7, "ms"
    )
    gappy = {name: with_gaps(rng, letters) for name, letters in plain.items()}
    protein = simulate.evolve(rng, middling, 5000, PROTEIN_STATES)
    for name, sequences in (("TN93", plain), ("TN93, 20% gaps", gappy), ("protein", protein)):
        report_limit(
            f"200 x 5000, {name}, over JC", per_replicate(sequences, 1280, model=None) / one, 4, "x"
        )

    trees = scratch / "trees.nwk"
    base = simulate.random_tree(rng, 500)
    trees.write_text(
        "".join(f"{simulate.newick(simulate.interchange(rng, base))};\n" for _ in range(1000))
    )
    report_limit(
        "consensus of 1000 x 500 taxa", time_command(CLADECONF, "consensus", trees, repeats=3), 2
    )
    if real:
        report_limit(
            "Laurasiatherian, default command", time_command(CLADECONF, "support", real, *NJ), 15
        )
        seconds, memory = seconds_and_memory(
            CLADECONF, "support", real.with_name("dna1288.phy.gz"), *NJ
        )
        report_limit("dna1288, default command", seconds, 600)
        report_limit("dna1288, memory", memory, 2, "GB")


def with_gaps(rng, letters):
    """Blank a fifth of a sequence, in runs of 20 sites."""
    gaps = np.repeat(rng.random(len(letters) // 20) < 0.2, 20)
    return "".join(np.where(gaps, "-", list(letters)))


def per_replicate(sequences, count, model="JC", threads=1):
    """Return the milliseconds of a whole call, the data's own tree included, for each replicate."""
    options = {"model": model, "measures": "bp", "replicates": count, "threads": threads}
    return (
        1000
        * time_call(lambda: cladeconf.clade_support(sequences, method="nj", **options), repeats=2)
        / count
    )


def peer_times(scratch, sequences, count):
    """Yield each peer's milliseconds for a replicate, less its time without replicates."""
    fasta, stockholm = simulate.write_fasta(scratch / "x.fa", sequences), scratch / "x.sth"
    rows = "".join(f"{name} {letters}\n" for name, letters in sequences.items())
    stockholm.write_text(f"# STOCKHOLM 1.0\n{rows}//\n")
    few = max(1, count // 20)
    peers = (
        (
            "rapidnj",
            "RapidNJ",
            count,
            lambda n: (fasta, "-i", "fa", "-t", "d", "-a", "jc", "-c", 1, *("-b", n) * (n > 0)),
        ),
        ("quicktree", "QuickTree", few, lambda n: (*("-boot", n) * (n > 0), stockholm)),
        ("Rscript", "ape", 2 * few, lambda n: ("-e", APE.format(path=fasta, count=n))),
    )
    for program, name, n, arguments in peers:
        if path := peer(program, name):
            yield (
                name,
                1000 * (time_command(path, *arguments(n)) - time_command(path, *arguments(0))) / n,
            )
