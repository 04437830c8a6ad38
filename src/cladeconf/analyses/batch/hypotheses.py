"""The trees and clades that genes share, and what is left of them on one gene's taxa."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from cladeconf.analyses.inputs.groups import Clade, typed_clades
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some


def named(members: Sequence[str], name: str = "") -> Clade:
    """Return a clade that has a name: its own, or else its taxa."""
    return Clade(name or ",".join(members), tuple(members))


def named_clades(clade: Any) -> list[Clade]:
    """Return the distinct groups of ``--clade``, before any gene's taxa are known."""
    first: dict[frozenset[str], Clade] = {}
    for name, members, _ in typed_clades(clade, TaxonSet(())):
        each = named(members, name)
        if len(set(members)) < 2:
            raise InputError(f"clade: {each.name!r} is neither a file nor at least two taxa.")
        first.setdefault(frozenset(taxon.replace("_", " ") for taxon in members), each)
    if len({each.name for each in first.values()}) < len(first):
        raise InputError("clade: two groups have the same name. Give each its own.")
    return list(first.values())


def clades_of(tree: Tree, outgroup: Sequence[str], known: Iterable[Clade]) -> list[Clade]:
    """Return a tree's clades but for known ones, each named by its side without the outgroup."""
    taxa = TaxonSet(tree.taxa)
    outside = pruned_group(outgroup, taxa)
    listed = {taxa.split(pruned_group(clade.members, taxa)) for clade in known}
    splits = (split for split in taxa.splits(tree) if split not in listed)
    return [named(taxa.members(taxa.clade(split, outside))) for split in splits]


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
