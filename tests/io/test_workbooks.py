import datetime
import re
import struct
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
import python_calamine
import xlsxwriter
import xlwt
from helpers import read
from odf import opendocument, table, text

import specnet
from specnet.io.reader import open_table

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


def test_a_far_stray_cell_of_an_xlsb_sheet_is_refused():
    row, number = struct.Struct("<BBI"), struct.Struct("<BBIId")
    records = b"\x91\x01\x00" + row.pack(0, 4, 60_000) + number.pack(5, 16, 200, 0, 1.5)
    with zipfile.ZipFile("t.xlsb", "w") as book:
        book.writestr("xl/worksheets/sheet1.bin", records)
    with pytest.raises(specnet.SpecnetError, match="60,001 rows and 201 columns, but only 1 "):
        read("t.xlsb")


def rows_of(path):
    with open_table(path) as cells:
        columns = [[array.to_pylist() for array in batch.arrays] for batch in cells.batches]
        return [cells.names, *(list(row) for some in columns for row in zip(*some, strict=True))]


def write_merged(kind, rows, merges):
    """`merges` gives the last row and column of each, by its first."""
    path = f"t.{kind}"
    if kind == "ods":
        book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="t")
        book.spreadsheet.addElement(sheet)
        for y, row in enumerate(rows):
            sheet.addElement(line := table.TableRow())
            for x, value in enumerate(row):
                if value is None:
                    line.addElement(table.CoveredTableCell())
                    continue
                bottom, right = merges.get((y, x), (y, x))
                spans = {"numberrowsspanned": bottom - y + 1, "numbercolumnsspanned": right - x + 1}
                line.addElement(cell := table.TableCell(valuetype="string", **spans))
                cell.addElement(text.P(text=str(value)))
    elif kind == "xls":
        book = xlwt.Workbook()
        sheet = book.add_sheet("t")
        for y, row in enumerate(rows):
            for x, value in enumerate(row):
                if value is not None:
                    bottom, right = merges.get((y, x), (y, x))
                    sheet.write_merge(y, bottom, x, right, value)
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for (y, x), (bottom, right) in merges.items():
            book.active.merge_cells(None, y + 1, x + 1, bottom + 1, right + 1)
    book.save(path)
    return path


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_merged_cells_hold_their_value_but_titles_totals_and_notes_are_no_data(kind):
    _ = None
    rows = [
        [_, "Field trial", _, _, _],
        [_, "site", "plot", "size", _],
        [_, _, _, "long", "wide"],
        [_, "north", "a", 1, 2],
        [_, _, "b", 3, _],
        [_, "south", "c", 5, 6],
        [_, _, "d", _, 8],
        [_, "east", "e", 2, _],
        [_, "west", "f", 1, 4],
        [_, "Total", _, 12, 20],
        [_, "Measured in May", _, _, _],
    ]
    merges = {(0, 1): (0, 4), (1, 1): (2, 1), (1, 2): (2, 2), (1, 3): (1, 4), (3, 1): (4, 1)}
    merges |= {(4, 3): (4, 4), (5, 1): (6, 1), (5, 3): (6, 3), (9, 1): (9, 2), (10, 1): (10, 3)}
    assert rows_of(write_merged(kind, rows, merges)) == [
        ["site", "plot", "size long", "size wide"],
        ["north", "a", "1", "2"],
        ["north", "b", "3", "3"],
        ["south", "c", "5", "6"],
        ["south", "d", "5", "8"],
        ["east", "e", "2", None],
        ["west", "f", "1", "4"],
    ]


def test_formulas_without_saved_values_are_refused():
    uncalculated = TABLE | {(1, 1): "=A2*2", (2, 1): "=A3*2"}
    for path in (write_merged("xlsx", [["a", "b"], [1, "=A2*2"]], {}), None):
        with pytest.raises(specnet.SpecnetError, match="formulas whose values were never saved"):
            read(path or write_xlsx(uncalculated))


@pytest.mark.parametrize(
    ("edit", "value"),
    [
        ((b"</f><v>0", b"</f><v>7"), "7"),
        ((b' fullCalcOnLoad="1"', b""), "0"),
        ((b"><f>A2</f><v>0", b' t="str"><f>A2</f><v>'), None),
    ],
)
def test_a_saved_result_is_read_even_if_zero_or_blank(edit, value):
    assert rows_of(write_xlsx(TABLE | {(1, 1): "=A2"}, edit=edit))[1] == ["1", value]


def test_durations_are_seconds_and_times_stay_times():
    rows = [[datetime.timedelta(hours=n, seconds=5), datetime.time(9, n)] for n in (1, 30)]
    assert rows_of(write_merged("xlsx", [["took", "at"], *rows], {}))[1:] == [
        ["3605", "09:01:00"],
        ["108005", "09:30:00"],
    ]


@pytest.mark.parametrize("path", ["t.xlsx", "t.ods"])
@pytest.mark.parametrize(
    ("first", "names"),
    [
        ({"no": [1, 2], "column": ["a", "b"], "meaning": ["age", "height"]}, ["a", "b"]),
        ({"x": [1, 2], "z": [3, 4]}, ["x", "z"]),
    ],
)
def test_a_description_sheet_is_passed_over_but_a_small_table_is_not(path, first, names):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(first).to_excel(book, sheet_name="first", index=False)
        pd.DataFrame({"a": range(30), "b": 1.5}).to_excel(book, sheet_name="data", index=False)
    assert read(path).names == names
