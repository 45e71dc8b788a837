"""Every metric, defined once, from predictions.

They run at each epoch, where scikit-learn's checks of its input would cost more than training.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from specnet.encoding.targets import Head, choose
from specnet.evaluation.losses import EPSILON, row_losses
from specnet.records.arrays import Floats, Mask, Rows
from specnet.records.outcome import Scores
from specnet.records.plan import Target


@dataclass(frozen=True)
class Judged:
    """One target's true values beside estimates: a column of numbers, or probabilities.

    A label that the model never saw has a negative code, and is always predicted wrongly.
    """

    target: Target
    truth: Floats
    estimate: Floats
    threshold: float = 0.5

    def at(self, rows: Rows | Mask) -> "Judged":
        return Judged(self.target, self.truth[rows], self.estimate[rows], self.threshold)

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
        if not self.target.levels:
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
    head: Head, outputs: Floats, truth: Floats, names: Iterable[str], threshold: float = 0.5
) -> Scores:
    """Metrics from the network's outputs, which the loss needs."""
    with np.errstate(all="ignore"):
        scores = Judged(head.target, truth, head.estimate(outputs), threshold).scores(names)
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


def _auc(judged: Judged) -> float:
    target = judged.target
    codes = [target.positive] if target.is_binary else np.flatnonzero(judged.tallies[2][:-1])
    areas = [_area(judged.codes == code, judged.estimate[:, code]) for code in codes]
    return float(np.mean(areas)) if areas else math.nan


def _by_label(ratio: Callable[[Rows, Rows, Rows], tuple[Rows, Rows]]) -> Callable[[Judged], float]:
    """The positive label's ratio or, past two classes, the mean over the labels that occur."""

    def metric(judged: Judged) -> float:
        _, chosen, true = judged.tallies
        above, below = ratio(*judged.tallies)
        if judged.target.is_binary:
            return float(above[judged.target.positive] / below[judged.target.positive])
        return float((above / np.maximum(below, 1))[chosen + true > 0].mean())

    return metric


def _r2(judged: Judged) -> float:
    return 1 - judged.row_errors.mean() / judged.truth.var() if np.ptp(judged.truth) else math.nan


METRICS: dict[str, Callable[[Judged], float]] = {
    "mse": lambda judged: judged.row_errors.mean(),
    "rmse": lambda judged: math.sqrt(judged.errors @ judged.errors / len(judged.errors)),
    "mae": lambda judged: np.abs(judged.errors).sum() / len(judged.errors),
    "mape": lambda judged: 100 * np.abs(judged.errors / judged.truth).mean(),
    "r2": _r2,
    "accuracy": lambda judged: np.count_nonzero(judged.chosen == judged.codes) / len(judged.codes),
    "log_loss": lambda judged: judged.row_errors.mean(),
    "auc": _auc,
    "f1": _by_label(lambda hits, chosen, true: (2 * hits, chosen + true)),
    "precision": _by_label(lambda hits, chosen, _: (hits, chosen)),
    "recall": _by_label(lambda hits, _, true: (hits, true)),
    "balanced_accuracy": lambda judged: float(np.nanmean(judged.tallies[0] / judged.tallies[2])),
}


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
