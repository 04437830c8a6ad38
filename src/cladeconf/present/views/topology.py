"""The view of a topology test."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from cladeconf.errors import name_some
from cladeconf.formats.newick import format_newick
from cladeconf.formats.trees import read_trees
from cladeconf.measures import Use, defaults, heading, with_support
from cladeconf.present.names import shortened
from cladeconf.present.substitution import model_words
from cladeconf.present.tables import IN_REPORT, Column, Table, measure_columns, numeric
from cladeconf.present.text import paragraph
from cladeconf.present.trees.labels import CladeNames
from cladeconf.present.tsv import tsv_lines
from cladeconf.present.values import format_p
from cladeconf.present.views.base import SCHEME_WORDS, Files, View
from cladeconf.present.views.by_model import model_reading, model_table
from cladeconf.results.rows import ConstraintRow, TestedCladeRow, TreeRow
from cladeconf.results.topology import Tested, TopologyResult
from cladeconf.wording import count_of, tree_called

MAX_RESOLUTIONS, MAX_RESOLUTION_TAXA = 5, 100
MAX_GENE_ROWS = 10
MAIN_RIVALS, MAX_RIVALS, ROOM_FOR_RIVALS = 4, 8, 64

SUPPORT = "A clade's support is 1 less the largest ASH of a tree without it."
OWN_TREES = "Each clade is tested on its own part of the trees that the searches found."
RIVALS = (
    "A constraint is tested by all the good trees found with and without it, so its p-value can "
    "differ from that of a test of just two trees."
)
DOUBTFUL = (
    "Doubtful means that only AU rejects it: it is not ruled out, as AU rejects a true tree too "
    "often where many trees nearly tie or few sites decide."
)


class TopologyView(View[TopologyResult]):
    title = "Topology test"

    @property
    def _all_tied(self) -> bool:
        return not self.result.diagnostics["scales"]

    def text(self) -> str:
        if self._all_tied:
            return paragraph(" ".join(self.reading())) + f"\n{self._resolutions()}".rstrip()
        return super().text()

    def tsv(self) -> str:
        kinds = "constraint", "tree", "clade"
        rows = [{"kind": kind, **row} for kind in kinds for row in self.result.table(f"{kind}s")]
        return "".join(tsv_lines(rows))

    def files(self) -> Files:
        files = super().files()
        if self.result.site_likelihoods is not None:
            files["sites.sitelh"] = [self.result.to_sitelh()]
        return files

    def introduction(self) -> list[str]:
        result, settings = self.result, self.settings
        size = f"{len(result.trees):,} trees and {self.input['n_units']:,} sites"
        genes = f" in {count_of(len(result.genes), 'gene')}" if result.genes else ""
        lines = [f"Topology test of {size}{genes}. The best tree has lnL {result.score:.3f}."]
        if "model" in settings:
            parts = result.details.get("parts", ())
            each = (
                f"each of {len(parts):,} parts"
                if settings.get("merge") or not result.genes
                else "each gene"
            )
            model = model_words(settings) + (f" for {each}" if parts else "")
            where = "each tree" if settings["refit"] else "the best tree"
            lines.append(f"Model {model}, with its parameters fitted on {where}.")
        return [
            *lines,
            self.resampled(SCHEME_WORDS[settings["resample"]]),
            "A small value rejects. delta: lnL behind the best tree."
            + " se: Monte Carlo error." * (self._main_measures(Use.TREE_TABLE) is None),
            *([SUPPORT] if "ash" in result.measures and result.contested_clades else []),
            *([SUPPORT.replace("clade", "constraint")] if result.constraints else []),
        ]

    def tables(self) -> list[Table]:
        columns = [Column("constraint", lambda row: row.name), *self._columns(Use.CLADE_TABLE)]
        ranked = sorted(self.result.constraints, key=lambda row: row.delta)
        of_trees, of_clades = self._tree_table(), self._clade_table()
        return [
            Table("constraints", "Constraints", columns, ranked),
            *([of_clades, of_trees] if self.result.trees_are_searched else [of_trees, of_clades]),
            model_table(self.result, self._hypothesis_names),
            self._gene_table(),
        ]

    def _main_measures(self, table: Use) -> list[str] | None:
        """Return the few that the terminal prints, or None if the user has chosen them."""
        unasked = {*self.result.measures, "dbp", "dau", "ash"} == {*defaults(Use.TEST)}
        return [*defaults(table), self.result.deciding_measure or ""] if unasked else None

    def _columns(self, table: Use) -> list[Column]:
        measures = self.result.measures
        columns = [replace(numeric("delta", lambda row: row.delta, ".2f"), report_heading="ΔlnL")]
        shown = with_support(measures) if table is Use.CLADE_TABLE else measures
        columns += measure_columns(shown, self._main_measures(table))
        if self.result.deciding_measure:
            columns.append(Column("verdict", self._verdict))
        return columns

    def _verdict(self, row: Tested) -> str:
        shared = isinstance(row, TestedCladeRow) and len(row.trees) == len(self.result.trees)
        return "in every tree" if shared else self.result.verdict(row)

    def _tree_table(self) -> Table:
        searched = self.result.trees_are_searched
        label = Column("tree", lambda row: f"{row.name} {row.arrangement or ''}".rstrip())
        return Table(
            "trees",
            "The trees that the searches found" if searched else "Trees",
            [label, *self._columns(Use.TREE_TABLE)],
            self.result.ranked_trees,
            n_main=0 if searched else None,
            after=self._resolutions(),
            has_arrangements=bool(self.result.trees[0].arrangement),
        )

    def _resolutions(self) -> str:
        rows, lines = [row for row in self.result.ranked_trees if row.constraint], []
        for row in rows[:MAX_RESOLUTIONS]:
            [tree] = read_trees(str(row.topology))
            bare = replace(tree, lengths=np.full(tree.n_nodes, np.nan))
            shape = "See 'topology' in --format tsv or json."
            if len(tree.taxa) <= MAX_RESOLUTION_TAXA:
                shape = format_newick(bare, separator=", ")
            lines.append(f"The best resolution of {tree_called(row.name)}, which was tested:")
            lines.append(paragraph(f"  {shape}", "  "))
        if (rest := len(rows) - MAX_RESOLUTIONS) > 0:
            lines.append(f"... and {rest:,} more, as 'topology' in --format tsv or json.")
        return "\n".join(["", *lines]) if lines else ""

    def _clade_table(self) -> Table:
        result, n_contested = self.result, len(self.result.contested_clades)
        rows = sorted(result.clades, key=lambda r: (len(r.trees) == len(result.trees), r.delta))
        label = Column("clade", self.clade_name, within=partial(CladeNames, result))
        shared = len(rows) - n_contested
        after = f"Not testable, being in every tree: {count_of(shared, 'clade')}." if shared else ""
        columns = [label, *self._columns(Use.CLADE_TABLE)]
        return Table("clades", "Clades", columns, rows, n_contested, after=after)

    def _gene_table(self) -> Table:
        trees = self.result.trees
        best, *rivals = sorted(range(len(trees)), key=lambda place: trees[place].delta)
        losers = {row.name for row in self.result.constraints} - self.result.best_trees
        rivals = [place for place in rivals if trees[place].name in losers] or rivals
        main = rivals[:MAIN_RIVALS]

        room = max(ROOM_FOR_RIVALS // max(len(main), 1) - len(" over "), 1)
        names = dict(zip(rivals, shortened([trees[r].name for r in rivals], room), strict=True))

        def lead(rival: int) -> Column:
            title = f"over {names[rival]}"
            return numeric(title, lambda gene: gene.delta[rival], "+.2f", is_main=rival in main)

        columns = [
            Column("gene", lambda gene: gene.name),
            Column("its best tree", lambda gene: gene.best, is_main=False),
            numeric("sites", lambda gene: gene.n_sites, ","),
            *map(lead, rivals[:MAX_RIVALS]),
        ]
        rows = sorted(self.result.genes, key=lambda gene: -max(abs(gene.delta[r]) for r in main))
        title = f"The lead in lnL that each gene gives {tree_called(trees[best].name)}"
        return Table("genes", title, columns, rows, None, MAX_GENE_ROWS, IN_REPORT, f"{title}:")

    def reading(self) -> list[str]:
        return self._verdicts() + model_reading(self.result, self._hypothesis_names)

    def _verdicts(self) -> list[str]:
        result, level = self.result, self.settings["level"]
        if self._all_tied:
            return [
                f"The {len(result.trees)} trees have the same site likelihoods (lnL "
                f"{result.score:.3f}): they are identical, or differ only by branches of no "
                "length. The data cannot tell them apart, and none is rejected."
            ]
        if (measure := result.deciding_measure) is None:
            return ["None of these measures is a test; add ash to --measures for a verdict."]
        if result.trees[0][measure] is None:
            return [f"{heading(measure)} cannot be computed, so no tree is rejected."]
        if result.trees_are_searched:
            found = "; ".join(
                f"{self._called(row)} is "
                f"{result.verdict(row).replace('kept', 'neither rejected nor supported')} "
                f"({self._evidence(row, measure)})"
                for row in result.asked
            )
            reading = [f"At {level * 100:g}%, {found}."]
            if result.constraints:
                reading.append(RIVALS)
            elif len(result.clades) > 1:
                reading.append(OWN_TREES)
            return reading + self._second_opinion(level, result.asked)
        kept = [row.name for row in result.ranked_trees if not row.rejected]
        rejected = len(result.trees) - len(kept)
        reading = [
            *self._best(),
            f"At {level * 100:g}%, {rejected} of {len(result.trees)} trees "
            f"{'is' if rejected == 1 else 'are'} rejected by {heading(measure)}.",
            f"The {100 - level * 100:g}% confidence set is: {name_some(kept, 20)}.",
        ]
        if verdicts := list(map(result.verdict, result.contested_clades)):
            reading.append(
                f"Of the {count_of(len(verdicts), 'clade')} on which the trees differ, the data "
                f"support {verdicts.count('supported')} and reject {verdicts.count('rejected')}."
            )
        return reading + self._second_opinion(level, result.hypothesis_rows)

    def _best(self) -> list[str]:
        """Name the best tree, and say in words whether it stands alone."""
        best, *others = self.result.ranked_trees
        left = [row for row in others if not row.rejected]
        called = [
            ", ".join(filter(None, [tree_called(row.name), row.arrangement]))
            for row in (best, *left[:1])
        ]
        if not left:
            return [f"The best is {called[0]}, and the data rule out all the others."]
        rest = called[1] if len(left) == 1 else f"{len(left):,} others"
        return [f"The best is {called[0]}, but the data do not rule out {rest}."]

    def _evidence(self, row: Tested, measure: str) -> str:
        shown = with_support([measure])
        return ", ".join(f"{heading(name)} {format_p(row.value(name))}" for name in shown)

    def _second_opinion(self, level: float, rows: Sequence[Tested]) -> list[str]:
        if self.result.deciding_measure == "ash":
            return [DOUBTFUL] if any(row.doubtful for row in rows) else []
        disputed = []
        for row in rows:
            au, dau = row.value("au"), row.value("dau")
            differ = au.is_below(level) != dau.is_below(level)
            if not isinstance(row, TreeRow):
                differ |= au.reaches(1 - level) != dau.reaches(1 - level)
            if differ and None not in (au.p, dau.p):
                disputed.append(f"{self._called(row)} (AU {format_p(au)}, DAU {format_p(dau)})")
        warning = f"AU and DAU fall on different sides of the level for {name_some(disputed)}"
        return [f"{warning}, so take that as undecided."] if disputed else []

    @cached_property
    def _hypothesis_names(self) -> list[str]:
        return [
            " ".join(filter(None, [self._called(row), row.get("arrangement")]))
            for row in self.result.asked
        ]

    def _called(self, row: Tested) -> str:
        if isinstance(row, ConstraintRow):
            return f"constraint {row.name}"
        if isinstance(row, TreeRow):
            return tree_called(row.name)
        return f"the clade {self.clade_name.in_words(row)}"
