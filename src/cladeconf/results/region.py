"""The result of a test of a region or of an estimator's choice."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from cladeconf.options import DEFAULT_LEVEL
from cladeconf.results.base import Result
from cladeconf.results.rows import RegionRow, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, repr=False)
class RegionResult(Result):
    """The confidence in a region, in a yes, or in each label.

    The fields of the first hypothesis are attributes too, such as ``result.au``, and
    ``result[label]`` is the row of a label.

    Attributes
    ----------
    hypotheses
        One row for a region or a yes; or one for each label, the data's own first.
    """

    analysis = "region"
    row_types: ClassVar[dict[str, type[Row]]] = {"hypotheses": RegionRow}

    hypotheses: list[RegionRow]

    @property
    def hypothesis_rows(self) -> list[RegionRow]:
        return self.hypotheses

    def __getattr__(self, name: str) -> Any:
        if name == "hypotheses" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.hypotheses[0], name)

    def __getitem__(self, label: object) -> RegionRow:
        return {row.name: row for row in self.hypotheses}[str(label)]

    def __contains__(self, label: object) -> bool:
        return any(row.name == str(label) for row in self.hypotheses)

    def plot_region(self, ax: "Axes | None" = None, *, level: float = DEFAULT_LEVEL) -> "Figure":
        """Draw the region, the data, their projection, and the contours where p is the level."""
        return self._shown.draw("region", ax, level)

    def plot_rejection(self, ax: "Axes | None" = None, *, level: float = DEFAULT_LEVEL) -> "Figure":
        """Draw how often each method rejects a true mean that lies on the boundary."""
        return self._shown.draw("rejection", ax, level)
