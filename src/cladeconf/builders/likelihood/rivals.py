"""Finds the trees to test: those for and against a clade, or each arrangement of some groups."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from cladeconf.builders.likelihood.data import Data, Fit
from cladeconf.builders.likelihood.neighbourhood import Neighbourhood
from cladeconf.builders.likelihood.search import SAME, Search
from cladeconf.model.rearrangements import Move
from cladeconf.resampling.problem import Sampler
from cladeconf.resampling.runner import Runner

TREES_PER_SIDE = 20
EXTENDED_MOVES = 5
REPLICATE_SCALES = (1, 1, 1, 2) * 4


def for_and_against(
    data: Data, splits: Sequence[int], sampler: Sampler, runner: Runner
) -> tuple[Fit, list[list[frozenset[int]]]]:
    """Return the best tree and, for each split, good trees with and without it.

    Changes to the best tree in other regions are left out. They say nothing of the split, and would
    favour the side that happened to have more of them.
    """
    free = Search(data)
    found = free.run(runner, "search")
    best, sides = found.best, []
    nearby = runner.map("replicate searches", partial(free.nearby, best, sampler), REPLICATE_SCALES)
    seeds = [*(fit.topology for fit in found.optima), *nearby]
    for number, split in enumerate(splits, start=1):
        search = Search(data, forbidden=split) if split in best.branches else Search(data, [split])
        stage = f"clade {number}"
        other = search.run(runner, stage, found.best)
        climb = partial(search.nearby, other.best, sampler)
        seeds += runner.map(f"{stage}, replicate searches", climb, REPLICATE_SCALES)
        seeds += [other.best.topology, *(fit.topology for fit in other.optima)]
        sides.append(other.best)
    leaders, pools = [[best.topology, side.topology] for side in sides], []
    best = max(best, *sides, key=lambda fit: fit.lnl)
    around = Neighbourhood(data, best)
    around.add(around.tree.interchanges(), runner, "nearest trees")
    around.add_trees([found.best.topology, *seeds], runner, "visited trees")
    for number, (split, trees) in enumerate(zip(splits, leaders, strict=True), start=1):
        leading = _across(around, split)[:EXTENDED_MOVES]
        further = (move for each in leading for move in around.tree.interchanges(each))
        around.add(further, runner, f"clade {number}, further trees")
        across = _across(around, split)[:TREES_PER_SIDE]
        # These cannot be combined with any move to the other side, so they compete with all.
        regions = [set(around.tree.region(move)) for move in across]
        beside = [
            move
            for move in _by_promise(around)
            if not _changes(move, split)
            and not any(region.isdisjoint(around.tree.region(move)) for region in regions)
        ]
        trees += [move.on(best.topology) for move in across + beside[:TREES_PER_SIDE]]
        pools.append(list(dict.fromkeys(trees)))
    return best, pools


def _changes(move: Move, split: int) -> bool:
    return split in move.removed or split in move.added


def _across(around: Neighbourhood, split: int) -> list[Move]:
    return [move for move in _by_promise(around) if _changes(move, split)]


def _by_promise(around: Neighbourhood) -> list[Move]:
    """Rank the moves by their gain in standard errors, which says how often a resample has one."""
    spreads = np.sqrt([row**2 @ around.data.counts for row in around.leads]) + 1e-9
    return [around.moves[i] for i in np.argsort((SAME - around.gains) / spreads, kind="stable")]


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
