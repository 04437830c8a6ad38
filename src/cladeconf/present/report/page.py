"""Puts report.html together."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

from markupsafe import Markup

from cladeconf.errors import name_some
from cladeconf.present.figures.catalogue import FIGURES
from cladeconf.present.report.details import Details
from cladeconf.present.report.drawings import Drawings
from cladeconf.present.report.methods import methods_paragraph, papers_cited
from cladeconf.present.report.tables import sheet_of
from cladeconf.present.report.templating import asset, render
from cladeconf.present.tables import MAX_REPORT_ROWS
from cladeconf.present.values import meanings
from cladeconf.present.views.base import View
from cladeconf.results.base import Result
from cladeconf.results.support import TreeResult

SCRIPTS = ("elements", "scaling", "drawing", "explorer", "tables", "search", "saving", "report")
SIGNS = "< and > mark a bound, and - a value that is withheld."
MOST_LISTED = 20


def format_page(view: View[Any], figures: Mapping[str, str]) -> str:
    """Return the page, given its figures as SVG."""
    result, warning = view.result, view.warning()
    sheets = [sheet_of(table, MAX_REPORT_ROWS) for table in view.report_tables()]
    details = Details(result, [line.row for sheet in sheets for line in sheet.lines])
    drawings = Drawings(result, details.place_of)
    data = {
        "taxa": drawings.taxa,
        "cards": drawings.cards,
        "trees": drawings.trees,
        "rows": details.of_rows(drawings.numbers),
    }
    script = Markup("\n").join(asset(f"{name}.js") for name in SCRIPTS)
    files = name_some(PurePath(file).name for file in result.input.get("files") or ())
    methods = methods_paragraph(result)
    return render(
        "report.html",
        view=view,
        title=f"{view.title}: {files}" if files else view.title,
        warning=warning,
        listing=view.listing(),
        n_cards=len(drawings.cards),
        of_cards=drawings.of_cards,
        tree_names=[tree["name"] for tree in drawings.trees],
        sheets=sheets,
        place_of=details.place_of,
        guide=_guide(result),
        figures=[(name, FIGURES[name].title, *_inline(svg)) for name, svg in figures.items()],
        notes=[note for note in result.notes if note != warning],
        methods=methods,
        papers=papers_cited(methods),
        settings=_settings(result),
        data=Markup(
            json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        ),
        style=asset("report.css"),
        script=script,
        digest=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def _guide(result: Result) -> str:
    shown = result.measures
    if isinstance(result, TreeResult) and not any(map(result.is_named, result.clades)):
        shown = result.measures_shown()
    return f"{SIGNS} {meanings(shown)}" if shown else ""


def _inline(svg: str) -> tuple[Markup, str]:
    """Return a figure as it stands in a page, and its width in points."""
    drawing = re.sub(r"<metadata>.*?</metadata>", "", svg[svg.index("<svg") :], count=1, flags=re.S)
    # The names of groups repeat from one figure to the next.
    return Markup(re.sub(r'<g id="[^"]*"', "<g", drawing)), re.findall(r'width="([\d.]+)', svg)[0]


def _settings(result: Result) -> Iterator[tuple[str, str]]:
    for name, value in {**result.settings, **result.input}.items():
        if isinstance(value, dict):
            value = [f"{key}: {item}" for key, item in value.items()]
        if value not in (None, []):
            yield name, name_some(value, MOST_LISTED) if isinstance(value, list) else str(value)
