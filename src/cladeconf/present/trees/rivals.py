"""The diagrams of a test's trees: whole, and in outline."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from cladeconf.data import arrangements
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.measures import heading, with_support
from cladeconf.present.names import shortened
from cladeconf.present.trees.diagram import Diagram
from cladeconf.present.trees.labels import LONGEST_TAXON, tree_labels
from cladeconf.present.trees.layout import depths, order_like, tips_in_order
from cladeconf.present.trees.rooted import RootedTrees
from cladeconf.present.values import format_p
from cladeconf.results.rows import TreeRow
from cladeconf.results.topology import Tested, TopologyResult
from cladeconf.wording import capitalized, tree_called

N_TELLING = 3
FEW_TAXA = 10
LONGEST_TITLE = 40


class Rivals:
    """Makes the diagrams of a result that has topologies."""

    def __init__(self, result: TopologyResult) -> None:
        self.result, self.rooted = result, RootedTrees(result)
        self.taxa = taxa = self.rooted.taxa
        self._in_best = set(taxa.splits(self.rooted.best))
        self._clades = {taxa.split(taxa.group(r.members)): r for r in result.contested_clades}
        labels = tree_labels(result.trees, LONGEST_TITLE)
        self._labels = {row.name: label for row, label in zip(result.trees, labels, strict=True)}

    def splits(self, row: TreeRow) -> set[int]:
        return set(self.taxa.splits(self.rooted.named(row.name)[0]))

    def whole(self, row: TreeRow) -> Diagram:
        """Return a tree with the values of the clades on which the trees differ."""
        result, taxa, test = self.result, self.taxa, self.result.deciding_measure
        tree, order = self.rooted.named(row.name)
        x, has_lengths = depths(tree)
        inner = enumerate(taxa.groups_below(tree))
        splits = {node: taxa.split(group) for node, group in inner if not taxa.is_trivial(group)}
        rows = {node: self._clades[s] for node, s in splits.items() if s in self._clades}
        telling = ["bp", "ash_support" if test == "ash" else test]
        remarks = {
            "A branch without numbers was not tested.": len(rows) < len(splits),
            "The trees are unrooted.": not self.rooted.outgroup,
        }
        unit = "substitutions per site" if "model" in result.settings else ""
        threshold = 1 - result.settings["level"]
        return Diagram(
            tree,
            x,
            title=[capitalized(self._labels[row.name]), self.standing(row)],
            rows=rows,
            measures=[m for m in with_support(result.measures) if m in telling]
            or result.measures[:1],
            threshold=threshold,
            marked={node for node, clade in rows.items() if clade.supported},
            mark_meaning=f"Supported at {100 * threshold:g}% by {heading(test)}" if test else "",
            disputed={node for node, split in splits.items() if split not in self._in_best},
            unit=unit if has_lengths else None,
            remarks=[remark for remark, applies in remarks.items() if applies],
            order=order,
        )

    def standing(self, row: Tested) -> str:
        """Say how far a hypothesis is behind, and what the test says of it."""
        result, test = self.result, self.result.deciding_measure
        best, words = result.ranked_trees[0], f"ΔlnL {row.delta:.2f}"
        if row is best or best.name in row.get("tied_with", ()):
            words = "Best" if row is best else "Tied with the best"
        if not test:
            return words
        return f"{words}, {heading(test)} {format_p(row.value(test))}, {result.verdict(row)}"

    @cached_property
    def most_telling(self) -> list[TreeRow]:
        """The best trees or, if clades were asked about, the best on each side of them."""
        result, ranked = self.result, self.result.ranked_trees
        if result.constraints:
            names = {ranked[0].name, *(row.name for row in result.constraints)}
            return [row for row in ranked if row.name in names][:N_TELLING]
        if not result.trees_are_searched:
            return ranked[:N_TELLING]
        names = set()
        for clade in result.clades:
            # A clade's row lists only the trees on which it was tested, and others may have it.
            split = self.taxa.split(self.taxa.group(clade.members))
            for has_it in True, False:
                names.add(next((r.name for r in ranked if (split in self.splits(r)) == has_it), ""))
        return [row for row in ranked if row.name in names][:N_TELLING]

    def outlines(self, rows: Sequence[TreeRow]) -> Iterator[Diagram]:
        """Yield trees as small ones of the user's groups, or of the parts that they move about."""
        splits = list(map(self.splits, rows))
        parts = self._groups() or self._parts([*splits, *map(self.splits, self.most_telling)])
        outside = self.taxa.group(self.rooted.outgroup or self.rooted.tips[:1])
        shares = [(part & outside).bit_count() for part in parts.values()]
        # Without an outgroup, an arrangement is rooted as its label is.
        anchor = (
            len(parts) - 1
            if self._groups() and not self.rooted.outgroup
            else int(np.argmax(shares))
        )
        best = arrangements.shape(parts, self._in_best).rerooted(anchor)
        names = shortened([row.name for row in rows], LONGEST_TITLE)
        for row, own, name in zip(rows, splits, names, strict=True):
            shape = arrangements.shape(parts, own).rerooted(anchor)
            yield outline(shape, [capitalized(tree_called(name)), self.standing(row)], best)

    def _groups(self) -> dict[str, int]:
        settings = self.result.settings
        groups = settings.get("groups", {}) if settings.get("candidates") == "groups" else {}
        return {name: self.taxa.group(own) for name, own in groups.items()}

    def _parts(self, trees: Sequence[set[int]]) -> dict[str, int]:
        """Return the sets of taxa that no difference between some trees divides."""
        taxa, differences = self.taxa, set.union(*trees) - set.intersection(*trees)
        if len(taxa) <= FEW_TAXA:
            differences = set(taxa.leaf_splits)
        alike: dict[tuple[int, ...], list[str]] = defaultdict(list)
        for name in self.rooted.tips:
            alike[tuple(split >> taxa.index[name] & 1 for split in differences)].append(name)
        parts = list(alike.values()) if len(alike) > 3 else [[name] for name in taxa.names]
        firsts = shortened([own[0] for own in parts], LONGEST_TAXON)
        return {
            first + (f" and {len(own) - 1:,} more" if len(own) > 1 else ""): taxa.group(own)
            for first, own in zip(firsts, parts, strict=True)
        }


def outline(tree: Tree, title: Iterable[str], best: Tree | None = None) -> Diagram:
    """Return a tree without lengths or numbers, with what a tree of the same tips lacks marked."""
    tree = replace(tree, lengths=np.full(tree.n_nodes, np.nan))
    if best is None:
        return Diagram(tree, depths(tree)[0], list(title))
    tips = TaxonSet(tree.taxa)
    in_best = {*tips.splits(best), *tips.leaf_splits, 0}
    disputed = {
        n for n, own in enumerate(tips.groups_below(tree)) if tips.split(own) not in in_best
    }
    order = order_like(tree, tips_in_order(best))
    return Diagram(tree, depths(tree)[0], list(title), disputed=disputed, order=order)
