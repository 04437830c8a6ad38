"""Computes the site likelihoods of a topology test from an alignment."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from cladeconf.analyses.inputs import checks, groups
from cladeconf.analyses.inputs.saturation import saturation_notes
from cladeconf.analyses.inputs.sequences import Sequences
from cladeconf.analyses.inputs.trees import check_tree_count, on_taxa, own_names
from cladeconf.analyses.test.comparison import Comparison
from cladeconf.analyses.test.settings import TopologySettings
from cladeconf.data.consensus import tree_of
from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.data.splits import TaxonSet
from cladeconf.data.topology import to_tree
from cladeconf.errors import InputError, name_some
from cladeconf.execution.runner import Runner
from cladeconf.formats.newick import format_newick
from cladeconf.formats.tables.delimited import numbered_from_one
from cladeconf.formats.trees import is_tree_file, read_trees
from cladeconf.likelihood import rivals
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.choice.choosing import Chooser
from cladeconf.likelihood.choice.parts import pieces_of
from cladeconf.likelihood.memory import for_fits, for_searches
from cladeconf.likelihood.topologies import fit_topologies
from cladeconf.resampling.schemes import Scheme
from cladeconf.wording import tree_called

SEARCHED = (
    "The trees are the best that searches found with and without each clade. They serve to test "
    "the clades, and are no confidence set of whole trees."
)
# The site likelihoods are held by pattern and by site, and again in single precision.
BYTES_PER_VALUE = 24


@dataclass(frozen=True)
class _Trees:
    """The topologies to fit, and what was learnt in finding them."""

    kind: str
    topologies: list[frozenset[int]]
    start: Fit | None = None
    names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    clades: list[int] | None = None
    contenders: list[list[frozenset[int]]] = field(default_factory=list)
    groups: dict[str, int] = field(default_factory=dict)
    constraints: dict[int, frozenset[int]] = field(default_factory=dict)


def computed_comparison(
    sequences: Sequences, settings: TopologySettings, runner: Runner
) -> Comparison:
    """Fit the given trees, those for and against some clades, or the arrangements of groups."""
    if sum(option is not None for option in (settings.trees, settings.clade, settings.groups)) != 1:
        raise InputError(
            "This is an alignment, so say what to test, with just one of --trees, --clade and "
            "--groups."
        )
    alignment, refit = sequences.alignment, settings.refit
    pieces = pieces_of(
        alignment, sequences.gene_starts, sequences.gene_names, sequences.gene_models
    )
    chooser, taxa = Chooser(pieces, settings.model, merge=settings.merge), TaxonSet(alignment.taxa)
    if settings.outgroup is not None:
        checks.taxon_group("outgroup", settings.outgroup, taxa)  # Now, and not after the work.
    recorded: dict[str, Any] = {"refit": refit}
    if settings.trees is not None:
        recorded["polytomies"] = settings.polytomies or "resolve"
        find = partial(_of_file, *_given(settings.trees, taxa), recorded["polytomies"])
    elif settings.clade is not None:
        asked = groups.requested_groups(settings.clade, taxa)
        groups.check_testable(asked or [0], taxa)
        find = partial(_of_clades, asked, sequences.scheme)
    else:
        find = partial(_of_groups, groups.named_groups(settings.groups, taxa))
    choice = chooser.run(runner)
    data, found = choice.data, find(choice.data, runner)
    runner = for_fits(data, runner, BYTES_PER_VALUE * len(found.topologies) * alignment.n_sites)
    fitted = fit_topologies(
        data, found.topologies, runner, refit=refit, start=found.start or choice.start
    )
    if found.kind == "clades":
        fitted.sort(key=lambda each: -each[0].lnl)
    for place, constraint in found.constraints.items():
        # Another listed tree may resolve it better than its own search did.
        obeying = (each for each in fitted if constraint <= each[0].topology)
        fitted[place] = max(obeying, key=lambda each: each[0].lnl)
    values = np.empty((len(fitted), alignment.n_sites))
    for row, (_, of_patterns) in zip(values, fitted, strict=True):
        of_patterns.take(alignment.pattern_of_site, out=row)
    fits = [fit for fit, _ in fitted]
    best = max(fits, key=lambda fit: fit.lnl)
    fields = [_tree_fields(found, place, fit, taxa) for place, fit in enumerate(fits)]
    notes = saturation_notes(alignment, to_tree(taxa, best.branches), data.sites_per_length(best))
    return Comparison(
        SiteLikelihoods(
            values, tuple(found.names) or numbered_from_one(len(fits)), alignment.source
        ),
        [to_tree(taxa, fit.branches) for fit in fits],
        sequences.genes,
        reported=_unions(found.groups, fits) if found.groups else found.clades,
        contenders=[
            [i for i, fit in enumerate(fits) if fit.topology in own] for own in found.contenders
        ],
        tree_fields=fields,
        settings=chooser.describe(choice) | recorded | {"candidates": found.kind},
        input=sequences.describe(),
        details=data.describe(best),
        notes=notes + data.notes(best) + found.notes + chooser.notes + sequences.reading_notes,
    )


def _of_groups(named: dict[str, int], data: ModelledAlignment, runner: Runner) -> _Trees:
    runner = for_searches(data, runner)
    start, topologies, search = rivals.arranged(data, list(named.values()), runner)
    return _Trees("groups", topologies, start, notes=search.notes(), groups=named)


def _of_file(
    names: list[str],
    topologies: list[frozenset[int]],
    polytomies: str,
    data: ModelledAlignment,
    runner: Runner,
) -> _Trees:
    constraints = {
        place: splits
        for place, splits in enumerate(topologies)
        if len(splits) < len(data.taxa) - 3 and polytomies != "hard"
    }
    searches, notes = rivals.resolved(data, constraints.values(), runner), []
    for place, splits in constraints.items():
        topologies[place] = searches[splits].best.topology
        notes += searches[splits].notes(f"the search that resolves {tree_called(names[place])}")
    return _Trees("given", topologies, names=names, notes=notes, constraints=constraints)


def _of_clades(asked: list[int], scheme: Scheme, data: ModelledAlignment, runner: Runner) -> _Trees:
    taxa, runner = data.taxa, for_searches(data, runner)
    sides = {taxa.split(group): group for group in asked}
    start, contenders, (free, *others) = rivals.for_and_against(data, list(sides), scheme, runner)
    notes = free.notes()
    for (split, group), search in zip(sides.items(), others, strict=True):
        side = "with" if split in search.best.branches else "without"
        notes += search.notes(f"the search {side} the clade of {name_some(taxa.members(group))}")
    topologies = list(dict.fromkeys(tree for own in contenders for tree in own))
    return _Trees(
        "clades",
        topologies,
        start,
        notes=[*notes, SEARCHED],
        clades=list(sides.values()),
        contenders=contenders,
    )


def _given(source: Any, taxa: TaxonSet) -> tuple[list[str], list[frozenset[int]]]:
    trees, where = read_trees(source), os.fspath(source) if is_tree_file(source) else "trees"
    check_tree_count(len(trees), where)
    topologies = [
        frozenset(taxa.splits(on_taxa(tree, taxa, f"{where}: tree {number}")))
        for number, tree in enumerate(trees, start=1)
    ]
    return own_names(trees), topologies


def _tree_fields(found: _Trees, place: int, fit: Fit, taxa: TaxonSet) -> dict[str, str]:
    """Return what a tree's row says of the hypothesis that it stands for."""
    if found.groups:
        of_groups = TaxonSet(found.groups)
        shape = tree_of(of_groups, sorted(_in_groups(found.groups, fit, of_groups)))
        rooted = shape.rerooted(len(of_groups) - 1)
        return {"arrangement": format_newick(rooted, separator=", ").rstrip(";")}
    if place in found.constraints:
        return {"constraint": format_newick(tree_of(taxa, sorted(found.constraints[place])))}
    return {}


def _in_groups(named: Mapping[str, int], fit: Fit, of_groups: TaxonSet) -> set[int]:
    """Return a fitted tree's splits between groups, as splits of the groups' names."""
    sides = (
        of_groups.group(name for name, group in named.items() if group & split)
        for split in fit.branches
        if all(group & split in (0, group) for group in named.values())
    )
    return {of_groups.split(side) for side in sides if not of_groups.is_trivial(side)}


def _unions(named: Mapping[str, int], fits: Sequence[Fit]) -> list[int]:
    """Return the clades that the trees make of several groups."""
    of_groups = TaxonSet(named)
    splits = {split for fit in fits for split in _in_groups(named, fit, of_groups)}
    return [sum(map(named.__getitem__, of_groups.members(split))) for split in sorted(splits)]
