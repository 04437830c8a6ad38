"""The result of one analysis of many genes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from cladeconf.results.base import Result
from cladeconf.results.rows import BatchRow, GeneTreeRow, Row, SummaryRow

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, repr=False)
class BatchResult(Result):
    """What each of many genes says of each hypothesis.

    Attributes
    ----------
    genes
        A row for each gene and hypothesis, or one with the gene's ``error``. The rows are on disk
        until they are asked for.
    summary
        For each hypothesis, how many genes prefer it and how many reject it.
    trees
        For ``support``, each gene's tree.
    """

    analysis = "batch"
    row_types: ClassVar[dict[str, type[Row]]] = {
        "genes": BatchRow,
        "summary": SummaryRow,
        "trees": GeneTreeRow,
    }

    summary: list[SummaryRow]
    genes: Sequence[BatchRow]
    trees: Sequence[GeneTreeRow]

    @property
    def failed(self) -> list[BatchRow]:
        """The row of each gene that could not be analysed."""
        return [row for row in self.genes if row.error]

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw how many genes prefer and reject each hypothesis."""
        return self._shown.draw("summary", ax)
