"""One row out for each row in, with columns matched by name."""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import dense, read, stack

import specnet
from specnet.columns.typing import type_table
from specnet.io.formats import csv_rows
from specnet.io.reader import open_files
from specnet.spec.data import Data

HEADER = "Ref,Length,Width,Colour,Cost"
NAMES = ["id", "a", "b", "c", "y"]
ROWS = [
    {"a": None, "b": None, "c": "red"},
    {"a": None, "b": None, "c": None},
    {"a": 6, "b": 2, "c": "blue"},
    {"a": 3, "b": 5, "c": "red"},
]
pytestmark = pytest.mark.filterwarnings("ignore::specnet.SpecnetWarning")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("named")
    rows = [f"r{n},{n % 9},{n % 7},{['red', 'blue'][n % 2]},{n % 9 - n % 7}" for n in range(60)]
    (folder / "t.csv").write_text("\n".join([HEADER, *rows]))
    columns = {name: {"missing_values": ["unknown"]} for name in "ab"}
    spec = {
        "data": {"path": str(folder / "t.csv"), "names": NAMES},
        "columns": columns | {"id": {"role": "id"}, "y": {"role": "target"}},
        "model": stack(dense(1)),
        "train": {"epochs": 1},
    }
    return specnet.train(spec, output=folder / "run")


def with_plan(run, **changes):
    copy = specnet.load(run.path)
    plan = copy.manifest.plan.model_copy(update=changes)
    copy.manifest = copy.manifest.model_copy(update={"plan": plan})
    return copy


def predictions(run, text, **options):
    Path("new.csv").write_text(text)
    return list(run.predict("new.csv", **options).y_pred)


def answers(run, rows):
    return pytest.approx([row["y_pred"] for row in run.predict(rows)], abs=1e-5)


@pytest.mark.parametrize("header", ["id,a,b,c,y\n", f"Costs\n\n{HEADER}\n", ""])
@pytest.mark.parametrize("first", [0, 1])
def test_rows_of_gap_markers_or_empty_fields_get_their_rows(trained, header, first):
    lines = ["p,unknown,unknown,red,", ",,,,", "q,6,2,blue,\n", "r,3,5,red,", ",,,,\n\n"]
    text = header + "\n".join(lines[first:])
    assert predictions(trained, text) == answers(trained, [*ROWS[first:], ROWS[1]])
    assert len(trained.encode("new.csv")) == 5 - first


def test_a_workbook_keeps_such_rows_too(trained):
    frame = pd.DataFrame(ROWS).astype(object)
    frame.iloc[0, :2] = "unknown"
    frame.to_excel("new.xlsx", index=False, startrow=2)
    assert list(trained.predict("new.xlsx").y_pred) == answers(trained, ROWS)


def test_a_first_row_of_mistyped_numbers_is_refused_not_dropped(trained):
    with pytest.raises(specnet.DataError, match='"six" on line 2'):
        predictions(trained, "a,b,c\nsix,two,red\n6,2,blue\n3,5,blue\n")


def test_training_keeps_a_first_row_whose_words_recur():
    Path("t.csv").write_text("a,b,c\nunknown,unknown,red\n" + "1,2,red\n" * 9)
    assert read("t.csv").row_count == 10
    Path("t.csv").write_text("unknown,2\n1,2\n" + "unknown,2\n" + "1,2\n" * 7)
    assert read("t.csv", names=["a", "b"]).row_count == 10


def test_data_above_a_header_is_not_taken_for_titles(trained):
    with pytest.raises(specnet.DataError, match='"Length" on line 2'):
        predictions(trained, f"q,6,2,blue,1\n{HEADER}\n" + "r,3,5,red,1\n" * 3)


@pytest.mark.parametrize(
    "text",
    ["id,a,b,c\n,cm,cm,\nq,6,2,blue\nr,3,5,red\n", "id,a,b,c\nq,6,2,blue\nr,3,5,red\nSum,9,7,\n"],
)
def test_units_and_totals_are_left_out_with_a_notice_or_refused_under_strict(trained, text):
    with pytest.warns(specnet.SpecnetWarning, match="left out"):
        assert predictions(trained, text) == answers(trained, ROWS[2:])
    with pytest.raises(specnet.DataError, match=r"row of (words|totals)"):
        predictions(trained, text, strict=True)


