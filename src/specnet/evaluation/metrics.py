"""Every metric, defined once, from predictions.

They run at each epoch, where scikit-learn's checks of its input would cost more than training.
None multiplies matrices, since BLAS's threads would then spin on a core that training needs.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from specnet.encoding.targets import Head, choose
from specnet.evaluation.losses import EPSILON, pinball, row_losses
from specnet.records.arrays import Floats, Mask, Rows
from specnet.records.outcome import Scores
from specnet.records.plan import Target


@dataclass(frozen=True)
class Predictions:
    """One target's true values beside estimates: a column of numbers, or probabilities.

    A label that the model never saw has a negative code, and is always predicted wrongly.
    """

    target: Target
    truth: Floats
    estimate: Floats
    threshold: float = 0.5
    quantiles: Floats | None = None
    """Estimates of the target's `quantiles`."""

    @cached_property
    def errors(self) -> Floats:
        return self.estimate[:, 0] - self.truth

    @cached_property
    def codes(self) -> Rows:
        return self.truth.astype(np.intp)

    @cached_property
    def chosen(self) -> Rows:
        return np.asarray(choose(self.target, self.estimate, self.threshold)[:, 0])

    @cached_property
    def row_errors(self) -> Floats:
        """Each row's squared error or, for a category, its log loss."""
        if not self.target.has_classes:
            return self.errors**2
        right = self.estimate[np.arange(len(self.codes)), self.codes] * (self.codes >= 0)
        return np.asarray(-np.log(np.maximum(right, EPSILON)))

    @cached_property
    def tallies(self) -> tuple[Rows, Rows, Rows]:
        """For each label, then the unseen: right predictions, all predictions and true rows."""
        classes = len(self.target.levels) + 1
        right = self.chosen[self.chosen == self.codes]
        hits, chosen, true = (
            np.bincount(x % classes, minlength=classes) for x in (right, self.chosen, self.codes)
        )
        return hits, chosen, true

    @property
    def error(self) -> float:
        return METRICS[self.target.error_metric](self)

    def scores(self, names: Iterable[str]) -> Scores:
        with np.errstate(all="ignore"):
            return {name: _finite(METRICS[name](self)) for name in names if name != "loss"}


def score(
    head: Head,
    outputs: Floats,
    truth: Floats,
    names: Iterable[str],
    threshold: float = 0.5,
    quantiles: Floats | None = None,
) -> Scores:
    """Metrics from the network's outputs, which the loss needs."""
    with np.errstate(all="ignore"):
        scores = Predictions(
            head.target, truth, head.estimate(outputs), threshold, quantiles
        ).scores(names)
        if "loss" not in names:
            return scores
        loss = row_losses(head, outputs, truth).mean()
    return {"loss": _finite(loss)} | scores


def ranked_counts(is_positive: Mask, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Each different score, highest first, and the true and false positives down to it."""
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    true = np.cumsum(is_positive[order], dtype=float)[ends]
    return scores[order[ends]], true, ends + 1 - true


def _area(is_positive: Mask, scores: Floats) -> float:
    _, true, false = ranked_counts(is_positive, scores)
    return float(np.trapezoid(np.append(0, true), np.append(0, false)) / (true[-1] * false[-1]))


def _auc(predictions: Predictions) -> float:
    target = predictions.target
    codes = [target.positive] if target.is_binary else np.flatnonzero(predictions.tallies[2][:-1])
    areas = [_area(predictions.codes == code, predictions.estimate[:, code]) for code in codes]
    return float(np.mean(areas)) if areas else math.nan


def _by_label(
    ratio: Callable[[Rows, Rows, Rows], tuple[Rows, Rows]],
) -> Callable[[Predictions], float]:
    """The positive label's ratio or, past two classes, the mean over the labels that occur."""

    def metric(predictions: Predictions) -> float:
        _, chosen, true = predictions.tallies
        above, below = ratio(*predictions.tallies)
        if predictions.target.is_binary:
            return float(above[predictions.target.positive] / below[predictions.target.positive])
        return float((above / np.maximum(below, 1))[chosen + true > 0].mean())

    return metric


def _r2(predictions: Predictions) -> float:
    return (
        1 - predictions.row_errors.mean() / predictions.truth.var()
        if np.ptp(predictions.truth)
        else math.nan
    )


def _rmsle(predictions: Predictions) -> float:
    """It is undefined for a negative truth. A negative prediction counts as 0."""
    truth = np.where(predictions.truth < 0, np.nan, predictions.truth)
    errors = np.log1p(np.maximum(predictions.estimate[:, 0], 0)) - np.log1p(truth)
    return math.sqrt(np.mean(errors**2))


def _pinball(predictions: Predictions) -> float:
    """The mean over the target's quantiles or, without them, at the one that its loss aims at."""
    target, given = predictions.target, predictions.quantiles
    levels = target.aims_at if given is None else np.array(target.quantiles)
    given = predictions.estimate if given is None else given
    return float(pinball(predictions.truth[:, None] - given, levels).mean())


METRICS: dict[str, Callable[[Predictions], float]] = {
    "mse": lambda predictions: predictions.row_errors.mean(),
    "rmse": lambda predictions: math.sqrt(predictions.row_errors.mean()),
    "mae": lambda predictions: np.abs(predictions.errors).sum() / len(predictions.errors),
    "mape": lambda predictions: 100 * np.abs(predictions.errors / predictions.truth).mean(),
    "r2": _r2,
    "rmsle": _rmsle,
    "pinball": _pinball,
    "accuracy": lambda predictions: (
        np.count_nonzero(predictions.chosen == predictions.codes) / len(predictions.codes)
    ),
    "log_loss": lambda predictions: predictions.row_errors.mean(),
    "auc": _auc,
    "f1": _by_label(lambda hits, chosen, true: (2 * hits, chosen + true)),
    "precision": _by_label(lambda hits, chosen, _: (hits, chosen)),
    "recall": _by_label(lambda hits, _, true: (hits, true)),
    "balanced_accuracy": lambda predictions: float(
        np.nanmean(predictions.tallies[0] / predictions.tallies[2])
    ),
}


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
