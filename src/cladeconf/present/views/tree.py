"""The views of results that are one tree: a tree's supports, a consensus and a dendrogram."""

from typing import TypeVar

from cladeconf.builders.registry import METHODS
from cladeconf.errors import name_some
from cladeconf.measures import by_rank, heading
from cladeconf.present.names import group_name
from cladeconf.present.tables import Column, Table, measure_columns, numeric
from cladeconf.present.text import paragraph
from cladeconf.present.tsv import tsv_lines
from cladeconf.present.views.base import SCHEME_WORDS, Files, View
from cladeconf.results.cluster import ClusterResult
from cladeconf.results.rows import CladeRow
from cladeconf.results.support import ConsensusResult, SupportResult, TreeResult
from cladeconf.wording import count_of

STRONG = 0.95
MAX_NAMES = 8
MAX_RIVALS = 10
RELL = (
    "The supports are an approximation (RELL): each replicate chooses among the trees around the "
    "best one, without fitting them again. --bootstrap full searches on every replicate."
)


Shown = TypeVar("Shown", bound=TreeResult)


class _TreeView(View[Shown]):
    def tables(self) -> list[Table]:
        result, first = self.result, self.result.measures[0]
        rows = sorted(result.clades, key=lambda row: (not row.requested, row[first] or 0))
        label = Column(
            f"{result.noun}, weakest first",
            lambda row: name_some(row.members, MAX_NAMES) + _if_absent(row),
            brief=lambda row: group_name(row.members) + _if_absent(row),
            report_heading=result.noun,
        )
        size = numeric("size", lambda row: len(row.members), ",", is_main=False)
        columns = [label, size, *measure_columns(result.measures)]
        title = f"{result.noun.capitalize()}s"
        return [Table("clades", title, columns, rows, after=self._rivals(rows))]

    def _rivals(self, rows: list[CladeRow]) -> str:
        lines = []
        for row in [row for row in rows if row.rival][:MAX_RIVALS]:
            own, rival = set(row.members), set(row.rival or ())
            gained = name_some((name for name in row.rival or () if name not in own), 3)
            lost = name_some((name for name in row.members if name not in rival), 3)
            change = f"{gained} in place of {lost} ({row.rival_bp:.3f})"
            lines.append(paragraph(f"- {name_some(row.members, 3)}: {change}", "  "))
        title = f"The strongest rivals of the weakest {self.result.noun}s, with their BP:"
        return "\n".join(["", title, *lines]) if lines else ""

    def reading(self) -> list[str]:
        result, noun = self.result, self.result.noun
        # With a root, all the taxa but one make a clade, though no split that could be absent.
        largest = self.input["n_items"] - (2 if result.as_splits else 1)
        rows = [row for row in result.clades if row.in_tree and len(row.members) <= largest]
        if not rows:
            return [f"The tree has no {noun} to support."]
        counts = ", ".join(
            f"{sum(row.value(name).reaches(STRONG) for row in rows)} in {heading(name)}"
            for name in result.measures
        )
        reading = [
            f"Of the tree's {count_of(len(rows), noun)}, {STRONG:.0%} is reached by {counts}."
        ]
        if "si" in result.measures and not self.settings.get("given_tree"):
            reading.append(f"SI allows for a {noun} having been found in the same data.")
        return reading

    def files(self) -> Files:
        trees = {"tree.nwk": [self.result.tree, "\n"], "tree.nex": [self.result.to_nexus()]}
        return {**super().files(), **trees}


def _if_absent(row: CladeRow) -> str:
    return "" if row.in_tree else " [not in the tree]"


class SupportView(_TreeView[SupportResult]):
    title = "Clade support"

    def introduction(self) -> list[str]:
        settings, data, method = self.settings, self.input, METHODS[self.settings["method"]]
        whose = "Support for the given tree by" if settings["given_tree"] else "Tree by"
        return [
            f"{whose} {method.title} ({settings['model']}), from "
            f"{data['n_items']:,} taxa and {data['n_units']:,} sites.{self._fit()}",
            self.resampled(SCHEME_WORDS[settings["resample"]]),
            *([RELL] if settings.get("bootstrap") == "rell" else []),
            "A value near 1 supports the clade. se: Monte Carlo error.",
        ]

    def _fit(self) -> str:
        score, details = self.result.score, self.result.details
        if score is None:
            return ""
        if not METHODS[self.settings["method"]].counts_changes:
            return f" lnL {score:.3f}."
        indices = (f", {name.replace('_', ' ')} {x:.3f}" for name, x in details.items())
        return f" Length {score:,.0f} steps{''.join(indices)}."

    def files(self) -> Files:
        files: Files = {**super().files(), "consensus.nwk": [self.result.consensus, "\n"]}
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


class ClusterView(_TreeView[ClusterResult]):
    title = "Cluster support"

    def introduction(self) -> list[str]:
        settings, data = self.settings, self.input
        units = "rows" if settings["items"] == "columns" else "columns"
        standardised = ", after standardising the columns" if settings["standardize"] else ""
        return [
            f"Clustered {data['n_items']:,} {settings['items']} by {settings['distance']} distance "
            f"and {settings['linkage']} linkage{standardised}.",
            self.resampled(f"the {data['n_units']:,} {units}"),
            "A value near 1 supports the cluster. se: Monte Carlo error.",
        ]

    def reading(self) -> list[str]:
        picked, measure = self.result.pick(), by_rank(self.result.measures)[0]
        rule = f"{100 - 100 * self.settings['level']:g}% in {heading(measure)}"
        listed = name_some((f"({name_some(row.members, 4)})" for row in picked), 8)
        return [*super().reading(), f"The largest clusters that reach {rule}: {listed or 'none'}."]

    def files(self) -> Files:
        rows = [{"item": name, "cluster": n} for name, n in self.result.labels().items()]
        return {**super().files(), "labels.tsv": tsv_lines(rows)}
