"""Reorders and renames an input, and compares results subject by subject."""

import math

import numpy as np
import pytest

from benchmarks.simulate import newick
from tests.truth.world import TAXA, side

SEEDS = (1, 2)
# Of a thousand comparisons, one exceeds five standard errors in under one run of a thousand.
ERRORS = 5
# What the manual allows between two optimisations of one tree, which it then calls tied.
FITTED = 0.1


class Shuffle:
    """A random order for everything. The names are dealt out anew, so a stale one is wrong."""

    def __init__(self, seed, names=TAXA):
        self.rng = np.random.default_rng(seed)
        self.new = dict(zip(names, self.order(names), strict=True))
        self.old = {new: old for old, new in self.new.items()}

    def order(self, items):
        items = list(items)
        return [items[place] for place in self.rng.permutation(len(items))]

    def mapping(self, mapping):
        return dict(self.order(mapping.items()))

    def names(self, members):
        return [self.new[name] for name in self.order(sorted(members))]

    def alignment(self, sequences):
        sites = self.order(range(len(sequences[TAXA[0]])))
        rows = self.order(sequences.items())
        return {self.new[name]: "".join(row[site] for site in sites) for name, row in rows}

    def tree(self, tree):
        def turned(node):
            if isinstance(node, str):
                return self.new[node]
            return [(turned(child), length) for child, length in self.order(node)]

        return f"{newick(turned(tree))};"

    def restored(self, members):
        return frozenset(self.old[name] for name in members)

    def clades(self, rows):
        """Return rows by their splits, under the original names."""
        return {side(self.restored(row.members)): row for row in rows}


class Unshuffled(Shuffle):
    """The input as it was made."""

    def __init__(self, names=TAXA):
        super().__init__(0, names)

    def order(self, items):
        return list(items)


def assert_same_bp(first, second):
    """Each subject's two BPs must differ by no more than their printed errors allow."""
    assert first.keys() == second.keys()
    for subject, a in first.items():
        b = second[subject]
        assert (a.bp is None) == (b.bp is None), subject
        if a.bp is not None:
            assert abs(a.bp - b.bp) <= ERRORS * math.hypot(a.bp_se, b.bp_se) + 1e-12, subject


def assert_same(first, second, field, tolerance=None):
    """Each subject must have the same value of a field in both results."""
    a, b = ({key: getattr(row, field) for key, row in rows.items()} for rows in (first, second))
    assert a == (b if tolerance is None else pytest.approx(b, abs=tolerance))
