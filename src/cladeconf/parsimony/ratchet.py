"""The parsimony ratchet (Nixon 1999), and what the shortest trees that it meets have in common."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from cladeconf.arrays import Ints
from cladeconf.data.topology import Branches, ConstraintKeys, to_branches
from cladeconf.jit import new_stream
from cladeconf.parsimony import fitch, search
from cladeconf.parsimony.patterns import Patterns

# A round takes one of two equal places for a subtree at random, so few ties outlast this many.
TIE_ROUNDS = 20
# A ratchet that has come back to one length this often has little left to find.
ENOUGH_RETURNS = 10


@dataclass(frozen=True)
class Shortest:
    """Equally short trees.

    Attributes
    ----------
    changes
        For each branch that all of them have, the fewest changes that any puts on it.
    shapes
        A digest of each distinct tree, without its unsupported branches.
    """

    length: int
    changes: Branches
    shapes: frozenset[bytes]

    def pooled(self, other: "Shortest") -> "Shortest":
        """Return the shorter trees, or both lots if they tie."""
        if self.length != other.length:
            return self if self.length < other.length else other
        changes = {
            split: min(own, other.changes[split])
            for split, own in self.changes.items()
            if split in other.changes
        }
        return Shortest(self.length, changes, self.shapes | other.shapes)


def ratchet(
    rng: np.random.Generator, patterns: Patterns, n_cycles: int, unconstrained: ConstraintKeys
) -> Shortest:
    """Search from a random addition, escape local optima by reweighting, then explore the ties."""
    stream, n = new_stream(rng), patterns.tips.shape[1]
    counts = patterns.counts[: patterns.n_informative]
    informative, _ = patterns.pack(counts)
    variable, unit = patterns.pack(patterns.counts)

    def climb(back: Ints) -> Shortest:
        search.rearrange(stream, informative, back, unconstrained)
        length = round(fitch.fill(variable, back) * unit)
        changes = to_branches(back, fitch.certain_changes(variable, back) * unit)
        inner = (split for split in changes if changes[split] and 1 < split.bit_count() < n - 1)
        shape = blake2b(" ".join(map(hex, sorted(inner))).encode()).digest()
        return Shortest(length, changes, frozenset([shape]))

    best = search.add_stepwise(stream, informative, n, unconstrained)
    found = climb(best)
    returns = 0
    for _ in range(n_cycles):
        if returns == ENOUGH_RETURNS:
            break
        back = best.copy()
        search.rearrange(stream, patterns.pack(rng.poisson(counts))[0], back, unconstrained)
        reached = climb(back)
        if reached.length <= found.length:
            returns = returns + 1 if reached.length == found.length else 0
            best, found = back, found.pooled(reached)
    rounds = 0
    while rounds < TIE_ROUNDS:
        reached = climb(best)
        rounds = rounds + 1 if reached.length == found.length else 0
        found = found.pooled(reached)
    return found
