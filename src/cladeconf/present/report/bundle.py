"""The files of a result that are drawn: its figures, and the report that holds them."""

from collections.abc import Sequence
from typing import Any

from cladeconf.present.figures import canvas
from cladeconf.present.figures.catalogue import figures_of
from cladeconf.present.figures.tree import DrawnTree
from cladeconf.present.files import FIGURE_FORMATS
from cladeconf.present.report.page import format_page
from cladeconf.present.views.base import View


def report_files(view: View[Any], formats: Sequence[str] = FIGURE_FORMATS) -> dict[str, bytes]:
    """Return report.html, and each figure in these formats."""
    files, drawings = {}, {}
    trees: Sequence[DrawnTree] = ()
    with canvas.default_style():
        for name, figure in figures_of(view.result):
            svg, full = canvas.export(figure, "svg"), name == "tree-full"
            # The full tree is longer than a PDF page or a picture can usefully be.
            for form in (form for form in formats if form == "svg" or not full):
                content = svg if form == "svg" else canvas.export(figure, form)
                files[f"figures/{name}.{form}"] = content
            drawings["tree" if full else name] = svg.decode()
            trees = getattr(figure, "trees", ()) or trees
        return files | {"report.html": format_page(view, drawings, trees).encode()}
