"""One tree in Newick's notation."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from cladeconf.arrays import Floats, Ints
from cladeconf.data.tree import Tree
from cladeconf.errors import InputError, name_some
from cladeconf.formats.nexus import Statement
from cladeconf.formats.text import excerpt
from cladeconf.options import MAX_TREE_TAXA

_OPEN, _CLOSE, _COMMA, _COLON = b"(),:"
_NOT_PUNCTUATION = bytes(set(range(256)) - set(b"(),:"))
_WEIGHT = re.compile(r"&W\s+([^/]*)(?:/(.*))?", re.IGNORECASE)
_TIED_SHARE = re.compile(r"0\.\d{4}", re.ASCII)
_DECIMAL_COMMA = re.compile(r":\s*\d+,\d+(?:[eE]-?\d+)?\s*(?:[,)]|$)")
# Some programs keep quotes as part of a name, so only what readers of Newick take for
# punctuation gets them.
_PLAIN_NAME = re.compile(r"""[^\s()\[\]':;,{}="\\]+""")
# NEXUS has more punctuation. Hyphens are part of it, but its readers take them within a word.
PLAIN_WORD = re.compile(r"[\w.|@-]+", re.ASCII)


def parse_newick(
    statement: Statement, name: str = "", translate: Callable[[list[str]], list[str]] = list
) -> Tree:
    """Build the tree of a statement that starts with "(". ``translate`` renames its leaves.

    The work is done on arrays: ``marks`` is the punctuation, and ``words[i]`` follows ``marks[i]``.
    """
    text = statement.text.strip()
    if max(text.count("(") // 2, text.count(",") + 1) > MAX_TREE_TAXA:
        raise InputError(
            f"it has over {MAX_TREE_TAXA:,} leaves, or twice as many pairs of brackets. Give a "
            "smaller tree, and end each tree with ';'."
        )
    marks = np.frombuffer(text.encode().translate(None, _NOT_PUNCTUATION), np.uint8)
    words = text.replace("(", ",").replace(")", ",").replace(":", ",").split(",")[1:]
    opens, closes, colons = marks == _OPEN, marks == _CLOSE, marks == _COLON
    depth = np.cumsum(opens.astype(np.intp) - closes)
    _check_punctuation(text, marks, depth, words)

    starts_node = opens | (marks == _COMMA)
    leaves = np.flatnonzero(starts_node[:-1] & ~opens[1:])
    inner = np.flatnonzero(closes)
    nodes = np.concatenate([leaves, inner])

    # A node's parent is the next bracket that closes to one level above it.
    keys = depth[inner] * len(marks) + inner
    order = np.argsort(keys)
    above = np.searchsorted(keys[order], (depth[nodes] - 1) * len(marks) + nodes)
    parent = len(leaves) + order[above]
    parent[-1] = -1

    length_at = np.full(len(marks), np.nan)
    measured = np.flatnonzero(colons)
    length_at[measured - 1] = _lengths([words[i] for i in measured.tolist()], text)

    labels = [words[i].strip() for i in leaves.tolist()]
    if "\n" in "".join(labels):
        broken = next(label for label in labels if "\n" in label)
        raise InputError(f"the name {excerpt(broken)} spans lines. Join it, or add a comma.")
    if statement.quoted:
        labels = [statement.unquote(label) for label in labels]
    taxa = tuple(translate(labels))
    _check_taxa(taxa)
    return Tree(taxa, parent, length_at[nodes], name, _weight(statement))


def _check_punctuation(text: str, marks: Ints, depth: Ints, words: list[str]) -> None:
    if marks[0] != _OPEN or not text.startswith("("):
        raise InputError(f"{excerpt(text)} is not a tree. A Newick tree starts with '('.")
    if depth[-1] or depth.min() < 0:
        raise InputError(
            f"the brackets do not balance: {text.count('(')} open and {text.count(')')} close. "
            "Correct the tree, or copy the file again if it is cut short."
        )
    if (
        np.any((depth == 0) & (marks != _CLOSE) & (marks != _COLON))
        or depth[:-2].min(initial=1) < 1
    ):
        raise InputError(
            "more follows the tree's last bracket. End each tree with ';', and put one pair of "
            "brackets around the whole of it."
        )
    before_open = np.flatnonzero(marks[1:] == _OPEN)
    stray = "".join([words[i] for i in before_open.tolist()]).strip()
    if stray or np.any((marks[before_open] == _CLOSE) | (marks[before_open] == _COLON)):
        raise InputError(
            f"'(' follows {excerpt(stray) if stray else 'a clade'} with no comma between. "
            "Add the comma, or quote a name that holds brackets."
        )
    if np.any((marks[1:] == _COLON) & (marks[:-1] == _COLON)):
        raise InputError("a branch has two ':'. Give it one length, or quote a name holding ':'.")


def _lengths(words: list[str], text: str) -> Floats:
    try:
        lengths = np.fromiter(map(float, words), float, len(words))
    except ValueError as error:
        raise InputError(
            f"a branch length is not a number ({error}). Correct it, or quote a name holding ':'."
        ) from None
    if np.isinf(lengths).any():
        raise InputError("a branch length is infinite. Correct or remove it.")
    if words and "." not in words[0] and 2 * len(_DECIMAL_COMMA.findall(text)) > len(words):
        raise InputError("the branch lengths have decimal commas. Write them with points.")
    return lengths


def _check_taxa(taxa: tuple[str, ...]) -> None:
    distinct = set(taxa)
    if "" in distinct:
        raise InputError(
            f"leaf {taxa.index('') + 1} has no name. Name it, or remove the extra comma."
        )
    if len(distinct) < len(taxa):
        repeated = name_some(name for name, count in Counter(taxa).items() if count > 1)
        raise InputError(f"more than one leaf is named {repeated}. Give each its own name.")


def _weight(statement: Statement) -> float:
    # PHYLIP ends each of a replicate's tied trees with its share, as in "(...)[0.5000];".
    if statement.ends_in_comment and _TIED_SHARE.fullmatch(statement.comments[-1]):
        return float(statement.comments[-1])
    stated = next(filter(None, map(_WEIGHT.match, statement.comments)), None)
    if not stated:
        return 1.0
    try:
        weight = float(stated[1]) / float(stated[2] or 1)
    except (ValueError, ZeroDivisionError):
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise InputError(f"[{stated[0]}] is not a weight. Write it as [&W 0.5] or [&W 1/2].")
    return weight


def format_newick(
    tree: Tree,
    labels: Mapping[int, str] | None = None,
    separator: str = ",",
    plain: re.Pattern[str] = _PLAIN_NAME,
) -> str:
    """Write a tree on one line. ``labels[node]`` is put after that node as it is, unquoted."""
    labels = labels or {}
    children, lengths = tree.children(), tree.lengths.tolist()
    pieces = []
    pending: list[int | str] = [";", tree.n_nodes - 1]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
            continue
        suffix = labels.get(node, "") + ("" if math.isnan(lengths[node]) else f":{lengths[node]}")
        if node < len(tree.taxa):
            pieces.append(quote(tree.taxa[node], plain) + suffix)
            continue
        pending.append(")" + suffix)
        for child in reversed(children[node]):
            pending += [child, separator]
        pending[-1] = "("
    return "".join(pieces)


def quote(name: str, plain: re.Pattern[str] = _PLAIN_NAME) -> str:
    """Return a name, in quotes unless it is plain."""
    return name if plain.fullmatch(name) else "'" + name.replace("'", "''") + "'"
