"""The files of a result that are drawn: its figures, and the report that holds them."""

from collections.abc import Sequence
from typing import Any

from cladeconf.present.figures import canvas
from cladeconf.present.figures.catalogue import figures_of
from cladeconf.present.files import FIGURE_FORMATS
from cladeconf.present.report.page import format_page
from cladeconf.present.views.base import View

# The page draws its own trees, which can be explored.
DRAWN_BY_THE_PAGE = ("tree", "tree-full", "best-trees")


def report_files(view: View[Any], formats: Sequence[str] = FIGURE_FORMATS) -> dict[str, bytes]:
    """Return report.html, and each figure in these formats."""
    files, in_page = {}, {}
    with canvas.default_style():
        for name, figure in figures_of(view.result):
            if name in DRAWN_BY_THE_PAGE and not formats:
                continue
            svg = canvas.export(figure, "svg")
            # The full tree is longer than a PDF page or a picture can usefully be.
            for form in (form for form in formats if form == "svg" or name != "tree-full"):
                content = svg if form == "svg" else canvas.export(figure, form)
                files[f"figures/{name}.{form}"] = content
            if name not in DRAWN_BY_THE_PAGE:
                in_page[name] = svg.decode()
    return files | {"report.html": format_page(view, in_page).encode()}
