"""The body that TREE-PUZZLE's and CONSEL's layouts share: two counts, then a row for each tree."""

import re
from collections.abc import Iterator

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.errors import InputError
from cladeconf.formats.sitelh.lines import (
    CUT_SHORT,
    check_size,
    expect_end,
    parse_numbers,
    with_whole_last_number,
)
from cladeconf.formats.tables.delimited import Line, Rows, is_number

HEADER = re.compile(r"\s*(\d{1,18})\s+(\d{1,18})\s*$", re.ASCII)


def read_rows(lines: Iterator[Line], *, named: bool) -> tuple[Floats, list[str]]:
    """Return the values, and the word that starts each row if rows are ``named``."""
    lines = (line for line in with_whole_last_number(lines) if line.text.lstrip()[0] != "#")
    header = next(lines, Line(1, ""))
    counts = HEADER.match(header.text)
    n_trees, n_sites = map(int, counts.groups()) if counts else (0, 0)
    if not n_trees or not n_sites:
        raise header.error("the numbers of trees and of sites, both above 0, belong here.")
    check_size(header, n_trees, n_sites)
    rows, names = Rows(), []
    for tree in range(1, n_trees + 1):
        line = next(lines, None)
        if line is None:
            raise InputError(
                f"the header announces {n_trees} trees, but there are {tree - 1}. {CUT_SHORT}"
            )
        if named:
            name, *rest = line.text.split(None, 1)
            if is_number(name) and not name.isdigit():
                raise line.error(
                    f"the name of tree {tree} belongs here, not {name}. Add it, or correct the "
                    f"header if rows have more than {n_sites} sites."
                )
            names.append(name)
            line = Line(line.number, "".join(rest))
        row = _read_row(line, lines, n_sites, named)
        if len(row) != n_sites:
            remedy = CUT_SHORT if len(row) < n_sites else "Correct the header or the row."
            raise line.error(
                f"tree {tree} has {len(row)} values, but the header announces {n_sites} sites. "
                + remedy
            )
        rows.append(row)
    expect_end(lines, n_trees)
    return rows.matrix(n_sites), names


def _read_row(first: Line, lines: Iterator[Line], n_sites: int, named: bool) -> Floats:
    """Read a row that may be wrapped. A row that is wrong comes back with the wrong length."""
    start = parse_numbers([first]) if first.text else np.empty(0)
    count, wrapped = len(start), []
    while count < n_sites and (line := next(lines, None)):
        words = line.text.split()
        if (count and len(words) >= n_sites) or (named and not is_number(words[0])):
            break  # The next tree's row.
        wrapped.append(line)
        count += len(words)
    return np.concatenate([start, parse_numbers(wrapped)]) if wrapped else start
