"""Files of trees: Newick lists, CONSEL's and PAML's counted lists, NEXUS and TNT."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np

from cladeconf.data.tree import Tree
from cladeconf.errors import InputError
from cladeconf.formats.newick import parse_newick
from cladeconf.formats.nexus import CutShort, Statement, block_begun, read_commands, read_statements
from cladeconf.formats.tables.delimited import numbered_from_one
from cladeconf.formats.text import FilePath, check_readable, excerpt, located, open_text
from cladeconf.wording import count_of

TreeSource = FilePath | Sequence[str]

_TREE_TEXT = re.compile(r"\A\s*[(\[]|[;\n]")
_COUNT_HEADER = re.compile(r"^[ \t]*(?:\d+[ \t]+)?(\d{1,18})[ \t]*\n", re.MULTILINE)
_PLAIN_NUMBER = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?")
TNT_HEAD_LINES = 10
_TNT_COMMAND = re.compile(r"\s*(tread|xread)\s*(['(\d]|$)", re.IGNORECASE)
_TREAD = re.compile(r"(?im)(?:^|;)[ \t]*+tread\s*+(?:'[^']*+')?([^;]*+)(;?)")
_TNT_TAG = re.compile(r"=[^\s()]*+")
_REMARK = re.compile(r"\s*#(?!\d)")


def read_trees(source: TreeSource, notes: list[str] | None = None) -> list[Tree]:
    """Read every tree of a file, of Newick or NEXUS text, or of a sequence of Newick strings.

    Given ``notes``, a file whose last tree is cut gives the others, and a note is added.
    """
    return list(iter_trees(source, notes))


def is_tree_file(source: object) -> bool:
    """Say whether an argument is meant as a path, and not as the text of trees."""
    if isinstance(source, str):
        return not _TREE_TEXT.search(source) or os.path.exists(source)  # noqa: PTH110 (Path.exists raises on long text)
    return isinstance(source, os.PathLike)


def iter_trees(source: TreeSource, notes: list[str] | None = None) -> Iterator[Tree]:
    """Yield the trees that `read_trees` returns, without holding them all."""
    if isinstance(source, str) and not is_tree_file(source):
        with located("the tree text"):
            yield from _trees_of_text(source)
    elif isinstance(source, str | os.PathLike):
        with open_text(source) as lines:
            statements = read_statements(_without_remarks(_as_newick(lines)))
            for tree in _trees(statements if notes is None else _whole(statements, source, notes)):
                check_readable((tree.name, *tree.taxa))
                yield tree
    else:
        number = 0
        for number, text in enumerate(source, 1):
            with located(f"tree string {number}"):
                if not isinstance(text, str):
                    raise InputError(f"this is a {type(text).__name__}. Give Newick text.")
                yield from _trees_of_text(text)
        if not number:
            raise InputError("The list of trees is empty. Give at least one Newick string.")


def _trees_of_text(text: str) -> Iterator[Tree]:
    # A typed string may leave out its last ';'. In a file, that is a sign of truncation.
    lines = io.StringIO(text.removeprefix("\ufeff"), newline=None)
    statements = read_statements(_without_remarks(lines))
    return _trees(replace(each, closed=each.closed or "(" in each.text) for each in statements)


def _as_newick(lines: Iterable[str]) -> Iterator[str]:
    """Pass a file's lines on or, if it starts as one of TNT, the trees of its ``tread``."""
    lines = iter(lines)
    head = list(islice(lines, TNT_HEAD_LINES))
    if not any(map(_TNT_COMMAND.match, head)):
        yield from chain(head, lines)
        return
    for listed, end in _TREAD.findall("".join(chain(head, lines))):
        *whole, last = listed.split("*")
        for tree, is_closed in [*((tree, True) for tree in whole), (last, bool(end))]:
            words = " ".join(_TNT_TAG.sub("", tree).replace(",", " ").split())
            joined = re.sub(r"(?<=\() | (?=\))", "", words)
            yield re.sub(r" |(?<=\))(?!\)|$)|(?<=[^(\s])(?=\()", ",", joined).replace(",,", ",")
            yield ";\n" * is_closed or "\n"


def _whole(
    statements: Iterator[Statement], path: FilePath, notes: list[str]
) -> Iterator[Statement]:
    """Leave out a last tree that a running program has not finished, if others come before it."""
    n_trees, is_nexus = 0, False
    try:
        for statement in statements:
            text, is_nexus = statement.text, is_nexus or bool(block_begun(statement))
            if n_trees and not statement.closed and text.strip().lower() != "end":
                depths = np.cumsum([1 if mark == "(" else -1 for mark in re.findall("[()]", text)])
                if np.all(depths > 0) and (len(depths) or is_nexus):
                    break
                statement.closed = bool(len(depths))
            n_trees += "(" in text
            yield statement
        else:
            return
    except CutShort:
        if not n_trees:
            raise
    note = (
        f"The last tree of {os.fspath(path)} is cut, as in a file that is still being written. It "
        f"was left out, which leaves {count_of(n_trees, 'whole tree')}."
    )
    notes += [note] if note not in notes else []


