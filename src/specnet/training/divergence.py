"""The likely cause of a loss that stops being finite."""

import math

import numpy as np
from pydantic import TypeAdapter

from specnet.diagnostics import Key, SpecnetError, errors
from specnet.diagnostics.wording import figure, listed, quoted
from specnet.records.arrays import Matrix
from specnet.records.config import Config
from specnet.records.plan import MUON_ADAM, Plan, Schedule
from specnet.spec.optimizers import KerasOptimizer, Optimizer
from specnet.training.examples import Examples
from specnet.training.loop import EpochResult

_LARGE = 100


def diverged(
    plan: Plan, schedule: Schedule, examples: Examples, epoch: int, result: EpochResult
) -> SpecnetError:
    only_validation = math.isfinite(result.loss) and not math.isfinite(result.validation_loss)
    cause, help, at = _likely_cause(plan, schedule.optimizer, examples)
    loss = "validation loss" if only_validation else "loss"
    message = f"the {loss} stopped being finite in epoch {epoch}; the likely cause is {cause}"
    return errors.DIVERGED.error(message, help, at)


def _likely_cause(plan: Plan, optimizer: Config, examples: Examples) -> tuple[str, str, Key]:
    rate, is_sane = optimizer["learning_rate"], True
    if optimizer.type != MUON_ADAM:
        written = TypeAdapter[KerasOptimizer](Optimizer).validate_python(optimizer.model_dump())
        rate, is_sane = written.peak_rate, written.peak_rate <= written.highest_sane_rate
    formulas = [one.loss["formula"] for one in plan.outputs if one.loss.type == "formula"]
    if is_sane and formulas:
        cause = f"a prediction for which {listed(formulas, 'or')} is undefined or too large"
        help = (
            "keep `pred` in range, as in log(max(pred, 0.001)) or with a softplus output, "
            "or give the optimizer clipnorm = 1.0"
        )
        return cause, help, ("train", "loss")
    if is_sane:
        inputs, answers = (_largest(matrix) for matrix in (examples.inputs, examples.answers))
        slots = [(slot, entry.is_index) for entry in plan.inputs for slot in entry.slots]
        sizes = [
            (size, slot.column)
            for size, (slot, is_index) in zip(inputs, slots, strict=True)
            if not is_index
        ]
        sizes += [(answers[head.units[0]], head.target.name) for head in examples.heads]
        sizes += [(answers[-1], plan.weight)] if plan.weight else []
        size, name = max(sizes)
        if size > _LARGE:
            cause = (
                f"{quoted(name)}, which reaches the network with values as large as {figure(size)}"
            )
            help = (
                'scale it, as with encoding = "standard" or "quantile", or lower the learning rate'
            )
            return cause, help, ("columns", name)
    cause = f"the learning rate, {rate:g} with {optimizer.type}"
    help = "lower the learning rate tenfold, or give the optimizer clipnorm = 1.0"
    return cause, help, ("train", "optimizer", "learning_rate")


def _largest(matrix: Matrix) -> list[float]:
    return list(np.maximum(matrix.max(axis=0), -matrix.min(axis=0)).tolist())
