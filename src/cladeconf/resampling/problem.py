"""What every measure needs of an analysis: draw at a scale, around a centre, and tally."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import islice
from typing import Any

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.execution.runner import Runner, block_sizes
from cladeconf.execution.stages import Stage
from cladeconf.regions import Region


class Sampler(ABC):
    """Draws replicates. A replicate is a *point*: weights on the units, or parameter values.

    Attributes
    ----------
    centre
        The point of the data themselves.
    n_units
        How many units a replicate at scale 1 draws; None if any scale can be drawn exactly.
    """

    centre: Floats
    n_units: int | None = None

    def sample_size(self, scale: float) -> int:
        """Return how many units are drawn at a scale."""
        assert self.n_units is not None
        return max(1, round(self.n_units / scale))

    def realise(self, scale: float) -> float:
        """Return the nearest scale that a whole number of units gives."""
        return scale if self.n_units is None else self.n_units / self.sample_size(scale)

    def realise_all(self, scales: Floats, least: int) -> list[float]:
        """Return the distinct scales that draw at least so many units; else 1 alone."""
        realised = np.unique([self.realise(scale) for scale in scales]).tolist()
        if self.n_units is not None and self.n_units < least:
            return [1.0]
        return [s for s in realised if self.n_units is None or self.sample_size(s) >= least]

    @abstractmethod
    def draw(
        self, rng: np.random.Generator, scale: float, count: int, centre: Floats | None = None
    ) -> Floats:
        """Return a row for each replicate. Several centres each get an equal run of the rows."""

    def draw_posterior(self, rng: np.random.Generator, count: int) -> Floats:
        """Return points from the posterior distribution under a flat prior."""
        raise NotImplementedError

    def admissible(self, points: Floats) -> Floats:
        """Return the possible points nearest to some that were extrapolated."""
        return points

    def standardise(self, deviations: Floats) -> Floats:
        """Return deviations from the data in coordinates in which replicates have unit variance."""
        return deviations

    def coskewness(self, first: Floats, second: Floats) -> Floats:
        """Return E[(first . w) (second . w) w], for standardised replicates w."""
        return np.zeros_like(first)


def each_centre(centres: Floats, count: int) -> Floats:
    """Return the centre of each of ``count`` replicates."""
    rows = np.atleast_2d(centres)
    return np.repeat(rows, count // len(rows), axis=0)


@dataclass
class Tally:
    """What a number of replicates at one scale came to.

    Attributes
    ----------
    hits
        The credit of each hypothesis: 1 for each replicate in which it holds, less in a tie.
    size
        The replicates that gave an answer. Failed ones are left out, and counted in ``events``.
    sums
        Sums over the replicates of statistics other than the credit, by name.
    found
        The credit of hypotheses that were not listed beforehand, by a key of the problem's.
    events
        How often each notable thing happened.
    kept
        Whatever the problem was asked to keep of the replicates themselves.
    """

    hits: Floats
    size: int
    sums: dict[str, Floats] = field(default_factory=dict)
    found: Counter[Hashable] = field(default_factory=Counter)
    events: Counter[str] = field(default_factory=Counter)
    kept: list[Any] = field(default_factory=list)

    def absorb(self, other: "Tally") -> "Tally":
        """Add another tally of the same problem and scale to this one."""
        self.hits = self.hits + other.hits
        self.size += other.size
        self.sums = {name: total + other.sums[name] for name, total in self.sums.items()}
        if other.found or other.events:  # Even an empty update costs more than all the rest.
            self.found.update(other.found)
            self.events.update(other.events)
        self.kept += other.kept
        return self


FAILED = "failed replicates"


def enough_answers(answered: float, drawn: int) -> bool:
    """Say whether so few replicates failed that leaving them out cannot bias a count much."""
    return answered >= 0.9 * drawn


class Problem(ABC):
    """An estimator, a sampler and a list of hypotheses.

    A problem need only define `judge`. It may override `tally` to be faster, or to report more.

    Attributes
    ----------
    variance_inflation
        The most by which a short cut in `tally` multiplies the binomial variance of a count.
    largest_scale
        The largest scale at which the estimator can be relied on.
    """

    sampler: Sampler
    variance_inflation: float = 1.0
    largest_scale: float = np.inf

    @abstractmethod
    def judge(self, rng: np.random.Generator, points: Floats) -> Floats:
        """Return the credit of each hypothesis (columns) at each point; NaN where it fails."""

    def judge_one(self, rng: np.random.Generator, points: Floats, hypothesis: int) -> Floats:
        """Return one column of `judge`."""
        return self.judge(rng, points)[:, hypothesis]

    def region(self, hypothesis: int) -> Region | None:
        """Return a hypothesis as a region of the standard normal model, if it has that form."""
        return None

    @property
    def dimension(self) -> int:
        """The number of coordinates of the normal model."""
        return self.sampler.centre.size

    @property
    def batch_size(self) -> int:
        """How many points to draw and judge at once."""
        return int(np.clip(2**18 // self.sampler.centre.size, 8, 4096))

    def block_size(self, replicates: int) -> int:
        """Return how many replicates a scale one call of `tally` should take."""
        return self.batch_size

    def scale_groups(self, scales: Sequence[float]) -> list[Sequence[float]]:
        """Return the scales that one call of `tally` takes together; by default each alone."""
        return [[scale] for scale in scales]

    def tally(self, rng: np.random.Generator, count: int, scales: Sequence[float]) -> list[Tally]:
        """Draw ``count`` replicates at each scale, and tally them."""
        return [self.tally_points(rng, self.sampler.draw(rng, scale, count)) for scale in scales]

    def tally_points(self, rng: np.random.Generator, points: Floats) -> Tally:
        """Tally replicates that were drawn elsewhere."""
        credit = self.judge(rng, points)
        answered = credit[~np.isnan(credit[:, 0])]
        failures = Counter({FAILED: len(credit) - len(answered)})
        return Tally(answered.sum(axis=0, dtype=np.float64), len(answered), events=+failures)


def tally_scales(
    problem: Problem, runner: Runner, scales: Sequence[float], replicates: int
) -> list[Tally]:
    """Tally a problem's replicates at each scale."""
    sizes = block_sizes(replicates, problem.block_size(replicates))
    groups = problem.scale_groups(scales)
    jobs = [(size, group) for group in groups for size in sizes]
    blocks = runner.map(Stage.RESAMPLING, partial(_scales_block, problem), jobs)
    return [tally for _ in groups for tally in add_up(islice(blocks, len(sizes)))]


def _scales_block(
    problem: Problem, rng: np.random.Generator, job: tuple[int, Sequence[float]]
) -> list[Tally]:
    return problem.tally(rng, *job)


def tally_posterior(problem: Problem, runner: Runner, replicates: int) -> Tally:
    """Tally a problem's Bayesian bootstrap (Rubin 1981)."""
    sizes = block_sizes(replicates, problem.batch_size)
    blocks = runner.map(Stage.POSTERIOR, partial(_posterior_block, problem), sizes)
    return reduce(Tally.absorb, blocks)


def _posterior_block(problem: Problem, rng: np.random.Generator, count: int) -> Tally:
    return problem.tally_points(rng, problem.sampler.draw_posterior(rng, count))


def add_up(blocks: Iterable[list[Tally]]) -> list[Tally]:
    """Add up blocks that each have the same list of tallies."""
    return reduce(lambda total, block: list(map(Tally.absorb, total, block)), blocks)
