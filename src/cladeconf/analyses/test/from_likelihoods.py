"""Reads and checks what a topology test is given."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cladeconf.analyses.inputs.checks import paths_in
from cladeconf.analyses.inputs.exclusions import genes_in_use
from cladeconf.analyses.inputs.site_order import as_aligned
from cladeconf.analyses.inputs.trees import check_tree_count
from cladeconf.analyses.test.comparison import Comparison
from cladeconf.analyses.test.settings import TopologySettings
from cladeconf.data.alignment import Alignment
from cladeconf.data.site_likelihoods import SiteLikelihoods
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.formats.alignments import looks_like_alignment
from cladeconf.formats.partitions import read_partitions
from cladeconf.formats.sitelh import read_site_likelihoods, site_likelihoods_from_object
from cladeconf.formats.trees import is_tree_file, own_names, read_trees


def is_alignment(source: Any, *, expected: bool) -> bool:
    """Tell sequences from site likelihoods. A pipe cannot be looked at, and is as expected."""
    if isinstance(source, Iterator):
        return expected
    if paths := paths_in(source):
        path = Path(paths[0])
        return looks_like_alignment(path) if path.is_file() else expected or path.is_dir()
    if isinstance(source, Alignment):
        return True
    items = source.values() if isinstance(source, Mapping) else source
    first = (
        next(iter(items), None)
        if isinstance(items, Iterable) and not hasattr(items, "shape")
        else None
    )
    return hasattr(first, "seq") or (isinstance(source, Mapping) and hasattr(first, "upper"))


def read_comparison(source: Any, settings: TopologySettings) -> Comparison:
    """Return the trees whose site likelihoods another program has computed."""
    trees, partitions, site_order = settings.trees, settings.partitions, settings.site_order
    likelihoods, parts, left_out = _load_likelihoods(source), None, dict[str, Any]()
    topologies, notes = ([], []) if trees is None else _load_topologies(trees, likelihoods.names)
    if partitions is not None:
        parts = read_partitions(partitions, likelihoods.n_sites)
        likelihoods, order = as_aligned(
            likelihoods, paths_in(source), parts, partitions, site_order
        )
        parts, used, excluded, of_genes = genes_in_use(parts, settings.exclude_genes)
        notes += [order, *of_genes]
        if not used.all():
            likelihoods = replace(likelihoods, values=likelihoods.values.compress(used, axis=1))
            left_out = {"n_excluded": int(np.sum(~used)), "excluded_genes": excluded}
    described = {
        "files": paths_in(source),
        "format": likelihoods.source,
        "n_items": len(topologies[0].taxa) if topologies else likelihoods.n_trees,
        "n_units": likelihoods.n_sites,
        "n_genes": len(parts.names) if parts else 0,
        **left_out,
    }
    recorded = {"site_order": site_order} if site_order else {}
    if topologies and is_numbering(likelihoods.names):
        likelihoods = replace(likelihoods, names=tuple(own_names(topologies)))
    return Comparison(likelihoods, topologies, parts, described, settings=recorded, notes=notes)


def _load_likelihoods(source: Any) -> SiteLikelihoods:
    """Return the site log-likelihoods of at least two trees."""
    paths = paths_in(source)
    likelihoods = read_site_likelihoods(paths) if paths else site_likelihoods_from_object(source)
    where = name_some(paths) or "site likelihoods"
    check_tree_count(likelihoods.n_trees, where)
    if likelihoods.n_sites < 2:
        raise InputError(f"{where}: there is only one site. Give the value of every site.")
    return likelihoods


def _load_topologies(source: Any, names: Sequence[str]) -> tuple[list[Tree], list[str]]:
    """Return one topology for each named tree, all on the same taxa, and notes."""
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
    return _paired(trees, names, where)


def _paired(trees: list[Tree], names: Sequence[str], where: str) -> tuple[list[Tree], list[str]]:
    """Pair by name if all the names agree, and by position only if no name speaks against it."""
    labels = [tree.name for tree in trees]
    exact = set(labels) == set(names)
    own, wanted = (list(side if exact else map(_loosely, side)) for side in (labels, names))
    places = {name: place for place, name in enumerate(wanted)}
    moved = [
        place for place, name in enumerate(own) if name in places and name and name != wanted[place]
    ]
    if not moved:
        differing = [
            f"{name} with {label}"
            for name, label in zip(names, labels, strict=True)
            if label and _loosely(label) != _loosely(name)
        ]
        if not differing or is_numbering(names):
            return trees, []
        return trees, [
            "The likelihoods and the trees have different names, and were paired by position: "
            f"{name_some(differing)}."
        ]
    if is_numbering(names):
        raise InputError(
            f"{where}: tree {moved[0] + 1} is named {labels[moved[0]]}, and the likelihoods are "
            "only numbered, so they could be paired by position or by number. Put the trees in "
            "the order of the likelihoods, with names that are not numbers or with none."
        )
    if len(places) == len(names) and set(own) == places.keys():
        by_name = dict(zip(own, trees, strict=True))
        note = "The trees are in another order than their likelihoods, and were paired by name."
        return [by_name[name] for name in wanted], [note]
    strangers = [
        label or "(no name)" for label, name in zip(labels, own, strict=True) if name not in places
    ]
    lacking = [names[places[name]] for name in sorted(places.keys() - set(own))]
    raise InputError(
        f"{where}: {labels[moved[0]]} is tree {moved[0] + 1} here but tree "
        f"{places[own[moved[0]]] + 1} of the likelihoods, so the order does not pair them, and "
        f"nor do the names: only the trees have {name_some(strangers) or 'a name twice'}, and "
        f"only the likelihoods {name_some(lacking) or 'a name twice'}. Spell the names alike."
    )


def _loosely(name: str) -> str:
    """Return a name without what typing changes: letter case, separators and leading zeros."""
    words = re.findall(r"\d+|[^\W\d_]+", name.casefold())
    return " ".join(word.lstrip("0") or "0" for word in words)


def is_numbering(names: Sequence[str]) -> bool:
    """Say whether names only count the trees."""
    return all(name == str(number) for number, name in enumerate(names, start=1))
