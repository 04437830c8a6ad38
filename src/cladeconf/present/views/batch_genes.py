"""The genes of a batch, with a row for each."""

from collections.abc import Iterator
from itertools import groupby, islice

from cladeconf.errors import name_some
from cladeconf.measures import heading
from cladeconf.present.names import shortened
from cladeconf.present.tables import MAX_REPORT_ROWS, Column, Table
from cladeconf.present.trees.labels import hypothesis_labels
from cladeconf.present.values import format_p
from cladeconf.results.batch import BatchResult
from cladeconf.results.rows import BatchRow, Row

MOST_COLUMNS, MOST_PREFERRED = 6, 3
LONGEST_HEADING = 16


class GeneSummary(Row):
    """A gene's ``rows``, by hypothesis, and the first of them for what they share."""

    name: str
    first: BatchRow
    rows: dict[str, BatchRow]


def gene_tables(result: BatchResult) -> list[Table]:
    """Return the table of the genes that failed, and that of the others."""
    labels = hypothesis_labels(result)
    if "groups" in result.settings:
        brief = {name: label.partition(" ")[0] for name, label in labels.items()}
    else:
        brief = dict(zip(labels, shortened(list(labels), LONGEST_HEADING), strict=True))
    measure = result.deciding_measure or (result.measures or ["bp"])[0]

    def preferred(gene: GeneSummary) -> str:
        own = [brief[name] for name, row in gene.rows.items() if row.preferred]
        return name_some(own, MOST_PREFERRED) or "none"

    def count(title: str, field: str) -> Column:
        return Column(title, lambda g: format(g.first[field] or 0, ","), lambda g: g.first[field])

    def value(name: str) -> Column:
        def cell(gene: GeneSummary) -> str:
            row = gene.rows.get(name)
            return format_p(row.value(measure)) + " ✗" * bool(row.rejected) if row else ""

        return Column(
            f"{heading(measure)} {brief[name]}",
            cell,
            lambda gene: gene.rows.get(name, {}).get(measure),
            meaning=f"{heading(measure)} of {labels[name]}; ✗ marks a rejection",
        )

    leading = sorted(result.summary, key=lambda row: -row.preferred)[:MOST_COLUMNS]
    columns = [
        Column("gene", lambda gene: gene.name),
        Column("prefers", preferred),
        count("taxa", "n_taxa"),
        count("sites", "n_sites"),
        *(value(row.hypothesis) for row in leading),
    ]
    failed: list[Row] = [*result.failed] if result.input["n_failed"] else []
    of_errors = [Column("gene", lambda row: row.gene), Column("error", lambda row: row.error)]
    genes = list(islice(_summaries(result), MAX_REPORT_ROWS))
    n_genes = result.input["n_genes"] - len(failed)
    return [
        Table("errors", "Genes that failed", of_errors, failed),
        Table("genes", "Genes", columns, genes, n_in_all=n_genes),
    ]


def _summaries(result: BatchResult) -> Iterator[GeneSummary]:
    for name, own in groupby(result.genes, key=lambda row: row.gene):
        rows = list(own)
        if not rows[0].error:
            by_name = {row.hypothesis: row for row in rows if row.hypothesis is not None}
            yield GeneSummary(name=name, first=rows[0], rows=by_name)
