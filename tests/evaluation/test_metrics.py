from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from specnet.compiler.network.configs import config_of
from specnet.evaluation import bootstrap
from specnet.evaluation.calibration import _best_threshold, half_width
from specnet.evaluation.losses import by_row
from specnet.evaluation.metrics import METRICS, Predictions
from specnet.records.outcome import Residuals
from specnet.records.plan import Target
from specnet.spec.losses import FormulaLoss, Loss, Pinball

seeds = st.integers(0, 10**6)


def target(classes):
    kind = "category" if classes else "number"
    return Target(
        name="y", type=kind, encoding="", levels=tuple("abcd"[:classes]), metrics=(), followed={}
    )


@settings(max_examples=20)
@given(seeds)
def test_number_metrics_match_scikit_learn(seed):
    true, predicted = np.random.default_rng(seed).normal(5, 2, (2, 30))
    assert Predictions(target(0), true, predicted[:, None]).scores(
        ["rmse", "mse", "mae", "mape", "r2"]
    ) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(true, predicted),
            "mse": metrics.mean_squared_error(true, predicted),
            "mae": metrics.mean_absolute_error(true, predicted),
            "mape": 100 * metrics.mean_absolute_percentage_error(true, predicted),
            "r2": metrics.r2_score(true, predicted),
        }
    )


@settings(max_examples=30)
@given(seeds, st.integers(2, 4))
def test_category_metrics_match_scikit_learn_ties_included(seed, classes):
    random = np.random.default_rng(seed)
    true, odds = (
        np.arange(40) % classes,
        random.integers(1, 6, (40, classes)) + np.arange(classes) / 9,
    )
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    chosen, average = probabilities.argmax(axis=1), "binary" if classes == 2 else "macro"
    expected = {
        "accuracy": metrics.accuracy_score(true, chosen),
        "balanced_accuracy": metrics.balanced_accuracy_score(true, chosen),
        "log_loss": metrics.log_loss(true, probabilities),
        "auc": metrics.roc_auc_score(
            true, probabilities[:, 1] if classes == 2 else probabilities, multi_class="ovr"
        ),
        "f1": metrics.f1_score(true, chosen, average=average),
        "precision": metrics.precision_score(true, chosen, average=average, zero_division=0),
        "recall": metrics.recall_score(true, chosen, average=average),
    }
    assert Predictions(target(classes), true.astype(float), probabilities).scores(
        expected
    ) == pytest.approx(expected)
    assert len(expected) + 7 == len(METRICS)


def test_an_undefined_score_is_null():
    assert Predictions(target(0), np.ones(3), np.zeros((3, 1))).scores(["r2"]) == {"r2": None}
    assert Predictions(target(2), np.zeros(2), np.array([[0.9, 0.1]] * 2)).scores(
        ["auc", "f1"]
    ) == {
        "auc": None,
        "f1": None,
    }


def test_an_unseen_label_is_always_wrong():
    assert Predictions(target(2), np.array([-1.0, 1]), np.array([[0.1, 0.9]] * 2)).scores(
        ["accuracy"]
    ) == {"accuracy": 0.5}


@pytest.mark.parametrize(
    "kind", [k for k in get_args(get_args(Loss)[0]) if k not in (Pinball, FormulaLoss)]
)
def test_losses_match_keras(kind):
    from specnet.training.backend import keras
    from specnet.training.network import to_keras

    options = {"label_smoothing": 0.1, "apply_class_balancing": True, "delta": 0.2}
    loss = kind(**{name: value for name, value in options.items() if name in kind.model_fields})
    random = np.random.default_rng(0)
    given, true = random.dirichlet(np.ones(3), 50), np.eye(3)[random.integers(3, size=50)]
    if loss.task != "multiclass":
        given, true = given[:, :1], true[:, :1] + (loss.task == "regression") * 0.3
    assert by_row(config_of(loss), true, given).mean() == pytest.approx(
        float(to_keras(config_of(loss), keras.losses)(true, given)), rel=1e-4
    )


@settings(max_examples=10)
@given(seeds, st.sampled_from(["f1", "accuracy", "balanced_accuracy"]))
def test_no_threshold_beats_the_chosen_one(seed, name):
    random = np.random.default_rng(seed)
    scores = random.random(25).round(1) * 0.9 + 0.05
    true = np.append([True, False], random.random(23) < scores[2:])
    scored = [
        getattr(metrics, f"{name}_score")(true, scores >= cut)
        for cut in [_best_threshold(name, true, scores), *set(scores)]
    ]
    assert scored[0] == pytest.approx(max(scored))


def test_the_interval_is_the_conformal_quantile():
    assert half_width("y", Residuals(count=99, quantiles=tuple(range(1, 100))), 0.9) == 90


def test_the_bootstrap_matches_the_standard_error_and_widens_for_groups():
    errors = np.repeat(np.random.default_rng(0).normal(size=100), 9)
    low, high = bootstrap.interval(bootstrap.resampled_means([errors])[0])
    assert high - low == pytest.approx(2 * 1.96 * errors.std() / 30, rel=0.1)
    low_by_group, high_by_group = bootstrap.interval(
        bootstrap.resampled_means([errors], np.arange(900) // 9)[0]
    )
    assert (high_by_group - low_by_group) / (high - low) == pytest.approx(3, rel=0.15)
