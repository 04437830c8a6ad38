"""The division of an alignment's sites into genes."""

from dataclasses import dataclass

from cladeconf.arrays import Ints


@dataclass(frozen=True, eq=False)
class Genes:
    """Named genes. Every site lies in exactly one, and no gene is empty.

    Attributes
    ----------
    gene_of_site
        For each site, the index of its gene in ``names``.
    """

    names: tuple[str, ...]
    gene_of_site: Ints
