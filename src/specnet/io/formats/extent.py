"""How far a workbook's cells reach, and what else loading them would not tell.

A sheet is loaded as a full grid, so one far cell could exhaust the memory. The size that a sheet
states may be absent or wrong, so the cells themselves are scanned.
"""

import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree

from specnet.diagnostics import errors
from specnet.io.formats.compound import read_stream
from specnet.io.formats.merged import MergedRange
from specnet.spec import limits

_FREE_CELLS = 1_000_000
_SPARSEST = 100
"""A grid of more than `_FREE_CELLS` must have one cell in this many filled."""

_XLSX_ROW = re.compile(rb"<(?:\w+:)?row\b")
_XLSX_ROW_NUMBER = re.compile(rb"""[^>]*?\sr=["']([0-9]{1,12})""")
_XLSX_FILLED = re.compile(
    rb"""<(?:\w+:)?c\b(?:[^>]*?\sr=["']([A-Za-z]+)([0-9]{1,12}))?[^>]*+(?<!/)>(?!</)"""
)
_XLSX_FORMULA = re.compile(
    rb"<(?:\w+:)?c\b([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[^<>]*>)\s*(?:<(?:\w+:)?v\b[^<>]*>([^<]*))?"
)
_XLSX_TO_RECALCULATE = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_XLSB_ROW, _XLSB_CELLS = 0, range(2, 12)
_ODS_TAG = re.compile(r"<table:(table|table-row|(?:covered-)?table-cell)(\s[^>]*)?/?>")
# FORMULA, MULRK, RSTRING, LABELSST, NUMBER, LABEL, BOOLERR and RK, which open with row and column.
_XLS_CELLS = {0x06, 0xBD, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E}
_XLS_MULRK, _XLS_END_OF_SHEET, _XLS_PASSWORD = 0xBD, 0x0A, 0x2F


@dataclass
class Extent:
    rows: int = 0
    columns: int = 0
    filled: int = 0
    lacks_results: bool = False
    """Whether it has formulas that were never calculated."""
    merges: list[MergedRange] = field(default_factory=list)
    """Only of an ods sheet. The library gives those of the other formats."""

    def add(self, row: int, column: int, cells: int) -> None:
        """Count cells, of which the last is at this row and column, both counted from 1."""
        self.rows, self.columns = max(self.rows, row), max(self.columns, column)
        self.filled += cells

    def check(self, label: str) -> None:
        if self.rows * self.columns > limits.WORKBOOK_CELLS:
            reason = f"and the limit is {limits.WORKBOOK_CELLS:,} cells"
        elif self.rows * self.columns > max(_FREE_CELLS, self.filled * _SPARSEST):
            reason = f"but only {self.filled:,} of its cells are filled"
        else:
            return
        raise errors.TOO_LARGE.error(
            f"{label} spans {self.rows:,} rows and {self.columns:,} columns, {reason}",
            "delete any stray cells beyond the table, or save it as CSV",
            ("data",),
        )


def xlsx_extent(archive: zipfile.ZipFile, sheet: str) -> Extent:
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    content = archive.read(_xlsx_member(archive, members, sheet))
    book = archive.read(members["xl/workbook.xml"])
    extent, number = Extent(lacks_results=_xlsx_lacks_results(content, book)), 0
    for row in _XLSX_ROW.split(content)[1:]:
        # A row or a cell that does not give its place follows the one before.
        number = int(given[1]) if (given := _XLSX_ROW_NUMBER.match(row)) else number + 1
        if cells := _XLSX_FILLED.findall(row):
            letters, digits = cells[-1]
            column = reduce(lambda n, letter: n * 26 + letter - 64, letters.upper(), 0)
            extent.add(int(digits or number), max(column, len(cells)), len(cells))
    return extent


def _xlsx_lacks_results(sheet: bytes, book: bytes) -> bool:
    """A program that cannot calculate leaves the results out, or writes 0 and asks Excel to."""
    formulas = _XLSX_FORMULA.findall(sheet) if b"f>" in sheet else []
    if {result for _, result in formulas} == {b"0"}:
        return _XLSX_TO_RECALCULATE.search(book) is not None
    return any(not result and b"str" not in cell.lower() for cell, result in formulas)


def _xlsx_member(archive: zipfile.ZipFile, members: dict[str, str], sheet: str) -> str:
    book = ElementTree.fromstring(archive.read(members["xl/workbook.xml"]))
    links = ElementTree.fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
    sheets = {one.get("name"): one.attrib for one in book.iterfind(".//{*}sheet")}
    link = {key.rpartition("}")[2]: value for key, value in sheets[sheet].items()}["id"]
    target = {one.get("Id"): one.attrib for one in links}[link]["Target"]
    return members["xl/" + target.lower().removeprefix("/").removeprefix("xl/")]


def ods_extents(archive: zipfile.ZipFile) -> list[Extent]:
    extents, row, column, height = [Extent()], 0, 0, 1
    # As text, in which a search for a few characters is several times as quick.
    for match in _ODS_TAG.finditer(archive.read("content.xml").decode("latin-1")):
        tag, attributes = match.groups("")
        repeats = _ods_count("-repeated=", attributes)
        if tag == "table":
            extents.append(Extent())
            row = 0
        elif tag == "table-row":
            row, column, height = row + repeats, 0, repeats
        else:
            if "-spanned=" in attributes:
                down = _ods_count("number-rows-spanned=", attributes)
                across = _ods_count("number-columns-spanned=", attributes)
                extents[-1].merges.append(
                    MergedRange(row - height, column, row - 1 + down, column + across)
                )
            column += repeats
            if "table:formula" in attributes and "office:value" not in attributes:
                extents[-1].lacks_results |= match[0].endswith("/>")
            if "value" in attributes or "table:formula" in attributes:
                extents[-1].add(row, column, repeats * height)
    return extents[1:]


def _ods_count(name: str, attributes: str) -> int:
    given = name in attributes and re.search(name + r"""["']([0-9]{1,12})""", attributes)
    return int(given[1]) if given else 1


def xlsb_extent(records: bytes) -> Extent:
    extent, at, row = Extent(), 0, 0
    while at < len(records):
        kind, at = _varint(records, at)
        length, at = _varint(records, at)
        if kind == _XLSB_ROW:
            (row,) = struct.unpack_from("<I", records, at)
        elif kind in _XLSB_CELLS:
            extent.add(row + 1, struct.unpack_from("<I", records, at)[0] + 1, 1)
        at += length
    return extent


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """A number of up to four bytes, with seven bits in each, and where it ends."""
    number = 0
    for count, byte in enumerate(data[start : start + 4]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, start + count + 1
    raise struct.error("a record is cut short")


def xls_extents(path: Path) -> Iterator[Extent]:
    records, at, extent = read_stream(path.read_bytes(), ("Workbook", "Book")), 0, Extent()
    while at + 8 <= len(records):
        kind, length, row, column = struct.unpack_from("<4H", records, at)
        if kind in _XLS_CELLS:
            cells = (length - 6) // 6 if kind == _XLS_MULRK else 1
            extent.add(row + 1, column + cells, cells)
        elif kind == _XLS_PASSWORD:  # The rest is encrypted, and loading it will say so.
            break
        elif kind == _XLS_END_OF_SHEET:
            yield extent
            extent = Extent()
        at += 4 + length
    yield extent
