"""The file in which finished work waits for a run to be resumed.

A line names the format, and a line of JSON the run. Records follow, each with a checksum, and are
only ever appended, so a kill or a full disk can spoil no more than the last.
"""

import json
import logging
import os
import re
import shutil
import struct
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import FileIO
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from cladeconf.errors import InputError, name_some
from cladeconf.execution import records

FILE_NAME = "checkpoint.cladeconf"
FORMAT = 1
VERSION = "cladeconf version"
KEY_BYTES = 16
# Blocks are saved within an allowance that grows with the work done.
FIRST_BYTES, BYTES_PER_SECOND = 2**28, 10_000
# Any but a small one must also leave the disk room for the result.
SMALL_BYTES, RESERVE_BYTES = 2**16, 2**28

_TITLE = b"cladeconf checkpoint "
_FIRST_LINE = re.compile(rb"cladeconf checkpoint (\d+) ([-+])\n")
_WORKING, _DELIVERING = (b"%s%d %s\n" % (_TITLE, FORMAT, state) for state in (b"-", b"+"))
_HEAD = struct.Struct(f"<{KEY_BYTES}sQI")
_REMEDY = "Repeat that run to finish it, name another folder, or start afresh with --force."

log = logging.getLogger("cladeconf")


class Folder(NamedTuple):
    """Where a checkpoint is kept. With ``force``, that of another run is given up."""

    path: str | os.PathLike[str]
    force: bool = False

    @property
    def file(self) -> Path:
        return Path(self.path) / FILE_NAME

    @property
    def delivering(self) -> bool:
        """Whether a run stopped while writing its result here, so that the files are its own."""
        try:
            with self.file.open("rb") as file:
                return file.read(len(_DELIVERING)) == _DELIVERING
        except OSError:
            return False

    @contextmanager
    def delivery(self, *, keep: bool) -> Iterator[None]:
        """Mark the checkpoint while the result is written. Then remove it, unless it is kept."""
        self._mark(_DELIVERING)
        yield
        if keep:
            self._mark(_WORKING)
        else:
            self.file.unlink(missing_ok=True)

    def _mark(self, line: bytes) -> None:
        if self.file.is_file():
            with _explained(self.file), self.file.open("r+b") as file:
                file.write(line)


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{file}: cannot save the work: {error.strerror}. Put that right, and the same command "
            "goes on from what was saved."
        ) from error


class Checkpoint:
    """The saved outcomes of one run, by key. The file is made when the first one comes.

    Attributes
    ----------
    seed
        That of the run that is resumed, unless one was given.
    stages
        Numbers the stages of the run, whose names may repeat.
    """

    def __init__(self, folder: Folder, run: Mapping[str, str], seed: int, *, drawn: bool) -> None:
        self.path, self.run, self.seed = folder.file, dict(run), seed
        self.stages = count()
        self._file: FileIO | None = None
        self._offsets: dict[bytes, int] = {}
        self._end, self._allowance = 0, float(FIRST_BYTES)
        if self.path.exists():
            try:
                with _explained(self.path):
                    self._resume(drawn, folder.force)
            except BaseException:
                self.close()
                raise

    def __contains__(self, key: bytes) -> bool:
        return key in self._offsets

    def load(self, key: bytes) -> Any:
        """Return a saved outcome."""
        assert self._file
        with _explained(self.path):
            self._file.seek(self._offsets[key])
            content = self._file.read(_HEAD.unpack(self._file.read(_HEAD.size))[1])
        try:
            return records.decode(content)
        except Exception as error:
            raise InputError(
                f"{self.path} holds something other than saved work ({error}). Delete it."
            ) from error

    def save(self, key: bytes, outcome: Any, seconds: float | None = None) -> None:
        """Save an outcome. Given its cost in seconds, one that is too large for it is left out."""
        content = records.encode(outcome)
        record = _HEAD.pack(key, len(content), zlib.crc32(key + content)) + content
        with _explained(self.path):
            if not self._end:
                self._begin()
            if seconds is not None:
                self._allowance += BYTES_PER_SECOND * seconds
                if len(record) > self._allowance or not self._has_room(len(record)):
                    return
                self._allowance -= len(record)
            self._append(record)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _has_room(self, size: int) -> bool:
        return size <= SMALL_BYTES or shutil.disk_usage(self.path).free - size > RESERVE_BYTES

    def _open(self, mode: str) -> FileIO:
        self._file = file = FileIO(self.path, mode)
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise self._in_use() from None
            except OSError:
                pass  # Some file systems of clusters have no locks.
        return file

    def _in_use(self) -> InputError:
        return InputError(f"{self.path}: another run is using it. Wait, or name another folder.")

    def _begin(self) -> None:
        if not self._file:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._open("x+")
            except FileExistsError:
                raise self._in_use() from None
        self._append(_WORKING + json.dumps({"seed": self.seed, "run": self.run}).encode() + b"\n")

    def _append(self, content: bytes) -> None:
        assert self._file
        self._file.seek(self._end)
        left = memoryview(content)
        while left:
            left = left[self._file.write(left) :]
        self._end += len(content)

    def _resume(self, drawn: bool, force: bool) -> None:
        file = self._open("r+")
        with open(file.fileno(), "rb", closefd=False) as source:
            first, second = source.readline(100), source.readline(2**20)
            # A run that was stopped before its header was whole has saved nothing.
            if second.endswith(b"\n") or not first.startswith(_TITLE[: len(first)]):
                if (objection := self._adopt(first, second, drawn)) is None:
                    self._index(source)
                elif not force:
                    raise InputError(f"{self.path} {objection}. {_REMEDY}")
        if self._offsets:
            log.info("Going on from the work saved in %s.", self.path)
        file.truncate(self._end)

    def _adopt(self, first: bytes, second: bytes, drawn: bool) -> str | None:
        """Take over the saved seed, or return why this is the checkpoint of another run."""
        if not (title := _FIRST_LINE.fullmatch(first)):
            return "is not a checkpoint of cladeconf"
        if int(title[1]) != FORMAT:
            return f"has format {int(title[1])}, and this cladeconf reads format {FORMAT}"
        try:
            header = json.loads(second)
            seed, run = int(header["seed"]), dict(header["run"])
        except (ValueError, LookupError, TypeError):
            return "is damaged"
        if VERSION in run.keys() & self.run.keys() and run[VERSION] != self.run[VERSION]:
            return f"was written by cladeconf {run[VERSION]}, and this is {self.run[VERSION]}"
        changed = [name for name in self.run | run if run.get(name) != self.run.get(name)]
        if not drawn and seed != self.seed:
            changed.append("seed")
        if changed:
            return f"holds the work of a run that differs in: {name_some(changed)}"
        self.seed = seed
        return None

    def _index(self, source: Any) -> None:
        self._end, size = source.tell(), self.path.stat().st_size
        while len(head := source.read(_HEAD.size)) == _HEAD.size:
            key, length, checksum = _HEAD.unpack(head)
            if length > size - self._end or zlib.crc32(key + source.read(length)) != checksum:
                break
            self._offsets[key], self._end = self._end, source.tell()
