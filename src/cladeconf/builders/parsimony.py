"""The most parsimonious trees of an alignment."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.builders.base import Builder, Fitted, Replicator, Request
from cladeconf.caveats import Alarm
from cladeconf.data.alignment import Alignment
from cladeconf.data.constraint import Constraint
from cladeconf.data.forest import Forest
from cladeconf.data.splits import TaxonSet
from cladeconf.data.topology import Branches, to_tree
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError
from cladeconf.execution.runner import Runner
from cladeconf.execution.stages import Stage
from cladeconf.jit import new_stream
from cladeconf.parsimony import search
from cladeconf.parsimony.blocks import BITS
from cladeconf.parsimony.patterns import Patterns
from cladeconf.parsimony.ratchet import Shortest, ratchet
from cladeconf.parsimony.steps import tree_length

BATCH_SECONDS = 0.2
RATCHET_SECONDS = 60
MOST_SEARCHES, MOST_CYCLES = 8, 50
NO_INFORMATION = (
    "No site is informative for parsimony, which takes two states that are each in at least two "
    "sequences. Every tree is therefore equally short."
)


class ParsimonyTrees(Builder, Replicator):
    """Builds trees by Fitch parsimony.

    A branch's length is the changes per site that every shortest reconstruction puts on it.
    """

    model = "Fitch"

    def __init__(self, alignment: Alignment) -> None:
        self.alignment = alignment
        self.leaves, self.n_sites = alignment.taxa, alignment.n_sites
        self.taxa, self.patterns = TaxonSet(self.leaves), Patterns(alignment)
        self.unconstrained = Constraint.of(self.taxa).keys
        n, n_patterns = len(self.leaves), alignment.codes.shape[1]
        n_blocks = -(-self.patterns.n_informative // BITS)
        per_state = 1e-9 * n**2 * np.log2(n) + 4e-6 * n * n_blocks
        self.cost = float(self.patterns.n_states * per_state + 5e-9 * self.n_sites)
        self.batch_size = int(np.clip(min(BATCH_SECONDS / self.cost, 2**21 / n_patterns), 1, 256))
        # Two packings, each with eight rows for a leaf, and the weights of a batch.
        packed = 8 * n * self.patterns.n_states * (len(self.patterns.variable) + BITS) // 8
        self.memory = 3 * packed + 32 * self.batch_size * (n_patterns + 4 * n) + 200 * n_patterns

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        patterns, shape = self.patterns, (len(weights), 2 * len(self.leaves) - 2)
        parents, changes = np.empty(shape, dtype=np.int32), np.zeros(shape)
        search.build_forest(
            new_stream(rng),
            patterns.tips,
            patterns.n_states,
            patterns.n_informative,
            np.ascontiguousarray(weights[:, patterns.variable], dtype=np.float64),
            self.unconstrained,
            parents,
            changes,
        )
        return Forest(parents, changes / self.n_sites)

    def estimate(self, runner: Runner, wanted: Sequence[int] = ()) -> Fitted:
        affordable = RATCHET_SECONDS / (2 * self.cost)  # A cycle is two searches.
        n_searches = int(np.clip(affordable // MOST_CYCLES, 2, MOST_SEARCHES))
        n_cycles = int(min(affordable / n_searches, MOST_CYCLES))
        searches = list(runner.map(Stage.RATCHET, self._ratchet, [n_cycles] * n_searches))
        found = reduce(Shortest.pooled, searches)
        n_hits = sum(each.length == found.length for each in searches)
        notes = [] if self.patterns.n_informative else [NO_INFORMATION]
        if len(found.shapes) > 1:
            notes.append(
                f"At least {len(found.shapes):,} trees have the length of {found.length:,} steps. "
                "The tree shown is the strict consensus of those found."
            )
        if n_hits == 1:
            notes.append(
                f"{Alarm.LONE_SEARCH} {n_searches} searches reached {found.length:,} steps, "
                "so shorter trees may exist, and another seed may give another tree."
            )
        tree = self._tree(found.changes)
        return Fitted(self, tree, found.length, notes, details=self._indices(found.length))

    def assess(self, fitted: Fitted, given: Tree) -> Fitted:
        return replace(fitted, score=tree_length(self.alignment, given), details={})

    def _ratchet(self, rng: np.random.Generator, n_cycles: int) -> Shortest:
        return ratchet(rng, self.patterns, n_cycles, self.unconstrained)

    def _tree(self, changes: Branches) -> Tree:
        kept = (split for split in changes if changes[split] or self.taxa.is_trivial(split))
        return to_tree(self.taxa, {split: changes[split] / self.n_sites for split in kept})

    def _indices(self, length: int) -> dict[str, float]:
        """Return those of the indices (Kluge & Farris 1969; Farris 1989) that are not 0/0."""
        fewest, most = self.patterns.fewest_steps, self.patterns.star_steps
        ratios = {
            "consistency_index": (fewest, length),
            "retention_index": (most - length, most - fewest),
        }
        return {name: above / below for name, (above, below) in ratios.items() if below}


def builder(request: Request) -> Builder:
    if request.model is not None:
        raise InputError("model: parsimony has none. Leave it out, or choose another --method.")
    return ParsimonyTrees(request.alignment)
