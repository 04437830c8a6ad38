"""A digest of the discrete part of some work: its sizes, splits and lists of hypotheses.

Another processor may round a sum differently, and so lead a resumed search to other trees. Blocks
that were saved for the old trees must then not be taken. Floats are left out of the digest, so
that rounding alone loses no work.
"""

import hashlib
from collections.abc import Iterator
from functools import cached_property, partial
from types import MethodType
from typing import Any

import numpy as np


def structure_digest(value: Any) -> bytes:
    """Return the digest."""
    digest = hashlib.sha256()
    for piece in _pieces(value, {}):
        digest.update(piece)
    return digest.digest()


def _pieces(value: Any, seen: dict[int, bytes]) -> Iterator[bytes]:
    if isinstance(value, int | np.integer):
        yield b"%x," % int(value)
    elif isinstance(value, str):
        yield ascii(value).encode()
    elif isinstance(value, np.ndarray):
        yield str(value.shape).encode() + (value.tobytes() if value.dtype.kind in "biu" else b"")
    elif isinstance(value, list | tuple | range | set | frozenset):
        yield b"("
        for item in sorted(value) if isinstance(value, set | frozenset) else value:
            yield from _pieces(item, seen)
        yield b")"
    elif isinstance(value, dict):
        yield from sorted(b"".join(_pieces(item, seen)) for item in value.items())
    elif isinstance(value, partial):
        yield from _pieces((value.func, value.args, value.keywords), seen)
    elif isinstance(value, MethodType):
        yield from _pieces(value.__self__, seen)
    elif type(value).__module__.startswith("cladeconf."):
        if id(value) not in seen:
            seen[id(value)] = b""  # In case it refers to itself.
            seen[id(value)] = hashlib.sha256(b"".join(_pieces(_state(value), seen))).digest()
        yield seen[id(value)]


def _state(value: Any) -> dict[str, Any]:
    """Return an object's attributes, but for those that depend on what has been run here."""
    return {
        name: attribute
        for name, attribute in getattr(value, "__dict__", {}).items()
        if not isinstance(getattr(type(value), name, None), cached_property)
    }
