"""The bootstrap of a costly search, from few searches and many replicates of a short cut.

Each search of a resample stands beside the short cut's tree for the same resample. Since the short
cut's own BP is known well, it serves as a control variate: it takes noise out of the searches' BP,
and puts no bias in. AU and SI take their level from that BP, and from the short cut only how the
counts change with the scale.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from cladeconf.arrays import Bools, Floats
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import BOUND_Z, UPPER, Estimates, binomial_bound, normal_density
from cladeconf.confidence.multiscale import MultiscaleFit
from cladeconf.data.forest import CladeIndex, Forest

# As if so many more searches had differed from the short cut, since few may be seen by chance.
UNSEEN = 1.5
# A short cut's bend counts for half at this difference of the BPs' normal scores, or at this error.
HALF_TRUSTED, HALF_KNOWN = 0.5, 0.15
# How much the bend changes with the rivals that a seed happens to find: always, for each unit of
# that difference, and for each unit of a bend that flattens the counts. See docs/calibration.md.
BY_RIVALS = np.array([0.04, 0.2, 0.35])
LEAST_BOUND = 0.01


class Batch(NamedTuple):
    """Resamples' trees by a search and by one short cut, and the latter's counts in many more."""

    trees: Forest
    starts: Forest
    counts: Counter[int]
    size: int


@dataclass(frozen=True)
class Searches:
    """Batches of searches, each of which may have had a better short cut than the last."""

    n_leaves: int
    batches: Sequence[Batch]

    @property
    def trees(self) -> Forest:
        return Forest.joined([batch.trees for batch in self.batches])

    @property
    def size(self) -> int:
        return sum(len(batch.trees) for batch in self.batches)

    def bp(self, splits: Sequence[int]) -> Estimates:
        """Return the bootstrap proportions, or bounds where all the searches agree."""
        index, n = CladeIndex(self.n_leaves, splits, rooted=False), self.size
        found, controls, noise = index.holds(self.trees), [], np.zeros(len(splits))
        for batch in self.batches:
            expected = np.array([batch.counts[split] for split in splits]) / batch.size
            controls.append(index.holds(batch.starts) - expected)
            noise += (len(batch.trees) / n) ** 2 * expected * (1 - expected) / batch.size
        control = np.concatenate(controls)
        own, other = found - found.mean(axis=0), control - control.mean(axis=0)
        slope = np.clip(np.sum(own * other, axis=0) / (np.sum(other**2, axis=0) + 1), 0, 1)
        share = np.clip(found.mean(axis=0) - slope * control.mean(axis=0), 0.5 / n, 1 - 0.5 / n)
        variance = (np.sum((own - slope * other) ** 2, axis=0) + UNSEEN) / (n * (n - 1))
        share = np.where(own.any(axis=0), share, found[0])
        estimates = Estimates.of(share, np.sqrt(variance + slope**2 * noise))
        return estimates.bounded(0.1 / n, binomial_bound(0, n))


def corrected(
    bp: Estimates, own_bp: Floats, fit: MultiscaleFit, inside: Bools
) -> dict[str, Estimates]:
    """Return AU and SI from the searches' BP, and from a short cut's own BP and scaling laws.

    The *bend* is the change of psi from scale 1 to 0, along its tangent. Higher terms depend too
    much on which rivals the short cut knows. So does the bend itself where the two BPs differ, so
    there it is drawn towards 0, the bend of a flat boundary.
    """
    if fit.n_scales < 2:
        return dict.fromkeys(("au", "au2", "si"), Estimates.missing(len(bp), Caveat.TOO_FEW_SCALES))
    level = -special.ndtri(bp.value)
    level_se = bp.se / normal_density(level)
    own_level = -special.ndtri(np.clip(own_bp, 1e-6, 1 - 1e-6))
    tangent = fit.psi(2, 0)
    own_bend = np.where(fit.fitted, tangent.value - fit.psi(2, 1).value, 0)
    sign = np.where(inside, 1, -1)

    def trust(level: Floats) -> Floats:
        doubt: Floats = ((level - own_level) / HALF_TRUSTED) ** 2 + (tangent.se / HALF_KNOWN) ** 2
        return 1 / (1 + doubt)

    def au(level: Floats, error: Floats | float) -> Floats:
        tail: Floats = special.ndtr(-level - 2 * (trust(level) * own_bend + error))
        return tail

    def si(level: Floats, error: Floats | float) -> Floats:
        bend = trust(level) * own_bend + error
        ratio = np.exp(special.log_ndtr(sign * (level + 2 * bend)) - special.log_ndtr(sign * bend))
        value: Floats = np.where(inside, 1 - ratio, ratio)
        return value

    hollow = np.maximum(sign * own_bend, 0)
    by_rivals = np.linalg.norm(
        [np.ones(len(bp)), level - own_level, hollow] * BY_RIVALS[:, None], axis=0
    )
    bend_se = np.hypot(
        trust(level) * np.hypot(tangent.se, by_rivals), (1 - trust(level)) * own_bend / 2
    )

    def estimates(measure: Callable[[Floats, Floats | float], Floats]) -> Estimates:
        value = measure(level, 0)
        by_level = measure(level + level_se, 0) - measure(level - level_se, 0)
        se = np.hypot(by_level, measure(level, bend_se) - measure(level, -bend_se)) / 2
        # SI leaves its range where the fit puts the data on the wrong side.
        limit = np.clip(np.minimum(value, 1 - value) + BOUND_Z * se, LEAST_BOUND, 1)
        outside = Estimates.of(limit, se, UPPER).complemented(value > 0.5)
        return Estimates(value, se, bp.status).replaced((value <= 0) | (value >= 1), outside)

    wrong_side = sign * (level + trust(level) * own_bend) > 2 * np.hypot(level_se, bend_se)
    both = dict.fromkeys(("au", "au2"), estimates(au))
    return both | {"si": estimates(si).noting(Caveat.WRONG_SIDE, wrong_side)}
