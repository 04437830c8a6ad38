"""Keeps any name plain text: never mathematics, markup, a control code or an empty box."""

import re
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from cladeconf.present.names import code_point, is_visible

FAMILY = "DejaVu Sans"
# Hinting to a screen's pixels makes text a little wider.
SLACK = 1.03
_CODE_POINT = re.compile("⟨U\\+([0-9A-F]{4,5})⟩")


def plain(artist: Text) -> Text:
    """Make an artist show its text as it is. What no installed font has becomes a code point."""
    content = _drawable(artist.get_text())
    others = {_family_with(char) or FAMILY for char in set(content) - {"\n"}} - {FAMILY}
    artist.set(text=content, parse_math=False, usetex=False, fontfamily=[FAMILY, *sorted(others)])
    return artist


def write(ax: Any, x: float, y: float, content: str, size: float, **style: Any) -> Text:
    """Add plain text to axes, by default to the right of a point."""
    return plain(ax.text(x, y, content, fontsize=size, **{"va": "center", **style}))


def restore_characters(svg: str) -> str:
    """Undo the code points in SVG, whose reader brings fonts of its own."""

    def restored(match: re.Match[str]) -> str:
        char = chr(int(match[1], 16))
        return char if is_visible(char) and not _family_with(char) else match[0]

    return _CODE_POINT.sub(restored, svg)


def width_of(content: str, size: float) -> float:
    """Return the width of a line in points; far quicker than laying it out."""
    return SLACK * size * sum(map(_advance, _drawable(content)))


def wrap(content: str, size: float, width: float) -> list[str]:
    """Break text into lines of a width in points."""
    lines: list[str] = []
    for word in content.split(" "):
        if lines and width_of(f"{lines[-1]} {word}", size) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def _drawable(content: str) -> str:
    return "".join(c if c == "\n" or _family_with(c) else code_point(c) for c in content)


@cache
def _font(family: str) -> FT2Font:
    return FT2Font(font_manager.findfont(font_manager.FontProperties(family=[family])))


@cache
def _installed_families() -> list[str]:
    upright = (
        f for f in font_manager.fontManager.ttflist if (f.style, f.weight) == ("normal", 400)
    )
    # TeX's fonts have their own encodings, and the last resort is a box for everything.
    names = {font.name for font in upright if not font.name.startswith(("cm", "Last", ".Last"))}
    return sorted(names, key=lambda name: ("Sans" not in name, name))


@cache
def _family_with(char: str) -> str | None:
    for family in (FAMILY, *_installed_families()):
        try:
            if _font(family).get_char_index(ord(char)) and _font(family).scalable:
                return family
        except (OSError, RuntimeError):  # The font was removed, or cannot be read.
            continue
    return None


@cache
def _advance(char: str) -> float:
    font = _font(_family_with(char) or FAMILY)
    font.set_size(100, 72)
    return font.load_char(ord(char)).linearHoriAdvance / 65536 / 100
