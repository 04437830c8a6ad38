"""The hypotheses that a result is about, as small trees."""

from collections.abc import Iterator
from dataclasses import replace

from cladeconf.data.consensus import tree_of
from cladeconf.data.splits import TaxonSet
from cladeconf.data.tree import Tree
from cladeconf.formats.trees import own_names, read_trees
from cladeconf.present.names import shorten, shortened
from cladeconf.present.trees.diagram import Diagram
from cladeconf.present.trees.labels import LONGEST_TAXON, CladeNames
from cladeconf.present.trees.rivals import LONGEST_TITLE, Rivals, outline
from cladeconf.results.batch import BatchResult
from cladeconf.results.rows import GroupRow, SummaryRow
from cladeconf.results.topology import Tested
from cladeconf.wording import capitalized, tree_called

MOST_MEMBERS = 8
OTHERS = "the other taxa"


def kept_hypotheses(rivals: Rivals, most: int) -> list[tuple[Tested, Diagram]]:
    """Return the best hypotheses that are not rejected, each drawn as its best tree."""
    result = rivals.result
    rows = sorted((row for row in result.asked if not row.rejected), key=lambda row: row.delta)
    rows, names = rows[:most], CladeNames(result)
    trees = [
        next(
            tree for tree in result.ranked_trees if tree.name in row.get("trees", [row.get("name")])
        )
        for row in rows
    ]
    drawn = list(zip(rows, rivals.outlines(trees), strict=True))
    if not result.trees_are_searched:
        return drawn
    titles = (
        f"With {names(row)}" if isinstance(row, GroupRow) else f"Constraint {shorten(row.name)}"
        for row in rows
    )
    return [
        (row, replace(diagram, title=[title, rivals.standing(row)]))
        for (row, diagram), title in zip(drawn, titles, strict=True)
    ]


def batch_hypotheses(result: BatchResult, most: int) -> Iterator[tuple[SummaryRow, Diagram]]:
    """Yield the hypotheses that were put to the genes, from the most often preferred."""
    settings = result.settings
    given = read_trees(settings["trees"]) if settings["trees"] else []
    trees = dict(zip(own_names(given), given, strict=True))
    rows = sorted(result.summary, key=lambda row: -row.preferred)
    names = shortened([row.hypothesis for row in rows], LONGEST_TITLE)
    best = None
    for row, title in zip(rows[:most], names, strict=False):
        name = row.hypothesis
        if "groups" in settings:
            tree, title = read_trees(f"{name};")[0], f"Arrangement {result.summary.index(row) + 1}"
        elif name in settings.get("constraints", ()):
            [tree] = read_trees(settings["constraints"][name])
        elif name in trees and settings["command"] == "test":
            tree, title = trees[name], capitalized(tree_called(title))
        elif name in settings["clades"]:
            tree = _clade_tree(settings["clades"][name])
        else:
            continue
        best = best or tree
        counts = [f"{row.preferred:,} prefer"] + [f"{row.rejected or 0:,} reject"] * (
            "rejected" in row
        )
        is_like_best = name not in settings["clades"] and {*tree.taxa} == {*best.taxa}
        yield (
            row,
            outline(tree, [title, f"Genes: {', '.join(counts)}"], best if is_like_best else None),
        )


def _clade_tree(members: list[str]) -> Tree:
    names = shortened(list(dict.fromkeys(members)), LONGEST_TAXON)
    if len(names) > MOST_MEMBERS:
        names[MOST_MEMBERS - 1 :] = [f"{len(names) - MOST_MEMBERS + 1:,} more"]
    tips = TaxonSet([OTHERS, *names])
    return tree_of(tips, [tips.group(names)])
