"""Weighing several models by their predictions for rows that none of them learned from."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from specnet.encoding.targets import Head
from specnet.evaluation.losses import EPSILON, by_row
from specnet.evaluation.temperature import tempered
from specnet.records.arrays import Floats

_PRIOR_ROWS = 5.0
"""How much evidence the starting shares count for."""

_STEPS = (0.2, 0.05, 0.0125)
_LEAST_SHARE = 0.03
_MOST_ROWS = 20_000
_TEMPERATURES, _TEMPERATURE_SPREAD = (0.6, 0.7, 0.8, 0.9, 1.0, 1.1), 0.2


def blend_weights(
    head: Head, candidates: list[Floats], truth: Floats, row_weights: Floats, prior: Floats
) -> Floats:
    """The likeliest shares, given the starting ones. A model with a very small one gets none."""
    sample = slice(None, None, len(truth) // _MOST_ROWS + 1)
    misfit = _misfit(head, np.array(candidates)[:, sample], truth[sample], row_weights[sample])

    def cost(shares: Floats) -> float:
        with np.errstate(all="ignore"):
            total = misfit(shares) - _PRIOR_ROWS * prior @ np.log(shares + 1e-3)
        return float(np.nan_to_num(total, nan=np.inf))

    shares, lowest = prior, cost(prior)
    moves = list(itertools.permutations(np.eye(len(prior)), 2))
    for size in _STEPS:
        while moves:
            tried = [
                shares + min(size, giver.dot(shares)) * (taker - giver) for giver, taker in moves
            ]
            if not (least := min(costs := list(map(cost, tried)))) < lowest - 1e-3:
                break
            shares, lowest = tried[costs.index(least)], least
    shares = np.where(shares < _LEAST_SHARE, 0, shares)
    return np.asarray(shares / shares.sum())


def blend_temperature(
    head: Head,
    networks: list[Floats],
    parts: list[Floats],
    shares: Floats,
    truth: Floats,
    row_weights: Floats,
) -> float:
    """An average of networks that each have the right temperature is too unsure of itself."""

    def cost(temperature: float) -> float:
        given = [tempered(head, _placed(head, one), temperature) for one in networks] + parts
        misfit = _misfit(head, np.array(given), truth, row_weights)
        return misfit(shares) + math.log(temperature) ** 2 / (2 * _TEMPERATURE_SPREAD**2)

    return min(_TEMPERATURES, key=cost)


def _misfit(
    head: Head, candidates: Floats, truth: Floats, weights: Floats
) -> Callable[[Floats], float]:
    """The negative log-likelihood of a blend, up to a constant."""
    taught, output = head.taught(truth), head.output
    if by_class := head.target.class_weights:  # The models' outputs are not yet corrected.
        weights = weights * np.take(by_class, truth.astype(np.intp))
    weights = weights / (weights.mean() or 1)
    if output.task == "regression" or output.gives_logits:

        def misfit(shares: Floats) -> float:
            given = head.activated(_placed(head, np.tensordot(shares, candidates, 1)))
            losses = by_row(output.loss, taught, given)
            if output.task != "regression" or output.loss.type == "poisson":
                return float(weights @ losses)
            return float(len(losses) / 2 * np.log(weights @ losses + 1e-12))

        return misfit
    right = (candidates * taught).sum(axis=2)
    if output.task == "binary":
        right = np.where(taught[:, 0], right, 1 - candidates[:, :, 0])
    return lambda shares: float(-weights @ np.log(shares @ right + EPSILON))


def _placed(head: Head, units: Floats) -> Floats:
    outputs = np.zeros((len(units), head.units[-1] + 1))
    outputs[:, head.units] = units
    return outputs
