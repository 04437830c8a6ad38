"""Reading files of site log-likelihoods, and stacking them as more trees."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.errors import InputError
from cladeconf.formats.sitelh.detect import read_any
from cladeconf.formats.sitelh.lines import ROUNDING_NOISE
from cladeconf.formats.sitelh.paml import PatternLikelihoods
from cladeconf.formats.sitelh.puzzle import PARTITION_TOTALS
from cladeconf.formats.tables.delimited import numbered_from_one
from cladeconf.formats.text import FilePath, check_readable, open_text


def read_site_likelihoods(paths: Sequence[FilePath]) -> SiteLikelihoods:
    """Read the trees of one or more files, in the order given. Formats are told by content."""
    files = [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not files:
        raise InputError("No file of site log-likelihoods was given. Give at least one.")
    parts: list[SiteLikelihoods] = []
    for path in files:
        with open_text(path) as text:
            if path.removesuffix(".gz").endswith(".partlh"):
                raise InputError(PARTITION_TOTALS)
            parts.append(read_any(text))
            check_readable(parts[-1].names)
            _check_signs(parts[-1])
            _check_same_sites(parts[-1], parts[0], files[0])
    return SiteLikelihoods(
        np.concatenate([part.values for part in parts]) if len(parts) > 1 else parts[0].values,
        _tree_names(parts, files),
        ", ".join(dict.fromkeys(part.source for part in parts)),
        parts[0].in_site_order,
    )


def _check_signs(part: SiteLikelihoods) -> None:
    lowest, highest = part.values.min(axis=1), part.values.max(axis=1)
    for tree in np.flatnonzero((highest > ROUNDING_NOISE) | (lowest >= 0)):
        if highest[tree] > 0 and lowest.min() < -ROUNDING_NOISE:
            advice = "Remove anything else, such as differences, rates or totals."
        elif highest[tree] > 1 + ROUNDING_NOISE:
            advice = "The values look like minus lnL: change their sign."
        elif highest[tree] > 0:
            advice = "The values look like plain likelihoods: take their natural logarithms."
        else:
            advice = "All its values are 0: compute them again."
        site = part.values[tree].argmax()
        raise InputError(
            f"tree {part.names[tree]} has {highest[tree]:g} at site {site + 1}, "
            f"but log-likelihoods are negative. {advice}"
        )


def _check_same_sites(part: SiteLikelihoods, first: SiteLikelihoods, first_path: str) -> None:
    if part.n_sites != first.n_sites:
        raise InputError(
            f"it has {part.n_sites} sites, but {first_path} has {first.n_sites}. Several files "
            "are read as more trees, so give complete files for one alignment."
        )
    if part.in_site_order != first.in_site_order:
        raise InputError(
            f"of this file and {first_path}, one lists sites and the other PAML's patterns, so "
            "their columns do not match. Score all the trees with one program."
        )
    if (
        isinstance(part, PatternLikelihoods)
        and isinstance(first, PatternLikelihoods)
        and part.patterns != first.patterns
    ):
        raise InputError(
            f"its site patterns are not those of {first_path}. "
            "Run PAML on the same alignment, with the same cleandata, for all the trees."
        )


def _tree_names(parts: list[SiteLikelihoods], paths: list[str]) -> tuple[str, ...]:
    """Return distinct names: the files' own, with the file's name where those clash."""
    files = list(zip(parts, file_labels(paths), strict=True))
    if all(part.n_trees > 1 and _is_unnamed(part) for part in parts):
        return numbered_from_one(sum(part.n_trees for part in parts))
    uses = Counter(name for part in parts if part.n_trees > 1 for name in set(part.names))
    names: list[str] = []
    for part, label in files:
        clashes = any(uses[name] > 1 for name in part.names)
        if part.n_trees == 1:
            names.append(label)
        else:
            names += [f"{label}:{name}" if clashes else name for name in part.names]
    distinct: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        while name in distinct:
            name += f"#{position}"
        distinct[name] = None
    return tuple(distinct)


def _is_unnamed(part: SiteLikelihoods) -> bool:
    return len(set(part.names)) == 1 or part.names == numbered_from_one(part.n_trees)


def file_labels(paths: list[str]) -> list[str]:
    """Return the stems, or failing that the names or paths, that tell the files apart."""
    plain = [Path(path.removesuffix(".gz")) for path in paths]
    for labels in ([path.stem for path in plain], [path.name for path in plain]):
        if len(set(labels)) == len(set(paths)):
            return labels
    return paths
