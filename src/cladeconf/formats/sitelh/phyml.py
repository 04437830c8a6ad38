"""PhyML's _lk.txt: the likelihood, not its logarithm, of each site under one tree."""

import re
import sys
from collections.abc import Iterator

import numpy as np

from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.formats.sitelh.lines import CUT_SHORT, parse_number
from cladeconf.formats.tables.delimited import Line
from cladeconf.formats.text import excerpt

HEADER = re.compile(r"\s*Site\s+P\(D\|M\)(\s|$)", re.IGNORECASE)


def read(lines: Iterator[Line]) -> SiteLikelihoods:
    """Read the P(D|M) column. It is not scaled: Scaler applies only to the P* columns."""
    header = next(lines)
    likelihoods, width = [], 0
    for site, line in enumerate(lines, 1):
        words = line.text.split()
        width = width or max(len(words), 2)
        if words[0] != str(site):
            raise line.error(
                f"site {site} belongs here, not {excerpt(line.text)}. "
                "Run PhyML on one tree and one data set at a time, and give all the files."
            )
        if len(words) != width:
            raise line.error(f"it has {len(words)} columns, not {width}. {CUT_SHORT}")
        likelihood = parse_number(words[1], line)
        # Below the smallest normal float, digits are already lost.
        if likelihood < sys.float_info.min:
            raise line.error(
                f"the likelihood of site {site} is {words[1]}: it has underflowed, or is not a "
                "likelihood. Use a program that writes logarithms, such as IQ-TREE with -wsl."
            )
        likelihoods.append(likelihood)
    if not likelihoods:
        raise header.error(f"no sites follow the header. {CUT_SHORT}")
    return SiteLikelihoods(np.log([likelihoods]), ("1",), "PhyML")
