"""The genes, sites and taxa that are left out."""

import os
import re
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from cladeconf.analyses.inputs import checks
from cladeconf.arrays import Bools
from cladeconf.data.genes import Genes
from cladeconf.data.splits import TaxonSet
from cladeconf.errors import InputError, name_some
from cladeconf.formats.partitions import as_ranges
from cladeconf.formats.text import open_text
from cladeconf.wording import count_of

_SEPARATOR = re.compile(r"[,;\t\n]")


def listed_names(option: Any) -> list[str]:
    """Return the names of an option: with commas between them, in a list, or in files."""
    names: list[str] = []
    for item in [option] if isinstance(option, str | os.PathLike) else option or ():
        if isinstance(item, os.PathLike) or os.path.isfile(item):  # noqa: PTH113 (Path's raises on long text)
            with open_text(item) as text:
                lines = "".join(line for line in text if not line.lstrip().startswith("#"))
            names += filter(None, (cell.strip(" \"'") for cell in _SEPARATOR.split(lines)))
        else:
            names.append(str(item))
    return names


def named_among(option: str, names: Any, known: Sequence[str]) -> Bools:
    """Say which of some genes or taxa an option names. An unknown name is refused."""
    index, named = TaxonSet(known), 0
    # A gene's name may also be that of a file at hand, such as its own.
    is_known = isinstance(names, str) and index.spelling(names)
    for item in [names] if is_known else listed_names(names):
        words = item.split()
        is_list = not index.spelling(item) and all(map(index.spelling, words))
        named |= checks.taxon_group(option, words if is_list else item, index)
    return index.mask(named)


class GenesInUse(NamedTuple):
    """The genes of the sites that are in use, which those are, and what was left out."""

    genes: Genes
    sites: Bools
    excluded: list[str]
    notes: list[str]


def genes_in_use(genes: Genes, exclude: Any) -> GenesInUse:
    """Leave out the sites that are in no gene, and the genes that are named."""
    named, notes = named_among("exclude-genes", exclude, genes.names), []
    if named.all():
        raise InputError("exclude-genes: it names every gene. Leave some in.")
    if len(outside := np.flatnonzero(genes.gene_of_site < 0)):
        notes.append(
            f"{len(outside):,} of the {len(genes.gene_of_site):,} sites are in no gene, and were "
            f"left out: {as_ranges(outside)}."
        )
    if excluded := list(compress(genes.names, named)):
        notes.append(f"Left out {count_of(len(excluded), 'gene')}: {name_some(excluded, 20)}.")
    sites = ~np.append(named, True)[genes.gene_of_site]
    numbers = np.cumsum(~named) - 1
    left = Genes(tuple(compress(genes.names, ~named)), numbers[genes.gene_of_site[sites]])
    return GenesInUse(left, sites, excluded, notes)
