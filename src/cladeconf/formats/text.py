"""Opening a text file, and naming it in errors."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from cladeconf.errors import InputError
from cladeconf.formats.bounded import Bounded

FilePath = str | os.PathLike[str]


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put ``place`` in front of the message of an InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def open_text(path: FilePath) -> Iterator[TextIO]:
    """Open a UTF-8 file or pipe, gzipped or not. Every InputError raised inside names it."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    with located(os.fspath(path)):
        try:
            with Path(path).open("rb") as file:
                yield io.TextIOWrapper(io.BufferedReader(Bounded(file)), encoding="utf-8-sig")
        except MemoryError:
            raise InputError("it does not fit in memory. Use less data, or more memory.") from None
        except UnicodeDecodeError:
            raise InputError("this is not UTF-8 text. Save it as plain text in UTF-8.") from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError("the gzip data are corrupt or cut short. Copy it again.") from None
        except OSError as error:
            raise InputError(f"{error.strerror}. Give the path of a readable file.") from None


def excerpt(text: str, most: int = 40) -> str:
    """Quote the start of some text for a message."""
    text = text.strip()
    return repr(text if len(text) <= most else text[:most] + "...")
