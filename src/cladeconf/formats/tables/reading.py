"""Choosing the reader for a table."""

import io
import os
from collections.abc import Collection
from typing import Any, cast

from cladeconf.data.measurements import Measurements
from cladeconf.formats.tables.text import read_text
from cladeconf.formats.text import WORKBOOK_MAGIC, check_readable, located, open_text


def read_table(source: Any, excluded: Collection[str] = ()) -> Measurements:
    """Read a text file, a workbook, a DataFrame, a mapping of columns or a 2-D array-like.

    A file's format is told by its content. Whatever had to be assumed is in the table's ``notes``.
    The ``excluded`` rows and columns are left out, whatever their cells hold.
    """
    if isinstance(source, Measurements):
        return source
    # pandas and calamine are imported only for the sources that need them.
    if not isinstance(source, str | os.PathLike):
        from cladeconf.formats.tables.objects import table_from_object

        with located("the table"):
            return table_from_object(source, excluded)
    with open_text(source, or_workbook=True) as text:
        stream = cast(io.BufferedReader, text.buffer)
        if not stream.peek(4).startswith(WORKBOOK_MAGIC):
            table = read_text(text, excluded)
            check_readable((*table.column_names, *table.row_names))
            return table
        from cladeconf.formats.tables.workbook import read_workbook

        return read_workbook(stream.read(), excluded)
