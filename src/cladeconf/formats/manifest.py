"""A manifest: a table with a row for each gene, or a plain list of files."""

import re
from itertools import islice
from typing import NamedTuple

from cladeconf.errors import InputError
from cladeconf.formats.tables.delimited import (
    Delimiter,
    Line,
    best_delimiter,
    filled_lines,
    split_cells,
    without_empty_end,
)
from cladeconf.formats.text import FilePath, check_readable, excerpt, open_text

SPELLINGS = {
    "file": ("file", "files", "filename", "path", "alignment", "sitelh"),
    "gene": ("gene", "genes", "name", "genename", "geneid", "id", "locus"),
    "trees": ("trees", "tree", "treefile", "treesfile"),
    "model": ("model",),
    "partitions": ("partitions", "partition"),
}
HEADER_WITHIN, LONGEST_HEADER = 6, 10_000
_COLUMNS = {word: column for column, words in SPELLINGS.items() for word in words}


class Manifest(NamedTuple):
    """Each row's filled cells, by column, and the headings that were not understood."""

    rows: list[dict[str, str]]
    unused: list[str]


def looks_like_manifest(path: FilePath) -> bool:
    """Say whether a file starts with a header that has a column of files."""
    try:
        with open_text(path) as text:
            first = next(
                iter(_below_title([*islice(filter(_is_row, filled_lines(text)), HEADER_WITHIN)])),
                None,
            )
        if first is None or first.text.startswith(">"):
            return False
        # The title of an alignment may have such a word, but not among words that are all headings.
        delimiter, columns = _header(first)
        return "file" in columns and (delimiter is not None or all(columns))
    except InputError:
        return False


def read_manifest(path: FilePath) -> Manifest:
    """Read a CSV or TSV file with a header, or a file with one path on each line."""
    with open_text(path) as text:
        lines = _below_title(list(filter(_is_row, filled_lines(text))))
        delimiter, columns = _header(lines[0]) if lines else (None, [])
        if "file" in columns:
            titles = split_cells(lines[0], delimiter)
            for column in SPELLINGS:
                if columns.count(column) > 1:
                    raise lines[0].error(f"two columns give the {column}. Keep one.")
            rows = [_cells(line, delimiter, columns) for line in lines[1:]]
            unused = [t for t, c in zip(titles, columns, strict=True) if t and not c]
        elif any(columns) or any("\t" in line.text.strip() for line in lines):
            raise lines[0].error("no column is headed 'file'. Head the column of paths so.")
        else:
            rows, unused = [{"file": line.text.strip().strip('"')} for line in lines], []
        if not rows:
            raise InputError("it lists no gene. Give a row for each, with the path of its file.")
        check_readable(cell for row in rows for cell in row.values())
    return Manifest(rows, unused)


def _below_title(lines: list[Line]) -> list[Line]:
    """Drop the lines above a header, which here must have a column of files and another."""
    for start, line in enumerate(lines[:HEADER_WITHIN]):
        columns = {*_header(line)[1]} - {""} if len(line.text) < LONGEST_HEADER else set()
        if "file" in columns and (len(columns) > 1 or not start):
            return lines[start:]
    return lines


def _is_row(line: Line) -> bool:
    return not line.is_comment() and not line.text.lower().startswith("sep=")


def _columns(titles: list[str]) -> list[str]:
    return [_COLUMNS.get(re.sub(r"[#_\s-]", "", title.lower()), "") for title in titles]


def _header(line: Line) -> tuple[Delimiter, list[str]]:
    delimiter = best_delimiter([line], lambda rows, _: (sum(map(bool, _columns(rows[0]))),))
    return delimiter, _columns(split_cells(line, delimiter))


def _cells(line: Line, delimiter: Delimiter, columns: list[str]) -> dict[str, str]:
    cells = without_empty_end(split_cells(line, delimiter))
    if len(cells) > len(columns):
        raise line.error(
            f"there are {len(cells)} cells, but the header has {len(columns)}. Quote cells that "
            "hold the separator."
        )
    row = {c: cell for c, cell in zip(columns, cells, strict=False) if c and cell}
    row = {c: cell for c, cell in row.items() if cell != "NA" or c in ("file", "gene")}
    if "file" not in row:
        raise line.error(f"{excerpt(line.text)} names no file. Give one, or remove the row.")
    return row
