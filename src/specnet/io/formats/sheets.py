"""A workbook's sheets: loading one safely, and choosing the one with the table."""

import zipfile
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

import python_calamine

from specnet.diagnostics import errors
from specnet.diagnostics.wording import quoted, suggestion
from specnet.io.formats.compound import SIGNATURE
from specnet.io.formats.extent import Extent, ods_extents, xls_extents, xlsb_extent, xlsx_extent
from specnet.io.formats.header import SAMPLE_ROWS
from specnet.io.formats.merged import MergedRange
from specnet.io.formats.packed import check_expansion


class Sheets:
    def __init__(self, path: Path, label: str) -> None:
        self._path, self._label = path, label
        self.load, self.scan = lru_cache(1)(self._load), cache(self._scan)
        members = self._members()
        self._is_xlsx = "xl/workbook.xml" in map(str.lower, members)
        self._is_ods = "content.xml" in members
        self._extents = self._scan_all(members)
        for extent in self._extents:
            extent.check(label)
        with path.open("rb") as file:
            self._book = python_calamine.CalamineWorkbook.from_filelike(file)
        self.visible = [
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.visible == python_calamine.SheetVisibleEnum.Visible
        ]

    def named(self, wanted: str | int) -> str:
        names = self._book.sheet_names
        if isinstance(wanted, str) and wanted in names:
            return wanted
        if isinstance(wanted, int) and wanted < len(names):
            return names[wanted]
        raise errors.UNREADABLE.error(
            f"{self._label} has no sheet {quoted(wanted)}",
            suggestion(wanted, names),
            ("data", "sheet"),
        )

    def with_table(self, suits: Callable[[str], bool]) -> str:
        """The first sheet that is not a description, unless only another one suits."""
        if len(self.visible) == 1:
            return self.visible[0]
        tables = (name for name in self.visible if not self._is_description(name))
        likeliest = next(tables, None) or self.named(0)
        return next(filter(suits, [likeliest, *self.visible]), likeliest)

    def merges(self, name: str) -> list[MergedRange]:
        if self._is_ods:
            return self.scan(name).merges
        ranges = self.load(name).merged_cell_ranges
        return [MergedRange(*first, bottom + 1, right + 1) for first, (bottom, right) in ranges]

    def _is_description(self, name: str) -> bool:
        """Whether it has one column, or is mostly words and under half another sheet's size."""
        sheet = self.load(name)
        if sheet.width < 2:
            return True
        cells = [
            cell for row in sheet.to_python(nrows=SAMPLE_ROWS)[1:] for cell in row if cell != ""
        ]
        if sum(isinstance(cell, str) for cell in cells) * 2 < len(cells):
            return False
        size = self.scan(name).filled
        return any(self.scan(other).filled > 2 * size for other in self.visible)

    def _members(self) -> list[str]:
        """The files inside it. An xls workbook is no archive, and has none."""
        with self._path.open("rb") as file:
            if file.read(len(SIGNATURE)) == SIGNATURE:
                return []
        with zipfile.ZipFile(self._path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_expansion(self._path, self._label, unpacked)
            return archive.namelist()

    def _scan_all(self, members: list[str]) -> list[Extent]:
        """Opening an xls or ods file loads every sheet. An xlsx sheet is scanned when needed."""
        if not members:
            return list(xls_extents(self._path))
        with zipfile.ZipFile(self._path) as archive:
            if self._is_ods:
                return ods_extents(archive)
            binary = (name for name in members if Path(name.lower()).match("worksheets/sheet*.bin"))
            return [xlsb_extent(archive.read(name)) for name in binary]

    def _scan(self, name: str) -> Extent:
        if self._is_xlsx:
            with zipfile.ZipFile(self._path) as archive:
                return xlsx_extent(archive, name)
        if self._is_ods:
            return dict(zip(self._book.sheet_names, self._extents, strict=False))[name]
        sheet = self.load(name)
        return Extent(sheet.height, sheet.width, sheet.height * sheet.width)

    def _load(self, name: str) -> python_calamine.CalamineSheet:
        if self._is_xlsx:
            self.scan(name).check(self._label)
        return self._book.get_sheet_by_name(name, load_merged_cells=not self._is_ods)
