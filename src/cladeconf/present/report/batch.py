"""The summary of a batch, as a page and in a notebook. The genes' rows are too many for either."""

from collections.abc import Sequence
from importlib import resources

from cladeconf.present.files import FIGURE_FORMATS
from cladeconf.present.report import summary
from cladeconf.present.report.markup import Html, tag
from cladeconf.results.batch import BatchResult

TITLE = "Batch of genes"


def notebook_view(result: BatchResult) -> str:
    """Return the reading, the summary and the notes."""
    return str(tag("div", *_parts(result), class_="tex2jax_ignore mathjax_ignore"))


def report_files(result: BatchResult, formats: Sequence[str] = FIGURE_FORMATS) -> dict[str, bytes]:
    """Return report.html, and its figure in these formats."""
    from cladeconf.present.figures import canvas

    with canvas.default_style():
        figure = result.plot()
        svg = canvas.export(figure, "svg").decode()
        files = {f"figures/summary.{form}": canvas.export(figure, form) for form in formats}
    drawing = tag("figure", Html(svg[svg.index("<svg") :]), aria_label="Genes for each hypothesis")
    style = resources.files("cladeconf.present.report").joinpath("report.css").read_text("utf-8")
    page = (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f"{tag('title', TITLE)}{tag('style', Html(style))}</head>\n"
        f"{tag('body', tag('main', tag('h1', TITLE), *_parts(result), drawing))}</html>\n"
    )
    return files | {"report.html": page.encode()}


def _parts(result: BatchResult) -> list[Html]:
    def line(kind: str, label: str, *numbers: str) -> Html:
        return tag("tr", tag(kind, label), *(tag(kind, n, class_="number") for n in numbers))

    columns = result.summary_columns()
    head = line("th", *(column.heading for column in columns))
    body = (line("td", *cells) for cells in zip(*(c.cells for c in columns), strict=True))
    table = tag("div", tag("table", tag("thead", head), tag("tbody", *body)), class_="table")
    rest = len(result.summary) - len(columns[0].cells)
    notes = [f"{rest:,} more hypotheses are in summary.tsv."] * (rest > 0) + result.notes
    listed = [tag("ul", *(tag("li", note) for note in notes))] * bool(notes)
    return [summary.reading(result), summary.introduction(result), table, *listed]
