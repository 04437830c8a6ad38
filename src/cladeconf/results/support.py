"""Results that are one tree with a value on each clade."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.formats.annotated import format_nexus
from cladeconf.formats.newick import format_newick
from cladeconf.formats.trees import read_trees
from cladeconf.measures import Use, Value, defaults
from cladeconf.options import DEFAULT_LEVEL
from cladeconf.results.base import SAVED_IF_ANY, UNSAVED, Result
from cladeconf.results.rows import CladeRow, GroupRow, Hypothesis, Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# These make no allowance for a clade having been found in the data.
AU_MEASURES = ("au", "au2")

Group = TypeVar("Group", bound=GroupRow)


def rows_at_nodes(tree: Tree, rows: Iterable[Group], *, as_splits: bool = True) -> dict[int, Group]:
    """Return the row of the branch above each inner node that has one."""
    taxa = TaxonSet(tree.taxa)
    by_group = {taxa.group(row.members): row for row in rows}
    inner = enumerate(taxa.groups_below(tree)[len(taxa) : -1], start=len(taxa))
    found = {
        node: by_group.get(group) or (by_group.get(group ^ taxa.everyone) if as_splits else None)
        for node, group in inner
    }
    return {node: row for node, row in found.items() if row}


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

    row_types: ClassVar[dict[str, type[Row]]] = {"clades": CladeRow}
    noun: ClassVar[str] = "clade"
    as_splits: ClassVar[bool] = True

    clades: list[CladeRow]
    tree: str
    rooted: bool
    score: float | None = None

    def _row_of(self, members: str | Iterable[str]) -> CladeRow | None:
        wanted = _name_set(members)
        rest = set(read_trees(self.tree)[0].taxa) - wanted
        for side in (wanted, rest) if self.as_splits else (wanted,):
            for row in self.clades:
                if len(row.members) == len(side) and side.issuperset(row.members):
                    return row
        return None

    def __contains__(self, members: str | Iterable[str]) -> bool:
        return self._row_of(members) is not None

    def __getitem__(self, members: str | Iterable[str]) -> CladeRow:
        """Return the row of a group of names, given in any order."""
        wanted = _name_set(members)
        if row := self._row_of(wanted):
            return row
        raise InputError(
            f"{name_some(sorted(wanted))} is no {self.noun} of this result. To test a group that "
            "is not in the tree, name it with the clade option."
        )

    @property
    def hypothesis_rows(self) -> list[CladeRow]:
        return self.clades

    @property
    def measures(self) -> list[str]:
        rooted = ["rooted_bp"] if self.clades and "rooted_bp" in self.clades[0] else []
        return [*self.settings["measures"], *rooted]

    def is_named(self, row: Hypothesis) -> bool:
        """Say whether a clade was named beforehand, and not found in the data."""
        return bool(row.get("requested") or self.settings.get("given_tree"))

    def measures_shown(self, row: Hypothesis | None = None) -> list[str]:
        """Return the measures that are shown for a clade; by default, for all of the tree's.

        AU is left out for a clade that was found in the data, unless it was asked for.
        """
        settings = self.settings
        # Release 0.1.0 did not record what was asked for.
        is_asked = settings.get("au_asked", settings["measures"] != defaults(Use.SUPPORT))
        if is_asked or settings.get("scales") == "narrow" or self.is_named(row or Hypothesis()):
            return self.measures
        return [name for name in self.measures if name != "au"]

    def to_si_newick(self) -> str:
        """Return the tree with SI in percent as the label of each clade that has one."""
        if "si" not in self.measures:
            raise InputError("This result has no SI. Run it again with si among the measures.")
        [tree] = read_trees(self.tree)
        threshold = 1 - self.settings.get("level", DEFAULT_LEVEL)
        rows = rows_at_nodes(tree, self.clades, as_splits=self.as_splits)
        return format_newick(
            tree, {node: _label(row.value("si"), threshold) for node, row in rows.items()}
        )

    def to_nexus(self) -> str:
        """Return the tree with each measure as an attribute, for FigTree and ggtree."""
        [tree] = read_trees(self.tree)
        attributes = {
            node: {
                name + part: row[name + part]
                for name in self.measures
                for part in ("", "_se", "_status")
                if row[name] is not None and row[name + part] is not None
            }
            for node, row in rows_at_nodes(tree, self.clades, as_splits=self.as_splits).items()
        }
        return format_nexus(tree, attributes, rooted=self.rooted)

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
            Those to print at each clade; by default up to three of `measures_shown`.
        mark
            The measure by which a clade is marked as supported; by default SI, if there is one.
        clade
            Draw only the smallest subtree that holds these names.
        max_tips
            Collapse the tree to so many rows. By default, one of over 500 tips gets 100.
        """
        return self._shown.draw("tree", ax, measures, mark, clade, max_tips)


def _label(value: Value, threshold: float) -> str:
    """Return a whole percentage that reaches the threshold only if the value does."""
    if value.p is None or (value.status == "upper" and value.p >= 0.5):
        return ""
    percent = round(100 * value.p)
    rounds_up = percent >= round(100 * threshold, 9) and not value.reaches(threshold)
    return str(percent - 1 if rounds_up else percent)


def _name_set(members: str | Iterable[str]) -> set[str]:
    return {n.strip() for n in members.split(",")} if isinstance(members, str) else set(members)


@dataclass(frozen=True, kw_only=True, repr=False)
class SupportResult(TreeResult):
    """The tree of an alignment, and the support of its clades.

    Attributes
    ----------
    consensus
        The consensus of any replicates, in Newick form.
    gene_trees
        For ``gcf``, the tree of each gene that has four taxa or more.
    details
        The fitted ``model`` of a likelihood tree, or the ``consistency_index`` and
        ``retention_index`` of a parsimony tree.
    replicate_trees
        Their trees, if they were to be saved. They go to their own file, not into the JSON.
    """

    analysis = "support"

    consensus: str | None
    gene_trees: dict[str, str] = field(default_factory=dict, metadata=SAVED_IF_ANY)
    details: dict[str, Any] = field(default_factory=dict)
    replicate_trees: list[str] = field(default_factory=list, metadata=UNSAVED)


@dataclass(frozen=True, kw_only=True, repr=False)
class ConsensusResult(TreeResult):
    """The support that replicate trees give to their consensus, or to a given tree."""

    analysis = "consensus"
