"""An alignment, held as its distinct columns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cladeconf.arrays import Ints

DATA_TYPES = ("dna", "protein", "discrete")
DNA_STATES = "ACGT"
PROTEIN_STATES = "ARNDCQEGHILKMFPSTWYV"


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
