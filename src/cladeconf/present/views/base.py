"""What the views of all results share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import ClassVar, Generic, TypeVar

from cladeconf.caveats import Alarm
from cladeconf.present.names import shorten
from cladeconf.present.tables import Table
from cladeconf.present.text import format_tables, paragraph
from cladeconf.present.trees.labels import CladeNames
from cladeconf.present.tsv import tsv_lines
from cladeconf.results.base import Result

SCHEME_WORDS = {
    "sites": "sites",
    "within-genes": "sites within each gene",
    "genes": "whole genes",
    "genes-then-sites": "genes, and sites within them",
}
MOST_ITEMS, LONGEST_ITEM = 20, 1000

Shown = TypeVar("Shown", bound=Result)
Files = dict[str, Iterable[str]]


class View(ABC, Generic[Shown]):
    """What is said of a result, in the terminal, the report and a notebook alike."""

    title: ClassVar[str]

    def __init__(self, result: Shown) -> None:
        self.result, self.settings, self.input = result, result.settings, result.input

    @abstractmethod
    def introduction(self) -> list[str]:
        """Return the lines that say what was done."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """Return the tables, which may be empty."""

    @abstractmethod
    def reading(self) -> list[str]:
        """Return the sentences that sum the result up."""

    def listing(self) -> list[str]:
        """Return the items of a list that goes with the reading."""
        return []

    def warning(self) -> str:
        """Return the note that matters most, if any could overturn the answer."""
        notes = self.result.notes
        return next((note for alarm in Alarm for note in notes if note.startswith(alarm)), "")

    def report_tables(self) -> list[Table]:
        """Return the tables of the report, with that of the question first."""
        return [table for table in self.tables() if table.rows]

    def drawing(self) -> str:
        """Return the tree that the terminal shows, if any."""
        return ""

    def text(self) -> str:
        """Return what the terminal shows: the answer first, and last how it was found."""
        listing, warning = self.listing(), self.warning()
        answer = [paragraph(" ".join(self.reading()))]
        answer += (paragraph(shorten(item, LONGEST_ITEM), "  ") for item in listing[:MOST_ITEMS])
        if len(listing) > MOST_ITEMS:
            answer.append(f"... and {len(listing) - MOST_ITEMS:,} more, in the report.")
        parts = [
            "\n".join(answer),
            paragraph(warning and f"Warning: {warning}"),
            self.drawing(),
            *format_tables(self.tables()),
            "\n".join(map(paragraph, self.introduction())),
        ]
        return "\n\n".join(filter(None, parts))

    @cached_property
    def clade_name(self) -> CladeNames:
        return CladeNames(self.result)

    def tsv(self) -> str:
        """Return the hypotheses as one table."""
        return "".join(tsv_lines(self.result.table()))

    def files(self) -> Files:
        """Return each file in pieces, but for the figures and the report."""
        tables = {name: self.result.table(name) for name in self.result.row_types}
        files: Files = {f"{name}.tsv": tsv_lines(rows) for name, rows in tables.items() if rows}
        files |= self.result.alignment_files
        return {"result.json": chain(self.result.json_pieces(), "\n"), **files}

    def resampled(self, what: str) -> str:
        """Say what was resampled, how often, and with which seed."""
        settings, n_scales = self.settings, len(self.result.diagnostics["scales"])
        scales = f" at each of {n_scales} scales ({settings['scales']})" if n_scales > 1 else ""
        count = f"{settings['replicates']:,} replicates"
        return f"Resampled {what}: {count}{scales}, seed {settings['seed']}."
