"""The result of a test of a region or of an estimator's choice."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cladeconf.options import DEFAULT_LEVEL
from cladeconf.present import text
from cladeconf.present.text import Column, Footnotes, paragraph
from cladeconf.results.base import Result, describe_resampling
from cladeconf.results.rows import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RESAMPLED = {"normal": "the normal model", "parametric": "the given model", "rows": "rows"}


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
    table_names = ("hypotheses",)

    hypotheses: list[Row]

    def __getattr__(self, name: str) -> Any:
        if name == "hypotheses" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.hypotheses[0], name)

    def __getitem__(self, label: object) -> Row:
        return {row.name: row for row in self.hypotheses}[str(label)]

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the p-values, with their error bars."""
        from cladeconf.present.figures.p_values import plot_hypotheses

        return plot_hypotheses(self, ax)

    def plot_region(self, ax: "Axes | None" = None, *, level: float = DEFAULT_LEVEL) -> "Figure":
        """Draw the region, the data, their projection, and the contours where p is the level."""
        from cladeconf.present.figures.region import plot_region

        return plot_region(self, ax, level)

    def plot_rejection(self, ax: "Axes | None" = None, *, level: float = DEFAULT_LEVEL) -> "Figure":
        """Draw how often each method rejects a true mean that lies on the boundary."""
        from cladeconf.present.figures.region import plot_rejection

        return plot_rejection(self, ax, level)

    def introduction(self) -> list[str]:
        return [describe_resampling(self, RESAMPLED[self.input["model"]])]

    def reading(self) -> list[str]:
        first = self.hypotheses[0]
        values = ", ".join(
            f"{text.heading(measure)} {text.format_p(first, measure)}"
            for measure in self.settings["measures"]
            if first[measure] is not None
        )
        held = "holds" if first.observed else "does not hold"
        return [
            f'The hypothesis "{first.name}" {held} in the data, and has {values or "no value"}.',
            "A small value rejects it.",
        ]

    def sections(self) -> list[str]:
        rows, footnotes = self.hypotheses[: text.MAX_ROWS], Footnotes()
        columns = [Column("in the data", ["yes" if row.observed else "no" for row in rows])]
        columns += text.measure_columns(rows, self.settings["measures"]) + footnotes.column(rows)
        label = Column("hypothesis", [row.name for row in rows])
        return [
            *map(paragraph, self.introduction()),
            text.format_table(label, columns, len(self.hypotheses)),
            str(footnotes),
            "A small value rejects the hypothesis. se: Monte Carlo error.",
        ]
