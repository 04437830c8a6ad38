"""Tests many simulated data sets, and counts the errors as the product's verdicts would."""

import re
import sys

import pandas as pd

from calibration.rates import FOLDER, TITLES, Rates
from calibration.sampling import new_seed, stream
from cladeconf.results.rows import Hypothesis

# The costly measures are skipped where the classical AU is this far from an error.
CLEAR = 0.4
COSTLY = ("au", "efron", "dbp", "dau")


def rejects(row, measure, level):
    return row.value(measure).is_below(level)


def supports(row, measure, level):
    return row.value(measure).reaches(1 - level)


def simulate(case, size, draw, test, erred=rejects, measures=tuple(TITLES)):
    """Return the `Rates` of ``test(data, measures, scales, seed)`` on data from ``draw(rng)``."""
    rng, rows = stream(case), []
    cheap = ["au", *(name for name in measures if name not in ("narrow", *COSTLY))]
    for _ in range(size):
        data, seed = draw(rng), new_seed(rng)
        first = Hypothesis(**test(data, cheap, "narrow", seed))
        row = {re.sub("^au", "narrow", field): value for field, value in first.items()}
        if first.au_status == "estimate" and not erred(first, "au", CLEAR):
            row |= {f"{name}_status": "skipped" for name in COSTLY}
        else:
            row |= test(data, COSTLY, "wide", seed)
        rows.append(Hypothesis(**row))
    record(case, rows)
    return Rates.counted(case, rows, erred, measures)


def record(case, rows):
    """Write every value of a case to a table, for a closer look."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(list(map(dict, rows))).to_csv(
        FOLDER / (re.sub(r"\W+", "_", case) + ".csv"), index=False
    )
    print(f"done: {case}", file=sys.stderr, flush=True)
