"""The view of a batch. The genes' rows are too many for anything but their files."""

from operator import itemgetter

from cladeconf.builders.registry import METHODS
from cladeconf.errors import name_some
from cladeconf.measures import heading
from cladeconf.present.tables import Column, Table, numeric
from cladeconf.present.views.base import Files, View
from cladeconf.results.batch import BatchResult
from cladeconf.wording import count_of

HEADINGS = {
    "tested": "tested",
    "untestable": "untestable",
    "preferred": "prefer",
    "tied": "tie",
    "supported": "support",
    "rejected": "reject",
    "rejected_fdr": "reject (FDR)",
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
        rows = self.result.summary
        columns = [Column("hypothesis", itemgetter("hypothesis"))] + [
            numeric(title, itemgetter(field), ",")
            for field, title in HEADINGS.items()
            if rows and field in rows[0]
        ]
        return [Table("summary", "Hypotheses", columns, rows, rest="JSON and --out")]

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
        if failed := self.input["n_failed"]:
            reading.append(
                f"{failed:,} of {count_of(self.input['n_genes'], 'gene')} failed: see the column "
                "'error'."
            )
        return [*reading, "Each gene's values are in --format tsv, and in genes.tsv of --out."]

    def files(self) -> Files:
        files = super().files()
        if self.result.trees:
            files["gene-trees.nwk"] = (row.tree + "\n" for row in self.result.trees)
        return files
