"""PAML's lnf file: for each tree, the count and log-likelihood of every site pattern."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.errors import InputError
from cladeconf.formats.sitelh.lines import CUT_SHORT, check_size, expect_end, parse_number
from cladeconf.formats.tables.delimited import Line, Rows, is_number, numbered_from_one
from cladeconf.formats.text import excerpt

HEADER = re.compile(r"\s*\d{1,9}\s+\d{1,9}\s+\d{1,9}\s*$", re.ASCII)


@dataclass(frozen=True, eq=False)
class PatternLikelihoods(SiteLikelihoods):
    """Site likelihoods with each pattern's count and states, by which files can be matched."""

    patterns: tuple[tuple[float, str], ...] = ()


def read(lines: Iterator[Line]) -> SiteLikelihoods:
    header = next(lines)
    n_trees, n_sites, n_patterns = map(int, header.text.split())
    if not n_trees or not n_patterns:
        raise header.error("PAML announces no trees or no patterns. Run it with a tree file.")
    check_size(header, n_trees, n_sites)
    rows = Rows()
    for tree in range(1, n_trees + 1):
        block = list(islice(lines, n_patterns + 1))
        if block and not block[0].text.strip().isdigit():
            raise block[0].error(
                f"the number of tree {tree} belongs here. Give the lnf file as PAML wrote it."
            )
        parsed = [_parse_pattern(line, index) for index, line in enumerate(block[1:], 1)]
        if len(parsed) < n_patterns:
            raise InputError(
                f"tree {tree} of {n_trees} has {len(parsed)} of {n_patterns} patterns. {CUT_SHORT}"
            )
        counts, values = np.array(parsed).T
        if tree == 1:
            first_counts = counts
            patterns = tuple(zip(counts.tolist(), map(_states, block[1:]), strict=True))
        if counts.sum() != n_sites or not np.array_equal(counts, first_counts):
            raise block[0].error(
                f"the pattern counts of tree {tree} must match tree 1's and sum to the header's "
                f"{n_sites} sites; they sum to {counts.sum():.0f}. Run PAML again."
            )
        rows.append(values)
    expect_end(lines, n_trees)
    values = np.repeat(rows.matrix(n_patterns), first_counts.astype(int), axis=1)
    return PatternLikelihoods(values, numbered_from_one(n_trees), "PAML", False, patterns)


def _parse_pattern(line: Line, index: int) -> tuple[float, float]:
    """Return the count and log-likelihood, which both column layouts put second and third."""
    words = line.text.split(None, 3)
    if len(words) == 4 and words[0] == str(index):
        count = parse_number(words[1], line)
        if count >= 0 and count.is_integer():
            return count, parse_number(words[2], line)
    raise line.error(
        f"{excerpt(line.text)} is not pattern {index} with its count and values. {CUT_SHORT}"
    )


def _states(line: Line) -> str:
    *words, last = line.text.upper().split()
    return "".join(word for word in words if not is_number(word)) + last
