"""The baselines beside scikit-learn pipelines and arithmetic, on the same rows."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from helpers import compiled
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from specnet.evaluation.metrics import Predictions
from specnet.evaluation.sentences import comparison
from specnet.findings.baselines import Baselines, Holdout

RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.normal(size=(2, 1500))


def rivals(frame, **tables):
    """Each baseline by name, and the learned and the test rows."""
    made = compiled({"columns": {"y": {"role": "target"}}} | tables, frame)
    parts, [target] = made.prepared.parts, made.plan.targets
    with ThreadPoolExecutor(1) as background:
        fitted = Baselines(made, [Holdout(parts.fitting, parts.test)], background)
        blind = np.full((len(parts.test), len(target.levels) or 1), 0.5)
        found, _ = fitted.against(Predictions(target, made.values(target, parts.test), blind), None)
    return {one.name: one for one in found}, frame.iloc[parts.fitting], frame.iloc[parts.test]


def test_every_level_counts():
    shops = RANDOM.integers(0, 150, 1500)
    y = X + RANDOM.normal(0, 3, 150)[shops] + NOISE / 2
    found, learned, test = rivals(pd.DataFrame({"x": X, "shop": [f"s{n}" for n in shops], "y": y}))
    careful = {
        "linear": (OneHotEncoder(handle_unknown="ignore"), RidgeCV()),
        "boosted trees": (TargetEncoder(), HistGradientBoostingRegressor(max_iter=60)),
    }
    for name, (encoder, model) in careful.items():
        columns = make_column_transformer((encoder, ["shop"]), ("passthrough", ["x"]))
        predicted = make_pipeline(columns, model).fit(learned, learned.y).predict(test)
        assert found[name].metrics["rmse"] < 1.1 * root_mean_squared_error(test.y, predicted)


def test_one_wild_cell_cripples_neither():
    frame = pd.DataFrame({"x": X, "y": 5 * X + NOISE})
    frame.loc[:3, "x"] = 1e14
    frame.loc[:3, "y"] = 0
    found, _, _ = rivals(frame, split={"method": "time"})
    assert max(found[name].metrics["rmse"] for name in ("linear", "boosted trees")) < 1.2


def test_ridge_takes_the_difference_of_two_large_numbers():
    start, minutes = RANDOM.integers(17e8, 17.3e8, 1500), RANDOM.uniform(0, 60, 1500)
    frame = pd.DataFrame({"start": start, "end": start + minutes * 60, "y": minutes + NOISE})
    assert rivals(frame)[0]["linear"].metrics["rmse"] < 1.1


def test_logistic_regression_chooses_its_penalty():
    frame = pd.DataFrame(RANDOM.normal(size=(200, 60))).add_prefix("x")
    found, learned, test = rivals(frame.assign(y=frame.x0 + 2 * NOISE[:200] > 0))
    careful = LogisticRegressionCV(
        scoring="neg_log_loss", l1_ratios=(0,), use_legacy_attributes=False
    )
    careful.fit(learned[frame.columns], learned.y)
    expected = log_loss(test.y, careful.predict_proba(test[frame.columns]))
    assert found["linear"].metrics["log_loss"] < 1.1 * expected


def test_a_handicap_is_said_aloud(monkeypatch):
    monkeypatch.setattr("specnet.findings.baselines._MOST_SECONDS", 0)
    monkeypatch.setattr("specnet.findings.baselines._MOST_ROWS", 500)
    found, _, _ = rivals(pd.DataFrame({"x": X, "y": np.sin(5 * X)}))
    said = comparison(list(found.values()), "rmse")
    assert "a linear model learned from 500 of 1,200 rows" in said
    assert "stopped at 10 rounds while still improving" in said


@pytest.mark.parametrize(("spacing", "season"), [("D", 7), ("h", 168), ("MS", 12), ("W", 52)])
def test_a_split_by_time_repeats_each_series_last_value_and_season(spacing, season):
    times = pd.date_range("2001-01-01", periods=400, freq=spacing)
    frame = pd.DataFrame({"when": times.repeat(3), "shop": [7, 8, 9] * 400, "y": X[:1200]})
    frame = frame.assign(flag=RANDOM.integers(0, 2, 1200)).sample(frac=1, random_state=0)
    found, learned, test = rivals(frame, split={"method": "time", "by": "when"})
    past, future = (
        f.pivot(index="when", columns="shop", values="y").values for f in (learned, test)
    )
    repeated = {"last value": past[-1], "last season": past[-season:][np.arange(80) % season]}
    for name, forecast in repeated.items():
        assert found[name].metrics["mae"] == pytest.approx(np.abs(forecast - future).mean())
        assert found[name].description.endswith('for each "shop"')


def test_a_label_that_lasts_is_repeated_with_trust():
    days = pd.date_range("2001-01-01", periods=100).repeat(6)
    frame = pd.DataFrame({"when": days, "shop": list("abcdef") * 100, "x": X[:600]})
    found, _, _ = rivals(frame.assign(y=frame.shop < "d"), split={"method": "time", "by": "when"})
    assert found["last value"].metrics["log_loss"] < 0.02
