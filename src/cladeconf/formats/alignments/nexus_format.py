"""What the ``format`` command of a NEXUS block declares about its matrix."""

import re

from cladeconf.errors import InputError
from cladeconf.formats.alignments.sequences import Part, Sequences, without_blanks
from cladeconf.formats.nexus import Statement

_SETTING = re.compile(r'(\w+)(?:\s*=\s*("[^"]*"|\w*\s*\([^)]*\)|\S+))?')
_EQUATE = re.compile(r"(\S)\s*=\s*(?:[{(]([^})]*)[})]|(\S))")
_PART = re.compile(r"(\w+):(\d{1,18})(?:-(\d{1,18}|\.))?")
_SYMBOL_RANGE = re.compile(r"(\w)~(\w)")
_TYPES = {
    "dna": "dna",
    "rna": "dna",
    "nucleotide": "dna",
    "protein": "protein",
    "standard": "discrete",
    "restriction": "discrete",
    "binary": "discrete",
}


def settings_in(command: Statement) -> dict[str, str]:
    """Return the value of each key, in lower case, of a command. A bare key has "yes"."""
    return {
        key.lower(): command.unquote(value).strip('"') if value else "yes"
        for key, value in _SETTING.findall(command.text)
    }


def apply_format(sequences: Sequences, settings: dict[str, str], n_sites: int) -> None:
    for key in ("transpose", "nolabels", "tokens"):
        if settings.get(key, "no").lower() != "no":
            raise InputError(
                f"'{key}' is not supported. Save the matrix with a named row for each taxon and "
                "a symbol for each state."
            )
    datatype = without_blanks(settings.get("datatype", "")).lower()
    if datatype.startswith("mixed("):
        sequences.parts = _parts(datatype[len("mixed(") : -1], n_sites)
    elif datatype:
        sequences.data_type = _data_type(datatype)
    symbols = _SYMBOL_RANGE.sub(_spell_range, without_blanks(settings.get("symbols", "")))
    equates = {
        key: without_blanks(states.replace(",", "")) or state
        for key, states, state in _EQUATE.findall(settings.get("equate", ""))
    }
    distinct = {*equates, *(symbols if "respectcase" in settings or equates else "")}
    if len({symbol.upper() for symbol in distinct}) < len(distinct):
        raise InputError("some symbols differ only in case. Give each state its own letter.")
    sequences.symbols = symbols.upper()
    sequences.equates = {key.upper(): states.upper() for key, states in equates.items()}
    sequences.equates |= {
        _character(settings, key): "?" for key in ("missing", "gap") if key in settings
    }
    if "matchchar" in settings:
        sequences.match = _character(settings, "matchchar")


def _character(settings: dict[str, str], key: str) -> str:
    if len(settings[key]) != 1 or not settings[key].isascii():
        raise InputError(f"{key} is {settings[key]!r}. Give one ASCII character.")
    return settings[key].upper()


def _spell_range(ends: re.Match[str]) -> str:
    return "".join(map(chr, range(ord(ends[1]), ord(ends[2]) + 1)))


def _data_type(name: str) -> str:
    if name not in _TYPES:
        raise InputError(f"datatype {name!r} is not supported. Give one of {', '.join(_TYPES)}.")
    return _TYPES[name]


def _parts(text: str, n_sites: int) -> list[Part]:
    """Read MrBayes's list of types, such as ``standard:1-10,dna:11-50``."""
    parts = []
    for item in text.split(","):
        if not (part := _PART.fullmatch(item)):
            raise InputError(f"{item!r} is not a part of mixed data. Write it like dna:1-100.")
        last = n_sites if part[3] == "." else int(part[3] or part[2])
        parts.append(Part(_data_type(part[1]), slice(int(part[2]) - 1, last)))
    parts.sort(key=lambda part: part.sites.start)
    starts = [*(part.sites.start for part in parts), n_sites]
    if starts != [0, *(part.sites.stop for part in parts)] or starts != sorted(set(starts)):
        raise InputError(
            f"mixed({text}) must give each of the {n_sites} sites one type. Correct it."
        )
    return parts
