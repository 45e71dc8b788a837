"""The evidence behind a verdict: what the errors on a number or a category look like."""

from collections import Counter

import numpy as np

from specnet.columns.ordered import histogram
from specnet.encoding.targets import Head
from specnet.evaluation import calibration
from specnet.evaluation.metrics import Predictions, ranked_counts
from specnet.records.arrays import Floats, Rows, thinned
from specnet.records.outcome import Residuals
from specnet.records.report import (
    CategoryFindings,
    ClassScores,
    ConfusedPair,
    Coverage,
    Curve,
    Cutoff,
    NumberFindings,
)

OTHERS = "(others)"
_POINTS = 1_500
_CURVE_POINTS = 120
_CURVES = 6
_CONFUSION_LABELS = 30
_CONFUSED_PAIRS = 8
_INTERVAL_LEVELS = (0.8, 0.9, 0.95)


def number_findings(predictions: Predictions, coverage: list[Coverage]) -> NumberFindings | None:
    finite = np.flatnonzero(np.isfinite(predictions.errors))
    if not finite.size:
        return None
    sample = thinned(finite, _POINTS)
    return NumberFindings(
        true=predictions.truth[sample].tolist(),
        predicted=predictions.estimate[sample, 0].tolist(),
        errors=histogram(predictions.errors[finite], 30),
        coverage=coverage,
    )


def interval_coverage(
    head: Head, outputs: Floats, truth: Floats, residuals: Residuals
) -> list[Coverage]:
    found = []
    for level in _INTERVAL_LEVELS:
        if residuals.count >= calibration.rows_needed(level):
            half = calibration.half_width(head.target.name, residuals, level)
            low, high = calibration.bounds(head, outputs, half)
            covered, width = ((low <= truth) & (truth <= high)).mean(), np.median(high - low)
            found += (
                [Coverage(level=level, covered=covered, width=width)] if np.isfinite(width) else []
            )
    return found


def category_findings(
    predictions: Predictions, trained: Rows, cutoffs: list[Cutoff]
) -> CategoryFindings:
    """`trained` counts each label in the training rows."""
    target = predictions.target
    hits, chosen, true = (tally[:-1].tolist() for tally in predictions.tallies)
    commonest = np.argsort(-np.array(true), kind="stable")
    curved = [target.positive] if target.is_binary else sorted(commonest[:_CURVES])
    curves = [
        _curves(predictions, code) for code in curved if 0 < true[code] < len(predictions.truth)
    ]
    labels, confusion = _confusion(predictions, np.sort(commonest[:_CONFUSION_LABELS]))
    return CategoryFindings(
        classes=[
            ClassScores(
                label=label,
                trained=int(trained[code]),
                judged=true[code],
                precision=_ratio(hits[code], chosen[code]),
                recall=_ratio(hits[code], true[code]),
                f1=_ratio(2 * hits[code], chosen[code] + true[code]),
            )
            for code, label in enumerate(target.levels)
        ],
        confusion_labels=labels,
        confusion=confusion,
        roc=[roc for roc, _ in curves],
        precision_recall=[precision_recall for _, precision_recall in curves],
        reliability=_reliability(predictions),
        positive=target.levels[target.positive] if target.is_binary else None,
        threshold=predictions.threshold if target.is_binary else None,
        cutoffs=cutoffs,
        confused=[] if target.is_binary else _confused_pairs(predictions),
    )


def worst_rows(predictions: Predictions, most: int) -> Rows:
    """The largest errors or, for a category, the most confident mistakes."""
    badness = predictions.row_errors
    if predictions.target.has_classes:
        confidence = predictions.estimate[np.arange(len(predictions.chosen)), predictions.chosen]
        badness = confidence * (predictions.chosen != predictions.codes)
    worst = np.argsort(-badness, kind="stable")[:most]
    return worst[badness[worst] > 0]


def _ratio(above: int, below: int) -> float | None:
    return above / below if below else None


def _confusion(predictions: Predictions, shown: Rows) -> tuple[list[str], list[list[int]]]:
    cells = np.full(len(predictions.target.levels) + 1, len(shown))
    cells[shown] = np.arange(len(shown))
    matrix = np.zeros((len(shown) + 1,) * 2, dtype=int)
    np.add.at(matrix, (cells[predictions.codes], cells[predictions.chosen]), 1)
    labels = [predictions.target.levels[code] for code in shown]
    if matrix[-1].any() or matrix[:, -1].any():
        return [*labels, OTHERS], matrix.tolist()
    return labels, matrix[:-1, :-1].tolist()


def _confused_pairs(predictions: Predictions) -> list[ConfusedPair]:
    """Most mistakes first, and within a pair the commoner mistake first."""
    wrong = (predictions.codes != predictions.chosen) & (predictions.codes >= 0)
    true, chosen = predictions.codes[wrong].tolist(), predictions.chosen[wrong].tolist()
    counts, labels = Counter(zip(true, chosen, strict=True)), predictions.target.levels
    pairs = [(a, b) for a, b in sorted(counts) if (counts[a, b], b) > (counts[b, a], a)]
    pairs.sort(key=lambda pair: -counts[pair] - counts[pair[::-1]])
    return [
        ConfusedPair(
            first=labels[a],
            second=labels[b],
            first_as_second=counts[a, b],
            second_as_first=counts[b, a],
        )
        for a, b in pairs[:_CONFUSED_PAIRS]
    ]


def _curves(predictions: Predictions, code: int) -> tuple[Curve, Curve]:
    _, true, false = ranked_counts(predictions.codes == code, predictions.estimate[:, code])
    recall, fallout = true / true[-1], false / false[-1]
    # Evenly spaced along the ROC curve, so that its corner keeps its detail.
    kept = np.unique(np.searchsorted(recall + fallout, np.linspace(0, 2, _CURVE_POINTS)))
    label, precision = predictions.target.levels[code], true / (true + false)
    return (
        _curve(label, np.append(0, fallout[kept]), np.append(0, recall[kept])),
        _curve(label, np.append(0, recall[kept]), np.append(precision[0], precision[kept])),
    )


def _reliability(predictions: Predictions) -> Curve:
    """How often a claim of each strength is right: of the positive label, or of the chosen one."""
    target = predictions.target
    claimed = (
        np.full(len(predictions.codes), target.positive) if target.is_binary else predictions.chosen
    )
    strength = np.nan_to_num(predictions.estimate[np.arange(len(claimed)), claimed])
    bins = np.minimum(strength * 10, 9).astype(int)
    counts = np.bincount(bins)
    used = counts >= min(5, int(counts.max()))
    said, right = (
        np.bincount(bins, x)[used] / counts[used] for x in (strength, claimed == predictions.codes)
    )
    return _curve("", said, right)


def _curve(label: str, x: Floats, y: Floats) -> Curve:
    return Curve(label=label, x=x.round(4).tolist(), y=y.round(4).tolist())
