"""Opening a text file, and naming it in errors."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from cladeconf.errors import InputError
from cladeconf.formats.bounded import Bounded

FilePath = str | os.PathLike[str]

WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
BIOM = "a BIOM table. Convert it with: biom convert -i FILE -o table.tsv --to-tsv"
_BINARY_FILES = {
    ".biom": BIOM,
    ".rmt": "CONSEL's file of replicates. Give the .mt or .sitelh file that makermt was given.",
    ".rds": "a file of R. Save the table with write.csv.",
    ".rdata": "a file of R. Save the table with write.csv.",
}
# What decoding puts in place of a byte that is not UTF-8. It does no harm in a comment or a title.
_UNREADABLE = "\N{REPLACEMENT CHARACTER}"


class _UnreadableName(InputError):
    """Its argument is the name."""


def check_readable(names: Iterable[str]) -> None:
    """Refuse a name from an open file that has a byte which is not UTF-8."""
    for name in names:
        if _UNREADABLE in name:
            raise _UnreadableName(name)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put ``place`` in front of the message of an InputError raised inside."""
    try:
        yield
    except _UnreadableName:
        raise
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def open_text(path: FilePath, *, or_workbook: bool = False) -> Iterator[TextIO]:
    """Open a UTF-8 file or pipe, gzipped or not. Every InputError raised inside names it."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    with located(os.fspath(path)):
        try:
            with Path(path).open("rb") as file:
                stream = io.BufferedReader(Bounded(file))
                if b"\0" in stream.peek() and not (
                    or_workbook and stream.peek().startswith(WORKBOOK_MAGIC)
                ):
                    other = "not UTF-8 text. Save it as plain text in UTF-8."
                    raise InputError(
                        f"this is {_BINARY_FILES.get(Path(path).suffix.lower(), other)}"
                    )
                yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
        except _UnreadableName as error:
            raise InputError(
                f"{_line_of(str(error), path)}the name {excerpt(str(error))} has a byte that is "
                "not UTF-8. Save the file in UTF-8, or change the name."
            ) from None
        except MemoryError:
            raise InputError("it does not fit in memory. Use less data, or more memory.") from None
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError("the gzip data are corrupt or cut short. Copy it again.") from None
        except OSError as error:
            raise InputError(f"{error.strerror}. Give the path of a readable file.") from None


def _line_of(name: str, path: FilePath) -> str:
    """Return the start of a message about a name's first line, unless the file is a pipe."""
    if not Path(path).is_file():
        return ""
    with open_text(path) as text:
        return next((f"line {n}: " for n, line in enumerate(text, 1) if name in line), "")


def excerpt(text: str, most: int = 40) -> str:
    """Quote the start of some text for a message."""
    text = text.strip()
    return repr(text if len(text) <= most else text[:most] + "...")
