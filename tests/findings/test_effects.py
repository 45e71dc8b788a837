"""Effect curves, against a model whose every term is known."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import dense, houses, price_spec, stack

import specnet

ROWS = 400
RANDOM = np.random.default_rng(0)
FRAME = houses(ROWS).assign(
    town=lambda f: f.town.mask(f.index < 3, "Rareham"),
    opens=pd.to_datetime(RANDOM.integers(6 * 60, 12 * 60, ROWS), unit="m").strftime("%H:%M"),
    agent_name=RANDOM.choice(["Quill", "Stone"], ROWS),
)
DAYS = (pd.to_datetime(FRAME.listed) - pd.Timestamp("2020-01-01")).dt.days
FRAME["price"] = (
    2 * FRAME.area
    + 40 * (FRAME.town == "Bath")
    + 0.1 * DAYS
    + 15 * FRAME.opens.str[:2].astype(int)
    + 50 * (FRAME.agent_name == "Quill")
    + RANDOM.normal(0, 5, ROWS)
)
FRAME["area"] = FRAME.area.mask(FRAME.index % 20 == 7)
TRAIN = {"epochs": 60, "optimizer": {"learning_rate": 0.02}}
SPEC = price_spec({"rooms": {"role": "ignore"}}, model=stack(dense(1)), train=TRAIN)
SPEC["split"] = {"method": "random", "test": 0.15}  # So few test rows that curves use them all.


@pytest.fixture(scope="module")
def linear(tmp_path_factory):
    return specnet.train(SPEC, FRAME, output=tmp_path_factory.mktemp("run"))


@pytest.mark.parametrize("column", ["area", "town", "listed", "opens"])
def test_a_curve_is_the_mean_prediction_with_that_value_in_every_row(linear, column):
    [effect] = [one for one in linear.findings.effects if one.column == column]
    rows = FRAME.iloc[pd.read_csv(linear.path / "predictions.csv").row]
    names = [None if point.name == "(missing value)" else point.name for point in effect.points]
    means = [linear.predict(rows.assign(**{column: name})).price_pred.mean() for name in names]
    assert [point.predictions[0] for point in effect.points] == pytest.approx(means, rel=1e-5)
    assert len(names) >= 3
    assert sum(point.share for point in effect.points) == pytest.approx(1, abs=0.015)


def test_a_curve_has_the_true_slope_and_the_datas_spread(linear):
    *points, missing = (area := linear.findings.effects[0]).points
    slope = np.polyfit([one.at for one in points], [one.predictions[0] for one in points], 1)[0]
    assert (area.column, slope) == ("area", pytest.approx(2, rel=0.1))
    assert (missing.name, missing.share) == ("(missing value)", pytest.approx(0.05, abs=0.02))
    assert sum(area.spread.counts) == pytest.approx(
        0.93 * linear.findings.data.parts.train, rel=0.04
    )


@pytest.mark.parametrize("format", ["html", "markdown", "json"])
def test_curves_and_segments_name_no_rare_category_and_no_person(linear, format):
    text = Path(linear.report(format)).read_text()
    assert not re.search("Rareham|Quill|Stone", text)
    assert "Bath" in text.partition('"effects"' if format == "json" else "Which way each")[2]


def test_rows_true_shows_private_columns_but_never_a_text():
    frame = FRAME.assign(area=FRAME.area.round(-1).map("about {:.0f} square metres".format))
    columns = SPEC["columns"] | {"area": {"type": "text"}}
    findings = specnet.train(SPEC | {"columns": columns, "report": {"rows": True}}, frame).findings
    assert findings.importance[0].column == "area"
    shown = {one.column for one in (*findings.effects, *findings.verdicts[0].segments)}
    assert shown == {"town", "listed", "opens", "agent_name"}
