"""A tree with all that is written on it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cladeconf.arrays import Floats
from cladeconf.data.tree import Tree
from cladeconf.present.names import MAX_NAME, shortened
from cladeconf.present.trees import clade_labels
from cladeconf.present.trees.layout import Layout, lay_out
from cladeconf.results.rows import GroupRow

MAX_TIPS, OVERVIEW_TIPS = 500, 100
DISPUTED_MEANING = "Not in the best tree"


@dataclass(frozen=True)
class Diagram:
    """What to draw of a tree.

    Attributes
    ----------
    rows
        Those of the branches above some nodes, whose ``measures`` are written there.
    marked, disputed
        The nodes whose branches are supported, and those that the best tree lacks.
    picked
        The number of each picked cluster, by its node.
    unit
        What the scale bar measures; None for no bar.
    root, max_tips, order
        As `lay_out` takes them. By default a tree of over `MAX_TIPS` is collapsed.
    """

    tree: Tree
    x: Floats
    title: Sequence[str] = ()
    rows: Mapping[int, GroupRow] = field(default_factory=dict)
    measures: list[str] = field(default_factory=list)
    threshold: float = 1.0
    marked: Collection[int] = ()
    mark_meaning: str = ""
    disputed: Collection[int] = ()
    picked: Mapping[int, int] = field(default_factory=dict)
    unit: str | None = None
    remarks: Sequence[str] = ()
    root: int | None = None
    max_tips: int | None = None
    order: Sequence[float] | None = None

    @property
    def is_overview(self) -> bool:
        """Whether it is collapsed only because it is large."""
        return self.max_tips is None and len(self.tree.taxa) > MAX_TIPS

    @cached_property
    def layout(self) -> Layout:
        most = OVERVIEW_TIPS if self.is_overview else self.max_tips
        return lay_out(self.tree, self.x, root=self.root, max_tips=most, order=self.order)

    def label(self, row: GroupRow) -> str:
        """Return a clade's values."""
        return clade_labels.node_label(row, self.measures, self.threshold)

    @cached_property
    def labels(self) -> dict[int, str]:
        """The values at each visible node that has any."""
        return {n: self.label(self.rows[n]) for n in self.layout.nodes if n in self.rows}

    def tip_names(self, most: int = MAX_NAME) -> list[str]:
        """Return the name of each leaf."""
        return shortened(self.tree.taxa, most)


def explanation(diagrams: Sequence[Diagram]) -> list[str]:
    """Return the sentences that let a figure of some like diagrams stand alone."""
    measures = diagrams[0].measures
    labels = [label for diagram in diagrams for label in diagram.labels.values()]
    rows = (diagram.rows[node] for diagram in diagrams for node in diagram.labels)
    return [
        *clade_labels.explanation(measures, labels),
        *dict.fromkeys(remark for diagram in diagrams for remark in diagram.remarks),
        *clade_labels.notes_spelled_out(rows, measures),
    ]
