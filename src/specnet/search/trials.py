"""One trial: a fit with some settings, judged on validation rows alone."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from specnet.compiler.monitors import Score
from specnet.compiler.planning import Compiled, compile_plan
from specnet.compiler.prepare.prepared import prepare_or_raise
from specnet.diagnostics import Problems, SpecnetError
from specnet.encoding.targets import heads_of
from specnet.evaluation.calibration import threshold_of
from specnet.evaluation.losses import total_loss
from specnet.evaluation.metrics import score
from specnet.pipeline.fitting import fit_with_validation
from specnet.pipeline.search_space import objective
from specnet.records.arrays import Floats, Rows
from specnet.records.outcome import Epoch
from specnet.search.workers import Shared
from specnet.spec.loading import load_spec

MILESTONES = (0.25, 0.5, 0.75)
"""The shares of its epochs at which a trial is compared with the finished ones."""


@dataclass(frozen=True)
class TrialRequest:
    settings: dict[str, Any]
    medians: list[float]
    """The error to stay under at each milestone; none if the trial may not be pruned."""


@dataclass(frozen=True)
class TrialResult:
    state: Literal["complete", "pruned", "failed"]
    value: float | None
    errors: list[float]
    """The best score so far at each milestone, negated if higher is better."""
    reason: str = ""


class _Pruned(Exception):
    pass


def run_trial(shared: Shared, request: TrialRequest) -> TrialResult:
    """Settings that diverge or do not compile fail their own trial, and no more."""
    try:
        return _run(shared, request)
    except SpecnetError as error:
        return TrialResult("failed", None, [], error.diagnostics[0].message)


def _run(shared: Shared, request: TrialRequest) -> TrialResult:
    loaded = load_spec(shared.tree, request.settings)
    Problems(loaded.problems).raise_any()
    compiled = compile_plan(prepare_or_raise(loaded.spec, shared.table))
    goal, parts = objective(compiled.prepared), compiled.prepared.parts
    watched = _ValidationScore(compiled, goal, parts.fitting[parts.folds[0].validation])
    sign, lowest, errors = 1 if goal.mode == "min" else -1, math.inf, list[float]()
    due = [math.ceil(share * compiled.plan.members[0].schedule.epochs) for share in MILESTONES]

    def on_epoch(member: int, record: Epoch, outputs: Floats) -> None:
        nonlocal lowest
        shared.stop_if_halted()
        if member == 0 and (value := watched.of(outputs)) is not None:
            lowest = min(lowest, sign * value)
            while len(errors) < len(due) and (record["epoch"] or 0) >= due[len(errors)]:
                errors.append(lowest)
                if request.medians and lowest > request.medians[len(errors) - 1]:
                    raise _Pruned

    try:
        model = fit_with_validation(compiled, on_epoch=on_epoch)
    except _Pruned:
        return TrialResult("pruned", sign * lowest, errors)
    value = _ValidationScore(compiled, goal, model.validation_rows).of(model.validation_outputs)
    if value is None or not math.isfinite(value):
        return TrialResult("failed", None, [], f"{goal.name} is undefined on the validation rows")
    return TrialResult("complete", value, errors + [lowest] * (len(due) - len(errors)))


class _ValidationScore:
    """The search's score on some validation rows, for pruning and for ranking alike."""

    def __init__(self, compiled: Compiled, goal: Score, rows: Rows) -> None:
        self._goal, self._heads = goal, heads_of(compiled.plan)
        self._truths, self._weights = compiled.truths(rows), compiled.weights(rows)

    def of(self, outputs: Floats) -> float | None:
        name, metric = self._goal.target, self._goal.metric
        if name is None:
            return total_loss(self._heads, outputs, self._truths, self._weights)
        head, truth = next(h for h in self._heads if h.target.name == name), self._truths[name]
        return score(head, outputs, truth, [metric], threshold_of(head, outputs, truth))[metric]
