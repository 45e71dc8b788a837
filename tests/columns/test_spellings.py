"""Units, durations and timestamps, and what `init` does with columns that have problems."""

import asyncio
import datetime
import tomllib
from pathlib import Path

import httpx
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from helpers import compiled, dense, invoke_json, read, stack, weights_of
from hypothesis import given, settings
from hypothesis import strategies as st

import specnet
from specnet.columns.registry import reader_for
from specnet.diagnostics import SpecnetError
from specnet.observer import Silent
from specnet.parsing.levels import text_array, text_of
from specnet.parsing.units import UnitParser
from specnet.pipeline.compilation import compile_spec
from specnet.records.plan import ColumnPlan
from specnet.serve.app import create_app
from specnet.spec.loading import load_spec

SPEC = {"columns": {"y": {"role": "target"}}, "model": stack(dense(1)), "train": {"epochs": 1}}


def table(**columns):
    random, rows = np.random.default_rng(0), len(next(iter(columns.values())))
    return pd.DataFrame({"a": random.normal(size=rows), "y": random.normal(size=rows)} | columns)


def column(cells, name="x"):
    table(**{name: cells}).to_csv("t.csv", index=False)
    return read("t.csv")[name]


def initialised(**columns):
    """The spec's text, and its table as training reads it."""
    table(**columns).to_csv("t.csv", index=False)
    path = specnet.init("t.csv", ["y"], observer=Silent())
    return path.read_text(), compile_spec(load_spec(path), None, Silent()).compiled.prepared


def moment(n):
    return datetime.datetime(2021, 1, 1) + datetime.timedelta(seconds=n * 977)


def stamp(format, hours_ahead=0):
    return lambda n: (f"{moment(n):{format}}", 1609459200 + n * 977 - hours_ahead * 3600)


def korean(n):
    half = "오후" if moment(n).hour >= 12 else "오전"
    return stamp(f"%Y. %m. %d {half} %I:%M:%S")(n)


SPELLINGS = {
    "CC": lambda n: (f"{n} CC", n),
    "평": lambda n: (f"{n / 10}평", n / 10),
    "平米": lambda n: (f"{n / 10}平米", n / 10),
    "m2": lambda n: (f"{n:,} m2", n),
    "°C": lambda n: (f"-{n / 10}°C", -n / 10),
    "Rs": lambda n: (f"Rs {n:,}", n),
    "원": lambda n: (f"{n}억 2천만원", n * 10**8 + 2 * 10**7),
    "$": lambda n: (f"${n / 10}M", n * 10**5),
    " 만": lambda n: (f"{n}만", n * 10**4),
    " k": lambda n: (f"{n / 10}k", n * 100),
    "seconds words": lambda n: (f"{n // 60}h {n % 60}m", n * 60),
    "seconds pandas": lambda n: (str(pd.Timedelta(minutes=n - 999)), (n - 999) * 60),
    "seconds Python": lambda n: (str(datetime.timedelta(minutes=n + 1440)), (n + 1440) * 60),
    "seconds ISO": lambda n: (pd.Timedelta(minutes=n).isoformat(), n * 60),
    "seconds clock": lambda n: (f"{25 + n // 60}:{n % 60:02}:00", 90_000 + n * 60),
    " time": lambda n: (f"{moment(n):%I:%M:%S %p}", n * 977 % 86400),
    " zone": stamp("%Y-%m-%d %H:%M:%S EDT", -4),
    " offset": stamp("%Y/%m/%d %I:%M:%S %p GMT+9", 9),
    " compact": stamp("%Y%m%dT%H%M%S"),
    " ctime": lambda n: (moment(n).ctime(), 1609459200 + n * 977),
    " date": stamp("%a %b %d %H:%M:%S KST %Y", 9),
    " SAS": stamp("%d%b%Y:%H:%M:%S"),
    " Korean": korean,
    " Korean words": stamp("%Y년 %m월 %d일 %H시 %M분 %S초"),
}
"""Each is named for the unit that it should get, and gives a cell with its value."""


