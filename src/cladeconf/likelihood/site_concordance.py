"""The sites that favour each of a branch's three arrangements (Mo et al. 2023).

Each of the four subtrees around the branch has a state, drawn by the likelihood of its own leaves.
A site is decisive if two subtrees share one state and the other two another. The counts here are
the expectations, so no states need be drawn.
"""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Bools, Floats
from cladeconf.data.concordance import in_standard_order
from cladeconf.data.topology import other_slots, to_slots, walk
from cladeconf.likelihood import lengths
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.engine import Engine
from cladeconf.likelihood.lanes import LANES


class Top(NamedTuple):
    """The top of a subtree: the chances of its states, and the lanes in which it has any data.

    The chances run by block, state and lane, for each run of parts of one shape.
    """

    chances: list[Floats]
    has_data: Bools


def decisive_sites(data: ModelledAlignment, fit: Fit) -> dict[int, Floats]:
    """Return, for each inner branch, the sites for it and for its two alternatives."""
    engine, taxa, n = Engine(data, fit.estimate), data.taxa, len(data.taxa)
    engine.set_branches(fit.branches)
    back, splits = to_slots(taxa, fit.branches)
    downward, tops, found = walk(back).tolist(), dict[int, Top](), {}
    # Each subtree comes after those that it consists of.
    for slot in [*reversed(downward), *back[downward].tolist()]:
        tops[slot] = _top(engine, slot, tops)
    groups = {slot: splits[slot] for slot in downward}
    groups |= {int(back[slot]): splits[slot] ^ taxa.everyone for slot in downward}
    for slot in (slot for slot in downward if slot >= n and back[slot] >= n):
        ends = (int(back[other]) for end in (slot, back[slot]) for other in other_slots(end, n))
        around = {groups[end]: tops[end] for end in ends}
        chances, has_data = zip(
            *(around[g] for g in in_standard_order(taxa, [*around])), strict=True
        )
        counts = np.concatenate([_patterns(*each) for each in zip(*chances, strict=True)], axis=1)
        found[splits[slot]] = counts @ (engine.layout.weights * np.all(has_data, axis=0).ravel())
    return found


def _patterns(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """Return, by lane, the chances of the patterns xxyy, xyxy and xyyx."""

    def alike(first: Floats, second: Floats) -> Floats:
        chance: Floats = np.sum(first * second, axis=1, dtype=np.float64).ravel()
        return chance

    pairings = ((a, b, c, d), (a, c, b, d), (a, d, b, c))
    chances = np.array([alike(w, x) * alike(y, z) for w, x, y, z in pairings])
    return np.maximum(chances - alike(a * b, c * d), 0)


def _top(engine: Engine, slot: int, tops: Mapping[int, Top]) -> Top:
    """Return a subtree's top. Where one of its halves has no data, it is that of the other."""
    p, state, n = engine.partials, engine.state, len(engine.data.taxa)
    if slot < n:
        sets = p.state_sets[slot].reshape(-1, 1, LANES)
        bits = (
            sets[own] >> np.arange(shape[2] - 1)[:, None] & 1 for own, _, shape in _runs(engine)
        )
        return Top([each.astype(np.float32) for each in bits], np.bitwise_count(sets) == 1)
    halves = [int(state.back[other]) for other in other_slots(slot, n)]
    for half in halves:
        lengths.gather(p, state, half)
    left, right = (tops[half] for half in halves)
    found = []
    for run, (blocks, place, shape) in enumerate(_runs(engine)):
        end = place + int(np.prod(shape))
        first, second = (p.rows[lengths.row_of(h, n), place:end].reshape(shape) for h in halves)
        taken = first[:, :, :1] + second[:, :, :1]
        scales = np.exp2(taken - taken.max(axis=1, keepdims=True))
        chances = np.sum(first[:, :, 1:] * second[:, :, 1:] * scales, axis=1)
        chances /= np.maximum(chances.sum(axis=1, keepdims=True), 1e-30)
        chances = np.where(right.has_data[blocks], chances, left.chances[run])
        found.append(np.where(left.has_data[blocks], chances, right.chances[run]))
    return Top(found, left.has_data | right.has_data)


def _runs(engine: Engine) -> Iterator[tuple[slice, int, tuple[int, int, int, int]]]:
    """Yield the blocks, the place in a row, and the shape of each run of parts of one shape."""
    parts = engine.layout.parts
    shapes = zip(parts["end_class"] - parts["first_class"], parts["size"] + 1, strict=True)
    for (n_classes, height), run in groupby(enumerate(shapes), key=lambda each: each[1]):
        own = parts[[part for part, _ in run]]
        start, end = own["first_block"][0], own["end_block"][-1]
        yield slice(start, end), own["place"][0], (end - start, n_classes, height, LANES)
