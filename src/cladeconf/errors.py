"""The one error that bad input raises."""

from collections.abc import Iterable


class InputError(ValueError):
    """The input or an option cannot be used. The message names the cause and the remedy."""


def name_some(names: Iterable[object], most: int = 5) -> str:
    """Join names for a message, cutting a long list short."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest
