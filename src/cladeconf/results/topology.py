"""The result of a topology test."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cladeconf import options
from cladeconf.arrays import Floats
from cladeconf.errors import InputError, name_some
from cladeconf.formats.newick import format_newick
from cladeconf.formats.sitelh.writing import format_site_likelihoods
from cladeconf.formats.trees import read_trees
from cladeconf.present import text
from cladeconf.present.files import format_tsv
from cladeconf.present.names import group_names
from cladeconf.present.text import Column, Footnotes, count_of, paragraph
from cladeconf.results.base import SCHEME_WORDS, UNSAVED, Result, describe_resampling
from cladeconf.results.rows import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TWO_SIDED_MEASURES = ("au", "au2", "dau", "dbp", "efron")
DECIDING_MEASURES = (*TWO_SIDED_MEASURES, "wsh", "sh", "wkh", "kh")
TREE_COLUMNS = ("bp", "au", "au2", "dau", "kh", "sh", "wsh", "elw")
CLADE_COLUMNS = ("bp", "au", "dau", "si", "wsh")
CLADE_VERDICTS = {name: name for name in ("rejected", "supported", "unresolved")}
CLADE_VERDICTS["kept"] = "neither rejected nor supported"
SEARCHED_TREE_ROWS = 5
MAX_RESOLUTIONS, MAX_RESOLUTION_TAXA = 5, 100
MAX_GENE_ROWS = 10
MAX_GENE_COLUMNS = 4


def deciding_measure(measures: Sequence[str]) -> str | None:
    """Return the test that gives the verdicts: AU, or the best of the others at hand."""
    return next((name for name in DECIDING_MEASURES if name in measures), None)


def _shape(topology: str) -> str:
    """Return a tree without its lengths, on a few lines."""
    [tree] = read_trees(topology)
    if len(tree.taxa) > MAX_RESOLUTION_TAXA:
        return "  See 'topology' in --format tsv or json."
    bare = replace(tree, lengths=np.full(tree.n_nodes, np.nan))
    return paragraph("  " + format_newick(bare, separator=", "), "  ")


@dataclass(frozen=True, kw_only=True, repr=False)
class TopologyResult(Result):
    """Which trees and clades the data reject.

    Attributes
    ----------
    trees
        In input order. ``delta`` is how far a tree's log-likelihood is behind the best.
    clades
        Every clade of any tree, by its ``members``, if the topologies were given.
    genes
        Each gene's ``delta`` for every tree, if partitions were given.
    tree, score
        The best topology, if known, and its log-likelihood.
    details
        For an alignment, the best tree's fitted ``model``, or its ``parts``.
    site_likelihoods
        By tree and site, if they were to be saved. They go to their own file, not into the JSON.
    """

    analysis = "test"
    table_names = ("trees", "clades", "genes")

    trees: list[Row]
    clades: list[Row]
    genes: list[Row]
    tree: str | None
    score: float
    details: dict[str, Any] = field(default_factory=dict)
    site_likelihoods: "Floats | None" = field(default=None, metadata=UNSAVED, compare=False)

    @property
    def confidence_set(self) -> list[str]:
        """The names of the trees that are not rejected."""
        return [row.name for row in self.trees if not row.get("rejected")]

    def table(self, name: str) -> list[Row]:
        if name != "genes":
            return super().table(name)
        headings = [f"delta_{tree.name}" for tree in self.trees]
        return [
            Row(
                {key: value for key, value in gene.items() if key != "delta"}
                | dict(zip(headings, gene.delta, strict=True))
            )
            for gene in self.genes
        ]

    def to_tsv(self) -> str:
        trees = [{"kind": "tree", **row} for row in self.trees]
        return format_tsv(trees + [{"kind": "clade", **row} for row in self.clades])

    def to_sitelh(self) -> str:
        """Return the site log-likelihoods in TREE-PUZZLE's format, which CONSEL reads."""
        if self.site_likelihoods is None:
            raise InputError("The site likelihoods were not kept. Test with save_sitelh=True.")
        return format_site_likelihoods(self.site_likelihoods)

    def files(self) -> dict[str, str]:
        kept = {} if self.site_likelihoods is None else {"sites.sitelh": self.to_sitelh()}
        return super().files() | kept

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the trees' p-values, with their error bars and the confidence set."""
        from cladeconf.present.figures.p_values import plot_tree_tests

        return plot_tree_tests(self, ax)

    def plot_trees(
        self, axes: "Sequence[Axes] | None" = None, *, trees: Sequence[str] | None = None
    ) -> "Figure":
        """Draw the best three trees, or the named ones, side by side."""
        from cladeconf.present.figures.rivals import plot_rivals

        return plot_rivals(self, axes, trees)

    def plot_genes(self, axes: "Sequence[Axes] | None" = None) -> "Figure":
        """Draw the lead in lnL that each gene gives the best tree, with a panel for each rival."""
        from cladeconf.present.figures.leads import plot_genes

        return plot_genes(self, axes)

    def plot_sites(self, axes: "Sequence[Axes] | None" = None) -> "Figure":
        """Draw the running total of the sites' leads, and then a panel for each rival."""
        from cladeconf.present.figures.leads import plot_sites

        return plot_sites(self, axes)

    def sections(self) -> list[str]:
        if not self.diagnostics["scales"]:
            return [
                paragraph(
                    f"The {len(self.trees)} trees have the same site likelihoods (lnL "
                    f"{self.score:.3f}): they are identical, or differ only by branches of no "
                    "length. The data cannot tell them apart, and none is rejected."
                ),
                self._resolutions(),
            ]
        footnotes = Footnotes()
        return [
            "\n".join(map(paragraph, self.introduction())),
            self._tree_table(footnotes),
            self._resolutions(),
            self._clade_table(footnotes),
            self._gene_table(),
            str(footnotes),
            paragraph(" ".join(self.reading())),
        ]

    def introduction(self) -> list[str]:
        size = f"{len(self.trees):,} trees and {self.input['n_units']:,} sites"
        genes = f" in {count_of(len(self.genes), 'gene')}" if self.genes else ""
        first = min(self.trees, key=lambda row: row.delta)
        best = text.tree_called(first.name)
        if "arrangement" in first:
            best += f", {first.arrangement}"
        return [
            f"Topology test of {size}{genes}. The best is {best}, lnL {self.score:.3f}.",
            *self._model(),
            describe_resampling(self, SCHEME_WORDS[self.settings["resample"]]),
            "A small value rejects. delta: lnL behind the best tree. se: Monte Carlo error.",
        ]

    def _model(self) -> list[str]:
        if "model" not in self.settings:
            return []
        parts = " for each gene" * bool(self.genes)
        where = "each tree" if self.settings["refit"] else "the best tree"
        return [f"Model {self.settings['model']}{parts}, with its parameters fitted on {where}."]

    def _hypothesis_columns(self, rows: list[Row], usual: Sequence[str]) -> list[Column]:
        measures = self.settings["measures"]
        if {*measures, "dbp", "dau"} == {*options.TEST_DEFAULT_MEASURES}:
            measures = [name for name in measures if name in usual]
        columns = [Column("delta", [f"{row.delta:.2f}" for row in rows])]
        columns += text.measure_columns(rows, measures)
        if deciding_measure(self.settings["measures"]):
            columns.append(Column("verdict", list(map(self.verdict, rows)), "<"))
        return columns

    def verdict(self, row: Row) -> str:
        """Return the word for what the deciding test says of a tree or a clade."""
        measure = deciding_measure(self.settings["measures"]) or ""
        if row.rejected:
            return "rejected"
        if row[measure] is None:
            return "unresolved" if "members" in row else "untested"
        return "supported" if row.supported and "members" in row else "kept"

    def _tree_table(self, footnotes: Footnotes) -> str:
        searched = self.settings.get("candidates") == "clades"
        rows = sorted(self.trees, key=lambda row: row.delta)
        rows = rows[: SEARCHED_TREE_ROWS if searched else text.MAX_ROWS]
        columns = self._hypothesis_columns(rows, TREE_COLUMNS) + footnotes.column(rows)
        labels = [f"{row.name} {row.get('arrangement', '')}".rstrip() for row in rows]
        return text.format_table(Column("tree", labels), columns, len(self.trees))

    def _resolutions(self) -> str:
        rows = sorted((row for row in self.trees if "constraint" in row), key=lambda row: row.delta)
        lines = [
            f"The best resolution of {text.tree_called(row.name)}, which was tested:\n"
            + _shape(row.topology)
            for row in rows[:MAX_RESOLUTIONS]
        ]
        if rest := len(rows) - len(lines):
            lines.append(f"... and {rest:,} more, as 'topology' in --format tsv or json.")
        return "\n".join(lines)

    def _contested_clades(self) -> list[Row]:
        return [row for row in self.clades if len(row.trees) < len(self.trees)]

    def _clade_table(self, footnotes: Footnotes) -> str:
        contested = self._contested_clades()
        rows = sorted(contested, key=lambda row: row.delta)[: text.MAX_ROWS]
        if not rows:
            return ""
        labels = [f"{', '.join(row.members)} [in {name_some(row.trees, 3)}]" for row in rows]
        columns = self._hypothesis_columns(rows, CLADE_COLUMNS) + footnotes.column(rows)
        table = text.format_table(Column("clade", labels), columns, len(contested))
        if shared := len(self.clades) - len(contested):
            table += f"\nNot testable, being in every tree: {count_of(shared, 'clade')}."
        return table

    def _gene_table(self) -> str:
        if not self.genes:
            return ""
        order = sorted(range(len(self.trees)), key=lambda tree: self.trees[tree].delta)
        rivals = order[1 : MAX_GENE_COLUMNS + 1]
        genes = sorted(self.genes, key=lambda gene: -max(abs(gene.delta[r]) for r in rivals))
        genes = genes[:MAX_GENE_ROWS]
        columns = [Column("sites", [f"{gene.n_sites:,}" for gene in genes])]
        for rival in rivals:
            leads = [f"{gene.delta[rival]:+.2f}" for gene in genes]
            columns.append(Column(f"over {self.trees[rival].name}"[:30], leads))
        title = (
            f"The lead in lnL that each gene gives {text.tree_called(self.trees[order[0]].name)}:"
        )
        table = text.format_table(Column("gene", [gene.name for gene in genes]), columns)
        rest = len(self.genes) - len(genes)
        return f"{paragraph(title)}\n{table}" + f"\n... and {rest} more, in JSON and --out." * (
            rest > 0
        )

    def reading(self) -> list[str]:
        measure, level = deciding_measure(self.settings["measures"]), self.settings["level"]
        if measure is None:
            return ["None of these measures is a test; add au to --measures for a verdict."]
        if self.trees[0][measure] is None:
            return [f"{text.heading(measure)} cannot be computed, so no tree is rejected."]
        if self.settings.get("candidates") == "clades":
            found = (
                f"{self._called(row)} is {CLADE_VERDICTS[self.verdict(row)]} "
                f"({text.heading(measure)} {text.format_p(row, measure)})"
                for row in self.clades
            )
            return [
                f"At {level * 100:g}%, {'; '.join(found)}.",
                *self._second_opinion(level, self.clades),
            ]
        ranked = sorted(self.trees, key=lambda row: row.delta)
        kept = [row.name for row in ranked if not row.rejected]
        rejected = len(ranked) - len(kept)
        reading = [
            f"At {level * 100:g}%, {rejected} of {len(ranked)} trees "
            f"{'is' if rejected == 1 else 'are'} rejected by {text.heading(measure)}.",
            f"The {100 - level * 100:g}% confidence set is: {name_some(kept, 20)}.",
        ]
        if verdicts := list(map(self.verdict, self._contested_clades())):
            reading.append(
                f"Of the {count_of(len(verdicts), 'clade')} on which the trees differ, the data "
                f"support {verdicts.count('supported')} and reject {verdicts.count('rejected')}."
            )
        return reading + self._second_opinion(level, self.hypothesis_rows)

    def _second_opinion(self, level: float, rows: list[Row]) -> list[str]:
        if not {"au", "dau"} <= {*self.settings["measures"]}:
            return []
        disputed = [
            f"{self._called(row)} (AU {text.format_p(row, 'au')}, DAU {text.format_p(row, 'dau')})"
            for row in rows
            if None not in (row.au, row.dau)
            and (
                row.is_below("au", level) != row.is_below("dau", level)
                or (
                    "members" in row
                    and row.reaches("au", 1 - level) != row.reaches("dau", 1 - level)
                )
            )
        ]
        warning = f"AU and DAU fall on different sides of the level for {name_some(disputed)}"
        return [f"{warning}, so take that as undecided."] if disputed else []

    def clade_names(self) -> list[str]:
        """Return a short name for each clade, that no other has."""
        return group_names([row.members for row in self.clades])

    def _called(self, row: Row) -> str:
        if "members" in row:
            return f"the clade of {self.clade_names()[self.clades.index(row)]}"
        return text.tree_called(row.name)
