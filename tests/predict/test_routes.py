"""The same rows get the same answers by every route, one row out for each row in."""

import asyncio
import datetime
import io

import httpx
import numpy as np
import onnxruntime
import openpyxl
import pandas as pd
import pytest
from helpers import houses, invoke, price_spec
from hypothesis import example, given, settings
from hypothesis import strategies as st

import specnet
from specnet.serve.app import create_app

CELLS = {
    "area": st.integers(300, 2000).map(lambda tenths: tenths / 10),
    "dose": st.sampled_from([0.1, 0.2, 0.3, 0.25, -999.9]),
    "town": st.sampled_from(["Ayr", "Bath", "Cork", "BATH", " Ayr ", "cork.", "Zug", 'a, "b"']),
    "listed": st.dates(datetime.date(2019, 1, 1), datetime.date(2023, 1, 1)).map(str),
}
EMPTY = dict.fromkeys(CELLS)
ROW = st.fixed_dictionaries({name: cells | st.none() for name, cells in CELLS.items()})
# A sheet ends with its last cell, so it cannot hold an empty last row.
ROWS = st.lists(ROW | st.just(EMPTY), min_size=1, max_size=6).filter(lambda rows: rows[-1] != EMPTY)
NUMBERS = ["area", "dose"]
ANSWERS = ["price_pred", "sold_prob_no", "sold_prob_yes"]


@pytest.fixture(scope="module")
def auto(tmp_path_factory):
    frame = houses().assign(dose=np.resize([0.1, 0.2, 0.3, -999.9], 200))
    frame["price"] += 100 * (frame.dose == 0.2)
    columns = {"sold": {"role": "target"}, "rooms": {"role": "ignore"}}
    columns["dose"] = {"missing_values": [-999.9]}
    spec = price_spec(columns, model={"preset": "fast"}, train={"epochs": 20})
    return specnet.train(spec, frame, output=tmp_path_factory.mktemp("auto"))


@pytest.fixture(scope="module")
def app(auto):
    return create_app(auto)


@pytest.fixture(scope="module")
def session(auto, tmp_path_factory):
    return onnxruntime.InferenceSession(auto.export(tmp_path_factory.mktemp("onnx") / "m.onnx"))


def by_command(run, *arguments):
    result = invoke("predict", run.path, *arguments)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


def by_files(run, rows, frame):
    frame.to_csv("rows.csv", index=False)
    frame.to_parquet("double.parquet")
    frame.astype(dict.fromkeys(NUMBERS, "float32")).to_parquet("single.parquet")
    book = openpyxl.Workbook()
    for cells in [CELLS, *(row.values() for row in rows)]:
        book.active.append(list(cells))
    book.save("rows.xlsx")
    names = ["rows.csv", "double.parquet", "single.parquet", "rows.xlsx"]
    return {name: by_command(run, name) for name in names}


async def by_http(app, rows):
    transport = httpx.ASGITransport(app)
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
        answer = await client.post("/predict", json={"rows": rows})
    return pd.DataFrame(answer.json()["predictions"])


def by_onnx(session, frame):
    feeds = {name: frame[name].to_numpy(float) for name in NUMBERS}
    feeds["town"] = frame.town.fillna("").to_numpy(object)
    feeds["listed"] = (pd.to_datetime(frame.listed) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    price, sold = session.run(["price_pred", "sold_prob"], feeds)
    return pd.DataFrame(np.column_stack([price, sold]), columns=ANSWERS)


@settings(max_examples=20)
@given(rows=ROWS)
@example(rows=[EMPTY, {"area": 80.1, "dose": 0.2, "town": "BATH", "listed": "2021-03-04"}])
@pytest.mark.filterwarnings("ignore::specnet.SpecnetWarning")
def test_every_route_gives_each_row_the_same_answer(auto, app, session, rows):
    rows = [{name: row[name] for name in CELLS} for row in rows]
    frame = pd.DataFrame(rows).astype(dict.fromkeys(NUMBERS, float))
    options = [[f"--row={name}={cell or ''}" for name, cell in row.items()] for row in rows]
    routes = by_files(auto, rows, frame) | {
        "DataFrame": auto.predict(frame),
        "dicts": pd.DataFrame(auto.predict(rows)),
        "--row": pd.concat(by_command(auto, *row) for row in options),
        "HTTP": asyncio.run(by_http(app, rows)),
        "ONNX": by_onnx(session, frame),
    }
    expected = pd.DataFrame(map(auto.predict, rows))[ANSWERS]
    for route, found in routes.items():
        assert len(found) == len(rows), route
        np.testing.assert_allclose(found[ANSWERS], expected, rtol=1e-4, atol=1e-5, err_msg=route)
