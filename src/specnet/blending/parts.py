"""Fitting a Plan's parts: out of fold for their weights, and then once on all the rows."""

import math

import numpy as np

from specnet.blending.inputs import PartJob, PartSettings, PartTask
from specnet.blending.linear import LinearPart
from specnet.blending.trees import TreesPart
from specnet.encoding.targets import Head, heads_of
from specnet.evaluation.threads import quiet_and_serial
from specnet.onnx.backend import ONNX
from specnet.onnx.graph import Graph, Value, side_by_side
from specnet.records.arrays import Floats, Fold
from specnet.records.plan import BLEND, Array, BlendPart, Input, Slot, Transform

Key = tuple[str, str]
"""A part's kind and its output."""


class PartFitter:
    def __init__(self, job: PartJob, settings: PartSettings) -> None:
        """`out_of_fold` fills in the `settings`, and `final` follows them."""
        self._job, self._heads = job, {head.output.node: head for head in heads_of(job.plan)}
        self._penalties, self._rounds = settings.penalties, settings.rounds

    def out_of_fold(self) -> dict[Key, Floats]:
        """Each part's outputs for the `blended_rows`, by kind and output."""
        found: dict[Key, Floats] = {}
        for part in self._job.plan.parts:
            node, task = part.output, self._job.tasks[part.output].task
            if not all(map(self._job.tasks[node].can_learn, task.folds)):
                continue
            given = np.zeros((len(task.truth), len(self._heads[node].units)))
            trend, rounds = np.zeros_like(given), []
            for fold in task.folds:
                fitted = self._fit(part, fold)
                given[fold.validation] = fitted.predict(fold.validation)
                if isinstance(fitted, TreesPart):
                    rounds.append(fitted.rounds * len(given) / len(fold.train))
                elif self._job.is_by_time and not task.classes:
                    x = task.numbers[fold.validation]
                    beyond = x - x.clip(fitted.low, fitted.high)
                    trend[fold.validation, 0] = beyond @ fitted.slopes(self._job.may_extrapolate)
            if rounds:
                self._rounds[node] = math.ceil(np.mean(rounds))
            found[part.kind, node] = _as_output(self._heads[node], given[self._job.asked])
            if trend.any():
                found["trend", node] = trend[self._job.asked]
        return found

    def final(self) -> tuple[list[BlendPart], Input | None]:
        """The parts that are left once a trend without slopes is dropped, and their one input."""
        plan, graph = self._job.plan, Graph("b")
        values = graph.input("values", np.float64, plan.value_count)
        numbers, levels = self._job.inputs(values, ONNX)
        fits: dict[tuple[bool, str], LinearPart | TreesPart] = {}
        kept, outputs = [], []
        for part in plan.parts:
            key, head = (part.kind == "trees", part.output), self._heads[part.output]
            job = self._job.tasks[part.output]
            everything = Fold(np.arange(len(job.task.truth)), np.arange(0))
            fitted = fits[key] = fits.get(key) or self._fit(part, everything)
            if part.kind != "trend":
                outputs.append(_activated(head, job, fitted.lowered(numbers, levels)))
            elif (
                isinstance(fitted, LinearPart)
                and (slopes := fitted.slopes(self._job.may_extrapolate)).any()
            ):
                beyond = numbers - ONNX.clip(numbers, fitted.low, fitted.high)
                outputs.append(beyond.op("MatMul", slopes[:, None]))
            else:
                continue
            kept.append(part)
        if not kept:
            return [], None
        slots: list[Slot] = []
        for part in kept:
            head = self._heads[part.output]
            slot = Slot(
                column=head.target.name, label=f"{head.target.name} ({part.kind})", steps=()
            )
            slots += [slot] * len(head.units)
        graph.output("parts", side_by_side(outputs), len(slots))
        arrays = {"model": Array.of(np.frombuffer(graph.serialized(), np.uint8), "|u1")}
        sources = tuple(feature.name for feature in plan.features)
        transform = Transform(kind="onnx", sources=sources, arrays=arrays)
        return kept, Input(name=BLEND, slots=tuple(slots), transform=transform)

    def _fit(self, part: BlendPart, fold: Fold) -> LinearPart | TreesPart:
        job = self._job.tasks[part.output]
        if part.kind == "trees":
            rounds = None if fold.validation.size else self._rounds[part.output]
            return TreesPart(job, fold, self._job.most_rounds, rounds)
        with quiet_and_serial():
            return LinearPart(job, fold.train, self._penalties, part.output)


def _as_output(head: Head, given: Floats) -> Floats:
    """Probabilities as the network gives them."""
    if not head.output.gives_logits:
        return given
    logs = np.log(given.clip(1e-12))
    if head.output.task == "binary":
        logs -= np.log((1 - given).clip(1e-12))
    return np.asarray(logs)


def _activated(head: Head, job: PartTask, scores: Value) -> Value:
    """From a part's number or logits to the units of the network's output."""
    if not job.task.classes:
        return scores
    if not head.output.gives_logits:
        given = scores.op("Softmax")
        return given if job.positive is None else ONNX.columns(given, [job.positive])
    if job.positive is None:
        return scores.op("LogSoftmax")
    own, other = (ONNX.columns(scores, [code]) for code in (job.positive, 1 - job.positive))
    difference: Value = own - other
    return difference
