"""Likelihood supports beside IQ-TREE's standard and ultrafast bootstraps."""

from collections import Counter

import numpy as np

from benchmarks import simulate
from benchmarks.evolution import evolve_under
from benchmarks.iqtree import find_iqtree, run_iqtree
from benchmarks.timing import real_file
from calibration.sampling import new_seed, stream
from calibration.tables import compare_shares, print_header, print_row
from cladeconf import clade_support
from cladeconf.data.splits import TaxonSet
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.substitution import parse_model
from cladeconf.formats.trees import read_trees
from cladeconf.likelihood.alignment import NO_CHANGES

ALIGNMENTS = ("primates_short.phy", "primates.nex")
OUR_REPLICATES, PEER_REPLICATES = 1000, 100
N_DATA_SETS, N_TAXA, N_GENES, GENE_SITES = 20, 50, 5, 200
TRUE_MODEL = "HKY{4}+F{0.35,0.15,0.2,0.3}+G4{0.5}"
# The mean branch length, the share of the genes that a taxon lacks, and the model that is fitted.
CASES = ((0.005, 0, "HKY+F+G4"), (0.02, 0.4, "HKY+F+G4"), (0.02, 0.4, "JC"))
LEVELS = (0.95, 0.9, 0.8)


def run(scratch):
    if not (iqtree := find_iqtree()):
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
        rows = clade_support(sequences, model="GTR+F+G4", bootstrap=bootstrap, **options).clades
        rows = [row for row in rows if row.bp is not None]
        ours = [row.bp * OUR_REPLICATES for row in rows]
        theirs = [found[taxa.split(taxa.group(row.members))] for row in rows]
        cells = compare_shares(ours, OUR_REPLICATES, theirs, PEER_REPLICATES)
        print_row(path.name, bootstrap, len(rows), *cells)


def false_support(iqtree, scratch, mean_length, share_missing, model):
    title = f"Length {mean_length}, {share_missing:.0%} missing, {model}"
    rng, found = stream(title), {name: [] for name in ("BP", "SI", "aLRT", "UFBoot")}
    for _ in range(N_DATA_SETS):
        tree = simulate.random_tree(rng, N_TAXA, mean_length)
        sequences = patchy_genes(rng, tree, share_missing)
        taxa = TaxonSet(sequences)
        true = set(taxa.splits(read_trees(simulate.newick(tree))[0]))
        for row in clade_support(sequences, model=model, seed=new_seed(rng), threads=1).clades:
            is_true = taxa.split(taxa.group(row.members)) in true
            for name in ("BP", "SI", "aLRT"):
                found[name].append([is_true, *(row.value(name.lower()).reaches(x) for x in LEVELS)])
        fasta = simulate.write_fasta(scratch / "x.fa", sequences)
        for split, (_, share) in (
            run_iqtree(iqtree, fasta, model, "-B", 1000).supports(taxa).items()
        ):
            found["UFBoot"].append([split in true, *(share >= x for x in LEVELS)])
    for name, clades in found.items():
        false, true = (np.array([row[1:] for row in clades if row[0] == kind]) for kind in (0, 1))
        print_row(title, name, len(false), *false.sum(axis=0), len(true), true[:, 0].sum())


def patchy_genes(rng, tree, share_missing):
    """Return genes of unequal rates, joined. Every taxon has at least one."""
    model = parse_model(TRUE_MODEL, "dna")
    speeds = np.geomspace(0.4, 2.5, N_GENES)
    genes = [evolve_under(rng, tree, GENE_SITES, model, speed) for speed in speeds]
    sequences = {}
    for name in genes[0]:
        lacks = rng.random(N_GENES) < share_missing
        lacks[rng.integers(N_GENES)] &= not lacks.all()
        parts = zip(genes, lacks, strict=True)
        sequences[name] = "".join("-" * GENE_SITES if gone else gene[name] for gene, gone in parts)
    return sequences
