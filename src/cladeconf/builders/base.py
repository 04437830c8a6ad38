"""What a tree builder is."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.confidence.estimates import Estimates
from cladeconf.confidence.searched import Searches
from cladeconf.data.alignment import Alignment
from cladeconf.data.constraint import Constraint
from cladeconf.data.forest import Forest
from cladeconf.data.tree import Tree
from cladeconf.execution.runner import Runner
from cladeconf.resampling.pools import PooledSums
from cladeconf.resampling.schemes import Scheme


class Request(NamedTuple):
    """An alignment, where the patterns of its genes start, and the options of a builder.

    Attributes
    ----------
    resamples
        False if only the tree is wanted.
    given
        The tree to report, if that is not to be the estimated one.
    """

    alignment: Alignment
    scheme: Scheme
    gene_starts: Ints | None
    gene_names: tuple[str, ...]
    gene_models: Sequence[str | None]
    method: str
    model: str | None
    bootstrap: str | None
    merge: bool = False
    searches: int | None = None
    replicates: int | None = None
    constraint: Constraint | None = None
    resamples: bool = True
    given: Tree | None = None


class Replicator(ABC):
    """Turns weights on the patterns into trees.

    Attributes
    ----------
    batch_size
        How many replicates to build at once.
    cost
        Roughly the seconds that one replicate takes, worked out from the size of the input.
    memory
        The bytes that one thread needs, if that may be more than a machine has.
    largest_scale
        Beyond this, its trees cannot be trusted to be those of the resamples.
    """

    batch_size: int
    cost: float
    memory: int = 1
    largest_scale: float = math.inf

    @abstractmethod
    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        """Return a tree for each row of weights, with ties broken at random."""

    def event_note(self, event: str, at_scale_one: int, in_all: int) -> str:
        """Say how often one of its forests' events happened."""
        return f"{event}: {at_scale_one:,} at scale 1, and {in_all:,} at all scales."


class AdditiveReplicator(Replicator):
    """One that needs only sums over a resample's sites, which pools give cheaply.

    If it ``is_bundled``, each row of its pool stands for several sites.
    """

    pooled: PooledSums
    is_bundled = False

    @abstractmethod
    def from_sums(self, rng: np.random.Generator, sums: Floats) -> Forest:
        """Return a tree for each row of sums."""


class OfBundles(Replicator):
    """Builds an additive replicator's trees from weights on the rows of its pool."""

    def __init__(self, whole: AdditiveReplicator) -> None:
        self.whole, self.batch_size = whole, 128

    def build(self, rng: np.random.Generator, weights: Floats) -> Forest:
        return self.whole.from_sums(rng, weights.astype(np.float32) @ self.whole.pooled.rows)


@dataclass(frozen=True)
class Fitted:
    """A builder that has seen the data: their tree, and what builds the trees of their resamples.

    Attributes
    ----------
    undecided
        Splits that some but not all of the equally good trees have, if the tree may hold one.
    sites_per_length
        The changes that a unit of branch length stands for, if that is not the number of sites.
    measures
        Those that it computes itself, for a list of splits and from so many replicates.
    decisive_sites
        If it can: for each split, the sites for it and for its two alternatives.
    searches
        If the replicator is a short cut, the real searches by which its counts are corrected.
    settings
        Those that were settled only by the data, such as the model.
    """

    replicator: Replicator
    tree: Tree
    score: float | None = None
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    undecided: frozenset[int] = frozenset()
    sites_per_length: float | None = None
    measures: Mapping[str, Callable[[Sequence[int], int, Runner], Estimates]] = field(
        default_factory=dict
    )
    settings: Mapping[str, Any] = field(default_factory=dict)
    searches: Searches | None = None
    decisive_sites: Callable[[], Mapping[int, Floats]] = dict


class Builder(ABC):
    """Estimates a tree. Its forests number the ``leaves`` in their order here."""

    leaves: tuple[str, ...]
    model: str = ""
    memory: int = 1

    @abstractmethod
    def estimate(self, runner: Runner, wanted: Sequence[int] = ()) -> Fitted:
        """Fit the data. The ``wanted`` splits will be asked about, in the tree or not."""

    def assess(self, fitted: Fitted, given: Tree) -> Fitted:
        """Return the score, details and measures to report with another tree than the estimate."""
        return replace(fitted, score=None)
