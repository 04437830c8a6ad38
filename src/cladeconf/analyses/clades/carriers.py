"""Finds the clades that few units carry, and names those units.

The corrections of BP take the evidence for a clade to be a sum of many small parts. One unopposed
site, which chance often supplies, has a BP of 0.63 but an AU above 0.95. If k equal units make up
the evidence, each has an influence of about 1 / sqrt(k). So the strongest unit's influence says
how many carry the clade *in effect*.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cladeconf.analyses.clades.measuring import Measured
from cladeconf.analyses.clades.reported import ReportedClades
from cladeconf.analyses.inputs.settings import Plan
from cladeconf.builders.base import AdditiveReplicator, Fitted, OfBundles, Replicator
from cladeconf.builders.clades import CladeProblem
from cladeconf.builders.jackknife import influences
from cladeconf.caveats import Caveat
from cladeconf.data.forest import CladeIndex
from cladeconf.errors import name_some
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.measures import MEASURES
from cladeconf.resampling.problem import Sampler

# Under three, to the nearest whole number. The calibration compares other limits.
FEW_UNITS = 2.5
# SI lies near or below BP unless the boundary is much curved, which it takes many units to show:
# one for each 0.02 by which SI exceeds BP.
UNITS_PER_CORRECTION = 50
# A unit is absent from a third of the replicates, so it can at most triple those that dissent.
# Where they are as rare as this, no unit has the influence that these limits ask for.
RARE_DISSENT = 0.02
# The jackknife needs weights, which cost far more than the pooled sums of the other replicates.
MOST_IF_POOLED = 2048
# The other sites of its bundle may hide some of a site's influence.
OF_A_BUNDLE = 0.7


@dataclass(frozen=True)
class Units:
    """What is resampled: its noun, and the names of those that have a number in the jackknife."""

    noun: str
    named: Callable[[int], Sequence[str]]

    def in_words(self, names: Sequence[str]) -> str:
        """Return such as "site 7" or "rows a, b", fit to be one remark of a note."""
        words = f"{self.noun}{'' if len(names) == 1 else 's'} {name_some(names)}"
        return words.replace("; ", ", ")


@dataclass(frozen=True)
class Carriers:
    """The influential units of each hypothesis that was examined, with their influences."""

    units: Units
    influences: dict[int, dict[int, float]]

    def of(self, hypothesis: int, limit: float) -> list[str]:
        """Return the units by which a hypothesis has under so many in effect, strongest first."""
        own = self.influences.get(hypothesis, {})
        return [
            name for unit in own if limit * own[unit] ** 2 > 1 for name in self.units.named(unit)
        ]


def find_carriers(
    fitted: Fitted,
    sampler: Sampler,
    units: Units,
    clades: ReportedClades,
    measured: Measured,
    plan: Plan,
    runner: Runner,
) -> Carriers:
    """Examine the reported clades and those of the estimated tree, if any is to be corrected."""
    estimated, shares = clades.hypotheses_of(fitted.tree), measured.shares
    inside = dict.fromkeys(clades.hypotheses, False) | dict.fromkeys(estimated, True)
    doubted = [key for key in inside if abs(inside[key] - shares.get(key, 0)) > RARE_DISSENT]
    corrects = any(MEASURES[name].kind in Caveat.FEW_UNITS.withholds for name in plan.measures)
    if not (doubted and corrects):
        return Carriers(units, {})
    replicator = fitted.replicator
    is_pooled = isinstance(replicator, AdditiveReplicator)
    size = min(plan.size, MOST_IF_POOLED) if is_pooled else plan.size

    def examine(
        keys: list[int], how: Replicator, drawn: Sampler, least: float, runner: Runner
    ) -> dict[int, dict[int, float]]:
        problem = CladeProblem(
            how, drawn, CladeIndex(len(clades.taxa), keys, rooted=not clades.as_splits)
        )
        found = influences(problem, np.array([inside[key] for key in keys]), size, runner, least)
        return {key: own for key, own in zip(keys, found, strict=True) if own}

    least = UNITS_PER_CORRECTION**-0.5
    if isinstance(replicator, AdditiveReplicator) and replicator.is_bundled:
        # A site with much influence gives that to its bundle, and bundles cost far less.
        how, drawn = OfBundles(replicator), replicator.pooled.scheme
        doubted = [*examine(doubted, how, drawn, least * OF_A_BUNDLE, runner.within(Stage.BUNDLES))]
    return Carriers(units, examine(doubted, replicator, sampler, least, runner) if doubted else {})
