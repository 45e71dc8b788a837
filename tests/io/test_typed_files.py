"""Parquet, Feather, and the files of statistics packages."""

import subprocess
import sys
from datetime import datetime, time
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from helpers import read

import specnet
from specnet.io.formats.expected import Expected
from specnet.io.reader import open_table
from specnet.spec.data import Reading


def columns_of(path, expected=None):
    with open_table(path, expected=expected) as cells:
        batches = list(cells.batches)
    return {
        name: [cell for batch in batches for cell in batch.arrays[at].to_pylist()]
        for at, name in enumerate(cells.names)
    }


@pytest.mark.parametrize("path", ["run=1/sales", "run=1/sales/**/*.parquet"])
def test_a_partitioned_folder_keeps_its_keys_as_typed(path):
    rows = pa.table({"x": [1, 2, 3], "shop": ["007", "a/b c", None], "year": [2023, 2024, 2024]})
    pq.write_to_dataset(rows, "run=1/sales", ["year", "shop"])
    Path("run=1/sales/_SUCCESS").touch()
    table = read(path)
    assert (table.names, table["shop"].levels) == (["x", "year", "shop"], ("007", "a/b c"))
    assert dict(zip(table["x"].values, table["year"].values, strict=True)) == {
        1: 2023,
        2: 2024,
        3: 2024,
    }


def test_a_folder_without_parts_or_with_deleted_rows_is_refused():
    Path("lake/_delta_log").mkdir(parents=True)
    pq.write_table(pa.table({"x": [1]}), "lake/part.parquet")
    for path in ("lake", "lake/_delta_log"):
        with pytest.raises(specnet.SpecnetError, match="is a folder, but not a plain one"):
            read(path)


@pytest.mark.parametrize("kind", ["parquet", "feather"])
def test_periods_a_named_range_and_binary_text_are_read_as_pandas_meant(kind):
    frame = pd.DataFrame(
        {"q": pd.PeriodIndex(["2000Q2", None], freq="Q"), "side": [b"north", "é".encode()]},
        pd.RangeIndex(10, 14, 2, name="id"),
    )
    getattr(frame, f"to_{kind}")("t")
    assert columns_of("t") == {
        "q": [datetime(2000, 4, 1), None],
        "side": ["north", "é"],
        "id": [10, 12],
    }


def test_the_command_loads_pandas_only_for_a_file_that_needs_it():
    pyreadstat.write_sav(pd.DataFrame({"x": [1.5]}), "t.sav")
    pd.DataFrame({"month": pd.PeriodIndex(["2000-02"], freq="M")}).to_parquet("t.parquet")
    script = """
import sys
from specnet.cli import process
process.own()
process.forgo_pandas()
from specnet.io.reader import open_table
for path in ("t.sav", "t.parquet"):
    with open_table(path) as cells:
        print(next(cells.batches).arrays[0][0], "pandas" in sys.modules)
"""
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert said.splitlines() == ["1.5 False", "2000-02-01 00:00:00 True"]


def test_a_far_int96_date_does_not_wrap_around():
    until = [datetime(9999, 12, 31), datetime(2020, 1, 2)]
    pq.write_table(pa.table({"until": until}), "t.parquet", use_deprecated_int96_timestamps=True)
    assert columns_of("t.parquet") == {"until": until}


def test_spss_labels_replace_codes_and_declared_gaps_are_gaps():
    labels = {"sex": {1: "male", 2: "female", 9: "refused"}, "mood": {1: "low", 5: "high"}}
    frame = pd.DataFrame({"sex": [1, 2, 9], "mood": [1, 3, 5], "age": [30, 999, 41]})
    missing = {"sex": [9], "age": [999]}
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels=labels, missing_ranges=missing)
    assert columns_of("t.sav") == {
        "sex": ["male", "female", None],
        "mood": [1, 3, 5],
        "age": [30, None, 41],
    }
    pyreadstat.write_sav(frame[:1], "new.sav", variable_value_labels=labels)
    run = Expected(list(frame), [], Reading(), (), {"male", "female"}.__contains__)
    assert columns_of("new.sav", run) == {"sex": ["male"], "mood": [1], "age": [30]}


@pytest.mark.parametrize(
    ("kind", "shown", "count", "value"),
    [
        ("sav", "MOYR8", 13_166_064_000, datetime(2000, 1, 1)),
        ("por", "ADATE10", 86_400, datetime(1582, 10, 15)),
        ("sav", "TIME8", 3_660, time(1, 1)),
        ("sav", "TIME8", 90_000, 90_000),
        ("xport", "MONYY7.", 14_610, datetime(2000, 1, 1)),
        ("xport", "DATETIME20.", 86_401.5, datetime(1960, 1, 2, 0, 0, 1, 500_000)),
        ("dta", "%tdnn/dd/CCYY", -1, datetime(1959, 12, 31)),
        ("dta", "%tw", 53, datetime(1961, 1, 8)),
        ("dta", "%tq", 161, datetime(2000, 4, 1)),
    ],
)
def test_a_display_format_says_what_a_number_counts(kind, shown, count, value):
    frame = pd.DataFrame({"X": [count, None], "Y": 1.0})
    getattr(pyreadstat, f"write_{kind}")(frame, "t", variable_format={"X": shown})
    assert columns_of("t")["X"] == [value, None]


def test_a_sas_transport_file_that_is_cut_short_is_refused():
    pyreadstat.write_xport(pd.DataFrame({"x": range(99)}), "t.xpt")
    Path("t.xpt").write_bytes(Path("t.xpt").read_bytes()[:-200])
    with pytest.raises(specnet.SpecnetError, match="cut short"):
        read("t.xpt")


def test_stata_categories_have_their_labels():
    pd.DataFrame({"c": pd.Categorical(["b", None, "a"])}).to_stata("t.dta", write_index=False)
    assert columns_of("t.dta") == {"c": ["b", None, "a"]}


def test_arff_has_levels_text_dates_and_sparse_rows():
    Path("t.arff").write_text(
        "% A comment\n@RELATION r\n@attribute 'the size' integer\n@attribute c {0,'São, P'}\n"
        '@attribute s string\n@attribute d DATE "dd/MM/yyyy"\n@data\n'
        "1.5,'São, P','a b',01/02/2024\n{2 x, 3 ?}\n",
        "utf-8",
    )
    assert columns_of("t.arff") == {
        "the size": [1.5, 0],
        "c": ["São, P", "0"],
        "s": ["a b", "x"],
        "d": [datetime(2024, 2, 1), None],
    }
