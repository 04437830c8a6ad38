"""Tables of data, from text files, workbooks or objects in memory."""

from cladeconf.formats.tables.distances import looks_like_distances
from cladeconf.formats.tables.reading import read_table

__all__ = ["looks_like_distances", "read_table"]
