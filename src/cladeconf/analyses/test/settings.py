"""The options of a topology test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cladeconf import options
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.settings import DataSettings, Plan
from cladeconf.measures import Use, deciding_measure


@dataclass(frozen=True)
class TopologySettings(DataSettings):
    """The options of `topology_test`. Measures that are there ``by_default`` may be dropped.

    Constraints are tested ``among_themselves``, as in a batch, or else against rivals.
    """

    plan: Plan
    level: float
    verdict: options.Verdict | None = None
    by_default: bool = False
    trees: Any = None
    clade: Any = None
    groups: Any = None
    constraint: Any = None
    model: str | None = None
    merge: bool = False
    refit: bool = False
    polytomies: options.Polytomies | None = None
    site_order: options.SiteOrder | None = None
    outgroup: checks.Names | None = None
    compare_models: Sequence[str] = ()
    among_themselves: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.verdict:
            measures = checks.measure_list([*self.plan.measures, self.verdict], Use.TEST)
            object.__setattr__(self, "plan", replace(self.plan, measures=measures))

    @property
    def deciding_measure(self) -> str | None:
        return deciding_measure(self.plan.measures, self.verdict)
