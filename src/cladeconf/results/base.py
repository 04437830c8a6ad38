"""What all results share."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar

from cladeconf.errors import InputError
from cladeconf.present.files import check_output_folder, format_tsv, write_files
from cladeconf.present.text import paragraph
from cladeconf.results.rows import Row
from cladeconf.version import __version__

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
UNSAVED = {"in_json": False}


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(ABC):
    """The outcome of an analysis. Its fields are those of its JSON form.

    Attributes
    ----------
    settings
        The options, with the seed, that repeat the analysis.
    input
        The source and the size of the data.
    notes
        Remarks on the analysis as a whole.
    diagnostics
        ``scales``, the ``replicates`` at each, and each hypothesis's ``counts`` and ``fits``.
    """

    analysis: ClassVar[str]
    table_names: ClassVar[tuple[str, ...]]

    version: str = __version__
    settings: dict[str, Any]
    input: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    diagnostics: dict[str, Any]

    @abstractmethod
    def sections(self) -> list[str]:
        """Return the paragraphs and tables of the printed form."""

    @abstractmethod
    def introduction(self) -> list[str]:
        """Return the lines that say what was done."""

    @abstractmethod
    def reading(self) -> list[str]:
        """Return the sentences that sum the result up."""

    @abstractmethod
    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the main figure, on the given axes or on a new figure that pyplot does not hold."""

    def plot_scaling(
        self, hypothesis: Row | str | Iterable[str] | None = None, ax: "Axes | None" = None
    ) -> "Figure":
        """Draw the scaling law behind an AU value: the counts, the fits and the extrapolation.

        The hypothesis is a row, a tree's name, a label or a clade's members. By default it is
        the closest call.
        """
        from cladeconf.present.figures.scaling import plot_scaling

        return plot_scaling(self, hypothesis, ax)

    @property
    def hypothesis_rows(self) -> list[Row]:
        """The rows that have measures, in the order of the diagnostics."""
        return [row for name in self.table_names if name != "genes" for row in self.table(name)]

    def table(self, name: str) -> list[Row]:
        """Return a table's rows, in flat form."""
        if name not in self.table_names:
            raise InputError(f"There is no table {name!r}; choose {', '.join(self.table_names)}.")
        rows: list[Row] = getattr(self, name)
        return rows

    def to_frame(self, table: str | None = None) -> "pd.DataFrame":
        """Return a table as a pandas data frame; by default the main one."""
        import pandas as pd

        return pd.DataFrame(list(map(dict, self.table(table or self.table_names[0]))))

    def to_dict(self) -> dict[str, Any]:
        """Return everything, as plain lists and dictionaries."""
        content = {
            item.name: getattr(self, item.name) for item in fields(self) if item.metadata != UNSAVED
        }
        content["diagnostics"] = content.pop("diagnostics")
        return {"format_version": FORMAT_VERSION, "analysis": self.analysis, **content}

    def to_json(self) -> str:
        """Return everything as JSON, which `load_result` reads."""
        return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False)

    def to_tsv(self) -> str:
        """Return the hypotheses as one tab-separated table."""
        return format_tsv(self.table(self.table_names[0]))

    def to_text(self) -> str:
        """Return the tables and their plain reading, as the command prints them."""
        return "\n\n".join(section for section in self.sections() if section)

    def files(self) -> dict[str, str]:
        """Return the content of each file that `save` writes, but for figures and the report."""
        tables = {f"{name}.tsv": self.table(name) for name in self.table_names}
        files = {name: format_tsv(rows) for name, rows in tables.items() if rows}
        return {"result.json": self.to_json() + "\n", **files}

    def to_html(self) -> str:
        """Return the report: one page that needs no other file and no network."""
        from cladeconf.present.report.bundle import report_files

        return report_files(self, formats=())["report.html"].decode()

    def save(
        self, folder: str | os.PathLike[str], *, force: bool = False, figures: bool = True
    ) -> None:
        """Write result.json, the tables and, unless ``figures`` is false, the figures and report.

        Another run's files are replaced only by force.
        """
        check_output_folder(folder, force=force)
        files: dict[str, str | bytes] = {**self.files()}
        if figures:
            from cladeconf.present.report.bundle import report_files

            files |= report_files(self)
        write_files(folder, files, force=force)

    def __repr__(self) -> str:
        return "\n\n".join([self.to_text(), *(paragraph(f"Note: {note}") for note in self.notes)])

    def _repr_html_(self) -> str:
        from cladeconf.present.report.notebook import notebook_view

        return notebook_view(self)


def describe_resampling(result: Result, what: str) -> str:
    """Say what was resampled, how often, and with which seed."""
    settings, n_scales = result.settings, len(result.diagnostics["scales"])
    scales = f" at each of {n_scales} scales ({settings['scales']})" if n_scales > 1 else ""
    return (
        f"Resampled {what}: {settings['replicates']:,} replicates{scales}, seed {settings['seed']}."
    )


SCHEME_WORDS = {
    "sites": "sites",
    "within-genes": "sites within each gene",
    "genes": "whole genes",
    "genes-then-sites": "genes, and sites within them",
}
