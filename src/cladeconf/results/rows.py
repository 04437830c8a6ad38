"""A row of a result's table."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cladeconf.confidence.estimates import Estimates

NOTE_SEPARATOR = "; "


class Row(dict[str, Any]):
    """The fields of one hypothesis, by key or as attributes: ``row["au"]`` or ``row.au``."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no field {name!r}; there are {', '.join(self)}") from None

    def is_below(self, measure: str, level: float) -> bool:
        """Say whether a measure is known to lie below a level."""
        return self[f"{measure}_status"] in ("estimate", "upper") and self[measure] < level

    def reaches(self, measure: str, level: float) -> bool:
        """Say whether a measure is known to reach a level."""
        return self[f"{measure}_status"] in ("estimate", "lower") and self[measure] >= level

    @property
    def remarks(self) -> list[str]:
        """The parts of the note."""
        return [remark for remark in self.get("note", "").split(NOTE_SEPARATOR) if remark]

    def add_note(self, remark: str) -> None:
        """Add a remark, unless it is there."""
        self["note"] = NOTE_SEPARATOR.join(dict.fromkeys([*self.remarks, remark]))


def measure_rows(measures: Mapping[str, "Estimates"]) -> list[Row]:
    """Return a row for each hypothesis, with each measure's value, error and status."""
    rows = [Row() for _ in range(len(next(iter(measures.values()))))]
    for name, estimates in measures.items():
        columns = (estimates.value.tolist(), estimates.se.tolist(), estimates.status.tolist())
        for row, value, se, status in zip(rows, *columns, strict=True):
            row[name], row[f"{name}_se"] = (None, None) if status == "none" else (value, se)
            row[f"{name}_status"] = status
    for row in rows:
        row["note"] = ""
    for estimates in measures.values():
        for remark, applies in estimates.notes.items():
            for index in applies.nonzero()[0]:
                rows[index].add_note(remark)
    return rows
