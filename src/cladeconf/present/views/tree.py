"""The views of results that are one tree: a tree's supports, a consensus and a dendrogram."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

from cladeconf.builders.registry import METHODS
from cladeconf.errors import name_some
from cladeconf.measures import MEASURES, Kind, by_rank, heading
from cladeconf.options import DEFAULT_LEVEL
from cladeconf.present.substitution import model_words
from cladeconf.present.tables import Column, Table, measure_columns, numeric
from cladeconf.present.text import WIDTH, paragraph
from cladeconf.present.trees.clade_labels import NOTED, numbers_are
from cladeconf.present.trees.labels import CladeNames
from cladeconf.present.trees.supports import choose_measures, support_diagram
from cladeconf.present.trees.text import format_tree
from cladeconf.present.tsv import tsv_lines
from cladeconf.present.values import format_p
from cladeconf.present.views.base import SCHEME_WORDS, Files, View
from cladeconf.results.cluster import ClusterResult
from cladeconf.results.rows import CladeRow
from cladeconf.results.support import ConsensusResult, SupportResult, TreeResult
from cladeconf.wording import count_of

STRONG, MOST = 0.95, 0.5
MOST_TIPS_DRAWN = 60
MOST_NAMED = 3
MAX_RIVALS = 10
# Of results from release 0.1.0, which had no searches.
RELL = (
    "The supports are an approximation (RELL): each replicate chooses among the trees around the "
    "best one, without fitting them again. --bootstrap full searches on every replicate."
)


Shown = TypeVar("Shown", bound=TreeResult)


def _strength(row: CladeRow, measure: str) -> float:
    """A clade that every replicate has is the strongest, though its bound may be below others."""
    p, _, status = row.value(measure)
    return 1 if status == "lower" and measure == "bp" else p or 0


class _TreeView(View[Shown]):
    def tables(self) -> list[Table]:
        result, first = self.result, self.result.measures[0]
        rows = sorted(result.clades, key=lambda row: (not row.requested, _strength(row, first)))
        label = Column(
            f"{result.noun}, weakest first",
            partial(self._label, self.clade_name),
            within=lambda room: partial(self._label, CladeNames(result, room)),
            report_heading=result.noun,
        )
        size = numeric("size", lambda row: len(row.members), ",", is_main=False)
        columns = [label, size, *self._measure_columns()]
        title = f"{result.noun.capitalize()}s"
        return [Table("clades", title, columns, rows, after=self._rivals(rows))]

    def _label(self, called: CladeNames, row: CladeRow) -> str:
        return called(row) + ("" if row.in_tree else " [not in the tree]")

    def drawing(self) -> str:
        if self.input["n_items"] > MOST_TIPS_DRAWN:
            return ""
        diagram = support_diagram(self.result)
        key = [numbers_are(diagram.measures)] * bool(diagram.labels) + [*diagram.remarks]
        key += [f"* marks {diagram.mark_meaning}."] * bool(diagram.marked)
        key += [f"{NOTED} marks a note in the table."] * any(
            NOTED in text for text in diagram.labels.values()
        )
        return f"{format_tree(diagram, WIDTH)}\n\n{paragraph(' '.join(key))}"

    def _measure_columns(self) -> list[Column]:
        """Return the columns of the measures. Those of named clades alone are blank for others."""
        result = self.result
        for_all, any_named = result.measures_shown(), any(map(result.is_named, result.clades))
        columns = measure_columns(
            result.measures if any_named else for_all,
            with_se=("au", "si", *["bp"] * ("searches" in self.settings)),
        )
        return [c if c.measure in for_all else self._for_named(c) for c in columns]

    def _for_named(self, column: Column) -> Column:
        is_named, number = self.result.is_named, column.number
        assert number is not None
        return replace(
            column,
            cell=lambda row: column.cell(row) if is_named(row) else "",
            number=lambda row: number(row) if is_named(row) else None,
        )

    def _rivals(self, rows: list[CladeRow]) -> str:
        lines = []
        for row in [row for row in rows if row.rival][:MAX_RIVALS]:
            own, rival = set(row.members), set(row.rival or ())
            gained = name_some((name for name in row.rival or () if name not in own), 3)
            lost = name_some((name for name in row.members if name not in rival), 3)
            change = f"{gained} in place of {lost} ({row.rival_bp:.3f})"
            lines.append(paragraph(f"- {self.clade_name(row)}: {change}", "  "))
        title = f"The strongest rivals of the weakest {self.result.noun}s, with their BP:"
        return "\n".join(["", title, *lines]) if lines else ""

    def reading(self) -> list[str]:
        result, noun = self.result, self.result.noun
        # With a root, all the taxa but one make a clade, though no split that could be absent.
        largest = self.input["n_items"] - (2 if result.as_splits else 1)
        rows = [row for row in result.clades if row.in_tree and len(row.members) <= largest]
        if not rows:
            return [f"The tree has no {noun} to support.", *self._of_named()]
        counts = ", ".join(
            f"{sum(row.value(name).reaches(STRONG) for row in rows)} in {heading(name)}"
            for name in result.measures_shown()
            if MEASURES[name].kind is not Kind.CONCORDANCE
        )
        whole = f"Of the tree's {count_of(len(rows), noun)}"
        reading = self._of_named()
        if counts:
            strong, *weakest = self._overall(rows)
            opening = f"{whole}," if len(rows) > 1 else f"The tree has 1 {noun}, and"
            reading += [f"{opening} {strong}: {STRONG:.0%} is reached by {counts}.", *weakest]
        reading += _of_concordance(
            rows, result.measures, "Of them" if counts else whole, self.clade_name
        )
        if "si" in result.measures and not self.settings.get("given_tree"):
            reading.append(f"SI allows for a {noun} having been found in the same data.")
        values = [row.value("si") for row in rows if "si" in row]
        if n_withheld := sum(value.p is None for value in values):
            reading.append(f"SI is withheld from {count_of(n_withheld, noun)}, as the notes say.")
        if n_loose := sum(v.status == "lower" and not v.reaches(STRONG) for v in values):
            reading.append(
                f"For {count_of(n_loose, noun)}, SI is only a lower bound that falls short of "
                f"{STRONG:.0%}, which more {self._more} may raise."
            )
        return reading

    def _overall(self, rows: list[CladeRow]) -> list[str]:
        """Say how much of the tree can be trusted, and name its weakest part."""
        mark, first = choose_measures(self.result)[1], self.result.measures[0]
        threshold = 1 - self.settings.get("level", DEFAULT_LEVEL)
        weak = [row for row in rows if not row.value(mark).reaches(threshold)]
        n_strong = len(rows) - len(weak)
        some = f"{n_strong:,} are" if n_strong > 1 else "one is" if n_strong else "none is"
        if not weak or len(rows) == 1:
            some = "each is" if len(rows) > 1 else "it is not" if weak else "it is"
        said = [f"{some} well supported by {heading(mark)}"]
        for row in sorted(weak, key=lambda row: row[first] or 0)[:1]:
            said.append(
                f"The weakest is {self.clade_name(row)}, with {self._values(row, [first])}."
            )
        return said

    def _values(self, row: CladeRow, measures: list[str]) -> str:
        return " and ".join(f"{heading(name)} {format_p(row.value(name))}" for name in measures)

    @property
    def _more(self) -> str:
        return "--searches" if self.settings.get("searches") else "--replicates"

    def _of_named(self) -> list[str]:
        named = [row for row in self.result.clades if row.requested]
        known = self.result.measures
        measures = [name for name in known if name in ("bp", "au")] or known[:1]
        each = [
            f"The named {self.result.noun} {self.clade_name.in_words(row)} is "
            f"{'' if row.in_tree else 'not '}in the tree, and has {self._values(row, measures)}."
            for row in (named if len(named) <= MOST_NAMED else ())
        ]
        if not named or "au" not in known:
            return each
        count = sum(row.value("au").reaches(STRONG) for row in named)
        return [
            *each,
            f"AU is for a {self.result.noun} that was named beforehand, and reaches {STRONG:.0%} "
            f"for {count} of the {len(named)} named.",
        ]

    def files(self) -> Files:
        trees = {"tree.nwk": [self.result.tree, "\n"], "tree.nex": [self.result.to_nexus()]}
        if "si" in self.result.measures:
            trees["tree-si.nwk"] = [self.result.to_si_newick(), "\n"]
        return {**super().files(), **trees}


def _of_concordance(
    rows: list[CladeRow], measures: list[str], whole: str, called: CladeNames
) -> list[str]:
    """Count the clades that most genes or sites have. Name those that only the sites support."""
    counts = " and ".join(
        f"{sum((row[name] or 0) > MOST for row in rows)} have most of the decisive {units}"
        for name, units in (("gcf", "genes"), ("scf", "sites"))
        if name in measures
    )
    reading = [f"{whole}, {counts} on their side."] if counts else []
    disputed = [
        row
        for row in rows
        if row.gcf is not None
        and row.gcf <= MOST
        and any(row.value(name).reaches(STRONG) for name in ("bp", "si", "alrt"))
    ]
    if disputed:
        disputed.sort(key=lambda row: row["gcf"])
        listed = name_some(f"({called(row)}) {row.gcf:.2f}" for row in disputed)
        reading.append(
            f"Despite full support from the sites, gCF is low for {len(disputed):,} of them: "
            f"{listed}. Many sites make even a narrow lead sure. The genes may have other "
            "histories, or too few sites each."
        )
    return reading


class SupportView(_TreeView[SupportResult]):
    title = "Clade support"

    def introduction(self) -> list[str]:
        settings, data, method = self.settings, self.input, METHODS[self.settings["method"]]
        whose = "Support for the given tree by" if settings["given_tree"] else "Tree by"
        return [
            f"{whose} {method.title} ({model_words(settings)}), from "
            f"{data['n_items']:,} taxa and {data['n_units']:,} sites.{self._fit()}",
            *(["Every search was held to the constraint."] if "constraint" in settings else []),
            *(
                [self.resampled(SCHEME_WORDS[settings["resample"]])]
                if self.result.consensus
                else []
            ),
            *self._short_cut(),
            "A value near 1 supports the clade. se: Monte Carlo error.",
        ]

    def _short_cut(self) -> list[str]:
        if searches := self.settings.get("searches"):
            return [
                f"BP is that of searches on {searches:,} further resamples. The replicates, which "
                "only choose among the trees found (RELL), refine it and give its correction."
            ]
        return [RELL] if self.settings.get("bootstrap") == "rell" else []

    def _fit(self) -> str:
        score, details = self.result.score, self.result.details
        if score is None:
            return ""
        if not METHODS[self.settings["method"]].counts_changes:
            return f" lnL {score:.3f}."
        indices = (f", {name.replace('_', ' ')} {x:.3f}" for name, x in details.items())
        return f" Length {score:,.0f} steps{''.join(indices)}."

    def files(self) -> Files:
        files = super().files()
        if self.result.consensus:
            files["consensus.nwk"] = [self.result.consensus, "\n"]
        if self.result.gene_trees:
            files["gene-trees.nwk"] = (tree + "\n" for tree in self.result.gene_trees.values())
        if self.result.replicate_trees:
            files["replicates.nwk"] = (tree + "\n" for tree in self.result.replicate_trees)
        return files


class ConsensusView(_TreeView[ConsensusResult]):
    title = "Consensus of trees"

    def introduction(self) -> list[str]:
        settings, data = self.settings, self.input
        what = (
            "Support for the given tree"
            if settings["given_tree"]
            else f"The {settings['consensus']} consensus"
        )
        return [f"{what}, from {count_of(data['n_units'], 'tree')} of {data['n_items']:,} taxa."]


def preparation(settings: Mapping[str, Any]) -> str:
    """Return the end of a sentence that says what was done to a table before clustering."""
    steps = []
    if settings.get("transform") == "log":
        steps.append("taking log(1 + x) of each value")
    if settings["standardize"]:
        steps.append("standardising the columns")
    return f", after {' and then '.join(steps)}" if steps else ""


class ClusterView(_TreeView[ClusterResult]):
    title = "Cluster support"

    def introduction(self) -> list[str]:
        settings, data = self.settings, self.input
        units = "rows" if settings["items"] == "columns" else "columns"
        return [
            f"Clustered {data['n_items']:,} {settings['items']} by {settings['distance']} distance "
            f"and {settings['linkage']} linkage{preparation(settings)}.",
            self.resampled(f"the {data['n_units']:,} {units}"),
            "A value near 1 supports the cluster. se: Monte Carlo error.",
        ]

    def reading(self) -> list[str]:
        measure = heading(by_rank(self.result.measures)[0])
        largest = (
            f"The largest clusters that reach {100 - 100 * self.settings['level']:g}% in {measure}"
        )
        found = " are numbered as in labels.tsv:" if self._numbers else ": none."
        return [*super().reading(), largest + found]

    def listing(self) -> list[str]:
        return [
            f"Cluster {number} ({len(row.members):,}): {', '.join(row.members)}"
            for number, row in enumerate(self.result.pick(), start=1)
        ]

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {id(row): number for number, row in enumerate(self.result.pick(), start=1)}

    def _label(self, called: CladeNames, row: CladeRow) -> str:
        number = self._numbers.get(id(row))
        return (f"cluster {number}: " if number else "") + super()._label(called, row)

    def files(self) -> Files:
        rows = [{"item": name, "cluster": n} for name, n in self.result.labels().items()]
        return {**super().files(), "labels.tsv": tsv_lines(rows)}
