"""One measure's values for a list of hypotheses, with their errors and standing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np
from numpy.typing import NDArray
from scipy import special

from cladeconf.arrays import Bools, Floats, Ints
from cladeconf.caveats import Caveat
from cladeconf.measures import MEASURES, Status, Value

ESTIMATE, UPPER, LOWER, NONE = "estimate", "upper", "lower", "none"

BOUND_LEVEL = 0.95
BOUND_Z = float(special.ndtri(BOUND_LEVEL))
# An exact probability this small carries no more meaning than its being small.
SMALLEST_EXACT = 1e-15


@dataclass(frozen=True)
class Estimates:
    """Values of p(H), one for each hypothesis.

    Attributes
    ----------
    se
        The Monte Carlo standard error.
    status
        ``estimate``; ``upper`` or ``lower`` for a one-sided 95% bound; ``none`` where the value
        is NaN.
    caveats
        For each, the hypotheses to which it applies.
    """

    value: Floats
    se: Floats
    status: NDArray[np.str_]
    caveats: dict[Caveat, Bools] = field(default_factory=dict)

    @classmethod
    def of(cls, value: Floats, se: Floats | float = 0.0, status: str = ESTIMATE) -> "Estimates":
        """Give all values one status."""
        return cls(value, np.broadcast_to(se, value.shape), np.full(value.shape, status))

    @classmethod
    def exact(cls, value: Floats) -> "Estimates":
        """Return values that have no Monte Carlo error."""
        return replace(cls.of(value).bounded(SMALLEST_EXACT), se=np.zeros(value.shape))

    @classmethod
    def from_z(cls, z: Floats, se: Floats, floor: Floats | float) -> "Estimates":
        """Return upper normal tails; those within ``floor`` of 0 or 1 as bounds."""
        estimates = cls.of(special.ndtr(-z), normal_density(z) * se)
        return estimates.bounded(floor, special.ndtr(BOUND_Z * se - np.abs(z)))

    @classmethod
    def missing(cls, size: int, reason: Caveat) -> "Estimates":
        """Return no values, and say why."""
        return cls.of(np.full(size, np.nan), np.nan, NONE).noting(reason, True)

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, index: int) -> Value:
        status = cast(Status, str(self.status[index]))
        if status == NONE:
            return Value(None, None, status)
        se = float(self.se[index])
        return Value(float(self.value[index]), None if np.isnan(se) else se, status)

    def noting(self, caveat: Caveat, where: Bools | bool) -> "Estimates":
        """Add a caveat to some hypotheses."""
        applies = np.broadcast_to(where, self.value.shape) | self.caveats.get(caveat, False)
        return replace(self, caveats={**self.caveats, caveat: applies})

    def take(self, index: Ints) -> "Estimates":
        """Return the values of some hypotheses, in that order."""
        caveats = {caveat: where[index] for caveat, where in self.caveats.items()}
        return Estimates(self.value[index], self.se[index], self.status[index], caveats)

    def replaced(self, where: Bools, other: "Estimates") -> "Estimates":
        """Return these values, but the other's in some places."""
        merged = Estimates(
            np.where(where, other.value, self.value),
            np.where(where, other.se, self.se),
            np.where(where, other.status, self.status),
            {caveat: applies & ~where for caveat, applies in self.caveats.items()},
        )
        for caveat, applies in other.caveats.items():
            merged = merged.noting(caveat, applies & where)
        return merged

    def complemented(self, where: Bools) -> "Estimates":
        """Turn p(H) into p(not H) in some places."""
        sides = [self.status == UPPER, self.status == LOWER]
        mirror = np.select(sides, [LOWER, UPPER], self.status)
        return self.replaced(where, replace(self, value=1 - self.value, status=mirror))

    def as_upper_bounds(self, floor: Floats | float) -> "Estimates":
        """Return these values, and their caveats, as bounds on another measure."""
        return replace(self, value=np.maximum(self.value, floor), status=np.full(len(self), UPPER))

    def bounded(self, floor: Floats | float, margin: Floats | float = 0.0) -> "Estimates":
        """Replace values within ``floor`` of 0 or 1 by a bound, at least ``margin`` from there."""
        limit = np.broadcast_to(np.maximum(floor, margin), self.value.shape)
        bounds = Estimates.of(limit, np.fmax(self.se, limit / np.sqrt(3)), UPPER)
        extreme = (self.status == ESTIMATE) & (np.minimum(self.value, 1 - self.value) < floor)
        return self.replaced(extreme, bounds.complemented(self.value > 0.5))


def withhold(
    measures: Mapping[str, Estimates], reasons: Mapping[Caveat, Bools]
) -> dict[str, Estimates]:
    """Take from each measure the values that a caveat about their hypothesis rules out."""
    left = dict(measures)
    for caveat, where in reasons.items():
        for name, estimates in left.items():
            if MEASURES[name].kind in caveat.withholds:
                left[name] = estimates.replaced(where, Estimates.missing(len(where), caveat))
    return left


def binomial_bound(hits: Floats | float, size: Floats | int) -> Floats:
    """Return the one-sided 95% upper bound of a proportion; about 3 / size for no hits."""
    bound: Floats = special.betaincinv(np.add(hits, 1), np.subtract(size, hits), BOUND_LEVEL)
    return bound


def proportion(hits: Floats, size: int, variance_inflation: float = 1.0) -> Estimates:
    """Return a proportion of replicates, or a bound where it is none or all of them."""
    share = np.clip(hits / size, 0, 1)
    estimates = Estimates.of(share, np.sqrt(variance_inflation * share * (1 - share) / size))
    return estimates.bounded(1e-3 / size, binomial_bound(0, size))


def mean_share(total: Floats, squares: Floats, size: int, variance_inflation: float) -> Estimates:
    """Return the mean of a statistic between 0 and 1, from its sum and its sum of squares."""
    mean = np.clip(total / size, 0, 1)
    se = np.sqrt(variance_inflation * np.maximum(squares / size - mean**2, 0) / size)
    # One replicate that the run missed could outweigh so small a mean.
    return Estimates.of(mean, se).bounded(1 / size, binomial_bound(0, size))


def normal_density(z: Floats) -> Floats:
    """Return the standard normal density."""
    density: Floats = np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)
    return density
