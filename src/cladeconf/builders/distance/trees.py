"""NJ, BIONJ and UPGMA trees of an alignment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.builders import joining
from cladeconf.builders.base import AdditiveReplicator, Builder, Fitted, Replicator, Request
from cladeconf.builders.distance import distances
from cladeconf.builders.distance.coverage import coverage_notes
from cladeconf.builders.distance.distances import PairDistances
from cladeconf.builders.distance.models import DEFAULT_SHAPE, DistanceModel
from cladeconf.caveats import Alarm
from cladeconf.data.alignment import Alignment
from cladeconf.data.forest import Forest
from cladeconf.errors import name_some
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.options import DEFAULT_REPLICATES
from cladeconf.resampling.pools import SECONDS_PER_SUM, PooledSums

RULE_OF_PAIRS = {
    distances.SATURATED: "were given the largest defined distance",
    distances.DISJOINT: "were given a distance through the nearest third sequence",
}
MOST_AMBIGUOUS = 0.1
# For pools: the fewest sites, and the room for their rows.
LONG, ROW_BYTES, MOST_ROWS, MOST_SUMS = 2000, 2**28, 2**16, 2**14
BYTES_PER_CHANGE = 100


class DistanceTrees(Builder, Replicator):
    """Builds trees by ``nj``, ``bionj`` or ``upgma``."""

    def __init__(
        self, alignment: Alignment, distances: PairDistances, method: str, notes: Sequence[str] = ()
    ) -> None:
        self.model, self.notes = str(distances.model), notes
        self.method, self.alignment, self.distances = method, alignment, distances
        self.leaves = tuple(alignment.taxa[taxon] for taxon in distances.order)
        n, lanes, n_patterns = len(self.leaves), distances.lanes, len(alignment.counts)
        self.batch_size = lanes * int(np.clip(2**18 // (lanes * (n**2 + n_patterns)), 1, 8))
        # A triangle of distances for each replicate, and the square that is joined, with variances.
        self.memory = n**2 * (2 * self.batch_size + 16) + 30 * self.batch_size * n_patterns
        self.memory += self._memory_to_count()

    def _memory_to_count(self) -> int:
        distances = self.distances
        of_steps = 8 * len(self.leaves) * distances.lanes
        of_changes = BYTES_PER_CHANGE * int(distances.n_changes.sum() + len(distances.n_changes))
        return len(distances.tables) * (of_steps + of_changes) + 4 * distances.codes.size

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        return self._join_at_random(rng, self.distances.marked(weights))

    def _join_at_random(self, rng: np.random.Generator, marked: tuple[Floats, Ints]) -> Forest:
        return self._join(marked, joining.random_orders(rng, len(marked[0]), len(self.leaves)))

    def _join(self, marked: tuple[Floats, Ints], orders: Ints) -> Forest:
        pairs, events = self.distances.filled(*marked)
        if self.method == "upgma":
            parents, heights = joining.join(pairs, orders, "average")
            forest = joining.ultrametric_forest(parents, heights / 2)
        else:
            forest = joining.additive_forest(*joining.join(pairs, orders, self.method), pairs)
        return replace(forest, events=events)

    def estimate(self, runner: Runner, wanted: Sequence[int] = ()) -> Fitted:
        n, n_sites = len(self.leaves), self.alignment.n_sites
        self.cost = 5e-11 * self.distances.changes.work + 1e-8 * n**2 + 5e-9 * n_sites
        return self._fitted(self.distances.marked(self.alignment.counts[None].astype(np.float64)))

    def _fitted(self, marked: tuple[Floats, Ints]) -> Fitted:
        notes = self._undefined_pairs(marked[0][0]) if marked[1].any() else []
        # Names break ties, so that neither the seed nor the order of the input changes the tree.
        forest = self._join(marked, np.argsort(self.leaves)[None])
        return Fitted(self, forest.tree(0, self.leaves), notes=[*self.notes, *notes])

    def event_note(self, event: str, at_scale_one: int, in_all: int) -> str:
        return (
            f"At scale 1, {at_scale_one:,} pairs of sequences in the replicates were {event}, and "
            f"{in_all:,} at all scales. They {RULE_OF_PAIRS[event]}."
        )

    def _undefined_pairs(self, marked: Floats) -> list[str]:
        notes, row_starts = [], np.cumsum(np.arange(len(self.leaves)))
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


class PooledDistanceTrees(DistanceTrees, AdditiveReplicator):
    """The same for a long alignment of few taxa, whose counts come from pools.

    Where a row for each site would be too much, the sites are first dealt into bundles.
    """

    def __init__(self, request: Request, distances: PairDistances, notes: Sequence[str]) -> None:
        super().__init__(request.alignment, distances, request.method, notes)
        self.scheme, self.replicates = request.scheme, request.replicates or DEFAULT_REPLICATES
        self.cost = 1e-8 * len(self.leaves) ** 2 + SECONDS_PER_SUM * distances.width

    def _memory_to_count(self) -> int:
        rows = min(self.alignment.n_sites, _most_rows(self.distances)) * self.distances.width
        return 4 * rows + 2 * self.distances.codes.size + 24 * self.alignment.n_sites

    @staticmethod
    def suits(request: Request, distances: PairDistances) -> bool:
        """Say whether pools have room, and beat weighing every pattern for every replicate."""
        scheme, n_sites = request.scheme, request.alignment.n_sites
        n_rows = _most_rows(distances)
        if distances.width > MOST_SUMS:
            return False
        if scheme.name == "genes":
            return scheme.n_units <= n_rows and n_sites >= LONG
        is_enough = n_rows >= min(n_sites, (request.replicates or DEFAULT_REPLICATES) // 2)
        weighing = 1e-8 * n_sites + 5e-11 * float(distances.n_changes @ distances.n_changes)
        is_quicker = n_sites >= LONG and SECONDS_PER_SUM * distances.width < weighing
        return scheme.name == "sites" and is_enough and is_quicker

    def estimate(self, runner: Runner, wanted: Sequence[int] = ()) -> Fitted:
        counts = self.alignment.counts
        patterns = np.repeat(np.arange(len(counts)), counts)
        n_rows = min(len(patterns), _most_rows(self.distances))
        if self.scheme.draws_genes:
            starts, served = np.cumsum([0, *self.scheme.gene_sizes], dtype=np.int64), 0
        else:
            starts = np.arange(n_rows + 1) * len(patterns) // n_rows
            served = self.replicates * (n_rows < len(patterns))
            patterns = runner.rng(Stage.BUNDLES).permutation(patterns)
        rows = self.distances.sums(patterns, starts)
        self.pooled, self.is_bundled = PooledSums.of_units(rows, served), len(rows) < len(patterns)
        self.memory += self.pooled.memory
        totals = rows.sum(axis=0, keepdims=True, dtype=np.float64)
        return self._fitted(self.distances.marked_of_sums(totals.astype(np.float32)))

    def from_sums(self, rng: np.random.Generator, sums: Floats) -> Forest:
        return self._join_at_random(rng, self.distances.marked_of_sums(sums))


def _most_rows(distances: PairDistances) -> int:
    return min(ROW_BYTES // (4 * distances.width), MOST_ROWS)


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
    pairs = PairDistances(alignment, model)
    if request.resamples and PooledDistanceTrees.suits(request, pairs):
        return PooledDistanceTrees(request, pairs, notes)
    return DistanceTrees(alignment, pairs, request.method, notes)
