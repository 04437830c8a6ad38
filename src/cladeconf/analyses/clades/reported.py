"""What the analyses of one tree share: its root, the clades to report, and their rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cladeconf.analyses.inputs import checks
from cladeconf.caveats import Caveat
from cladeconf.confidence.estimates import Estimates
from cladeconf.data import consensus, rooting
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.formats.newick import format_newick
from cladeconf.results.rows import CladeRow

# A clade with a lower BP is weak, and its strongest rival is named.
WEAK_BP = 0.95
MOST_RIVALS = 20_000


@dataclass(frozen=True)
class Rooting:
    """An outgroup, a method that estimates the root, or neither."""

    outgroup: int
    method: str | None

    @classmethod
    def checked(cls, outgroup: checks.Names | None, root: str | None, taxa: TaxonSet) -> "Rooting":
        """Make the rooting from a user's options."""
        if outgroup is not None and root is not None:
            raise InputError("Give either --outgroup or --root, not both.")
        group = checks.outgroup(outgroup, taxa)
        if group == taxa.everyone:
            raise InputError("outgroup: it names every taxon. Leave the ingroup out.")
        return cls(group, root)

    def apply(self, tree: Tree, taxa: TaxonSet) -> tuple[Tree, list[str]]:
        """Return the rooted tree, and notes."""
        if self.method:
            if np.isnan(tree.lengths[:-1]).any():
                raise InputError("root: the tree has no branch lengths. Use --outgroup instead.")
            return rooting.rooted_by(tree, self.method), []
        if not self.outgroup:
            return tree, []
        rooted, whole = rooting.rooted_on(tree, taxa, self.outgroup)
        return rooted, [] if whole else [
            f"The outgroup ({name_some(taxa.members(self.outgroup))}) is not monophyletic in this "
            "tree. The root is on the branch that comes nearest to setting it apart."
        ]


@dataclass
class ReportedClades:
    """The groups to report: a tree's own, and then those that were asked for.

    Parameters
    ----------
    rooted
        Whether the tree's root is meant, so that each clade is the side away from it.
    as_splits
        Whether a group and its complement are one hypothesis; false for clusters.

    Attributes
    ----------
    hypotheses
        The distinct splits, or clusters, that are tested.
    """

    tree: Tree
    taxa: TaxonSet
    names: Sequence[str]
    requested: Sequence[int] = ()
    rooted: bool = False
    as_splits: bool = True
    keep_trivial: bool = False
    lengths: dict[int, float] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        taxa, n = self.taxa, len(self.taxa)
        self.below = taxa.groups_below(self.tree)
        for group, length in zip(self.below[n:-1], self.tree.lengths[n:-1].tolist(), strict=True):
            if 1 < group.bit_count() < n - 1 + (self.keep_trivial or not self.as_splits):
                side = group if self.rooted else taxa.clade(taxa.split(group))
                self.lengths[side] = self.lengths.get(side, 0) + length
        self.in_tree = set(map(self.key, self.lengths))
        self.groups = list(self.lengths)
        for group in self.requested:
            if not self.rooted and group ^ taxa.everyone in self.lengths:
                self.groups.remove(group ^ taxa.everyone)
                self.lengths[group] = self.lengths.pop(group ^ taxa.everyone)
        self.groups = list(dict.fromkeys([*self.groups, *self.requested]))
        testable = [g for g in self.groups if not (self.as_splits and taxa.is_trivial(g))]
        self.hypotheses = list(dict.fromkeys(map(self.key, testable)))
        places = {key: place for place, key in enumerate(self.hypotheses)}
        self.places = np.array([places.get(self.key(g), -1) for g in self.groups], dtype=np.int64)
        self._input_order = np.array([taxa.index[name] for name in self.names])
        self._names = np.array(self.names, dtype=object)

    def key(self, group: int) -> int:
        """Return the hypothesis that a group stands for."""
        return self.taxa.split(group) if self.as_splits else group

    def hypotheses_of(self, tree: Tree) -> list[int]:
        """Return those that hold in a tree, which may be another than the reported one."""
        if self.as_splits:
            return list(self.taxa.splits(tree))
        return self.taxa.groups_below(tree)[len(self.taxa) : -1]

    def members(self, group: int) -> list[str]:
        """Return a group's names, in the order of the input."""
        names: list[str] = self._names[self.taxa.mask(group)[self._input_order]].tolist()
        return names

    def for_groups(self, estimates: Estimates) -> Estimates:
        """Return a measure for each group, given it for each hypothesis."""
        trivial = Estimates.missing(len(self.groups), Caveat.TRIVIAL)
        if not self.hypotheses:
            return trivial
        return estimates.take(self.places).replaced(self.places < 0, trivial)

    def rows(
        self,
        fields: Sequence[Mapping[str, Any]],
        counts: Mapping[int, float],
        total: float,
        heights: Mapping[int, float] | None = None,
    ) -> list[CladeRow]:
        """Return a row for each group, given the fields of its measures and all splits' counts."""
        candidates = consensus.Rivals(consensus.ranked(counts)[:MOST_RIVALS], self.taxa)
        rows = []
        for group, place, measured in zip(self.groups, self.places, fields, strict=True):
            key, length = self.key(group), self.lengths.get(group, np.nan)
            count = counts.get(key, 0) if place >= 0 else total
            rival = candidates.strongest(key) if count < WEAK_BP * total else None
            if rival is not None and not counts[rival]:
                rival = None
            height: dict[str, Any] = {
                "height": (heights or {}).get(group) if key in self.in_tree else None
            }
            rows.append(
                CladeRow(
                    members=self.members(group),
                    in_tree=key in self.in_tree,
                    requested=group in self.requested,
                    length=None if np.isnan(length) else length,
                    count=count if total else None,
                    **measured,
                    rival=None if rival is None else self.members(self._side_like(rival, group)),
                    rival_bp=None if rival is None else counts[rival] / total,
                    **({} if heights is None else height),
                )
            )
        return rows

    def _side_like(self, rival: int, group: int) -> int:
        sides = (rival, rival ^ self.taxa.everyone)[: 1 + self.as_splits]
        return min(sides, key=lambda side: (side ^ group).bit_count())

    def newick(
        self, counts: Mapping[int, float], total: float, withheld: Iterable[int] = ()
    ) -> str:
        """Return the tree, with the percentage of replicates as the label of each branch."""
        tested, n = set(self.hypotheses).difference(withheld), len(self.taxa)
        labels = {
            node: f"{100 * counts.get(self.key(group), 0) / total:.0f}"
            for node, group in enumerate(self.below[n:-1], start=n)
            if self.key(group) in tested
        }
        return format_newick(self.tree, labels)

    def newick_by(self, estimates: Estimates) -> str:
        """Return the tree, with a measure of each group as the label of its branch."""
        shares = dict(zip(map(self.key, self.groups), estimates.value.tolist(), strict=True))
        return self.newick(shares, 1, [key for key, share in shares.items() if np.isnan(share)])
