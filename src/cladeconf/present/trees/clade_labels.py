"""The numbers at a tree's nodes, and the sentences that explain them."""

import math
from collections.abc import Collection, Iterable, Sequence

from cladeconf.measures import Value, heading
from cladeconf.present.names import shorten
from cladeconf.present.values import meanings
from cladeconf.results.rows import Hypothesis

NO_VALUE, NOTED = "\N{EN DASH}", "†"
SIGNS = {
    "<": "< and > mark bounds.",
    ">": "< and > mark bounds.",
    NO_VALUE: f"{NO_VALUE}: no value.",
}
MOST_NOTES, LONGEST_NOTE = 6, 200


def percent(measured: Value, threshold: float) -> str:
    """Print a value in percent. Bounds round outward, and nothing rounds up to the threshold."""
    if measured.p is None:
        return NO_VALUE
    value, status = round(100 * measured.p, 9), measured.status
    if measured.se is None and value in (0, 100):  # An exact share.
        return f"{value:.0f}"
    if status == "upper" or (status == "estimate" and value <= 0.5):
        return f"<{max(math.ceil(value), 1)}"
    if status == "lower" or value >= 99.5:
        return f">{min(math.floor(value), 99)}"
    if value < round(100 * threshold, 9) <= round(value):
        return f"{math.floor(10 * value) / 10:.1f}"
    return f"{value:.0f}"


def is_noted(row: Hypothesis, measures: Sequence[str]) -> bool:
    """Say whether to flag a row's note. Where every correction is a bound, that says enough."""
    statuses = {row[f"{measure}_status"] for measure in measures if measure != "bp"}
    return bool(row.remarks and statuses & {"estimate", "none"})


def node_label(row: Hypothesis, measures: Sequence[str], threshold: float) -> str:
    """Return a clade's values."""
    values = "/".join(percent(row.value(measure), threshold) for measure in measures)
    return values + NOTED if is_noted(row, measures) else values


def numbers_are(measures: list[str]) -> str:
    """Return the sentence that says what the numbers at a node are."""
    return f"Numbers: {'/'.join(map(heading, measures))} in percent, for the branch to their left."


def explanation(measures: list[str], labels: Collection[str]) -> list[str]:
    """Return the sentences that name each number, and each sign that occurs."""
    if not labels:
        return []
    used = set("".join(labels))
    return [
        numbers_are(measures),
        meanings(measures),
        *dict.fromkeys(sentence for sign, sentence in SIGNS.items() if sign in used),
    ]


def notes_spelled_out(rows: Iterable[Hypothesis], measures: Sequence[str]) -> list[str]:
    """Return the sentence that says what the mark of a note stands for: one case of each kind."""
    kinds: dict[str, str] = {}
    for row in (row for row in rows if is_noted(row, measures)):
        for kind, remark in zip(row.caveats or row.remarks, row.remarks, strict=False):
            kinds.setdefault(kind, shorten(remark, LONGEST_NOTE))
    remarks = list(dict.fromkeys(kinds.values()))[:MOST_NOTES]
    opening = f"{NOTED} marks a caveat, such as"
    return [f"{opening}: {'; or '.join(remarks)}."] if remarks else []
