"""A table that is already in memory."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cladeconf.data.measurements import Measurements
from cladeconf.errors import InputError
from cladeconf.formats.tables.cells import is_text
from cladeconf.formats.tables.columns import Grid, first_column_is_names, to_table
from cladeconf.formats.tables.delimited import pandas_labels


def table_from_object(obj: Any, excluded: Collection[str] = ()) -> Measurements:
    """Take a DataFrame, a mapping from column names to values, or a 2-D array-like."""
    frame, source = _as_frame(obj)
    labels = pandas_labels(frame.index)
    numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
    values = np.full(frame.shape, np.nan)
    values[:, numeric] = frame.loc[:, numeric].to_numpy(np.float64, na_value=np.nan)
    texts = {c: _cells(frame.iloc[:, c]) for c in {0, *np.flatnonzero(~numeric).tolist()}}

    def place(row: int) -> str:
        return f"row {labels[row]!r}" if labels else f"row {row + 1}"

    grid = Grid(values, texts, pandas_labels(frame.columns), place, source, excluded=excluded)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"{place(row)}, column {grid.name(column)!r}: {values[row, column]} is not a finite "
            "number. Correct it, or write NaN for a missing value."
        )
    # Unnamed whole numbers may be just what filtering left of pandas's numbering.
    indexed = bool(labels) and (frame.index.dtype.kind not in "iu" or frame.index.name is not None)
    # Numbers with no header, as in an array, are all data.
    named = not indexed and bool(grid.header or not numeric[0]) and first_column_is_names(grid)
    names = texts[0] if named else labels if indexed else ()
    if numeric[0]:
        del texts[0]
    if labels and not names and not any(map(is_text, texts.values())):
        names = labels
    return to_table(grid, names, int(named))


def _as_frame(obj: Any) -> tuple[pd.DataFrame, str]:
    try:
        if isinstance(obj, pd.DataFrame):
            frame, source = obj, "DataFrame"
        elif isinstance(obj, Mapping):
            frame, source = pd.DataFrame(dict(obj)), "mapping"
        elif hasattr(obj, "to_pandas"):
            frame, source = pd.DataFrame(obj.to_pandas()), "DataFrame"
        else:
            array = obj if isinstance(obj, np.ndarray) else np.array(obj, dtype=object)
            if array.ndim != 2 and not array.dtype.names:
                raise ValueError(f"its shape is {array.shape}")
            frame, source = pd.DataFrame(array).infer_objects(), "array"
        if frame.empty:
            raise ValueError("it is empty")
        if any(dtype.kind == "c" for dtype in frame.dtypes):
            raise ValueError("it holds complex numbers")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"this is not a table of numbers ({error}). Give a path, a DataFrame, a mapping of "
            "names to columns or a 2-D array, with rows of equal length."
        ) from None
    return frame, source


def _cells(column: "pd.Series[Any]") -> list[str]:
    return ["" if gone else str(cell) for cell, gone in zip(column, column.isna(), strict=True)]
