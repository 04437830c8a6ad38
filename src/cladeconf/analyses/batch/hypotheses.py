"""The trees and clades that genes share, and what is left of them on one gene's taxa."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cladeconf.analyses.inputs import checks, groups
from cladeconf.analyses.inputs.groups import Clade, typed_clades
from cladeconf.analyses.inputs.spellings import renamed
from cladeconf.data import arrangements
from cladeconf.data.constraint import Constraint
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.formats.groups import format_arrangement, read_groups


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


def named_groups(source: Any, names: Callable[[], list[str]]) -> dict[str, list[str]]:
    """Return the members of each group. A file is read by the genes' ``names``."""
    if isinstance(source, Mapping):
        known = [name for members in source.values() for name in checks.name_list(members)]
    else:
        found = TaxonSet(names())
        # Where groups have names, any other word is a taxon, even one that no gene has.
        known = [w for line in read_groups(source, found) if line.name for w in line.words]
        known = [*found.names, *(word for word in known if not found.spelling(word))]
    taxa = TaxonSet(dict.fromkeys(known))
    return {name: taxa.members(group) for name, group in groups.named_groups(source, taxa).items()}


def arrangement_trees(members: Mapping[str, Sequence[str]]) -> list[Tree]:
    """Return each arrangement of some groups as a constraint, named by its shape."""
    taxa = TaxonSet(name for own in members.values() for name in own)
    named = {name: taxa.group(own) for name, own in members.items()}
    each = ({*named.values(), *clades} for clades in arrangements.of_groups(list(named.values())))
    constraints = (Constraint.of(taxa, clades) for clades in each)
    return [
        replace(c.tree, name=format_arrangement(arrangements.shape(named, c.splits)))
        for c in constraints
    ]


def pruned_constraint(tree: Tree, taxa: TaxonSet) -> Constraint:
    """Return what is left of a constraint on a gene's taxa."""
    below = _pruned_groups(tree, taxa)
    return Constraint.of(taxa, below, below[-1])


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


def respelled(tree: Tree, taxa: TaxonSet) -> Tree:
    """Return a tree with a gene's own spelling of the names that another program has changed."""
    strangers = [name for name in tree.taxa if not taxa.spelling(name)]
    matched = renamed(strangers, taxa.members(taxa.everyone ^ pruned_group(tree.taxa, taxa)))
    return replace(tree, taxa=tuple(matched.get(name, name) for name in tree.taxa))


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
    return frozenset(pruned_constraint(tree, taxa).splits)


def _pruned_groups(tree: Tree, taxa: TaxonSet) -> list[int]:
    below = [pruned_group([name], taxa) for name in tree.taxa]
    below += [0] * (tree.n_nodes - len(below))
    for node, parent in enumerate(tree.parent[:-1].tolist()):
        below[parent] |= below[node]
    return below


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
