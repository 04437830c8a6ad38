"""Finds the trees to test: those for and against a clade, or each arrangement of some groups."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import partial

import numpy as np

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


def for_and_against(
    data: ModelledAlignment, splits: Sequence[int], scheme: Scheme, runner: Runner
) -> tuple[Fit, list[list[frozenset[int]]], list[Found]]:
    """Return the best tree; for each split, good trees with and without it; and the searches.

    The first search is the free one. A split's trees come from that and from its own search, whose
    random numbers are its own too, so they are the same whichever other splits are listed.
    """
    free = Search(data)
    found = free.run(runner)
    seeds = _seeds(free, found, scheme, runner)
    shared = Neighbourhood(data, found.best)
    explore(shared, seeds, scheme, runner.within(Stage.RIVALS))
    # A climb finds a single NNI by itself.
    far = (shared.moves[place] for place in np.argsort(-shared.gains, kind="stable"))
    runners_up = [move.on(found.best.topology) for move in far if len(move.added) > 1][:CLIMBS]
    searches, own_seeds = [found], []
    for split in splits:
        has_it = split in found.best.branches
        search = Search(data, forbidden=split) if has_it else Search(data, [split])
        own = runner.within(Stage.CLADES, subject=[split])
        searches.append(search.run(own, found.best, runners_up))
        own_seeds.append(_seeds(search, searches[-1], scheme, own))
    best = max((each.best for each in searches), key=lambda fit: fit.lnl)
    if best.lnl > found.best.lnl + SAME:
        shared = Neighbourhood(data, best)
        explore(shared, seeds, scheme, runner.within(Stage.RIVALS))
    contenders = [
        _contenders(
            copy(shared),
            split,
            side.best,
            trees,
            scheme,
            runner.within(Stage.CLADES, subject=[split]),
        )
        for split, side, trees in zip(splits, searches[1:], own_seeds, strict=True)
    ]
    return shared.centre, contenders, searches


def _seeds(search: Search, found: Found, scheme: Scheme, runner: Runner) -> list[frozenset[int]]:
    """Return the trees at which a search's climbs ended, and those of climbs on resamples."""
    climb = partial(search.nearby, found.best, scheme)
    nearby = runner.map(Stage.NEARBY, climb, REPLICATE_SCALES)
    return [found.best.topology, *(fit.topology for fit in found.optima), *nearby]


def _contenders(
    around: Neighbourhood,
    split: int,
    side: Fit,
    seeds: Sequence[frozenset[int]],
    scheme: Scheme,
    runner: Runner,
) -> list[frozenset[int]]:
    """Return the trees on which to test a split, given the best one on its other side.

    Changes to the best tree in other regions are left out. They say nothing of the split, and would
    favour the side that happened to have more of them.
    """
    best = around.centre
    around.add_trees(seeds, runner)
    leading = _across(around, split)[:LEADING_MOVES]
    around.add((move for each in leading for move in around.tree.interchanges(each)), runner)
    across, gains = _across(around, split), dict(zip(around.moves, around.gains, strict=True))
    leading = [max(across, key=gains.__getitem__), *across[:LEADING_MOVES]]
    trees = [best.topology, *(move.on(best.topology) for move in leading)]
    if side.lnl > best.lnl + gains[leading[0]] + NEEDED_ELSEWHERE:
        trees.append(side.topology)
    trees += _local_winners(around, leading, scheme, runner.rng(Stage.PILOT))
    return list(dict.fromkeys(trees))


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


def _across(around: Neighbourhood, split: int) -> list[Move]:
    return [move for move in _by_promise(around) if split in move.removed | move.added]


def _by_promise(around: Neighbourhood) -> list[Move]:
    """Rank the moves by their gain in standard errors, which says how often a resample has one."""
    losses = (SAME - around.gains) / (around.spreads + 1e-9)
    return [around.moves[place] for place in np.argsort(losses, kind="stable")]


def arrangements(groups: Sequence[int]) -> Iterator[frozenset[int]]:
    """Yield each binary tree of some disjoint groups, as its clades when rooted on the first."""
    if len(groups) == 2:
        yield frozenset(groups[1:])
        return
    new = groups[-1]
    for clades in arrangements(groups[:-1]):
        for sister in sorted(clades):
            above = {c | new if c & sister == sister else c for c in clades}
            yield frozenset({*above, sister, new})


def arranged(
    data: ModelledAlignment, groups: Sequence[int], runner: Runner
) -> tuple[Fit, list[frozenset[int]], Found]:
    """Return the best tree in which each group is a clade, each arrangement's, and the search."""
    taxa = data.taxa
    own = [taxa.split(group) for group in groups if not taxa.is_trivial(group)]
    found = Search(data, own).run(runner)
    required = [
        sorted({*own, *(taxa.split(clade) for clade in clades if not taxa.is_trivial(clade))})
        for clades in arrangements(groups)
    ]
    fits = list(runner.map(Stage.ARRANGEMENTS, partial(_best_with, data, found.best), required))
    return max(fits, key=lambda fit: fit.lnl), [fit.topology for fit in fits], found


def resolved(
    data: ModelledAlignment, constraints: Iterable[frozenset[int]], runner: Runner
) -> dict[frozenset[int], Found]:
    """Search, for each multifurcating tree, among the binary trees that have all its splits."""
    found: dict[frozenset[int], Found] = {}
    like = None
    for constraint in sorted(set(constraints), key=sorted):
        splits = sorted(constraint)
        found[constraint] = Search(data, splits).run(
            runner.within(Stage.RESOLVING, subject=splits), like
        )
        like = max((each.best for each in found.values()), key=lambda fit: fit.lnl)
    return found


def _best_with(
    data: ModelledAlignment, like: Fit, _: np.random.Generator, required: Sequence[int]
) -> Fit:
    return Search(data, required).from_splits(like.topology, like)
