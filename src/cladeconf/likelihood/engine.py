"""The memory in which one thread computes likelihoods, and what it can do to the tree in it."""

import math

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.topology import Branches, Constraints, to_branches, to_slots, walk
from cladeconf.likelihood import climbing, lengths, pruning
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.lanes import LANES
from cladeconf.likelihood.lengths import MAX_LENGTH, MIN_LENGTH, NOWHERE, State
from cladeconf.likelihood.parameters import Spectra

MOST_ROUNDS = 200
ROUND_TOLERANCE = 0.1


class Engine:
    """A tree and a model, on the patterns that have some weight.

    Attributes
    ----------
    used
        Which lanes hold a pattern; the others fill up a part's last block.
    """

    def __init__(
        self, data: ModelledAlignment, values: Floats, weights: Floats | None = None
    ) -> None:
        self.data, weights = data, data.counts if weights is None else weights
        kept = np.flatnonzero(weights > 0)
        sizes = np.diff(np.searchsorted(kept, data.part_starts))
        # An empty part gets a block too, so that every part has a sum.
        n_blocks = np.maximum(-(-sizes // LANES), 1)
        block_starts = np.append(0, np.cumsum(n_blocks))
        self.part_starts = block_starts[:-1] * LANES
        self.part_of_lane = np.repeat(np.arange(len(sizes)), n_blocks * LANES)
        self.used = (
            np.arange(len(self.part_of_lane)) < (self.part_starts + sizes)[self.part_of_lane]
        )
        patterns = np.zeros(len(self.used), dtype=np.int64)
        patterns[self.used] = kept
        self.codes = np.ascontiguousarray(data.alignment.codes[:, patterns])
        self.codes[:, ~self.used] = len(data.alignment.states)
        self.common_states = data.common_states[patterns]
        self.weights = weights[patterns] * self.used

        n, n_parts, n_states = len(data.taxa), len(sizes), len(data.alignment.states)
        n_rates, n_inner = data.model.n_categories, n - 2 + climbing.SPARE_ROWS
        self.partials = pruning.Partials(
            like=(0,) * n_states,
            n_leaves=n,
            values=_aligned((n + n_inner * n_rates) * len(patterns) * n_states),
            exponents=_aligned(n_inner * n_rates * len(patterns)),
            scaled=np.zeros(n + n_inner, dtype=bool),
            part_starts=block_starts,
            decay_rates=np.empty((n_parts, n_rates, n_states)),
            to_states=np.empty(n_parts * n_states**2),
            to_eigen=np.empty(n_parts * n_states**2),
            rate_weights=np.empty(n_parts),
            invariant=np.zeros(len(patterns)),
            weights=self.weights,
            sites=np.empty(len(patterns)),
            decays=np.empty((3, n_rates, n_states)),
        )
        back, queue = np.zeros(4 * n - 6, dtype=np.int32), np.empty(2 * n, dtype=np.int32)
        self.state = State(back, np.zeros(len(back)), np.empty(2 * n - 2, dtype=np.int32), queue)
        self.set_values(values)

    def set_values(self, values: Floats) -> None:
        """Change the model's parameters."""
        self.values = values
        self.set_spectra(self.data.parameters.spectra(values))

    def set_spectra(self, spectra: Spectra) -> None:
        """Compute with another model for the time being."""
        p = self.partials
        p.decay_rates[:] = spectra.decay_rates
        p.to_states[:], p.to_eigen[:] = spectra.to_states.ravel(), spectra.to_eigen.ravel()
        p.rate_weights[:] = (1 - spectra.invariant) / self.data.model.n_categories
        if self.data.model.invariant != 0:
            chances = spectra.frequencies * spectra.invariant[:, None]
            p.invariant[:] = np.sum(chances[self.part_of_lane] * self.common_states, axis=1)
        pruning.set_leaves(p, self.codes, self.data.allowed @ spectra.to_eigen.swapaxes(1, 2))
        self.state.facing[:] = NOWHERE

    def set_tree(self, back: Ints, by_slot: Floats) -> None:
        """Change the tree."""
        lengths.set_tree(self.state, back, by_slot)

    def set_branches(self, branches: Branches) -> None:
        """Change the tree. A multifurcation stays one, whatever is fitted later."""
        back, splits = to_slots(self.data.taxa, branches)
        self.set_tree(back, np.array([branches.get(split, 0.0) for split in splits]))

    def stretch(self, factor: float) -> None:
        """Multiply the branch lengths."""
        old = self.state.lengths
        self.set_tree(self.state.back, np.clip(old * factor, MIN_LENGTH, MAX_LENGTH) * (old > 0))

    def lanes(self, slot: int = 0) -> Floats:
        """Return the log-likelihood in each lane, evaluated at the branch of a slot."""
        lengths.evaluate(self.partials, self.state, slot)
        return self.partials.sites.copy()

    def sites(self, slot: int = 0) -> Floats:
        """Return the log-likelihood of each pattern that has some weight."""
        return np.compress(self.used, self.lanes(slot))

    def smooth(
        self, tolerance: float, slots: Ints | None = None, rounds: int = MOST_ROUNDS
    ) -> float:
        """Fit the lengths of some branches, or of all. Return the log-likelihood."""
        slots = walk(self.state.back) if slots is None else slots
        return lengths.smooth(self.partials, self.state, slots, tolerance, rounds)

    def climb(self, constraints: Constraints) -> None:
        """Rearrange a binary tree until no move raises its likelihood."""
        # The noise of a score for which nothing is fitted grows with the root of the sites.
        reach = 10 + 0.5 * math.sqrt(np.count_nonzero(self.weights))
        unsettled = np.ones(len(self.state.back), dtype=bool)
        for _ in range(MOST_ROUNDS):
            self.smooth(ROUND_TOLERANCE)
            if not climbing.climb_round(self.partials, self.state, reach, constraints, unsettled):
                break

    def fit(self) -> Fit:
        """Return the tree and the model as they are."""
        branches = to_branches(self.state.back, self.state.lengths)
        lnl = lengths.evaluate(self.partials, self.state, 0)
        return Fit({split: x for split, x in branches.items() if x}, self.values, lnl)


def _aligned(size: int) -> Floats:
    """Return room in which no row of lanes straddles two cache lines."""
    room = np.empty(size + LANES)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start + size]
