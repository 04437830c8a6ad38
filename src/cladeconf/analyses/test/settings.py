"""The options of a topology test."""

from dataclasses import dataclass, replace
from typing import Any

from cladeconf import options
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.settings import Plan, Settings
from cladeconf.measures import Use, deciding_measure


@dataclass(frozen=True)
class TopologySettings(Settings):
    """The options of `topology_test`. Measures that are there ``by_default`` may be dropped."""

    plan: Plan
    level: float
    verdict: options.Verdict | None = None
    by_default: bool = False
    trees: Any = None
    clade: Any = None
    groups: Any = None
    model: str | None = None
    merge: bool = False
    refit: bool = False
    polytomies: options.Polytomies | None = None
    data_type: options.DataType | None = None
    partitions: checks.Path | None = None
    site_order: options.SiteOrder | None = None
    resample: options.Resample = "sites"
    outgroup: checks.Names | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.verdict:
            measures = checks.measure_list([*self.plan.measures, self.verdict], Use.TEST)
            object.__setattr__(self, "plan", replace(self.plan, measures=measures))

    @property
    def deciding_measure(self) -> str | None:
        return deciding_measure(self.plan.measures, self.verdict)
