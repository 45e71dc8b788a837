"""Tying output layers to targets, and checking that width, activation and loss suit them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from specnet.compiler.network.configs import config_of
from specnet.compiler.network.formula_loss import check_formula_loss
from specnet.compiler.network.wired import Wired
from specnet.compiler.prepare.prepared import Prepared
from specnet.diagnostics import Diagnostic, Key, errors
from specnet.diagnostics.wording import counted, figure, listed, quoted
from specnet.encoding.primitives import apply
from specnet.records.plan import Output, Target
from specnet.spec import losses
from specnet.spec.column_types import types_with
from specnet.spec.layers import ActivationName, Average
from specnet.spec.losses import KerasLoss, Task, takes_logits
from specnet.spec.metrics import SUITED

USUAL_LOSSES: dict[Task, KerasLoss] = {
    "regression": losses.MeanSquaredError(),
    "binary": losses.BinaryCrossentropy(),
    "multiclass": losses.CategoricalCrossentropy(),
}
ACTIVATIONS: dict[Task, ActivationName] = {
    "regression": "linear",
    "binary": "sigmoid",
    "multiclass": "softmax",
}

_ABOVE_ZERO, _SHARE, _SIGNED = (0.0, math.inf), (0.0, 1.0), (-1.0, 1.0)
_REACH = {
    **dict.fromkeys(("relu", "softplus", "exponential"), _ABOVE_ZERO),
    **dict.fromkeys(("sigmoid", "hard_sigmoid"), _SHARE),
    **dict.fromkeys(("tanh", "hard_tanh", "softsign"), _SIGNED),
    **dict.fromkeys(("elu", "celu"), (-1.0, math.inf)),
    **dict.fromkeys(("silu", "swish", "mish"), (-0.3, math.inf)),
    **dict.fromkeys(("hard_silu", "hard_swish"), (-0.375, math.inf)),
    "gelu": (-0.17, math.inf),
    "selu": (-1.758, math.inf),
    "relu6": (0.0, 6.0),
}


@dataclass(frozen=True)
class OutputRequest:
    """Targets that share an output, with what the spec says of it."""

    node: str
    targets: tuple[str, ...]
    loss: KerasLoss | None
    loss_key: Key = ("train", "loss")
    loss_weight: float = 1.0
    metrics: tuple[str, ...] = ()

    def output(self, task: Task, loss: KerasLoss) -> Output:
        settled = {"node": self.node, "targets": self.targets, "loss_weight": self.loss_weight}
        return Output.model_validate(settled | {"task": task, "loss": config_of(loss)})


def unsuited_metrics(
    metrics: Sequence[str], types: Mapping[str, str], at: Key
) -> Iterator[Diagnostic]:
    for position, metric in enumerate(metrics):
        if not any(metric in SUITED[kind] for kind in types.values()):
            learning = next(iter(types.values()))
            own, other = (types_with(x)[0] for x in sorted(SUITED, key=lambda x: x != learning))
            yield errors.UNSUITED_METRIC(
                f"{quoted(metric)} scores a {other}, but {listed(types)} is a {own}",
                f'use {listed(SUITED[learning][1:4], "or")}, or give the target type = "{other}"',
                (*at, position),
            )


def task_of(last: Wired, width: int, targets: list[Target], loss: KerasLoss | None) -> Task:
    """What the output's units mean, judged by its targets and width."""
    names, first = listed(target.name for target in targets), targets[0]
    if len(targets) == 1 and first.has_classes:
        if first.is_binary and width == 1:
            return "binary"
        task: Task = "multiclass"
        if first.is_binary and width != 2 and not (loss and loss.task == "multiclass"):
            task = "binary"
        needed = len(first.levels) if task == "multiclass" else 1
        reason = f"{names} has {len(first.levels)} classes"
    elif all(not target.has_classes for target in targets) or all(t.is_binary for t in targets):
        task, needed = "binary" if first.has_classes else "regression", len(targets)
        reason = f"it predicts {counted(needed, 'target')}, {names}"
    else:
        raise errors.UNSUITED_OUTPUT.error(
            f"one layer cannot predict {names}: only numbers, or two-class targets, share a layer",
            "give each its own layer in a functional model, under [model.outputs]",
            last.key,
        )
    if width != needed:
        activation = "" if task == "regression" else f', activation = "{ACTIVATIONS[task]}"'
        help = f"units = {needed}{activation}"
        is_dense = last.layer.type == "dense"
        raise errors.UNSUITED_OUTPUT.error(
            f"the last layer has {counted(width, 'unit')}, but {reason}",
            f"use {help}" if is_dense else f"end with a dense layer that has {help}",
            (*last.key, "units"),
        )
    return task


