import numpy as np
import onnxruntime
import pandas as pd
import pytest
from helpers import codes, dense, houses, price_spec, sold_spec, stack
from sklearn.metrics import mean_pinball_loss, root_mean_squared_log_error

import specnet
from specnet.observer import Silent


def demand(rows, seed):
    """Nights are quiet and steady; days are busy and wild."""
    random = np.random.default_rng(seed)
    load = random.uniform(0, 1, rows) ** 2
    return pd.DataFrame({"load": load, "y": random.gamma(6, (0.02 + load) * 20)})


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    target = {"role": "target", "quantiles": [0.9, 0.1, 0.5], "max": 200}
    spec = {"columns": {"y": target}, "model": {"preset": "fast"}, "train": {"metrics": ["rmsle"]}}
    return specnet.train(spec, demand(4000, 0), output=tmp_path_factory.mktemp("run"))


def test_an_intervals_width_follows_the_row(learned):
    new = demand(5000, 1).query("y < 200")
    given = learned.predict(new, interval=0.8)
    covered = (given.y_low <= new.y) & (new.y <= given.y_high)
    quarters = pd.qcut(new.load, 4)
    assert covered.mean() == pytest.approx(0.8, abs=0.04)
    assert covered.groupby(quarters).mean().min() > 0.68
    widths = (given.y_high - given.y_low).groupby(quarters).mean()
    assert widths.iloc[-1] > 5 * widths.iloc[0]


def test_quantiles_never_cross_and_keep_to_the_bounds(learned):
    new = demand(5000, 1)
    given = learned.predict(new, interval=0.99)
    ordered = given[["y_low", "y_q10", "y_q50", "y_q90", "y_high"]]
    assert (np.diff(ordered) >= 0).all()
    assert (ordered.min(axis=None) >= 0, ordered.max(axis=None)) == (True, 200)
    below = [(new.y < given[f"y_q{at}"]).mean() for at in (10, 50, 90)]
    np.testing.assert_allclose(below, [0.1, 0.5, 0.9], atol=0.04)


def test_pinball_and_rmsle_match_scikit_learn(learned):
    new = demand(500, 2)
    given, scores = learned.predict(new), learned.evaluate(new)["y"]
    losses = [mean_pinball_loss(new.y, given[f"y_q{at}"], alpha=at / 100) for at in (10, 50, 90)]
    assert scores["pinball"] == pytest.approx(np.mean(losses))
    assert scores["rmsle"] == pytest.approx(root_mean_squared_log_error(new.y, given.y_pred))


def test_the_export_gives_the_same_quantiles(learned):
    new, names = demand(50, 3), ["y_pred", "y_q10", "y_q90"]
    session = onnxruntime.InferenceSession(learned.export("model.onnx"))
    given = session.run(names, {"load": new.load.to_numpy()})
    np.testing.assert_allclose(np.transpose(given), learned.predict(new)[names], rtol=1e-4)


def test_auto_never_predicts_below_zero_what_never_was():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=600)})
    frame["y"] = (frame.x + random.normal(size=600)).clip(0)
    spec = {"columns": {"y": {"role": "target"}}, "model": {"preset": "fast"}}
    run = specnet.train(spec, frame, observer=Silent())
    assert run.predict(frame, interval=0.9)[["y_pred", "y_low"]].min(axis=None) == 0
    assert specnet.plan(spec, frame.assign(y=frame.y - 0.1)).targets[0].min is None


def test_a_written_network_learns_the_quantile_of_its_loss():
    train = {
        "loss": {"type": "quantile", "at": 0.9},
        "epochs": 40,
        "optimizer": {"learning_rate": 0.01},
    }
    spec = {"columns": {"y": {"role": "target"}}, "model": stack(dense(1)), "train": train}
    run, new = specnet.train(spec, demand(2000, 0), observer=Silent()), demand(4000, 1)
    given = run.predict(new).y_pred
    assert (new.y < given).mean() == pytest.approx(0.9, abs=0.04)
    wanted = mean_pinball_loss(new.y, given, alpha=0.9)
    assert run.evaluate(new)["y"]["pinball"] == pytest.approx(wanted)


@pytest.mark.parametrize("setting", [{"min": 0}, {"max": 9}, {"quantiles": [0.5]}])
def test_bounds_and_quantiles_are_only_for_a_number_target(setting):
    on_feature = codes(price_spec({"area": setting}))
    assert on_feature == codes(sold_spec({"sold": {"role": "target"} | setting})) != []
    assert not codes(price_spec({"price": {"role": "target"} | setting}), houses(400))
