"""Finds the trees to test: those for and against a constraint, or each arrangement of groups."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from cladeconf.data import arrangements
from cladeconf.data.constraint import Constraint
from cladeconf.data.rearrangements import Move
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.neighbourhood import Neighbourhood
from cladeconf.likelihood.rell import Rell, explore
from cladeconf.likelihood.search import CLIMBS, SAME, Found, Search
from cladeconf.resampling.schemes import Scheme

LEADING_MOVES = 6
MOST_WINNERS = 30
# A rival keeps its changes in other regions if they gain this much, as they then depend on it.
NEEDED_ELSEWHERE = 1.0
REPLICATE_SCALES = (1, 1, 1, 2) * 4


class Contenders(NamedTuple):
    """The best tree that obeys a constraint, those on which to test it, and its own search."""

    best: frozenset[int]
    trees: list[frozenset[int]]
    search: Found


def for_and_against(
    data: ModelledAlignment, constraints: Sequence[Constraint], scheme: Scheme, runner: Runner
) -> tuple[Fit, list[Contenders], Found]:
    """Return the best tree, good trees on both sides of each constraint, and the free search.

    A constraint's trees come from that and from its own search, whose random numbers are its own
    too, so they are the same whichever others are listed.
    """
    free = Search(data)
    found = free.run(runner)
    seeds = _seeds(free, found, scheme, runner)
    shared = Neighbourhood(data, found.best)
    explore(shared, seeds, scheme, runner.within(Stage.RIVALS))
    # A climb finds a single NNI by itself.
    ranked = [shared.moves[place] for place in np.argsort(-shared.gains, kind="stable")]
    runners_up = [move.on(found.best.topology) for move in ranked if len(move.added) > 1][:CLIMBS]
    searches, own_seeds = [], []
    for constraint in constraints:
        holds = constraint.holds(found.best.branches)
        search = Search(data, constraint.negated if holds else constraint)
        starts = list(runners_up)
        if holds and len(constraint.splits) > 1:  # No climb leads from one breach to another.
            trees = (move.on(found.best.topology) for move in ranked)
            starts += islice(filter(search.constraint.allows, trees), CLIMBS)
        own = runner.within(Stage.CLADES, subject=constraint.subject)
        searches.append(search.run(own, found.best, starts))
        own_seeds.append(_seeds(search, searches[-1], scheme, own))
    best = max((each.best for each in (found, *searches)), key=lambda fit: fit.lnl)
    if best.lnl > found.best.lnl + SAME:
        shared = Neighbourhood(data, best)
        explore(shared, seeds, scheme, runner.within(Stage.RIVALS))
    contenders = []
    for constraint, searched, near in zip(constraints, searches, own_seeds, strict=True):
        holds = constraint.holds(shared.centre.branches)
        side = searched.best if constraint.holds(searched.best.branches) != holds else found.best
        own = runner.within(Stage.CLADES, subject=constraint.subject)
        rivals = _contenders(copy(shared), constraint, side, near, scheme, own)
        contenders.append(Contenders((shared.centre if holds else side).topology, rivals, searched))
    return shared.centre, contenders, found


def _seeds(search: Search, found: Found, scheme: Scheme, runner: Runner) -> list[frozenset[int]]:
    """Return the trees at which a search's climbs ended, and those of climbs on resamples."""
    climb = partial(search.nearby, found.best, scheme)
    nearby = runner.map(Stage.NEARBY, climb, REPLICATE_SCALES)
    return [found.best.topology, *(fit.topology for fit in found.optima), *nearby]


