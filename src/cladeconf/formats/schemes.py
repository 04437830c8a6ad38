"""Writes parts with their models as a NEXUS file, which IQ-TREE reads too."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from cladeconf.arrays import Ints

LONGEST_NAME = 60


def format_scheme(
    genes: Sequence[Sequence[str]], models: Sequence[str | None], part_of_site: Ints
) -> str:
    """Return the file for parts that consist of some genes. A site of part -1 is in none."""
    names: dict[str, str] = {}
    for number, own in enumerate(genes, start=1):
        name = re.sub(r"[^\w.]", "_", "_".join(own), flags=re.ASCII)
        if name.lower() in names or re.fullmatch(r"[\d.]*|part\d+", name) or name[LONGEST_NAME:]:
            name = f"part{number}"
        names[name.lower()] = name
    order = np.argsort(part_of_site, kind="stable")
    sites = np.split(order + 1, np.searchsorted(part_of_site[order], range(len(names))))[1:]
    lines = [
        f"  charset {name} = {' '.join(_ranges(own))};\n"
        for name, own in zip(names.values(), sites, strict=True)
    ]
    if all(models):
        listed = (
            f"    {model}: {name}" for model, name in zip(models, names.values(), strict=True)
        )
        lines += ["  charpartition models =\n", ",\n".join(listed), ";\n"]
    return f"#nexus\nbegin sets;\n{''.join(lines)}end;\n"


def _ranges(sites: Ints) -> Iterator[str]:
    """Yield runs of consecutive sites, and then those of every third."""
    for run in (runs := np.split(sites, np.flatnonzero(np.diff(sites) > 1) + 1)):
        if len(run) > 2:
            yield f"{run[0]}-{run[-1]}"
    rest = np.concatenate([sites[:0], *(run for run in runs if len(run) <= 2)])
    for own in filter(len, (rest[rest % 3 == position] for position in (1, 2, 0))):
        for run in np.split(own, np.flatnonzero(np.diff(own) > 3) + 1):
            yield f"{run[0]}-{run[-1]}\\3" if len(run) > 1 else str(run[0])
