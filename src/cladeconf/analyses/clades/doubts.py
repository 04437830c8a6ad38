"""Decides which values of each clade are withheld, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cladeconf.analyses.clades import carriers as limits
from cladeconf.analyses.clades.carriers import Carriers, Units
from cladeconf.analyses.clades.concordance import Concordance, with_fields
from cladeconf.analyses.clades.measuring import Measured
from cladeconf.analyses.clades.reported import ReportedClades
from cladeconf.analyses.clades.short_branches import BP_OF_THREE
from cladeconf.analyses.measuring import row_fields
from cladeconf.arrays import Bools
from cladeconf.builders.base import Fitted
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import withhold
from cladeconf.data.consensus import compatible
from cladeconf.data.constraint import Constraint
from cladeconf.measures import Kind
from cladeconf.results.rows import CladeRow
from cladeconf.results.support import AU_MEASURES


class Doubt(NamedTuple):
    """What is wrong with one group, if anything, and the few units that carry it."""

    caveat: Caveat | None = None
    carriers: Sequence[str] = ()


@dataclass(frozen=True)
class Doubts:
    """A `Doubt` for each reported group."""

    clades: ReportedClades
    measured: Measured
    units: Units
    each: list[Doubt]
    on_backbone: Bools | None = None

    @property
    def uncounted(self) -> list[int]:
        """The hypotheses that lose even their BP."""
        return [
            self.clades.key(group)
            for group, (caveat, _) in zip(self.clades.groups, self.each, strict=True)
            if caveat and Kind.COUNT in caveat.withholds
        ]

    def under(self, constraint: Constraint | None) -> "Doubts":
        """Return the doubts, with those about the groups that a constraint requires."""
        if constraint is None:
            return self
        required = [constraint.restricted(g) in constraint.splits for g in self.clades.groups]
        if constraint.is_backbone:
            return replace(self, on_backbone=np.array(required, dtype=bool))
        each = zip(self.each, required, strict=True)
        return replace(
            self,
            each=[Doubt(Caveat.CONSTRAINED) if is_required else own for own, is_required in each],
        )

    def as_warnings(self) -> "Doubts":
        """Return doubts that name the carriers, but take no value away."""
        each = [Doubt(Caveat.FEW_UNITS_KEPT, names) if names else Doubt() for _, names in self.each]
        return replace(self, each=each)

    def rows(
        self,
        are_found: bool,
        heights: Mapping[int, float] | None = None,
        factors: Mapping[str, Concordance] | None = None,
    ) -> list[CladeRow]:
        """Return the rows. If the tree's clades ``are_found``, an AU on the wrong side goes too."""
        clades, measured = self.clades, self.measured
        caveats: dict[Caveat, Bools] = {
            caveat: np.array([doubt.caveat is caveat for doubt in self.each])
            for caveat in dict.fromkeys(doubt.caveat for doubt in self.each)
            if caveat
        }
        factors = factors or {}
        estimates = measured.estimates | {name: own.estimates for name, own in factors.items()}
        if are_found:
            unnamed = np.array([group not in clades.requested for group in clades.groups], bool)
            of_au = {name: own for name, own in estimates.items() if name in AU_MEASURES}
            estimates |= withhold(of_au, {Caveat.AU_OF_FOUND: measured.wrong_side & unnamed})
        warnings = {caveat: where for caveat, where in caveats.items() if not caveat.withholds}
        if self.on_backbone is not None:
            warnings[Caveat.PARTLY_CONSTRAINED] = self.on_backbone
        words = [self.units.in_words(doubt.carriers) for doubt in self.each]
        fields = [
            own | {"carriers": list(doubt.carriers)}
            for own, doubt in zip(
                row_fields(withhold(estimates, caveats), warnings, words), self.each, strict=True
            )
        ]
        return clades.rows(with_fields(fields, factors), measured.counts, measured.size, heights)


def find_doubts(
    clades: ReportedClades,
    fitted: Fitted,
    measured: Measured,
    carriers: Carriers,
    short: Mapping[int, float],
) -> Doubts:
    """Judge each group. ``short`` has the changes on those branches whose length counts too."""
    estimated, shares = set(clades.hypotheses_of(fitted.tree)), measured.shares

    def doubt(key: int, correction: float) -> Doubt:
        is_high = key in estimated and shares.get(key, 0) >= BP_OF_THREE
        if key in short and is_high:
            return Doubt(Caveat.ARTEFACT)
        if key in fitted.undecided:
            return Doubt(Caveat.TERRACE_WITH_HIGH_BP if is_high else Caveat.TERRACE)
        if names := carriers.of(key, limits.FEW_UNITS):
            return Doubt(Caveat.FEW_UNITS if key in estimated else Caveat.FEW_UNITS_AGAINST, names)
        if key in short:
            return Doubt(Caveat.SHORT_BRANCH)
        if key not in estimated:
            return _of_absent(key, estimated, carriers, short)
        if names := carriers.of(key, limits.UNITS_PER_CORRECTION * correction):
            return Doubt(Caveat.LARGE_CORRECTION, names)
        return Doubt()

    each = [
        doubt(clades.key(group), correction) if place >= 0 else Doubt()
        for group, place, correction in zip(
            clades.groups, clades.places, measured.corrections, strict=True
        )
    ]
    return Doubts(clades, measured, carriers.units, each)


def _of_absent(
    key: int, estimated: set[int], carriers: Carriers, short: Mapping[int, float]
) -> Doubt:
    """No replicate may have such a clade, so it is judged by the branches that conflict with it."""
    names: list[str] = []
    changes = 0.0
    for rival in sorted(other for other in estimated if not compatible(key, other)):
        own = carriers.of(rival, limits.FEW_UNITS)
        names += [name for name in own if name not in names]
        changes += 0 if own else short.get(rival, np.inf)
        if len(names) + changes >= limits.FEW_UNITS:
            return Doubt()
    return Doubt(Caveat.FEW_UNITS_AGAINST, names) if names else Doubt(Caveat.UNOPPOSED)
