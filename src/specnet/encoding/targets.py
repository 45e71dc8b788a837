"""Targets both ways: to what the network is taught, and from its outputs to the user's units."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from specnet.encoding.primitives import NUMPY, Array, Backend, Pipelines, inverse
from specnet.records.arrays import Floats
from specnet.records.plan import Output, Plan, Target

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
            return self.to_own_units(values, xp)
        if self.output.task == "binary":
            values = xp.side_by_side([1 - values, values][:: 1 if self.target.positive else -1])
        if not self.target.class_weights:
            return values
        # A weight makes its class look that many times as common as it is.
        values = values / np.array(self.target.class_weights)
        return values / xp.row_sum(values)


def heads_of(plan: Plan) -> list[Head]:
    """In the order of `plan.targets`."""
    heads = {}
    for output, span in zip(plan.outputs, plan.networks[0].output_spans.values(), strict=True):
        shares = np.split(np.arange(span.start, span.stop), len(output.targets))
        for target, units in zip(map(plan.target, output.targets), shares, strict=True):
            forward, back = Pipelines([(0, target.steps)]), Pipelines([(0, inverse(target.steps))])
            heads[target.name] = Head(target, output, units, forward, back)
    return [heads[target.name] for target in plan.targets]


def choose(target: Target, probabilities: Array, threshold: float, xp: Backend = NUMPY) -> Array:
    """One column with the code of each row's predicted label."""
    if not target.is_binary:
        weights = target.class_weights
        return xp.row_argmax(probabilities * np.array(weights) if weights else probabilities)
    is_positive = xp.columns(probabilities, np.array([target.positive])) >= threshold
    return xp.where(is_positive, np.int64(target.positive), np.int64(1 - target.positive))
