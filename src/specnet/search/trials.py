"""One trial: a fit with some settings, judged on validation rows alone."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from specnet.api.model import fit_model
from specnet.api.space import objective
from specnet.compiler.monitors import VALIDATION
from specnet.compiler.planning import compile_plan
from specnet.compiler.prepare import prepare_or_raise
from specnet.diagnostics import Problems, SpecnetError
from specnet.records.outcome import Epoch
from specnet.search.workers import Shared
from specnet.spec.loading import load_spec

MILESTONES = (0.25, 0.5, 0.75)
"""The shares of its epochs at which a trial is compared with the finished ones."""


@dataclass(frozen=True)
class Attempt:
    settings: dict[str, Any]
    bars: list[float]
    """The error to stay under at each milestone; none if the trial may not be pruned."""


@dataclass(frozen=True)
class Result:
    state: Literal["complete", "pruned", "failed"]
    value: float | None
    errors: list[float]
    """The best score so far at each milestone, negated if higher is better."""
    reason: str = ""


class _Pruned(Exception):
    pass


def run_trial(shared: Shared, attempt: Attempt) -> Result:
    """Settings that diverge or do not compile fail their own trial, and no more."""
    try:
        return _run(shared, attempt)
    except SpecnetError as error:
        return Result("failed", None, [], error.diagnostics[0].message)


def _run(shared: Shared, attempt: Attempt) -> Result:
    loaded = load_spec(shared.tree, attempt.settings)
    Problems(loaded.problems).raise_any()
    prepared = prepare_or_raise(loaded.spec, shared.table)
    score = objective(prepared)
    compiled = compile_plan(prepared, also_follow=score)
    sign, lowest, errors = 1 if score.mode == "min" else -1, math.inf, list[float]()
    due = [math.ceil(share * compiled.plan.schedule.epochs) for share in MILESTONES]

    def on_epoch(member: int, record: Epoch) -> None:
        nonlocal lowest
        shared.stop_if_halted()
        if member == 0 and (value := record[VALIDATION + score.name]) is not None:
            lowest = min(lowest, sign * value)
            while len(errors) < len(due) and (record["epoch"] or 0) >= due[len(errors)]:
                errors.append(lowest)
                if attempt.bars and lowest > attempt.bars[len(errors) - 1]:
                    raise _Pruned

    try:
        model = fit_model(compiled, on_epoch=on_epoch)
    except _Pruned:
        return Result("pruned", sign * lowest, errors)
    scores = model.scores(prepared.parts.validation, model.fitted.validation_outputs)
    if score.target is not None:
        value = scores[score.target][score.metric]
    else:
        # Without penalties, so that trials with different regularisers compare fairly.
        losses = [
            output.loss_weight
            / len(output.targets)
            * (math.nan if (x := scores[name]["loss"]) is None else x)
            for output in compiled.plan.network.outputs
            for name in output.targets
        ]
        value = sum(losses)
    if value is None or not math.isfinite(value):
        return Result("failed", None, [], f"{score.name} is undefined on the validation rows")
    return Result("complete", value, errors + [lowest] * (len(due) - len(errors)))
