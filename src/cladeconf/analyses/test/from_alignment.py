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
from cladeconf.analyses.inputs.trees import check_tree_count, on_taxa, read_constraints
from cladeconf.analyses.test.comparison import Comparison
from cladeconf.analyses.test.settings import TopologySettings
from cladeconf.data import arrangements
from cladeconf.data.constraint import Constraint
from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.data.splits import TaxonSet
from cladeconf.data.topology import to_tree
from cladeconf.errors import InputError, name_some
from cladeconf.execution.runner import Runner
from cladeconf.formats.groups import format_arrangement
from cladeconf.formats.newick import format_newick
from cladeconf.formats.tables.delimited import numbered_from_one
from cladeconf.formats.trees import is_tree_file, own_names, read_trees
from cladeconf.likelihood import rivals
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.choice.choosing import Chooser
from cladeconf.likelihood.choice.parts import pieces_of
from cladeconf.likelihood.memory import for_searches
from cladeconf.likelihood.topologies import fit_topologies
from cladeconf.resampling.schemes import Scheme
from cladeconf.wording import tree_called

SEARCHED = (
    "The trees are the best that searches found with and without each clade. They serve to test "
    "the clades, and are no confidence set of whole trees."
)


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
    constraints: dict[int, Constraint] = field(default_factory=dict)


def chooser_for(sequences: Sequences, settings: TopologySettings) -> Chooser:
    """Return what gives each part its model. It refuses one that does not suit them."""
    genes = sequences.gene_starts, sequences.gene_names, sequences.gene_models
    return Chooser(pieces_of(sequences.alignment, *genes), settings.model, merge=settings.merge)


def computed_comparison(
    sequences: Sequences, settings: TopologySettings, runner: Runner
) -> Comparison:
    """Fit the given trees, those for and against clades or constraints, or those of groups."""
    questions = settings.trees, settings.clade, settings.groups, settings.constraint
    if sum(option is not None for option in questions) != 1:
        raise InputError(
            "This is an alignment, so say what to test, with just one of --trees, --clade, "
            "--groups and --constraint."
        )
    alignment, refit, taxa = sequences.alignment, settings.refit, sequences.taxa
    chooser, of_names = chooser_for(sequences, settings), list[str]()
    checks.outgroup(settings.outgroup, taxa)  # Now, and not after the work.
    recorded: dict[str, Any] = {"refit": refit}
    if settings.trees is not None:
        recorded["polytomies"] = settings.polytomies or "resolve"
        find = partial(_of_file, *_given(settings.trees, taxa, of_names), recorded["polytomies"])
    elif settings.constraint is not None:
        named = read_constraints(settings.constraint, taxa, of_names)
        find = partial(_of_constraints, named, sequences.scheme)
        if settings.among_themselves:
            find = partial(
                _resolved, [*named], [frozenset()] * len(named), dict(enumerate(named.values()))
            )
    elif settings.clade is not None:
        asked, group_names = groups.requested_groups(settings.clade, taxa)
        recorded |= group_names
        groups.check_testable(asked or [0], taxa)
        find = partial(_of_clades, asked, sequences.scheme)
    else:
        arranged = groups.named_groups(settings.groups, taxa)
        recorded |= groups.recorded_groups(arranged, taxa)
        find = partial(_of_groups, arranged)
    choice = chooser.run(runner)
    data, found = choice.data, find(choice.data, runner)
    fitted = fit_topologies(
        data, found.topologies, runner, refit=refit, start=found.start or choice.start
    )
    if found.kind == "clades":
        fitted.sort(key=lambda each: -each[0].lnl)
    for place, constraint in found.constraints.items():
        # Another listed tree may resolve it better than its own search did.
        obeying = (each for each in fitted if constraint.holds(each[0].branches))
        fitted[place] = max(obeying, key=lambda each: each[0].lnl)
    values = np.empty((len(fitted), alignment.n_sites))
    for row, (_, of_patterns) in zip(values, fitted, strict=True):
        of_patterns.take(alignment.pattern_of_site, out=row)
    fits = [fit for fit, _ in fitted]
    best = max(fits, key=lambda fit: fit.lnl)
    fields = [_tree_fields(found, place, fit) for place, fit in enumerate(fits)]
    notes = saturation_notes(alignment, to_tree(taxa, best.branches), data.sites_per_length(best))
    return Comparison(
        SiteLikelihoods(
            values, tuple(found.names) or numbered_from_one(len(fits)), alignment.source
        ),
        [to_tree(taxa, fit.branches) for fit in fits],
        sequences.genes,
        reported=_unions(found.groups, fits) if found.groups else found.clades,
        contenders=[
            [
                i
                for i, fit in enumerate(fits)
                if fit.topology in own or (i == number and found.constraints)
            ]
            for number, own in enumerate(found.contenders)
        ],
        constraints={found.names[place]: own for place, own in found.constraints.items()}
        if found.kind == "constraints"
        else {},
        tree_fields=fields,
        settings=chooser.describe(choice) | recorded | {"candidates": found.kind},
        input=sequences.describe(),
        details=data.describe(best),
        notes=notes
        + data.notes(best)
        + found.notes
        + chooser.notes
        + of_names
        + sequences.reading_notes,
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
        place: Constraint.of(data.taxa, splits)
        for place, splits in enumerate(topologies)
        if len(splits) < len(data.taxa) - 3 and polytomies != "hard"
    }
    return _resolved(names, topologies, constraints, data, runner)


