"""False support from alignments whose true tree has an inner branch of length 0."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.simulate import evolve
from calibration.limits import Rule, under_rules
from calibration.rates import Rates, report
from calibration.sampling import new_seed, stream
from calibration.tables import print_header, print_row
from calibration.trials import record, rejects, supports
from cladeconf import clade_support
from cladeconf.builders import registry

N_DATA_SETS = {"nj": 600, "parsimony": 200, "ml": 600}
REPLICATES = 1000
TITLES = {"bp": "BP", "au": "AU", "si": "SI"}
RULES = {
    "No rule": Rule(0, 0, 0),
    "Units, 1.5": Rule(units=1.5, changes=0),
    "Units, 2.5": Rule(changes=0),
    "Units, 4": Rule(units=4, changes=0),
    "And 1.5 changes": Rule(changes=1.5),
    "And 2.5 changes": Rule(),
}
ERRORS = (
    ("BP supports the found clade", "in_tree", supports, "bp"),
    ("SI supports the found clade", "in_tree", supports, "si"),
    ("AU supports the named clade", "requested", supports, "au"),
    ("AU rejects the named clade", "requested", rejects, "au"),
)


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
STUDY = (
    *((case, "ml") for case in FEW),
    *((case, method) for method in ("nj", "parsimony") for case in CASES),
)


def run(scratch):
    trials = {(case, method): run_trials(case, method) for case, method in STUDY}
    rates = [false_support(*key, [rows for rows, _ in own]) for key, own in trials.items()]
    named, found = zip(*rates, strict=True)
    report("clades", [*named, *found], TITLES)
    print_header("Level 5%", "Error", *RULES)
    for (case, method), own in trials.items():
        if case in FEW:
            compare_rules(case, method, [others for _, others in own])


def title_of(case, method):
    return f"{case.name}, {registry.METHODS[method].title}"


def false_support(case, method, trials):
    """Return the `Rates` of the named clade, and of any false clade of the estimated tree."""
    named = [[row for row in rows if row.requested] for rows in trials]
    found = [[row for row in rows if row.in_tree] for rows in trials]
    return (
        Rates.counted(f"{title_of(case, method)}, named", named, supports_any, TITLES),
        Rates.counted(f"{title_of(case, method)}, found", found, supports_any, TITLES),
    )


def compare_rules(case, method, trials):
    """Print a quartet's errors, in percent, if values were withheld by other rules."""
    for title, field, erred, measure in ERRORS:
        shares = (
            np.mean([any(r[field] and erred(r, measure, 0.05) for r in t[rule]) for t in trials])
            for rule in RULES
        )
        print_row(title_of(case, method), title, *(f"{100 * share:.1f}" for share in shares))


def run_trials(case, method):
    """Return each data set's false clades, and its rows under other rules, if it is a quartet.

    Every method gets the same alignments.
    """
    rng, trials = stream("clades", case.name), []
    options = {"method": method, "clade": case.named, "replicates": REPLICATES, "threads": 1}
    for _ in range(N_DATA_SETS[method]):
        analysis = partial(clade_support, case.draw(rng), seed=new_seed(rng), **options)
        result, others = under_rules(analysis, RULES if case in FEW else {}, case.n_sites)
        trials.append(([r for r in result.clades if sorted(r.members) not in case.groups], others))
    flat = [{"data_set": n, **row} for n, (rows, _) in enumerate(trials) for row in rows]
    record(title_of(case, method), flat)
    return trials


def supports_any(rows, measure, level):
    return any(supports(row, measure, level) for row in rows)
