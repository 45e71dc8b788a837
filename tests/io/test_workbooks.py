import re
import zipfile
from pathlib import Path

import pytest
import python_calamine
import xlsxwriter
import xlwt
from helpers import read

import specnet

TABLE = {(0, 0): "a", (0, 1): "b", (1, 0): 1, (1, 1): 2, (2, 0): 3, (2, 1): 4}


def write_xlsx(*sheets, edit=(b"", b"")):
    with xlsxwriter.Workbook("plain.xlsx") as book:
        for cells in sheets:
            sheet = book.add_worksheet()
            for place, cell in cells.items():
                sheet.write(*place, cell, book.add_format({"bold": True}))
    with zipfile.ZipFile("plain.xlsx") as plain, zipfile.ZipFile("t.xlsx", "w") as edited:
        for name in plain.namelist():
            edited.writestr(name, re.sub(*edit, plain.read(name)))
    return "t.xlsx"


def write_xls(cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("table")
    for place, cell in cells.items():
        sheet.write(*place, cell)
    book.save("t.xls")
    return "t.xls"


def write_ods(last_cell):
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    rows = (
        f"<table:table-row>{cell * 2}</table:table-row>"
        * 3
        + '<table:table-row table:number-rows-repeated="59997"><table:table-cell/>'
        '</table:table-row><table:table-row><table:table-cell table:number-columns-repeated="200"/>'
        f"{cell if last_cell else ''}</table:table-row>"
    )
    with zipfile.ZipFile("t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="t">{rows}</table:table>')
    return "t.ods"


STRAY = TABLE | {(60_000, 200): 1}
DIMENSION = rb"<dimension [^>]*>"
WITH_STRAY_CELL = {
    "xlsx": lambda: write_xlsx(STRAY),
    "xlsx without a dimension": lambda: write_xlsx(STRAY, edit=(DIMENSION, b"")),
    "xlsx with a false one": lambda: write_xlsx(STRAY, edit=(DIMENSION, b'<dimension ref="A1"/>')),
    "xls": lambda: write_xls(STRAY),
    "ods": lambda: write_ods(last_cell=True),
}


@pytest.mark.parametrize("kind", WITH_STRAY_CELL)
def test_a_far_stray_cell_is_refused_before_the_sheet_is_loaded(kind, monkeypatch):
    path = WITH_STRAY_CELL[kind]()
    if not path.endswith(".xlsx"):  # These formats are loaded as they are opened.
        monkeypatch.delattr(python_calamine, "CalamineWorkbook")
    with pytest.raises(
        specnet.SpecnetError, match="60,001 rows and 201 columns, but only 7 "
    ) as raised:
        read(path)
    assert [found.code for found in raised.value.diagnostics] == ["S018"]


def test_far_cells_that_are_empty_or_on_another_sheet_do_no_harm():
    assert read(write_xlsx(TABLE | {(1_000_000, 16_000): None})).row_count == 2
    assert read(write_xlsx(TABLE, STRAY)).row_count == 2
    assert read(write_ods(last_cell=False)).row_count == 3


@pytest.mark.parametrize("kept", [6, 100, 600, 3000])
def test_an_xls_file_that_is_cut_off_gets_a_message(kept):
    path = Path(write_xls(TABLE))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(specnet.SpecnetError, match=r"cannot read t\.xls"):
        read(path)
