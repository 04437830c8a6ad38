"""What the commands of a NEXUS file say about how its sites count."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from cladeconf.arrays import Bools
from cladeconf.errors import InputError
from cladeconf.formats.nexus import Command, Statement
from cladeconf.formats.site_sets import Definition, SiteSets, definition_in
from cladeconf.formats.text import excerpt, located

_SETS = ("exset", "wtset", "typeset")
# The commands of PAUP* and MrBayes that do what a default set does.
_AS_SET = {"weights": "wtset", "wts": "wtset", "ctype": "typeset"}
_PLAIN = {"wtset": r"1(\.0*)?", "typeset": r"unord(ered)?"}
_SETTING = re.compile(r"\b(exset|wtset|typeset|deftype|gapmode)\s*=\s*([^\s,]+)", re.IGNORECASE)
_ONLY = re.compile(r"/\s*only\b", re.IGNORECASE)


def sites_in_use(commands: Sequence[Command], n_sites: int) -> tuple[Bools, list[str]]:
    """Return the sites that are not excluded, and notes. Refuse weights and ordered states."""
    sets, notes = SiteSets(n_sites), list(_unapplied(commands))
    kept = np.ones(n_sites, dtype=bool)
    for command in commands:
        if command.name in ("charset", "exset"):
            with suppress(InputError):  # A faulty charset matters only if it is used.
                defined = definition_in(command.name, command.rest)
                sets.named[defined.name.lower()] = defined
    steps = [command for command in commands if command.name != "charset"]
    changes = [i for i, step in enumerate(steps) if step.name in ("exclude", "include")]
    # With other commands between the changes, each analysis of the script has its own sites.
    if changes and changes[-1] - changes[0] >= len(changes):
        notes.append(
            f"The exclude and include commands from line {steps[changes[0]].rest.line} on were not "
            "applied, as they change the sites between analyses. To leave sites out, put "
            "'exset * name = ranges;' in an assumptions block."
        )
        steps = [step for step in steps if step.name not in ("exclude", "include")]
    for kind, given in _in_force(steps):
        with located(f"line {given.sites.line}, {kind}"):
            if kind in _PLAIN:
                _refuse_unless_plain(kind, given)
                continue
            text, only = _ONLY.subn("", given.sites.text)
            if kind == "exset" or only:
                kept[:] = kind != "include"
            listed = given._replace(sites=replace(given.sites, text=text))
            kept[sets.sites(listed)] = kind == "include"
    if not kept.any():
        raise InputError("every site is excluded. Correct or remove the exset or exclude command.")
    return kept, notes


def _in_force(commands: Iterable[Command]) -> Iterator[tuple[str, Definition]]:
    """Yield, in order, the sets that are made the default and the commands that act at once."""
    defined: dict[tuple[str, str], Definition] = {}
    for _, name, rest in commands:
        if name in _SETS:
            with located(f"line {rest.line}"):
                given = definition_in(name, rest)
            defined[name, given.name.lower()] = given
            if given.starred:
                yield name, given
        elif name in ("exclude", "include", *_AS_SET):
            yield _AS_SET.get(name, name), Definition("", rest)
        elif name in ("assume", "options"):
            for key, value in _settings(rest):
                if key == "deftype":
                    yield "typeset", Definition("", Statement(f"{value}: 1-.", rest.line))
                elif (key, value) in defined:
                    yield key, defined[key, value]


def _settings(rest: Statement) -> list[tuple[str, str]]:
    return [(k.lower(), rest.unquote(value).lower()) for k, value in _SETTING.findall(rest.text)]


def _refuse_unless_plain(kind: str, given: Definition) -> None:
    if ":" not in given.sites.text:
        values = given.sites.text.split()
    else:
        parts = [part.partition(":") for part in given.sites.text.split(",")]
        values = [value.strip() for value, _, listed in parts if listed.strip()]
    for value in values:
        if not re.fullmatch(_PLAIN[kind], value, re.IGNORECASE):
            what = "the weight" if kind == "wtset" else "the type"
            raise InputError(
                f"some characters have {what} {excerpt(given.sites.unquote(value))}, but cladeconf "
                "takes all as unordered and of equal weight. To analyse them so, remove this "
                "command or its '*'."
            )


def _unapplied(commands: Iterable[Command]) -> Iterator[str]:
    for _, name, rest in commands:
        if name == "delete":
            yield f"The delete command on line {rest.line} was not applied: every taxon is used."
        elif name in ("options", "pset") and ("gapmode", "newstate") in _settings(rest):
            yield f"Gaps are missing data, in spite of gapmode=newstate on line {rest.line}."
