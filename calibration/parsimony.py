"""Parsimony beside phangorn: the BP of each clade, and how often the best length is found."""

from collections import Counter

import numpy as np

from benchmarks.parsimony import phangorn_replicates
from benchmarks.timing import peer, real_file
from calibration.sampling import new_seed, stream
from calibration.tables import compare_shares, print_header, print_row
from cladeconf import clade_support
from cladeconf.builders.parsimony import ParsimonyTrees
from cladeconf.data.topology import to_slots
from cladeconf.execution.runner import Runner
from cladeconf.formats.alignments import read_alignment
from cladeconf.parsimony import fitch

ALIGNMENTS = ("woodmouse", "laurasiatherian", "chloroplast")
OUR_REPLICATES, PEER_REPLICATES, N_SEEDS = 10_000, 1000, 10


def run(scratch):
    if not (rscript := peer("Rscript", "apt install r-cran-phangorn")):
        return
    print_header(
        "Alignment",
        "Length, seeds",
        "Clades",
        "Largest difference in BP",
        "Largest z",
        "Root mean square z",
        "Largest difference, not contracted",
    )
    for name in ALIGNMENTS:
        if path := real_file(f"alignments/{name}.fasta"):
            compare(rscript, scratch, path)


def compare(rscript, scratch, path):
    rng, builder = stream("parsimony", path.stem), ParsimonyTrees(read_alignment(path))
    lengths = Counter(builder.estimate(Runner(seed)).score for seed in range(N_SEEDS))
    options = {"measures": "bp", "replicates": OUR_REPLICATES, "seed": new_seed(rng), "threads": 1}
    rows = clade_support(path, method="parsimony", **options).clades
    ours = np.array([row.count for row in rows])

    weights, _, _, trees = phangorn_replicates(rscript, scratch, rng, path, PEER_REPLICATES)
    binary, contracted = Counter(), Counter()
    for row, tree in zip(weights, trees, strict=True):
        binary.update(builder.taxa.splits(tree))
        contracted.update(supported_splits(builder, tree, row))
    splits = [builder.taxa.split(builder.taxa.group(row.members)) for row in rows]
    theirs, as_given = (np.array([found[s] for s in splits]) for found in (contracted, binary))

    print_row(
        path.stem,
        ", ".join(f"{length} in {n} of {N_SEEDS}" for length, n in sorted(lengths.items())),
        len(rows),
        *compare_shares(ours, OUR_REPLICATES, theirs, PEER_REPLICATES),
        f"{np.abs(ours / OUR_REPLICATES - as_given / PEER_REPLICATES).max():.3f}",
    )


def supported_splits(builder, tree, weights):
    """phangorn's search resolves every tree. Return the splits that a change is certain on."""
    back, splits = to_slots(builder.taxa, dict.fromkeys(builder.taxa.splits(tree), 1.0))
    packed, _ = builder.patterns.pack(weights[builder.patterns.variable])
    fitch.fill(packed, back)
    changes = fitch.certain_changes(packed, back)
    return {split for split, count in zip(splits, changes, strict=True) if count}
