"""Felsenstein's bootstrap with a whole search on every replicate, by which supports are judged.

It takes long, so its trees are kept in ``build/``. Delete them after a change to the search.
"""

import pickle
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from calibration.sampling import stream
from cladeconf.execution.runner import Runner
from cladeconf.formats.alignments import read_alignment
from cladeconf.formats.substitution import parse_model
from cladeconf.likelihood.alignment import ModelledAlignment
from cladeconf.likelihood.search import Search

KEPT = Path(__file__).parents[1] / "build" / "referee"
REPLICATES = 200


class Refereed(NamedTuple):
    """A resample, and the best tree that was found for it, without its empty branches."""

    weights: np.ndarray
    splits: frozenset
    lnl: float


def modelled(case, weights=None):
    """Return an alignment of the wide set, or a resample of it, under its fixed model."""
    alignment = read_alignment(case.path)
    if weights is not None:
        kept = np.flatnonzero(weights)
        sites = np.repeat(np.arange(len(kept)), weights[kept])
        alignment = replace(alignment, codes=alignment.codes[:, kept], pattern_of_site=sites)
    return ModelledAlignment(alignment, parse_model(case.model, alignment.data_type))


def present(data, fit):
    """Return the splits of a fit whose branches stand for some change."""
    return frozenset(
        s for s, length in fit.branches.items() if data.without_empty(np.array(length), fit.length)
    )


def refereed(case):
    """Return the replicates of an alignment. A run that was stopped goes on where it was."""
    kept = KEPT / f"{case.path.name}.pickle"
    found = pickle.loads(kept.read_bytes()) if kept.exists() else []
    counts = modelled(case).counts
    resamples = stream(case.path.name).multinomial(
        int(counts.sum()), counts / counts.sum(), REPLICATES
    )
    KEPT.mkdir(parents=True, exist_ok=True)
    for number in range(len(found), REPLICATES):
        data = modelled(case, resamples[number])
        best = Search(data).run(Runner(number)).best
        found.append(Refereed(resamples[number], present(data, best), best.lnl))
        kept.write_bytes(pickle.dumps(found))
    return found
