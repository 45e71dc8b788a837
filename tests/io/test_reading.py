import csv
import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
import xlwt
from helpers import houses, price_spec, read
from hypothesis import given, settings
from hypothesis import strategies as st

import specnet
from specnet.columns.profile import fingerprint
from specnet.spec import limits

FRAME = houses(30).assign(
    town=lambda f: f.town.replace("Ayr", "Málaga"), area=lambda f: f.area.mask(f.index == 3)
)
CLEAN = FRAME.to_csv(index=False)


def table_of(content, name="table.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read(name, **options)


def hashes(table):
    return [fingerprint(column) for column in table.columns]


def refusal(content, name="table.csv", **options):
    with pytest.raises(specnet.SpecnetError) as raised:
        table_of(content, name, **options)
    return str(raised.value)


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.csv", content)
    return buffer.getvalue()


def to_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("table")
    for line, row in enumerate(
        [list(FRAME), *FRAME.astype(object).where(FRAME.notna(), None).values]
    ):
        for at, cell in enumerate(row):
            sheet.write(line, at, cell)
    book.save(path)


DATED = FRAME.assign(listed=pd.to_datetime(FRAME.listed))
WRITERS = {
    "t.tsv": lambda path: FRAME.to_csv(path, index=False, sep="\t"),
    "t.csv.gz": lambda path: FRAME.to_csv(path, index=False),
    "t.zip": lambda path: Path(path).write_bytes(zipped(table=CLEAN)),
    "t.data": lambda path: FRAME.to_string(path, index=False, na_rep="?"),
    "t.xlsx": lambda path: DATED.to_excel(path, index=False),
    "titled.xlsx": lambda path: DATED.to_excel(path, index=False, startrow=3, startcol=2),
    "t.xls": to_xls,
    "t.ods": lambda path: DATED.to_excel(path, index=False),
    "t.parquet": DATED.set_axis(FRAME.index * 7 % 11).to_parquet,
    "t.feather": DATED.to_feather,
    "t.sav": lambda path: pyreadstat.write_sav(DATED, path),
    "t.zsav": lambda path: pyreadstat.write_sav(DATED, path, compress=True),
    "t.dta": lambda path: DATED.to_stata(path, write_index=False, version=118),
    "t.xpt": lambda path: pyreadstat.write_xport(DATED, path),
    "t.txt": lambda path: FRAME.to_csv(path, index=False, sep=" ", na_rep="NA"),
    "t.json": lambda path: FRAME.to_json(path, orient="records"),
    "t.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(name):
    WRITERS[name](name)
    assert hashes(read(name)) == hashes(table_of(CLEAN)) == hashes(read(DATED))


RESAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "pipes": FRAME.to_csv(index=False, sep="|"),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "spaces before quotes": FRAME.to_csv(index=False, quoting=2).replace(",", ", "),
    "padded cells": CLEAN.replace(",", " , "),
    "title rows": "Houses for sale\n\nSaved on,2024-01-31\n\n" + CLEAN,
    "padded title rows": "Houses for sale,,,,,,\n,,,,,,\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "units row": CLEAN.replace("sold\n", "sold\n,m2,count,,,GBP,\n"),
    "empty rows": CLEAN.replace("\n0007", "\n\n,,,,,,\n  \n0007") + ",,,,,,\n\n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "trailing separator on rows only": CLEAN.replace("\n", ",\n").replace("sold,", "sold"),
    "decomposed accents": CLEAN.replace("á", "a\u0301"),
    "total row": CLEAN + f"Total,,{FRAME.rooms.sum()},,,{FRAME.price.sum():.0f},\n",
    "full-width characters": CLEAN.replace("Bath", "Ｂａｔｈ", 1).replace(",3,", ",３,", 1),
    "gap marker": FRAME.to_csv(index=False, na_rep="#N/A"),
    "day first": DATED.to_csv(index=False, date_format="%d/%m/%Y"),
    "month first with time": DATED.to_csv(index=False, date_format="%m/%d/%y 12:00 AM"),
    "month names": DATED.to_csv(index=False, date_format="%d-%b-%Y"),
    "compact dates": DATED.to_csv(index=False, date_format="%Y%m%d"),
    "currency": FRAME.assign(price=FRAME.price.map(" ${:,.2f} ".format)).to_csv(index=False),
}


@pytest.mark.parametrize("name", RESAVED)
def test_a_resaved_file_gives_the_same_table(name):
    assert hashes(table_of(RESAVED[name])) == hashes(table_of(CLEAN))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp949", ["가격", "제조사", "기아", "현대"]),
        ("cp932", ["価格", "地域", "とうきょう", "大阪"]),
        ("gbk", ["价格", "城市", "上海", "北京"]),
        ("big5", ["價格", "城市", "台北", "高雄"]),
        ("cp1251", ["цена", "город", "Казань", "Москва"]),
        ("cp1250", ["wartość", "miasto", "Gdańsk", "Łódź"]),
        ("cp1252", ["año", "ciudad", "A Coruña", "Málaga"]),
        ("cp1252", ["Größe", "Ort", "Köln", "München"]),
    ],
)
def test_a_code_page_is_told_by_its_words_and_shown_in_a_notice(encoding, words):
    rows = "".join(f"{n * 17.25},{words[2 + n % 2]}\n" for n in range(300))
    table = table_of(f"{words[0]},{words[1]}\n{rows}".encode(encoding))
    assert [*table.names, *table.columns[1].levels] == words
    assert f'"{words[0]}"' in table.notices[0]


