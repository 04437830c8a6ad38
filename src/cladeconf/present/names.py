"""Users' names, made fit to show in a figure or on a page."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise, takewhile
from operator import eq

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
    """Make a lone name visible, and drop its middle if it is long."""
    return _keeping(visible(name), (), most)


def shortened(names: Sequence[str], most: int = MAX_NAME) -> list[str]:
    """Shorten names to their ends and the places where they part, and keep them distinct."""
    whole = list(map(visible, names))
    if max(map(len, whole), default=0) <= most:
        return whole
    ordered = sorted(set(whole))
    partings = zip(ordered, _partings(ordered), _partings(ordered[::-1])[::-1], strict=True)
    places = {name: {*before, *after} for name, before, after in partings}
    while True:
        short = {name: _keeping(name, own, most) for name, own in places.items()}
        if len(set(short.values())) == len(short):
            return [short[name] for name in whole]
        most += 1 + most // 4


def _partings(ordered: Sequence[str]) -> list[list[int]]:
    """Return the places at which each of some sorted names first differs from earlier ones."""
    found: list[list[int]] = [[]]
    for previous, name in pairwise(ordered):
        shared = sum(takewhile(bool, map(eq, previous, name)))
        found.append([*(place for place in found[-1] if place < shared), shared])
    return found


def _keeping(name: str, places: Iterable[int], most: int) -> str:
    """Return a name's ends and some places in it, with as much around each as there is room for."""
    if len(name) <= most:
        return name
    anchors = {0, len(name) - 1, *places}
    distances = [min(abs(place - anchor) for anchor in anchors) for place in range(len(name))]

    def within(reach: int) -> str:
        runs = groupby(zip(name, distances, strict=True), key=lambda pair: pair[1] <= reach)
        return "".join("".join(char for char, _ in run) if near else "…" for near, run in runs)

    return within(max(bisect_right(range(most), most, key=lambda r: len(within(r))) - 1, 0))
