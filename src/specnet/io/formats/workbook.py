"""xlsx, xlsb, xls and ods workbooks."""

import datetime
import struct
import zipfile
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import python_calamine

from specnet.diagnostics import SpecnetError, errors
from specnet.diagnostics.wording import listed, quoted
from specnet.io.cells import Batch, Cells
from specnet.io.formats import header
from specnet.io.formats.expected import Expected
from specnet.io.formats.matching import header_of
from specnet.io.formats.merged import unmerged
from specnet.io.formats.sheets import Sheets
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
        sheets = Sheets(path, label)
        if reading.sheet is None:
            name = sheets.with_table(partial(_suits, sheets, label, reading, expected))
        else:
            name = sheets.named(reading.sheet)
        sheet, merges = sheets.load(name), sheets.merges(name)
    except _DAMAGE as error:
        raise errors.UNREADABLE.error(
            f"cannot read {label} as a workbook: {error}", "save it again, or as CSV", ("data",)
        ) from None
    if sheets.scan(name).lacks_results:
        raise errors.UNREADABLE.error(
            f"sheet {quoted(name)} of {label} has formulas whose values were never saved",
            "open it in a spreadsheet program, recalculate it and save it, or write the values",
            ("data",),
        )
    skip = reading.skip_rows or 0
    first_filled, first_used = sheet.start or (0, 0)
    found, rows = _header(sheet, label, reading, expected), _rows(sheet)
    if len(found.names) != len(rows[0]):
        raise errors.RAGGED_ROW.error(
            f"{label} has {len(rows[0])} columns, but `names` has {len(found.names)}",
            "give one name for each column",
            ("data", "names"),
        )
    detected: dict[str, Any] = found.detected | (
        {"skip_rows": skip + found.titles} if found.titles else {}
    )
    if reading.sheet is None and (others := [other for other in sheets.visible if other != name]):
        detected["sheet"] = name
        found.notices.append(f"{label}: read sheet {quoted(name)}, not {listed(others, 'or')}")
    start = max(first_filled, skip + found.first_data_row)
    # A header whose cells are all merged downwards leaves empty rows, which are not data.
    header_end = max((merge.bottom for merge in merges if merge.top < start), default=0)
    while start < min(header_end, len(rows)) and all(cell == "" for cell in rows[start]):
        start += 1
    body = rows[start:]
    decimal = reading.decimal or "."
    batch = Batch(
        [text_array((_value(row[at]) for row in body), decimal) for at in range(len(found.names))],
        lambda row: f"row {start + row + 1} of {label}",
        (",", ".") if decimal == "," else (".", ","),
    )
    fill = partial(unmerged, [merge.moved(start, first_used) for merge in merges])
    batches = data_rows(lambda: [batch], found.notices, label, expected, fill)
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


def _rows(sheet: python_calamine.CalamineSheet, most: int | None = None) -> list[list[Any]]:
    """From the sheet's first row, but without the margin on its left."""
    rows = sheet.to_python(skip_empty_area=False, nrows=most)
    _, first_used = sheet.start or (0, 0)
    return [row[first_used:] for row in rows] if first_used else rows


def _header(
    sheet: python_calamine.CalamineSheet, label: str, reading: Reading, expected: Expected | None
) -> header.Header:
    skip = reading.skip_rows or 0
    first_filled, _ = sheet.start or (0, 0)
    # The margin above a table is like blank lines, not like rows of empty fields.
    top = [
        [text_of(_value(cell)) for cell in row] if at >= first_filled else []
        for at, row in enumerate(
            _rows(sheet, min(skip + header.SAMPLE_ROWS, sheet.total_height + 1))
        )
    ]
    return header_of(top[skip:], top[:skip], reading, label, expected)


def _suits(
    sheets: Sheets, label: str, reading: Reading, expected: Expected | None, name: str
) -> bool:
    """Whether the sheet has the columns that a run needs, however few its rows."""
    if expected is None:
        return True
    try:
        found = _header(sheets.load(name), label, reading, replace(expected, strict=False))
    except SpecnetError:
        return False
    return expected.is_met_by(found.names)


def _value(cell: Any) -> Any:
    return cell.total_seconds() if type(cell) is datetime.timedelta else cell
