"""CONSEL's matrix (.mt)."""

from collections.abc import Iterator

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.formats.sitelh.counted import read_rows
from cladeconf.formats.tables.delimited import Line, numbered_from_one

_ENOUGH_RUNS = 10


def read(lines: Iterator[Line]) -> SiteLikelihoods:
    values, _ = read_rows(lines, named=False)
    return SiteLikelihoods(
        values, numbered_from_one(len(values)), "CONSEL", not _sorted_by_pattern(values[0])
    )


def _sorted_by_pattern(row: Floats) -> bool:
    """Tell a matrix made from PAML's patterns: its repeated values come in one run each."""
    run_values = row[np.diff(row, prepend=np.inf) != 0]
    repeated = np.unique(row, return_counts=True)[1] > 1
    in_one_run = np.unique(run_values, return_counts=True)[1][repeated] == 1
    return bool(in_one_run.sum() >= _ENOUGH_RUNS and in_one_run.mean() > 0.8)
