"""Rows as tab-separated text."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any


def tsv_lines(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Yield the lines of a table with every field that any row has."""
    fields = list(dict.fromkeys(field for row in rows for field in row))
    cells: Iterator[list[Any]] = (list(map(row.get, fields)) for row in rows)
    for values in chain([fields], cells):
        line = io.StringIO()
        csv.writer(line, delimiter="\t", lineterminator="\n").writerow(map(_cell, values))
        yield line.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = ",".join(map(str, value))
    # A spreadsheet would run such a name as a formula.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
