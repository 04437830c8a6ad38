"""Results that are one tree with a value on each clade."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from cladeconf.data.splits import TaxonSet
from cladeconf.errors import InputError, name_some
from cladeconf.formats.annotated import format_nexus
from cladeconf.formats.trees import read_trees
from cladeconf.present import text
from cladeconf.present.text import Column, Footnotes, count_of, paragraph
from cladeconf.results.base import SCHEME_WORDS, UNSAVED, Result, describe_resampling
from cladeconf.results.rows import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STRONG = 0.95
TRIVIAL = "every unrooted tree has this split, so only its rooted BP says anything"
MAX_NAMES = 8
MAX_RIVALS = 10
RELL = (
    "The supports are an approximation (RELL): each replicate chooses among the trees around the "
    "best one, without fitting them again. --bootstrap full searches on every replicate."
)


def method_name(method: str) -> str:
    """Return a tree builder's name as a sentence uses it."""
    return method if method == "parsimony" else method.upper()


@dataclass(frozen=True, kw_only=True, repr=False)
class TreeResult(Result):
    """A tree and the support of its clades.

    Attributes
    ----------
    clades
        A row for each clade of the tree, and then for each that was asked for.
    tree
        In Newick form, with the percentage of replicates as the label of each clade.
    rooted
        Whether the tree's root is meant.
    score
        The log-likelihood or the parsimony length of the tree, if it has one.
    """

    table_names = ("clades",)
    noun: ClassVar[str] = "clade"
    as_splits: ClassVar[bool] = True

    clades: list[Row]
    tree: str
    rooted: bool
    score: float | None = None

    def __getitem__(self, members: str | Iterable[str]) -> Row:
        """Return the row of a group of names, given in any order."""
        wanted = (
            {n.strip() for n in members.split(",")} if isinstance(members, str) else set(members)
        )
        rest = set(read_trees(self.tree)[0].taxa) - wanted
        for side in (wanted, rest)[: 1 + self.as_splits]:
            for row in self.clades:
                if len(row.members) == len(side) and side.issuperset(row.members):
                    return row
        raise InputError(
            f"{name_some(sorted(wanted))} is no {self.noun} of this result. To test a group that "
            "is not in the tree, name it with the clade option."
        )

    @property
    def measures(self) -> list[str]:
        """The measures that each row has."""
        rooted = ["rooted_bp"] if self.clades and "rooted_bp" in self.clades[0] else []
        return [*self.settings["measures"], *rooted]

    def to_nexus(self) -> str:
        """Return the tree with each measure as an attribute, for FigTree and ggtree."""
        [tree] = read_trees(self.tree)
        taxa = TaxonSet(tree.taxa)
        rows = {taxa.group(row.members): row for row in self.clades}
        attributes = {}
        for node, group in enumerate(taxa.groups_below(tree)[:-1]):
            row = rows.get(group) or (self.as_splits and rows.get(group ^ taxa.everyone))
            if row and node >= len(taxa):
                fields = [
                    f"{m}{part}"
                    for m in self.measures
                    if row[m] is not None
                    for part in ("", "_se", "_status")
                ]
                attributes[node] = {name: row[name] for name in fields}
        return format_nexus(tree, attributes, rooted=self.rooted)

    def files(self) -> dict[str, str]:
        return super().files() | {"tree.nwk": self.tree + "\n", "tree.nex": self.to_nexus()}

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        measures: str | Iterable[str] | None = None,
        mark: str | None = None,
        clade: str | Iterable[str] | None = None,
        max_tips: int | None = None,
    ) -> "Figure":
        """Draw the tree with its supports.

        Parameters
        ----------
        measures
            Those to print at each clade; by default up to three.
        mark
            The measure by which a clade is marked as supported; by default SI, if there is one.
        clade
            Draw only the smallest subtree that holds these names.
        max_tips
            Collapse the tree to so many rows. By default, one of over 500 tips gets 100.
        """
        from cladeconf.present.figures.supports import plot_supports

        return plot_supports(self, ax, measures, mark, clade, max_tips)

    def sections(self) -> list[str]:
        footnotes = Footnotes()
        first = self.settings["measures"][0]
        rows = sorted(self.clades, key=lambda row: (not row.requested, row[first] or 0))
        return [
            "\n".join(map(paragraph, self.introduction())),
            self._table(rows[: text.MAX_ROWS], footnotes),
            self._rivals([row for row in rows if row.rival][:MAX_RIVALS]),
            str(footnotes),
            paragraph(" ".join(self.reading())),
        ]

    def _label(self, row: Row) -> str:
        return name_some(row.members, MAX_NAMES) + " [not in the tree]" * (not row.in_tree)

    def _table(self, rows: list[Row], footnotes: Footnotes) -> str:
        if not rows:
            return ""
        label = Column(f"{self.noun}, weakest first", list(map(self._label, rows)))
        columns = text.measure_columns(rows, self.measures) + footnotes.column(rows)
        return text.format_table(label, columns, len(self.clades))

    def _rivals(self, rows: list[Row]) -> str:
        lines = []
        for row in rows:
            gained = [name for name in row.rival if name not in set(row.members)]
            lost = [name for name in row.members if name not in set(row.rival)]
            change = f"{name_some(gained, 3)} in place of {name_some(lost, 3)}"
            lines.append(
                paragraph(f"- {name_some(row.members, 3)}: {change} ({row.rival_bp:.3f})", "  ")
            )
        title = f"The strongest rivals of the weakest {self.noun}s, with their BP:"
        return "\n".join([title, *lines]) if lines else ""

    def reading(self) -> list[str]:
        """Return the sentences that sum the result up."""
        rows = [row for row in self.clades if row.in_tree and TRIVIAL not in row.remarks]
        if not rows:
            return [f"The tree has no {self.noun} to support."]
        counts = ", ".join(
            f"{sum(row.reaches(measure, STRONG) for row in rows)} in {text.heading(measure)}"
            for measure in self.measures
        )
        reading = [
            f"Of the tree's {count_of(len(rows), self.noun)}, {STRONG:.0%} is reached by {counts}."
        ]
        if "si" in self.measures and not self.settings.get("given_tree"):
            reading.append(f"SI allows for a {self.noun} having been found in the same data.")
        return reading


