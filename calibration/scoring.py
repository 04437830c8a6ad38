"""The errors and the power of the tests that may give a verdict."""

import sys
from collections import defaultdict

import numpy as np

from calibration.tables import print_header, print_row
from calibration.trials import rejects, supports
from cladeconf.measures import heading

MEASURES = ("ash", "wsh", "sh", "kh", "au", "bp")
REPLICATES = 2000
LEVEL, STRICT_LEVEL = 0.05, 0.01


class Score:
    """For each measure: whether it erred on each data set, and the share that it got right."""

    def __init__(self, case):
        self.case, self.errors, self.power = case, defaultdict(list), defaultdict(list)

    def add_rejections(self, true, false):
        """Count the rejections of a true hypothesis, and of some false ones."""
        self._add(rejects, [true], false, [name for name in MEASURES if name in true])

    def add_supports(self, false, true):
        """Count the support for any of some false clades, and for each of some true ones."""
        self._add(_supports, false, true, ("ash", "au", "bp"))

    def _add(self, says, wrongly, rightly, measures):
        for measure in measures:
            for level in LEVEL, STRICT_LEVEL:
                erred = any(says(row, measure, level) for row in wrongly)
                self.errors[measure, level].append(erred)
            if rightly:
                self.power[measure].append(np.mean([says(row, measure, LEVEL) for row in rightly]))

    def done(self):
        print("done:", *self.case, file=sys.stderr, flush=True)
        return self


def _supports(row, measure, level):
    return supports(row, "ash_support" if measure == "ash" else measure, level)


def report(rows):
    """Print errors / power in percent, for each case's list of scores, one for each source."""
    first, *others = map(heading, MEASURES)
    print_header("Case", "Data sets", first, "se", "Worst source", "At 1%", *others)
    for case, parts in rows.items():
        errors = _pooled(part.errors["ash", LEVEL] for part in parts)
        worst = max(np.mean(part.errors["ash", LEVEL]) for part in parts)
        se = np.sqrt(max(errors.mean(), 1 / len(errors)) * (1 - errors.mean()) / len(errors))
        strict = _pooled(part.errors["ash", STRICT_LEVEL] for part in parts).mean()
        ash, *cells = (_cell(parts, measure) for measure in MEASURES)
        details = (f"{100 * share:.1f}" for share in (se, worst, strict))
        print_row(case, len(errors), ash, *details, *cells)
    print()


def _pooled(lists):
    return np.concatenate(list(lists))


def _cell(parts, measure):
    errors = _pooled(part.errors[measure, LEVEL] for part in parts)
    power = _pooled(part.power[measure] for part in parts)
    shares = [f"{100 * each.mean():.1f}" for each in (errors, power) if len(each)]
    return " / ".join(shares)
