"""The sites that favour each of a branch's three arrangements (Mo et al. 2023).

Each of the four subtrees around the branch has a state, drawn by the likelihood of its own leaves.
A site is decisive if two subtrees share one state and the other two another. The counts here are
the expectations, so no states need be drawn.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.data.concordance import in_standard_order
from cladeconf.data.topology import other_slots, to_slots, walk
from cladeconf.likelihood import lengths
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.engine import Engine
from cladeconf.likelihood.lanes import LANES


def decisive_sites(data: ModelledAlignment, fit: Fit) -> dict[int, Floats]:
    """Return, for each inner branch, the sites for it and for its two alternatives."""
    engine, taxa, n = Engine(data, fit.estimate), data.taxa, len(data.taxa)
    engine.set_branches(fit.branches)
    (back, splits), found = to_slots(taxa, fit.branches), {}
    downward = set(walk(back).tolist())
    certain = np.bitwise_count(engine.layout.state_sets) == 1
    has_state = np.packbits(certain & (engine.layout.weights > 0), axis=1)
    for slot in (slot for slot in walk(back).tolist() if slot >= n and back[slot] >= n):
        tops = [int(back[other]) for end in (slot, back[slot]) for other in other_slots(end, n)]
        groups = [splits[top] if top in downward else splits[top] ^ taxa.everyone for top in tops]
        ordered = in_standard_order(taxa, groups)
        known = [np.bitwise_or.reduce(has_state[taxa.mask(group)]) for group in ordered]
        weights = engine.layout.weights * np.unpackbits(np.bitwise_and.reduce(known))
        subtrees = (_state_chances(engine, tops[groups.index(group)]) for group in ordered)
        counts = np.concatenate([_patterns(*each) for each in zip(*subtrees, strict=True)], axis=1)
        found[splits[slot]] = counts @ weights
    return found


def _patterns(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """Return, by lane, the chances of the patterns xxyy, xyxy and xyyx."""

    def alike(first: Floats, second: Floats) -> Floats:
        chance: Floats = np.sum(first * second, axis=1, dtype=np.float64).ravel()
        return chance

    pairings = ((a, b, c, d), (a, c, b, d), (a, d, b, c))
    chances = np.array([alike(w, x) * alike(y, z) for w, x, y, z in pairings])
    return np.maximum(chances - alike(a * b, c * d), 0)


def _state_chances(engine: Engine, slot: int) -> list[Floats]:
    """Return the chances of the states at the top of a subtree, by block, state and lane."""
    p, state, n = engine.partials, engine.state, len(engine.data.taxa)
    below = [] if slot < n else [int(state.back[other]) for other in other_slots(slot, n)]
    for child in below:
        lengths.gather(p, state, child)
    found = []
    for blocks, place, shape in _runs(engine):
        if below:
            end = place + int(np.prod(shape))
            first, second = (p.rows[lengths.row_of(c, n), place:end].reshape(shape) for c in below)
            taken = first[:, :, :1] + second[:, :, :1]
            scales = np.exp2(taken - taken.max(axis=1, keepdims=True))
            chances = np.sum(first[:, :, 1:] * second[:, :, 1:] * scales, axis=1)
        else:
            sets = p.state_sets[slot].reshape(-1, 1, LANES)[blocks]
            chances = (sets >> np.arange(shape[2] - 1)[:, None] & 1).astype(np.float32)
        found.append(chances / np.maximum(chances.sum(axis=1, keepdims=True), 1e-30))
    return found


def _runs(engine: Engine) -> Iterator[tuple[slice, int, tuple[int, int, int, int]]]:
    """Yield the blocks, the place in a row, and the shape of each run of parts of one shape."""
    parts = engine.layout.parts
    shapes = zip(parts["end_class"] - parts["first_class"], parts["size"] + 1, strict=True)
    for (n_classes, height), run in groupby(enumerate(shapes), key=lambda each: each[1]):
        own = parts[[part for part, _ in run]]
        start, end = own["first_block"][0], own["end_block"][-1]
        yield slice(start, end), own["place"][0], (end - start, n_classes, height, LANES)
