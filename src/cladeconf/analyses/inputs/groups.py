"""The groups of taxa that a user names: clades to test, and groups to arrange."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cladeconf import options
from cladeconf.analyses.inputs import checks
from cladeconf.analyses.inputs.checks import names_file
from cladeconf.data.splits import TaxonSet
from cladeconf.errors import InputError, name_some
from cladeconf.formats.groups import Listed, read_groups
from cladeconf.formats.text import located


class Clade(NamedTuple):
    """A group as ``--clade`` gives it: its name or "", its taxa as typed, and where it stands."""

    name: str
    members: tuple[str, ...]
    where: str = "clade"


def typed_clades(clade: Any, taxa: TaxonSet) -> list[Clade]:
    """Read ``--clade``: one group, or a list of groups and of files of them.

    The taxa tell where a name ends. There are none in a batch, whose genes are not yet read.
    """
    if clade is None:
        return []

    def is_taxon(item: Any) -> bool:
        if not isinstance(item, str):
            return False
        return bool(taxa.spelling(item)) if taxa.names else "," not in item and not names_file(item)

    listed: list[Any] = [clade] if isinstance(clade, str | os.PathLike) else list(clade)
    if listed and all(map(is_taxon, listed)):
        listed = [listed]
    clades = []
    for item in listed:
        if not names_file(item):
            clades.append(Clade("", (item,) if is_taxon(item) else tuple(checks.name_list(item))))
            continue
        for number, name, words in read_groups(item, taxa):
            # One taxon is no clade, so the blanks in a lone word must part several.
            members = words[0].split() if len(words) == 1 and not taxa.names else words
            clades.append(Clade(name, tuple(members), f"{os.fspath(item)}: line {number}"))
    return clades


def requested_groups(clade: Any, taxa: TaxonSet) -> tuple[list[int], dict[str, Any]]:
    """Return the distinct groups that ``--clade`` gives, and the setting that keeps their names."""
    listed = [
        (c.name, checks.taxon_group(c.where, c.members, taxa)) for c in typed_clades(clade, taxa)
    ]
    groups = list(dict.fromkeys(group for _, group in listed))
    return groups, recorded_groups({name: group for name, group in listed if name}, taxa)


def recorded_groups(named: Mapping[str, int], taxa: TaxonSet) -> dict[str, Any]:
    """Return the setting by which a result's clades are called after the user's groups."""
    return {"groups": {name: taxa.members(own) for name, own in named.items()}} if named else {}


def check_testable(groups: Sequence[int], taxa: TaxonSet) -> None:
    """Refuse a group that every unrooted tree holds."""
    for group in groups:
        if taxa.is_trivial(group):
            raise InputError(
                f"clade: every unrooted tree holds {name_some(taxa.members(group)) or 'no taxa'}. "
                "Name at least two taxa, and leave out at least two."
            )


def named_groups(source: Any, taxa: TaxonSet) -> dict[str, int]:
    """Return the groups of a file or mapping, which must divide the taxa among them."""
    if isinstance(source, Mapping):
        where = "groups"
        groups = {str(n): checks.taxon_group(where, names, taxa) for n, names in source.items()}
    elif isinstance(source, str | os.PathLike):
        where, groups = os.fspath(source), _groups_in(source, taxa)
    else:
        raise InputError("groups: give a file, or a mapping from each group's name to its taxa.")
    if taxa.left_out:
        groups = {name: group for name, group in groups.items() if group}
    seen = 0
    for name, group in groups.items():
        if group & seen or not group:
            cause = f"shares {name_some(taxa.members(group & seen))} with another" if group else ""
            raise InputError(
                f"{where}: the group {name} {cause or 'is empty'}. Put each taxon in one group."
            )
        seen |= group
    if seen != taxa.everyone:
        raise InputError(
            f"{where}: no group has {name_some(taxa.members(seen ^ taxa.everyone))}. Put each "
            "taxon in one group, which may be one of its own."
        )
    if not 4 <= len(groups) <= options.MAX_GROUPS:
        raise InputError(
            f"{where}: there are {len(groups)} groups. Give at least four, as fewer have only one "
            f"unrooted arrangement, and at most {options.MAX_GROUPS}."
        )
    return groups


def _groups_in(path: checks.Path, taxa: TaxonSet) -> dict[str, int]:
    lines = read_groups(path, taxa)
    # Titles and headers name no taxon. Nothing is lost unseen, as every taxon needs a group.
    first = next((i for i, line in enumerate(lines) if any(map(taxa.spelling, line.words))), 0)
    rows = [_with_name(line, taxa) for line in lines[first:]]
    groups: dict[str, int] = defaultdict(int)
    with located(os.fspath(path)):
        for number, name, words in rows:
            group = checks.taxon_group(f"line {number}", words, taxa)
            groups[name or "+".join(words[:2]) + ("+..." if len(words) > 2 else "")] |= group
        if first and not rows[0].name and len(lines[first - 1].words) >= len(rows[0].words) > 3:
            raise InputError(
                f"under the header on line {lines[first - 1].line}, the groups may be the columns "
                "or the lines. Write each group on a line of its own, as in 'name: A, B'."
            )
        _check_names(rows)
    return dict(groups)


def _with_name(listed: Listed, taxa: TaxonSet) -> Listed:
    """Take a first or last word that is no taxon as the name of the group."""
    line, name, words = listed
    if not name and len(words) > 1:
        if not taxa.spelling(words[0]):
            return Listed(line, words[0], words[1:])
        if not taxa.spelling(words[-1]):
            return Listed(line, words[-1], words[:-1])
    return listed


def _check_names(rows: Sequence[Listed]) -> None:
    """Refuse what would part one group in two: an empty cell, or a name spelled two ways."""
    named = next((row for row in rows if row.name), rows[0])
    spellings: dict[str, str] = {}
    for line, name, _ in rows:
        if named.name and not name:
            raise InputError(
                f"line {line} names no group, but line {named.line} has {named.name!r}, which is "
                "not a taxon. Name the group on every line or on none."
            )
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if len(key) > 1 and spellings.setdefault(key, name) != name:
            raise InputError(
                f"line {line}: {name!r} and {spellings[key]!r} may be one group or two. Spell "
                "them alike, or give them different names."
            )
