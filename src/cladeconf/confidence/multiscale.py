"""The multiscale bootstrap: AU (Shimodaira 2002, 2008) and SI (Shimodaira & Terada 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from cladeconf.arrays import Bools, Floats
from cladeconf.caveats import MIN_HITS, Caveat
from cladeconf.confidence.estimates import (
    BOUND_Z,
    ESTIMATE,
    UPPER,
    Estimates,
    binomial_bound,
    normal_density,
)
from cladeconf.confidence.probit import LOG_SQRT_2PI, Counts
from cladeconf.confidence.scaling_law import Law, LawFit, fit_law

MISFIT_LEVEL = 0.01


@dataclass(frozen=True)
class Preset:
    """A grid of scales and the laws that are fitted on it."""

    scales: Floats
    laws: tuple[Law, ...]
    penalised: bool


PRESETS = {
    "wide": Preset(
        9.0 ** (np.arange(-6, 7) / 6),
        tuple(map(Law, ("poly.1", "poly.2", "poly.3", "sing.3"))),
        penalised=True,
    ),
    "narrow": Preset(10 / np.arange(14, 4, -1), (Law("poly.2"),), penalised=False),
}


class MultiscaleFit:
    """Laws fitted to counts of shape (hypotheses, scales), and averaged by Akaike weights.

    Attributes
    ----------
    weights
        The Akaike weights, of shape (laws, hypotheses); 0 where a law has too few counts.
    weak
        The hypotheses with few hits, or few misses, at the scale nearest 1.
    contradicted
        Those for which most replicates differ from the data, which lie ``inside`` or not.
    """

    def __init__(
        self,
        scales: Floats,
        counts: Counts,
        preset: Preset,
        *,
        method: str = "ml",
        variance_inflation: float = 1.0,
        inside: Bools | None = None,
    ) -> None:
        self.variance_inflation = variance_inflation
        self.n_scales = len(scales)
        n_informative = counts.informative.sum(axis=-1)
        self.fitted: Bools = n_informative >= 2
        # Hypotheses that cannot be fitted take the place of a flat boundary through the data.
        usable = np.array([n_informative >= max(2, law.n_parameters) for law in preset.laws])
        self.fits: list[LawFit] = [
            fit_law(
                law,
                scales,
                replace(counts, hits=np.where(enough[:, None], counts.hits, counts.sizes / 2)),
                method=method,
                penalised=preset.penalised,
            )
            for law, enough in zip(preset.laws, usable, strict=True)
        ]
        self.usable: Bools = usable
        aic = np.where(usable | ~self.fitted, [fit.aic for fit in self.fits], np.inf)
        self.weights: Floats = special.softmax(-aic / 2, axis=0)

        nearest = np.abs(np.log(scales)).argmin()
        hits, size = counts.hits[:, nearest], counts.sizes[nearest]
        rarer = np.clip(np.minimum(hits, size - hits), 0, None)
        self.weak: Bools = rarer < MIN_HITS
        self.mostly_hits: Bools = hits > size / 2
        self.contradicted = self.mostly_hits != (self.mostly_hits if inside is None else inside)
        self.floor = binomial_bound(0, size)
        self.count_bound = binomial_bound(rarer, size)

    def average(self, values: Sequence[Floats], variances: Sequence[Floats]) -> Estimates:
        """Average over the laws; their disagreement adds to the standard error."""
        mean = np.sum(self.weights * values, axis=0)
        spread = self.variance_inflation * np.array(variances) + (values - mean) ** 2
        return Estimates.of(mean, np.sqrt(np.sum(self.weights * spread, axis=0)))

    def psi(self, n_terms: int, scale: float) -> Estimates:
        """Return the average of psi, extrapolated to a scale."""
        values = [fit.extrapolate(n_terms, scale) for fit in self.fits]
        variances = [fit.variance(g) for fit, (_, g) in zip(self.fits, values, strict=True)]
        return self.average([psi for psi, _ in values], variances)

    def raw_au(self, n_terms: int) -> Estimates:
        """Return AU_k as fitted, with no regard to whether the counts can bear it."""
        values, variances = [], []
        for fit in self.fits:
            z, gradient = fit.extrapolate(n_terms, -1)
            values.append(special.ndtr(-z))
            variances.append(normal_density(z) ** 2 * fit.variance(gradient))
        return self.average(values, variances)

    def raw_si(self, n_terms: int, inside: Bools) -> Estimates:
        """Return SI as fitted, given the side of the boundary on which the data lie."""
        sign = np.where(inside, 1.0, -1.0)
        values, variances = [], []
        for fit in self.fits:
            z, z_gradient = fit.extrapolate(n_terms, -1)
            distance, distance_gradient = fit.extrapolate(n_terms, 0)
            log_tail, tail_slope = _log_ndtr(sign * z)
            log_side, side_slope = _log_ndtr(sign * (z - distance))
            ratio = np.exp(np.minimum(log_tail - log_side, 0))
            gradient = (tail_slope - side_slope)[:, None] * z_gradient
            gradient += side_slope[:, None] * distance_gradient
            values.append(np.where(inside, 1 - ratio, ratio))
            variances.append(ratio**2 * fit.variance(gradient))
        return self.average(values, variances)

    def au(self, n_terms: int = 3, ceiling: Estimates | None = None) -> Estimates:
        """Return AU_k, or a bound where the counts are too few.

        ``ceiling`` is a conservative p-value, which caps AU, with its caveats, where hits are rare.
        """
        au = self.raw_au(n_terms).bounded(self.floor, self._tail_bound(n_terms, ceiling))
        misfit = np.choose(self.weights.argmax(axis=0), [fit.goodness for fit in self.fits])
        au = au.noting(Caveat.MISFIT, (misfit < MISFIT_LEVEL) & (au.status == ESTIMATE))
        return self._guarded(au, n_terms, ceiling)

    def si(self, inside: Bools, n_terms: int = 3, ceiling: Estimates | None = None) -> Estimates:
        """Return SI, or a bound where the counts are too few."""
        distance, si = self.psi(n_terms, 0), self.raw_si(n_terms, inside)
        # For a flat boundary, SI's tail is twice that of AU.
        margin = np.where(self.weak, 2 * self._tail_bound(n_terms, ceiling), 0)
        si = si.bounded(self.floor, np.minimum(np.maximum(margin, BOUND_Z * si.se), 1))
        si = si.noting(
            Caveat.WRONG_SIDE, np.where(inside, 1, -1) * distance.value > 2 * distance.se
        )
        if ceiling is not None:
            ceiling = replace(ceiling, value=np.minimum(2 * ceiling.value, 1), se=2 * ceiling.se)
        return self._guarded(si, n_terms, ceiling)

    def _tail_bound(self, n_terms: int, ceiling: Estimates | None) -> Floats:
        """Return the upper 95% limit of AU's smaller tail."""
        z = self.psi(n_terms, -1)
        least = np.abs(z.value) - BOUND_Z * z.se
        if ceiling is not None:
            # Sparse counts favour the simplest law, whose AU is too small at a corner.
            for fit, weight in zip(self.fits, self.weights, strict=True):
                value, gradient = fit.extrapolate(n_terms, -1)
                own = np.abs(value) - BOUND_Z * np.sqrt(fit.variance(gradient))
                least = np.where((weight > 0.05) & ~self.mostly_hits, np.minimum(least, own), least)
        bound: Floats = special.ndtr(-least)
        return bound

    def _guarded(self, fitted: Estimates, n_terms: int, ceiling: Estimates | None) -> Estimates:
        if self.n_scales < 2:
            return Estimates.missing(len(fitted), Caveat.TOO_FEW_SCALES)
        guarded = fitted.noting(Caveat.WEAK_FIT, self.weak & (fitted.status == ESTIMATE))
        erratic = self.weak & (self.psi(n_terms, -1).se > 1)
        bound = Estimates.of(self.count_bound, self.count_bound / np.sqrt(3), UPPER)
        bound = bound.noting(Caveat.NOT_FITTED, True).complemented(self.mostly_hits)
        bound = bound.replaced(self.contradicted, Estimates.missing(len(bound), Caveat.TOO_THIN))
        if ceiling is None:
            return guarded.replaced(~self.fitted | erratic, bound)
        guarded = guarded.replaced(~self.fitted | (erratic & self.mostly_hits), bound)
        cap = ceiling.as_upper_bounds(self.floor)
        capped = self.weak & ~self.mostly_hits & (~self.fitted | (guarded.value > cap.value))
        return guarded.replaced(capped, cap)

    def describe(self) -> list[list[dict[str, Any]]]:
        """Return, for each hypothesis, a record of each law that could be fitted to it."""
        records: list[list[dict[str, Any]]] = [[] for _ in self.fitted]
        for fit, weights, usable in zip(self.fits, self.weights, self.usable, strict=True):
            columns = {
                "parameters": fit.parameters.tolist(),
                "deviance": fit.deviance.tolist(),
                "df": fit.degrees_of_freedom.tolist(),
                "goodness": fit.goodness.tolist(),
                "aic": fit.aic.tolist(),
                "weight": weights.tolist(),
            }
            for row in np.flatnonzero(usable):
                record = {name: column[row] for name, column in columns.items()}
                records[row].append({"model": fit.law.name, **record})
        return records


def _log_ndtr(x: Floats) -> tuple[Floats, Floats]:
    """Return log Phi and its derivative."""
    value = special.log_ndtr(x)
    return value, np.exp(-0.5 * x**2 - LOG_SQRT_2PI - value)
