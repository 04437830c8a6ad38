"""Checks the trees that a user gives."""

import os
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from cladeconf import options
from cladeconf.analyses.inputs.spellings import renamed
from cladeconf.data.constraint import Constraint
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.formats.trees import is_tree_file, own_names, read_trees
from cladeconf.wording import tree_called


class OtherTaxa(InputError):
    """A tree does not have the taxa that it should."""


def on_taxa(
    tree: Tree, taxa: TaxonSet, where: str, notes: list[str], *, may_lack: bool = False
) -> Tree:
    """Return a tree with the names of a set of taxa, and without any that were left out.

    It must have them all, unless it ``may_lack`` some. Loose matches are added to the ``notes``.
    """
    if taxa.index.keys() == set(tree.taxa):
        return tree
    names = [taxa.spelling(name) or name for name in tree.taxa]
    if taxa.numbered and {*names} == {*map(str, range(len(taxa.numbered)))}:
        names = [taxa.numbered[int(name)] for name in names]
    if strangers := [name for name in names if not taxa.spelling(name)]:
        matched = renamed(strangers, {*taxa.names, *taxa.left_out}.difference(names))
        names = [matched.get(name, name) for name in names]
        listed = name_some(f"{name} for {original}" for name, original in matched.items())
        note = f"Some names in the trees were changed, as IQ-TREE does, and were matched: {listed}."
        notes += [note] if matched and note not in notes else []
    leftovers = {
        "Only the tree has": [name for name in names if not taxa.spelling(name)],
        "The tree lacks": [] if may_lack else sorted(taxa.index.keys() - set(names)),
        "The tree has twice": [name for name, count in Counter(names).items() if count > 1],
    }
    if said := [f"{words} {name_some(own)}." for words, own in leftovers.items() if own]:
        raise OtherTaxa(
            f"{where}: the taxa differ from those of the other input. {' '.join(said)} Give the "
            "same taxa everywhere, spelled alike."
        )
    tree, kept = replace(tree, taxa=tuple(names)), np.array([name in taxa.index for name in names])
    if not kept.any():
        raise InputError(f"{where}: all its taxa have been left out.")
    return tree if kept.all() else tree.pruned(kept)


def read_constraints(source: Any, taxa: TaxonSet, notes: list[str]) -> dict[str, Constraint]:
    """Return the constraint of each tree of a file or string, by its name."""
    trees, where = read_trees(source), os.fspath(source) if is_tree_file(source) else "constraint"
    constraints = {}
    for name, tree in zip(own_names(trees), trees, strict=True):
        place = f"{where}: {tree_called(name)}"
        own = Constraint.of_tree(taxa, on_taxa(tree, taxa, place, notes, may_lack=True))
        if not own.splits:
            raise InputError(
                f"{place}: every tree obeys it, since taxa that it lacks may go anywhere. It must "
                "set at least two taxa apart from at least two others, as ((A,B),C,D); does."
            )
        constraints[name] = own
    return constraints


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
