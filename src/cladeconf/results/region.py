"""The result of a test of a region or of an estimator's choice."""

from dataclasses import dataclass
from typing import Any

from cladeconf.results import text
from cladeconf.results.base import Result, describe_resampling
from cladeconf.results.rows import Row
from cladeconf.results.text import Column, Footnotes, paragraph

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

    def sections(self) -> list[str]:
        rows, footnotes = self.hypotheses[: text.MAX_ROWS], Footnotes()
        columns = [Column("in the data", ["yes" if row.observed else "no" for row in rows])]
        columns += text.measure_columns(rows, self.settings["measures"]) + footnotes.column(rows)
        label = Column("hypothesis", [row.name for row in rows])
        return [
            paragraph(describe_resampling(self, RESAMPLED[self.input["model"]])),
            text.format_table(label, columns, len(self.hypotheses)),
            str(footnotes),
            "A small value rejects the hypothesis. se: Monte Carlo error.",
        ]
