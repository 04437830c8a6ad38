"""Models of psi(s) = sqrt(s) * z(BP at scale s), and their fit to counts (Shimodaira 2008).

``poly.k`` is a polynomial with k terms, for a smooth boundary. ``sing.k`` divides all but the
constant of a polynomial with k - 1 terms by 1 + u * (sqrt(s) - 1), for the vertex of a cone; its
last parameter is u, between 0 and 1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from cladeconf.arrays import Floats
from cladeconf.confidence import probit
from cladeconf.confidence.probit import Counts

U_GRID = np.linspace(0, 1, 9)
U_REFINEMENTS = (1 / 32, 1 / 512)


@dataclass(frozen=True)
class Law:
    """One model of psi. Parameters lie along the last axis of an array."""

    name: str

    @property
    def n_parameters(self) -> int:
        return int(self.name.partition(".")[2])

    @property
    def singular(self) -> bool:
        return self.name.startswith("sing")

    @property
    def powers(self) -> Floats:
        return np.arange(self.n_parameters - self.singular, dtype=np.float64)

    def ridge(self, penalised: bool) -> Floats:
        """Return the weights of the squared parameters in the penalty."""
        return np.array([0.1 * penalised] + [1.0 * penalised] * (self.n_parameters - 1))

    def columns(self, scales: Floats, u: Floats) -> Floats:
        """Return the terms of psi, of shape (..., scales, coefficients), for given u."""
        bent = (self.powers > 0) * (np.sqrt(scales[:, None]) - 1)
        columns: Floats = scales[:, None] ** self.powers / (1 + u[..., None, None] * bent)
        return columns

    def _split(self, parameters: Floats) -> tuple[Floats, Floats]:
        if self.singular:
            return parameters[..., :-1], parameters[..., -1]
        return parameters, np.zeros(())

    def psi(self, parameters: Floats, scales: Floats) -> Floats:
        """Return psi at positive scales."""
        coefficients, u = self._split(parameters)
        return probit.predict(self.columns(scales, u), coefficients)

    def extrapolate(self, parameters: Floats, n_terms: int, scale: float) -> Floats:
        """Return the first terms of the Taylor series of psi about s = 1, summed at a scale."""
        coefficients, u = self._split(parameters)
        root = special.binom(0.5, np.arange(n_terms))
        series: list[Floats] = []
        for order in range(n_terms):
            # The power series of the numerator, divided by that of 1 + u * (sqrt(s) - 1).
            term = coefficients[..., 1:] @ special.binom(self.powers[1:], order)
            series.append(term - u * sum(root[order - j] * series[j] for j in range(order)))
        psi: Floats = coefficients[..., 0] + sum(t * (scale - 1) ** j for j, t in enumerate(series))
        return psi


@dataclass(frozen=True)
class LawFit:
    """A law fitted to the counts of several hypotheses, which run along the first axis."""

    law: Law
    parameters: Floats
    covariance: Floats
    deviance: Floats
    penalty: Floats
    degrees_of_freedom: Floats

    @property
    def aic(self) -> Floats:
        return self.deviance + 2 * self.penalty + 2 * self.law.n_parameters

    @property
    def goodness(self) -> Floats:
        """Return the p-value of the chi-square test of fit; 1 if there is nothing to test."""
        freedom = self.degrees_of_freedom
        p_value = special.chdtrc(np.maximum(freedom, 1), np.maximum(self.deviance, 0))
        return np.where(freedom > 0, p_value, 1.0)

    def extrapolate(self, n_terms: int, scale: float) -> tuple[Floats, Floats]:
        """Return `Law.extrapolate`, and its gradient in the parameters."""
        return _with_gradient(lambda p: self.law.extrapolate(p, n_terms, scale), self.parameters)

    def variance(self, gradient: Floats) -> Floats:
        """Return the variance of a function of the parameters, by the delta method."""
        variance: Floats = np.einsum("hi,hij,hj->h", gradient, self.covariance, gradient)
        return np.maximum(variance, 0)


def _with_gradient(function: Callable[[Floats], Floats], at: Floats) -> tuple[Floats, Floats]:
    # A complex step differentiates a rational function exactly.
    step = 1e-30
    values = function(at + 1j * step * np.eye(at.shape[-1])[:, None, :])
    return values[0].real, np.moveaxis(values.imag / step, 0, -1)


def fit_law(
    law: Law, scales: Floats, counts: Counts, *, method: str = "ml", penalised: bool = False
) -> LawFit:
    """Fit a law to counts of shape (hypotheses, scales), by ``ml`` or ``wls``."""
    ridge = law.ridge(penalised)
    root_scales = np.sqrt(scales)

    def fit_at(u: Floats, start: Floats | None = None) -> tuple[Floats, Floats]:
        design = law.columns(scales, u) / root_scales[:, None]
        if method == "wls":
            return probit.least_squares(design, counts, ridge[: len(law.powers)])
        return probit.maximum_likelihood(design, counts, ridge[: len(law.powers)], start)

    parameters, deviance = _profile(fit_at, ridge) if law.singular else fit_at(np.zeros(()))
    z, gradient = _with_gradient(lambda p: law.psi(p, scales) / root_scales, parameters)
    used = counts.informative if method == "wls" else np.ones(z.shape, dtype=bool)
    weights = used * counts.information(counts.observed_z() if method == "wls" else z)
    free = np.ones_like(parameters)
    if law.singular:
        free[:, -1] = (parameters[:, -1] > 0) & (parameters[:, -1] < 1)
    covariance = np.linalg.inv(probit.normal_matrix(gradient * free[:, None, :], weights, ridge))
    covariance *= free[:, :, None] * free[:, None, :]
    freedom = used.sum(axis=-1) - law.n_parameters
    return LawFit(law, parameters, covariance, deviance, parameters**2 @ ridge, freedom)


def _profile(
    fit_at: Callable[[Floats, Floats | None], tuple[Floats, Floats]], ridge: Floats
) -> tuple[Floats, Floats]:
    """Find the best u on a grid, then by parabolas through ever closer points."""

    def loss_at(u: Floats, start: Floats | None) -> tuple[Floats, Floats]:
        coefficients, deviance = fit_at(u, start)
        return coefficients, deviance / 2 + coefficients**2 @ ridge[:-1] + ridge[-1] * u**2

    coefficients, losses = loss_at(U_GRID[:, None], None)
    best = losses.argmin(axis=0)
    u, start = U_GRID[best], coefficients[best, np.arange(len(best))]
    middle = np.clip(best, 1, len(U_GRID) - 2) + np.array([[-1], [0], [1]])
    u = _vertex(U_GRID[middle], np.take_along_axis(losses, middle, axis=0))
    for spacing in U_REFINEMENTS:
        points = np.clip(u, spacing, 1 - spacing) + np.array([[-spacing], [0], [spacing]])
        coefficients, losses = loss_at(points, start)
        u, start = _vertex(points, losses), np.broadcast_to(coefficients, (3, *start.shape))[1]
    start, deviance = fit_at(u, start)
    return np.column_stack([start, u]), deviance


def _vertex(points: Floats, losses: Floats) -> Floats:
    """Return the lowest point in [0, 1] near three evenly spaced ones."""
    bend = losses[0] - 2 * losses[1] + losses[2]
    lowest = losses.argmin(axis=0) - 1
    steps = np.where(bend > 0, (losses[0] - losses[2]) / np.where(bend > 0, 2 * bend, 1), lowest)
    vertex: Floats = points[1] + np.clip(steps, -2, 2) * (points[1] - points[0])
    return np.clip(vertex, 0, 1)
