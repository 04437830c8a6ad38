"""Checks the trees that a user gives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cladeconf import options
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.formats.tables.delimited import numbered_from_one
from cladeconf.formats.trees import read_trees


def on_taxa(tree: Tree, taxa: TaxonSet, where: str) -> Tree:
    """Return a tree with the names of a set of taxa, all of which it must have."""
    names = tree.taxa
    if taxa.index.keys() != set(names):
        names = tuple(taxa.spelling(name) or name for name in names)
        if differing := taxa.index.keys() ^ set(names):
            raise InputError(
                f"{where}: the taxa differ from those of the other input, in "
                f"{name_some(sorted(differing))}. Give the same taxa everywhere, spelled alike."
            )
    return replace(tree, taxa=names)


def read_one_tree(option: str, source: Any) -> Tree:
    """Return the only tree of a file or string."""
    trees = read_trees(source)
    if len(trees) > 1:
        raise InputError(f"{option}: there are {len(trees):,} trees. Give just one.")
    return trees[0]


def check_tree_count(count: int, where: str) -> None:
    """Refuse too few trees to compare, or too many."""
    if count < 2:
        raise InputError(
            f"{where}: there is only one tree, and a topology test compares at least two. Give "
            "all the candidates."
        )
    if count > options.MAX_CANDIDATE_TREES:
        raise InputError(
            f"{where}: {count:,} trees are more than the limit of "
            f"{options.MAX_CANDIDATE_TREES:,}. Leave out those far behind the best."
        )


def own_names(trees: Sequence[Tree]) -> list[str]:
    """Return the trees' names in their file or, if those do not tell them apart, numbers."""
    labels = [tree.name for tree in trees]
    distinct = all(labels) and len(set(labels)) == len(labels)
    return labels if distinct else list(numbered_from_one(len(trees)))
