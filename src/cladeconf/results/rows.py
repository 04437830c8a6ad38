"""The rows of the results' tables."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, dataclass_transform, get_type_hints

from cladeconf.measures import MeasureFields, Status, Value

NOTE_SEPARATOR = "; "


@dataclass_transform(kw_only_default=True, frozen_default=True, eq_default=False)
class Row(Mapping[str, Any]):
    """Fields that cannot be changed, as attributes or by key: ``row.au`` or ``row["au"]``.

    A field that the analysis did not fill in has its default as an attribute, and is no key.
    """

    def __init__(self, **fields: Any) -> None:
        if lacking := _required(type(self)) - fields.keys():
            raise TypeError(f"{type(self).__name__} lacks {', '.join(sorted(lacking))}")
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{name!r} cannot be changed; dict(row) gives a copy that can")

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.items())})"


@cache
def _required(kind: type) -> frozenset[str]:
    declared = get_type_hints(kind)
    return frozenset(name for name in declared if not hasattr(kind, name))


class Hypothesis(Row, MeasureFields):
    """A row with measures. ``caveats`` has the code of each `Caveat`, and ``note`` their words."""

    note: str = ""
    caveats: Sequence[str] = ()
    rejected: bool | None = None
    doubtful: bool | None = None
    supported: bool | None = None

    def value(self, measure: str) -> Value:
        """Return a measure with its standard error and status."""
        status: Status = self.get(f"{measure}_status", "none")
        return Value(self.get(measure), self.get(f"{measure}_se"), status)

    @property
    def remarks(self) -> list[str]:
        """The parts of the note."""
        return [remark for remark in self.note.split(NOTE_SEPARATOR) if remark]


class TreeRow(Hypothesis):
    """A tested tree. ``delta`` is how far its log-likelihood is behind the best."""

    name: str
    lnl: float
    delta: float
    tied_with: list[str]
    in_elw_set: bool | None = None
    topology: str | None = None
    arrangement: str | None = None
    constraint: str | None = None


class GroupRow(Hypothesis):
    """A clade or a cluster, and whether the user named it."""

    members: list[str]
    requested: bool = False


class TestedCladeRow(GroupRow):
    """A clade of a test, with the ``trees`` that have it and the least ``delta`` among them."""

    trees: list[str]
    delta: float


class ConstraintRow(Hypothesis):
    """A tested ``constraint``, the ``trees`` that obey it, and the best one's ``topology``."""

    name: str
    constraint: str
    topology: str
    lnl: float
    delta: float
    trees: list[str]


class ByModelRow(Hypothesis):
    """What the test says of a hypothesis under one model, and whether the best tree has it."""

    model: str
    hypothesis: str
    delta: float
    best: bool
    verdict: str


class CladeRow(GroupRow):
    """A clade or cluster of one tree, the ``count`` of replicates that have it, and its rival.

    If too few rows, sites or genes decide it, ``carriers`` names them, the strongest first. Sites
    are numbered from 1. ``gdf1``, ``gdf2`` and ``gn`` go with ``gcf``: the shares of the branch's
    two alternatives, and the number of decisive genes. ``sdf1``, ``sdf2`` and ``sn`` go with
    ``scf``.
    """

    in_tree: bool
    length: float | None
    count: float | None
    rival: list[str] | None
    rival_bp: float | None
    height: float | None = None
    carriers: Sequence[str] = ()
    gdf1: float | None = None
    gdf2: float | None = None
    gn: int | None = None
    sdf1: float | None = None
    sdf2: float | None = None
    sn: float | None = None


class GeneRow(Row):
    """A gene of a test, with its ``best`` tree and its own ``delta`` for each tree."""

    name: str
    n_sites: int
    best: str
    delta: list[float]


class ModelRow(Row):
    """A candidate model. ``fitted`` has its parameters too, in a form that ``model=`` takes."""

    model: str
    lnl: float
    n_parameters: int
    bic: float
    aic: float
    aicc: float
    weight: float
    fitted: str


class PartRow(Row):
    """Genes that share a model, with its ``weight`` among their candidates, and their ``rate``."""

    name: str
    genes: list[str]
    n_sites: int
    model: str
    weight: float
    rate: float
    lnl: float
    fitted: str


class RegionRow(Hypothesis):
    """A region, a yes or a label, and whether it is what the data themselves give."""

    name: str
    observed: bool
    signed_distance: float | None = None
    projection: list[float] | None = None


class BatchRow(Hypothesis):
    """What one gene says of one hypothesis. Each test also has a q-value, as ``row["au_q"]``."""

    gene: str
    file: str
    status: str
    hypothesis: str | None = None
    n_taxa: int | None = None
    n_sites: int | None = None
    lnl: float | None = None
    delta: float | None = None
    length: float | None = None
    best: bool | None = None
    preferred: bool | None = None
    rejected_fdr: bool | None = None
    members: Sequence[str] = ()
    tied_with: Sequence[str] = ()
    topology: str | None = None
    model: str | None = None
    gene_note: str = ""
    error: str = ""


class SummaryRow(Row):
    """How many genes of a batch say each thing of a hypothesis."""

    hypothesis: str
    preferred: int
    tested: int | None = None
    untestable: int | None = None
    tied: int | None = None
    supported: int | None = None
    rejected: int | None = None
    rejected_fdr: int | None = None


class GeneTreeRow(Row):
    """The tree of one gene of a batch, in Newick form."""

    gene: str
    tree: str
