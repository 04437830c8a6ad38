"""A result as a notebook shows it: no script, no style sheet, and nothing drawn."""

from typing import Any

from cladeconf.present.report.markup import tag
from cladeconf.present.report.tables import table_html
from cladeconf.present.values import sentence
from cladeconf.present.views.base import View
from cladeconf.results.rows import Hypothesis

MAX_ROWS = 20


def notebook_view(view: View[Any]) -> str:
    """Return the reading, the top of each table, and the notes."""
    parts = [tag("p", tag("b", " ".join(view.reading()))), tag("p", " ".join(view.introduction()))]
    notes = list(view.result.notes)
    for table in (table for table in view.tables() if table.rows):
        parts += [tag("h4", table.title), table_html(table, MAX_ROWS)]
        rows = (row for row in table.rows[:MAX_ROWS] if isinstance(row, Hypothesis))
        notes += [f"† {sentence(remark)}" for row in rows for remark in row.remarks]
    if notes:
        parts.append(tag("ul", *(tag("li", note) for note in dict.fromkeys(notes))))
    # The classes keep MathJax from reading a name with dollar signs as a formula.
    return str(tag("div", *parts, class_="tex2jax_ignore mathjax_ignore"))
