"""A table of measurements, whose rows or columns are to be clustered."""

from dataclasses import dataclass

from cladeconf.arrays import Floats


@dataclass(frozen=True, eq=False)
class Measurements:
    """Numbers with named rows and columns.

    Attributes
    ----------
    values
        float64, of shape (rows, columns): finite, or NaN where a value is missing.
    row_names, column_names
        As in the source, so they may repeat; "1", "2", ... where it gives none.
    set_aside
        The names of the columns that were left out: text, identifiers or annotation.
    rows_aside
        Likewise of the rows.
    source
        The format that the values came in, such as "CSV" or "DataFrame".
    notes
        What was assumed in reading, as sentences for the user.
    """

    values: Floats
    row_names: tuple[str, ...]
    column_names: tuple[str, ...]
    set_aside: tuple[str, ...] = ()
    source: str = "array"
    notes: tuple[str, ...] = ()
    rows_aside: tuple[str, ...] = ()
