"""The diagram of a result that is one tree, with the support of its clades."""

from collections.abc import Iterable

import numpy as np

from cladeconf.arrays import Floats
from cladeconf.builders.registry import METHODS
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.formats.trees import read_trees
from cladeconf.measures import by_rank, heading
from cladeconf.options import DEFAULT_LEVEL
from cladeconf.present.trees.diagram import MAX_TIPS, Diagram
from cladeconf.present.trees.layout import depths
from cladeconf.results.cluster import ClusterResult
from cladeconf.results.rows import CladeRow
from cladeconf.results.support import TreeResult, rows_at_nodes

MAX_MEASURES = 3


def support_diagram(
    result: TreeResult,
    measures: str | Iterable[str] | None = None,
    mark: str | None = None,
    clade: str | Iterable[str] | None = None,
    max_tips: int | None = None,
) -> Diagram:
    """Return what to draw of a result's tree; `TreeResult.plot` describes the options."""
    [tree] = read_trees(result.tree)
    shown, mark = choose_measures(result, measures, mark)
    threshold = 1 - result.settings.get("level", DEFAULT_LEVEL)
    rows = rows_at_nodes(tree, result.clades, as_splits=result.as_splits)
    (x, has_lengths), picked = depths(tree), {}
    remarks = {
        "The tree is unrooted.": not result.rooted,
        "Branch lengths are not drawn.": not has_lengths,
        "Negative lengths are drawn as 0.": has_lengths and (tree.lengths < 0).any(),
    }
    if isinstance(result, ClusterResult):
        x, has_lengths, remarks = _merge_heights(result, tree, rows), False, {}
        numbers = {id(row): n for n, row in enumerate(result.pick(mark), start=1)}
        picked = {node: numbers[id(row)] for node, row in rows.items() if id(row) in numbers}
    root, n_taxa = _subtree(tree, clade)
    if max_tips is None:
        max_tips = None if n_taxa > MAX_TIPS else n_taxa
    elif not isinstance(max_tips, int | np.integer) or max_tips < 2:
        raise InputError(f"max_tips: give a whole number from 2 up, not {max_tips!r}.")
    remarks[f"Only {n_taxa:,} of the {len(tree.taxa):,} tips are shown."] = n_taxa < len(tree.taxa)
    return Diagram(
        tree,
        x,
        rows=rows,
        measures=shown,
        threshold=threshold,
        marked={node for node, row in rows.items() if row.value(mark).reaches(threshold)},
        mark_meaning=f"{heading(mark)} ≥ {100 * threshold:g}%",
        picked=picked,
        unit=_unit(result) if has_lengths else None,
        remarks=[remark for remark, applies in remarks.items() if applies],
        root=root,
        max_tips=max_tips,
    )


def choose_measures(
    result: TreeResult, measures: str | Iterable[str] | None = None, mark: str | None = None
) -> tuple[list[str], str]:
    """Return the measures to print, and the one that marks a clade."""
    known = result.measures
    shown = result.measures_shown() if measures is None else _listed(measures)
    if not shown or {*shown, mark or shown[0]} - {*known}:
        raise InputError(f"measures and mark: this result has {name_some(known, 12)}.")
    # SI allows for a clade having been found in the data, which those of a given tree were not.
    named_before = result.settings.get("given_tree") and "au" in shown
    mark = mark or ("au" if named_before else by_rank(shown)[0])
    if measures is None:
        ranked = dict.fromkeys([mark, *(name for name in ("bp", "au") if name in shown), *shown])
        shown = [name for name in known if name in [*ranked][:MAX_MEASURES]]
    return shown, mark


def _listed(names: str | Iterable[str]) -> list[str]:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)


def _subtree(tree: Tree, clade: str | Iterable[str] | None) -> tuple[int, int]:
    """Return the lowest node above some names, and its number of leaves."""
    taxa, names = TaxonSet(tree.taxa), tree.taxa if clade is None else _listed(clade)
    unknown = [name for name in names if name not in taxa.index]
    if unknown or len(set(names)) < 2:
        lacking = f" It has no {name_some(unknown)}." if unknown else ""
        raise InputError(f"clade: name at least two tips of the tree.{lacking}")
    wanted, groups = taxa.group(names), taxa.groups_below(tree)
    node = next(node for node, group in enumerate(groups) if group & wanted == wanted)
    return node, groups[node].bit_count()


def _merge_heights(result: ClusterResult, tree: Tree, rows: dict[int, CladeRow]) -> Floats:
    """Return minus the height of each node, which puts the items on the right."""
    x = np.zeros(tree.n_nodes)
    x[list(rows)] = [-(row.height or 0) for row in rows.values()]
    x[-1] = -result.merges[-1][2]
    return x


def _unit(result: TreeResult) -> str:
    settings = result.settings
    if result.analysis != "support" or settings.get("given_tree"):
        return ""
    counted = METHODS[settings["method"]].counts_changes or settings["model"] == "hamming"
    return "changes per site" if counted else "substitutions per site"
