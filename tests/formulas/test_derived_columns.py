"""A formula's column, from the spec to every route of prediction."""

import asyncio
import io
from pathlib import Path

import httpx
import numpy as np
import onnxruntime
import pandas as pd
import pytest
from helpers import SPECS, codes, compiled, houses, invoke, price_spec, saved

import specnet
from specnet.columns.formula import Deriver
from specnet.serve.app import create_app

FORMULAS = {
    "double": "2 * per_room",
    "per_room": "Area / (rooms - 1)",
    "in_bath": "town == 'Bath'",
    "day": "weekday(listed)",
    "is_late": "listed >= '2021-06-01'",
    "is_noted": "not is_gap(note)",
}
RAW = ["area", "rooms", "town", "listed", "note"]
PER_AREA = {"price": {}, "rate": {"role": "target", "formula": "price / area"}}


def table():
    frame = houses().assign(note=[f"private {row}" if row % 3 else None for row in range(200)])
    frame.loc[3, "area"] = frame.loc[4, "town"] = frame.loc[5, "listed"] = None
    return frame


def by_pandas(frame):
    per_room = (frame.area / (frame.rooms - 1)).replace(np.inf, np.nan)
    listed = pd.to_datetime(frame.listed)
    return frame.assign(
        double=2 * per_room,
        per_room=per_room,
        in_bath=(frame.town == "Bath").astype(float).where(frame.town.notna()),
        day=listed.dt.day_of_week,
        is_late=(listed >= "2021-06-01").astype(float).where(listed.notna()),
        is_noted=frame.note.notna().astype(float),
    )


def spec_with(formulas):
    columns = {name: {"role": "ignore"} for name in RAW[1:]}
    columns |= {name: {"formula": formula} for name, formula in formulas.items()}
    columns["day"] = columns.get("day", {}) | {"type": "category"}
    return price_spec(columns, split={"method": "random"})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return specnet.train(spec_with(FORMULAS), table(), output=tmp_path_factory.mktemp("run"))


async def over_http(run, rows):
    transport = httpx.ASGITransport(create_app(run))
    async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
        answer = await client.post("/predict", json={"rows": rows})
        return answer.json(), (await client.get("/openapi.json")).text, (await client.get("/")).text


