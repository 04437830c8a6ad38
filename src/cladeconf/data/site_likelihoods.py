"""The log-likelihood of each site under each of several trees."""

from dataclasses import dataclass

from cladeconf.arrays import Floats

# Optimisers leave differences of up to 0.09 between fits of what is one tree.
TIED_SPREAD = 0.3
TIED_DIFFERENCE = 0.1


@dataclass(frozen=True, eq=False)
class SiteLikelihoods:
    """Finite log-likelihoods, with a row for each tree and a column for each site.

    Attributes
    ----------
    names
        The trees' names: distinct, and "1", "2", ... where the source gives none.
    source
        The format that the values came in, such as "PAML" or "array".
    in_site_order
        False if the source lists patterns, so that a column's position means nothing.
    """

    values: Floats
    names: tuple[str, ...]
    source: str
    in_site_order: bool = True

    @property
    def n_trees(self) -> int:
        return int(self.values.shape[0])

    @property
    def n_sites(self) -> int:
        return int(self.values.shape[1])