@pytest.mark.parametrize("name", SPELLINGS)
@settings(max_examples=8)
@given(st.lists(st.integers(1, 50_000), min_size=12, max_size=30, unique=True))
def test_a_column_in_each_spelling_reads_back(name, counts):
    cells, values = zip(*map(SPELLINGS[name], counts), strict=True)
    found = column([*cells, None])
    assert (found.problem, found.unit or "") == (None, name.partition(" ")[0])
    np.testing.assert_array_equal(found.values, [*values, np.nan])
    plan = ColumnPlan(
        name="x", type=found.type.name, encoding="", format=found.format, unit=found.unit
    )
    assert tuple(map(reader_for(plan).parse_one, cells)) == values


@pytest.mark.parametrize(
    "spell",
    [
        "A{}".format,
        "{}B".format,
        "Room {}".format,
        "A{}.5".format,
        "{}th".format,
        "{:04}kg".format,
        "{} Main Street, Bath".format,
        lambda n: f"{n}{'ABC'[n % 3]}",
        lambda n: f"{n}{'DHS'[n % 3]}",
        lambda n: f"{36 + n % 2 * 24} months",
        lambda n: f"{n}-{n + 5} kg",
    ],
)
def test_codes_and_labels_stay_categories(spell):
    assert column([spell(n) for n in range(1, 60)]).type.name == "category"


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("{} kmpl", "{} km/kg", [np.nan, 11, 12]),
        ("${}", "¥{}", [np.nan, 11, 12]),
        ("{}", "{}%", [10, 11, 12]),
        ("0.{}", "{}%", [0.1, 0.11, 0.12]),
    ],
)
def test_two_units_are_an_error_that_init_settles(one, other, expected):
    cells = [(one if n % 5 else other).format(n) for n in [*range(10, 70)] * 2]
    message = column(cells).problem.message
    assert f'"{cells[0]}" on line 2' in message
    assert f'"{cells[1]}" on line 3' in message
    text, prepared = initialised(x=cells)
    assert "mixes units" in text
    np.testing.assert_array_equal(prepared.table["x"].values[:3], expected)


@pytest.mark.parametrize(
    ("unit", "cell", "value"),
    [
        ("CC", "12cc", 12),
        ("CC", "12", 12),
        ("CC", "12 L", None),
        ("kg", "3k", None),
        ("mW", "3 MW", None),
        ("K", "300K", 300),
        ("$", "€3", None),
        ("$", "USD 3", 3),
        ("kmpl or km/kg", "3 km/kg", 3),
        ("< or >", "<0.5", 0.4),
        ("seconds", "2 min", 120),
    ],
)
def test_a_unit_takes_its_own_cells_and_no_others(unit, cell, value):
    assert UnitParser(unit)(cell) == value


def test_each_format_and_route_gives_the_same_model():
    counts = np.random.default_rng(0).integers(1, 5000, 60).tolist()
    names = ["CC", "원", "seconds words", " time", " zone"]
    frame = table(**{f"x{at}": [SPELLINGS[x](n)[0] for n in counts] for at, x in enumerate(names)})
    frame = frame.drop(columns="a").assign(y=[f"{n % 97} min" for n in counts])
    frame.to_csv("t.csv", index=False)
    frame.to_excel("t.xlsx", index=False)
    frame.to_parquet("t.parquet")
    sources = [frame, "t.csv", "t.xlsx", "t.parquet"]
    runs = [
        specnet.train(SPEC, x, output=f"{at}", observer=Silent()) for at, x in enumerate(sources)
    ]
    assert len(set(map(weights_of, runs))) == 1
    assert invoke_json("inspect", "t.csv")["columns"][0]["unit"] == "min"
    run, row = runs[0], frame.iloc[0].to_dict()
    inputs = {f"x{at}": np.array([SPELLINGS[x](counts[0])[1]], float) for at, x in enumerate(names)}
    expected = onnxruntime.InferenceSession(run.export("m.onnx")).run(["y_pred"], inputs)[0].item()
    for rows in ("t.csv", [row], [row | {"x0": counts[0]}]):
        assert pd.DataFrame(run.predict(rows)).y_pred[0] == pytest.approx(expected, rel=1e-4)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(create_app(run)))
    answer = asyncio.run(client.post("http://localhost/predict", json={"rows": [row]})).json()
    assert answer["predictions"][0]["y_pred"] == pytest.approx(expected, rel=1e-4)
    run.evaluate("t.csv")
    with pytest.raises(SpecnetError, match='numbers in "CC"'):
        run.predict([row | {"x0": "1.2 L"}])


