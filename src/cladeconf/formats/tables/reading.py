"""Choosing the reader for a table."""

import io
import os
from typing import Any, cast

from cladeconf.data.measurements import Measurements
from cladeconf.formats.tables.text import read_text
from cladeconf.formats.text import located, open_text

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(source: Any) -> Measurements:
    """Read a text file, a workbook, a DataFrame, a mapping of columns or a 2-D array-like.

    A file's format is told by its content. Whatever had to be assumed is in the table's ``notes``.
    """
    if isinstance(source, Measurements):
        return source
    # pandas and calamine are imported only for the sources that need them.
    if not isinstance(source, str | os.PathLike):
        from cladeconf.formats.tables.objects import table_from_object

        with located("the table"):
            return table_from_object(source)
    with open_text(source) as text:
        stream = cast(io.BufferedReader, text.buffer)
        if not stream.peek(4).startswith(_WORKBOOK_MAGIC):
            return read_text(text)
        from cladeconf.formats.tables.workbook import read_workbook

        return read_workbook(stream.read())
