"""One cell means the same however it is typed, stored or sent."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import codes, compiled, houses, invoke, price_spec, saved, sold_spec

import specnet
from specnet.columns.level_codes import LevelCodes
from specnet.columns.registry import reader_for
from specnet.encoding.features import Encoder
from specnet.io.cells import Batch
from specnet.predict.familiarity import Familiarity, Tally
from specnet.predict.rows import read_batch, read_rows
from specnet.records.plan import UNSEEN, Feature, Input

ROW = {"area": 80, "rooms": 3, "town": "Bath", "listed": "2021-03-04"}
MARCH_4 = datetime.datetime(2021, 3, 4, tzinfo=datetime.UTC).timestamp()
DAY = 86_400


def feature(type, **fields):
    return Feature(name="x", type=type, encoding="", missing="median", had_gaps=True, **fields)


def as_dicts(column, cells, decimal=None):
    return read_rows([reader_for(column, decimal)], [{"x": cell} for cell in cells])[0][:, 0]


def as_table(column, cells, decimal=None):
    batch = Batch([pa.array(cells)], str, is_ambiguous=decimal == ",")
    return read_batch([reader_for(column, decimal)], [0], batch)[0][:, 0]


@pytest.mark.parametrize(
    ("no", "yes", "separator"),
    [("0", "1,000", ","), ("$0", "$1,000", ","), ("0,5", "1.000,5", ";"), ("0%", "0.001%", ",")],
)
@pytest.mark.filterwarnings("error:.*(never saw|spelt)")
def test_labels_written_as_amounts_evaluate_to_trainings_scores(no, yes, separator):
    frame = houses().assign(sold=lambda f: np.where(f.sold == "yes", yes, no))
    frame["area"] = frame.area.round().astype(int)
    frame.drop(columns="price").assign(price=1).to_csv("t.csv", index=False, sep=separator)
    run = specnet.train(sold_spec(data={"path": "t.csv"}))
    test = frame.iloc[pd.read_csv(run.path / "predictions.csv").row]
    test.to_csv("test.csv", index=False, sep=separator)
    for rows in ("test.csv", test):
        assert run.evaluate(rows)["sold"] == pytest.approx(run.metrics["test"]["sold"])


def widths(rows=900):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "few": random.choice([0.1, 0.2, 0.3, 1 / 3], rows),
            "heap": np.where(random.random(rows) < 0.4, 0.7, random.normal(size=rows)),
            "sums": random.integers(0, 12, rows) * 0.1 + random.integers(0, 12, rows) * 0.1,
            "marked": random.choice([-999.9, 1.5, 2.6, 3.7], rows),
            "level": random.choice([0.1, 1 / 3, 2e6], rows),
            "constant": 0.1,
            "y": random.normal(size=rows),
        }
    )


WIDTHS = {
    "double": lambda frame: frame,
    "single": lambda frame: frame.astype("float32"),
    "widened": lambda frame: frame.astype("float32").astype("float64"),
}


@pytest.mark.parametrize("trained", WIDTHS)
def test_auto_encodes_alike_at_either_float_width(trained):
    columns = {"marked": {"missing_values": [-999.9]}, "level": {"type": "category"}}
    spec = {"columns": columns | {"y": {"role": "target"}}}
    plan = compiled(spec, WIDTHS[trained](widths())).plan
    readers, encoded = list(map(reader_for, plan.features)), {}
    for asked, stored in WIDTHS.items():
        frame, tally = stored(widths()), Tally()
        batch = Batch([pa.array(frame[one.name]) for one in plan.features], str)
        values, respelt = read_batch(readers, range(len(readers)), batch)
        Familiarity(plan.features).count(values, str, tally, strict=False)
        assert (respelt, tally) == ([], {})
        assert np.isnan(values).sum() == (widths().marked < 0).sum()
        encoded[asked] = Encoder(plan.features, plan.inputs)(values)
    for matrix in encoded.values():
        np.testing.assert_allclose(matrix, encoded[trained], atol=1e-3)


def test_large_values_that_differ_by_one_raise_their_own_flags():
    known = [0, 1e9, 1e9 + 1, 1e9 + 2]
    frame = pd.DataFrame({"x": known * 20, "y": np.cos(range(80))})
    plan = compiled({"columns": {"y": {"role": "target"}}}, frame).plan
    flags = [slot for slot in plan.slots if " = " in slot.label]
    raised = (
        Encoder(plan.features, [Input(name="flags", slots=tuple(flags))])(
            np.array([*known, 1e9 + 3])[:, None]
        )
        > 0
    )
    assert raised.tolist() == np.eye(5, 4, dtype=bool).tolist()
    assert LevelCodes(["1000000000"]).code("1000000001") == UNSEEN


def test_a_marker_never_takes_another_integer_or_a_value_that_training_learnt():
    column = feature("number", missing_values=(999_999_999, -0.1), low=float(np.float32(-0.1)))
    assert as_table(column, [1e9, column.low]).tolist() == [1e9, column.low]
    for read in (as_table, as_dicts):
        assert np.isnan(read(column, np.float32([999_999_999]))).all()


@pytest.mark.parametrize(("level", "cell"), [("MW", "mW"), ("3.1", "3.10")])
def test_a_guessed_level_gets_a_notice_or_is_refused_under_strict(tmp_path, level, cell):
    frame = houses().replace({"Bath": level})
    run = specnet.train(saved(tmp_path, price_spec(), frame))
    rows, said = [ROW | {"town": town} for town in (level, cell, cell)], f'"{cell}" for "{level}"'
    pd.DataFrame(rows).to_csv("new.csv", index=False)
    for given in (rows, pd.DataFrame(rows), "new.csv"):
        with pytest.warns(specnet.SpecnetWarning, match=f"{said}.* in 2 rows"):
            assert pd.DataFrame(run.predict(given)).price_pred.nunique() == 1
        with pytest.raises(specnet.DataError, match=f"{said}.* on (row 2|line 3)"):
            run.predict(given, strict=True)
    one = [f"--row={name}={value}" for name, value in rows[1].items()]
    assert said in invoke("predict", run.path, *one).stderr
    assert invoke("predict", run.path, *one, "--strict").exit_code == 1


@pytest.mark.parametrize(
    ("levels", "cell"),
    [
        (["a", "b"], " b "),
        (["1", "2"], "2.0"),
        (["false", "true"], "True"),
        (["5", "1e+06"], "1000000"),
    ],
)
def test_what_cannot_mean_another_level_is_no_guess(levels, cell):
    assert LevelCodes(levels).match(cell) == (1, False)


def test_a_copied_column_may_not_take_the_name_of_an_answer(run):
    row = ROW | {"price_low": 7}
    for rows in (row, pd.DataFrame([row])):
        assert np.all(run.predict(rows, keep=["price_low"])["price_low"] == 7)
        with pytest.raises(specnet.SpecnetError, match='"price_low" is also the name'):
            run.predict(rows, keep=["price_low"], interval=0.5)
    spec = price_spec({"price_low": {"role": "id"}})
    assert "S009" in codes(spec, houses().assign(price_low=range(200)))


@pytest.mark.parametrize(
    "duration",
    [datetime.timedelta(minutes=1.5), pd.Timedelta(seconds=90), np.timedelta64(90_000, "ms")],
)
def test_a_duration_is_its_seconds(run, duration):
    row, expected = ROW | {"area": duration}, run.predict(ROW | {"area": 90})
    assert run.predict(row) == run.predict(pd.DataFrame([row])).iloc[0].to_dict() == expected


@pytest.mark.parametrize("read", [as_dicts, as_table])
class TestEveryRoute:
    @pytest.mark.parametrize("format", [None, "%d/%m/%Y"])
    def test_a_date_in_another_clear_spelling_is_read_alone_and_among_others(self, read, format):
        column = feature("date", format=format)
        days = {"2021-03-04": 0, "4 Mar 2021": 0, "March 5, 2021": 1, "2021/03/06": 2}
        days |= {"20210307": 3, "14.03.2021": 10, "03-03-2021 12:00": -0.5}
        expected = [MARCH_4 + DAY * count for count in days.values()]
        assert [read(column, [day])[0] for day in days] == expected
        assert read(column, list(days)).tolist() == expected

    def test_other_dates_may_settle_the_order(self, read):
        assert read(feature("date"), ["3/4/2021", "3/14/2021"])[0] == MARCH_4

    @pytest.mark.parametrize(
        ("format", "cells"),
        [
            (None, ["03/04/2021"]),
            (None, ["13/04/2021", "14/04/2021", "04/15/2021"]),
            (None, ["202411"]),
            ("%d/%m/%Y", ["03/04/2021", "03/14/2021"]),
        ],
    )
    def test_a_date_in_doubt_is_refused(self, read, format, cells):
        with pytest.raises(specnet.DataError, match="not fit"):
            read(feature("date", format=format), cells)

    def test_a_date_that_marks_a_gap_does_so_in_any_form(self, read):
        column = feature("date", missing_values=("1900-01-01", 0))
        for cell in ("1900-01-01", datetime.date(1900, 1, 1), "1 Jan 1900"):
            assert np.isnan(read(column, [cell])[0])
        assert read(column, ["1970-01-01"])[0] == 0

    def test_a_columns_cells_share_one_decimal_mark(self, read):
        assert read(feature("number"), ["1,234", "1,5"]).tolist() == [1.234, 1.5]
        assert read(feature("number"), ["80,125"], ",").tolist() == [80.125]
