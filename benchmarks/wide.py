"""The real alignments on which the likelihood is timed, and the summary of their ratios."""

import os
import time
from typing import NamedTuple

import numpy as np

from benchmarks.iqtree import KEPT, run_iqtree
from benchmarks.timing import real_file, report_limit

DNA = (
    "alignments/example.phy",
    "alignments/laurasiatherian.fasta",
    "wide/earthworm16S.fas",
    "wide/rrna101.phy",
    "wide/dna150.phy",
    "wide/dna218.phy",
    "wide/rbcl436.phy",
)
PROTEIN = (
    "wide/prot21.fasta",
    "alignments/phyml_proteic.phy",
    "alignments/chloroplast.fasta",
    "alignments/avian_ovomucoids.nex",
    "wide/prot140.phy",
)


class Case(NamedTuple):
    path: object
    model: str
    kind: str

    def run(self, iqtree, model, *options):
        """Run IQ-TREE on it."""
        path = self.path
        if path.name == "prot140.phy":  # IQ-TREE refuses the names that follow the last sequence.
            KEPT.mkdir(parents=True, exist_ok=True)
            path = KEPT / path.name
            path.write_text(self.path.read_text().partition("Seq141")[0])
        return run_iqtree(iqtree, path, model, *options, "-st", self.kind)


def cases():
    """Yield the alignments that are at hand; only those that ``INPUTS`` names, if it is set."""
    wanted = os.environ.get("INPUTS", "").split() or [""]
    for names, model, kind in ((DNA, "GTR+F+G4", "DNA"), (PROTEIN, "LG+G4", "AA")):
        for name in names:
            if any(word in name for word in wanted) and (path := real_file(name)):
                yield Case(path, model, kind)


def cpu_seconds(function, *arguments, **options):
    """Return the CPU time of a call, and what it returned."""
    start = time.process_time()
    outcome = function(*arguments, **options)
    return time.process_time() - start, outcome


def report_mean(title, ratios, target):
    """Print the geometric mean and the worst of some ratios."""
    if ratios:
        mean = np.exp(np.mean(np.log(ratios)))
        verdict = "met" if mean >= target else "MISSED"
        print(f"{title}: mean {mean:.1f}x, worst {min(ratios):.1f}x, target {target}x {verdict}")


def report_shortfall(title, shortfall, limit):
    """Print how far a log-likelihood or a criterion is behind the peer's."""
    report_limit(f"{title}, behind by", shortfall, limit, "")