@pytest.mark.parametrize(
    "word",
    [
        "Müller",
        "café",
        "£5 off",
        "São Paulo",
        "10°",
        "Muñoz",
        "Tromsø",
        "it’s",
        "crème",
        "€ zone",
        "m²",
    ],
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_lone_western_word_is_read(word, encoding):
    assert word in table_of(f"a,b\n1,x\n2,{word}\n".encode(encoding))["b"].levels


def test_a_web_page_named_as_a_workbook_is_called_one():
    assert "holds HTML" in refusal(FRAME.to_html(), "t.xls")


def test_an_encoding_that_shows_only_late_in_the_file_is_found():
    assert table_of(("a,b\n" + "1,x\n" * 100_000 + "2,café\n").encode("cp1252"))["b"].levels == (
        "café",
        "x",
    )


def test_skipped_titles_are_announced():
    table = table_of(RESAVED["title rows"])
    assert table.detected["skip_rows"] == 4
    assert "2 title rows" in table.notices[0]


def test_a_row_called_total_stays_unless_it_adds_up():
    assert table_of("team,wins\nAjax,3\nLyon,4\nTotal,2\n").row_count == 3


def test_a_lone_columns_blanks_are_gaps():
    np.testing.assert_array_equal(
        table_of('a\n1\n\n2\n""\n3\n\n')["a"].values, [1, np.nan, 2, np.nan, 3]
    )


def test_durations_are_seconds():
    assert list(read(pd.DataFrame({"a": pd.to_timedelta([1, 2], "h")}))["a"].values) == [3600, 7200]


def test_a_file_without_a_header_loses_no_row():
    table = table_of(
        '18.0   8  ?\t"chevy malibu"\n15.0   6  130.0\t"ford"\n16 4 99 "fiat"\n', "cars.data"
    )
    assert (table.row_count, table.names[0], table["column_4"].levels[0]) == (
        3,
        "column_1",
        "chevy malibu",
    )


@pytest.mark.parametrize(
    "header", ["land,2019,2020", "land,size,2020", "land,2020-01-31,2020-02-29"]
)
def test_years_and_dates_can_be_names(header):
    assert table_of(f"{header}\nA,1,2\nB,3,4\n").names == header.split(",")


def test_names_are_kept_apart_and_blank_ones_numbered():
    assert table_of(",a.b, a_b ,a b\n1,2,3,4\n5,6,7,8\n").names == ["column_1", "a.b", "a_b", "a b"]


def test_quotes_may_hold_separators_line_breaks_and_quotes():
    assert table_of('a,b\n1,"x, ""y""\nz"\n2,w\n')["b"].levels == ("w", 'x, "y"\nz')


@pytest.mark.parametrize(("row", "fields"), [("7,8,9", "3 fields"), ("7", "1 field")])
@pytest.mark.parametrize("before", [0, 3, 300])
def test_a_ragged_row_is_refused_with_its_line_and_both_counts(row, fields, before):
    said = refusal("a,b\n" + "1,2\n" * before + f"{row}\n" + "3,4\n" * 9)
    assert f"line {before + 2} of table.csv has {fields}, but the header has 2" in said


def test_an_unclosed_quote_cannot_swallow_rows():
    assert "quote on line 3" in refusal('a,b\n1,x\n2,"y\n3,z\n4,w\n')


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", b""),
        ("t.csv", bytes(range(256))),
        ("t.xlsx", b"PK\x03\x04junk"),
        ("t.parquet", b"PAR1"),
        ("t.json", b'{"a": [1]}'),
        ("t.json", b"[{"),
        ("t.sav", b"$FL2@(#) junk"),
        ("t.dta", b"junk"),
        ("t.sas7bdat", b"junk"),
        ("t.arff", b"@relation r\n@attribute a real\n@data\n1,2"),
        ("t.gz", gzip.compress(CLEAN.encode())[:-20]),
        ("t.zip", zipped(a="x", b="y")),
    ],
    # Archives hold the time, and xdist's workers must all find the same names.
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_gets_a_message(name, content):
    assert name in refusal(content, name)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(table=content)])
def test_a_file_that_expands_hugely_is_refused(pack, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 1_000_000)
    assert "expands to more than" in refusal(pack(b"a,b\n" + b"1,1\n" * 2_000_000))


