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
        s for s, length in fit.branches.items() if data.without_empty(np.array(length))
    )


def refereed(case):
    """Return the replicates of an alignment."""
    kept = KEPT / f"{case.path.name}.pickle"
    if not kept.exists():
        rng, counts, found = stream(case.path.name), modelled(case).counts, []
        for number in range(REPLICATES):
            weights = rng.multinomial(int(counts.sum()), counts / counts.sum())
            data = modelled(case, weights)
            best = Search(data).run(Runner(number)).best
            found.append(Refereed(weights, present(data, best), best.lnl))
        KEPT.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(found))
    return pickle.loads(kept.read_bytes())
