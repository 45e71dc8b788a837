"""xlsx, xls and ods workbooks."""

import fnmatch
import functools
import itertools
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import python_calamine

from specnet.data.formats import header
from specnet.data.formats.packed import check_expansion
from specnet.data.formats.text import data_rows
from specnet.data.levels import text_array, text_of
from specnet.data.table import Batch, Cells
from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed, quoted, suggestion
from specnet.spec import limits
from specnet.spec.data import Reading

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})([0-9]{1,7})"')


def read_workbook(path: Path, label: str, reading: Reading) -> Cells:
    try:
        if zipfile.is_zipfile(path):
            _check_archive(path, label)
        with path.open("rb") as file:
            book = python_calamine.CalamineWorkbook.from_filelike(file)
        name, others = _sheet_name(book, reading.sheet, label)
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise errors.UNREADABLE.error(
            f"cannot read {label} as a workbook: {error}", "save it again, or as CSV", ("data",)
        ) from None
    _check_span(sheet.total_height + 1, sheet.total_width + 1, label)
    skip = reading.skip_rows or 0
    rows = sheet.to_python(skip_empty_area=False)[skip:]
    first_used = sheet.start[1] if sheet.start else 0
    rows = [row[first_used:] for row in rows] if first_used else rows
    sample = [list(map(text_of, row)) for row in rows[: header.SAMPLE_ROWS]]
    found = header.find_header(sample, reading, label)
    if len(found.names) != len(rows[0]):
        raise errors.RAGGED_ROW.error(
            f"{label} has {len(rows[0])} columns, but `names` has {len(found.names)}",
            "give one name for each column",
            ("data", "names"),
        )
    detected: dict[str, Any] = found.detected | (
        {"skip_rows": skip + found.titles} if found.titles else {}
    )
    if others:
        detected["sheet"] = name
        found.notices.append(f"{label}: read sheet {quoted(name)}, not {listed(others, 'or')}")
    body, first_row = rows[found.first_data_row :], skip + found.first_data_row + 1
    decimal = reading.decimal or "."
    batch = Batch(
        [text_array((row[at] for row in body), decimal) for at in range(len(found.names))],
        lambda row: f"row {first_row + row} of {label}",
        (",", ".") if decimal == "," else (".", ","),
    )
    batches = data_rows([batch], found.notices, label)
    return Cells(label, found.names, batches, len(body), detected, found.notices, found.unnamed)


def _check_archive(path: Path, label: str) -> None:
    """A sheet is loaded as a full grid, so one cell in its far corner would exhaust the memory."""
    with zipfile.ZipFile(path) as archive:
        check_expansion(path, label, sum(member.file_size for member in archive.infolist()))
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            with archive.open(name) as sheet:
                if corner := _LAST_CELL.search(sheet.read(4096)):
                    columns = functools.reduce(lambda n, letter: n * 26 + letter - 64, corner[1], 0)
                    _check_span(int(corner[2]), columns, label)


def _check_span(rows: int, columns: int, label: str) -> None:
    if rows * columns > limits.WORKBOOK_CELLS:
        raise errors.TOO_LARGE.error(
            f"{label} spans {rows:,} rows and {columns:,} columns, and the limit is "
            f"{limits.WORKBOOK_CELLS:,} cells",
            "delete any stray cells beyond the table, or save it as CSV",
            ("data",),
        )


def _sheet_name(
    book: python_calamine.CalamineWorkbook, wanted: str | int | None, label: str
) -> tuple[str, list[str]]:
    """The sheet to read and, if it was not asked for, the other sheets."""
    names = book.sheet_names
    if wanted is None:
        visible = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == python_calamine.SheetVisibleEnum.Visible
        ]
        # A cover sheet, with a title or notes in one column, often comes first.
        tables = (
            name
            for name in visible
            if book.get_sheet_by_name(name, load_merged_cells=False).width > 1
        )
        name = next(itertools.chain(tables, names))
        return name, [other for other in visible if other != name]
    if str(wanted) in names and isinstance(wanted, str):
        return wanted, []
    if isinstance(wanted, int) and wanted < len(names):
        return names[wanted], []
    raise errors.UNREADABLE.error(
        f"{label} has no sheet {quoted(wanted)}", suggestion(wanted, names), ("data", "sheet")
    )
