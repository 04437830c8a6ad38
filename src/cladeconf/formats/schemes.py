"""Writes parts with their models as a NEXUS file, which IQ-TREE reads too."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from cladeconf.arrays import Ints

LONGEST_NAME = 60


def format_scheme(genes: Sequence[Sequence[str]], models: Sequence[str], part_of_site: Ints) -> str:
    """Return the file for parts that consist of some genes. A site of part -1 is in none."""
    names: list[str] = []
    for number, own in enumerate(genes, start=1):
        name = re.sub(r"[^\w.]", "_", "_".join(own), flags=re.ASCII)
        is_taken = name.lower() in map(str.lower, names) or re.fullmatch(r"[\d.]*|part\d+", name)
        names.append(f"part{number}" if is_taken or len(name) > LONGEST_NAME else name)
    charsets = (
        f"  charset {name} = {' '.join(_ranges(np.flatnonzero(part_of_site == part) + 1))};\n"
        for part, name in enumerate(names)
    )
    listed = ",\n".join(f"    {model}: {name}" for model, name in zip(models, names, strict=True))
    return f"#nexus\nbegin sets;\n{''.join(charsets)}  charpartition models =\n{listed};\nend;\n"


def _ranges(sites: Ints) -> Iterator[str]:
    """Yield runs of consecutive sites, and then those of every third."""
    for run in (runs := np.split(sites, np.flatnonzero(np.diff(sites) > 1) + 1)):
        if len(run) > 2:
            yield f"{run[0]}-{run[-1]}"
    rest = np.concatenate([sites[:0], *(run for run in runs if len(run) <= 2)])
    for own in filter(len, (rest[rest % 3 == position] for position in (1, 2, 0))):
        for run in np.split(own, np.flatnonzero(np.diff(own) > 3) + 1):
            yield f"{run[0]}-{run[-1]}\\3" if len(run) > 1 else str(run[0])
