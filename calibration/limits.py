"""What one analysis would have reported if values were withheld under other limits."""

from typing import NamedTuple
from unittest import mock

from cladeconf.analyses import cluster
from cladeconf.analyses.clades import carriers, doubts, short_branches, supporting


class Rule(NamedTuple):
    """The limits, by default those in use. A limit of 0 withholds nothing."""

    units: float = carriers.FEW_UNITS
    units_per_correction: float = carriers.UNITS_PER_CORRECTION
    changes: float = short_branches.FEW_CHANGES


def under_rules(analysis, rules, n_sites=0):
    """Return the result of ``analysis()``, and its rows under each rule."""
    spy = mock.Mock(wraps=doubts.find_doubts)
    with (
        mock.patch.object(cluster, "find_doubts", spy),
        mock.patch.object(supporting, "find_doubts", spy),
    ):
        result = analysis()
    return result, {
        name: _rows(rule, n_sites, *spy.call_args.args[:4]) for name, rule in rules.items()
    }


def _rows(rule, n_sites, clades, fitted, measured, found):
    limits = {"FEW_UNITS": rule.units, "UNITS_PER_CORRECTION": rule.units_per_correction}
    with (
        mock.patch.multiple(carriers, **limits),
        mock.patch.object(short_branches, "FEW_CHANGES", rule.changes),
    ):
        per_length = fitted.sites_per_length or n_sites
        short = short_branches.short_branches(clades, fitted.tree, per_length) if n_sites else {}
        judged = doubts.find_doubts(clades, fitted, measured, found, short)
    if not any(rule):
        judged.each[:] = [doubts.Doubt()] * len(judged.each)
    return judged.rows(are_found=False)
