"""The verdicts on trees and their clades."""

from collections.abc import Mapping

import numpy as np

from cladeconf.analyses.test.candidates import Candidates
from cladeconf.analyses.test.settings import TopologySettings
from cladeconf.analyses.verdicts import verdict
from cladeconf.arrays import Bools, Floats
from cladeconf.caveats import MIN_EFFECTIVE_SITES, Caveat
from cladeconf.confidence.estimates import Estimates
from cladeconf.data.site_likelihoods import TIED_SPREAD
from cladeconf.measures import MEASURES, Kind

LARGEST_OFFSET = 1.0


def verdicts(
    estimates: Mapping[str, Estimates],
    values: Floats,
    candidates: Candidates,
    settings: TopologySettings,
) -> tuple[list[dict[str, bool]], dict[Caveat, Bools]]:
    """Return the verdict on each tree and clade, and the caveats that have withheld one."""
    measure, level, n_rows = settings.deciding_measure, settings.level, len(candidates.rows)
    if measure is None:
        return [{}] * n_rows, {}
    found = [verdict(measure, estimates[measure][place], level) for place in range(n_rows)]
    for place, said in enumerate(found if measure == "ash" else []):
        said["supported"] = estimates["ash_support"][place].reaches(1 - level)
        au_rejects = "au" in estimates and estimates["au"][place].is_below(level)
        said["doubtful"] = au_rejects and not said["rejected"]

    caveats = {caveat: np.zeros(n_rows, dtype=bool) for caveat in (Caveat.OFFSET, Caveat.FEW_SITES)}
    contrasts: dict[tuple[int, int], tuple[bool, bool]] = {}
    for place, (said, hypothesis) in enumerate(zip(found, candidates.rows, strict=True)):
        if not any(said.values()):
            continue
        share = candidates.shares[hypothesis]
        pair = int(np.argmax(share > 0)), int(np.argmax(share < 1))
        if pair not in contrasts:
            member, rival = (candidates.classes[number][0] for number in pair)
            contrasts[pair] = _weaknesses(values[rival] - values[member])
        few_sites, offset = contrasts[pair]
        misleads = few_sites and MEASURES[measure].kind is Kind.CORRECTION and not settings.verdict
        caveats[Caveat.OFFSET][place] = offset and not said["supported"]
        caveats[Caveat.FEW_SITES][place] = misleads and not offset
        if offset or misleads:
            said.update(dict.fromkeys(said, False))
    return found, caveats


def _weaknesses(differences: Floats) -> tuple[bool, bool]:
    """Say whether few sites carry a difference, and whether it is a small constant."""
    squares = (differences - differences.mean()) ** 2
    total = squares.sum()
    lead, few_sites = abs(differences.sum()), total**2 < MIN_EFFECTIVE_SITES * (squares @ squares)
    # Beside a few outliers, many sites that each lean a little still make a sure difference.
    few_sites = few_sites and np.sort(np.abs(differences))[-MIN_EFFECTIVE_SITES:].sum() > lead / 2
    return bool(few_sites), bool(total < TIED_SPREAD**2 and lead < LARGEST_OFFSET)


def elw_set(elw: Estimates, candidates: Candidates, level: float) -> Bools:
    """Mark the trees of the smallest set whose ELW reaches 1 - level."""
    weights = np.nan_to_num(elw.value[candidates.best_members])
    order = np.argsort(-weights, kind="stable")
    before = np.empty(len(order))
    before[order] = np.cumsum(weights[order]) - weights[order]
    return before[candidates.class_of_tree] < 1 - level
