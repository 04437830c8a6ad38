"""The whole `support` command beside IQ-TREE's ultrafast bootstrap."""

from benchmarks import wide
from benchmarks.iqtree import find_iqtree
from benchmarks.timing import CLADECONF, report_ratio, usage_of

UFBOOT = ("-B", 1000)


def run(_):
    if iqtree := find_iqtree():
        fixed = [ratio(iqtree, case, case.model, *UFBOOT) for case in wide.cases()]
        wide.report_mean("A fixed model", fixed, 3)
        chosen = [ratio(iqtree, case, "MFP", *UFBOOT, "-alrt", 1000) for case in wide.cases()]
        wide.report_mean("With selection", chosen, 4)


def ratio(iqtree, case, model, *options):
    """Return the ratio of the CPU times."""
    theirs = case.run(iqtree, model, *options).seconds
    usage = usage_of(CLADECONF, "support", case.path, "--model", model, "--seed", 1, "--threads", 1)
    ours = usage.ru_utime + usage.ru_stime
    report_ratio(f"{case.path.name}, {model}, {usage.ru_maxrss / 1e3:.0f} MB", ours, theirs, 1)
    return theirs / ours
