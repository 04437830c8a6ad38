"""TREE-PUZZLE's layout, which IQ-TREE, RAxML and RAxML-NG write too."""

import re
from collections.abc import Iterator

from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.errors import InputError
from cladeconf.formats.sitelh.counted import read_rows
from cladeconf.formats.tables.delimited import Line

PARTITION_TOTALS = (
    "these look like IQ-TREE's totals for whole partitions (.partlh), not values for sites. "
    "Run IQ-TREE with -wsl and give its .sitelh file."
)

_PROGRAM_OF_NAME = {
    r"Tree\d+|Site_Lh": "IQ-TREE",
    r"tree\d+": "RAxML-NG",
    r"tr\d+": "RAxML or TREE-PUZZLE",
}
# Even with thousands of taxa some site is likelier than this, but hardly any gene is.
_LIKELIEST_GENE = -100


def read(lines: Iterator[Line]) -> SiteLikelihoods:
    values, names = read_rows(lines, named=True)
    programs = (
        program for name, program in _PROGRAM_OF_NAME.items() if re.fullmatch(name, names[0])
    )
    source = next(programs, "TREE-PUZZLE layout")
    if names[0] == "Part_Lh" or (source == "IQ-TREE" and values[0].max() < _LIKELIEST_GENE):
        raise InputError(PARTITION_TOTALS)
    return SiteLikelihoods(values, tuple(names), source)
