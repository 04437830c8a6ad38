"""The trees that the report's script draws: the hypotheses in outline, and the whole trees."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import numpy as np

from cladeconf.formats.newick import format_newick
from cladeconf.formats.trees import read_trees
from cladeconf.present.names import shortened, visible
from cladeconf.present.trees import clade_labels
from cladeconf.present.trees.diagram import DISPUTED_MEANING, Diagram
from cladeconf.present.trees.hypotheses import batch_hypotheses, kept_hypotheses
from cladeconf.present.trees.layout import depths, nodes_in_order
from cladeconf.present.trees.rivals import Rivals
from cladeconf.present.trees.supports import support_diagram
from cladeconf.results.base import Result
from cladeconf.results.batch import BatchResult
from cladeconf.results.rows import Row
from cladeconf.results.support import TreeResult
from cladeconf.results.topology import TopologyResult

MOST_CARDS = 16
MOST_NODES = 500_000


class Drawings:
    """A result's drawings, as the page takes them.

    Attributes
    ----------
    numbers, taxa
        The number of each tip's name, in the order of the first tree, and the names to show.
    cards, of_cards
        The small trees of the first screen, and what is said of them.
    """

    def __init__(self, result: Result, place_of: Callable[[Row], int | None]) -> None:
        self._place_of, self.numbers = place_of, dict[str, int]()
        self._labels: dict[int, str] = {}
        self._lacking = DISPUTED_MEANING
        self.cards: list[dict[str, Any]] = []
        self.trees: list[dict[str, Any]] = []
        self.of_cards = ""
        if isinstance(result, TreeResult):
            whole = {"newick": result.tree} | ({} if result.as_splits else {"unit": "in height"})
            self.trees = [self._drawing(support_diagram(result)) | whole]
        elif isinstance(result, TopologyResult) and result.tree:
            self._of_test(result)
        elif isinstance(result, BatchResult):
            self._of_batch(result)
        self.taxa = {"names": list(map(visible, self.numbers)), "short": shortened([*self.numbers])}

    def _of_test(self, result: TopologyResult) -> None:
        rivals = Rivals(result)
        self._add_trees((row, rivals.whole(row)) for row in result.ranked_trees)
        kept = kept_hypotheses(rivals, MOST_CARDS)
        self.cards = [self._drawing(diagram, row) for row, diagram in kept]
        n_kept = sum(not row.rejected for row in result.asked)
        which = "The" if n_kept == len(kept) else f"The best {len(kept)} of the {n_kept:,}"
        self.of_cards = f"{which} hypotheses that are not rejected, in outline."

    def _of_batch(self, result: BatchResult) -> None:
        self._lacking = "Not in the most preferred"
        drawn = list(batch_hypotheses(result, len(result.summary)))
        self._add_trees(drawn)
        self.cards = [self._drawing(d, row) for row, d in islice(drawn, MOST_CARDS)]
        self.of_cards = "The hypotheses that most genes prefer."
        of_genes = ((row, read_trees(row.tree)[0]) for row in result.trees)
        self._add_trees(
            (row, Diagram(tree, depths(tree)[0], [row.gene], unit="" if depths(tree)[1] else None))
            for row, tree in of_genes
        )

    def _add_trees(self, drawn: Iterable[tuple[Row, Diagram]]) -> None:
        n_nodes = 0
        for row, diagram in drawn:
            self.trees.append(self._drawing(diagram, row))
            if (n_nodes := n_nodes + diagram.tree.n_nodes) > MOST_NODES:
                self.trees[-1]["key"].append("The trees after this one are too many to hold here.")
                break

    def _drawing(self, diagram: Diagram, row: Row | None = None) -> dict[str, Any]:
        """Return a diagram with its nodes numbered from the top, each before its children."""
        tree, nodes = diagram.tree, nodes_in_order(diagram.tree, diagram.order)
        renumbered = np.append(np.argsort(nodes), -1)
        number, n_taxa = renumbered.tolist(), len(tree.taxa)
        leaves = (tree.taxa[node] for node in nodes if node < n_taxa)
        for clade in diagram.rows.values():
            if id(clade) not in self._labels:
                self._labels[id(clade)] = diagram.label(clade)
        clades = {
            number[node]: (self._place_of(clade), self._labels[id(clade)])
            for node, clade in diagram.rows.items()
        }
        symbols = [f"A thick blue branch: {diagram.mark_meaning}."] * bool(diagram.marked)
        symbols += [f"A dashed red branch: {self._lacking.lower()}."] * bool(diagram.disputed)
        symbols += ["Shaded and numbered: the largest such clusters."] * bool(diagram.picked)
        labels = [label for _, label in clades.values()]
        key = [*symbols, *clade_labels.explanation(diagram.measures, labels), *diagram.remarks]
        key += clade_labels.notes_spelled_out(diagram.rows.values(), diagram.measures)
        closed = diagram.layout.tips if diagram.is_overview else ()
        return {
            "name": visible(": ".join(diagram.title)),
            "title": list(map(visible, diagram.title)),
            "place": row and self._place_of(row),
            "parent": renumbered[tree.parent[nodes]].tolist(),
            "x": [float(f"{x:.5g}") for x in (diagram.x - diagram.x.min())[nodes].tolist()],
            "leaves": [self.numbers.setdefault(name, len(self.numbers)) for name in leaves],
            "clades": clades,
            "marked": [number[node] for node in diagram.marked],
            "disputed": [number[node] for node in diagram.disputed],
            "picked": {number[node]: picked for node, picked in diagram.picked.items()},
            "closed": [number[node] for node in closed if node >= n_taxa],
            "unit": diagram.unit,
            "key": list(map(visible, key)),
            "newick": format_newick(tree),
        }
