"""The view of a batch."""

from itertools import islice
from operator import itemgetter

from cladeconf.builders.registry import METHODS
from cladeconf.errors import name_some
from cladeconf.measures import heading
from cladeconf.present.tables import IN_REPORT, Column, Table, numeric
from cladeconf.present.trees.labels import hypothesis_labels
from cladeconf.present.views.base import Files, View
from cladeconf.present.views.batch_genes import gene_tables
from cladeconf.results.batch import BatchResult
from cladeconf.wording import count_of

HEADINGS = {
    "preferred": "prefer",
    "rejected": "reject",
    "rejected_fdr": "reject (FDR)",
    "supported": "support",
    "tied": "tie",
    "tested": "tested",
    "untestable": "untestable",
}


class BatchView(View[BatchResult]):
    title = "Batch of genes"

    def introduction(self) -> list[str]:
        settings, genes = self.settings, count_of(self.input["n_genes"], "gene")
        if settings["command"] == "test":
            what = f"Topology test of each of {genes}"
        else:
            what = f"Clade support by {METHODS[settings['method']].title} in each of {genes}"
        count = settings.get("replicates")
        replicates = f"{count:,} replicates a scale, " if count else ""
        return [
            f"{what}. Resampled sites: {replicates}seed {settings['seed']}.",
            "Each number counts genes. prefer: the gene's best tree is, or has, this hypothesis "
            "alone. tie: it shares first place. untestable: the gene lacks the taxa to tell.",
        ]

    def tables(self) -> list[Table]:
        rows = sorted(self.result.summary, key=lambda row: -row.preferred)
        names = hypothesis_labels(self.result)
        columns = [Column("hypothesis", lambda row: names[row.hypothesis])] + [
            numeric(title, itemgetter(field), ",")
            for field, title in HEADINGS.items()
            if rows and field in rows[0]
        ]
        return [
            Table(
                "summary",
                "Hypotheses",
                columns,
                rows,
                rest=IN_REPORT,
                after="Each gene's values are in the TSV, and in the report.",
                has_arrangements="groups" in self.settings,
            )
        ]

    def report_tables(self) -> list[Table]:
        return [table for table in [*self.tables(), *gene_tables(self.result)] if table.rows]

    def warning(self) -> str:
        if not (failed := self.input["n_failed"]):
            return super().warning()
        [first] = islice((row for row in self.result.genes if row.error), 1)
        return (
            f"{failed:,} of {count_of(self.input['n_genes'], 'gene')} failed, and the counts are "
            f"of the rest. The first is {first.gene}: {first.error}"
        )

    def reading(self) -> list[str]:
        reading, summary = [], self.result.summary
        if most := max((row.preferred for row in summary), default=0):
            names = [f"'{row.hypothesis}'" for row in summary if row.preferred == most]
            reading.append(
                f"Most often preferred, by {count_of(most, 'gene')}: {name_some(names)}."
            )
        if summary and summary[0].rejected is not None:
            test = heading(self.result.deciding_measure or "")
            level = f"{self.settings['level'] * 100:g}%"
            reading.append(
                f"A gene rejects by {test} at {level}; under FDR, at a false discovery rate of "
                f"{level} among the genes that reject that hypothesis."
            )
        return reading or ["No gene prefers one hypothesis to the others."]

    def files(self) -> Files:
        files = super().files()
        if self.result.trees:
            files["gene-trees.nwk"] = (row.tree + "\n" for row in self.result.trees)
        return files
