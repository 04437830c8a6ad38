"""The one error that bad input raises."""

import re
from collections.abc import Iterable

# A faulty file can make a whole sequence look like a name. No path is as long.
_LONG_WORD = re.compile(r"(?<!\S)(\S{60})\S{340,}")


class InputError(ValueError):
    """The input or an option cannot be used. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(_LONG_WORD.sub(r"\1...", message))


def name_some(names: Iterable[object], most: int = 5) -> str:
    """Join names for a message, cutting a long list short."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest
