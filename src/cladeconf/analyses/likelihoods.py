"""Computes the site likelihoods of a topology test from an alignment."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from cladeconf.analyses import clade_table, groups, topology_input
from cladeconf.analyses.contest import Contest
from cladeconf.analyses.memory import within_memory
from cladeconf.analyses.sequences import Sequences
from cladeconf.builders.likelihood import rivals
from cladeconf.builders.likelihood.data import Data
from cladeconf.builders.likelihood.topologies import fit_topologies
from cladeconf.errors import InputError
from cladeconf.formats.newick import format_newick
from cladeconf.formats.substitution import parse_model
from cladeconf.formats.tables.delimited import numbered_from_one
from cladeconf.formats.trees import is_tree_file, read_trees
from cladeconf.model.consensus import tree_of
from cladeconf.model.site_likelihoods import SiteLikelihoods
from cladeconf.model.splits import TaxonSet
from cladeconf.model.topology import to_tree
from cladeconf.resampling.runner import Runner

SEARCHED = (
    "The trees are the best that searches found with and without each clade. They serve to test "
    "the clades, and are no confidence set of whole trees."
)
# The site likelihoods are held by pattern and by site, and again in single precision.
BYTES_PER_VALUE = 24


def likelihood_data(sequences: Sequences, model: str | None) -> Data:
    """Return an alignment with its model, which each gene has a copy of."""
    alignment, parts = sequences.alignment, sequences.partitions
    substitution = parse_model(model, alignment.data_type)
    return Data(alignment, substitution, sequences.gene_starts, parts.names if parts else ())


def computed_contest(
    sequences: Sequences,
    runner: Runner,
    *,
    trees: Any,
    clade: Any,
    arranged: Any,
    model: str | None,
    refit: bool,
) -> Contest:
    """Fit the given trees, those for and against some clades, or the arrangements of groups."""
    if sum(option is not None for option in (trees, clade, arranged)) != 1:
        raise InputError(
            "This is an alignment, so say what to test, with just one of --trees, --clade and "
            "--groups."
        )
    data = likelihood_data(sequences, model)
    taxa, start, names, reported = data.taxa, None, list[str](), None
    labels: list[str] = []
    pools: list[list[frozenset[int]]] = []
    runner = within_memory(runner, data.memory)
    if trees is not None:
        kind, (names, topologies) = "given", _given(trees, taxa)
    elif clade is not None:
        kind, reported = "clades", groups.requested_groups(clade, taxa)
        groups.check_testable(reported or [0], taxa)
        groups.check_compatible(reported, taxa)
        sides = {taxa.split(group): group for group in reported}
        splits, reported = list(sides), list(sides.values())
        start, pools = rivals.for_and_against(data, splits, sequences.scheme, runner)
        topologies = list(dict.fromkeys(tree for pool in pools for tree in pool))
    else:
        kind, named = "groups", groups.named_groups(arranged, taxa)
        start, topologies = rivals.arranged(data, list(named.values()), runner)
        labels, reported = _arrangements(named, taxa)
    n_values = len(topologies) * sequences.alignment.n_sites
    runner = within_memory(runner, data.memory, BYTES_PER_VALUE * n_values)
    fitted = fit_topologies(data, topologies, runner, refit=refit, start=start)
    if kind == "clades":
        fitted.sort(key=lambda each: -each[0].lnl)
    values = np.empty((len(fitted), sequences.alignment.n_sites))
    for row, (_, of_patterns) in zip(values, fitted, strict=True):
        of_patterns.take(sequences.alignment.pattern_of_site, out=row)
    best = max((fit for fit, _ in fitted), key=lambda fit: fit.lnl)
    parts = sequences.partitions
    return Contest(
        SiteLikelihoods(
            values, tuple(names) or numbered_from_one(len(fitted)), sequences.alignment.source
        ),
        [to_tree(taxa, fit.branches) for fit, _ in fitted],
        parts,
        reported=reported,
        pools=[[i for i, (fit, _) in enumerate(fitted) if fit.topology in pool] for pool in pools],
        arrangements=labels,
        settings={"model": str(data.model), "refit": refit, "candidates": kind},
        input=sequences.describe(),
        details=data.describe(best.values),
        notes=[SEARCHED] * (kind == "clades"),
    )


def _given(source: Any, taxa: TaxonSet) -> tuple[list[str], list[frozenset[int]]]:
    trees, where = read_trees(source), os.fspath(source) if is_tree_file(source) else "trees"
    topology_input.check_tree_count(len(trees), where)
    topologies = [
        frozenset(taxa.splits(clade_table.on_taxa(tree, taxa, f"{where}: tree {number}")))
        for number, tree in enumerate(trees, start=1)
    ]
    return topology_input.own_names(trees), topologies


def _arrangements(named: Mapping[str, int], taxa: TaxonSet) -> tuple[list[str], list[int]]:
    """Return each arrangement in the groups' names and rooted on the last, and the clades."""
    of_groups = TaxonSet(named)
    shapes = [
        sorted(clade for clade in clades if not of_groups.is_trivial(clade))
        for clades in rivals.arrangements([1 << group for group in range(len(named))])
    ]
    rooted = (tree_of(of_groups, shape).rerooted(len(named) - 1) for shape in shapes)
    names = [format_newick(tree, separator=", ").rstrip(";") for tree in rooted]
    unions = (of_groups.members(of_groups.clade(clade)) for shape in shapes for clade in shape)
    return names, list(dict.fromkeys(sum(map(named.__getitem__, union)) for union in unions))
