"""What validation rows settle after training: thresholds, and the width of intervals."""

import math

import numpy as np

from specnet.diagnostics import errors
from specnet.diagnostics.wording import counted, quoted
from specnet.encoding.targets import Head, Truths
from specnet.evaluation.metrics import ranked_counts
from specnet.records.arrays import Floats, Mask
from specnet.records.outcome import Calibration, Residuals
from specnet.records.plan import ErrorCosts, LeastRecall

FEWEST_RESIDUALS = 20
_KEPT_RESIDUALS = 1000


def calibrate(heads: list[Head], outputs: Floats, truths: Truths) -> Calibration:
    """`outputs` come from members that did not train on these rows. There may be none."""
    thresholds, residuals = {}, {}
    for head in heads:
        target, truth = head.target, truths[head.target.name]
        if target.is_binary:
            thresholds[target.name] = threshold_of(head, outputs, truth)
        elif not target.has_classes:
            misses = head.taught(truth) - head.activated(outputs)
            misses /= np.where(misses > 0, head.spread(outputs, 1), head.spread(outputs, 0))
            sizes = np.sort(np.abs(misses), axis=None)
            offsets = np.quantile(misses, target.quantiles).tolist() if target.quantiles else []
            kept = np.linspace(0, len(sizes) - 1, min(len(sizes), _KEPT_RESIDUALS))
            quantiles = tuple(sizes[np.ceil(kept).astype(int)].tolist())
            residuals[target.name] = Residuals(
                count=len(sizes), quantiles=quantiles, offsets=offsets
            )
    return Calibration(thresholds=thresholds, residuals=residuals)


def threshold_of(head: Head, outputs: Floats, truth: Floats) -> float:
    """The target's own or, if it names a metric or a goal, the best for that on these rows."""
    target = head.target
    if isinstance(target.threshold, float):
        return target.threshold
    scores = head.estimate(outputs)[:, target.positive]
    return _best_threshold(target.threshold, truth == target.positive, scores)


def rows_needed(level: float) -> int:
    return max(FEWEST_RESIDUALS, math.ceil(round(level / (1 - level), 9)))


def half_width(name: str, residuals: Residuals, level: float) -> float:
    """The split-conformal quantile, in the target's encoded units or in spreads."""
    if residuals.count < rows_needed(level):
        raise errors.UNSUITED_REQUEST.error(
            f"a {level * 100:g}% interval for {quoted(name)} needs {rows_needed(level):,} "
            f"validation rows, and this run had {counted(residuals.count, 'row')}",
            "train with more validation rows, or ask for a lower level",
        )
    rank = math.ceil(round((residuals.count + 1) * level, 9)) - 1
    last = len(residuals.quantiles) - 1
    return residuals.quantiles[min(last, math.ceil(rank * last / (residuals.count - 1)))]


def bounds(head: Head, outputs: Floats, half: float) -> tuple[Floats, Floats]:
    """In the target's own units, so that a log target's interval widens with its value."""
    low, high = (head.shifted(outputs, shift)[:, 0] for shift in (-half, half))
    return np.maximum(low, 0) if head.output.loss.type == "poisson" else low, high


def quantiles_of(head: Head, outputs: Floats, residuals: Residuals) -> Floats:
    """A column for each of the target's `quantiles`. Their offsets rise, so they never cross."""
    return np.hstack([head.shifted(outputs, offset) for offset in residuals.offsets])


def _best_threshold(
    goal: str | ErrorCosts | LeastRecall, is_positive: Mask, scores: Floats
) -> float:
    """Halfway between the last score that is taken for positive and the first that is not."""
    cuts, true, false = ranked_counts(is_positive, scores)
    positives, negatives = true[-1], false[-1]
    if not positives or not negatives:
        return 0.5
    if isinstance(goal, ErrorCosts):
        quality = goal.false_negative * true - goal.false_positive * false
        if quality.max() < 0:  # It is cheapest to raise no alarm at all.
            return float((1 + cuts[0]) / 2)
    elif isinstance(goal, LeastRecall):
        quality = true / positives >= goal.recall
    else:
        quality = {
            "accuracy": true - false,
            "f1": true / (true + false + positives),
            "balanced_accuracy": true / positives - false / negatives,
        }[goal]
    best = int(quality.argmax())
    return float((cuts[best] + np.append(cuts, 0)[best + 1]) / 2)
