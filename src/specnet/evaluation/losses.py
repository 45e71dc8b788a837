"""The losses in NumPy, so that a run can be scored without TensorFlow."""

from collections.abc import Callable
from typing import Any

import numpy as np

from specnet.encoding.primitives import NUMPY
from specnet.encoding.targets import Head, Truths
from specnet.formulas.loss import PRED, TRUE, read_loss
from specnet.formulas.operations import evaluate
from specnet.formulas.syntax import Term
from specnet.records.arrays import Floats
from specnet.records.config import Config

EPSILON = 1e-7
"""Keras's own, which bounds probabilities and divisors."""


def _huber(loss: Config, true: Floats, given: Floats) -> Floats:
    error = np.abs(given - true)
    return np.asarray(
        np.where(error <= loss["delta"], error**2 / 2, loss["delta"] * (error - loss["delta"] / 2))
    )


def pinball(excess: Any, at: Any) -> Any:
    """The quantile loss, given the truth less the prediction. It takes tensors too."""
    return excess * (at - 0.5) + abs(excess) * 0.5


def formula_values(term: Term, true: Floats | float, given: Floats | float) -> Floats:
    """A formula loss, or a part of one. It is NaN where it is undefined."""
    with np.errstate(all="ignore"):
        return np.asarray(evaluate(term, {TRUE: np.asarray(true), PRED: np.asarray(given)}, NUMPY))


def _clipped(probabilities: Floats) -> Floats:
    return np.clip(probabilities, EPSILON, 1 - EPSILON)


def _smoothed(loss: Config, true: Floats) -> Floats:
    return np.asarray(
        true * (1 - loss["label_smoothing"]) + loss["label_smoothing"] / max(2, true.shape[1])
    )


def _binary(loss: Config, true: Floats, given: Floats) -> Floats:
    true, given = _smoothed(loss, true), _clipped(given)
    return -(true * np.log(given) + (1 - true) * np.log1p(-given))


def _binary_focal(loss: Config, true: Floats, given: Floats) -> Floats:
    smooth = _smoothed(loss, true)
    focus = (1 - (smooth * given + (1 - smooth) * (1 - given))) ** loss["gamma"]
    if loss["apply_class_balancing"]:
        focus *= smooth * loss["alpha"] + (1 - smooth) * (1 - loss["alpha"])
    return np.asarray(focus * _binary(loss, true, given))


def _categorical(loss: Config, true: Floats, given: Floats) -> Floats:
    return -_smoothed(loss, true) * np.log(_clipped(given))


def _divergence(_: Config, true: Floats, given: Floats) -> Floats:
    true = np.clip(true, EPSILON, 1)
    return true * np.log(true / np.clip(given, EPSILON, 1))


_BY_UNIT: dict[str, Callable[[Config, Floats, Floats], Any]] = {
    "mean_squared_error": lambda _, true, given: (given - true) ** 2,
    "mean_absolute_error": lambda _, true, given: np.abs(given - true),
    "huber": _huber,
    "log_cosh": lambda _, true, given: np.logaddexp(given - true, true - given) - np.log(2),
    "mean_absolute_percentage_error": lambda _, true, given: (
        100 * np.abs(given - true) / np.maximum(np.abs(true), EPSILON)
    ),
    "mean_squared_logarithmic_error": lambda _, true, given: (
        (np.log1p(np.maximum(given, EPSILON)) - np.log1p(np.maximum(true, EPSILON))) ** 2
    ),
    "poisson": lambda _, true, given: given - true * np.log(given + EPSILON),
    "quantile": lambda loss, true, given: pinball(true - given, loss["at"]),
    "formula": lambda loss, true, given: formula_values(read_loss(loss["formula"]), true, given),
    "binary_crossentropy": _binary,
    "binary_focal_crossentropy": _binary_focal,
    "categorical_crossentropy": _categorical,
    "categorical_focal_crossentropy": lambda loss, true, given: (
        loss["alpha"] * (1 - _clipped(given)) ** loss["gamma"] * _categorical(loss, true, given)
    ),
    "kl_divergence": _divergence,
}


def by_row(loss: Config, taught: Floats, activated: Floats) -> Floats:
    return np.asarray(_BY_UNIT[loss.type](loss, taught, activated).sum(axis=1))


def row_losses(head: Head, outputs: Floats, truth: Floats) -> Floats:
    """One target's loss in each row, without penalties. It is NaN for an unknown label."""
    given = head.activated(outputs)
    given = _clipped(given) if head.output.task == "binary" else given
    losses = by_row(head.output.loss, head.taught(truth), given)
    return np.where(truth < 0, np.nan, losses) if head.target.has_classes else losses


def total_loss(heads: list[Head], outputs: Floats, truths: Truths, weights: Floats) -> float:
    """What training minimises, but without penalties."""
    return sum(
        head.output.loss_weight
        / len(head.output.targets)
        * float(np.mean(weights * row_losses(head, outputs, truths[head.target.name])))
        for head in heads
    )
