"""The steps of a phylogenomic study, beside the IQ-TREE commands that they replace."""

import re
from pathlib import Path

import numpy as np

import cladeconf
from benchmarks import simulate, wide
from benchmarks.iqtree import KEPT, find_iqtree, run_iqtree
from benchmarks.timing import CLADECONF, real_file, report_limit, report_ratio, usage_of
from cladeconf.analyses.batch.hypotheses import pruned_constraint
from cladeconf.analyses.inputs.sequences import load_sequences
from cladeconf.analyses.inputs.settings import DataSettings
from cladeconf.data.splits import TaxonSet
from cladeconf.formats.alignments.writing import alignment_file
from cladeconf.formats.newick import format_newick
from cladeconf.formats.trees import read_trees

MODEL = "GTR+F+G4"
TURTLES, CROCODILIANS = (
    "(caretta,chelonoidis_nigra,emys_orbicularis,phrynops)",
    "(alligator,caiman)",
)
BIRDS, REST = "(Gallus,Taeniopygia)", "(Anolis,podarcis,python),Homo,Monodelphis,Ornithorhynchus"
ARRANGEMENTS = [
    f"((({first},{second}),{third}),{REST},Xenopus,protopterus);"
    for first, second, third in (
        (BIRDS, CROCODILIANS, TURTLES),
        (TURTLES, CROCODILIANS, BIRDS),
        (TURTLES, BIRDS, CROCODILIANS),
    )
]
BACKBONES = [
    "((Platypus,Human),(Mouse,Cow),(Horse,Dog));",
    "(((Cow,Pig),(Horse,Cat)),(Hedghog,Mole),(Human,Rabbit),(Mouse,Opposum));",
    "((Dog,Cow),(Cat,SpermWhale),Human,Elephant);",
]
EVERY = 8
QUICK = ("--model", MODEL, "--seed", 1, "--threads", 1)


def run(scratch):
    many_genes(scratch)
    if not (iqtree := find_iqtree()) or not real_file("alignments/turtle.fasta"):
        return
    concordance(iqtree, scratch)
    constraints(iqtree, real_file("alignments/laurasiatherian.fasta"), BACKBONES, scratch)
    constraints(iqtree, real_file("alignments/turtle.fasta"), ARRANGEMENTS, scratch)
    gene_by_gene(iqtree, scratch)


def seconds(*arguments):
    """Return the CPU time of a command of ours."""
    usage = usage_of(CLADECONF, *arguments)
    return usage.ru_utime + usage.ru_stime


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def gene_files(alignment, partitions, folder):
    """Write each gene, without the taxa that it lacks. Return the files and their taxa."""
    settings = DataSettings(partitions=real_file(f"partitions/{partitions}"))
    data = load_sequences(real_file(f"alignments/{alignment}"), settings, model_by_gene=True)
    genes = [gene.subset(taxa=gene.has_data) for gene in data.of_each_gene()]
    return {
        written(folder / f"{name}.fa", "".join(alignment_file(gene)[1])): TaxonSet(gene.taxa)
        for name, gene in zip(data.gene_names, genes, strict=True)
    }


def many_genes(scratch, n_genes=1000):
    rng = np.random.default_rng(1)
    tree = simulate.random_tree(rng, 50, 0.05)
    (folder := scratch / "many").mkdir()
    for gene in range(n_genes):
        sequences = simulate.evolve(rng, tree, 1000)
        simulate.write_fasta(
            folder / f"{gene}.fa", {n: s for n, s in sequences.items() if rng.random() < 0.8}
        )
    took, _ = wide.cpu_seconds(load_sequences, folder, DataSettings(), model_by_gene=True)
    report_limit("Joining 1000 genes of 50 x 1000", took, 10)