@dataclass(frozen=True, kw_only=True, repr=False)
class SupportResult(TreeResult):
    """The tree of an alignment, and the support of its clades.

    Attributes
    ----------
    consensus
        The consensus of the replicates, in Newick form.
    details
        The fitted ``model`` of a likelihood tree, or the ``consistency_index`` and
        ``retention_index`` of a parsimony tree.
    replicate_trees
        Their trees, if they were to be saved. They go to their own file, not into the JSON.
    """

    analysis = "support"

    consensus: str
    details: dict[str, Any] = field(default_factory=dict)
    replicate_trees: list[str] = field(default_factory=list, metadata=UNSAVED)

    def files(self) -> dict[str, str]:
        replicates = {"replicates.nwk": "\n".join(self.replicate_trees) + "\n"}
        files = super().files() | {"consensus.nwk": self.consensus + "\n"}
        return files | replicates if self.replicate_trees else files

    def introduction(self) -> list[str]:
        settings, data = self.settings, self.input
        whose = "Support for the given tree by" if settings["given_tree"] else "Tree by"
        return [
            f"{whose} {method_name(settings['method'])} ({settings['model']}), from "
            f"{data['n_items']:,} taxa and {data['n_units']:,} sites.{self._fit()}",
            describe_resampling(self, SCHEME_WORDS[settings["resample"]]),
            *[RELL] * (settings.get("bootstrap") == "rell"),
            "A value near 1 supports the clade. se: Monte Carlo error.",
        ]

    def _fit(self) -> str:
        if self.score is None:
            return ""
        if self.settings["method"] == "ml":
            return f" lnL {self.score:.3f}."
        indices = (f", {name.replace('_', ' ')} {x:.3f}" for name, x in self.details.items())
        return f" Length {self.score:,.0f} steps{''.join(indices)}."


@dataclass(frozen=True, kw_only=True, repr=False)
class ConsensusResult(TreeResult):
    """The support that replicate trees give to their consensus, or to a given tree."""

    analysis = "consensus"

    def introduction(self) -> list[str]:
        settings, data = self.settings, self.input
        what = (
            "Support for the given tree"
            if settings["given_tree"]
            else f"The {settings['consensus']} consensus"
        )
        return [f"{what}, from {count_of(data['n_units'], 'tree')} of {data['n_items']:,} taxa."]
