"""An alignment with its models, and a tree that has been fitted to them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.data.alignment import Alignment
from cladeconf.data.forest import Forest
from cladeconf.data.splits import TaxonSet
from cladeconf.data.substitution import Substitution
from cladeconf.data.topology import Branches
from cladeconf.errors import name_some
from cladeconf.likelihood.lengths import MIN_LENGTH
from cladeconf.likelihood.parameters import Parameters

# A branch that stands for fewer changes is absent.
NO_CHANGES = 0.01
FREQUENCY_ROUNDS = 8
# Single precision puts about this error into the log-likelihood of a site, alike within a part.
ROUNDING = 1e-7
MOST_ROUNDING = 0.01


@dataclass(frozen=True, eq=False)
class Estimate:
    """The free parameters, and what they make of each part's model and speed."""

    values: Floats
    models: tuple[Substitution, ...]
    speeds: Floats
    n_parameters: int


@dataclass(frozen=True, eq=False)
class Fit:
    """A tree with its lengths, the models, and the log-likelihood."""

    branches: Branches
    estimate: Estimate
    lnl: float

    @property
    def topology(self) -> frozenset[int]:
        return frozenset(self.branches)

    @property
    def length(self) -> float:
        return sum(self.branches.values())

    @property
    def n_parameters(self) -> int:
        return len(self.branches) + self.estimate.n_parameters


class Group(NamedTuple):
    """The parts that have one model, and where their parameters start among all."""

    parameters: Parameters
    parts: Ints
    first_value: int

    def own(self, values: Floats) -> Floats:
        """Return a view of the group's values, with a row for each part."""
        start = self.parameters.start
        return values[self.first_value : self.first_value + start.size].reshape(start.shape)


