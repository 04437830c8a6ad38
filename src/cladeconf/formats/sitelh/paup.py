"""PAUP*'s score file: minus lnL by site, with each tree's total before or after its sites."""

import re
from array import array
from collections.abc import Iterator

import numpy as np

from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.errors import InputError
from cladeconf.formats.sitelh.lines import CUT_SHORT, parse_number
from cladeconf.formats.tables.delimited import Line
from cladeconf.formats.text import excerpt

HEADER = re.compile(r"\W*Tree\W+-lnL\b", re.IGNORECASE)

_SITE_COLUMNS = re.compile(r"\WSite\W+-lnL\W*$", re.IGNORECASE)
_SITE_ROW = re.compile(r"(?: *\t\s*| +)(\d{1,18})\s+(\S+)\s*$", re.ASCII)


def read(lines: Iterator[Line]) -> SiteLikelihoods:
    header = next(lines)
    as_tabs = str.maketrans(
        ",;", "\t\t" if "," in header.text else ".\t", '"'
    )  # From spreadsheets.
    lines = (Line(number, text.translate(as_tabs)) for number, text in lines)
    if not _SITE_COLUMNS.search(header.text):
        raise header.error(
            "this PAUP* header does not end in Site and -lnL. Run lscores with sitelikes=yes."
        )
    site_numbers, scores, decimals = array("q"), array("d"), 0
    totals: list[tuple[str, float, Line]] = []
    for line in lines:
        if site := _SITE_ROW.match(line.text):
            site_numbers.append(int(site[1]))
            scores.append(parse_number(site[2], line))
            decimals = max(decimals, len(site[2].partition(".")[2]))
        elif not HEADER.match(line.text):
            name, *rest = line.text.split()
            if not rest or not name.isdigit():
                raise line.error(f"{excerpt(line.text)} is not a tree or a site. {CUT_SHORT}")
            totals.append((name, parse_number(rest[0], line), line))

    trees = np.split(np.asarray(site_numbers), np.flatnonzero(np.diff(site_numbers) <= 0) + 1)
    if not scores or len(trees) != len(totals):
        raise InputError(
            f"it has {len(totals)} totals but {len(trees) if scores else 0} lists of sites, "
            f"which PAUP* indents. {CUT_SHORT}"
        )
    for sites, (name, _, line) in zip(trees, totals, strict=True):
        if not np.array_equal(sites, trees[0]):
            raise line.error(
                f"the {len(sites)} sites of tree {name} are not the {len(trees[0])} of the "
                f"first tree. {CUT_SHORT}"
            )
    values = -np.asarray(scores).reshape(len(trees), -1)
    rounding = (values.shape[1] + 1) * 0.5 * 10.0**-decimals
    for summed, (name, total, line) in zip(-values.sum(axis=1), totals, strict=True):
        if abs(summed - total) > rounding + 1e-6 * abs(total):
            raise line.error(
                f"the sites of tree {name} sum to {summed:.4f}, but its total is {total:.4f}. "
                "The file is cut short or the sites are weighted: score the trees again, "
                "without weights."
            )
    return SiteLikelihoods(values, tuple(name for name, _, _ in totals), "PAUP*")
