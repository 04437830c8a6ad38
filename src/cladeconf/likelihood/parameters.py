"""The free parameters of a model, and the classes of sites that they give."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from cladeconf.arrays import Floats, Ints
from cladeconf.data.substitution import ESTIMATED, OBSERVED, Substitution

LEAST_FREQUENCY = 1e-6
# Each kind of parameter is held as a logarithm: its start, and its bounds.
RANGES = {
    "speed": (1, 1e-4, 1e3),
    "rates": (1, 1e-4, 1e4),
    "frequencies": (1, 1e-5, 1e5),
    "shape": (0.7, 0.02, 1e3),
    "invariant_odds": (0.25, 1e-6, 100),
    "category_rates": (1, 1e-4, 1e2),
    "category_weights": (1, 1e-6, 1e2),
    "matrix_weights": (1, 1e-8, 1e2),
}
# These are added before the logarithm is taken, so that a weight can reach 0 and leave it again.
SHIFTS = {"category_weights": 0.01, "matrix_weights": 0.003}
# Only the ratios among these count.
RELATIVE = ("category_rates", "category_weights", "matrix_weights")


class Matrices(NamedTuple):
    """Rate matrices with one change per unit of time, and their stationary frequencies."""

    generators: Floats
    frequencies: Floats

    @classmethod
    def of(cls, exchanges: Floats, frequencies: Floats) -> "Matrices":
        """Make them from symmetric exchangeabilities, which are 0 on the diagonal."""
        generators = exchanges * frequencies[..., None, :]
        leaving = generators.sum(axis=-1)
        np.einsum("...ii->...i", generators)[...] = -leaving
        mean_rate = (leaving * frequencies).sum(axis=-1)
        return cls(generators / mean_rate[..., None, None], frequencies)

    def decomposed(self) -> "Spectra":
        """Return their eigensystems."""
        roots = np.sqrt(self.frequencies)[..., None]
        eigenvalues, vectors = np.linalg.eigh(self.generators * roots / roots.swapaxes(-1, -2))
        eigenvalues[..., -1] = 0
        to_eigen = (vectors * roots).swapaxes(-1, -2)
        return Spectra(*self, np.minimum(eigenvalues, 0), to_eigen, vectors / roots)


class Spectra(NamedTuple):
    """`Matrices` with their eigenvalues, and the changes of basis to and from the eigenvectors."""

    generators: Floats
    frequencies: Floats
    eigenvalues: Floats
    to_eigen: Floats
    to_states: Floats


class Classes(NamedTuple):
    """The rate and the weight of each class. The weights leave a share of invariant sites."""

    rates: Floats
    weights: Floats
    invariant: Floats


class Parameters:
    """Lays out the free parameters of the parts that have one model, with a row for each part.

    Column 0 is the part's speed. Methods that take values also take stacks of them.

    Attributes
    ----------
    observed
        The frequencies of the states in each part.
    site_frequencies
        Those of each pattern, if there is one part, and they take the place of the model's.
    matrix_of_class
        Which of a part's matrices each of its classes has.
    """

    def __init__(
        self, model: Substitution, observed: Floats, site_frequencies: Floats | None = None
    ) -> None:
        self.model, self.observed = model, _as_frequencies(observed)
        self.site_frequencies = site_frequencies
        self.mixture = None if model.by_site else model.mixture
        mixture, n_free = self.mixture, model.n_categories * model.free_rates
        n_matrices = len(mixture.weights) if mixture else 1
        self._one_rate_each = bool(mixture and mixture.exchanges)
        self.matrix_of_class: Ints = np.repeat(
            np.arange(n_matrices), 1 if self._one_rate_each else model.n_categories
        )
        own_frequencies = None if model.by_site else model.frequencies
        sizes = {
            "speed": 1,
            "rates": max(model.rate_classes) * (model.rates is None),
            "frequencies": (model.n_states - 1) * (own_frequencies == ESTIMATED),
            "shape": int(model.shape is None),
            "invariant_odds": int(model.invariant is None),
            "category_rates": n_free * (model.categories is None),
            "category_weights": n_free * (model.categories is None),
            "matrix_weights": n_matrices * bool(mixture and not mixture.is_fixed),
        }
        ends = np.cumsum(list(sizes.values())).tolist()
        self.columns = {
            name: slice(end - sizes[name], end) for name, end in zip(sizes, ends, strict=True)
        }
        start, self.lower, self.upper = np.log(
            [np.add(RANGES[n], SHIFTS.get(n, 0)) for n in sizes for _ in range(sizes[n])]
        ).T
        if sizes["category_rates"]:
            self._set(start, "category_rates", gamma_rates(np.ones(1), n_free))
        if mixture:
            self._set(start, "matrix_weights", mixture.weights)
        self.start = np.tile(start, (len(observed), 1))
        self.has_free_matrices = bool(sizes["rates"] + sizes["frequencies"])
        counted = (model.n_states - 1) * (own_frequencies == OBSERVED)
        self.count = len(start) + counted - sum(sizes[name] > 0 for name in RELATIVE)

    def like(self, fitted: Substitution, speed: float = 1.0) -> Floats:
        """Return the values of one part that come nearest to another model, which is fitted."""
        model = self.model
        values: Floats = self.start[0].copy()
        near: dict[str, Any] = {"speed": speed}
        if fitted.n_states == model.n_states and model.rates is None:
            by_pair = np.array([1, *(fitted.rates or ())])[list(fitted.rate_classes)]
            means = np.bincount(model.rate_classes, by_pair) / np.bincount(model.rate_classes)
            near["rates"] = means[1:] / means[0]
        if fitted.n_categories > 1 and not fitted.free_rates:
            near["shape"] = fitted.shape
            near["category_rates"] = gamma_rates(np.array([fitted.shape]), model.n_categories)
        invariant = fitted.invariant
        if fitted.categories and model.free_rates:
            weights, rates = map(list, (fitted.categories[::2], fitted.categories[1::2]))
            if len(rates) > model.n_categories:
                invariant, _ = weights.pop(0), rates.pop(0)
            elif len(rates) < model.n_categories:
                place = int(np.argmax(np.multiply(weights, np.sqrt(rates))))
                weights[place : place + 1] = [weights[place] / 2] * 2
                rates[place : place + 1] = [rates[place] * 0.6, rates[place] * 1.4]
            if len(rates) == model.n_categories:
                near |= {
                    "category_weights": np.multiply(weights, len(rates)),
                    "category_rates": rates,
                }
        if invariant:
            near["invariant_odds"] = invariant / (1 - invariant)
        for name, amounts in near.items():
            self._set(values, name, amounts)
        np.clip(values, self.lower, self.upper, out=values)
        return values

    def _free(self, values: Floats, name: str) -> Floats:
        amounts: Floats = np.exp(values[..., self.columns[name]]) - SHIFTS.get(name, 0)
        return amounts

    def _set(self, values: Floats, name: str, amounts: Any) -> None:
        if len(values[self.columns[name]]):
            values[self.columns[name]] = np.log(np.maximum(amounts, 1e-300) + SHIFTS.get(name, 0))

    @cached_property
    def _pairs(self) -> Ints:
        """For each two states, the place of their exchangeability in ``(0, 1, *rates)``."""
        places = np.zeros((self.model.n_states,) * 2, dtype=np.int64)
        places[np.triu_indices(len(places), 1)] = np.array(self.model.rate_classes) + 1
        return places + places.T

    def _rates(self, values: Floats) -> Floats:
        fixed = self.model.rates
        return self._free(values, "rates") if fixed is None else _for_each(values, fixed)

    def _frequencies(self, values: Floats) -> Floats:
        given = self.model.frequencies
        amounts = _for_each(values, self.observed if isinstance(given, str) else given)
        if given == ESTIMATED and not self.model.by_site:
            amounts[..., :-1] *= self._free(values, "frequencies")
        return _as_frequencies(amounts)

    def _exchanges(self, rates: Floats) -> Floats:
        return np.concatenate([_for_each(rates, (0, 1)), rates], axis=-1)[..., self._pairs]

    def matrices(self, values: Floats) -> Matrices:
        """Return each part's matrices."""
        rates, own = self._rates(values)[..., None, :], self._frequencies(values)[..., None, :]
        if not (mixture := self.mixture):
            return Matrices.of(self._exchanges(rates), own)
        frequencies = _as_frequencies(np.array(mixture.frequencies)) + np.zeros_like(own)
        if mixture.exchanges:
            rates = np.array(mixture.exchanges)
        elif self.model.frequency_suffix:
            frequencies = np.concatenate([own, frequencies], axis=-2)
        return Matrices.of(self._exchanges(rates), frequencies)

    def spectra(self, values: Floats) -> Spectra:
        """Return each part's matrices with their eigensystems."""
        return self.matrices(values).decomposed() if self.has_free_matrices else self._fixed_spectra

    @cached_property
    def _fixed_spectra(self) -> Spectra:
        return self.matrices(self.start).decomposed()

    @cached_property
    def site_spectra(self) -> Spectra | None:
        """Each pattern's own matrix, if it has one."""
        if self.site_frequencies is None:
            return None
        exchanges = self._exchanges(self._rates(self.start))
        return Matrices.of(exchanges, _as_frequencies(self.site_frequencies)).decomposed()

    def _invariant(self, values: Floats) -> Floats:
        odds, fixed = self._free(values, "invariant_odds"), self.model.invariant
        return odds / (1 + odds) if fixed is None else _for_each(values, (fixed,))

    def _shape(self, values: Floats) -> Floats:
        fixed = self.model.shape
        return self._free(values, "shape") if fixed is None else _for_each(values, (fixed,))

    def _categories(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the rates, of mean 1, and the weights."""
        model = self.model
        if not model.free_rates:
            rates = gamma_rates(self._shape(values), model.n_categories)
            return rates, np.full(rates.shape, 1 / model.n_categories)
        rates, weights = (self._free(values, name) for name in RELATIVE[:2])
        if model.categories:
            weights, rates = (_for_each(values, model.categories[at::2]) for at in (0, 1))
        weights = _as_shares(weights)
        return rates / (rates * weights).sum(axis=-1, keepdims=True), weights

    def _matrix_weights(self, values: Floats) -> Floats:
        mixture = self.mixture
        if mixture and not mixture.is_fixed:
            return _as_shares(self._free(values, "matrix_weights"))
        return _as_shares(_for_each(values, mixture.weights if mixture else (1,)))

    def classes(self, values: Floats) -> Classes:
        """Return each part's classes, scaled to one change per unit of length at speed 1."""
        (rates, weights), invariant = self._categories(values), self._invariant(values)
        if self.mixture and not self._one_rate_each:
            shares = self._matrix_weights(values)
            rates = np.tile(rates, shares.shape[-1])
            weights = (shares[..., None] * weights[..., None, :]).reshape(rates.shape)
        variable = 1 - invariant
        return Classes(rates * (np.exp(values[..., :1]) / variable), weights * variable, invariant)

    def masses(self, classes: Classes, frequencies: Floats) -> Floats:
        """Return the chance of each class and state at the root. The last class is invariant."""
        variable = classes.weights[..., None] * frequencies[..., self.matrix_of_class, :]
        odds = (classes.invariant / (1 - classes.invariant))[..., None]
        return np.concatenate([variable, odds * variable.sum(axis=-2, keepdims=True)], axis=-2)

    def models(self, values: Floats) -> list[Substitution]:
        """Return each part's model, with every parameter fixed at its value."""
        model, found = self.model, []
        is_free = isinstance(model.frequencies, str) and not model.by_site
        categories = np.stack(self._categories(values)[::-1], axis=-1)
        columns = (self._rates, self._frequencies, self._shape, self._invariant)
        for part, own in enumerate(zip(*(each(values).tolist() for each in columns), strict=True)):
            rates, frequencies, [shape], [invariant] = own
            pairs, mixture = categories[part], self.mixture
            if not self._one_rate_each:
                pairs = pairs[np.argsort(pairs[:, 1])]
            if mixture and not mixture.is_fixed:
                weights = tuple(self._matrix_weights(values[part]).tolist())
                mixture = replace(mixture, weights=weights, is_fixed=True)
            found.append(
                replace(
                    model,
                    rates=tuple(rates) if model.rates is None else model.rates,
                    frequencies=tuple(frequencies) if is_free else model.frequencies,
                    frequency_suffix="+F" if is_free else model.frequency_suffix,
                    shape=shape,
                    invariant=invariant,
                    categories=tuple(pairs.ravel().tolist()) if model.free_rates else None,
                    mixture=mixture or model.mixture,
                )
            )
        return found


def _for_each(values: Floats, numbers: tuple[float, ...] | Floats) -> Floats:
    """Return some numbers once for each row of values."""
    return np.zeros((*values.shape[:-1], 1)) + numbers


def _as_shares(amounts: Floats) -> Floats:
    shares: Floats = amounts / amounts.sum(axis=-1, keepdims=True)
    return shares


def _as_frequencies(amounts: Floats) -> Floats:
    return _as_shares(np.maximum(_as_shares(amounts), LEAST_FREQUENCY))


def gamma_rates(shape: Floats, n_categories: int) -> Floats:
    """Return the mean of each equally likely slice of a gamma distribution of mean 1."""
    cuts = special.gammaincinv(shape, np.arange(n_categories + 1) / n_categories)
    below = special.gammainc(shape + 1, cuts)
    rates: Floats = (below[..., 1:] - below[..., :-1]) * n_categories
    return rates
