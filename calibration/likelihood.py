"""Likelihood supports beside IQ-TREE's standard and ultrafast bootstraps."""

import re
from collections import Counter

import numpy as np

from benchmarks import simulate
from benchmarks.iqtree import run_iqtree
from benchmarks.timing import peer, real_file
from calibration.sampling import new_seed, stream
from calibration.tables import compare_shares, print_header, print_row
from cladeconf import clade_support
from cladeconf.data.splits import TaxonSet
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.trees import read_trees
from cladeconf.likelihood.alignment import NO_CHANGES

ALIGNMENTS = ("primates_short.phy", "primates.nex", "example.phy")
OUR_REPLICATES, PEER_REPLICATES = 1000, 100
N_DATA_SETS = 200
# Taxa, sites, the mean branch length, and the share of the inner branches that have length 0.
CASES = ((10, 500, 0.1, 0.5), (20, 300, 0.05, 0.0), (12, 1000, 0.01, 0.5))
LEVELS = (0.95, 0.9, 0.8)


def run(scratch):
    if not (iqtree := peer("iqtree2", "apt install iqtree")):
        return
    levels = (f"False at {level:.0%}" for level in LEVELS)
    print_header("Case", "Measure", "False clades", *levels, "True clades", "True at 95%")
    for case in CASES:
        false_support(iqtree, scratch, *case)
    print_header("Alignment", "Bootstrap", "Clades", "Largest difference", "Largest z", "RMS z")
    for name in ALIGNMENTS:
        if path := real_file(f"alignments/{name}"):
            beside_standard_bootstrap(iqtree, scratch, path)


def beside_standard_bootstrap(iqtree, scratch, path):
    rows, seed = simulate.letters_of(read_alignment(path)).values(), new_seed(stream(path.name))
    sequences = {f"t{number}": row for number, row in enumerate(rows)}
    fasta, taxa = simulate.write_fasta(scratch / "x.fa", sequences), TaxonSet(sequences)
    run = run_iqtree(iqtree, fasta, "GTR+F+G4", "-bo", PEER_REPLICATES)
    # IQ-TREE resolves every tree, even by branches of no length, which are not counted here.
    least, trees = NO_CHANGES / len(sequences["t0"]), read_trees(run.text("boottrees"))
    found = Counter(s for tree in trees for s in taxa.splits(tree.without(tree.lengths < least)))
    for bootstrap in ("full", "rell"):
        options = {"measures": "bp", "replicates": OUR_REPLICATES, "seed": seed, "threads": 1}
        rows = clade_support(sequences, method="ml", bootstrap=bootstrap, **options).clades
        ours = [row.count for row in rows]
        theirs = [found[taxa.split(taxa.group(row.members))] for row in rows]
        cells = compare_shares(ours, OUR_REPLICATES, theirs, PEER_REPLICATES)
        print_row(path.name, bootstrap, len(rows), *cells)


def false_support(iqtree, scratch, n_taxa, n_sites, mean_length, share_empty):
    title = f"{n_taxa} x {n_sites}, length {mean_length}, {share_empty:.0%} empty"
    rng, found = stream(title), {name: [] for name in ("BP", "AU", "SI", "UFBoot")}
    for _ in range(N_DATA_SETS):
        tree = contracted(rng, simulate.random_tree(rng, n_taxa, mean_length), share_empty)
        sequences = simulate.evolve(rng, tree, n_sites, rates=rng.gamma(1, size=n_sites))
        taxa = TaxonSet(sequences)
        true = set(taxa.splits(read_trees(simulate.newick(tree))[0]))
        options = {"model": "JC+G4", "replicates": 1000, "seed": new_seed(rng), "threads": 1}
        for row in clade_support(sequences, method="ml", **options).clades:
            for name in ("BP", "AU", "SI"):
                is_true = taxa.split(taxa.group(row.members)) in true
                found[name].append([is_true, *(row.value(name.lower()).reaches(x) for x in LEVELS)])
        fasta = simulate.write_fasta(scratch / "x.fa", sequences)
        run = run_iqtree(iqtree, fasta, "JC+G4", "-B", 1000)
        for split, percent in labels(run.text("treefile"), taxa):
            found["UFBoot"].append([split in true, *(percent / 100 >= x for x in LEVELS)])
    for name, clades in found.items():
        false, true = (np.array([row[1:] for row in clades if row[0] == kind]) for kind in (0, 1))
        print_row(title, name, len(false), *false.sum(axis=0), len(true), true[:, 0].sum())


def contracted(rng, tree, share):
    """Return a tree in which a share of the inner branches, at random, are gone."""
    kept = []
    for child, length in tree:
        below = child if isinstance(child, str) else contracted(rng, child, share)
        kept += below if below is not child and rng.random() < share else [(below, length)]
    return kept


def labels(newick, taxa):
    """Yield each inner branch's split and label. A node's bracket closes after its children's."""
    [tree] = read_trees(newick)
    groups = taxa.groups_below(tree)[len(taxa) : -1]
    for group, label in zip(groups, re.findall(r"\)(\d*):", newick), strict=True):
        yield taxa.split(group), int(label or 0)
