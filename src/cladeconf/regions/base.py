"""What a region can do, and the regions that are made of others."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cladeconf.arrays import Bools, Floats
from cladeconf.regions.search import nearest_members

# A step is lengthened by this share to be sure that it has crossed a boundary.
OVERSHOOT = 1e-7


class Noise(NamedTuple):
    """Draws, and any ``effects`` of each on a region's scores, with a column for each draw."""

    draws: Floats
    effects: Floats

    def part(self, start: int, stop: int) -> "Noise":
        return Noise(self.draws[start:stop], np.ascontiguousarray(self.effects[:, start:stop]))


class Region(ABC):
    """A set of points. Arrays of points have a row for each.

    A subclass need only define `contains`; its boundary is then found by search.
    """

    @abstractmethod
    def contains(self, points: Floats) -> Bools:
        """Say which points lie in the region."""

    def step_in(self, rng: np.random.Generator, points: Floats) -> Floats:
        """Return the shortest step into the region from each point outside; NaN if none."""
        return nearest_members(self.contains, rng, points) - points

    def step_out(self, rng: np.random.Generator, points: Floats) -> Floats:
        """Return the shortest step out of the region from each point inside; NaN if none."""
        return nearest_members(lambda trials: ~self.contains(trials), rng, points) - points

    def standardised(self, origin: Floats, factor: Floats) -> "Region":
        """Return the region of the t for which ``origin + factor @ t`` lies in this one."""
        return _Mapped(self, origin, factor)

    def prepared(self, draws: Floats) -> Noise:
        """Return draws for `contains_around`, with what many calls would each work out of them."""
        return Noise(draws, np.empty((0, len(draws)), dtype=np.float32))

    def contains_around(self, centres: Floats, noise: Noise, spreads: Floats) -> Bools:
        """Test each centre + spread * noise. The shape is (spreads, centres, noise)."""
        points = centres[:, None] + spreads[:, None, None, None] * noise.draws
        return self.contains(points.reshape(-1, centres.shape[1])).reshape(points.shape[:-1])

    def faces_at(self, point: Floats) -> int | None:
        """Return how many flat faces meet at a point of the boundary, if that is known."""
        return None

    def __invert__(self) -> "Region":
        return _Complement(self)

    def __or__(self, other: "Region") -> "Region":
        return _Union(self, other)

    def __and__(self, other: "Region") -> "Region":
        return ~(~self | ~other)


def steps_into(region: Region, rng: np.random.Generator, points: Floats) -> Floats:
    """Return the shortest step into a region from any points: none from those inside."""
    steps, outside = np.zeros_like(points), ~region.contains(points)
    if outside.any():
        steps[outside] = region.step_in(rng, points[outside])
    return steps


@dataclass(frozen=True, eq=False)
class _Mapped(Region):
    region: Region
    origin: Floats
    factor: Floats

    def contains(self, points: Floats) -> Bools:
        return self.region.contains(self.origin + points @ self.factor.T)


@dataclass(frozen=True, eq=False)
class _Complement(Region):
    region: Region

    def contains(self, points: Floats) -> Bools:
        return ~self.region.contains(points)

    def step_in(self, rng: np.random.Generator, points: Floats) -> Floats:
        return self.region.step_out(rng, points)

    def step_out(self, rng: np.random.Generator, points: Floats) -> Floats:
        return self.region.step_in(rng, points)

    def standardised(self, origin: Floats, factor: Floats) -> Region:
        return ~self.region.standardised(origin, factor)

    def prepared(self, draws: Floats) -> Noise:
        return self.region.prepared(draws)

    def contains_around(self, centres: Floats, noise: Noise, spreads: Floats) -> Bools:
        return ~self.region.contains_around(centres, noise, spreads)

    def faces_at(self, point: Floats) -> int | None:
        return self.region.faces_at(point)

    def __invert__(self) -> Region:
        return self.region


@dataclass(frozen=True, eq=False)
class _Union(Region):
    first: Region
    second: Region

    def contains(self, points: Floats) -> Bools:
        return self.first.contains(points) | self.second.contains(points)

    def step_in(self, rng: np.random.Generator, points: Floats) -> Floats:
        steps = self.first.step_in(rng, points), self.second.step_in(rng, points)
        first, second = (np.linalg.norm(step, axis=1, keepdims=True) for step in steps)
        return np.where((first <= second) | np.isnan(second), *steps)

    def step_out(self, rng: np.random.Generator, points: Floats) -> Floats:
        # The longer way out of either part is the shortest out of both, if it gets there.
        steps = steps_into(~self.first, rng, points), steps_into(~self.second, rng, points)
        first, second = (np.linalg.norm(step, axis=1, keepdims=True) for step in steps)
        longer = np.where((first >= second) | np.isnan(first), *steps)
        possible = np.flatnonzero(~np.isnan(longer[:, 0]))
        stuck = possible[self.contains(points[possible] + longer[possible] * (1 + OVERSHOOT))]
        if len(stuck):
            longer[stuck] = super().step_out(rng, points[stuck])
        return longer

    def standardised(self, origin: Floats, factor: Floats) -> Region:
        return self.first.standardised(origin, factor) | self.second.standardised(origin, factor)

    def contains_around(self, centres: Floats, noise: Noise, spreads: Floats) -> Bools:
        first = self.first.contains_around(centres, noise, spreads)
        return first | self.second.contains_around(centres, noise, spreads)
