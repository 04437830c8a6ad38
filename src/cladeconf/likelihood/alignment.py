"""An alignment with its model, and a tree that has been fitted to them."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.data.alignment import Alignment
from cladeconf.data.forest import Forest
from cladeconf.data.splits import TaxonSet
from cladeconf.data.substitution import Substitution
from cladeconf.data.topology import Branches
from cladeconf.errors import name_some
from cladeconf.likelihood.climbing import SPARE_ROWS
from cladeconf.likelihood.lanes import LANES
from cladeconf.likelihood.parameters import Parameters

# A branch that stands for fewer changes is absent.
NO_CHANGES = 0.01
FREQUENCY_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Fit:
    """A tree with its lengths, the free `Parameters` of the model, and the log-likelihood."""

    branches: Branches
    values: Floats
    lnl: float

    @property
    def topology(self) -> frozenset[int]:
        return frozenset(self.branches)


class ModelledAlignment:
    """What a likelihood is computed from.

    Part ``i`` has the patterns from ``part_starts[i]`` up to ``part_starts[i + 1]``. The parts have
    their own parameters and speeds, and share the branch lengths.

    Attributes
    ----------
    allowed
        For each code, 1 for each state that it allows.
    common_states
        For each pattern, 1 for each state that every sequence allows.
    """

    def __init__(
        self,
        alignment: Alignment,
        model: Substitution,
        part_starts: Ints | None = None,
        part_names: tuple[str, ...] = (),
    ) -> None:
        self.part_names = part_names
        self.alignment, self.model, self.taxa = alignment, model, TaxonSet(alignment.taxa)
        self.counts = alignment.counts.astype(np.float64)
        self.part_starts = np.array([0, len(self.counts)]) if part_starts is None else part_starts
        states = np.arange(len(alignment.states))
        self.allowed = (alignment.state_sets[:, None] >> states & 1).astype(np.float64)
        common = np.bitwise_and.reduce(alignment.state_sets[alignment.codes], axis=0)
        self.common_states = (common[:, None] >> states & 1).astype(bool)
        self.parameters = Parameters(model, self._observed_frequencies())

    def _observed_frequencies(self) -> Floats:
        """Count the states in each part, and share out an ambiguous code by their frequencies."""
        n_parts, n_codes = len(self.part_starts) - 1, len(self.allowed)
        first_bin = np.repeat(np.arange(n_parts) * n_codes, np.diff(self.part_starts))
        seen = np.zeros(n_parts * n_codes)
        for row in self.alignment.codes:
            seen += np.bincount(first_bin + row, self.counts, len(seen))
        amounts: Floats = np.ones((n_parts, self.allowed.shape[1]))
        for _ in range(FREQUENCY_ROUNDS):
            per_amount = seen.reshape(n_parts, n_codes) / (amounts @ self.allowed.T)
            amounts = amounts * (per_amount @ self.allowed) + 1e-9
        return amounts

    @property
    def row_size(self) -> int:
        """The numbers in one node's partial likelihoods."""
        n_lanes = len(self.counts) + LANES * (len(self.part_starts) - 1)
        return n_lanes * self.model.n_categories * (len(self.alignment.states) + 1)

    @property
    def memory(self) -> int:
        """The most bytes that one thread needs."""
        n = len(self.taxa)
        return int(8 * self.row_size * (n + SPARE_ROWS + n / self.model.n_categories))

    @property
    def cost(self) -> float:
        """Roughly the seconds that it takes to compute every node's partials once."""
        per_number = 3e-10 if self.alignment.data_type == "dna" else 8e-10
        return len(self.taxa) * (per_number * self.row_size + 3e-7)

    def without_empty(self, lengths: Floats) -> Floats:
        """Return lengths in which those that stand for no change are 0."""
        return np.where(lengths * self.alignment.n_sites < NO_CHANGES, 0, lengths)

    def forest(self, parents: Ints, lengths: Floats) -> Forest:
        """Return trees in which the inner branches that stand for no change are absent."""
        inner = lengths[:, len(self.taxa) :]
        inner[:] = self.without_empty(inner)
        return Forest(parents, lengths)

    @property
    def part_sizes(self) -> Floats:
        return np.add.reduceat(self.counts, self.part_starts[:-1])

    def saturated_parts(self, fit: Fit) -> Bools:
        """Say which parts change more than once on an average branch, unless all do."""
        saturated: Bools = np.exp(fit.values[:, 0]) * np.mean([*fit.branches.values()]) > 1
        return saturated & ~saturated.all()

    def sites_per_length(self, fit: Fit) -> float:
        """Return the changes that a unit of length stands for, outside saturated parts."""
        return float((self.part_sizes * np.exp(fit.values[:, 0])) @ ~self.saturated_parts(fit))

    def notes(self, fit: Fit) -> list[str]:
        """Name the saturated parts."""
        if saturated := name_some(compress(self.part_names, self.saturated_parts(fit))):
            return [
                "These parts are saturated, say next to nothing of the tree, and inflate all its "
                f"branch lengths: {saturated}. Check their alignments."
            ]
        return []

    def describe(self, values: Floats) -> dict[str, Any]:
        """Return the fitted model; for several parts, each one's with its speed."""
        models = list(map(str, self.parameters.models(values)))
        if len(models) == 1:
            return {"model": models[0]}
        speeds = np.exp(values[:, 0]).tolist()
        return {
            "parts": [
                {"name": name, "model": model, "rate": speed}
                for name, model, speed in zip(self.part_names, models, speeds, strict=True)
            ]
        }
