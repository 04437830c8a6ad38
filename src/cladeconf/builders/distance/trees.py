"""NJ, BIONJ and UPGMA trees of an alignment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.builders import joining
from cladeconf.builders.base import Builder, Fitted, Replicator, Request
from cladeconf.builders.distance import distances
from cladeconf.builders.distance.coverage import coverage_notes
from cladeconf.builders.distance.distances import PairDistances
from cladeconf.builders.distance.models import DEFAULT_SHAPE, DistanceModel
from cladeconf.caveats import Alarm
from cladeconf.data.alignment import Alignment
from cladeconf.data.forest import Forest
from cladeconf.errors import name_some
from cladeconf.execution.runner import Runner

RULE_OF_PAIRS = {
    distances.SATURATED: "were given the largest defined distance",
    distances.DISJOINT: "were given a distance through the nearest third sequence",
}
MOST_AMBIGUOUS = 0.1


class DistanceTrees(Builder, Replicator):
    """Builds trees by ``nj``, ``bionj`` or ``upgma``."""

    def __init__(
        self, alignment: Alignment, model: DistanceModel, method: str, notes: Sequence[str] = ()
    ) -> None:
        self.model, self.notes = str(model), notes
        self.method, self.counts = method, alignment.counts
        self.distances = PairDistances(alignment, model)
        self.leaves = tuple(alignment.taxa[taxon] for taxon in self.distances.order)
        n, lanes = len(self.leaves), self.distances.lanes
        self.cost = 5e-11 * self.distances.changes.work + 1e-8 * n**2 + 5e-9 * alignment.n_sites
        self.batch_size = lanes * int(np.clip(2**18 // (lanes * (n**2 + len(self.counts))), 1, 8))
        # A triangle of distances for each replicate, and the square that is joined, with variances.
        self.memory = n**2 * (2 * self.batch_size + 4 + 4 * (method == "bionj"))

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        return self._join(weights, joining.random_orders(rng, len(weights), len(self.leaves)))

    def _join(self, weights: Floats, orders: Ints) -> Forest:
        pairs, events = self.distances(weights)
        if self.method == "upgma":
            parents, heights = joining.join(pairs, orders, "average")
            forest = joining.ultrametric_forest(parents, heights / 2)
        else:
            forest = joining.additive_forest(*joining.join(pairs, orders, self.method), pairs)
        return replace(forest, events=events)

    def estimate(self, runner: Runner, wanted: Sequence[int] = ()) -> Fitted:
        # Names break ties, so that neither the seed nor the order of the input changes the tree.
        weights = self.counts[None].astype(np.float64)
        forest = self._join(weights, np.argsort(self.leaves)[None])
        notes = self._undefined_pairs(weights) if forest.events else []
        return Fitted(self, forest.tree(0, self.leaves), notes=[*self.notes, *notes])

    def event_note(self, event: str, at_scale_one: int, in_all: int) -> str:
        return (
            f"At scale 1, {at_scale_one:,} pairs of sequences in the replicates were {event}, and "
            f"{in_all:,} at all scales. They {RULE_OF_PAIRS[event]}."
        )

    def _undefined_pairs(self, weights: Floats) -> list[str]:
        marked, notes = self.distances.marked(weights)[0][0], []
        row_starts = np.cumsum(np.arange(len(self.leaves)))
        marks = (distances.SATURATED_MARK, distances.DISJOINT_MARK)
        for (kind, rule), mark in zip(RULE_OF_PAIRS.items(), marks, strict=True):
            pairs = np.flatnonzero(marked == mark)
            rows = np.searchsorted(row_starts, pairs, side="right")
            columns = pairs - row_starts[rows - 1]
            named = [
                f"{self.leaves[j]} and {self.leaves[i]}" for i, j in zip(rows, columns, strict=True)
            ]
            if named:
                notes.append(
                    f"{Alarm.UNSURE_PAIRS} that are {kind}, which {rule}: "
                    f"{name_some(named, 10)}. Their place in the tree is unsure."
                )
        return notes


def builder(request: Request) -> Builder:
    alignment = request.alignment
    model = DistanceModel.parse(request.model, alignment.data_type, len(alignment.states))
    notes = coverage_notes(alignment)
    codes = np.bincount(
        alignment.codes[:, alignment.sampled_patterns(1 + alignment.n_sites // 10_000)].ravel()
    )
    n_ambiguous, n_plain = (
        codes[len(alignment.states) + 1 :].sum(),
        codes[: len(alignment.states)].sum(),
    )
    if n_ambiguous > MOST_AMBIGUOUS * (n_ambiguous + n_plain):
        notes.append(
            f"{Alarm.AMBIGUOUS}, as R and Y are: {n_ambiguous / (n_ambiguous + n_plain):.0%} of "
            "them. Distances drop such letters, so this tree rests on the others alone, and may be "
            "a star for that reason. --method ml and parsimony use them."
        )
    if model.shape and "{" not in str(request.model):
        notes.append(
            f"The gamma shape is taken as {DEFAULT_SHAPE:g}, not estimated. Set it as in +G{{0.5}}."
        )
    return DistanceTrees(alignment, model, request.method, notes)