@pytest.mark.parametrize(
    ("name", "format", "count"),
    [
        ("ts", "epoch_seconds", lambda s: s),
        ("createdAt", "epoch_milliseconds", lambda s: s * 1000),
        ("event_time", "epoch_microseconds", lambda s: s * 10**6),
        ("order_date", "spreadsheet", lambda s: s / 86400 + 25569),
    ],
)
def test_init_takes_counts_for_dates_where_name_and_range_agree(name, format, count):
    seconds = 1_600_000_000 + np.random.default_rng(0).integers(0, 10**7, 200)
    others = {"revenue": count(seconds)[::-1] // 10, "lap_time": seconds % 9000 + 40_000}
    y = np.sin(seconds / 1e6)
    text, prepared = initialised(**{name: count(seconds)}, **others, y=y)
    spec = tomllib.loads(text)
    assert {key: one["format"] for key, one in spec["columns"].items() if "format" in one} == {
        name: format
    }
    assert spec["split"] == {"method": "time", "by": name}
    np.testing.assert_array_equal(prepared.table[name].values, seconds)


def test_dates_may_mix_their_marks():
    days = pd.date_range("2016-01-01", periods=90)
    cells = [f"{day:%m-%d-%Y}" if day.day <= 12 else f"{day.month}/{day.day}/2016" for day in days]
    _, prepared = initialised(x=cells)
    assert prepared.table["x"].values.tolist() == [day.timestamp() for day in days]


def test_milliseconds_are_refused_as_seconds():
    spec = SPEC | {"columns": SPEC["columns"] | {"x": {"format": "epoch_seconds"}}}
    with pytest.raises(SpecnetError, match="dates written as epoch_seconds"):
        compiled(spec, table(x=1.6e12 + np.arange(30)))


def test_two_digit_years_are_in_the_past_for_births_and_else_a_question():
    cells = [f"25/03/{year}" for year in range(40, 69)]
    assert column(cells, "dob").values[0] == pd.Timestamp("1940-03-25").timestamp()
    assert "either century" in column(cells, "due").problem.message
    stored = ColumnPlan(name="dob", type="date", encoding="", format="%d/%m/%y")
    assert reader_for(stored).parse_one(cells[0]) == pd.Timestamp("2040-03-25").timestamp()
    _, prepared = initialised(joined=[f"25/03/{year}" for year in range(50, 99)])
    assert prepared.table["joined"].values[0] == pd.Timestamp("1950-03-25").timestamp()


def test_init_finds_a_word_that_follows_a_thousand_others():
    _, prepared = initialised(x=["pending"] * 1000 + [*range(40)] * 50 + ["refused"])
    assert np.isnan(prepared.table["x"].values).sum() == 1001


def test_init_keeps_the_rows_and_the_order_of_ranks():
    _, prepared = initialised(y=["<1", *range(1, 21), ">20"] * 5)
    assert prepared.table["y"].values.tolist() == [*range(22)] * 5


def test_init_says_which_key_keeps_a_column():
    text, _ = initialised(x=[f"k{n * 7919 % 1000}x{n}" for n in range(60)])
    assert "looks like an id" in text
    assert 'role = "feature"' in text


def test_a_late_leading_zero_is_not_lost():
    cells = [*map(str, np.arange(120_000) % 50 + 100), "0123"]
    assert '"0123" on line 120' in column(cells).problem.message


def test_a_ticked_target_is_refused_with_its_cause():
    with pytest.raises(SpecnetError, match="blank in 20 rows"):
        compiled(SPEC, table(y=["x", None] * 20))


def test_a_rare_spelling_joins_the_usual_one():
    Path("t.csv").write_text("n,x\n" + "1,Graz\n2,Linz\n3,LINZ\n" * 30 + "4,GRAZ\n")
    found = read("t.csv")
    assert found["x"].levels == ("Graz", "LINZ", "Linz")
    assert found["x"].values[-1] == 0
    assert '"GRAZ" as "Graz"' in found.notices[0]
    plan = ColumnPlan(name="x", type="category", encoding="", levels=found["x"].levels)
    assert reader_for(plan).codes.code("GRAZ") == 0


@pytest.mark.parametrize(
    "cells", [[1, None, -7], [1, 2**70], ["a", "", None], ["a", "\ud800"], [1, True, 1.0], [None]]
)
def test_a_column_is_spelt_as_each_of_its_cells_is(cells):
    assert text_array(cells).to_pylist() == [text_of(cell) or None for cell in cells]
