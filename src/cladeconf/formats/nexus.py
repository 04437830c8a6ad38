"""The syntax that NEXUS and Newick share (comments, quotes, semicolons), and NEXUS's blocks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cladeconf.errors import InputError

_MARK = re.compile(r"[;\[\]']")
_BRACKET = re.compile(r"[\[\]]")
_QUOTE_BODY = re.compile(r"((?:[^']|'')*+)(')?")
_PLACEHOLDER = re.compile(r"'(\d{1,9})'")
_BEGIN = re.compile(r"(?:^|\s)begin\s+(\w+)\s*\Z", re.IGNORECASE)
_KEYWORD = re.compile(r"\s*(?:#nexus\s+)?(\w*)", re.IGNORECASE)


class CutShort(InputError):
    """The last line ends within a comment or a quote."""


@dataclass
class Statement:
    """The text up to a semicolon.

    Attributes
    ----------
    text
        Without comments, and with ``'0'``, ``'1'``, ... standing for the ``quoted`` words,
        so that all punctuation in it is syntax.
    line
        Where the text starts, blanks aside.
    closed
        False if the input ended before the semicolon.
    ends_in_comment
        True if the last comment touches the semicolon.
    """

    text: str = ""
    line: int = 0
    quoted: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    closed: bool = True
    ends_in_comment: bool = False

    def unquote(self, word: str) -> str:
        """Return a piece of ``text`` as it was meant, without the blanks around it."""
        word = word.strip()
        placeholder = _PLACEHOLDER.match(word)
        if not placeholder or int(placeholder[1]) >= len(self.quoted):
            return word
        if placeholder[0] == word:
            return self.quoted[int(placeholder[1])]
        raise InputError(
            f"text follows a quoted name ({self.quoted[int(placeholder[1])]}). "
            "Put a comma between names, and double an apostrophe inside quotes."
        )

    def words(self) -> list[str]:
        """Return the words between blanks and commas."""
        return [self.unquote(word) for word in self.text.replace(",", " ").split()]


class Command(NamedTuple):
    """A NEXUS command. ``block`` and ``name`` are in lower case; ``rest`` follows the name."""

    block: str
    name: str
    rest: Statement


def read_statements(lines: Iterable[str]) -> Iterator[Statement]:
    """Split text at its semicolons. What follows the last comes too, if it is not blank."""
    source = enumerate(lines, 1)
    statement = Statement()
    pieces: list[str] = []
    for number, line in source:
        position = 0
        while True:
            mark = _MARK.search(line, position)
            pieces.append(line[position : mark.start() if mark else None])
            if not statement.line and pieces[-1].strip():
                statement.line = number
            if not mark:
                break
            position = mark.end()
            if mark[0] == ";":
                statement.text, statement.line = "".join(pieces), statement.line or number
                statement.ends_in_comment = line.endswith("];", 0, position)
                yield statement
                statement, pieces = Statement(), []
            elif mark[0] == "[":
                comment, number, line, position = _read_comment(source, number, line, position)
                statement.comments.append(comment)
            elif mark[0] == "]":
                raise InputError(f"line {number}: ']' closes no comment. Remove or quote it.")
            elif position > 1 and not re.match(r"[\s(),;:=*\]]", line[position - 2]):
                pieces.append("'")  # An apostrophe inside a word, as in O'Brien.
            else:
                statement.line = statement.line or number
                word, number, line, position = _read_quoted(source, number, line, position)
                pieces.append(f"'{len(statement.quoted)}'")
                statement.quoted.append(word)
    if statement.line:
        yield replace(statement, text="".join(pieces), closed=False)


def _read_comment(
    source: Iterator[tuple[int, str]], number: int, line: str, position: int
) -> tuple[str, int, str, int]:
    """Return a comment's text, and the line number, line and position just after it."""
    opened, depth, text = number, 1, ""
    while line:
        for bracket in _BRACKET.finditer(line, position):
            depth += 1 if bracket[0] == "[" else -1
            if not depth:
                return text + line[position : bracket.start()], number, line, bracket.end()
        text += line[position:]
        (number, line), position = next(source, (0, "")), 0
    kind = InputError if "\n" in text.rstrip() else CutShort
    raise kind(f"line {opened}: a comment never ends. Add its ']', or copy the file again.")


def _read_quoted(
    source: Iterator[tuple[int, str]], number: int, line: str, position: int
) -> tuple[str, int, str, int]:
    """Return a quoted word, and the line number, line and position just after it."""
    opened, text = number, ""
    while line and (body := _QUOTE_BODY.match(line, position)):
        text += body[1].replace("''", "'")
        if body[2]:
            return text, number, line, body.end()
        (number, line), position = next(source, (0, "")), 0
    kind = InputError if "\n" in text.rstrip() else CutShort
    raise kind(f"line {opened}: a quote never ends. Close it, or copy the file again.")


def block_begun(statement: Statement) -> str:
    """Return the name of the block that a statement begins, or "". A title may come first."""
    begin = _BEGIN.search(statement.text[-200:])
    return begin[1].lower() if begin else ""


def read_commands(statements: Iterable[Statement]) -> Iterator[Command]:
    """Yield NEXUS commands, ``begin`` among them. The last block need not have an ``end``."""
    block = ""
    for statement in statements:
        keyword = _KEYWORD.match(statement.text)
        assert keyword
        name = keyword[1].lower()
        if name in ("end", "endblock"):
            block = ""
            continue
        if (not block or name == "begin") and (begun := block_begun(statement)):
            block, name = begun, "begin"
        if not statement.closed and (block or "=" in statement.text):
            raise InputError(
                f"line {statement.line}: the last command has no ';', so the file seems cut "
                "short. Copy it again, or complete or remove that command."
            )
        yield Command(block, name, replace(statement, text=statement.text[keyword.end() :]))
