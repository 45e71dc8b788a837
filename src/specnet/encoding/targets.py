"""Targets both ways: to what the network is taught, and from its outputs to the user's units."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from specnet.encoding.primitives import NUMPY, Array, Backend, Pipelines, inverse
from specnet.records.arrays import Floats
from specnet.records.plan import Output, Plan, Target

_LEAST_SPREAD = 1e-4

Truths = Mapping[str, Floats]
"""For each target, its numbers or the codes of its labels."""


@dataclass(frozen=True)
class Head:
    """One target, and the units of the network's outputs that predict it."""

    target: Target
    output: Output
    units: np.ndarray
    to_encoded: Pipelines
    to_own_units: Pipelines
    spread_units: np.ndarray | None = None

    def taught(self, truth: Floats) -> Floats:
        """What the units should ideally give."""
        column = truth.reshape(-1, 1)
        if self.output.task == "regression":
            return np.asarray(self.to_encoded(column))
        classes = (
            self.target.positive if self.output.task == "binary" else np.arange(len(self.units))
        )
        return np.asarray(column == classes, dtype=float)

    def activated(self, outputs: Array, xp: Backend = NUMPY) -> Array:
        """The units' values, as probabilities even if the network gives logits."""
        values = xp.columns(outputs, self.units)
        if not self.output.gives_logits:
            return values
        if self.output.task == "binary":
            return 1 / (xp.exp(values * -1) + 1)
        odds = xp.exp(values - xp.row_max(values))
        return odds / xp.row_sum(odds)

    def estimate(self, outputs: Array, xp: Backend = NUMPY) -> Array:
        """One column of numbers in the target's own units, or a probability for each label."""
        values = self.activated(outputs, xp)
        if self.output.task == "regression":
            return self.in_own_units(values, xp)
        if self.output.task == "binary":
            values = xp.side_by_side([1 - values, values][:: 1 if self.target.positive else -1])
        if not self.target.class_weights:
            return values
        # A weight makes its class look that many times as common as it is.
        values = values / np.array(self.target.class_weights)
        return values / xp.row_sum(values)

    def in_own_units(self, encoded: Array, xp: Backend = NUMPY) -> Array:
        """One column of a number target, within its bounds."""
        values, low, high = self.to_own_units(encoded, xp), self.target.min, self.target.max
        if low is None and high is None:
            return values
        return xp.clip(values, -np.inf if low is None else low, np.inf if high is None else high)

    def spread(self, outputs: Array, side: int, xp: Backend = NUMPY) -> Array:
        """The unit in which each row's errors are counted, below (0) or above (1)."""
        if self.spread_units is None:
            return 1.0
        return xp.columns(outputs, self.spread_units[side : side + 1]) + _LEAST_SPREAD

    def shifted(self, outputs: Array, offset: float, xp: Backend = NUMPY) -> Array:
        """The prediction, moved by so many spreads."""
        shift = self.spread(outputs, int(offset > 0), xp) * offset
        return self.in_own_units(self.activated(outputs, xp) + shift, xp)


def heads_of(plan: Plan) -> list[Head]:
    """In the order of `plan.targets`."""
    heads, network = {}, plan.networks[0]
    places = {node: np.arange(span.start, span.stop) for node, span in network.output_spans.items()}
    for output in plan.outputs:
        shares = np.split(places[output.node], len(output.targets))
        for target, units in zip(map(plan.target, output.targets), shares, strict=True):
            forward, back = Pipelines([(0, target.steps)]), Pipelines([(0, inverse(target.steps))])
            spread = places.get(network.spreads.get(target.name, ""))
            heads[target.name] = Head(target, output, units, forward, back, spread)
    return [heads[target.name] for target in plan.targets]


def choose(target: Target, probabilities: Array, threshold: float, xp: Backend = NUMPY) -> Array:
    """One column with the code of each row's predicted label."""
    if not target.is_binary:
        weights = target.class_weights
        return xp.row_argmax(probabilities * np.array(weights) if weights else probabilities)
    is_positive = xp.columns(probabilities, np.array([target.positive])) >= threshold
    return xp.where(is_positive, np.int64(target.positive), np.int64(1 - target.positive))
