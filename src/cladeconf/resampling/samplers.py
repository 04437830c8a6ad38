"""Samplers other than weights: the normal model, a user's model, and rows as such."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cladeconf.arrays import Floats, covariance_factor
from cladeconf.errors import InputError
from cladeconf.resampling.problem import Sampler, each_centre

# Enough draws to find the skewness of a user's model to 0.01.
REFERENCE_DRAWS = 100_000

Model = Callable[[np.random.Generator, Floats, float], Any]


class Normal(Sampler):
    """Standard normal noise around the origin, which stands for the data."""

    def __init__(self, dimension: int) -> None:
        self.centre = np.zeros(dimension)

    def draw(
        self, rng: np.random.Generator, scale: float, count: int, centre: Floats | None = None
    ) -> Floats:
        noise: Floats = rng.normal(0, np.sqrt(scale), (count, len(self.centre)))
        return noise if centre is None else each_centre(centre, count) + noise

    def draw_posterior(self, rng: np.random.Generator, count: int) -> Floats:
        return self.draw(rng, 1, count)


class Parametric(Sampler):
    """A user's model: ``model(rng, centres, scale)`` gives a replicate for each row of centres."""

    def __init__(self, model: Model, estimate: Floats, rng: np.random.Generator) -> None:
        self.model, self.centre = model, estimate
        reference = self.draw(rng, 1, min(REFERENCE_DRAWS, max(2000, 2**23 // estimate.size)))
        reference = reference - reference.mean(axis=0)
        factor = covariance_factor(reference.T @ reference / len(reference))
        if not factor.size:
            raise InputError("The sampler gives the same replicate every time. Draw with its rng.")
        self._whitening = np.linalg.pinv(factor).T
        self._reference = self.standardise(reference)

    def draw(
        self, rng: np.random.Generator, scale: float, count: int, centre: Floats | None = None
    ) -> Floats:
        shape = (count, len(self.centre))
        centres = each_centre(self.centre if centre is None else centre, count)
        try:
            points = np.asarray(self.model(rng, centres, scale), dtype=np.float64)
        except Exception as error:
            raise InputError(f"The sampler raised {error!r} at scale {scale:.3g}.") from error
        if points.shape != shape or not np.isfinite(points).all():
            raise InputError(
                f"The sampler must return finite numbers in the shape of its centres, {shape}; "
                f"at scale {scale:.3g} it returned the shape {points.shape}, or NaN."
            )
        return points

    def standardise(self, deviations: Floats) -> Floats:
        return deviations @ self._whitening

    def coskewness(self, first: Floats, second: Floats) -> Floats:
        draws = self._reference
        moments: Floats = ((draws @ first) * (draws @ second)) @ draws / len(draws)
        return moments


class Rows(Sampler):
    """Rows drawn with replacement. A point lists their numbers, so none lies between two others."""

    n_units: int

    def __init__(self, n_rows: int) -> None:
        self.n_units = n_rows
        self.centre = np.arange(n_rows)  # type: ignore[assignment]

    def draw(
        self, rng: np.random.Generator, scale: float, count: int, centre: Floats | None = None
    ) -> Floats:
        source = self.centre if centre is None else centre
        picks = rng.integers(source.shape[-1], size=(count, self.sample_size(scale)))
        rows: Any = (
            picks if centre is None else np.take_along_axis(each_centre(source, count), picks, 1)
        )
        return rows  # type: ignore[no-any-return]
