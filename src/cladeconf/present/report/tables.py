"""A result's tables as HTML."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from cladeconf.present import text
from cladeconf.present.names import group_name, shorten
from cladeconf.present.report.markup import Html, tag
from cladeconf.results.base import Result
from cladeconf.results.region import RegionResult
from cladeconf.results.rows import Row
from cladeconf.results.support import TreeResult
from cladeconf.results.topology import TopologyResult, deciding_measure

MAX_GENE_COLUMNS = 8


@dataclass(frozen=True)
class Field:
    """A column. One with a ``number`` sorts by it, and the others by their text."""

    heading: str
    shown: Callable[[Row], str]
    number: Callable[[Row], float | None] | None = None
    meaning: str | None = None


@dataclass(frozen=True)
class Table:
    """Rows in the order of display, each with its place among the hypotheses if it is one."""

    name: str
    title: str
    fields: list[Field]
    rows: Sequence[tuple[int | None, Row]]

    def html(self, most: int, *, interactive: bool) -> Html:
        """Return the first rows, and a line that counts the rest."""

        def control(content: str) -> str:
            return tag("button", content, type="button") if interactive else content

        head = (
            tag(
                "th", control(f.heading), scope="col", title=f.meaning, class_=f.number and "number"
            )
            for f in self.fields
        )
        body = []
        for place, row in self.rows[:most]:
            label, *others = self.fields
            name = label.shown(row) if place is None else control(label.shown(row))
            cells = [tag("td", name), *(_cell(field, row) for field in others)]
            strong = row.get("supported") if "members" in row else row.get("rejected") is False
            body.append(tag("tr", *cells, data_place=place, class_="strong" if strong else None))
        table = tag(
            "table", tag("thead", tag("tr", *head)), tag("tbody", *body), data_name=self.name
        )
        rest = len(self.rows) - most
        more = [tag("p", f"{rest:,} more rows are in the TSV file and to_frame().")] * (rest > 0)
        return tag("div", table, *more, class_="table")


def _cell(field: Field, row: Row) -> Html:
    if field.number is None:
        return tag("td", field.shown(row))
    number = field.number(row)
    value = "" if number is None else f"{number:.9g}"
    return tag("td", field.shown(row), class_="number", data_value=value)


def measures_of(result: Result) -> list[str]:
    """Return the measures that each hypothesis has."""
    return result.measures if isinstance(result, TreeResult) else list(result.settings["measures"])


def tables_of(result: Result) -> list[Table]:
    """Return the tables that have rows."""
    rows, values = list(enumerate(result.hypothesis_rows)), _measure_fields(measures_of(result))
    tables = []
    if isinstance(result, TopologyResult):
        tables = _test_tables(result, rows, values)
    elif isinstance(result, TreeResult):
        first = result.settings["measures"][0]
        rows.sort(key=lambda item: (not item[1].requested, item[1][first] or 0))
        label = Field(
            result.noun, lambda row: _members(row) + " [not in the tree]" * (not row.in_tree)
        )
        fields = [label, _numeric("size", lambda row: len(row.members), ","), *values, NOTE]
        tables = [Table("clades", f"{result.noun.capitalize()}s", fields, rows)]
    elif isinstance(result, RegionResult):
        held = Field("in the data", lambda row: "yes" if row.observed else "no")
        tables = [
            Table("hypotheses", "Hypotheses", [_name("hypothesis"), held, *values, NOTE], rows)
        ]
    return [table for table in tables if table.rows]


def _test_tables(
    result: TopologyResult, rows: list[tuple[int, Row]], values: list[Field]
) -> list[Table]:
    ranked = sorted(rows, key=lambda item: item[1].delta)
    trees = [(place, row) for place, row in ranked if place < len(result.trees)]
    clades = [(place, row) for place, row in ranked if place >= len(result.trees)]
    clades.sort(key=lambda item: len(item[1].trees) == len(result.trees))

    names = dict(zip(map(id, result.clades), result.clade_names(), strict=True))

    def verdict(row: Row) -> str:
        shared = len(row.get("trees", ())) == len(result.trees)
        return "in every tree" if shared else result.verdict(row)

    def lead(place: int, tree: Row) -> Field:
        return _numeric(f"over {shorten(tree.name, 30)}", lambda gene: gene.delta[place], "+.2f")

    common = [_numeric("ΔlnL", lambda row: row.delta, ".2f")]
    common += [Field("verdict", verdict)] * bool(deciding_measure(result.settings["measures"]))
    genes = [
        _name("gene"),
        _numeric("sites", lambda gene: gene.n_sites, ","),
        Field("its best tree", lambda gene: shorten(gene.best)),
        *(lead(*item) for item in trees[1 : MAX_GENE_COLUMNS + 1]),
    ]
    title = f"Genes, and the lead in lnL that each gives {text.tree_called(trees[0][1].name)}"
    tables = [
        Table("trees", "Trees", [_name("tree"), *common, *values, NOTE], trees),
        Table(
            "clades",
            "Clades",
            [Field("clade", lambda row: names[id(row)]), *common, *values, NOTE],
            clades,
        ),
        Table("genes", title, genes, [(None, gene) for gene in result.genes]),
    ]
    if result.settings.get("candidates") == "clades":
        tables[:2] = tables[1], replace(tables[0], title="The trees that the searches found")
    return tables


NOTE = Field("note", lambda row: "†" * bool(row.remarks))


def _name(heading: str) -> Field:
    return Field(heading, lambda row: f"{shorten(row.name)} {row.get('arrangement', '')}".rstrip())


def _members(row: Row) -> str:
    return group_name(row.members)


def _numeric(heading: str, number: Callable[[Row], float], form: str) -> Field:
    return Field(heading, lambda row: format(number(row), form), number)


def _measure_fields(measures: list[str]) -> list[Field]:
    def field(name: str) -> Field:
        return Field(
            text.heading(name),
            lambda row: text.format_p(row, name),
            lambda row: row[name],
            text.MEANINGS[name],
        )

    return list(map(field, measures))
