"""The bytes of a file, refused as soon as they cannot be text of a usable size."""

import gzip
import io
from typing import Any

from cladeconf import options
from cladeconf.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK = options.MAX_BLANK_BYTES


def is_bomb(unpacked: int, packed: int) -> bool:
    """Say whether a large amount of data expanded more than real data do."""
    return unpacked >= max(_CHUNK, options.MAX_EXPANSION * packed)


class Bounded(io.RawIOBase):
    """Unpacks gzip, and checks each large chunk before a parser spends time or memory on it."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._stored = _Counted(file)
        is_gzip = file.peek().startswith(_GZIP_MAGIC)
        self._source = gzip.GzipFile(fileobj=self._stored) if is_gzip else self._stored
        self._chunk, self._line_length = io.BytesIO(), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._chunk.readinto(buffer):
            return count
        self._chunk.close()
        self._chunk = io.BytesIO(self._next_chunk())
        return self._chunk.readinto(buffer)

    def _next_chunk(self) -> bytes:
        before = self._stored.count
        chunk = self._source.read(_CHUNK)
        if len(chunk) == _CHUNK and chunk.isspace():
            raise InputError(f"it has over {_CHUNK:,} blanks or line breaks in a row. Remove them.")
        if is_bomb(len(chunk), self._stored.count - before):
            raise InputError(
                f"the gzip data expand over {options.MAX_EXPANSION}-fold. If the file is genuine, "
                "unpack it with gunzip first."
            )
        last_break = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
        if last_break < 0:
            self._line_length += len(chunk)
        else:
            self._line_length = len(chunk) - last_break - 1
        if self._line_length > options.MAX_LINE_BYTES:
            raise InputError(
                f"a line has over {options.MAX_LINE_BYTES:,} characters. Check that this is the "
                "right file, and wrap its lines."
            )
        return chunk


class _Counted(io.BufferedIOBase):
    """Counts what is read, as a pipe cannot tell its position."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file, self.count = file, 0

    def read(self, size: int | None = -1) -> bytes:
        data = self._file.read(size)
        self.count += len(data)
        return data
