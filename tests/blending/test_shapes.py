"""Tables on which networks alone go wrong. Each has a known noise to compare with."""

import numpy as np
import pandas as pd
import pytest
from helpers import codes, compiled
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import roc_auc_score

import specnet
from specnet.observer import Silent
from specnet.pipeline.fitting import fit_model

SPEC = {"columns": {"y": {"role": "target"}}, "model": {"preset": "fast"}}


def table(rows=800, seed=0, noise=1.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
    return frame.assign(y=50 + 2 * frame.a - frame.b + random.normal(0, noise, rows))


def held_out_error(frame, later, spec=SPEC):
    """The RMSE on `later`, of a model fitted on `frame`."""
    both = pd.concat([frame.assign(part="train"), later.assign(part="test")], ignore_index=True)
    model = fit_model(compiled(spec | {"split": {"method": "column", "by": "part"}}, both))
    rows = model.compiled.prepared.parts.test
    return model.scores(rows, model.outputs(rows))["y"]["rmse"]


def test_a_straight_effect_goes_on_past_the_training_range_with_a_notice():
    def line(low, high, seed):
        frame = table(seed=seed).assign(size=np.random.default_rng(seed).uniform(low, high, 800))
        return frame.assign(y=frame.y + 3 * frame["size"])

    run, later = specnet.train(SPEC, line(0, 50, 1), observer=Silent()), line(60, 90, 2)
    with pytest.warns(UserWarning, match='"size" has a value outside the training range, in 800'):
        misses = run.predict(later).y_pred - later.y
    assert np.sqrt(np.mean(misses**2)) < 2


def test_a_bent_effect_is_not_continued():
    frame = table().assign(dose=np.linspace(0, 10, 800))
    frame = frame.assign(y=frame.y + 30 * frame.dose.clip(upper=4)).sample(frac=1, random_state=0)
    later = table(seed=1).assign(dose=14.0, y=lambda f: f.y + 120)
    assert held_out_error(frame, later) < 3


def test_by_time_the_newest_rows_are_learned_and_intervals_hold():
    days = pd.date_range("2020-01-01", periods=1000)
    frame = table(1000).assign(day=days)
    frame["y"] += 20 * (frame.index >= 730)  # Only the validation and test rows have this step.
    run = specnet.train(SPEC | {"split": {"method": "time", "by": "day"}}, frame)
    assert run.metrics["test"]["y"]["rmse"] < 7 < 15 < run.metrics["validation"]["y"]["rmse"]
    assert run.findings.verdicts[0].number.coverage[0].covered > 0.7


def test_one_mistyped_target_is_named_and_does_no_harm():
    frame = table()
    frame.loc[7, "y"] *= 100
    [warning] = specnet.validate(SPEC, frame)
    assert (warning.code, "row 8" in warning.message) == ("W023", True)
    assert held_out_error(frame, table(seed=1)) < 1.15


def test_a_heavy_tail_is_kept():
    for seed in range(5):
        frame = table(seed=seed).assign(y=lambda f: np.exp(f.y - 50))
        assert "W023" not in codes(SPEC, frame)
        assert not compiled(SPEC, frame).plan.left_out


def test_numbers_that_are_codes_are_learned_as_a_category():
    random = np.random.default_rng(0)
    postcodes, effects = random.choice(90_000, 150, replace=False), random.normal(0, 4, 150)

    def coded(seed):
        frame, at = table(2500, seed), np.random.default_rng(seed).integers(150, size=2500)
        return frame.assign(postcode=10_000 + postcodes[at], y=frame.y + effects[at])

    assert held_out_error(coded(1), coded(2)) < 1.25


def test_the_difference_of_two_large_numbers_is_learned():
    def timed(seed):
        frame, random = table(seed=seed), np.random.default_rng(seed)
        start, took = random.uniform(1.6e9, 1.7e9, 800), random.uniform(0, 3600, 800)
        return frame.assign(start=start, end=start + took, y=frame.y + took / 60)

    assert held_out_error(timed(1), timed(2)) < 2


def test_twenty_rows_are_fitted_about_as_well_as_by_ridge():
    ratios, later = [], table(seed=99, noise=0.3)
    for seed in range(3):
        frame = table(20, seed, noise=0.3)
        ridge = RidgeCV().fit(frame[["a", "b", "c"]], frame.y).predict(later[["a", "b", "c"]])
        ratios.append(held_out_error(frame, later) / np.sqrt(np.mean((ridge - later.y) ** 2)))
    assert np.mean(ratios) < 1.5


def test_a_rare_class_is_ranked_about_as_well_as_by_logistic_regression():
    def rare(seed):
        frame = table(12_000, seed, noise=2.5)
        return frame.assign(y=frame.y > frame.y.quantile(0.998), d=frame.c**2, e=frame.c % 0.1)

    frame, later = rare(0), pd.concat([rare(1), rare(2), rare(3)])
    linear = LogisticRegression().fit(frame.drop(columns="y"), frame.y)
    wanted = roc_auc_score(later.y, linear.decision_function(later.drop(columns="y")))
    given = specnet.train(SPEC, frame, observer=Silent()).predict(later).y_prob_True
    assert roc_auc_score(later.y, given) > wanted - 0.015