def _without_remarks(lines: Iterable[str]) -> Iterator[str]:
    """Blank the lines that start with '#', unless the file is NEXUS."""
    lines = iter(lines)
    for line in lines:
        if line.lstrip()[:6].lower() == "#nexus":
            yield line
            yield from lines
        else:
            yield "\n" if _REMARK.match(line) else line


def _trees(statements: Iterator[Statement]) -> Iterator[Tree]:
    first = next(statements, Statement(closed=False))
    statements = chain([first], statements)
    trees = _nexus_trees(statements) if block_begun(first) else _newick_trees(statements)
    tree = next(trees, None)
    if tree is None:
        raise InputError("it holds no tree. Give Newick trees, or NEXUS with a trees block.")
    yield tree
    yield from trees


def _nexus_trees(statements: Iterable[Statement]) -> Iterator[Tree]:
    numbered: dict[str, str] = {}
    table: dict[str, str] = {}
    count = 0
    for block, command, rest in read_commands(statements):
        is_tree = block in ("trees", "") and command in ("tree", "utree")
        count += is_tree
        with located(f"line {rest.line}, tree {count}" if is_tree else f"line {rest.line}"):
            if command == "taxlabels":
                taxa = rest.words()
                numbered = {str(number): taxon for number, taxon in enumerate(taxa, 1)}
                numbered |= {taxon: taxon for taxon in taxa}
            elif command == "begin":
                table = numbered
            elif block == "trees" and command == "translate":
                table = _translation(rest)
            elif is_tree:
                name, _, newick = rest.text.partition("=")
                if not newick.strip().startswith("("):
                    raise InputError("no tree follows. Write it as: tree name = (...);")
                name = rest.unquote(name.strip().removeprefix("*"))
                yield parse_newick(replace(rest, text=newick), name, partial(_translate, table))
            elif block == "trees" and "(" in rest.text and command not in ("title", "link"):
                raise InputError("this is not a tree command. Write it as: tree name = (...);")


def _translation(statement: Statement) -> dict[str, str]:
    table: dict[str, str] = {}
    for entry in filter(str.strip, statement.text.split(",")):
        key, *name = map(statement.unquote, entry.split())
        if len(name) != 1 or key in table:
            raise InputError(
                f"the translate entry {excerpt(key)} is repeated or is not a key and one name. "
                "Put commas between entries, and quote names that hold blanks."
            )
        table[key] = name[0]
    return {name: name for name in table.values()} | table


def _translate(table: dict[str, str], labels: list[str]) -> list[str]:
    if not table:
        return labels
    for label in labels:
        if label not in table and label.isdigit():
            raise InputError(f"leaf {label} is not in the translate table or taxa block. Add it.")
    return [table.get(label, label) for label in labels]


def _newick_trees(statements: Iterable[Statement]) -> Iterator[Tree]:
    """Yield a list's trees, named by the labels after them if those can serve as names."""
    labelled = _labelled_trees(statements)
    for tree, label in labelled:
        if not label or _PLAIN_NUMBER.fullmatch(label):
            yield tree
            yield from (tree for tree, _ in labelled)
            return
        trees, labels = zip((tree, label), *labelled, strict=True)
        names = {label for label in labels if label and not _PLAIN_NUMBER.fullmatch(label)}
        for each, name in zip(trees, labels, strict=True):
            yield replace(each, name=name) if len(names) == len(trees) else each


def _labelled_trees(statements: Iterable[Statement]) -> Iterator[tuple[Tree, str]]:
    """Yield each tree with the text that follows its ';' on the same line."""
    tree, count, declared = None, 0, None
    for statement in statements:
        before, bracket, newick = statement.text.partition("(")
        line = statement.line + before.lstrip().count("\n")
        if tree:
            label, newline, rest = before.partition("\n")
            if ")" in label or ((bracket or statement.closed) and not newline):
                label, rest = "", before
            with located(f"line {statement.line}"):
                yield tree, statement.unquote(label)
            tree, before = None, rest
        elif not count:
            header = _COUNT_HEADER.search(before)
            declared = int(header[1]) if header else None
            if not bracket and not statement.closed:
                return
            if bracket and ")" not in before:
                before = before.rpartition("\n")[2]  # Only a title or a count can be above.
        if count == declared and before.lstrip().startswith("//"):
            break  # PAML's files end so, and notes follow.
        if not bracket and not before.strip():
            continue
        count += 1
        with located(f"line {line}, tree {count}"):
            if not bracket or re.search(r"[,)\n]", before.strip()):
                raise InputError(f"{excerpt(before)} is not a Newick tree. Correct or remove it.")
            name = statement.unquote(before.strip().rstrip("=:"))
            tree = parse_newick(replace(statement, text=bracket + newick), name)
            if not statement.closed:
                raise InputError("no ';' ends it. Add one, or copy the file again if it is cut.")
    if tree:
        yield tree, ""
    if declared not in (None, count):
        raise InputError(
            f"the header announces {declared} trees, but there are {count}. "
            "Correct the header, or copy the file again if it is cut short."
        )


def own_names(trees: Sequence[Tree]) -> list[str]:
    """Return the trees' names in their file or, if those do not tell them apart, numbers."""
    labels = [tree.name for tree in trees]
    distinct = all(labels) and len(set(labels)) == len(labels)
    return labels if distinct else list(numbered_from_one(len(trees)))
