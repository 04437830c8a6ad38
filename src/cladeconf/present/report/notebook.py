"""A result as a notebook shows it: no script, no style sheet, and nothing drawn."""

from typing import Any

from cladeconf.present.report.tables import sheet_of
from cladeconf.present.report.templating import render
from cladeconf.present.views.base import View

MAX_ROWS = 20


def notebook_view(view: View[Any]) -> str:
    """Return the reading, the top of each table, and the notes."""
    sheets = [sheet_of(table, MAX_ROWS) for table in view.tables() if table.rows]
    return render("notebook.html", view=view, sheets=sheets)
