"""Fitting a Plan's parts: out of fold for their weights, and then once on all the rows."""

import math
from collections.abc import Sequence

import numpy as np

from specnet.blending.inputs import PartInputs, PartSettings, PartTask, blended_rows, most_rows
from specnet.blending.linear import LinearPart
from specnet.blending.trees import TreesPart
from specnet.compiler.auto.blend import most_rounds
from specnet.compiler.features import written_encoding
from specnet.compiler.planning import Compiled
from specnet.encoding.targets import Head, heads_of
from specnet.evaluation.baselines import BaselineTask
from specnet.evaluation.threads import quiet_and_serial
from specnet.onnx.backend import ONNX
from specnet.onnx.graph import Graph, Value, side_by_side
from specnet.records.arrays import Floats, Fold, Rows, thinned
from specnet.records.plan import BLEND, Array, BlendPart, Input, Slot, Transform
from specnet.spec.model import Auto

_HELD_OUT = 0.25
"""The most that one fit leaves out. Fewer, larger folds than the members' save time."""

Key = tuple[str, str]
"""A part's kind and its output."""


class PartFitter:
    def __init__(self, compiled: Compiled, settings: PartSettings) -> None:
        """`out_of_fold` fills in the `settings`, and `final` follows them."""
        self._compiled, plan, parts = compiled, compiled.plan, compiled.prepared.parts
        self._asked = blended_rows(compiled)
        self._rows = np.union1d(thinned(parts.train, most_rows(plan)), self._asked)
        values = compiled.features(self._rows, out_of_fold=True)
        self._inputs = PartInputs(plan, values)
        self._numbers, levels = self._inputs(values)
        self._levels, self._folds = levels.astype(np.intp), self._held_out()
        self._heads = {head.output.node: head for head in heads_of(plan)}
        self._penalties, self._rounds = settings.penalties, settings.rounds
        model = compiled.prepared.spec.model
        assert isinstance(model, Auto)
        self._most_rounds = most_rounds(model, plan.targets)

    def out_of_fold(self) -> dict[Key, Floats]:
        """Each part's outputs for the `blended_rows`, by kind and output."""
        found: dict[Key, Floats] = {}
        for part in self._compiled.plan.parts:
            job, node = self._task(part.output), part.output
            if not all(map(job.can_learn, self._folds)):
                continue
            given = np.zeros((len(self._rows), len(self._heads[node].units)))
            trend, rounds = np.zeros_like(given), []
            for fold in self._folds:
                fitted = self._fit(part, job, fold)
                given[fold.validation] = fitted.predict(fold.validation)
                if isinstance(fitted, TreesPart):
                    rounds.append(fitted.rounds * len(self._rows) / len(fold.train))
                elif self._compiled.prepared.splitting.method == "time" and not job.task.classes:
                    x = self._numbers[fold.validation]
                    beyond = x - x.clip(fitted.low, fitted.high)
                    trend[fold.validation, 0] = beyond @ self._slopes(fitted)
            if rounds:
                self._rounds[node] = math.ceil(np.mean(rounds))
            asked = self._rows.searchsorted(self._asked)
            found[part.kind, node] = _as_output(self._heads[node], given[asked])
            if trend.any():
                found["trend", node] = trend[asked]
        return found

    def final(self, parts: Sequence[BlendPart]) -> tuple[list[BlendPart], Input | None]:
        """The parts that are left once a trend without slopes is dropped, and their one input."""
        features, graph = self._compiled.plan.features, Graph("b")
        numbers, levels = self._inputs(
            graph.input("values", np.float64, self._compiled.plan.value_count), ONNX
        )
        everything = Fold(np.arange(len(self._rows)), np.arange(0))
        fits: dict[tuple[bool, str], LinearPart | TreesPart] = {}
        kept, outputs = [], []
        for part in parts:
            key, head = (part.kind == "trees", part.output), self._heads[part.output]
            job = self._task(part.output)
            fitted = fits[key] = fits.get(key) or self._fit(part, job, everything)
            if part.kind != "trend":
                outputs.append(_activated(head, job, fitted.lowered(numbers, levels)))
            elif isinstance(fitted, LinearPart) and (slopes := self._slopes(fitted)).any():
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
        transform = Transform(kind="onnx", sources=tuple(f.name for f in features), arrays=arrays)
        return kept, Input(name=BLEND, slots=tuple(slots), transform=transform)

    def _fit(self, part: BlendPart, job: PartTask, fold: Fold) -> LinearPart | TreesPart:
        if part.kind == "trees":
            rounds = None if fold.validation.size else self._rounds[part.output]
            return TreesPart(job, fold, self._most_rounds, rounds)
        with quiet_and_serial():
            return LinearPart(job, fold.train, self._penalties, part.output)

    def _slopes(self, linear: LinearPart) -> Floats:
        """A feature with a written encoding may already carry the networks past its range."""
        prepared = self._compiled.prepared
        is_own = [written_encoding(prepared, c)[0] is None for c in prepared.columns("feature")]
        return linear.slopes([at is not None and is_own[at] for at in self._inputs.sources])

    def _task(self, node: str) -> PartTask:
        head, compiled = self._heads[node], self._compiled
        target, weights = head.target, compiled.weights(self._rows)
        truth = compiled.values(target, self._rows)
        if target.class_weights:
            weights = weights * np.take(target.class_weights, truth.astype(np.intp))
        is_weighted = np.ptp(weights) > 0
        task = BaselineTask(
            self._numbers,
            self._levels,
            truth if target.has_classes else head.taught(truth)[:, 0],
            weights / weights.mean() if is_weighted else None,
            len(target.levels),
            self._folds,
            math.inf,
        )
        positive = target.positive if head.output.task == "binary" else None
        return PartTask(task, self._inputs.level_count, positive)

    def _held_out(self) -> list[Fold]:
        """The members' validation rows, a few members' at a time."""
        parts, taken = self._compiled.prepared.parts, np.zeros(len(self._rows), dtype=bool)
        groups: list[Rows] = []
        for fold in parts.folds:
            is_own = np.isin(
                self._rows, np.intersect1d(parts.fitting[fold.validation], self._asked)
            )
            if not (own := np.flatnonzero(is_own & ~taken)).size:
                continue
            if groups and len(groups[-1]) + len(own) <= _HELD_OUT * len(self._rows):
                own = np.concatenate([groups.pop(), own])
            groups.append(own)
            taken[own] = True
        return [Fold(np.setdiff1d(np.arange(len(self._rows)), own), own) for own in groups]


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