def test_a_sheet_with_a_cell_in_its_far_corner_is_refused():
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(1_000_000, 16_000, 1)
    assert "spans 1,000,001 rows" in refusal(Path("t.xlsx").read_bytes(), "t.xlsx")


def test_too_many_columns_and_too_long_a_line_are_refused():
    assert "limit is 20,000" in refusal(
        ",".join(f"c{n}" for n in range(20_001)) + "\n", separator=","
    )
    assert "longer than 4 MB" in refusal("x" * 5_000_000)


def test_a_table_too_large_for_memory_is_refused_with_the_sizes(monkeypatch):
    monkeypatch.setattr("specnet.io.memory.available_bytes", lambda: 10_000_000)
    assert "of memory, and 10 MB is free" in refusal("a,b\n" + "1,2\n" * 3_000_000)


def test_files_are_joined_by_column_name_with_their_constants():
    FRAME[:10].to_csv("a1.csv", index=False)
    FRAME[10:20].iloc[:, ::-1].to_csv("a2.csv", index=False, sep=";", decimal=",")
    FRAME[20:].to_parquet("b.parquet")
    Path("s.toml").write_text(
        '[data]\nfiles = [{ path = "a*.csv", add = { lot = "A" } }, { path = "b.parquet", '
        'add = { lot = "B" } }]'
    )
    found = {column.name: column for column in specnet.inspect("s.toml").columns}
    assert found["lot"].levels == {"A": 20, "B": 10}
    assert found["price"].mean == pytest.approx(FRAME.price.mean())


def test_files_with_different_columns_are_refused():
    FRAME.to_csv("a1.csv", index=False)
    FRAME.drop(columns="rooms").to_csv("a2.csv", index=False)
    [found] = specnet.validate(price_spec(data={"path": "a*.csv"}))
    assert 'do not both have "rooms"' in found.message


def test_a_large_file_is_read_whole_and_its_late_faults_have_their_lines():
    values = np.arange(900_000) / 4
    rows = "".join(f"{value},{'' if value < 2e5 else 'late'}\n" for value in values)
    table = table_of(f"x,sparse\n{rows}12kg,late\n")
    np.testing.assert_array_equal(table["x"].values[:-1], values)
    assert table["sparse"].levels == ("late",)
    assert '"12kg" on line 900002' in table["x"].problem.message


@settings(max_examples=300)
@given(data=st.data())
def test_mutated_csv_never_gives_a_traceback(data):
    content = CLEAN.encode()
    pieces = st.sampled_from(
        [
            b"",
            b",",
            b";",
            b'"',
            b"\n",
            b"\r",
            b"\0",
            b"\xff",
            b"-",
            b"e9",
            b"inf",
            b"1e400",
            b" ",
            b"/",
        ]
    )
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(content)))
        content = (
            content[:start]
            + data.draw(pieces)
            + content[start + data.draw(st.sampled_from([0, 1, 5, 60, 9999])) :]
        )
    Path("t.csv").write_bytes(content)
    assert all(found.help for found in specnet.validate(price_spec(data={"path": "t.csv"})))


@pytest.mark.parametrize(
    "closing", [",{}", "All,{}", "Gesamtergebnis,{}", "Total,{}\n\nSource: our ledger,"]
)
def test_a_row_of_sums_is_left_out_whatever_its_label(closing):
    rows = "".join(f"shop {n},{n * 1.5}\n" for n in range(20))
    table = table_of(f"shop,sales\n{rows}{closing.format(285)}\n")
    assert (table.row_count, "totals" in table.notices[-1]) == (20, True)
    assert table_of(f"shop,sales\n{rows}{closing.format(280)}\n").row_count > 20


def test_a_last_row_that_is_a_sum_by_chance_stays():
    assert table_of("name,x\n" + "".join(f"n{n},{2**n}\n" for n in range(14))).row_count == 14
    assert table_of("name,x,z\n" + "a,1,0.5\n" * 19 + "b,19,0.7\n").row_count == 20


def test_typed_numbers_keep_their_value_where_text_has_decimal_commas():
    pd.DataFrame({"x": [1.125, "2,5", 3.625], "y": 1}).to_excel("t.xlsx", index=False)
    assert list(read("t.xlsx", decimal=",")["x"].values) == [1.125, 2.5, 3.625]
    assert list(read([{"x": 1.125}, {"x": 2}], decimal=",")["x"].values) == [1.125, 2]
    for name in "ab":
        houses(30).to_csv(f"{name}.csv", index=False, sep=";", decimal=",")
    files = [{"path": f"{name}.csv", "add": {"dose": 1.125}} for name in "ab"]
    plan = specnet.plan(price_spec(data={"files": files}))
    assert (plan.features[-1].typical, plan.reading.decimal) == (1.125, ",")


def test_long_fields_are_read_without_touching_the_callers_csv_limit():
    usual = csv.field_size_limit(1000)
    try:
        assert table_of(f"a,b\n1,{'x' * 200_000}\n2,y\n")["b"].levels == ("x" * 200_000, "y")
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(usual)
