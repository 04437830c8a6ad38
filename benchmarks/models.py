"""Model selection beside ModelFinder, and the fits of rich models beside IQ-TREE's."""

import re

import cladeconf
from benchmarks import wide
from benchmarks.iqtree import find_iqtree, run_iqtree
from benchmarks.timing import real_file, report_ratio

PROTEIN = ("alignments/phyml_proteic.phy", "iqtree3-phyml_proteic-ml.nwk")
DNA = ("alignments/laurasiatherian.fasta", "iqtree-laurasiatherian-ml.nwk")
FITS = (
    *((PROTEIN, model) for model in ("LG+R4", "Q.pfam+F+I+R3", "LG4X", "LG4M")),
    *((PROTEIN, model) for model in ("LG+C20+F+G4", "LG+C60+F+G4", "LG+C20+G4")),
    *((DNA, model) for model in ("TIM2+F+R5", "TVM+F+I+G4", "GTR+F+I+R3")),
)


def run(_):
    if not (iqtree := find_iqtree()):
        return
    for (name, tree), model in FITS:
        if path := real_file(name):
            fit(iqtree, path, path.parents[2] / "reference" / tree, model)
    if path := real_file("alignments/turtle.fasta"):
        merge(iqtree, path, real_file("partitions/turtle.nex"))
    ratios = [select(iqtree, case) for case in wide.cases()]
    wide.report_mean("Selection", ratios, 10)


def timed(path, **options):
    """Return the CPU time of a selection, and its result."""
    return wide.cpu_seconds(cladeconf.select_model, path, seed=1, threads=1, **options)


def peer_bic(run):
    return float(re.search(r"\(BIC\) score: (\S+)", run.text("iqtree"))[1])


def fit(iqtree, path, tree, model):
    theirs = run_iqtree(iqtree, path, model, "-te", tree)
    timed(path, tree=tree, candidates=model.partition("+")[0] + "+I")  # Compiles.
    seconds, result = timed(path, tree=tree, candidates=model)
    lnl = next(row.lnl for row in result.models if row.model == model)
    if "+" in model:  # A bare mixture joins the usual candidates, whose time would count too.
        report_ratio(f"{path.name}, {model}", seconds, theirs.seconds, 5)
    wide.report_shortfall(f"{path.name}, {model}, lnL", theirs.lnl - lnl, 0.5)


def merge(iqtree, path, partitions):
    theirs = run_iqtree(iqtree, path, "MF+MERGE", "-p", partitions)
    seconds, result = timed(path, partitions=partitions, merge=True)
    report_ratio(f"{path.name}, merging", seconds, theirs.seconds, 5)
    wide.report_shortfall(f"{path.name}, BIC", result.models[0].bic - peer_bic(theirs), 10)


def select(iqtree, case):
    """Compare the two choices on ModelFinder's own tree. Return the ratio of the times."""
    theirs = case.run(iqtree, "MF")
    seconds, result = timed(case.path)
    ours, their_model = (
        result.models[0].model,
        re.search(r"to BIC: (\S+)", theirs.text("iqtree"))[1],
    )
    _, there = timed(case.path, tree=theirs.text("treefile"), candidates=ours)
    report_ratio(f"{case.path.name}, {ours} for {their_model}", seconds, theirs.seconds, 4)
    bic = next(row.bic for row in there.models if row.model == ours)
    wide.report_shortfall(f"{case.path.name}, BIC", bic - peer_bic(theirs), 2)
    return theirs.seconds / seconds
