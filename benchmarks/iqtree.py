"""Runs IQ-TREE on an alignment, and reads what it found.

Its runs are long, so each is kept for as long as the processor, the program and its input are the
same.
"""

import hashlib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing import peer, processor, usage_of
from cladeconf.formats.trees import read_trees

KEPT = Path(__file__).parents[1] / "build" / "iqtree-runs"


@dataclass(frozen=True)
class Run:
    prefix: Path

    def text(self, suffix):
        return self.prefix.with_name(f"{self.prefix.name}.{suffix}").read_text()

    @property
    def seconds(self):
        """The CPU time."""
        return float(self.text("seconds"))

    @property
    def lnl(self):
        return float(re.search(r"Log-likelihood of the tree: (\S+)", self.text("iqtree"))[1])

    def supports(self, taxa):
        """Return the length and the support of each split of its tree."""
        text = self.text("treefile")
        [tree], inner = read_trees(text), slice(len(taxa), -1)
        # A node's bracket closes after those of its children, which is the order of the nodes.
        labels = re.findall(r"\)([\d.]*):", text)
        nodes = zip(taxa.groups_below(tree)[inner], tree.lengths[inner], labels, strict=True)
        return {
            taxa.split(group): (length, float(label or 0) / 100) for group, length, label in nodes
        }


def find_iqtree():
    """Return the newest IQ-TREE on the PATH, or None."""
    return shutil.which("iqtree3") or peer("iqtree2", "apt install iqtree")


def run_iqtree(program, alignment, model, *options, seed=1):
    command = [Path(program), "-T", 1, "-s", alignment, "-m", model, "-seed", seed, *options]
    digest = hashlib.sha256(processor().encode())
    for word in command:
        digest.update(word.read_bytes() if isinstance(word, Path) else f"{word}\0".encode())
    run = Run(KEPT / digest.hexdigest()[:16] / "iqtree")
    timed = run.prefix.with_suffix(".seconds")
    if not timed.exists():
        timed.parent.mkdir(parents=True, exist_ok=True)
        usage = usage_of(*command, "-keep-ident", "-redo", "-quiet", "-pre", run.prefix)
        timed.write_text(str(usage.ru_utime + usage.ru_stime))
    return run
