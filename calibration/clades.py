"""False support from alignments whose true tree has an inner branch of length 0."""

from dataclasses import dataclass
from unittest import mock

import numpy as np

from benchmarks.simulate import evolve
from calibration.rates import Rates, report
from calibration.sampling import new_seed, stream
from calibration.tables import print_header, print_row
from calibration.trials import record, rejects, supports
from cladeconf import clade_support
from cladeconf.analyses.clades import short_branches
from cladeconf.builders import registry

N_DATA_SETS = 300
REPLICATES = 1000
TITLES = {
    "bp": "BP",
    "bayes": "Bayes",
    "au": "AU",
    "au2": "AU2",
    "si": "SI",
    "efron": "Efron",
    "tbe": "TBE",
}
LIMITS = (0, 0.5, 1.5, 2.5, 3.5)


@dataclass(frozen=True)
class Star:
    """Four branches that meet in a point. Each ends in a taxon, or forks into two at ``fork``."""

    name: str
    n_sites: int
    lengths: tuple[float, float, float, float]
    fork: float = 0

    @property
    def groups(self):
        return [[f"{letter}1", f"{letter}2"] if self.fork else [letter] for letter in "ABCD"]

    @property
    def named(self):
        """The false clade that is named beforehand."""
        return self.groups[0] + self.groups[1]

    def draw(self, rng):
        ends = [[(taxon, self.fork) for taxon in group] for group in self.groups]
        return evolve(rng, list(zip(ends, self.lengths, strict=True)), self.n_sites)


FEW = (
    Star("Few changes, equal", 300, (0.04,) * 4),
    Star("Few changes, unequal", 1000, (0.03, 0.001, 0.01, 0.01)),
    Star("Some changes, equal", 300, (0.09,) * 4),
)
CASES = (
    Star("4 taxa, 1000 sites", 1000, (0.2,) * 4),
    Star("8 taxa, 200 sites", 200, (0.1,) * 4, fork=0.1),
    Star("Two long branches", 500, (0.75, 0.75, 0.05, 0.05)),
    *FEW,
)
METHODS = ("nj", "parsimony")


def run(scratch):
    rates = [false_support(case, method) for method in METHODS for case in CASES]
    named, found = zip(*rates, strict=True)
    report("clades", [*named, *found], TITLES)
    print_header("Level 5%", "Error", *(f"{limit:g}" for limit in LIMITS))
    for method in METHODS:
        for case in FEW:
            compare_limits(case, method)


def false_support(
    case, method, measures=tuple(TITLES), size=N_DATA_SETS, replicates=REPLICATES, **options
):
    """Return the `Rates` of the named clade, and of any false clade of the estimated tree.

    Every method gets the same alignments. ``options`` go to `clade_support`.
    """
    trials = run_trials(
        case, size, method=method, measures=measures, replicates=replicates, **options
    )
    title = f"{case.name}, {registry.METHODS[method].title}"
    record(title, [{"data_set": n, **row} for n, rows in enumerate(trials) for row in rows])
    named = [[row for row in rows if row.requested] for rows in trials]
    found = [[row for row in rows if row.in_tree] for rows in trials]
    return (
        Rates.counted(f"{title}, named", named, supports_any, measures),
        Rates.counted(f"{title}, found", found, supports_any, measures),
    )


def compare_limits(case, method):
    """Print a quartet's errors, in percent, if values were withheld under other limits."""
    with mock.patch.object(short_branches, "caveats", return_value={}):
        options = {"method": method, "measures": "bp,au,si", "replicates": REPLICATES}
        trials = run_trials(case, N_DATA_SETS, **options)
    # A quartet's only inner branch is that of the found clade, or conflicts with the named one.
    changes = [sum(row.length for row in rows if row.in_tree) * case.n_sites for rows in trials]
    for title, field, erred, measure in (
        ("BP supports the found clade", "in_tree", supports, "bp"),
        ("SI supports the found clade", "in_tree", supports, "si"),
        ("AU supports the named clade", "requested", supports, "au"),
        ("AU rejects the named clade", "requested", rejects, "au"),
    ):
        errors = [any(row[field] and erred(row, measure, 0.05) for row in rows) for rows in trials]
        shares = (np.mean((np.maximum(changes, 0) >= limit) & errors) for limit in LIMITS)
        print_row(
            f"{case.name}, {registry.METHODS[method].title}",
            title,
            *(f"{100 * s:.1f}" for s in shares),
        )


def run_trials(case, size, **options):
    rng = stream("clades", case.name)
    options["threads"] = 1
    return [false_clades(case, case.draw(rng), seed=new_seed(rng), **options) for _ in range(size)]


def false_clades(case, alignment, **options):
    """Return the rows of the named clade and of the false clades of the alignment's tree."""
    result = clade_support(alignment, clade=case.named, **options)
    return [row for row in result.clades if sorted(row.members) not in case.groups]


def supports_any(rows, measure, level):
    return any(supports(row, measure, level) for row in rows)
