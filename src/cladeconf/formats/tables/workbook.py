"""A table in a spreadsheet's workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Sequence

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from cladeconf.data.measurements import Measurements
from cladeconf.errors import InputError, name_some
from cladeconf.formats.bounded import is_bomb
from cladeconf.formats.tables.header import Row
from cladeconf.formats.tables.rows import table_from_rows
from cladeconf.formats.text import located
from cladeconf.options import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS

# What zipfile raises for damage, a password or an unknown method.
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)
_CELL_COLUMN = re.compile(rb"""\sr=["']([A-Za-z]{1,9})\d""")
_CELL_ROW = re.compile(rb"""\sr=["'][A-Za-z]{0,9}(\d{1,18})""")


def read_workbook(content: bytes, excluded: Collection[str]) -> Measurements:
    """Read the first visible sheet that holds anything."""
    try:
        if content.startswith(b"PK"):
            _check_size(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        listed = sorted(book.sheets_metadata, key=lambda s: s.visible != SheetVisibleEnum.Visible)
        loaded = (book.get_sheet_by_name(entry.name, load_merged_cells=False) for entry in listed)
        sheets = [sheet for sheet in loaded if sheet.height]
    except InputError:
        raise
    except (CalamineError, *_ZIP_FAULTS) as error:
        raise InputError(
            f"this is not a readable workbook ({error}). Save it again as xlsx or CSV."
        ) from None
    if not sheets:
        raise InputError("every sheet is empty. Give a table of numbers.")
    sheet, *others = sheets
    unread = name_some(repr(other.name) for other in others)
    notes = [f"Sheet {sheet.name!r} was read, and not {unread}."] if others else []
    top = sheet.start[0] if sheet.start else 0
    content_rows: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
    rows = (
        Row(f"row {number}", list(map(_as_text, cells)))
        for number, cells in enumerate(content_rows, top + 1)
    )
    remark = " (only the first sheet is read)" if others else ""
    with located(f"sheet {sheet.name!r}{remark}"):
        return table_from_rows(rows, "workbook", excluded, notes=notes)


def _check_size(content: bytes) -> None:
    """Refuse what calamine would abort on: it holds the whole rectangle around a sheet's cells."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(part.file_size for part in archive.infolist())
        if size > MAX_WORKBOOK_BYTES or is_bomb(size, len(content)):
            raise InputError(
                f"the workbook unpacks to {size:,} bytes, which is over the limit. Save the sheet "
                "as CSV."
            )
        n_cells = 0
        for part in archive.infolist():
            with archive.open(part) as file:
                xml = file.read(part.file_size + 1)  # This fails if it is larger than it claims.
            if "sheets/" in part.filename:
                letters = set(_CELL_COLUMN.findall(xml))
                height = max(map(int, set(_CELL_ROW.findall(xml))), default=0)
                n_cells += height * max(map(_column_number, letters), default=0)
    if n_cells > MAX_WORKBOOK_CELLS:
        raise InputError(
            f"the sheets span {n_cells:,} cells, over the limit of {MAX_WORKBOOK_CELLS:,}. Delete "
            "any stray cells far from the table, or save the sheet as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((byte % 32) * 26**place for place, byte in enumerate(reversed(letters)))


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell).strip()