@pytest.mark.filterwarnings("ignore::specnet.SpecnetWarning")
def test_every_route_takes_raw_columns_and_equals_a_model_of_columns_made_in_pandas(run):
    frame = table()[RAW]
    made = specnet.train(spec_with({}), by_pandas(table()), output="made")
    expected = made.predict(by_pandas(frame)).price_pred
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    frame.to_csv("rows.csv", index=False)
    feeds = {name: frame[name].to_numpy(float) for name in ("area", "rooms")}
    feeds |= {name: frame[name].fillna("").to_numpy(object) for name in ("town", "note")}
    feeds["listed"] = (pd.to_datetime(frame.listed) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    session = onnxruntime.InferenceSession(run.export("m.onnx"))
    exported, unseen = session.run(["price_pred", "unseen_levels"], feeds)
    answer, description, form = asyncio.run(over_http(run, rows))
    one = invoke("predict", run.path, *(f"--row={k}={v or ''}" for k, v in rows[0].items()))
    routes = {
        "DataFrame": run.predict(frame).price_pred,
        "dicts": pd.DataFrame(run.predict(rows)).price_pred,
        "file": pd.read_csv(io.StringIO(invoke("predict", run.path, "rows.csv").stdout)).price_pred,
        "HTTP": pd.DataFrame(answer["predictions"]).price_pred,
        "ONNX": exported,
    }
    for route, found in routes.items():
        np.testing.assert_allclose(found, expected, rtol=1e-5, err_msg=route)
    assert pd.read_csv(io.StringIO(one.stdout)).price_pred[0] == pytest.approx(expected[0], 1e-5)
    assert not unseen.any()
    assert run.evaluate(table()) == made.evaluate(by_pandas(table()))
    for page in (description, form):
        assert [name for name in [*RAW, *FORMULAS] if f'"{name}"' in page] == RAW


def test_a_misspelt_level_is_noticed_where_only_a_formula_reads_it(run):
    row = {"area": 80, "rooms": 3, "town": "Bth", "listed": "2021-01-04", "note": "new"}
    with pytest.raises(specnet.DataError, match="town"):
        run.predict(row, strict=True)
    assert run.predict(row | {"town": "Ayr"}, strict=True)


def test_a_run_keeps_no_levels_of_a_column_whose_gaps_alone_matter(run):
    assert "private" not in run.manifest.plan.model_dump_json()


def test_a_quoted_level_that_only_test_rows_have_is_still_matched():
    frame = houses().assign(part=["train"] * 150 + ["test"] * 50)
    frame.loc[199, "town"] = "Zug"
    split = {"method": "column", "by": "part"}
    made = compiled(price_spec({"swiss": {"formula": "town == 'Zug'"}}, split=split), frame)

    deriver, rows = Deriver(made.plan, made.plan.features), np.arange(200)
    raw = np.column_stack([made.values(column, rows) for column in deriver.raw])
    np.testing.assert_array_equal(deriver(raw), made.features(rows))
    assert deriver(raw)[:, -1].nonzero()[0].tolist() == [199]


def test_a_derived_column_can_choose_rows_and_split_them_and_is_inspected():
    frame = houses()
    columns = {
        "per_room": {"formula": "area / rooms", "role": "ignore", "keep": {"max": 50}},
        "month": {"formula": "month(listed)", "role": "ignore"},
    }
    spec = price_spec(columns, split={"method": "group", "by": "month"})
    made = compiled(spec, frame)
    months, parts = pd.to_datetime(frame.listed).dt.month, made.prepared.parts
    assert sum(made.plan.left_out.values()) == (frame.area / frame.rooms > 50).sum()
    assert not set(months[parts.test]) & set(months[parts.fitting])
    assert made.plan.formulas == ()
    assert specnet.inspect(saved(Path(), spec)).first_rows[0][-1] == months[0]


def test_a_formula_is_a_feature_whatever_the_defaults_say():
    spec = price_spec({"size": {"formula": "area * rooms"}}, defaults={"role": "ignore"})
    plan = compiled(spec).plan
    assert [feature.name for feature in plan.features] == ["size"]
    assert [column.name for column in plan.raw_features] == ["area", "rooms"]


def test_what_a_target_is_made_from_is_no_feature_unless_the_spec_says_so():
    made = compiled(price_spec(PER_AREA))
    assert [feature.name for feature in made.plan.features] == ["rooms", "town", "listed"]
    assert any('"area" and "price"' in notice for notice in made.notices())
    known = compiled(price_spec(PER_AREA | {"area": {"role": "feature"}})).plan
    assert [column.name for column in known.raw_features] == ["area", "rooms", "town", "listed"]


@pytest.mark.filterwarnings("ignore::specnet.SpecnetWarning")
def test_a_derived_target_is_evaluated_from_raw_columns():
    frame = houses()
    spec = price_spec({"price": {}, "dear": {"role": "target", "formula": "price > 280"}})
    spec["model"]["layers"][-1]["activation"] = "sigmoid"
    run = specnet.train(spec, frame, output="run")
    right = run.predict(frame.drop(columns="price")).dear_pred == (frame.price > 280)
    assert run.evaluate(frame)["dear"]["accuracy"] == pytest.approx(right.mean())


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ({"x": {"formula": "price / area"}}, "S022"),
        ({"x": {"formula": "y"}, "y": {"formula": "is_gap(PRICE)", "role": "ignore"}}, "S022"),
        (PER_AREA | {"x": {"formula": "y"}, "y": {"formula": "-price", "role": "ignore"}}, "S022"),
        (PER_AREA | {"price": {"role": "feature"}, "area": {"role": "feature"}}, "S022"),
        ({"x": {"formula": "y + 1"}, "y": {"formula": "x + 1"}}, "S021"),
        ({"area": {"formula": "rooms * 2"}}, "S021"),
        ({"x": {"formula": "1 + 2"}}, "S021"),
        ({"x": {"formula": "town"}}, "S021"),
        ({"x": {"formula": "town == 'Bth'"}}, "S021"),
        ({"x": {"formula": "town < 'Bath'"}}, "S021"),
        ({"x": {"formula": "listed < 'soon'"}}, "S021"),
        ({"x": {"formula": "area", "role": "id"}}, "S010"),
        ({"x": {"formula": "area", "unit": "kg"}}, "S010"),
        ({"x": {"formula": "area", "type": "date"}}, "S010"),
    ],
)
def test_a_formula_that_leaks_or_makes_no_sense_is_refused(columns, code):
    assert codes(price_spec(columns)) == [code]


@pytest.mark.parametrize(
    "written",
    ["'rooms * araa'", r'"(town == \"Ayr\") * \u0032 * araa"', '"""\nrooms \\\n  * araa"""'],
)
def test_an_unknown_name_is_shown_in_the_spec_with_the_nearest_column(written):
    path = Path("spec.toml")
    path.write_text(f'[columns]\nprice.role = "target"\nx.formula = {written}\n')
    [problem] = specnet.validate(path, houses())
    assert path.read_text().splitlines()[problem.line - 1][problem.column - 1 :].startswith("araa")
    assert (problem.code, problem.help) == ("S007", 'did you mean "area"?')


def test_the_example_compiles_without_a_warning():
    assert specnet.validate(SPECS / "auto_mpg_formulas.toml") == []


def test_a_formula_cannot_mark_the_parts_of_a_split():
    split = {"method": "column", "by": "x"}
    assert codes(price_spec({"x": {"formula": "rooms > 2"}}, split=split)) == ["S017"]
