"""The view of a test of a region."""

from cladeconf.measures import heading
from cladeconf.present.tables import Column, Table, measure_columns
from cladeconf.present.values import format_p
from cladeconf.present.views.base import View
from cladeconf.results.region import RegionResult

RESAMPLED = {"normal": "the normal model", "parametric": "the given model", "rows": "rows"}


class RegionView(View[RegionResult]):
    title = "Test of a region"

    def introduction(self) -> list[str]:
        resampled = self.resampled(RESAMPLED[self.input["model"]])
        return [resampled, "A small value rejects the hypothesis. se: Monte Carlo error."]

    def tables(self) -> list[Table]:
        columns = [
            Column("hypothesis", lambda row: row.name),
            Column("in the data", lambda row: "yes" if row.observed else "no"),
            *measure_columns(self.result.measures),
        ]
        return [Table("hypotheses", "Hypotheses", columns, self.result.hypotheses)]

    def reading(self) -> list[str]:
        first = self.result.hypotheses[0]
        values = ", ".join(
            f"{heading(name)} {format_p(first.value(name))}"
            for name in self.result.measures
            if first[name] is not None
        )
        held = "holds" if first.observed else "does not hold"
        return [
            f'The hypothesis "{first.name}" {held} in the data, and has {values or "no value"}.'
        ]
