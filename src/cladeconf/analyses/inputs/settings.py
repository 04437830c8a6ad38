"""The options of an analysis, checked once at the door and then frozen."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args, get_origin

from cladeconf import options
from cladeconf.analyses.inputs import checks
from cladeconf.confidence.multiscale import PRESETS
from cladeconf.measures import Need, needing

REPLICATE_COUNTS = (options.DEFAULT_REPLICATES, 5000, 2000, 1000)
BUDGET_SECONDS = 60


@dataclass(frozen=True)
class Settings:
    """Checks each field whose type is a Literal, and gives it the usual spelling."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value, kinds = getattr(self, field.name), (field.type, *get_args(field.type))
            literal = next((kind for kind in kinds if get_origin(kind) is Literal), None)
            if literal and not (value is None and type(None) in kinds):
                spelled = checks.choice(field.name, value, get_args(literal))
                object.__setattr__(self, field.name, spelled)

    def flat(self) -> dict[str, Any]:
        """Return every option by its name, those of any settings within included."""
        flat: dict[str, Any] = {}
        for name, value in vars(self).items():
            flat |= value.flat() if isinstance(value, Settings) else {name: value}
        return flat


@dataclass(frozen=True)
class Plan(Settings):
    """What to compute, and from how many replicates; None for as many as is usual."""

    measures: list[str]
    replicates: int | None = None
    scales: options.Scales = "wide"
    fit: options.Fitting = "ml"
    acceleration: options.Acceleration = "groups"
    au_terms: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        limits = {
            "au_terms": (1, 6),
            "replicates": (options.MIN_REPLICATES, options.MAX_REPLICATES),
        }
        for name, limit in limits.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, checks.whole_number(name, value, *limit))

    @property
    def size(self) -> int:
        """The number of replicates at each scale."""
        return options.DEFAULT_REPLICATES if self.replicates is None else self.replicates

    @property
    def multiscale(self) -> bool:
        return bool(needing(Need.SCALES, self.measures))

    @property
    def resamples(self) -> bool:
        return needing(Need.NO_REPLICATES, self.measures) != self.measures

    def within_budget(self, cost: float) -> tuple["Plan", list[str]]:
        """Return the plan with fewer replicates if each costs many seconds, and a note if so."""
        rounds = len(PRESETS[self.scales].scales) if self.multiscale else 1
        affordable = (n for n in REPLICATE_COUNTS if n * rounds * cost <= BUDGET_SECONDS)
        count = next(affordable, REPLICATE_COUNTS[-1])
        if self.replicates is not None or count == self.size:
            return self, []
        note = f"The input is large, so there are {count:,} replicates a scale."
        return replace(self, replicates=count), [note]

    def describe(self) -> dict[str, Any]:
        """Return the plan as a result records it."""
        return vars(self) | {"replicates": self.size}


@dataclass(frozen=True, kw_only=True)
class DataSettings(Settings):
    """How an alignment is read, divided into genes and resampled, and what is left out."""

    data_type: options.DataType | None = None
    partitions: checks.Path | None = None
    resample: options.Resample = "sites"
    exclude_genes: Any = None
    exclude_taxa: Any = None
    save_alignment: bool = False
    by_gene: bool = False

    @property
    def needs_genes(self) -> str:
        """What cannot be done without genes, or ""."""
        if self.by_gene or self.exclude_genes:
            return f"{'by-gene' if self.by_gene else 'exclude-genes'}: this"
        return f"resample: {self.resample!r}" if self.resample != "sites" else ""