def _contenders(
    around: Neighbourhood,
    constraint: Constraint,
    side: Fit,
    seeds: Sequence[frozenset[int]],
    scheme: Scheme,
    runner: Runner,
) -> list[frozenset[int]]:
    """Return the trees on which to test a constraint, given the best one on its other side.

    Changes to the best tree in other regions are left out. They say nothing of the constraint, and
    would favour the side that happened to have more of them.
    """
    best, is_obeyed = around.centre, constraint.holds(around.centre.branches)
    around.add_trees([side.topology, *seeds], runner)

    def crosses(moves: Iterable[Move]) -> bool:
        return constraint.holds(_after(best.topology, moves)) != is_obeyed

    # It may take changes in several regions. Each is then varied while the others stay.
    needed = around.tree.moves_to(side.topology)
    for move in list(needed):
        needed = rest if crosses(rest := [m for m in needed if m != move]) else needed
    trees, leaders, gain = [best.topology], list[Move](), 0.0
    for varied in needed:
        others = [move for move in needed if move != varied]
        taken = {node for move in others for node in around.tree.region(move)}

        def across(others: list[Move] = others, taken: set[int] = taken) -> list[Move]:
            free = (m for m in _by_promise(around) if taken.isdisjoint(around.tree.region(m)))
            return [move for move in free if crosses([*others, move])]

        count = -(-LEADING_MOVES // len(needed))
        around.add((m for each in across()[:count] for m in around.tree.interchanges(each)), runner)
        found, gains = across(), dict(zip(around.moves, around.gains, strict=True))
        leading = [max(found, key=gains.__getitem__), *found[:count]]
        trees += [_after(best.topology, [*others, move]) for move in leading]
        leaders, gain = leaders + leading, gain + gains[leading[0]]
    if side.lnl > best.lnl + gain + NEEDED_ELSEWHERE:
        trees.append(side.topology)
    trees += _local_winners(around, leaders, scheme, runner.rng(Stage.PILOT))
    return list(dict.fromkeys(trees))


def _after(topology: frozenset[int], moves: Iterable[Move]) -> frozenset[int]:
    for move in moves:
        topology = move.on(topology)
    return topology


def _local_winners(
    around: Neighbourhood, leading: Sequence[Move], scheme: Scheme, rng: np.random.Generator
) -> list[frozenset[int]]:
    """Return the trees that replicates most often favour, of those that differ where moves do."""
    nodes = {node for move in leading for node in around.tree.region(move)}
    local = copy(around)
    local.keep([i for i, move in enumerate(around.moves) if nodes >= {*around.tree.region(move)}])
    if not local.moves:
        return []
    chosen, counts = np.unique(Rell(local, scheme).pilot(rng), axis=0, return_counts=True)
    return [
        local.tree_after(chosen[row]) for row in np.argsort(-counts, kind="stable")[:MOST_WINNERS]
    ]


def _by_promise(around: Neighbourhood) -> list[Move]:
    """Rank the moves by their gain in standard errors, which says how often a resample has one."""
    losses = (SAME - around.gains) / (around.spreads + 1e-9)
    return [around.moves[place] for place in np.argsort(losses, kind="stable")]


def arranged(
    data: ModelledAlignment, groups: Sequence[int], runner: Runner
) -> tuple[Fit, list[frozenset[int]], Found]:
    """Return the best tree in which each group is a clade, each arrangement's, and the search."""
    taxa = data.taxa
    own = [taxa.split(group) for group in groups if not taxa.is_trivial(group)]
    found = Search(data, Constraint.of(taxa, own)).run(runner)
    required = [
        sorted({*own, *(taxa.split(clade) for clade in clades if not taxa.is_trivial(clade))})
        for clades in arrangements.of_groups(groups)
    ]
    fits = list(runner.map(Stage.ARRANGEMENTS, partial(_best_with, data, found.best), required))
    return max(fits, key=lambda fit: fit.lnl), [fit.topology for fit in fits], found


def resolved(
    data: ModelledAlignment, constraints: Sequence[Constraint], runner: Runner
) -> list[Found]:
    """Search, for each constraint, among the binary trees that obey it."""
    found: dict[tuple[int, ...], Found] = {}
    like = None
    for key, constraint in sorted({tuple(c.subject): c for c in constraints}.items()):
        found[key] = Search(data, constraint).run(runner.within(Stage.RESOLVING, subject=key), like)
        like = max((each.best for each in found.values()), key=lambda fit: fit.lnl)
    return [found[tuple(constraint.subject)] for constraint in constraints]


def _best_with(
    data: ModelledAlignment, like: Fit, _: np.random.Generator, required: Sequence[int]
) -> Fit:
    return Search(data, Constraint.of(data.taxa, required)).from_splits(like.topology, like)