def activation_of(name: str, wired: Mapping[str, Wired]) -> str:
    one = wired.get(name)
    if one and isinstance(one.layer, Average):
        found = {activation_of(source, wired) for source in set(one.sources)}
        return found.pop() if len(found) == 1 else "linear"
    return str(getattr(one and one.layer, "activation", "linear"))


def check_activation(
    prepared: Prepared,
    last: Wired,
    activation: str,
    task: Task,
    loss: KerasLoss,
    targets: list[Target],
) -> None:
    at, names = (*last.key, "activation"), listed(target.name for target in targets)
    needed = "linear" if takes_logits(loss) else ACTIVATIONS[task]
    if activation == "softmax" if task == "regression" else activation != needed:
        why = "logits, as the loss says" if takes_logits(loss) else "probabilities"
        raise errors.UNSUITED_OUTPUT.error(
            f"the last layer's activation is {quoted(activation)}, but {names} needs "
            f"{'numbers' if task == 'regression' else why}",
            f'use activation = "{needed}"'
            if hasattr(last.layer, "activation")
            else f"end with a {needed} activation, after or without this {last.layer.type}",
            at,
        )
    reach = _REACH.get(activation) if task == "regression" else None
    if isinstance(loss, losses.Poisson) and (reach is None or reach[0] < 0):
        message = "the poisson loss needs outputs above zero"
        raise errors.UNSUITED_OUTPUT.error(message, 'use activation = "exponential"', at)
    if reach is None:
        return
    for target in targets:
        low, high = _encoded_range(prepared, target)
        if low < reach[0] - 1e-9 or high > reach[1] + 1e-9:
            raise errors.UNSUITED_OUTPUT.error(
                f"{quoted(activation)} cannot reach all of {quoted(target.name)}, which runs from "
                f"{figure(low)} to {figure(high)} with its {quoted(target.encoding)} encoding",
                'use activation = "linear", or give the target encoding = "minmax"',
                at,
            )


def settled_loss(
    prepared: Prepared, request: OutputRequest, task: Task, targets: list[Target]
) -> KerasLoss:
    loss, names = request.loss or USUAL_LOSSES[task], listed(request.targets)
    if not loss.suits(task):
        output = {
            "regression": f"{names} holds numbers",
            "binary": f"{names} has two classes and one unit",
            "multiclass": f"{names} has a unit for each class",
        }
        raise errors.UNSUITED_LOSS.error(
            f"{quoted(loss.type)} does not suit this output: {output[task]}",
            f'use loss = "{USUAL_LOSSES[task].type}", or leave `loss` out',
            request.loss_key,
        )
    for target in targets:
        if isinstance(loss, losses.FormulaLoss):
            check_formula_loss(prepared, loss.formula, target, (*request.loss_key, "formula"))
        if loss.needs_non_negative and _encoded_range(prepared, target)[0] < 0:
            raise errors.UNSUITED_LOSS.error(
                f"{quoted(loss.type)} is undefined below zero, where {quoted(target.name)} goes",
                'choose another loss, or give the target encoding = "none" or "minmax"',
                request.loss_key,
            )
    return loss


def _encoded_range(prepared: Prepared, target: Target) -> tuple[float, float]:
    values = prepared.table[target.name].values[prepared.parts.train]
    low, high = apply(target.steps, np.array([values.min(), values.max()]))
    return low, high