@pytest.mark.parametrize(
    ("last", "kept"),
    [("SUM,4,1", 1), ("SUM,60000,20000", 0), ("All,60000,20000\n" + ",,\n" * 9000 + "Note,,", 0)],
    ids=["an id", "totals", "totals far above a note"],
)
def test_a_long_files_last_row_is_left_out_only_if_it_adds_up(monkeypatch, last, kept):
    monkeypatch.setattr(csv_rows, "_BLOCK_BYTES", 1)
    Path("t.csv").write_text("id,a,b\n" + "".join(f"r{n},3,1\n" for n in range(20_000)) + last)
    assert read("t.csv").row_count == 20_000 + kept


def test_a_short_files_last_row_called_sum_stays_if_it_matches_by_chance():
    Path("t.csv").write_text("id,a,b\nADD,0,5\nSUM,0,5\n")
    assert read("t.csv").row_count == 2


@pytest.mark.parametrize(
    "text",
    [
        "Cost,Colour,Width,Length,Ref\n,blue,2,6,q\n",
        "width,length,colour\n2,6,blue\n",
        "c,b,a\nblue,2,6\n",
        "q,6,2,blue,\n",
    ],
)
def test_columns_are_matched_by_the_training_files_header(trained, text):
    with warnings.catch_warnings(action="error"):
        assert predictions(trained, text, strict=True) == answers(trained, ROWS[2:3])


def test_typed_tables_are_matched_by_that_header_too(trained):
    frame = pd.DataFrame({"Width": [2], "Colour": "blue", "Length": 6})
    frame.to_parquet("new.parquet")
    for table in (frame, "new.parquet"):
        assert list(trained.predict(table).y_pred) == answers(trained, ROWS[2:3])


def test_another_header_is_refused(trained):
    with pytest.raises(specnet.DataError, match=r'"Height".*training file had.*"Width"'):
        predictions(trained, "Ref,Length,Height,Colour,Cost\nq,6,2,blue,\n")


@pytest.mark.parametrize("text", [f"{HEADER}\nq,6,2,blue,\n", "q,6,2,blue\n"])
def test_a_guess_by_position_is_announced_or_refused_under_strict(trained, text):
    older = with_plan(trained, replaced_header=())
    with pytest.warns(specnet.SpecnetWarning, match="by position"):
        assert predictions(older, text) == answers(trained, ROWS[2:3])
    with pytest.raises(specnet.DataError, match="by position"):
        predictions(older, text, strict=True)


def test_the_training_files_skip_rows_skips_no_data(trained):
    skipping = with_plan(
        trained, reading=trained.manifest.plan.reading.model_copy(update={"skip_rows": 1})
    )
    assert predictions(skipping, "q,6,2,blue,\nr,3,5,red,\n") == answers(trained, ROWS[2:])


@pytest.mark.parametrize("skip_rows", [None, 1])
def test_joined_files_follow_their_replaced_headers(skip_rows):
    Path("1.csv").write_text("Length,Width\n1,10\n2,20\n")
    Path("2.csv").write_text("Width,Length\n30,3\n40,4\n")
    with open_files(Data(path="*.csv", names=["a", "b"], skip_rows=skip_rows)) as cells:
        table = type_table(cells)
    assert table.replaced_header == ("Length", "Width")
    assert list(table["a"].values) == [1, 2, 3, 4]


def cut_short(path):
    os.truncate(path, path.stat().st_size // 2)


def replace_with_copy(path):
    Path("copy").write_bytes(path.read_bytes())
    Path("copy").replace(path)


@pytest.mark.parametrize("change", [cut_short, replace_with_copy, Path.unlink])
@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet", "t.feather", "t.xlsx"])
def test_a_file_that_changes_while_it_is_read_is_an_error(name, change):
    frame = pd.DataFrame({"a": np.arange(300), "b": 1.5})
    kind = {"parquet": "parquet", "feather": "feather", "xlsx": "excel"}.get(name[2:], "csv")
    getattr(frame, f"to_{kind}")(name)
    with open_files(Data(path=name)) as cells:
        change(Path(name))
        with pytest.raises(specnet.DataError, match=f"{name} changed while it was being read"):
            type_table(cells)


def test_predictions_for_a_file_cut_short_leave_no_output(trained, monkeypatch):
    monkeypatch.setattr(csv_rows, "_BLOCK_BYTES", 1)
    Path("new.csv").write_text("a,b,c\n" + "6,2,red\n" * 50_000)

    def interrupted():
        for batch in trained.stream("new.csv"):
            yield batch
            os.truncate("new.csv", 6 + 8 * 25_000)

    with pytest.raises(specnet.DataError, match="changed while"):
        trained.write(interrupted(), "out.csv")
    assert os.listdir() == ["new.csv"]
