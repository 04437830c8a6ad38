"""A reversible model of substitution, some of whose parameters may be left to estimate."""

import math
from dataclasses import dataclass

OBSERVED, ESTIMATED = "observed", "estimated"


@dataclass(frozen=True)
class Mixture:
    """Several matrices, of which each site has one.

    Attributes
    ----------
    exchanges
        Each matrix's own exchangeabilities, and then its own category of rates too. If None, they
        share the model's, and each takes all the categories.
    is_fixed, is_published
        Whether the ``weights`` are more than the start of a fit, and whether the name implies them.
    """

    name: str
    frequencies: tuple[tuple[float, ...], ...]
    weights: tuple[float, ...]
    exchanges: tuple[tuple[float, ...], ...] | None = None
    is_fixed: bool = True
    is_published: bool = True


@dataclass(frozen=True)
class Substitution:
    """A model. A parameter that is None is estimated.

    Attributes
    ----------
    rate_classes
        For each pair of states, in the order of the upper triangle, its place in ``(1, *rates)``.
    frequencies
        Numbers, `OBSERVED` or `ESTIMATED`.
    frequency_suffix
        How the name says where the frequencies come from; "" if they are the matrix's own.
    n_categories, shape
        Of the discrete gamma distribution of rates (Yang 1994); 1 category for equal rates.
    free_rates, categories
        Whether the categories have free weights and rates instead (Yang 1995), and those in turn.
    invariant
        The share of sites that never change.
    mixture
        With a ``frequency_suffix``, the model's own frequencies are the first of its matrices'.
    by_site
        Whether each site has its mean frequencies under the mixture instead (Wang et al. 2018).
    conditioned
        Whether only variable sites could have been observed (Lewis 2001).
    """

    matrix: str
    rate_classes: tuple[int, ...]
    rates: tuple[float, ...] | None
    frequencies: tuple[float, ...] | str
    frequency_suffix: str = ""
    n_categories: int = 1
    shape: float | None = 1.0
    invariant: float | None = 0.0
    free_rates: bool = False
    categories: tuple[float, ...] | None = None
    mixture: Mixture | None = None
    by_site: bool = False
    conditioned: bool = False

    @property
    def n_states(self) -> int:
        return math.isqrt(2 * len(self.rate_classes)) + 1

    def __str__(self) -> str:
        mixture = self.mixture
        name = self.matrix + _braces(self.rates if self.n_states == 4 else None)
        if mixture and not mixture.exchanges:
            is_given = mixture.is_fixed and not mixture.is_published
            name += f"+{mixture.name}" + _braces(mixture.weights if is_given else None)
        name += self.frequency_suffix
        if self.frequency_suffix == "+F" and not isinstance(self.frequencies, str):
            name += _braces(self.frequencies)
        if self.invariant != 0:
            name += "+I" + _braces(self.invariant)
        fixed = _braces(self.categories if self.free_rates else self.shape)
        if self.n_categories > 1 and (fixed or not (mixture and mixture.exchanges)):
            name += f"+{'GR'[self.free_rates]}{self.n_categories}{fixed}"
        return name + "+PMSF" * self.by_site + "+ASC" * self.conditioned


def _braces(values: tuple[float, ...] | float | None) -> str:
    if not values:
        return ""
    listed = values if isinstance(values, tuple) else (values,)
    return "{" + ",".join(f"{value:.6g}" for value in listed) + "}"
