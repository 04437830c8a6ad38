"""Likelihood supports on real alignments: beside the referee, and from seed to seed."""

import numpy as np

from benchmarks import wide
from benchmarks.iqtree import find_iqtree
from calibration import referee
from calibration.tables import print_header, print_row
from cladeconf import clade_support

ALIGNMENTS = ("example", "laurasiatherian", "earthworm16S", "phyml_proteic", "rrna101")
SEEDS = range(11, 21)
FULL_REPLICATES, PEER_REPLICATES = 200, 1000


def run(_):
    cases = [case for case in wide.cases() if case.path.stem in ALIGNMENTS]
    by_seed = {case: [supports(case, seed=seed) for seed in SEEDS] for case in cases}
    print_header(
        "Alignment", "Clades", "BP within", "SI within", "Median se of BP", "Of SI", "Flips"
    )
    for case, runs in by_seed.items():
        print_row(case.path.stem, *spread(runs))
    print()
    print_header("Alignment", "Bootstrap", "Within", "Mean excess", "Largest", "0.95 for under 0.8")
    for case, runs in by_seed.items():
        full = supports(case, bootstrap="full", replicates=FULL_REPLICATES, seed=SEEDS[0])
        ours = {"default": [bps(rows) for rows in runs], "full": [bps(full)]}
        for name, values in (ours | {"UFBoot": ufboot(case)}).items():
            if values:
                print_row(case.path.stem, name, *agreement(values, referee.refereed(case)))


def supports(case, **options):
    """Return the row of each split."""
    taxa = referee.modelled(case).taxa
    result = clade_support(
        case.path, model=case.model, measures="bp" if "bootstrap" in options else "bp,si", **options
    )
    return {taxa.split(taxa.group(row.members)): row for row in result.clades}


def bps(rows):
    return {split: (row.bp, row.bp_se) for split, row in rows.items() if row.bp is not None}


def ufboot(case):
    """Return its values for the splits of its own tree that stand for some change."""
    if not (iqtree := find_iqtree()):
        return []
    run, data = case.run(iqtree, case.model, "-B", PEER_REPLICATES), referee.modelled(case)
    found = {
        split: (share, np.sqrt(share * (1 - share) / PEER_REPLICATES))
        for split, (length, share) in run.supports(data.taxa).items()
        if data.without_empty(np.array(length), np.inf)
    }
    return [found]


def agreement(runs, replicates):
    """Return cells that compare the clades of some runs with the referee's.

    A value is within 0.05 plus two joint standard errors, or not.
    """
    rows = [
        (np.mean([split in each.splits for each in replicates]), *value)
        for run in runs
        for split, value in run.items()
    ]
    truth, value, se = np.transpose(rows)
    excess, joint = value - truth, np.hypot(se, np.sqrt(truth * (1 - truth) / len(replicates)))
    return (
        f"{np.mean(np.abs(excess) <= 0.05 + 2 * joint):.1%}",
        f"{excess.mean():+.3f}",
        f"{excess[np.abs(excess).argmax()]:+.2f}",
        f"{np.sum((value >= 0.95) & (truth < 0.8))} of {len(rows)}",
    )


def spread(runs):
    """Return cells on the clades that several seeds have.

    A spread is within 1.5 times the printed error, or not. An SI flips if one seed has it above
    0.95 and another below 0.7.
    """
    ratios, errors, flips = {"bp": [], "si": []}, {"bp": [], "si": []}, 0
    for split in {split for run in runs for split in run}:
        for measure in ratios:
            values = [run[split].value(measure) for run in runs if split in run]
            if len(values := [each for each in values if each.p is not None]) > 2:
                shares, se = np.transpose([each[:2] for each in values])
                ratios[measure].append(shares.std(ddof=1) / se.mean())
                errors[measure].append(se.mean())
                flips += measure == "si" and shares.max() > 0.95 and shares.min() < 0.7
    within = (f"{np.mean(np.array(each) <= 1.5):.1%}" for each in ratios.values())
    return (
        len(ratios["bp"]),
        *within,
        *(f"{np.median(each):.3f}" for each in errors.values()),
        flips,
    )
