"""Error rates: printed as a table for each level, and saved for the figure."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from calibration.tables import print_header, print_row

LEVELS = (0.01, 0.05, 0.1)
TITLES = {
    "bp": "BP",
    "narrow": "Classical AU",
    "au": "AU",
    "efron": "Efron",
    "dbp": "DBP",
    "dau": "DAU",
    "wsh": "WSH",
}
FOLDER = Path("build/calibration")


@dataclass
class Rates:
    """A case's share of errors for each measure, at each of `LEVELS`; ``size`` is 0 if exact."""

    case: str
    shares: dict
    size: int = 0

    @classmethod
    def counted(cls, case, rows, erred, measures):
        """Count the rows for which ``erred(row, measure, level)``."""
        shares = {
            measure: [np.mean([erred(row, measure, level) for row in rows]) for level in LEVELS]
            for measure in measures
        }
        return cls(case, shares, len(rows))

    @classmethod
    def pooled(cls, case, parts):
        sizes = [part.size for part in parts]
        shares = {
            measure: np.average([part.shares[measure] for part in parts], 0, sizes).tolist()
            for measure in parts[0].shares
        }
        return cls(case, shares, sum(sizes))

    def percent(self, measure, level):
        """Return a rate and its binomial standard error; NaN for a measure that was not run."""
        share = self.shares[measure][LEVELS.index(level)] if measure in self.shares else np.nan
        # A count of 0 is not a certain 0.
        variance = max(share, 1 / self.size) * (1 - share) / self.size if self.size else 0
        return 100 * share, 100 * np.sqrt(variance)

    def cell(self, measure, level):
        rate, se = self.percent(measure, level)
        return "" if np.isnan(rate) else f"{rate:.1f}" + f" ({se:.1f})" * bool(self.size)


def report(suite, table, titles=TITLES):
    """Print and save a suite's list of `Rates`."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / f"{suite}.json").write_text(json.dumps([asdict(rates) for rates in table]))
    measures = [name for name in titles if any(name in rates.shares for rates in table)]
    for level in LEVELS:
        print_header(f"Level {level:.0%}", "Data sets", *map(titles.get, measures))
        for rates in table:
            cells = [rates.cell(measure, level) for measure in measures]
            print_row(rates.case, rates.size or "exact", *cells)
        print()


def load(suite):
    """Return what a suite last saved, by case; nothing if it has not run."""
    path = FOLDER / f"{suite}.json"
    records = json.loads(path.read_text()) if path.exists() else []
    return {record["case"]: Rates(**record) for record in records}
