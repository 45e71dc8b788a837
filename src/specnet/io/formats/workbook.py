"""xlsx, xls and ods workbooks."""

import itertools
import struct
import zipfile
import zlib
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import python_calamine

from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed, quoted, suggestion
from specnet.io.cells import Batch, Cells
from specnet.io.formats import header
from specnet.io.formats.compound import SIGNATURE
from specnet.io.formats.expected import Expected
from specnet.io.formats.extent import Extent, ods_extents, xls_extents, xlsx_extent
from specnet.io.formats.matching import header_of
from specnet.io.formats.packed import check_expansion
from specnet.io.formats.text import data_rows
from specnet.parsing.levels import text_array, text_of
from specnet.spec.data import Reading

_DAMAGE = (
    python_calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    ParseError,
    KeyError,
)


def read_workbook(path: Path, label: str, reading: Reading, expected: Expected | None) -> Cells:
    try:
        for extent in _loaded_on_opening(path, label):
            extent.check(label)
        with path.open("rb") as file:
            book = python_calamine.CalamineWorkbook.from_filelike(file)
        load = lru_cache(1)(partial(_load_sheet, book, path, label))
        name, others = _sheet_name(book, load, reading.sheet, label)
        sheet = load(name)
    except _DAMAGE as error:
        raise errors.UNREADABLE.error(
            f"cannot read {label} as a workbook: {error}", "save it again, or as CSV", ("data",)
        ) from None
    skip = reading.skip_rows or 0
    rows = sheet.to_python(skip_empty_area=False)
    first_filled, first_used = sheet.start or (0, 0)
    rows = [row[first_used:] for row in rows] if first_used else rows
    # The margin above a table is like blank lines, not like rows of empty fields.
    top = [
        list(map(text_of, row)) if at >= first_filled else []
        for at, row in enumerate(rows[: skip + header.SAMPLE_ROWS])
    ]
    found = header_of(top[skip:], top[:skip], reading, label, expected)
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
    start = max(first_filled, skip + found.first_data_row)
    body = rows[start:]
    decimal = reading.decimal or "."
    batch = Batch(
        [text_array((row[at] for row in body), decimal) for at in range(len(found.names))],
        lambda row: f"row {start + row + 1} of {label}",
        (",", ".") if decimal == "," else (".", ","),
    )
    batches = data_rows(lambda: [batch], found.notices, label, expected)
    return Cells(
        label,
        found.names,
        batches,
        len(body),
        detected,
        found.notices,
        found.unnamed,
        found.replaced,
    )


def _loaded_on_opening(path: Path, label: str) -> list[Extent]:
    """Opening an xls or ods workbook loads all its sheets. The other formats load one at a time."""
    with path.open("rb") as file:
        if file.read(len(SIGNATURE)) == SIGNATURE:
            return list(xls_extents(path))
    with zipfile.ZipFile(path) as archive:
        check_expansion(path, label, sum(member.file_size for member in archive.infolist()))
        return ods_extents(archive) if "content.xml" in archive.namelist() else []


def _load_sheet(
    book: python_calamine.CalamineWorkbook, path: Path, label: str, name: str
) -> python_calamine.CalamineSheet:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if "xl/workbook.xml" in map(str.lower, archive.namelist()):
                xlsx_extent(archive, name).check(label)
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows, columns = sheet.total_height + 1, sheet.total_width + 1
    Extent(rows, columns, rows * columns).check(label)  # An xlsb sheet is not scanned beforehand.
    return sheet


def _sheet_name(
    book: python_calamine.CalamineWorkbook,
    load: Callable[[str], python_calamine.CalamineSheet],
    wanted: str | int | None,
    label: str,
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
        tables = (name for name in visible if load(name).width > 1)
        name = next(itertools.chain(tables, names))
        return name, [other for other in visible if other != name]
    if str(wanted) in names and isinstance(wanted, str):
        return wanted, []
    if isinstance(wanted, int) and wanted < len(names):
        return names[wanted], []
    raise errors.UNREADABLE.error(
        f"{label} has no sheet {quoted(wanted)}", suggestion(wanted, names), ("data", "sheet")
    )
