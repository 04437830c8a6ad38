"""Turns the p-values of trees and clades into verdicts, and withholds those that are unsafe."""

from collections.abc import Sequence

import numpy as np

from cladeconf.analyses.test.candidates import Candidates
from cladeconf.arrays import Floats
from cladeconf.confidence.estimates import Estimates
from cladeconf.data.site_likelihoods import TIED_SPREAD
from cladeconf.errors import name_some
from cladeconf.results.rows import Row
from cladeconf.results.topology import TWO_SIDED_MEASURES, deciding_measure

MIN_EFFECTIVE_SITES = 5
LARGEST_OFFSET = 1.0

FEW_SITES = (
    f"in effect under {MIN_EFFECTIVE_SITES} sites set it apart from its rival, where the corrected "
    "values are too extreme, so a rejection needs WSH too and support needs BP"
)
OFFSET = (
    "it trails by a small, nearly constant amount, as a poorly optimised tie would: not rejected"
)


def add_verdicts(
    rows: Sequence[Row],
    values: Floats,
    candidates: Candidates,
    wsh: Estimates | None,
    measures: Sequence[str],
    level: float,
) -> None:
    """Say which trees and clades are rejected, and which are supported."""
    measure = deciding_measure(measures)
    if measure is None:
        return
    contrasts: dict[tuple[int, int], tuple[bool, bool]] = {}
    for row, hypothesis in zip(rows, candidates.rows, strict=True):
        rejected = row.is_below(measure, level)
        supported = measure in TWO_SIDED_MEASURES and row.reaches(measure, 1 - level)
        if rejected or supported:
            share = candidates.shares[hypothesis]
            pair = int(np.argmax(share > 0)), int(np.argmax(share < 1))
            if pair not in contrasts:
                member, rival = (candidates.classes[number][0] for number in pair)
                contrasts[pair] = _weaknesses(values[rival] - values[member])
            few_sites, offset = contrasts[pair]
            if offset and rejected:
                row.add_note(OFFSET)
            elif few_sites and measure in TWO_SIDED_MEASURES:
                row.add_note(FEW_SITES)
                rejected &= wsh is not None and bool(wsh.value[hypothesis] < level)
                supported &= "bp" in row and row.reaches("bp", 1 - level)
            rejected, supported = rejected and not offset, supported and not offset
        row["rejected"], row["supported"] = rejected, supported


def _weaknesses(differences: Floats) -> tuple[bool, bool]:
    """Say whether few sites carry a difference, and whether it is a small constant."""
    squares = (differences - differences.mean()) ** 2
    total = squares.sum()
    lead, few_sites = abs(differences.sum()), total**2 < MIN_EFFECTIVE_SITES * (squares @ squares)
    # Beside a few outliers, many sites that each lean a little still make a sure difference.
    few_sites = few_sites and np.sort(np.abs(differences))[-MIN_EFFECTIVE_SITES:].sum() > lead / 2
    return bool(few_sites), bool(total < TIED_SPREAD**2 and lead < LARGEST_OFFSET)


def describe_trees(rows: list[Row], candidates: Candidates, level: float) -> None:
    """Add the ties, and the smallest set of trees whose ELW reaches 1 - level."""
    for members in candidates.classes:
        tied = [rows[tree].name for tree in sorted(members)]
        for tree in members:
            rows[tree]["tied_with"] = [name for name in tied if name != rows[tree].name]
            if len(tied) > 1:
                rows[tree].add_note(f"tied trees share one result: {name_some(tied)}")
    if "elw" not in rows[0]:
        return
    weight = 0.0
    for members in sorted(candidates.classes, key=lambda members: -(rows[members[0]].elw or 0)):
        for tree in members:
            rows[tree]["in_elw_set"] = weight < 1 - level
        weight += rows[members[0]].elw or 0
