"""Files of amino-acid rates in PAML's format, and the published ones that come with the package."""

from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from cladeconf.data.substitution import Mixture
from cladeconf.errors import InputError
from cladeconf.formats.text import FilePath, excerpt, open_text

N_AMINO_ACIDS, N_PAIRS = 20, 190
FOLDER = Path(__file__).with_name("matrices")

Rates = tuple[tuple[float, ...], tuple[float, ...]]


@cache
def published_rates(name: str) -> Rates:
    """Return what `read_rates` does, for a published matrix."""
    if name == "Poisson":
        return (1.0,) * N_PAIRS, (1 / N_AMINO_ACIDS,) * N_AMINO_ACIDS
    return read_rates(FOLDER / f"{name.lower()}.dat")


@cache
def published_profiles(name: str) -> Mixture:
    """Return one of C10 to C60."""
    rows = np.loadtxt(FOLDER / f"{name.lower()}.tsv", skiprows=1).tolist()
    return Mixture(name, tuple(tuple(row[1:]) for row in rows), tuple(row[0] for row in rows))


def published_matrices(name: str) -> Mixture:
    """Return LG4M or LG4X."""
    exchanges, frequencies = zip(*(published_rates(f"{name}{n}") for n in "1234"), strict=True)
    return Mixture(name, frequencies, (0.25,) * 4, exchanges)


def read_rates(path: FilePath) -> Rates:
    """Return the exchangeabilities, by the upper triangle, and the frequencies in a PAML file."""
    layout = f"{N_PAIRS} exchangeabilities (the lower triangle) and {N_AMINO_ACIDS} frequencies"
    with open_text(path) as text:
        words = (word for line in text for word in line.split())
        numbers = []
        for word in islice(words, N_PAIRS + N_AMINO_ACIDS):
            try:
                numbers.append(float(word))
            except ValueError:
                raise InputError(f"{excerpt(word)} is no number. Start with {layout}.") from None
        lower, frequencies = np.split(np.array(numbers), [N_PAIRS])
        whole = len(frequencies) == N_AMINO_ACIDS and abs(frequencies.sum() - 1) < 0.02
        if not (whole and np.isfinite(numbers).all() and min(numbers) >= 0 and lower.any()):
            raise InputError(f"this is not {layout} that sum to 1, with none negative.")
    matrix = np.zeros((N_AMINO_ACIDS, N_AMINO_ACIDS))
    matrix[np.tril_indices(N_AMINO_ACIDS, -1)] = lower
    return tuple(matrix.T[np.triu_indices(N_AMINO_ACIDS, 1)].tolist()), tuple(frequencies.tolist())
