"""A table in a spreadsheet's workbook."""

import io
from collections.abc import Sequence

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from cladeconf.errors import InputError, name_some
from cladeconf.formats.tables.header import Row
from cladeconf.formats.tables.rows import table_from_rows
from cladeconf.formats.text import located
from cladeconf.model.table import Table


def read_workbook(content: bytes) -> Table:
    """Read the first visible sheet that holds anything."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        listed = sorted(book.sheets_metadata, key=lambda s: s.visible != SheetVisibleEnum.Visible)
        loaded = (book.get_sheet_by_name(entry.name, load_merged_cells=False) for entry in listed)
        sheets = [sheet for sheet in loaded if sheet.height]
    except CalamineError as error:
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
    with located(f"sheet {sheet.name!r}" + " (only the first sheet is read)" * bool(others)):
        return table_from_rows(rows, "workbook", notes=notes)


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell).strip()
