"""Which axis of a plain matrix holds the trees."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.errors import InputError, name_some
from cladeconf.formats.sitelh.lines import ROUNDING_NOISE
from cladeconf.formats.tables.delimited import SUMMARY, numbered_from_one

_SITE = r"sites?|pos|positions?"
_TREE = r"trees?|topology|topologies|hypothesis"
_SITE_TITLE = re.compile(rf"\W*({_SITE})(?![a-z])", re.IGNORECASE)
_TREE_TITLE = re.compile(rf"\W*({_TREE})(?![a-z])", re.IGNORECASE)
_SITE_LABEL = re.compile(rf"({_SITE})[\W_]*\d+", re.IGNORECASE)
_TREE_LABEL = re.compile(rf"({_TREE}|tr|t)[\W_]*\d+", re.IGNORECASE)
_AUTOMATIC_LABEL = re.compile(r"(v|x|col|column|row)?[\W_]*\d+", re.IGNORECASE)
_GENE_TITLE = re.compile(r"gene|locus|part(ition)?", re.IGNORECASE)
_FEW = 10


class Axis(NamedTuple):
    """The labels along one side of a matrix, and the word that heads them."""

    labels: Sequence[str] = ()
    title: str = ""

    def says_sites(self) -> bool:
        return bool(_SITE_TITLE.match(self.title)) or self._all(_SITE_LABEL)

    def says_trees(self) -> bool:
        return bool(_TREE_TITLE.match(self.title)) or self._all(_TREE_LABEL)

    def has_own_names(self) -> bool:
        distinct = len(set(self.labels)) == len(self.labels) > 0
        return distinct and not self._all(_AUTOMATIC_LABEL)

    def _all(self, pattern: re.Pattern[str]) -> bool:
        return bool(self.labels) and all(map(pattern.fullmatch, self.labels))


def orient(
    values: Floats, row_labels: Sequence[Axis], header: Sequence[str], source: str
) -> SiteLikelihoods:
    """Set aside the columns that number the rows, and turn the matrix so that rows are trees."""
    values, row_labels, header = _without_numbering(values, list(row_labels), list(header))
    columns = Axis(header)
    for axis in (*row_labels, columns):
        if summary := next(filter(SUMMARY.fullmatch, axis.labels), None):
            raise InputError(f"{summary!r} is a summary, not a tree or a site. Remove it.")
    if _rows_are_trees(values, row_labels, columns):
        best = max(row_labels, key=lambda a: (a.says_trees(), a.has_own_names()), default=Axis())
        names = best.labels
    else:
        values, names = values.T, header
    if unusable := [repr(name) for name, count in Counter(names).items() if count > 1 or not name]:
        raise InputError(
            f"the tree names {name_some(unusable)} are repeated or empty. Give each tree one "
            "row or one column, with its own name."
        )
    return SiteLikelihoods(values, tuple(names) or numbered_from_one(len(values)), source)


def _without_numbering(
    values: Floats, row_labels: list[Axis], header: list[str]
) -> tuple[Floats, list[Axis], list[str]]:
    """Move the columns at either edge that number the rows to the labels."""
    for edge, others in ((0, slice(1, None)), (-1, slice(None, -1))):
        while values.shape[1] > 1 and _whole_numbers(column := values[:, edge]):
            numbering = Axis([f"{n:.0f}" for n in column.tolist()], header[edge] if header else "")
            steps = np.diff(column)
            any_order = numbering.title.lower() == "tree" or _GENE_TITLE.fullmatch(numbering.title)
            evident = numbering.says_sites() or (len(column) >= _FEW and np.all(steps == 1))
            if not (evident or _only_numbering_is_positive(values)):
                break  # Values in memory may be positive, and whole.
            if not (any_order or np.all(steps > 0)):
                raise InputError(
                    f"the column {numbering.title or name_some(numbering.labels)!r} holds "
                    "neither log-likelihoods nor rising site numbers. Give each site one "
                    "row, in order, and each tree one column, with no counts or weights."
                )
            row_labels.append(numbering)
            values, header = values[:, others], header[others]
    return values, row_labels, header


def _whole_numbers(values: Floats) -> bool:
    return bool(values.min() >= 0 and values.max() > 0 and np.all(values == np.floor(values)))


def _only_numbering_is_positive(values: Floats) -> bool:
    return bool(values.min() < 0) and _whole_numbers(values[:, values.max(axis=0) > ROUNDING_NOISE])


def _rows_are_trees(values: Floats, row_labels: list[Axis], columns: Axis) -> bool:
    by_rows = columns.says_sites() or any(axis.says_trees() for axis in row_labels)
    by_columns = columns.says_trees() or any(axis.says_sites() for axis in row_labels)
    if not by_rows and not by_columns:
        # Trees are fewer than sites, and likelier to have names. Neither sign overrules the other.
        n_rows, n_columns = values.shape
        named_rows = any(axis.has_own_names() for axis in row_labels)
        by_rows = n_rows < n_columns or named_rows > columns.has_own_names()
        by_columns = n_rows > n_columns or named_rows < columns.has_own_names()
    if by_rows == by_columns:
        raise InputError(
            f"it is unclear whether the trees are the {values.shape[0]} rows or the "
            f"{values.shape[1]} columns. Give each tree one row or one column, and name them "
            "tree1, tree2, ... or head a column of labels 'site' or 'tree'. In Python, a mapping "
            "from names to values also does."
        )
    return by_rows
