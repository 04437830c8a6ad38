"""Checks of the options that all analyses share."""

import numbers
import os
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from cladeconf.caveats import Alarm
from cladeconf.data.splits import TaxonSet
from cladeconf.errors import InputError, name_some
from cladeconf.measures import Use, defaults, offered
from cladeconf.resampling.schemes import Scheme

FEW_UNITS = 20

Path = str | os.PathLike[str]
Names = str | Iterable[str]


def choice(option: str, value: object, allowed: Sequence[str]) -> str:
    """Return the allowed spelling of an option's value."""
    spellings = {name.lower().replace("_", "-"): name for name in allowed}
    spelled = spellings.get(str(value).strip().lower().replace("_", "-"))
    if spelled is None:
        raise InputError(f"{option}: {value!r} is not available; choose from {', '.join(allowed)}.")
    return spelled


def whole_number(option: str, value: object, least: int, most: int) -> int:
    """Return a whole number within limits."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise InputError(
            f"{option}: give a whole number from {least:,} to {most:,}, not {value!r}."
        )
    return int(value)


def significance_level(level: object) -> float:
    """Return the level of the tests."""
    if not isinstance(level, numbers.Real) or not 0 < float(level) < 0.5:
        raise InputError(f"level: give a number between 0 and 0.5, such as 0.05, not {level!r}.")
    return float(level)


def paths_in(source: Any) -> list[str]:
    """Return the files that an argument names; none if it holds data."""
    items = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(item, str | os.PathLike) for item in items):
        return [os.fspath(item) for item in items]
    return []


def names_file(item: Any) -> bool:
    """Say whether a value that may be typed out is instead the path of a file."""
    return isinstance(item, os.PathLike) or (isinstance(item, str) and os.path.exists(item))  # noqa: PTH110 (Path.exists raises on long text)


def name_list(names: Names) -> list[str]:
    """Return the names in a list, or in a string with commas between them."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return [str(name) for name in names]


def measure_list(measures: Names | None, use: Use, default: Sequence[str] = ()) -> list[str]:
    """Return the measures that were asked for, in their usual order."""
    allowed = offered(use)
    asked = (default or defaults(use)) if measures is None else name_list(measures)
    chosen = {choice("measures", name, allowed) for name in asked}
    if not chosen:
        raise InputError(f"measures: name at least one of {', '.join(allowed)}.")
    return [name for name in allowed if name in chosen]


def taxon_group(option: str, names: Names, taxa: TaxonSet) -> int:
    """Return the bit set of the named taxa."""
    whole = isinstance(names, str) and taxa.spelling(names)
    spelled = []
    for name in [str(names)] if whole else name_list(names):
        if (known := taxa.spelling(name)) is None:
            hint = name_some(get_close_matches(name, taxa.names) or taxa.names)
            raise InputError(f"{option}: there is no {name!r}. The names include {hint}.")
        spelled.append(known)
    return taxa.group(spelled)


def outgroup(names: Names | None, taxa: TaxonSet) -> int:
    """Return the bit set of an outgroup, or 0 for none."""
    group = 0 if names is None else taxon_group("outgroup", names, taxa)
    if names and not group:
        raise InputError("outgroup: all its taxa have been left out. Name another.")
    return group


def lacking_genes(need: str) -> InputError:
    """Return the refusal of something that needs genes where there are none."""
    return InputError(f"{need} needs the genes; give a file with --partitions.")


def scheme_notes(scheme: Scheme) -> list[str]:
    """Refuse a scheme with one unit to draw, and remark on one with few."""
    unit = "gene" if scheme.draws_genes else "site"
    if scheme.n_units < 2:
        raise InputError(f"resample: there is only one {unit}, and resampling needs several.")
    # Resampling k sites of a gene gives them only (k - 1) / k of their variance.
    lost = 0 if scheme.draws_genes or len(scheme.genes) == 1 else len(scheme.genes) / scheme.n_units
    if lost > 0.1:
        raise InputError(
            f"resample: the genes have {1 / lost:.1f} sites on average, so resampling within them "
            "would understate the variance. Resample sites or genes, or give longer genes."
        )
    if scheme.n_units < FEW_UNITS:
        return [f"{Alarm.FEW_UNITS} {scheme.n_units} {unit}s to resample, all values are rough."]
    return []
