"""The trees and clades that genes share, and what is left of them on one gene's taxa."""

import os
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from cladeconf.analyses.inputs import checks
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.formats.groups import read_groups


class Clade(NamedTuple):
    """A hypothesis's name, and its taxa as the user spells them."""

    name: str
    members: tuple[str, ...]

    @classmethod
    def of(cls, members: Sequence[str], name: str = "") -> "Clade":
        return cls(name or ",".join(members), tuple(members))


def named_clades(clade: Any) -> list[Clade]:
    """Return the groups of ``--clade``, which are read before any gene's taxa are known."""
    if clade is None:
        return []
    listed: list[Any] = [clade] if isinstance(clade, str | os.PathLike) else list(clade)
    if all(
        isinstance(item, str) and "," not in item and not checks.names_file(item) for item in listed
    ):
        listed = [listed] if listed else []
    clades = []
    for item in listed:
        if not checks.names_file(item):
            clades.append(Clade.of(checks.name_list(item)))
            continue
        for _, name, words in read_groups(item, TaxonSet(())):
            # One taxon is no clade, so the blanks in a lone word must part several.
            clades.append(Clade.of(words[0].split() if len(words) == 1 else words, name))
    for each in clades:
        if len(set(each.members)) < 2:
            raise InputError(f"clade: {each.name!r} is neither a file nor at least two taxa.")
    clades = distinct(clades)
    if len({each.name for each in clades}) < len(clades):
        raise InputError("clade: two groups have the same name. Give each its own.")
    return clades


def distinct(clades: Iterable[Clade]) -> list[Clade]:
    """Keep the first of the clades that have the same taxa, in whatever order."""
    first: dict[frozenset[str], Clade] = {}
    for clade in clades:
        first.setdefault(frozenset(name.replace("_", " ") for name in clade.members), clade)
    return list(first.values())


def clades_of(tree: Tree, outgroup: Sequence[str], known: Iterable[Clade]) -> list[Clade]:
    """Return a tree's clades but for known ones, each named by its side without the outgroup."""
    taxa = TaxonSet(tree.taxa)
    outside = pruned_group(outgroup, taxa)
    listed = {taxa.split(pruned_group(clade.members, taxa)) for clade in known}
    splits = (split for split in taxa.splits(tree) if split not in listed)
    return [Clade.of(taxa.members(taxa.clade(split, outside))) for split in splits]


def pruned_group(names: Iterable[str], taxa: TaxonSet) -> int:
    """Return the bit set of those of the names that a gene has."""
    return taxa.group(filter(None, map(taxa.spelling, names)))


def check_covers(tree: Tree, taxa: TaxonSet) -> None:
    """Refuse a gene with taxa that a tree does not place. They may be misspelled."""
    if unplaced := taxa.everyone ^ pruned_group(tree.taxa, taxa):
        raise InputError(
            f"The gene has {name_some(taxa.members(unplaced))}, which the trees lack. Spell the "
            "names alike, add them to the trees, or remove them from the gene."
        )


def pruned_splits(tree: Tree, taxa: TaxonSet) -> frozenset[int]:
    """Return the splits that are left of a tree on a gene's taxa."""
    check_covers(tree, taxa)
    groups = [pruned_group([name], taxa) for name in tree.taxa]
    groups += [0] * (tree.n_nodes - len(groups))
    for node, parent in enumerate(tree.parent[:-1].tolist()):
        groups[parent] |= groups[node]
    return frozenset(taxa.split(group) for group in groups if not taxa.is_trivial(group))


def ties(names: Sequence[str], pruned: Sequence[Hashable]) -> list[list[str]]:
    """Return, for each hypothesis, the others that have become the same. None equals nothing."""
    alike: dict[Hashable, list[str]] = {}
    for name, form in zip(names, pruned, strict=True):
        alike.setdefault(form, []).append(name)
    alike[None] = []
    return [
        [other for other in alike[form] if other != name]
        for name, form in zip(names, pruned, strict=True)
    ]
