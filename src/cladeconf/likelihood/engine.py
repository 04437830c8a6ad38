"""The memory in which one thread rearranges a binary tree, with a message for every node."""

import math

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.rearrangements import Move, Rearrangements
from cladeconf.data.topology import Branches, ConstraintKeys, to_branches, to_slots, walk
from cladeconf.likelihood import climbing, lengths
from cladeconf.likelihood.alignment import Estimate, Fit, ModelledAlignment
from cladeconf.likelihood.layout import Layout, row_size
from cladeconf.likelihood.lengths import State

MOST_ROUNDS = 200
# How well the lengths are fitted before a climb.
ROUGH_PER_TAXON, ROUGH_ROUNDS = 0.1, 3
FUSED_TOLERANCE = 0.1


class Engine:
    """A tree and a model, on the patterns that have some weight."""

    def __init__(
        self, data: ModelledAlignment, estimate: Estimate, weights: Floats | None = None
    ) -> None:
        self.data, self.estimate, n = data, estimate, len(data.taxa)
        self.weights = data.counts if weights is None else weights
        self.layout = layout = Layout(data, weights, data.precision)
        layout.set_values(estimate.values)
        n_rows, meetings = 2 * n - 2 + climbing.SPARE_ROWS, layout.meetings(climbing.SPARE_ROWS)
        self.partials = layout.partials(layout.parts, n_rows, row_size(layout.parts), meetings)
        self.state = State.of(np.zeros(4 * n - 6, dtype=np.int32), np.zeros(4 * n - 6))

    def set_tree(self, back: Ints, by_slot: Floats) -> None:
        """Change the tree."""
        lengths.set_tree(self.state, back, by_slot)

    def set_branches(self, branches: Branches) -> None:
        """Change the tree."""
        back, splits = to_slots(self.data.taxa, branches)
        self.set_tree(back, np.array([branches[split] for split in splits]))

    def sites(self, slot: int = 0) -> Floats:
        """Return the log-likelihood of each pattern that has some weight, evaluated at a slot."""
        lengths.evaluate(self.partials, self.state, slot)
        return self.partials.sites.take(self.layout.used)

    def smooth(
        self, tolerance: float, slots: Ints | None = None, rounds: int = MOST_ROUNDS
    ) -> float:
        """Fit the lengths of some branches, or of all. Return the log-likelihood."""
        slots = walk(self.state.back) if slots is None else slots
        return lengths.smooth(self.partials, self.state, slots, tolerance, rounds)

    def make(self, move: Move, tree: Rearrangements, back: Ints, by_slot: Floats) -> Ints:
        """Change to a tree after a move. Return the slots in its region, and last the one above.

        The tree is that of the move, or differs from it only in other regions.
        """
        back, by_slot = back.copy(), by_slot.copy()
        slots = [*tree.apply(move, back, by_slot), tree.slot[tree.region(move)[-1]]]
        self.set_tree(back, by_slot)
        return np.array(slots, dtype=np.int32)

    def fuse(self, first: Fit, second: Fit) -> Fit:
        """Change to the better of two trees, with the regions in which the other is better."""
        best, other = sorted((first, second), key=lambda fit: -fit.lnl)
        tree = Rearrangements(self.data.taxa, best.branches, other.branches)
        back, by_slot, lnl = tree.back, tree.lengths, best.lnl
        for move in tree.moves_to(other.topology):
            reached = self.smooth(FUSED_TOLERANCE, self.make(move, tree, back, by_slot), rounds=2)
            if reached > lnl + climbing.LEAST_GAIN:
                back, by_slot, lnl = self.state.back.copy(), self.state.lengths.copy(), reached
        self.set_tree(back, by_slot)
        return Fit(to_branches(back, by_slot), self.estimate, lnl)

    def climb(
        self, constraints: ConstraintKeys, rounds: int = MOST_ROUNDS, *, thorough: bool = False
    ) -> None:
        """Rearrange the tree until no move raises its likelihood, or for some rounds."""
        # The noise of a score for which nothing is fitted grows with the root of the patterns.
        noise = math.sqrt(len(self.layout.used))
        tried, fitted = (3 + 0.15 * noise, 1.5) if thorough else (1 + 0.03 * noise, 0.3)
        effort = climbing.Effort(10 + 0.5 * noise, tried, fitted)
        unsettled = np.ones(len(self.state.back), dtype=bool)
        self.smooth(ROUGH_PER_TAXON * len(self.data.taxa), rounds=ROUGH_ROUNDS)
        for _ in range(rounds):
            if not climbing.climb_round(self.partials, self.state, effort, constraints, unsettled):
                break

    def fit(self) -> Fit:
        """Return the tree and the model as they are."""
        branches = to_branches(self.state.back, self.state.lengths)
        return Fit(branches, self.estimate, lengths.evaluate(self.partials, self.state, 0))
