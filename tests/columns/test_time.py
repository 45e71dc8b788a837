import datetime

import numpy as np
import onnxruntime
import pandas as pd
import pyarrow as pa
import pytest
from helpers import compiled, dense, read, stack

import specnet
from specnet.diagnostics import SpecnetError
from specnet.encoding.primitives import apply

NETWORK = stack(dense(8, "relu"), dense(1))


def shifts(rows=200):
    minutes = np.random.default_rng(0).integers(0, 1440, rows)
    clock = [f"{minute // 60:02}:{minute % 60:02}" for minute in minutes]
    return pd.DataFrame({"clock": clock, "y": np.cos(minutes / 1440 * 2 * np.pi)})


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("12:23", 44580),
        ("7:05 PM", 68700),
        ("12:05 a.m.", 300),
        ("7pm", 68400),
        ("18.00.00", 64800),
        ("오후 3:05", 54300),
        ("24:00", 0),
        ("01:02:03.5", 3723.5),
        (datetime.time(1, 2, 3), 3723),
    ],
)
def test_a_time_of_day_is_its_seconds_since_midnight(cell, seconds):
    column = read(pd.DataFrame({"x": [cell, None, cell], "n": [1, 2, 3]}))["x"]
    assert column.type.name == "time"
    np.testing.assert_array_equal(column.values, [seconds, np.nan, seconds])


@pytest.mark.parametrize("kind", [pa.time32("s"), pa.time64("ns")])
def test_arrow_times_are_times(kind):
    pd.DataFrame({"x": pd.array([datetime.time(0, 1)], pd.ArrowDtype(kind))}).to_parquet(
        "t.parquet"
    )
    assert read("t.parquet")["x"].values.tolist() == [60]


@pytest.mark.parametrize("cells", [["01:00:00", "02:00:00", "26:10:00"], ["18.30", "12.15"]])
def test_durations_and_numbers_are_not_times(cells):
    assert read(pd.DataFrame({"x": cells}))["x"].type.name != "time"


@pytest.mark.parametrize("model", [NETWORK, {"preset": "fast"}])
def test_the_network_sees_no_jump_at_midnight(model):
    plan = compiled({"columns": {"y": {"role": "target"}}, "model": model}, shifts()).plan
    slots = [slot for one in plan.inputs for slot in one.slots]
    late, early, noon = np.array([apply(s.steps, np.array([86340.0, 60, 43200])) for s in slots]).T
    assert np.abs(late - early).max() < 0.1
    assert np.abs(late - noon).max() > 1.9


def test_times_with_a_level_encoding_stay_a_category():
    columns = {"y": {"role": "target"}, "clock": {"encoding": "embedding"}}
    plan = compiled({"columns": columns, "model": NETWORK}, shifts()).plan
    assert plan.features[0].type == "category"


def test_a_time_predicts_the_same_on_every_route():
    spec = {"columns": {"y": {"role": "target"}}, "model": NETWORK, "train": {"epochs": 2}}
    run = specnet.train(spec, shifts(), output="run")
    session = onnxruntime.InferenceSession(run.export("m.onnx"))
    expected = session.run(["y_pred"], {"clock": np.array([68700.0])})[0].item()
    for cell in ("19:05", "7:05 PM", datetime.time(19, 5)):
        for rows in ([{"clock": cell}], pd.DataFrame({"clock": [cell]})):
            assert pd.DataFrame(run.predict(rows)).y_pred[0] == pytest.approx(expected, abs=1e-5)
    with pytest.raises(SpecnetError, match="holds times of day"):
        run.predict([{"clock": 1905}])
