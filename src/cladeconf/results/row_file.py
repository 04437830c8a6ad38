"""Rows that are kept on disk, so that a table of any length takes next to no memory."""

import json
import tempfile
import weakref
from array import array
from collections.abc import Sequence
from typing import Any, TypeVar, overload

from cladeconf.errors import InputError
from cladeconf.results.rows import Row

BYTES_IN_MEMORY = 2**20

Kind = TypeVar("Kind", bound=Row)


class RowFile(Sequence[Kind]):
    """A list of rows to which one can only append. Each access reads a fresh copy."""

    def __init__(self, kind: type[Kind]) -> None:
        self._kind = kind
        self._file = tempfile.SpooledTemporaryFile(BYTES_IN_MEMORY, buffering=0)  # noqa: SIM115
        self._ends = array("q", [0])
        weakref.finalize(self, self._file.close)

    def append(self, row: dict[str, Any]) -> None:
        """Add a row of values that JSON can hold."""
        left = content = json.dumps(row, allow_nan=False).encode()
        try:
            self._file.seek(self._ends[-1])
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            raise InputError(
                f"{tempfile.gettempdir()}: cannot write the table: {error.strerror}. Make room, or "
                "set TMPDIR."
            ) from error
        self._ends.append(self._ends[-1] + len(content))

    def __len__(self) -> int:
        return len(self._ends) - 1

    @overload
    def __getitem__(self, index: int) -> Kind: ...

    @overload
    def __getitem__(self, index: slice) -> list[Kind]: ...

    def __getitem__(self, index: int | slice) -> Kind | list[Kind]:
        if isinstance(index, slice):
            return [self[place] for place in range(len(self))[index]]
        place = range(len(self))[index]
        self._file.seek(self._ends[place])
        return self._kind(**json.loads(self._file.read(self._ends[place + 1] - self._ends[place])))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)

    def __repr__(self) -> str:
        return f"<{len(self):,} rows>"
