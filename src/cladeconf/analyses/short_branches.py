"""Clades that rest on so few changes that the corrections of BP do not hold."""

from collections.abc import Sequence

from cladeconf.analyses.clade_table import CladeTable
from cladeconf.model.tree import Tree
from cladeconf.results.rows import Row

FEW_CHANGES = 3
CORRECTIONS = ("au", "au2", "si", "efron", "dbp", "dau")
SHORT_BRANCH = (
    f"its branch stands for under {FEW_CHANGES} changes, too few for the corrections: go by BP"
)


def restrain(rows: Sequence[Row], table: CladeTable, estimated: Tree, n_sites: int) -> None:
    """Mark the rows of a table whose branches are short in the estimated tree."""
    splits = map(table.key, table.taxa.groups_below(estimated))
    lengths = dict(zip(splits, estimated.lengths.tolist(), strict=True))
    for row, group in zip(rows, table.groups, strict=True):
        short = 0 < lengths.get(table.key(group), 0) * n_sites < FEW_CHANGES
        if short and any(name in row for name in CORRECTIONS):
            row.add_note(SHORT_BRANCH)
