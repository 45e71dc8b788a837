"""What simpler models make of the same rows: a constant, a linear model and boosted trees."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from specnet.records.arrays import Floats, Matrix

CONSTANT, LINEAR, TREES = "constant", "linear", "boosted trees"

_MOST_ROWS, _FEWEST_ROWS = 100_000, 2_000
_CELL_BUDGET = 10_000_000
"""Rows times inputs times classes, which keeps the baselines to seconds on any table."""

_MOST_TREES, _MOST_BINS = 1_000, 30_000


@dataclass(frozen=True)
class Lesson:
    """One target on plainly encoded features. `classes` is 0 for a number."""

    inputs: Matrix
    truth: Floats
    weights: Floats | None
    judged_inputs: Matrix
    classes: int


def affordable_rows(inputs: int, outputs: int) -> int:
    return min(max(_CELL_BUDGET // (inputs * outputs), _FEWEST_ROWS), _MOST_ROWS)


def rounds(classes: int) -> int:
    """Boosting grows a tree for each class in each round."""
    return min(max(_MOST_TREES // (classes if classes > 2 else 1), 5), 100)


def description(name: str, classes: int, rows: int) -> str:
    models = {
        CONSTANT: "the classes' shares" if classes else "the mean",
        LINEAR: "logistic regression" if classes else "ridge regression",
        TREES: f"histogram gradient boosting, {rounds(classes)} rounds",
    }
    return f"{models[name]}, from {rows:,} training rows"


def estimates(lesson: Lesson) -> dict[str, Floats]:
    """Each baseline's numbers or probabilities for the judged rows."""
    from sklearn import dummy, ensemble, linear_model
    from threadpoolctl import threadpool_limits

    boosting: dict[str, Any] = {
        "max_iter": rounds(lesson.classes),
        "early_stopping": False,
        "random_state": 0,
    }
    # Each split scans every bin of every input.
    boosting["max_bins"] = min(max(_MOST_BINS // lesson.inputs.shape[1], 16), 255)
    # With its default of 20 rows a leaf, a small table would give no split at all.
    boosting["min_samples_leaf"] = min(20, max(1, len(lesson.truth) // 10))
    if not lesson.classes:
        models = {
            CONSTANT: dummy.DummyRegressor(),
            LINEAR: linear_model.Ridge(alpha=0.1),
            TREES: ensemble.HistGradientBoostingRegressor(**boosting),
        }
    else:
        boosting |= {
            "learning_rate": 0.1 if boosting["max_iter"] > 30 else 0.3,
            "l2_regularization": 1.0,
        }
        models = {
            CONSTANT: dummy.DummyClassifier(),
            LINEAR: linear_model.LogisticRegression(),
            TREES: ensemble.HistGradientBoostingClassifier(**boosting),
        }
    # They run beside training, and so take one core.
    with threadpool_limits(1, "openmp"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn|scipy")
        usable = models if np.ptp(lesson.truth) else {CONSTANT: models[CONSTANT]}
        return {name: _estimate(model, lesson) for name, model in usable.items()}


def _estimate(model: Any, lesson: Lesson) -> Floats:
    inputs, judged = lesson.inputs.astype(float), lesson.judged_inputs.astype(float)
    model.fit(inputs, lesson.truth, sample_weight=lesson.weights)
    if not lesson.classes:
        return np.asarray(model.predict(judged), dtype=float).reshape(-1, 1)
    probabilities = np.zeros((len(judged), lesson.classes))
    probabilities[:, model.classes_.astype(int)] = model.predict_proba(judged)
    return probabilities
