"""Tables as HTML."""

from collections.abc import Mapping

from cladeconf.present.report.markup import Html, tag
from cladeconf.present.tables import Column, Table
from cladeconf.results.rows import GroupRow, Hypothesis, Row

NOTE = Column("note", lambda row: "†" if row.remarks else "")


def table_html(table: Table, most: int, places: Mapping[int, int] | None = None) -> Html:
    """Return the first rows, and a line that counts the rest.

    With the ``places`` of the hypotheses, by their ids, it can be sorted and its rows opened.
    """

    def control(content: str) -> str:
        return content if places is None else tag("button", content, type="button")

    # The columns of words come first, so that a verdict is in view on a narrow screen.
    label, *columns = sorted(table.columns, key=lambda column: column.number is not None)
    if isinstance(table.rows[0], Hypothesis):
        columns.append(NOTE)
    head = (
        tag(
            "th",
            control(c.report_heading or c.heading),
            scope="col",
            title=c.meaning,
            class_=c.number and "number",
        )
        for c in (label, *columns)
    )
    body = []
    for row in table.rows[:most]:
        name, place = (label.brief or label.cell)(row), (places or {}).get(id(row))
        cells = [tag("td", name if place is None else control(name))]
        cells += [_cell(column, row) for column in columns]
        strong = row.supported if isinstance(row, GroupRow) else row.get("rejected") is False
        body.append(tag("tr", *cells, data_place=place, class_="strong" if strong else None))
    parts = [
        tag("table", tag("thead", tag("tr", *head)), tag("tbody", *body), data_name=table.name)
    ]
    if (rest := len(table.rows) - most) > 0:
        parts.append(tag("p", f"{rest:,} more rows are in the TSV file and to_frame()."))
    return tag("div", *parts, class_="table")


def _cell(column: Column, row: Row) -> Html:
    if column.number is None:
        return tag("td", column.cell(row))
    number = column.number(row)
    value = "" if number is None else f"{number:.9g}"
    return tag("td", column.cell(row), class_="number", data_value=value)
