"""Finds alignments whose pairs of sequences are compared on sites of unlike rates.

A distance comes from the sites that a pair shares. Where genes differ in rate and each sequence
lacks other genes, a pair looks close or far by which genes it happens to share.
"""

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.caveats import Alarm
from cladeconf.data.alignment import Alignment

# Said of the pairs at these quantiles, so that a few fragments raise no alarm.
QUANTILES = (0.05, 0.95)
# Ordinary gappy alignments and supermatrices come to 1.1 or less.
UNLIKE_RATES = 1.3
LEAST_OVERLAP = 100
ERRORS = 2
# These bound the work, by sampling the sequences and the sites of a large alignment.
MOST_TAXA, MOST_CELLS = 100, 2**20


def coverage_notes(alignment: Alignment) -> list[str]:
    """Return a note if uneven coverage distorts the distances."""
    if (ratio := rate_ratio(alignment)) < UNLIKE_RATES:
        return []
    return [
        f"{Alarm.UNEVEN_COVERAGE}: the sequences lack different parts of the "
        f"alignment, and the sites that some pairs share change at least {ratio:.1f} times as fast "
        "as those that others share. A wrong clade can then have full support. Use --method ml, "
        "which compares all sequences at each site."
    ]


def rate_ratio(alignment: Alignment) -> float:
    """Return how much faster the shared sites of some pairs are than those of others, at least."""
    n_states = len(alignment.states)
    by_name = np.argsort(alignment.taxa)[:: -(-len(alignment.taxa) // MOST_TAXA)]
    stride = -(-alignment.n_sites * len(by_name) // MOST_CELLS)
    codes = alignment.codes[np.ix_(by_name, alignment.sampled_patterns(stride))]
    codes = codes[:, np.count_nonzero(codes < n_states, axis=0) > 2]
    if (codes < n_states).all():
        return 1.0
    known = (codes < n_states).astype(np.float32)
    overlap = known @ known.T
    observed, expected = _differences(codes, known, overlap, n_states)

    def summed(of_sites: Floats) -> Floats:
        sums: Floats = ((known * of_sites) @ known.T)[np.tril(overlap >= LEAST_OVERLAP, -1)]
        return sums

    if not len(totals := summed(expected)) or not totals.all():
        return 1.0
    rates = summed(observed) / totals
    errors = ERRORS * np.sqrt(summed((observed - expected) ** 2)) / totals
    slow, fast = (
        np.quantile(rates + errors, QUANTILES[0]),
        np.quantile(rates - errors, QUANTILES[1]),
    )
    return max(float(fast / slow), 1.0) if slow > 0 else 1.0


def _differences(
    codes: Floats, known: Floats, overlap: Floats, n_states: int
) -> tuple[Floats, Floats]:
    """Return the share of the pairs that differ at each site, and what their distances predict.

    The prediction keeps a gene that only close relatives have from looking slow.
    """
    matches, alike = np.zeros_like(overlap), np.zeros(codes.shape[1], dtype=np.float32)
    for state in range(n_states):
        has = (codes == state).astype(np.float32)
        matches += has @ has.T
        alike += has.sum(axis=0) ** 2
    distances, present = (overlap - matches) / np.maximum(overlap, 1), known.sum(axis=0)
    pairs = present * (present - 1)
    return (present**2 - alike) / pairs, np.sum(known * (distances @ known), axis=0) / pairs
