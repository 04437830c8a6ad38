"""The options of a topology test."""

from dataclasses import dataclass
from typing import Any

from cladeconf import options
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.settings import Plan, Settings


@dataclass(frozen=True)
class TopologySettings(Settings):
    """The options of `topology_test`. Measures that are there ``by_default`` may be dropped."""

    plan: Plan
    level: float
    by_default: bool = False
    trees: Any = None
    clade: Any = None
    groups: Any = None
    model: str | None = None
    refit: bool = False
    polytomies: options.Polytomies | None = None
    data_type: options.DataType | None = None
    partitions: checks.Path | None = None
    site_order: options.SiteOrder | None = None
    resample: options.Resample = "sites"
    outgroup: checks.Names | None = None
