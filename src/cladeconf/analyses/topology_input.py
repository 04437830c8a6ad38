"""Reads and checks what a topology test is given."""

import os
from collections.abc import Sequence
from typing import Any

from cladeconf import options
from cladeconf.errors import InputError, name_some
from cladeconf.formats.sitelh import read_site_likelihoods, site_likelihoods_from_object
from cladeconf.formats.trees import is_tree_file, read_trees
from cladeconf.model.site_likelihoods import SiteLikelihoods
from cladeconf.model.tree import Tree


def paths_in(source: Any) -> list[str]:
    """Return the files that an argument names; none if it holds data."""
    items = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(item, str | os.PathLike) for item in items):
        return [os.fspath(item) for item in items]
    return []


def load_likelihoods(source: Any) -> SiteLikelihoods:
    """Return the site log-likelihoods of at least two trees."""
    paths = paths_in(source)
    likelihoods = read_site_likelihoods(paths) if paths else site_likelihoods_from_object(source)
    where = name_some(paths) or "site likelihoods"
    if likelihoods.n_trees < 2:
        raise InputError(
            f"{where}: there is only one tree, and a topology test compares at least two. Compute "
            "the site likelihoods of all the candidates, or give one file for each."
        )
    if likelihoods.n_trees > options.MAX_CANDIDATE_TREES:
        raise InputError(
            f"{where}: {likelihoods.n_trees:,} trees are more than the limit of "
            f"{options.MAX_CANDIDATE_TREES:,}. Leave out those far behind the best."
        )
    if likelihoods.n_sites < 2:
        raise InputError(f"{where}: there is only one site. Give the value of every site.")
    return likelihoods


def load_topologies(source: Any, names: Sequence[str]) -> list[Tree]:
    """Return one topology for each named tree, all on the same taxa."""
    trees = read_trees(source)
    where = os.fspath(source) if is_tree_file(source) else "trees"
    if len(trees) != len(names):
        raise InputError(
            f"{where}: there are {len(trees)} trees here, but site likelihoods for {len(names)}. "
            "Give the tree file from which the likelihoods were computed."
        )
    first = set(trees[0].taxa)
    for number, tree in enumerate(trees, start=1):
        if differing := first.symmetric_difference(tree.taxa):
            raise InputError(
                f"{where}: trees 1 and {number} do not have the same taxa; only one of them has "
                f"{name_some(sorted(differing))}. Likelihoods compare only on one set of taxa."
            )
    by_name = {tree.name: tree for tree in trees}
    if by_name.keys() == set(names) and not is_numbering(names):
        return [by_name[name] for name in names]
    return trees


def is_numbering(names: Sequence[str]) -> bool:
    """Say whether names only count the trees."""
    return all(name == str(number) for number, name in enumerate(names, start=1))


def tree_names(names: Sequence[str], trees: Sequence[Tree]) -> list[str]:
    """Return the likelihoods' names for the trees or, if they have none, the tree file's."""
    labels = [tree.name for tree in trees]
    if is_numbering(names) and all(labels) and len(set(labels)) == len(names):
        return labels
    return list(names)
