"""The one predictor: feature values in, answers out, by ONNX Runtime. Safe across threads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from specnet.diagnostics import errors
from specnet.encoding.features import Encoder
from specnet.encoding.runtime import OnnxModel
from specnet.encoding.targets import Head, choose, heads_of
from specnet.evaluation import calibration as intervals
from specnet.evaluation.metrics import score
from specnet.parsing.levels import typed_labels
from specnet.predict.chunks import chunks_of, on_all_cores
from specnet.records.arrays import Floats, Matrix
from specnet.records.outcome import Calibration, Scores
from specnet.records.plan import Plan, Target

Answers = dict[str, np.ndarray]
"""The prediction columns, by name."""

_CHUNK_CELLS = 1 << 17
"""Small enough that each layer's result stays in the processor's cache."""


@dataclass(frozen=True)
class Options:
    threshold: float | None = None
    """For two-class targets, in place of the run's own."""
    interval: float | None = None
    """The share of rows that the number targets' intervals should cover."""
    strict: bool = False
    reasons: int = 0
    """How many of each prediction's largest contributions to add, in words."""
    explains: bool = False
    """Whether to answer with every feature's contribution, in place of the predictions."""

    @property
    def needs_contributions(self) -> bool:
        return self.explains or self.reasons > 0


USUAL = Options()


class Predictor:
    def __init__(self, plan: Plan, model: bytes, calibration: Calibration) -> None:
        self.plan, self.model, self.calibration = plan, model, calibration
        self.encoder, self.heads = Encoder(plan.features, plan.inputs), heads_of(plan)
        self._labels = {target.name: typed_labels(target.levels) for target in plan.targets}
        widest = max(
            self.encoder.width, *(node.width for one in plan.networks for node in one.nodes)
        )
        self._chunk_rows = max(256, _CHUNK_CELLS // widest)
        self._width = plan.output_width
        self._network = OnnxModel(model)

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self.plan, self.model, self.calibration)

    def forward(self, encoded: Matrix) -> Floats:
        outputs = np.empty((len(encoded), self._width))
        for chunk in chunks_of(len(encoded), self._chunk_rows):
            outputs[chunk] = self._network(encoded[chunk])
        return outputs

    def outputs(self, values: Floats) -> Floats:
        """The network's outputs for rows of feature values."""
        outputs = np.empty((len(values), self._width))

        def predict(chunk: slice) -> None:
            outputs[chunk] = self.forward(self.encoder(values[chunk]))

        on_all_cores(predict, chunks_of(len(values), self._chunk_rows))
        return outputs

    def threshold(self, target: Target, options: Options = USUAL) -> float:
        own = self.calibration.thresholds.get(target.name, 0.5)
        return own if options.threshold is None else options.threshold

    def check(self, options: Options) -> None:
        """Refuse options that this run cannot honour, before any row is read."""
        for name, value in (("threshold", options.threshold), ("interval", options.interval)):
            if value is not None and not 0 < value < 1:
                message = f"the {name} is {value}, but must lie between 0 and 1"
                raise errors.UNSUITED_REQUEST.error(message, "give a share, such as 0.9")
        if not isinstance(options.reasons, int | np.integer) or options.reasons < 0:
            message = f"`reasons` is {options.reasons!r}, but must be a count"
            raise errors.UNSUITED_REQUEST.error(message, "give a whole number, such as 3")
        if options.threshold is not None and not self.calibration.thresholds:
            message = "a threshold is for a two-class target, and this run has none"
            raise errors.UNSUITED_REQUEST.error(message, "leave the threshold out")
        if options.interval is not None and not self.calibration.residuals:
            message = "an interval is for a number target, and this run has none"
            raise errors.UNSUITED_REQUEST.error(message, "use the probabilities instead")
        if options.interval is not None:
            for name, residuals in self.calibration.residuals.items():
                intervals.half_width(name, residuals, options.interval)

    def answers(self, outputs: Floats, options: Options = USUAL) -> Answers:
        answers: Answers = {}
        with np.errstate(over="ignore", invalid="ignore"):
            for head in self.heads:
                target, name, estimate = head.target, head.target.name, head.estimate(outputs)
                if target.has_classes:
                    codes = choose(target, estimate, self.threshold(target, options))[:, 0]
                    answers[target.prediction_column] = self._labels[name][codes]
                    answers.update(zip(target.probability_columns, estimate.T, strict=True))
                    continue
                answers[target.prediction_column] = estimate[:, 0]
                if (quantiles := self.quantiles(head, outputs)) is not None:
                    answers.update(zip(target.quantile_columns, quantiles.T, strict=True))
                if options.interval:
                    half = intervals.half_width(
                        name, self.calibration.residuals[name], options.interval
                    )
                    answers[f"{name}_low"], answers[f"{name}_high"] = intervals.bounds(
                        head, outputs, half
                    )
        return answers

    def quantiles(self, head: Head, outputs: Floats) -> Floats | None:
        if not head.target.quantiles:
            return None
        return intervals.quantiles_of(head, outputs, self.calibration.residuals[head.target.name])

    def scores(
        self,
        outputs: Floats,
        truths: dict[str, Floats],
        options: Options = USUAL,
        more: Mapping[str, Sequence[str]] = {},
    ) -> dict[str, Scores]:
        """Each target's metrics and any `more`, over the rows where its true value is known."""
        scores = {}
        for head in self.heads:
            target = head.target
            if target.name in truths and (known := ~np.isnan(truths[target.name])).any():
                truth, threshold = truths[target.name][known], self.threshold(target, options)
                scores[target.name] = score(
                    head,
                    outputs[known],
                    truth,
                    [*target.metrics, *more.get(target.name, ())],
                    threshold,
                    self.quantiles(head, outputs[known]),
                )
        return scores
