"""What all results share."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar

from cladeconf.errors import InputError
from cladeconf.measures import deciding_measure
from cladeconf.results.rows import Hypothesis, Row
from cladeconf.version import __version__

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from cladeconf.present.presentation import Presentation

FORMAT_VERSION = 1
UNSAVED = {"in_json": False}
SAVED_IF_ANY = {"in_json": "unless empty"}


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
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
    alignment_files
        The lines of the matrix and of its partitions, if they were to be saved.
    """

    analysis: ClassVar[str]
    row_types: ClassVar[dict[str, type[Row]]]

    version: str = __version__
    settings: dict[str, Any]
    input: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    diagnostics: dict[str, Any]
    alignment_files: dict[str, list[str]] = field(default_factory=dict, metadata=UNSAVED)

    @property
    def measures(self) -> list[str]:
        """The measures that each hypothesis has."""
        return list(self.settings["measures"])

    @property
    def deciding_measure(self) -> str | None:
        """The test that gives the verdicts, in an analysis that has them."""
        return deciding_measure(self.measures, self.settings.get("verdict"))

    @property
    def hypothesis_rows(self) -> Sequence[Hypothesis]:
        """The rows that the diagnostics are for, in their order."""
        return []

    def table(self, name: str | None = None) -> Sequence[Mapping[str, Any]]:
        """Return a table's rows, in flat form; by default those of the main one."""
        if name and name not in self.row_types:
            raise InputError(f"There is no table {name!r}; choose {', '.join(self.row_types)}.")
        rows: Sequence[Row] = getattr(self, name or next(iter(self.row_types)))
        return rows

    def to_frame(self, table: str | None = None) -> "pd.DataFrame":
        """Return a table as a pandas data frame; by default the main one."""
        import pandas as pd

        return pd.DataFrame(list(map(dict, self.table(table))))

    def _saved(self) -> dict[str, Any]:
        saved = {
            f.name: getattr(self, f.name)
            for f in fields(self)
            if f.metadata != UNSAVED and (f.metadata != SAVED_IF_ANY or getattr(self, f.name))
        }
        saved["diagnostics"] = saved.pop("diagnostics")
        return {"format_version": FORMAT_VERSION, "analysis": self.analysis, **saved}

    def to_dict(self) -> dict[str, Any]:
        """Return everything, as plain lists and dictionaries."""
        return {
            name: list(map(dict, content)) if name in self.row_types else content
            for name, content in self._saved().items()
        }

    def json_pieces(self) -> Iterator[str]:
        """Yield the JSON with only one row in memory at a time."""
        encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
        for place, (name, content) in enumerate(self._saved().items()):
            yield f'{", " if place else "{"}"{name}": '
            if name not in self.row_types:
                yield encode(content)
                continue
            yield "["
            for number, row in enumerate(content):
                yield (", " if number else "") + encode(vars(row))
            yield "]"
        yield "}"

    def to_json(self) -> str:
        """Return everything as JSON, which `load_result` reads."""
        return "".join(self.json_pieces())

    @property
    def _shown(self) -> "Presentation":
        # The one way from the data to their presentation, which imports them in turn.
        from cladeconf.present.presentation import Presentation

        return Presentation(self)

    def reading(self) -> list[str]:
        """Return the sentences that sum the result up."""
        return self._shown.view.reading()

    def warning(self) -> str:
        """Return the note that matters most, or "" if none could overturn the answer."""
        return self._shown.view.warning()

    def to_text(self) -> str:
        """Return the answer and its tables, as the command prints them."""
        return self._shown.view.text()

    def to_tsv(self) -> str:
        """Return the hypotheses as one tab-separated table."""
        return self._shown.view.tsv()

    def to_html(self) -> str:
        """Return the report: one page that needs no other file and no network."""
        return self._shown.html()

    def files(self) -> dict[str, str]:
        """Return the content of each file that `save` writes, but for figures and the report."""
        return {name: "".join(pieces) for name, pieces in self._shown.view.files().items()}

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the main figure, on the given axes or on a new figure that pyplot does not hold."""
        return self._shown.draw("p-values", ax)

    def plot_scaling(
        self, hypothesis: Hypothesis | str | Iterable[str] | None = None, ax: "Axes | None" = None
    ) -> "Figure":
        """Draw the scaling law behind an AU value: the counts, the fits and the extrapolation.

        The hypothesis is a row, a tree's name, a label or a clade's members. By default it is
        the closest call.
        """
        return self._shown.draw("scaling", hypothesis, ax)

    def save(
        self, folder: str | os.PathLike[str], *, force: bool = False, figures: bool = True
    ) -> None:
        """Write result.json, the tables and, unless ``figures`` is false, the figures and report.

        Another run's files are replaced only by force.
        """
        self._shown.save(folder, force=force, figures=figures)

    def __repr__(self) -> str:
        return self._shown.with_notes()

    def _repr_html_(self) -> str:
        return self._shown.notebook()