def concordance(iqtree, scratch):
    """IQ-TREE estimates the gene trees, counts them, and then fits the tree for sCF."""
    fasta, parts = real_file("alignments/turtle.fasta"), real_file("partitions/turtle.nex")
    first = real_file("trees/turtle_3hyp.nwk").read_text().split()[0]
    tree = written(KEPT / "study" / "turtle.nwk", first)
    genes = run_iqtree(iqtree, fasta, MODEL, "-S", parts)
    by_gene = genes.prefix.with_suffix(".treefile")
    gcf = run_iqtree(iqtree, fasta, MODEL, "-t", tree, "--gcf", by_gene)
    scf = run_iqtree(iqtree, fasta, MODEL, "-te", tree, "-p", parts, "--scfl", 1000)
    options = ("--tree", tree, "--partitions", parts, "--measures", "gcf,scf", *QUICK)
    seconds("support", fasta, *options, "--out", scratch / "cf")
    ours = seconds("support", fasta, *options)
    report_ratio(
        "Turtles, gene trees, gCF and sCF", ours, genes.seconds + gcf.seconds + scf.seconds, 3
    )
    counted = cladeconf.consensus(by_gene, onto=tree, measures="gcf")
    for name, result, peer in (
        ("gcf", counted, gcf),
        ("scf", cladeconf.load_result(scratch / "cf"), scf),
    ):
        [shown], text = read_trees(peer.text("cf.tree")), peer.text("cf.tree")
        taxa, labels = TaxonSet(shown.taxa), re.findall(r"\)([\d.]+)", text)
        groups = taxa.groups_below(shown)[len(taxa) : -1]
        gaps = [
            result[taxa.members(g)][name] - float(x) / 100
            for g, x in zip(groups, labels, strict=True)
        ]
        report_limit(f"Turtles, the largest difference in {name}", np.abs(gaps).max(), 0.01, "")


def constraints(iqtree, path, trees, scratch):
    """IQ-TREE searches with each constraint and without, and then tests the trees."""
    files = [written(KEPT / "study" / f"{path.stem}{n}.nwk", tree) for n, tree in enumerate(trees)]
    runs = [run_iqtree(iqtree, path, MODEL, "-g", file) for file in files]
    runs.append(run_iqtree(iqtree, path, MODEL, "-st", "DNA"))
    theirs = sum(run.seconds for run in runs) + tested(iqtree, path, runs)
    listed = written(scratch / "constraints.nwk", "\n".join(trees))
    ours = seconds("test", path, "--constraint", listed, *QUICK)
    report_ratio(f"{path.name}, three constraints", ours, theirs, 3)
    options = {"model": MODEL, "refit": True, "measures": "bp", "seed": 1}
    rows = cladeconf.topology_test(path, constraint=listed, **options).constraints
    behind = max(run.lnl - row.lnl for run, row in zip(runs, rows, strict=False))
    wide.report_shortfall(f"{path.name}, constrained lnL", behind, 0.5)


def tested(iqtree, path, runs):
    """Return the seconds in which IQ-TREE tests the trees of some runs."""
    found = "".join(run.text("treefile") for run in runs)
    trees = written(Path(f"{runs[0].prefix}.found"), found)
    return run_iqtree(iqtree, path, MODEL, "-z", trees, "-n", 0, "-zb", 10000, "-au").seconds


def gene_by_gene(iqtree, scratch):
    """The peer's time is scaled from every eighth gene."""
    genes = gene_files("turtle_full.phy.gz", "turtle_full.nex", scratch / "genes")
    listed = written(scratch / "three.nwk", "\n".join(ARRANGEMENTS))
    options = ("--constraint", listed, *QUICK)
    ours = seconds("batch", "test", scratch / "genes", *options)
    some, theirs, behind = list(genes)[::EVERY], 0, []
    rows = cladeconf.batch("test", some, constraint=listed, model=MODEL, refit=True, seed=1).genes
    for place, path in enumerate(some):
        if rows[3 * place].status != "tested":
            continue
        pruned = (pruned_constraint(tree, genes[path]).tree for tree in read_trees(listed))
        files = [
            written(scratch / f"{n}.nwk", format_newick(tree)) for n, tree in enumerate(pruned)
        ]
        runs = [run_iqtree(iqtree, path, MODEL, "-g", file) for file in files]
        theirs += sum(run.seconds for run in runs) + tested(iqtree, path, runs)
        behind += [run.lnl - rows[3 * place + n].lnl for n, run in enumerate(runs)]
    report_ratio("Three arrangements in 248 genes", ours, theirs * len(genes) / len(some), 10)
    wide.report_shortfall("Their lnL", max(behind), 0.5)
