"""The result of one analysis of many genes."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cladeconf.errors import name_some
from cladeconf.present import text
from cladeconf.present.files import check_output_folder, format_tsv, write_files
from cladeconf.present.text import Column, count_of, paragraph
from cladeconf.results.base import Result
from cladeconf.results.rows import Row
from cladeconf.results.support import method_name
from cladeconf.results.topology import deciding_measure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ROWS_AT_ONCE = 500
LONG_TABLES = ("genes", "trees")
HEADINGS = {
    "tested": "tested",
    "untestable": "untestable",
    "preferred": "prefer",
    "tied": "tie",
    "supported": "support",
    "rejected": "reject",
    "rejected_fdr": "reject (FDR)",
}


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
    table_names = ("genes", "summary", "trees")

    summary: list[Row]
    genes: Sequence[Row]
    trees: Sequence[Row]

    @property
    def failed(self) -> list[Row]:
        """The row of each gene that could not be analysed."""
        return [row for row in self.genes if row.error]

    @property
    def hypothesis_rows(self) -> list[Row]:
        return []

    def introduction(self) -> list[str]:
        settings, genes = self.settings, count_of(self.input["n_genes"], "gene")
        if settings["command"] == "test":
            what = f"Topology test of each of {genes}"
        else:
            what = f"Clade support by {method_name(settings['method'])} in each of {genes}"
        count = settings.get("replicates")
        replicates = f"{count:,} replicates a scale, " if count else ""
        return [
            f"{what}. Resampled sites: {replicates}seed {settings['seed']}.",
            "Each number counts genes. prefer: the gene's best tree is, or has, this hypothesis "
            "alone. tie: it shares first place. untestable: the gene lacks the taxa to tell.",
        ]

    def summary_columns(self) -> list[Column]:
        """Return the top of the summary as it is shown, with the hypotheses first."""
        rows = self.summary[: text.MAX_ROWS]
        return [Column("hypothesis", [row.hypothesis for row in rows], "<")] + [
            Column(title, [f"{row[field]:,}" for row in rows])
            for field, title in HEADINGS.items()
            if rows and field in rows[0]
        ]

    def sections(self) -> list[str]:
        label, *columns = self.summary_columns()
        table = text.format_table(label, columns) if columns else ""
        if rest := len(self.summary) - len(label.cells):
            table += f"\n... and {rest:,} more, in JSON and --out."
        introduction = "\n".join(map(paragraph, self.introduction()))
        return [introduction, table, paragraph(" ".join(self.reading()))]

    def reading(self) -> list[str]:
        reading = []
        if most := max((row.preferred for row in self.summary), default=0):
            names = [f"'{row.hypothesis}'" for row in self.summary if row.preferred == most]
            reading.append(
                f"Most often preferred, by {count_of(most, 'gene')}: {name_some(names)}."
            )
        if self.summary and "rejected" in self.summary[0]:
            test = text.heading(deciding_measure(self.settings["measures"]) or "")
            level = f"{self.settings['level'] * 100:g}%"
            reading.append(
                f"A gene rejects by {test} at {level}; under FDR, at a false discovery rate of "
                f"{level} among the genes that reject that hypothesis."
            )
        if failed := self.input["n_failed"]:
            reading.append(
                f"{failed:,} of {count_of(self.input['n_genes'], 'gene')} failed: see the column "
                "'error'."
            )
        return [*reading, "Each gene's values are in --format tsv, and in genes.tsv of --out."]

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw how many genes prefer and reject each hypothesis."""
        from cladeconf.present.figures.batch import plot_summary

        return plot_summary(self.summary, ax)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {name: list(self.table(name)) for name in LONG_TABLES}

    def to_json(self) -> str:
        return "".join(self._json())

    def to_tsv(self) -> str:
        return "".join(_tsv(self.genes))

    def to_html(self) -> str:
        from cladeconf.present.report.batch import report_files

        return report_files(self, formats=())["report.html"].decode()

    def files(self) -> dict[str, str]:
        return {name: "".join(pieces) for name, pieces in self._files().items()}

    def save(
        self, folder: str | os.PathLike[str], *, force: bool = False, figures: bool = True
    ) -> None:
        check_output_folder(folder, force=force)
        files: dict[str, Iterable[str] | bytes] = {**self._files()}
        if figures:
            from cladeconf.present.report.batch import report_files

            files |= report_files(self)
        write_files(folder, files, force=force)

    def _files(self) -> dict[str, Iterator[str]]:
        """Return each file in pieces, of which only one is in memory at a time."""
        files = {
            f"{name}.tsv": _tsv(self.table(name)) for name in self.table_names if self.table(name)
        }
        if self.trees:
            files["gene-trees.nwk"] = (row.tree + "\n" for row in self.trees)
        return {"result.json": self._json("\n"), **files}

    def _json(self, end: str = "") -> Iterator[str]:
        short = {name: v for name, v in super().to_dict().items() if name not in LONG_TABLES}
        yield _dumps(short).removesuffix("}")
        for name in LONG_TABLES:
            yield f', "{name}": ['
            for number, row in enumerate(self.table(name)):
                yield ", " * (number > 0) + _dumps(row)
            yield "]"
        yield "}" + end

    def _repr_html_(self) -> str:
        from cladeconf.present.report.batch import notebook_view

        return notebook_view(self)


def _dumps(content: object) -> str:
    return json.dumps(content, ensure_ascii=False, allow_nan=False)


def _tsv(rows: Sequence[Row]) -> Iterator[str]:
    for start in range(0, len(rows), ROWS_AT_ONCE):
        part = format_tsv(rows[start : start + ROWS_AT_ONCE])
        yield part.partition("\n")[2] if start else part
