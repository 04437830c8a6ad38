"""The result of a selection of models."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from cladeconf.results.base import Result
from cladeconf.results.rows import ModelRow, PartRow, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, repr=False)
class ModelsResult(Result):
    """The models of an alignment, ranked by an information criterion.

    Attributes
    ----------
    models
        The candidates that were fitted in full, the best first. With parts, one row for them all.
    parts, scheme
        For an alignment in parts, each one's model; and all of them as a NEXUS partition file.
    tree
        That on which the models were compared, with the lengths under the best, in Newick form.
    """

    analysis = "models"
    row_types: ClassVar[dict[str, type[Row]]] = {"models": ModelRow, "parts": PartRow}

    models: list[ModelRow]
    parts: list[PartRow]
    tree: str
    scheme: str | None

    @property
    def measures(self) -> list[str]:
        return []

    @property
    def model(self) -> str:
        """The name of the best model."""
        return self.models[0].model

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw how far each model is behind the best, or the rate of each part."""
        return self._shown.draw("models", ax)
