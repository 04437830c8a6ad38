"""The one description of a table, from which the terminal and the report both print it."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from cladeconf.measures import MEASURES, Kind
from cladeconf.present.values import format_p, format_se
from cladeconf.results.rows import Hypothesis, Row

MAX_TERMINAL_ROWS, MAX_REPORT_ROWS = 50, 10_000
FEW_MEASURES = 2
IN_REPORT = "the report and the JSON"


@dataclass(frozen=True)
class Column:
    """How to print one thing of each row.

    Attributes
    ----------
    number
        What the report sorts by. A column without it is text, and is aligned to the left.
    within
        Gives a ``cell`` for less room, where the terminal needs one.
    report_heading
        The form for the report, whose rows can be sorted.
    is_main
        Whether the terminal has room for it.
    measure
        The one whose value or error it has.
    """

    heading: str
    cell: Callable[[Any], str]
    number: Callable[[Any], float | None] | None = None
    within: Callable[[int], Callable[[Any], str]] | None = None
    report_heading: str | None = None
    meaning: str | None = None
    is_main: bool = True
    measure: str | None = None


@dataclass(frozen=True)
class Table:
    """Rows in the order of display. The first column names them.

    Attributes
    ----------
    n_main
        How many rows the terminal would print if it had the room, if not all.
    n_printed
        The most that it does print. The ``rest`` is where the others are.
    before, after
        Lines that it prints around the table.
    has_arrangements
        Whether the names of the rows end in trees of groups, of which no part may be dropped.
    n_in_all
        How many rows there are, if these are only the first.
    """

    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    n_main: int | None = None
    n_printed: int = MAX_TERMINAL_ROWS
    rest: str = "--format tsv or json"
    before: str = ""
    after: str = ""
    has_arrangements: bool = False
    n_in_all: int = 0


def note_marks(rows: Iterable[Row], numbers: dict[str, int]) -> list[str]:
    """Return the numbers of each row's remarks. A remark that is new to ``numbers`` joins them."""
    return [
        ",".join(str(numbers.setdefault(remark, len(numbers) + 1)) for remark in row.remarks)
        if isinstance(row, Hypothesis)
        else ""
        for row in rows
    ]


def numeric(
    heading: str, number: Callable[[Any], float], form: str, is_main: bool = True
) -> Column:
    """Return a column of numbers in a format."""
    return Column(heading, lambda row: format(number(row), form), number, is_main=is_main)


def measure_columns(
    names: Sequence[str],
    main: Container[str] | None = None,
    with_se: Container[str] = ("au", "ash"),
) -> list[Column]:
    """Return a column for each measure, and the standard errors of some, or of a lone one."""

    def columns(name: str) -> list[Column]:
        measure, is_main = MEASURES[name], main is None or name in main
        value = Column(
            measure.heading,
            lambda row: format_p(row.value(name)),
            lambda row: row[name],
            meaning=measure.meaning,
            is_main=is_main,
            measure=name,
        )
        if measure.kind is Kind.CONCORDANCE:
            return [value, *_with_concordance(name[0], is_main=len(names) <= FEW_MEASURES)]
        if name not in with_se and len(names) > 1:
            return [value]
        error = Column(
            "se",
            lambda row: format_se(row.value(name)),
            lambda row: row.value(name).se,
            report_heading=f"{measure.heading} se",
            meaning=f"Monte Carlo error of {measure.heading}",
            is_main=main is None,
            measure=name,
        )
        return [value, error]

    return [column for name in names for column in columns(name)]


def _with_concordance(unit: str, *, is_main: bool) -> list[Column]:
    """Return the two discordant shares and the number of decisive genes (g) or sites (s)."""

    def column(name: str, form: str, meaning: str, is_main: bool) -> Column:
        field = unit + name.lower()
        return Column(
            unit + name,
            lambda row: "-" if row[field] is None else format(row[field], form),
            lambda row: row[field],
            meaning=meaning,
            is_main=is_main,
            measure=f"{unit}cf",
        )

    noun = {"g": "genes", "s": "sites"}[unit]
    return [
        column("DF1", ".3f", f"share of the decisive {noun} for one alternative", is_main),
        column("DF2", ".3f", f"share of the decisive {noun} for the other alternative", is_main),
        column("N", ",.0f", f"number of decisive {noun}", is_main or unit == "g"),
    ]
