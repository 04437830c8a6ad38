"""Finds the trees to test: those for and against a clade, or each arrangement of some groups."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial

import numpy as np

from cladeconf.builders.likelihood.data import Data, Fit
from cladeconf.builders.likelihood.neighbourhood import Neighbourhood
from cladeconf.builders.likelihood.rell import Rell, explore
from cladeconf.builders.likelihood.search import SAME, Search
from cladeconf.model.rearrangements import Move
from cladeconf.resampling.runner import Runner
from cladeconf.resampling.schemes import Scheme

LEADING_MOVES = 6
MOST_WINNERS = 30
# A rival keeps its changes in other regions if they gain this much, as they then depend on it.
NEEDED_ELSEWHERE = 1.0
REPLICATE_SCALES = (1, 1, 1, 2) * 4


def for_and_against(
    data: Data, splits: Sequence[int], scheme: Scheme, runner: Runner
) -> tuple[Fit, list[list[frozenset[int]]]]:
    """Return the best tree and, for each split, good trees with and without it.

    Changes to the best tree in other regions are left out. They say nothing of the split, and would
    favour the side that happened to have more of them.
    """
    free = Search(data)
    found = free.run(runner, "search")
    best, sides = found.best, []
    nearby = runner.map("replicate searches", partial(free.nearby, best, scheme), REPLICATE_SCALES)
    seeds = [*(fit.topology for fit in found.optima), *nearby]
    for number, split in enumerate(splits, start=1):
        search = Search(data, forbidden=split) if split in best.branches else Search(data, [split])
        stage = f"clade {number}"
        other = search.run(runner, stage, found.best)
        climb = partial(search.nearby, other.best, scheme)
        seeds += runner.map(f"{stage}, replicate searches", climb, REPLICATE_SCALES)
        seeds += [other.best.topology, *(fit.topology for fit in other.optima)]
        sides.append(other.best)
    pools = []
    best = max(best, *sides, key=lambda fit: fit.lnl)
    around = Neighbourhood(data, best)
    explore(around, [found.best.topology, *seeds], scheme, runner, "rival trees")
    for number, (split, side) in enumerate(zip(splits, sides, strict=True), start=1):
        stage = f"clade {number}, rival trees"
        leading = _across(around, split)[:LEADING_MOVES]
        around.add(
            (move for each in leading for move in around.tree.interchanges(each)), runner, stage
        )
        across, gains = _across(around, split), dict(zip(around.moves, around.gains, strict=True))
        leading = [max(across, key=gains.__getitem__), *across[:LEADING_MOVES]]
        trees = [best.topology, *(move.on(best.topology) for move in leading)]
        if side.lnl > best.lnl + gains[leading[0]] + NEEDED_ELSEWHERE:
            trees.append(side.topology)
        trees += _local_winners(around, leading, scheme, runner.rng(stage))
        pools.append(list(dict.fromkeys(trees)))
    return best, pools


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


def arranged(data: Data, groups: Sequence[int], runner: Runner) -> tuple[Fit, list[frozenset[int]]]:
    """Return the best tree in which each group is a clade, and the best of each arrangement."""
    taxa = data.taxa
    own = [taxa.split(group) for group in groups if not taxa.is_trivial(group)]
    best = Search(data, own).run(runner, "search").best
    required = [
        sorted({*own, *(taxa.split(clade) for clade in clades if not taxa.is_trivial(clade))})
        for clades in arrangements(groups)
    ]
    fits = list(runner.map("arrangements", partial(_best_with, data, best), required))
    return max(fits, key=lambda fit: fit.lnl), [fit.topology for fit in fits]


def _best_with(data: Data, like: Fit, _: np.random.Generator, required: Sequence[int]) -> Fit:
    return Search(data, required).from_splits(like.topology, like)
