"""A result as a notebook shows it: no script, no style sheet, and nothing drawn."""

from cladeconf.present.report import summary
from cladeconf.present.report.markup import tag
from cladeconf.present.report.tables import tables_of
from cladeconf.results.base import Result

MAX_ROWS = 20


def notebook_view(result: Result) -> str:
    """Return the reading, the top of each table, and the notes."""
    parts = [tag("b", summary.reading(result)), summary.introduction(result)]
    remarks: dict[str, None] = {}
    for table in tables_of(result):
        parts += [tag("h4", table.title), table.html(MAX_ROWS, interactive=False)]
        remarks |= dict.fromkeys(r for _, row in table.rows[:MAX_ROWS] for r in row.remarks)
    notes = [*result.notes, *(f"† {summary.sentence(remark)}" for remark in remarks)]
    parts += [tag("ul", *(tag("li", note) for note in notes))] * bool(notes)
    # The classes keep MathJax from reading a name with dollar signs as a formula.
    return str(tag("div", *parts, class_="tex2jax_ignore mathjax_ignore"))
