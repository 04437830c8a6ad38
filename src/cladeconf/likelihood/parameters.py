"""The free parameters of each part's model, and the eigensystems that they give."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from cladeconf.arrays import Floats
from cladeconf.data.substitution import DNA_RATE_CLASSES, ESTIMATED, OBSERVED, Substitution

LEAST_FREQUENCY = 1e-6
# Each kind of parameter is held as a logarithm: its start, and its bounds.
RANGES = {
    "speed": (1, 1e-4, 1e3),
    "rates": (1, 1e-4, 1e4),
    "frequencies": (1, 1e-5, 1e5),
    "shape": (0.7, 0.02, 1e3),
    "invariant_odds": (0.25, 1e-6, 100),
}


class Spectra(NamedTuple):
    """What the kernels need of each part's model; see `Partials`."""

    decay_rates: Floats
    to_states: Floats
    to_eigen: Floats
    frequencies: Floats
    invariant: Floats


class Parameters:
    """Lays out a model's free parameters, with a row for each part. Column 0 is the part's speed.

    ``observed`` has the frequencies of the states in each part.
    """

    def __init__(self, model: Substitution, observed: Floats) -> None:
        self.model, self.observed = model, _as_frequencies(observed)
        sizes = {
            "speed": 1,
            "rates": max(model.rate_classes) * (model.rates is None),
            "frequencies": (observed.shape[1] - 1) * (model.frequencies == ESTIMATED),
            "shape": int(model.shape is None),
            "invariant_odds": int(model.invariant is None),
        }
        ends = np.cumsum(list(sizes.values())).tolist()
        self.columns = {
            name: slice(end - sizes[name], end) for name, end in zip(sizes, ends, strict=True)
        }
        start, self.lower, self.upper = np.log(
            [RANGES[n] for n in sizes for _ in range(sizes[n])]
        ).T
        self.start = np.tile(start, (len(observed), 1))
        self._pairs = np.triu_indices(observed.shape[1], 1)

    def _unpack(self, values: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """Return the speeds, rates, frequencies, shapes and invariant shares, fixed or not."""
        model, ones = self.model, np.ones((*values.shape[:-1], 1))
        speed, rates, ratios, shape, odds = (np.exp(values[..., c]) for c in self.columns.values())
        frequencies = self.observed * ones
        if model.frequencies == ESTIMATED:
            frequencies = frequencies * np.concatenate([ratios, ones], axis=-1)
        elif model.frequencies != OBSERVED:
            frequencies = ones * np.array(model.frequencies)
        return (
            speed,
            rates if model.rates is None else ones * np.array(model.rates),
            _as_frequencies(frequencies),
            shape if model.shape is None else ones * model.shape,
            odds / (1 + odds) if model.invariant is None else ones * model.invariant,
        )

    def spectra(self, values: Floats) -> Spectra:
        """Return the eigensystems, scaled to one change per unit of length at speed 1."""
        speed, rates, frequencies, shape, invariant = self._unpack(values)
        size, roots = frequencies.shape[-1], np.sqrt(frequencies)
        exchanges = np.zeros((*frequencies.shape, size))
        by_pair = np.concatenate([np.ones_like(speed), rates], -1)[..., self.model.rate_classes]
        exchanges[..., *self._pairs] = exchanges[..., *self._pairs[::-1]] = by_pair
        leaving = np.sum(exchanges * frequencies[..., None, :], axis=-1)
        symmetric = exchanges * roots[..., None] * roots[..., None, :]
        symmetric[..., range(size), range(size)] = -leaving
        eigenvalues, vectors = np.linalg.eigh(symmetric)
        mean_rate = np.sum(leaving * frequencies, axis=-1, keepdims=True) * (1 - invariant)
        eigenvalues = np.minimum(eigenvalues, 0) * speed / mean_rate
        return Spectra(
            _gamma_rates(shape, self.model.n_categories)[..., None] * eigenvalues[..., None, :],
            vectors / roots[..., None],
            np.swapaxes(vectors * roots[..., None], -1, -2),
            frequencies,
            invariant[..., 0],
        )

    def models(self, values: Floats) -> list[Substitution]:
        """Return each part's model, with every parameter fixed at its value."""
        model, found = self.model, []
        is_free = isinstance(model.frequencies, str)
        for _, rates, frequencies, shape, invariant in zip(*self._unpack(values), strict=True):
            found.append(
                replace(
                    model,
                    rates=tuple(rates.tolist())
                    if model.matrix in DNA_RATE_CLASSES
                    else model.rates,
                    frequencies=tuple(frequencies.tolist()),
                    frequency_suffix="+F" if is_free else model.frequency_suffix,
                    shape=shape.item(),
                    invariant=invariant.item(),
                )
            )
        return found


def _as_frequencies(amounts: Floats) -> Floats:
    shares = np.maximum(amounts / amounts.sum(axis=-1, keepdims=True), LEAST_FREQUENCY)
    frequencies: Floats = shares / shares.sum(axis=-1, keepdims=True)
    return frequencies


def _gamma_rates(shape: Floats, n_categories: int) -> Floats:
    """Return the mean of each equally likely slice of a gamma distribution of mean 1."""
    cuts = special.gammaincinv(shape, np.arange(n_categories + 1) / n_categories)
    rates: Floats = np.diff(special.gammainc(shape + 1, cuts), axis=-1) * n_categories
    return rates