def _resolved(
    names: list[str],
    topologies: list[frozenset[int]],
    constraints: dict[int, Constraint],
    data: ModelledAlignment,
    runner: Runner,
) -> _Trees:
    """Put the best tree under each constraint in its place among some topologies."""
    searches, notes = rivals.resolved(data, list(constraints.values()), runner), []
    topologies = list(topologies)
    for place, search in zip(constraints, searches, strict=True):
        topologies[place] = search.best.topology
        notes += search.notes(f"the search that resolves {tree_called(names[place])}")
    start = max((search.best for search in searches), key=lambda fit: fit.lnl, default=None)
    return _Trees("given", topologies, start, names, notes, constraints=constraints)


def _of_clades(asked: list[int], scheme: Scheme, data: ModelledAlignment, runner: Runner) -> _Trees:
    taxa, runner = data.taxa, for_searches(data, runner)
    sides = {taxa.split(group): group for group in asked}
    constraints = [Constraint.of(taxa, [split]) for split in sides]
    start, contenders, free = rivals.for_and_against(data, constraints, scheme, runner)
    notes = free.notes()
    for (split, group), (*_, search) in zip(sides.items(), contenders, strict=True):
        side = "with" if split in search.best.branches else "without"
        notes += search.notes(f"the search {side} the clade of {name_some(taxa.members(group))}")
    return _Trees(
        "clades",
        list(dict.fromkeys(tree for own in contenders for tree in own.trees)),
        start,
        notes=[*notes, SEARCHED],
        clades=list(sides.values()),
        contenders=[own.trees for own in contenders],
    )


def _of_constraints(
    named: dict[str, Constraint], scheme: Scheme, data: ModelledAlignment, runner: Runner
) -> _Trees:
    """List the best tree under each constraint, then the unconstrained one, and then rivals."""
    constraints, runner = list(named.values()), for_searches(data, runner)
    start, contenders, free = rivals.for_and_against(data, constraints, scheme, runner)
    notes = free.notes()
    for (name, constraint), (*_, search) in zip(named.items(), contenders, strict=True):
        side = "under" if constraint.holds(search.best.branches) else "against"
        notes += search.notes(f"the search {side} constraint {name}")
    leading = [*(own.best for own in contenders), start.topology]
    others = list({tree: 0 for own in contenders for tree in own.trees if tree not in leading})
    names = ["unconstrained", *(f"rival {number}" for number in range(1, len(others) + 1))]
    return _Trees(
        "constraints",
        leading + others,
        start,
        [*named, *(f"{name} tree" if name in named else name for name in names)],
        notes,
        contenders=[own.trees for own in contenders],
        constraints=dict(enumerate(constraints)),
    )


def _given(source: Any, taxa: TaxonSet, notes: list[str]) -> tuple[list[str], list[frozenset[int]]]:
    trees = read_trees(source, notes)
    where = os.fspath(source) if is_tree_file(source) else "trees"
    check_tree_count(len(trees), where)
    topologies = [
        frozenset(taxa.splits(on_taxa(tree, taxa, f"{where}: tree {number}", notes)))
        for number, tree in enumerate(trees, start=1)
    ]
    return own_names(trees), topologies


def _tree_fields(found: _Trees, place: int, fit: Fit) -> dict[str, str]:
    """Return what a tree's row says of the hypothesis that it stands for."""
    if found.groups:
        return {"arrangement": format_arrangement(arrangements.shape(found.groups, fit.branches))}
    if place in found.constraints:
        return {"constraint": format_newick(found.constraints[place].tree)}
    return {}


def _unions(named: Mapping[str, int], fits: Sequence[Fit]) -> list[int]:
    """Return the clades that the trees make of several groups."""
    of_groups = TaxonSet(named)
    splits = {split for fit in fits for split in arrangements.between_groups(named, fit.branches)}
    return [sum(map(named.__getitem__, of_groups.members(split))) for split in sorted(splits)]
