"""Finds the sequences that lie beyond a saturated branch, so that nothing places them in a tree."""

from collections.abc import Iterator

import numpy as np

from cladeconf.arrays import Ints
from cladeconf.caveats import Alarm
from cladeconf.data.alignment import Alignment
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import name_some

# In substitutions per site. Only likelihood gives such lengths; other methods cap theirs.
SATURATED_LENGTH = 5.0
# Two sequences are related if they match this many standard errors more often than by chance.
RELATED_ERRORS = 4
LEAST_OVERLAP = 100
# These bound the work, by sampling the sites of a large alignment.
MOST_CELLS, LEAST_SITES, MOST_PROBES = 2**22, 1000, 100


def saturation_notes(alignment: Alignment, tree: Tree, sites_per_length: float) -> list[str]:
    """Return a note that names the sequences on saturated branches, if there are any."""
    limit = SATURATED_LENGTH * alignment.n_sites / sites_per_length
    found = {*_unrelated(alignment), *_beyond_long_branches(tree, limit)}
    if not found:
        return []
    return [
        f"{Alarm.SATURATED}: {name_some(sorted(found), 20)}. They are too "
        "unlike the rest to be placed, and can distort the model and the other clades. Check that "
        "they are homologous, on the same strand and aligned, or remove them."
    ]


def _beyond_long_branches(tree: Tree, limit: float) -> Iterator[str]:
    long = np.flatnonzero(tree.lengths >= limit)
    if len(long):
        taxa = TaxonSet(tree.taxa)
        below = taxa.groups_below(tree)
        for node in long:
            yield from taxa.members(taxa.clade(below[node]))


def _unrelated(alignment: Alignment) -> list[str]:
    """Return the sequences that no chain of related pairs links to the largest family."""
    if alignment.data_type == "discrete":  # Nothing says how often characters match by chance.
        return []
    n, n_states = len(alignment.taxa), len(alignment.states)
    stride = max(1, alignment.n_sites // max(MOST_CELLS // n, LEAST_SITES))
    codes = alignment.codes.take(alignment.sampled_patterns(stride), axis=1)
    known = codes < n_states
    counts = np.column_stack([np.count_nonzero(codes == s, axis=1) for s in range(n_states)])
    frequencies = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    family = np.arange(n)
    overlaps: dict[int, Ints] = {}
    fullest_first = np.argsort(-counts.sum(axis=1), kind="stable")
    outside = np.ones(n, dtype=bool)
    while len(overlaps) < MOST_PROBES:
        probe = next((i for i in fullest_first[outside[fullest_first]] if i not in overlaps), None)
        if probe is None:
            break
        overlaps[probe] = overlap = np.count_nonzero(known & known[probe], axis=1)
        matches = np.count_nonzero((codes == codes[probe]) & known, axis=1)
        chance = frequencies @ frequencies[probe]
        noise = RELATED_ERRORS * np.sqrt(overlap * chance * np.maximum(1 - chance, 0))
        # Sequences of nearly one letter match by chance everywhere, and yet are alike.
        related = (matches > overlap * chance + noise) | (matches > 0.9 * np.maximum(overlap, 20))
        family[np.isin(family, family[related])] = family[probe]
        outside = family != np.bincount(family).argmax()
    unsure = {family[i] for i in np.flatnonzero(outside) if i not in overlaps}
    return [
        alignment.taxa[i]
        for i, overlap in overlaps.items()
        if outside[i] and family[i] not in unsure and overlap[~outside].max() >= LEAST_OVERLAP
    ]
