"""The result of a topology test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from cladeconf.arrays import Floats
from cladeconf.caveats import Caveat
from cladeconf.errors import InputError
from cladeconf.formats.sitelh.writing import format_site_likelihoods
from cladeconf.results.base import SAVED_IF_ANY, UNSAVED, Result
from cladeconf.results.rows import ByModelRow, ConstraintRow, GeneRow, Row, TestedCladeRow, TreeRow

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Tested = TreeRow | TestedCladeRow | ConstraintRow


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
    constraints
        Those that were tested. The trees are then the ones that the searches found.
    by_model
        The verdicts under each model, if others were to be compared.
    tree, score
        The best topology, if known, and its log-likelihood.
    details
        For an alignment, the best tree's fitted ``model``, or its ``parts``.
    site_likelihoods
        By tree and site, if they were to be saved. They go to their own file, not into the JSON.
    """

    analysis = "test"
    row_types: ClassVar[dict[str, type[Row]]] = {
        "trees": TreeRow,
        "clades": TestedCladeRow,
        "genes": GeneRow,
        "constraints": ConstraintRow,
        "by_model": ByModelRow,
    }

    trees: list[TreeRow]
    clades: list[TestedCladeRow]
    genes: list[GeneRow]
    constraints: list[ConstraintRow] = field(default_factory=list, metadata=SAVED_IF_ANY)
    by_model: list[ByModelRow] = field(default_factory=list, metadata=SAVED_IF_ANY)
    tree: str | None
    score: float
    details: dict[str, Any] = field(default_factory=dict)
    site_likelihoods: "Floats | None" = field(default=None, metadata=UNSAVED, compare=False)

    @property
    def confidence_set(self) -> list[str]:
        """The names of the trees that are not rejected."""
        return [row.name for row in self.trees if not row.rejected]

    @property
    def hypothesis_rows(self) -> list[Tested]:
        return [*self.trees, *self.clades, *self.constraints]

    @property
    def asked(self) -> Sequence[Tested]:
        """The hypotheses that were put: constraints or named clades, or else the ranked trees."""
        return self.constraints or (self.clades if self.trees_are_searched else self.ranked_trees)

    @property
    def ranked_trees(self) -> list[TreeRow]:
        """The trees from the best down."""
        return sorted(self.trees, key=lambda row: row.delta)

    @property
    def best_trees(self) -> set[str]:
        """The names of the best tree and of those that tie with it."""
        best = self.ranked_trees[0]
        return {best.name, *best.tied_with}

    @property
    def contested_clades(self) -> list[TestedCladeRow]:
        """The clades that some tree lacks."""
        return [row for row in self.clades if len(row.trees) < len(self.trees)]

    @property
    def trees_are_searched(self) -> bool:
        """Whether the trees only serve to test clades or constraints, and are no confidence set."""
        return self.settings.get("candidates") in ("clades", "constraints")

    def verdict(self, row: Tested) -> str:
        """Return the word for what the deciding test says of a tree, a clade or a constraint."""
        is_clade = not isinstance(row, TreeRow)
        if row.rejected:
            return "rejected"
        if row.doubtful:
            return "doubtful"
        if row.get(self.deciding_measure or "") is None:
            return "unresolved" if is_clade else "untested"
        # The one class of tied trees is then the best evidence both for and against it.
        if Caveat.PARTLY_HELD in row.caveats and row.ash and row.ash_support == 1 - row.ash:
            return "unresolved"
        return "supported" if row.supported and is_clade else "kept"

    def table(self, name: str | None = None) -> Sequence[Mapping[str, Any]]:
        if name != "genes":
            return super().table(name)
        headings = [f"delta_{tree.name}" for tree in self.trees]
        return [
            {key: value for key, value in gene.items() if key != "delta"}
            | dict(zip(headings, gene.delta, strict=True))
            for gene in self.genes
        ]

    def to_sitelh(self) -> str:
        """Return the site log-likelihoods in TREE-PUZZLE's format, which CONSEL reads."""
        if self.site_likelihoods is None:
            raise InputError("The site likelihoods were not kept. Test with save_sitelh=True.")
        return format_site_likelihoods(self.site_likelihoods)

    def plot_trees(
        self, axes: "Sequence[Axes] | None" = None, *, trees: Sequence[str] | None = None
    ) -> "Figure":
        """Draw the best three trees, or the named ones, side by side."""
        return self._shown.draw("best-trees", axes, trees)

    def plot_genes(self, axes: "Sequence[Axes] | None" = None) -> "Figure":
        """Draw the lead in lnL that each gene gives the best tree, with a panel for each rival."""
        return self._shown.draw("genes", axes)

    def plot_sites(self, axes: "Sequence[Axes] | None" = None) -> "Figure":
        """Draw the running total of the sites' leads, and then a panel for each rival."""
        return self._shown.draw("sites", axes)
