"""The numbers at a tree's nodes, and the sentences that explain them."""

import math
from collections.abc import Collection, Iterable, Sequence

from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.present.figures.key import meanings
from cladeconf.present.text import heading
from cladeconf.results.rows import Row

NO_VALUE, NOTED = "\N{EN DASH}", "†"
SIGNS = {
    "<": "< and > mark bounds.",
    ">": "< and > mark bounds.",
    NO_VALUE: f"{NO_VALUE}: no value.",
    NOTED: f"{NOTED}: see the note in the table.",
}


def rows_at_nodes(tree: Tree, rows: Iterable[Row], *, as_splits: bool = True) -> dict[int, Row]:
    """Return the row of the branch above each inner node that has one."""
    taxa = TaxonSet(tree.taxa)
    by_group = {taxa.group(row.members): row for row in rows}
    inner = enumerate(taxa.groups_below(tree)[len(taxa) : -1], start=len(taxa))
    found = {
        node: by_group.get(group) or (by_group.get(group ^ taxa.everyone) if as_splits else None)
        for node, group in inner
    }
    return {node: row for node, row in found.items() if row}


def percent(row: Row, measure: str, threshold: float) -> str:
    """Print a value in percent. Bounds round outward, and nothing rounds up to the threshold."""
    status = row[f"{measure}_status"]
    if status == "none":
        return NO_VALUE
    value = round(100 * row[measure], 9)
    if status == "upper" or (status == "estimate" and value <= 0.5):
        return f"<{max(math.ceil(value), 1)}"
    if status == "lower" or value >= 99.5:
        return f">{min(math.floor(value), 99)}"
    if value < round(100 * threshold, 9) <= round(value):
        return f"{math.floor(10 * value) / 10:.1f}"
    return f"{value:.0f}"


def is_noted(row: Row, measures: Sequence[str]) -> bool:
    """Say whether to flag a row's note. Where every correction is a bound, that says enough."""
    statuses = {row[f"{measure}_status"] for measure in measures if measure != "bp"}
    return bool(row.remarks and statuses & {"estimate", "none"})


def node_label(row: Row, measures: Sequence[str], threshold: float) -> str:
    """Return a clade's values."""
    values = "/".join(percent(row, measure, threshold) for measure in measures)
    return values + NOTED * is_noted(row, measures)


def explanation(measures: list[str], labels: Collection[str]) -> list[str]:
    """Return the sentences that name each number, and each sign that occurs."""
    if not labels:
        return []
    used = set("".join(labels))
    return [
        f"Numbers: {'/'.join(map(heading, measures))} in percent, for the branch to their left.",
        meanings(measures),
        *dict.fromkeys(sentence for sign, sentence in SIGNS.items() if sign in used),
    ]