class ModelledAlignment:
    """What a likelihood is computed from.

    The parts have their own parameters and speeds, and share the branch lengths. They have one
    model, or one each.
    ``site_frequencies`` gives some parts a row of frequencies for each of their patterns.

    Attributes
    ----------
    start, lower, upper, speed_places
        The first guess of all free parameters, their bounds, and the places of the parts' speeds.
    """

    def __init__(
        self,
        alignment: Alignment,
        models: Substitution | Sequence[Substitution],
        part_of_pattern: Ints | None = None,
        part_names: tuple[str, ...] = (),
        site_frequencies: Mapping[int, Floats] | None = None,
    ) -> None:
        self.part_names = part_names
        self.alignment, self.taxa = alignment, TaxonSet(alignment.taxa)
        self.counts = alignment.counts.astype(np.float64)
        whole = np.zeros(len(self.counts), dtype=np.int64)
        self.part_of_pattern = whole if part_of_pattern is None else part_of_pattern
        self.n_patterns = np.bincount(self.part_of_pattern)
        self.part_sizes = np.bincount(self.part_of_pattern, self.counts)
        n_parts = len(self.n_patterns)
        self.models = (models,) * n_parts if isinstance(models, Substitution) else tuple(models)
        self.groups = self._grouped(site_frequencies or {})
        self.start = np.concatenate([group.parameters.start.ravel() for group in self.groups])
        self.lower, self.upper = np.concatenate(
            [np.tile([each.lower, each.upper], len(parts)) for each, parts, _ in self.groups],
            axis=1,
        )
        self.speed_places = np.empty(n_parts, dtype=np.int64)
        for group in self.groups:
            self.speed_places[group.parts] = group.own(np.arange(len(self.start), dtype=float))[
                :, 0
            ]

    def _grouped(self, site_frequencies: Mapping[int, Floats]) -> list[Group]:
        alike: dict[tuple[Substitution, int], list[int]] = {}
        for part, model in enumerate(self.models):
            alike.setdefault((model, part if part in site_frequencies else -1), []).append(part)
        groups, n_values, seen = [], 0, self._code_counts()
        for (model, own), parts in alike.items():
            observed = self._frequencies(seen[parts], model.n_states)
            parameters = Parameters(model, observed, site_frequencies.get(own))
            groups.append(Group(parameters, np.array(parts), n_values))
            n_values += parameters.start.size
        return groups

    def _code_counts(self) -> Floats:
        n_parts, n_codes = len(self.models), len(self.alignment.state_sets)
        first_bin = self.part_of_pattern * n_codes
        seen = np.zeros(n_parts * n_codes)
        for row in self.alignment.codes:
            seen += np.bincount(first_bin + row, self.counts, len(seen))
        return seen.reshape(n_parts, n_codes)

    def _frequencies(self, seen: Floats, n_states: int) -> Floats:
        """Count the states in each part, and share out an ambiguous code by their frequencies."""
        allowed = (self.alignment.state_sets[:, None] >> np.arange(n_states) & 1).astype(np.float64)
        amounts: Floats = np.ones((len(seen), n_states))
        for _ in range(FREQUENCY_ROUNDS):
            per_amount = seen / np.maximum(amounts @ allowed.T, 1e-300)
            amounts = amounts * (per_amount @ allowed) + 1e-9
        return amounts

    def estimate(self, values: Floats) -> Estimate:
        """Return what some values of the free parameters stand for."""
        models = list(self.models)
        for group in self.groups:
            for part, model in zip(
                group.parts, group.parameters.models(group.own(values)), strict=True
            ):
                models[part] = model
        return Estimate(values, tuple(models), np.exp(values[self.speed_places]), self.n_parameters)

    def values_like(self, fitted: Sequence[Substitution], speeds: Iterable[float]) -> Floats:
        """Return the values that come nearest to a fitted model and a speed for each part."""
        values, own = self.start.copy(), list(zip(fitted, speeds, strict=True))
        for group in self.groups:
            group.own(values)[:] = [group.parameters.like(*own[part]) for part in group.parts]
        return values

    @property
    def n_parameters(self) -> int:
        """Those of the models and the speeds, whose mean is fixed."""
        return sum(group.parameters.count * len(group.parts) for group in self.groups) - 1

    @property
    def model_name(self) -> str:
        """The distinct models, as they were asked for."""
        return ", ".join(dict.fromkeys(str(group.parameters.model) for group in self.groups))

    @property
    def rounding(self) -> float:
        """About the error that single precision puts into a log-likelihood."""
        return ROUNDING * float(np.linalg.norm(self.part_sizes))

    @property
    def precision(self) -> type[np.floating[Any]]:
        """That in which to fit and to search. Conditioning subtracts a probability from 1."""
        conditioned = any(group.parameters.model.conditioned for group in self.groups)
        return np.float64 if conditioned or self.rounding > MOST_ROUNDING else np.float32

    @property
    def cost(self) -> float:
        """Roughly the seconds that it takes to compute every node's message once."""
        sizes, seconds = self.n_patterns, 2e-7
        for parameters, parts, _ in self.groups:
            n_states, n_classes = parameters.model.n_states, len(parameters.matrix_of_class)
            work = (sizes[parts] + 30).sum() * n_classes * n_states * (n_states + 8)
            seconds += 3e-11 * work * (1 if parameters.site_frequencies is None else 3)
        return float(2 * len(self.taxa) * seconds * np.dtype(self.precision).itemsize / 4)

    @property
    def is_conditioned(self) -> bool:
        """Whether every part has only variable sites."""
        return all(group.parameters.model.conditioned for group in self.groups)

    def sites_behind(self, tree_length: Floats | float) -> Floats | float:
        """Return the sites that a tree's lengths refer to, with any constant ones that are unseen.

        Variable sites that seldom change twice have a very short tree, and stand for very many.
        """
        return self.alignment.n_sites / (-np.expm1(-tree_length) if self.is_conditioned else 1)

    def without_empty(self, lengths: Floats, tree_length: Floats | float) -> Floats:
        """Return lengths in which those that stand for no change are 0."""
        least = np.maximum(NO_CHANGES / self.sites_behind(tree_length), 2 * MIN_LENGTH)
        return np.where(lengths < least, 0, lengths)

    def forest(self, parents: Ints, lengths: Floats) -> Forest:
        """Return trees in which the inner branches that stand for no change are absent."""
        inner = lengths[:, len(self.taxa) :]
        inner[:] = self.without_empty(inner, lengths.sum(axis=1, keepdims=True))
        return Forest(parents, lengths)

    def saturated_parts(self, fit: Fit) -> Bools:
        """Say which parts change more than once on an average branch, unless all do."""
        saturated: Bools = fit.estimate.speeds * np.mean([*fit.branches.values()]) > 1
        return saturated & ~saturated.all()

    def sites_per_length(self, fit: Fit) -> float:
        """Return the changes that a unit of length stands for, outside saturated parts."""
        seen = (self.part_sizes * fit.estimate.speeds) @ ~self.saturated_parts(fit)
        return float(seen * self.sites_behind(fit.length) / self.alignment.n_sites)

    def notes(self, fit: Fit) -> list[str]:
        """Name the saturated parts."""
        if saturated := name_some(compress(self.part_names, self.saturated_parts(fit))):
            return [
                "These parts are saturated, say next to nothing of the tree, and inflate all its "
                f"branch lengths: {saturated}. Check their alignments."
            ]
        return []

    def describe(self, fit: Fit) -> dict[str, Any]:
        """Return the fitted model; for several parts, each one's with its speed."""
        models, speeds = list(map(str, fit.estimate.models)), fit.estimate.speeds.tolist()
        if len(models) == 1:
            return {"model": models[0], "n_parameters": fit.n_parameters}
        return {
            "parts": [
                {"name": name, "model": model, "rate": speed}
                for name, model, speed in zip(self.part_names, models, speeds, strict=True)
            ],
            "n_parameters": fit.n_parameters,
        }
