"""Runs IQ-TREE on an alignment, and reads what it found."""

import re
from dataclasses import dataclass

from benchmarks.timing import time_command


@dataclass(frozen=True)
class Run:
    seconds: float
    prefix: object

    def text(self, suffix):
        return self.prefix.with_name(f"{self.prefix.name}.{suffix}").read_text()

    @property
    def lnl(self):
        return float(re.search(r"Log-likelihood of the tree: (\S+)", self.text("iqtree"))[1])


def run_iqtree(program, alignment, model, scratch, *options):
    prefix = scratch / "iqtree"
    common = ("-T", 1, "-s", alignment, "-m", model, "-seed", 1, "-keep-ident", "-redo", "-quiet")
    return Run(time_command(program, *common, "-pre", prefix, *options), prefix)
