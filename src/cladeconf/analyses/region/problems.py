"""Problems that users state themselves: a region of the normal model, or an estimator."""

import math
import numbers
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.errors import InputError
from cladeconf.regions import Region
from cladeconf.resampling.problem import FAILED, Problem, Sampler, Tally
from cladeconf.resampling.samplers import Normal


class NormalProblem(Problem):
    """The hypothesis that the mean of a normal observation lies in a standardised region."""

    def __init__(self, region: Region, dimension: int) -> None:
        self.sampler, self._region = Normal(dimension), region

    def judge(self, rng: np.random.Generator, points: Floats) -> Floats:
        return self._region.contains(points)[:, None].astype(np.float64)

    def region(self, hypothesis: int) -> Region:
        return self._region


@dataclass(frozen=True)
class Estimator:
    """A user's function, called with the ``arguments`` that stand for one point or for many."""

    function: Callable[..., Any]
    arguments: Callable[[Any], tuple[Any, ...]]
    vectorized: bool

    def on_data(self, centre: Floats) -> Any:
        """Return the outcome for the data themselves, which must have one."""
        outcome = self.outcomes(centre[None])[0]
        if isinstance(outcome, Exception):
            raise InputError(f"The estimator raised {outcome!r} on the data.") from outcome
        if _is_failure(outcome):
            raise InputError(f"The estimator returned {outcome} for the data themselves.")
        return outcome.item() if isinstance(outcome, np.generic) else outcome

    def outcomes(self, points: Floats) -> Any:
        """Return the outcome of each point, or the exception that it raised."""
        if not self.vectorized:
            return [self._attempt(point) for point in points]
        outcomes = self._attempt(points)
        if isinstance(outcomes, Exception):
            # Halving finds the replicates at fault, and keeps the others.
            halves = np.array_split(points, 2) if len(points) > 1 else []
            return [each for half in halves for each in self.outcomes(half)] or [outcomes]
        if (
            isinstance(outcomes, str)
            or not hasattr(outcomes, "__len__")
            or len(outcomes) != len(points)
        ):
            raise InputError(
                f"A vectorized estimator must return one outcome for each of the {len(points)} "
                "replicates along the first axis of its input."
            )
        return outcomes if isinstance(outcomes, list) else np.asarray(outcomes)

    def _attempt(self, points: Floats) -> Any:
        arguments = self.arguments(points)
        try:
            return self.function(*arguments)
        except Exception as error:
            return error


def _is_failure(outcome: object) -> bool:
    is_nan = isinstance(outcome, numbers.Real) and math.isnan(outcome)
    return is_nan or outcome is None or isinstance(outcome, Exception)


class YesOrNo(Problem):
    """The hypothesis that an estimator says yes. It may return 0.5 for a tie."""

    def __init__(self, estimator: Estimator, sampler: Sampler) -> None:
        self.estimator, self.sampler = estimator, sampler

    def judge(self, rng: np.random.Generator, points: Floats) -> Floats:
        outcomes = self.estimator.outcomes(points)
        if isinstance(outcomes, list):
            outcomes = [None if isinstance(each, Exception) else each for each in outcomes]
        try:
            credit = np.asarray(outcomes, dtype=np.float64).reshape(len(points), 1)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The estimator mixes yes or no with other outcomes: {error}."
            ) from None
        if len(odd := credit[(credit != 0) & (credit != 1) & (np.abs(credit - 0.5) > 0)]):
            raise InputError(
                f"The estimator returned {odd[0]}. It must return a decision: True, False, 0.5 "
                "for a tie, or a label such as a string or an integer."
            )
        return credit


class Labels(Problem):
    """For each listed label, the hypothesis that an estimator returns it."""

    def __init__(self, estimator: Estimator, sampler: Sampler, labels: Sequence[Hashable]) -> None:
        self.estimator, self.sampler, self.labels = estimator, sampler, labels

    def _distinct(self, points: Floats) -> tuple[list[Any], Any]:
        """Return the distinct outcomes, with None for failure, and which each point had."""
        outcomes = self.estimator.outcomes(points)
        if isinstance(outcomes, np.ndarray) and outcomes.ndim == 1 and outcomes.dtype != object:
            values, index = np.unique(outcomes, return_inverse=True)
            return [None if _is_failure(value) else value for value in values.tolist()], index
        numbering: dict[Hashable, int] = {}
        places = [numbering.setdefault(as_label(each), len(numbering)) for each in outcomes]
        return list(numbering), np.array(places)

    def judge(self, rng: np.random.Generator, points: Floats) -> Floats:
        distinct, index = self._distinct(points)
        rows = [
            [np.nan if one is None else one == label for label in self.labels] for one in distinct
        ]
        credit: Floats = np.array(rows, dtype=np.float64)[index]
        return credit

    def tally_points(self, rng: np.random.Generator, points: Floats) -> Tally:
        distinct, index = self._distinct(points)
        found = Counter(dict(zip(distinct, np.bincount(index).tolist(), strict=True)))
        failures = Counter({FAILED: found.pop(None, 0)})
        hits = np.array([found.pop(label, 0) for label in self.labels], dtype=np.float64)
        return Tally(hits, len(points) - failures[FAILED], found=found, events=+failures)


def as_label(outcome: Any) -> Hashable:
    """Return an outcome in a form that can be counted; None for a failure."""
    if isinstance(outcome, np.ndarray | np.generic):
        outcome = outcome.tolist()
    if _is_failure(outcome):
        return None
    if isinstance(outcome, list):
        return tuple(map(as_label, outcome))
    if isinstance(outcome, set):
        return frozenset(outcome)
    if not isinstance(outcome, Hashable):
        raise InputError(f"The estimator returned a {type(outcome).__name__}, which is no label.")
    return outcome
