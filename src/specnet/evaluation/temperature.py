"""Softening or sharpening probabilities by one factor, chosen on validation rows (Guo, 2017)."""

import numpy as np

from specnet.encoding.targets import Head, Truths
from specnet.records.arrays import Floats

TEMPERATURES = 2 ** np.linspace(-1.5, 2, 15)
_MOST_CELLS = 100_000


def tempered_loss(heads: list[Head], outputs: Floats, truths: Truths, weights: Floats) -> float:
    """The loss if each category had its best temperature: what an epoch is worth in the end."""
    return sum(_losses(head, outputs, truths[head.target.name], weights).min() for head in heads)


def best_temperature(head: Head, outputs: Floats, truth: Floats, weights: Floats) -> float:
    # A pull towards 1, so that a few rows that are all right cannot argue for certainty.
    summed = _losses(head, outputs, truth, weights) * len(truth) / (weights.mean() or 1)
    return float(TEMPERATURES[(summed + 2 * np.log2(TEMPERATURES) ** 2).argmin()])


def tempered(head: Head, outputs: Floats, temperature: float) -> Floats:
    """What the head's units would give with their logits divided by `temperature`."""
    odds = np.exp(_logits(head, outputs) / temperature)
    return np.asarray((odds / odds.sum(axis=1, keepdims=True))[:, -len(head.units) :])


def _logits(head: Head, outputs: Floats) -> Floats:
    given = outputs[:, head.units]
    both = (
        np.hstack([np.maximum(1 - given, 3e-8), given]) if head.output.task == "binary" else given
    )
    return np.log(np.maximum(both, 1e-37))


def _losses(head: Head, outputs: Floats, truth: Floats, weights: Floats) -> Floats:
    """A category's cross-entropy at each temperature, or a number's one squared error."""
    sample = slice(None, None, len(outputs) * len(head.units) // _MOST_CELLS + 1)
    outputs, taught, weights = outputs[sample], head.taught(truth[sample]), weights[sample]
    if head.output.task == "regression":
        return np.asarray(
            np.mean(weights[:, None] * (outputs[:, head.units] - taught) ** 2, axis=0)
        )
    taught = np.hstack([1 - taught, taught]) if head.output.task == "binary" else taught
    logits = _logits(head, outputs)
    scaled = (logits - logits.max(axis=1, keepdims=True)).astype(np.float32)
    # The temperature is for the probabilities that users see, once class weights are undone.
    undone = np.log(head.target.class_weights or np.ones(logits.shape[1]), dtype=np.float32)
    undone = undone[::-1] if head.output.task == "binary" and not head.target.positive else undone
    spread = [np.log(np.exp(scaled / np.float32(t) - undone).sum(axis=1)) for t in TEMPERATURES]
    right = (taught * scaled).sum(axis=1) / TEMPERATURES[:, None] - (taught * undone).sum(axis=1)
    return np.asarray(np.mean((np.array(spread) - right) * weights, axis=1))
