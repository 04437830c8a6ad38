"""Users' names, made fit to show in a figure or on a page."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from cladeconf.errors import name_some
from cladeconf.results.rows import TreeRow
from cladeconf.wording import tree_called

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


def shortened(names: Sequence[str], most: int = MAX_NAME) -> list[str]:
    """Shorten names, but no further than leaves them distinct."""
    while len({shorten(name, most) for name in names}) < len(set(map(visible, names))):
        most += most // 4
    return [shorten(name, most) for name in names]


def tree_label(row: TreeRow, most: int = MAX_NAME) -> str:
    """Name a tree, with any arrangement of groups in full, as each part of that matters."""
    return f"{shorten(tree_called(row.name), most)} {visible(row.arrangement or '')}".rstrip()


def group_name(members: Sequence[str], most: int = 4, each: int = MAX_NAME) -> str:
    """Name a group by its first members."""
    return name_some([*shortened(members[:most], each), *members[most:]], most)


def group_names(groups: Sequence[Sequence[str]], most: int = 4, each: int = MAX_NAME) -> list[str]:
    """Name groups by their first members or, where those are alike, by the ones that differ."""
    names = [group_name(members, most, each) for members in groups]
    alike: dict[str, list[int]] = defaultdict(list)
    for place, name in enumerate(names):
        alike[name].append(place)
    for places in (places for places in alike.values() if len(places) > 1):
        uses = Counter(name for place in places for name in groups[place])
        for place in places:
            rarest_first = sorted(groups[place], key=uses.__getitem__)
            n_telling = sum(uses[name] < len(places) for name in rarest_first)
            names[place] = group_name(rarest_first, max(most, n_telling))
    return names
