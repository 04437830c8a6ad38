"""`cladeconf batch` on many small genes, beside a loop of IQ-TREE, and on a Dask cluster."""

import gzip
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np

from benchmarks.timing import (
    CLADECONF,
    peer,
    real_file,
    report_limit,
    report_ratio,
    run_command,
    time_call,
    time_command,
)
from cladeconf.analyses.batch.hypotheses import pruned_splits
from cladeconf.data.consensus import tree_of
from cladeconf.data.splits import TaxonSet
from cladeconf.execution.dask_cluster import DaskWorkers
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.formats.newick import format_newick
from cladeconf.formats.sitelh.writing import format_site_likelihoods
from cladeconf.formats.trees import read_trees

# Set to 10, say, to time every tenth gene and multiply.
STRIDE = int(os.environ.get("CLADECONF_BENCH_STRIDE", "1"))
TEST = (CLADECONF, "batch", "test", "--seed", 1, "--threads", 2)
MEASURES = ("--measures", "au,kh,sh")


def run(scratch):
    many_files(scratch)
    turtles(scratch)
    if find_spec("distributed"):
        cluster(scratch)


def write_likelihoods(folder, count):
    """Write files of 3 trees and 1000 sites."""
    folder.mkdir()
    rng = np.random.default_rng(1)
    for number in range(count):
        values = -4 - rng.exponential(size=1000) + rng.laplace(scale=0.1, size=(3, 1000))
        (folder / f"{number}.sitelh").write_text(format_site_likelihoods(values.round(5)))
    return folder


def many_files(scratch):
    for count in (1000 // STRIDE, 10_000 // STRIDE):
        folder = write_likelihoods(scratch / f"{count}-genes", count)
        start = time.perf_counter()
        memory = run_command(*TEST, folder, *MEASURES, "--out", scratch / f"{count}-out")
        seconds = time.perf_counter() - start
        report_limit(f"{count:,} files, memory of the largest process", memory, 0.5, "GB")
    report_limit("10,000 files of 3 x 1000, two threads", seconds * STRIDE, 300)


def write_turtle_genes(folder, alignment, partitions, trees):
    """Write each gene's taxa with data and, for IQ-TREE, the trees pruned to them."""
    with gzip.open(alignment, "rt") as lines:
        rows = dict(line.split() for line in list(lines)[1:] if line.strip())
    folder.mkdir()
    files = []
    for name, first, last in re.findall(r"charset (\S+) *= *(\d+)-(\d+)", partitions.read_text()):
        cut = {taxon: row[int(first) - 1 : int(last)] for taxon, row in rows.items()}
        taxa = TaxonSet(taxon for taxon, row in cut.items() if row.strip("-?N"))
        files.append(folder / f"{name}.fa")
        files[-1].write_text("".join(f">{taxon}\n{cut[taxon]}\n" for taxon in taxa.names))
        pruned = (tree_of(taxa, pruned_splits(tree, taxa)) for tree in read_trees(trees))
        text = "\n".join(map(format_newick, pruned)).replace(
            "'", ""
        )  # IQ-TREE 2.0 reads no quotes.
        files[-1].with_suffix(".nwk").write_text(text)
    return files


def turtles(scratch):
    names = ("alignments/turtle_full.phy.gz", "partitions/turtle_full.nex", "trees/turtle_3hyp.nwk")
    sources, iqtree = list(map(real_file, names)), peer("iqtree2", "apt install iqtree")
    if not (iqtree and all(sources)):
        return
    files = write_turtle_genes(scratch / "turtles", *sources)
    command = (*TEST, *files, "--trees", sources[2], "--out", scratch / "turtle-out", "--force")
    ours = time_command(*command, "--model", "GTR+F+G4", repeats=2)

    def one(file):
        tests = ("-z", file.with_suffix(".nwk"), "-n", 0, "-zb", 10_000, "-au")
        run_command(iqtree, "-T", 1, "-s", file, "-m", "GTR+F+G4", *tests, "-seed", 1, "-redo")

    with ThreadPoolExecutor(2) as loops:
        theirs = time_call(lambda: list(loops.map(one, files[::STRIDE])), repeats=1)
    theirs *= len(files) / len(files[::STRIDE])
    report_ratio(f"{len(files)} turtle genes, beside two loops of IQ-TREE", ours, theirs, 5)


def nothing(rng, item):
    return item


def cluster(scratch):
    from distributed import Client, LocalCluster

    genes = write_likelihoods(scratch / "cluster-genes", 1000)
    cases = {"1000 genes": (*TEST, genes, *MEASURES)}
    if alignment := real_file("alignments/laurasiatherian.fasta"):
        options = ("--replicates", 30_000, "--seed", 1, "--threads", 2)
        cases["blocks of one analysis"] = (
            CLADECONF,
            "support",
            alignment,
            "--method",
            "nj",
            *options,
        )
    on_threads = {case: time_command(*command) for case, command in cases.items()}
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    local["scheduler_kwargs"] = {"dashboard": False}
    with LocalCluster(n_workers=2, **local) as machines, Client(machines) as client:
        # Workers outlive a run, so their imports are not timed.
        run_command(*TEST, *sorted(genes.iterdir())[:20], "--scheduler", machines.scheduler_address)
        for case, command in cases.items():
            ours = time_command(*command, "--scheduler", machines.scheduler_address)
            report_ratio(
                f"{case}, two Dask workers beside two threads", ours, on_threads[case], 0.8
            )

        workers, count = DaskWorkers(client), 2000
        workers.task_seconds = 0
        before = client.run_on_scheduler(time.thread_time), time.process_time()
        list(Runner(1, workers=workers).map(Stage.RESAMPLING, nothing, range(count)))
        # The scheduler and the client are both threads of this process.
        in_scheduler = client.run_on_scheduler(time.thread_time) - before[0]
        in_both = time.process_time() - before[1]
        report_limit(
            "an empty task, CPU of the scheduler's loop", 1e3 * in_scheduler / count, 10, "ms"
        )
        report_limit("an empty task, CPU of scheduler and client", 1e3 * in_both / count, 10, "ms")
