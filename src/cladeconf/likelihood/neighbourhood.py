"""The moves around a fitted tree, with what each does to the likelihood of every pattern."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.data.constraint import Constraint
from cladeconf.data.rearrangements import Links, Move, MoveTable, Rearrangements
from cladeconf.execution.runner import Runner, blocks_of
from cladeconf.execution.stages import Stage
from cladeconf.likelihood.alignment import Fit, ModelledAlignment
from cladeconf.likelihood.engine import MOST_ROUNDS, Engine

TOLERANCE = 0.02
MOVES_PER_BLOCK, LEAST_BLOCKS = (8, 64), 4


class Neighbourhood:
    """Moves, each with the lengths in and around its region fitted, in at most some rounds.

    Attributes
    ----------
    leads
        By move and pattern, the log-likelihood after the move less that before.
    """

    def __init__(
        self,
        data: ModelledAlignment,
        centre: Fit,
        constraint: Constraint | None = None,
        rounds: int = MOST_ROUNDS,
    ) -> None:
        self.data, self.centre, self.rounds = data, centre, rounds
        self.constraint = constraint or Constraint.of(data.taxa)
        self.tree = Rearrangements(data.taxa, centre.branches)
        self.moves: list[Move] = []
        self.links: list[Links] = []
        self.leads: Floats = np.empty((0, len(data.counts)), dtype=np.float32)

    def add(self, moves: Iterable[Move], runner: Runner) -> None:
        """Fit those of some moves that are new, and that the constraint allows."""
        # Moves in one place follow each other, and so share most partial likelihoods.
        new = sorted({*moves} - {*self.moves}, key=lambda move: [*map(sorted, move)])
        if self.constraint.splits:
            new = [move for move in new if self.constraint.allows(move.on(self.centre.branches))]
        blocks = blocks_of(new, int(np.clip(-(-len(new) // LEAST_BLOCKS), *MOVES_PER_BLOCK)))
        fitted = list(
            runner.map(
                Stage.MOVES, partial(_fit, self.data, self.centre, self.tree, self.rounds), blocks
            )
        )
        # New lists, so that a shallow copy can be extended without changing the original.
        self.moves = self.moves + new
        self.links = self.links + [each for links, _ in fitted for each in links]
        self.leads = np.concatenate([self.leads, *(leads for _, leads in fitted)])

    def add_trees(self, trees: Iterable[frozenset[int]], runner: Runner) -> None:
        """Fit the moves that lead to other binary trees."""
        self.add((move for tree in {*trees} for move in self.tree.moves_to(tree)), runner)

    def keep(self, places: Sequence[int]) -> None:
        """Drop all moves but some."""
        self.moves, self.links = [self.moves[i] for i in places], [self.links[i] for i in places]
        self.leads = self.leads[places]

    @property
    def gains(self) -> Floats:
        """What each move gains on the data themselves."""
        return np.array([row @ self.data.counts for row in self.leads])

    @property
    def spreads(self) -> Floats:
        """About the standard deviation of each gain, over resamples of the sites."""
        return np.sqrt([row**2 @ self.data.counts for row in self.leads], dtype=np.float64)

    def has_empty_branch(self, place: int) -> bool:
        """Say whether one of a move's new branches was fitted to no length."""
        slots, _, lengths = self.links[place]
        new = np.isin(slots, [self.tree.slot[split] for split in self.moves[place].removed])
        return not self.data.without_empty(lengths[new], self.centre.length).all()

    def tree_after(self, chosen: Bools) -> frozenset[int]:
        """Return the splits of the centre after some moves with disjoint regions."""
        splits = self.centre.topology
        for move in compress(self.moves, chosen):
            splits = move.on(splits)
        return splits

    def tree_with(self, chosen: Bools) -> tuple[Ints, Floats]:
        """Return ``back`` and the lengths by slot, after some moves with disjoint regions."""
        back, lengths = self.tree.back.copy(), self.tree.lengths.copy()
        for slots, ends, fitted in compress(self.links, chosen):
            back[slots], back[ends] = ends, slots
            lengths[slots] = lengths[ends] = fitted
        return back, lengths

    def table(self) -> MoveTable:
        return MoveTable.of(self.tree, self.moves, self.links)


def _fit(
    data: ModelledAlignment,
    centre: Fit,
    tree: Rearrangements,
    rounds: int,
    _: np.random.Generator,
    moves: Sequence[Move],
) -> tuple[list[Links], Floats]:
    engine = Engine(data, centre.estimate)
    engine.set_tree(tree.back, tree.lengths)
    before, links = engine.sites(), []
    leads = np.empty((len(moves), len(before)), dtype=np.float32)
    for move, row in zip(moves, leads, strict=True):
        slots = engine.make(move, tree, tree.back, tree.lengths)
        engine.smooth(TOLERANCE, slots, rounds)
        row[:] = engine.sites(int(slots[-1])) - before
        below = slots[:-1]
        links.append(Links(below, engine.state.back[below], engine.state.lengths[below]))
    return links, leads
