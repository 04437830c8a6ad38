"""A reversible model of substitution, some of whose parameters may be left to estimate."""

from dataclasses import dataclass

OBSERVED, ESTIMATED = "observed", "estimated"

DNA_RATE_CLASSES = {
    "JC": (0, 0, 0, 0, 0, 0),
    "F81": (0, 0, 0, 0, 0, 0),
    "K80": (0, 1, 0, 0, 1, 0),
    "HKY": (0, 1, 0, 0, 1, 0),
    "TN93": (0, 1, 0, 0, 2, 0),
    "SYM": (1, 2, 3, 4, 5, 0),
    "GTR": (1, 2, 3, 4, 5, 0),
}
"""Which rate each of AC, AG, AT, CG, CT and GT has. Rate 0 is 1."""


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
    invariant
        The share of sites that never change.
    """

    matrix: str
    rate_classes: tuple[int, ...]
    rates: tuple[float, ...] | None
    frequencies: tuple[float, ...] | str
    frequency_suffix: str = ""
    n_categories: int = 1
    shape: float | None = 1.0
    invariant: float | None = 0.0

    def __str__(self) -> str:
        name = self.matrix + _braces(self.rates if self.matrix in DNA_RATE_CLASSES else None)
        name += self.frequency_suffix
        if self.frequency_suffix == "+F" and not isinstance(self.frequencies, str):
            name += _braces(self.frequencies)
        if self.invariant != 0:
            name += "+I" + _braces(self.invariant)
        if self.n_categories > 1:
            name += f"+G{self.n_categories}" + _braces(self.shape)
        return name


def _braces(values: tuple[float, ...] | float | None) -> str:
    if not values:
        return ""
    listed = values if isinstance(values, tuple) else (values,)
    return "{" + ",".join(f"{value:.6g}" for value in listed) + "}"
