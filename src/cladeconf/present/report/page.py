"""Puts report.html together."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from pathlib import PurePath
from typing import Any

from cladeconf.errors import name_some
from cladeconf.present.figures.catalogue import FIGURES
from cladeconf.present.figures.key import meanings
from cladeconf.present.figures.tree import DrawnTree
from cladeconf.present.report.details import row_details
from cladeconf.present.report.markup import Html, tag
from cladeconf.present.report.methods import methods_paragraph, papers_cited
from cladeconf.present.report.tables import table_html
from cladeconf.present.tables import Table
from cladeconf.present.views.base import View
from cladeconf.results.base import Result
from cladeconf.results.support import TreeResult
from cladeconf.results.topology import TopologyResult

MAX_ROWS = 2000
HOW_TO_READ = (
    "Click a heading to sort, and a row for its diagnostics. < and > mark a bound, - a value that "
    "is withheld, and † a note."
)


def format_page(view: View[Any], drawings: Mapping[str, str], trees: Sequence[DrawnTree]) -> str:
    """Return the page, given figures as SVG and the trees on which clades are highlighted."""
    result, tables = view.result, [table for table in view.tables() if table.rows]
    if isinstance(result, TopologyResult) and result.trees_are_searched:
        tables.sort(key=lambda table: table.name not in ("clades", "constraints"))
    places = {id(row): place for place, row in enumerate(result.hypothesis_rows)}
    shown = {places.get(id(row)) for table in tables for row in table.rows[:MAX_ROWS]}
    details = {
        place: row_details(result, place, row, trees)
        for place, row in enumerate(result.hypothesis_rows)
        if place in shown
    }
    data = json.dumps(details, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    script = _asset("scaling.js") + _asset("report.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    files = name_some(PurePath(file).name for file in result.input.get("files") or ())
    title = f"{view.title}: {files}" if files else view.title
    body = tag(
        "body",
        tag(
            "main",
            tag("h1", title),
            tag("p", " ".join(view.reading()), class_="reading"),
            tag("p", " ".join(view.introduction()), class_="quiet"),
            *_figures_and_tables(result, dict(drawings), tables, places),
            *_closing(result),
        ),
        tag("script", Html(data), type="application/json", id="details"),
        tag("script", Html(script)),
    )
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; img-src data:; '
        f"style-src 'unsafe-inline'; script-src 'sha256-{digest}'\">\n"
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<link rel="icon" href="data:,">\n{tag("title", title)}\n'
        f"{tag('style', Html(_asset('report.css')))}</head>\n{body}</html>\n"
    )


def _asset(name: str) -> str:
    return resources.files("cladeconf.present.report").joinpath(name).read_text(encoding="utf-8")


def _figure(name: str, svg: str) -> Html:
    drawing = re.sub(r"<metadata>.*?</metadata>", "", svg[svg.index("<svg") :], count=1, flags=re.S)
    # The names of groups repeat from one figure to the next.
    drawing = re.sub(r'<g id="[^"]*"', "<g", drawing)
    highlighted = "trees" if name in ("tree", "best-trees") else None
    return tag("figure", Html(drawing), id=name, aria_label=FIGURES[name].title, class_=highlighted)


def _figures_and_tables(
    result: Result, drawings: dict[str, str], tables: list[Table], places: Mapping[int, int]
) -> Iterator[Html]:
    shown = result.measures
    if isinstance(result, TreeResult) and not any(map(result.is_named, result.clades)):
        shown = result.measures_shown()
    for table in tables:
        names = [name for name in drawings if table.name in FIGURES[name].tables]
        figures = [_figure(name, drawings.pop(name)) for name in names]
        guide = f"{HOW_TO_READ} {meanings(shown)}" if places and table is tables[0] else ""
        if table.name == "clades" and figures:
            guide = f"The row that you choose is highlighted in the figure. {guide}"
        both = tag(
            "div",
            *figures,
            table_html(table, MAX_ROWS, places),
            class_="beside" if names == ["tree"] else "stacked",
        )
        yield tag("section", tag("h2", table.title), both, tag("p", guide, class_="quiet"))
    for name, svg in drawings.items():
        yield tag("section", tag("h2", FIGURES[name].title), _figure(name, svg))


def _closing(result: Result) -> Iterator[Html]:
    if result.notes:
        yield tag("section", tag("h2", "Notes"), tag("ul", *(tag("li", n) for n in result.notes)))
    paragraph = methods_paragraph(result)
    settings = (
        tag(kind, content)
        for name, value in {**result.settings, **result.input}.items()
        for kind, content in (
            ("dt", name),
            ("dd", name_some(value, 20) if isinstance(value, list) else str(value)),
        )
        if value not in (None, [])
    )
    yield tag(
        "section",
        tag("h2", "Methods"),
        tag("p", paragraph, id="methods"),
        tag("ul", *(tag("li", paper) for paper in papers_cited(paragraph)), class_="papers"),
        tag("details", tag("summary", "All settings, and the input"), tag("dl", *settings)),
    )
