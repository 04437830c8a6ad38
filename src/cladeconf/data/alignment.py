"""An alignment, held as its distinct columns."""

import string
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from cladeconf.arrays import Bools, Ints

DATA_TYPES = ("dna", "protein", "discrete")
DNA_STATES = "ACGT"
PROTEIN_STATES = "ARNDCQEGHILKMFPSTWYV"
DISCRETE_STATES = (string.digits + string.ascii_uppercase)[:32]
_CHUNK_SITES = 512


@dataclass(frozen=True, eq=False)
class Alignment:
    """Aligned sequences of distinct taxa.

    Attributes
    ----------
    data_type
        ``dna`` (RNA too), ``protein`` or ``discrete``.
    states
        The letters of the states, at most 32: `DNA_STATES`, `PROTEIN_STATES`, or symbols.
    codes
        A row for each taxon and a column for each pattern. A code below ``len(states)`` is that
        state, the next is a gap or missing data, and any higher ones are ambiguities.
    state_sets
        For each code, the bit set of the states that it allows.
    pattern_of_site
        The column of ``codes`` that each site shows.
    source
        The format that the sequences came in.
    type_of_site
        For mixed data, which are ``discrete``, the place of each site's own type in `DATA_TYPES`.
    """

    taxa: tuple[str, ...]
    data_type: str
    states: str
    codes: NDArray[np.uint8]
    state_sets: NDArray[np.uint32]
    pattern_of_site: Ints
    source: str = ""
    type_of_site: Ints | None = None

    @property
    def n_sites(self) -> int:
        return len(self.pattern_of_site)

    @cached_property
    def counts(self) -> Ints:
        """How many sites show each pattern."""
        return np.bincount(self.pattern_of_site, minlength=self.codes.shape[1])

    def sampled_patterns(self, stride: int) -> Ints:
        """Return the patterns of evenly spaced sites, from all three codon positions."""
        return self.pattern_of_site[:: stride + (stride % 3 == 0)]

    def by_gene(self, gene_of_site: Ints) -> tuple["Alignment", Ints]:
        """Give each gene its own run of patterns. Also return where the runs start and end."""
        n_patterns = self.codes.shape[1]
        keys = gene_of_site.astype(np.int64) * n_patterns + self.pattern_of_site
        distinct, pattern_of_site = np.unique(keys, return_inverse=True)
        starts = np.searchsorted(distinct // n_patterns, np.arange(gene_of_site.max() + 2))
        codes = np.ascontiguousarray(self.codes[:, distinct % n_patterns])
        return replace(self, codes=codes, pattern_of_site=pattern_of_site), starts

    @property
    def has_data(self) -> Bools:
        """Whether each sequence has more than gaps and missing data."""
        return np.array([np.any(row != len(self.states)) for row in self.codes])

    def subset(self, sites: Ints | None = None, taxa: Bools | None = None) -> "Alignment":
        """Return some sites of some sequences, as if only those had been read."""
        rows = np.arange(len(self.taxa)) if taxa is None else np.flatnonzero(taxa)
        chosen = slice(None) if sites is None else sites
        used, firsts, of_site = np.unique(
            self.pattern_of_site[chosen], return_index=True, return_inverse=True
        )
        order = np.argsort(firsts)
        codes, merged = distinct_columns(self.codes[np.ix_(rows, used[order])])
        return replace(
            self,
            taxa=self.taxa if taxa is None else tuple(compress(self.taxa, taxa)),
            codes=codes,
            pattern_of_site=merged[np.argsort(order)][of_site],
            type_of_site=None if self.type_of_site is None else self.type_of_site[chosen],
        )._unmixed()

    def _unmixed(self) -> "Alignment":
        """Return mixed data that have only one type left as data of that type."""
        if self.type_of_site is None or np.ptp(self.type_of_site):
            return self
        data_type = DATA_TYPES[self.type_of_site[0]]
        states = {"dna": DNA_STATES, "protein": PROTEIN_STATES}.get(data_type, self.states)
        every = (1 << len(states)) - 1
        own = (self.state_sets & every).tolist()
        sets = code_sets(len(states), own)
        table = np.array([sets.index(bits or every) for bits in own], dtype=np.uint8)
        table[len(self.states)] = len(states)
        return Alignment(
            self.taxa,
            data_type,
            states,
            table[self.codes],
            np.array(sets, np.uint32),
            self.pattern_of_site,
            self.source,
        )


def code_sets(n_states: int, used: Iterable[int]) -> list[int]:
    """Return the set of states of each code, so that every set in use has one."""
    sets = [*(1 << state for state in range(n_states)), (1 << n_states) - 1]
    return sets + sorted({*used} - {0, *sets})


def distinct_columns(codes: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], Ints]:
    """Return the distinct columns in the order they first occur, and which each column is."""
    seen: dict[bytes, int] = {}
    numbers: list[int] = []
    # Transposing a few columns at a time stays in the cache.
    for start in range(0, codes.shape[1], _CHUNK_SITES):
        chunk = codes[:, start : start + _CHUNK_SITES].copy().T.copy()
        columns = chunk.view(f"V{len(codes)}").ravel().tolist()
        numbers += [seen.setdefault(column, len(seen)) for column in columns]
    of_column = np.array(numbers, np.intp)
    return codes.take(np.unique(of_column, return_index=True)[1], axis=1), of_column
