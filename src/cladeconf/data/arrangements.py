"""The ways in which groups of taxa can be arranged in a tree."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from cladeconf.data.consensus import tree_of
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree


def of_groups(groups: Sequence[int]) -> Iterator[frozenset[int]]:
    """Yield each binary tree of some disjoint groups, as its clades when rooted on the first."""
    if len(groups) == 2:
        yield frozenset(groups[1:])
        return
    new = groups[-1]
    for clades in of_groups(groups[:-1]):
        for sister in sorted(clades):
            above = {c | new if c & sister == sister else c for c in clades}
            yield frozenset({*above, sister, new})


def between_groups(named: Mapping[str, int], splits: Iterable[int]) -> set[int]:
    """Return a tree's splits between groups, as splits of the groups' names."""
    names = TaxonSet(named)
    sides = (
        names.group(name for name, group in named.items() if group & split)
        for split in splits
        if all(group & split in (0, group) for group in named.values())
    )
    return {names.split(side) for side in sides if not names.is_trivial(side)}


def shape(named: Mapping[str, int], splits: Iterable[int]) -> Tree:
    """Return how a tree arranges the groups, as a tree of their names."""
    return tree_of(TaxonSet(named), sorted(between_groups(named, splits)))
