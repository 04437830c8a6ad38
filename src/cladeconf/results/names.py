"""Users' names, made fit to show in a figure or on a page."""

import unicodedata
from collections.abc import Sequence

from cladeconf.errors import name_some
from cladeconf.results.rows import Row
from cladeconf.results.text import tree_called

MAX_NAME = 60


def is_visible(char: str) -> bool:
    """Say whether a character shows as itself, and does not move or hide other text."""
    # Joiners are part of Persian and Indic spelling.
    return char.isprintable() or char in "\u200c\u200d" or unicodedata.category(char) == "Zs"


def code_point(char: str) -> str:
    """Return what stands in for a character that cannot be shown."""
    return f"⟨U+{ord(char):04X}⟩"


def visible(content: str) -> str:
    """Return text on one line, with its control characters spelled out."""
    if content.isprintable():
        return content
    return "".join(char if is_visible(char) else code_point(char) for char in content)


def shorten(name: str, most: int = MAX_NAME) -> str:
    """Make a name visible, and drop its middle if it is long: similar names differ at an end."""
    return visible(name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}")


def tree_label(row: Row) -> str:
    """Name a tree, with its arrangement of groups if it stands for one."""
    return f"{tree_called(row.name)} {row.get('arrangement', '')}".rstrip()


def group_name(members: Sequence[str], most: int = 4, each: int = MAX_NAME) -> str:
    """Name a group by its first members."""
    return name_some([*(shorten(name, each) for name in members[:most]), *members[most:]], most)
