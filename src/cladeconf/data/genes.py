"""The division of an alignment's sites into genes."""

from dataclasses import dataclass

from cladeconf.arrays import Ints


@dataclass(frozen=True, eq=False)
class Genes:
    """Named genes. No gene is empty.

    Attributes
    ----------
    gene_of_site
        For each site, the index of its gene in ``names``. Only as a file gives them may a site
        be in none, and then has -1.
    """

    names: tuple[str, ...]
    gene_of_site: Ints
