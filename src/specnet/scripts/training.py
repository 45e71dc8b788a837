"""A script's `compile` and `fit`, with the losses, weights and callbacks that they take."""

from specnet.compiler.monitors import find_score
from specnet.diagnostics import errors
from specnet.records.config import Config
from specnet.records.outcome import VALIDATION
from specnet.records.plan import Plan
from specnet.scripts.code import call, cells, function, literal, number
from specnet.scripts.keras_objects import keras_object
from specnet.scripts.losses import loss_of
from specnet.scripts.reading import ScriptTable
from specnet.scripts.scores import fixed_threshold, predictions, score
from specnet.scripts.script import Script
from specnet.scripts.support import refusal
from specnet.scripts.targets import ScriptTarget, by_name, class_weights

_WHY = {
    "early_stopping": "Early stopping ends training once {} stops improving.",
    "reduce_lr_on_plateau": "When progress stalls, smaller steps may find more.",
}


def write_training(script: Script, table: ScriptTable, targets: list[ScriptTarget]) -> None:
    plan = table.compiled.plan
    schedule = plan.members[0].schedule
    losses = {
        output.node: loss_of(script, output, f"_{at}" if plan.outputs[1:] else "")
        for at, output in enumerate(plan.outputs, 1)
    }
    shares = {output.node: output.loss_weight for output in plan.outputs}
    is_even = set(shares.values()) == {1}
    shown = _shown_metric(targets)
    weights = [class_weights(script, table, one) for one in targets if one.target.class_weights]
    if weights:
        script.add("# A label's weight is how much each of its rows counts in the loss.", *weights)
    callbacks = _callbacks(script, table, targets, shown)
    reasons = ["The optimiser lowers the loss, one batch of rows at a time."]
    for callback in schedule.callbacks:
        is_usual = callback.get("monitor") == f"{VALIDATION}loss"
        watched = "validation loss" if is_usual else "the score that it watches"
        reasons.append(_WHY.get(callback.type, "").format(watched))
    validation = ["encode(validation)", "answers(validation)"]
    validation += [_row_weights(plan, [], "validation")] if plan.weight else []
    script.add(
        script.heading(f"Train. {' '.join(dict.fromkeys(filter(None, reasons)))}"),
        call(
            "model.compile",
            optimizer=keras_object("keras.optimizers", schedule.optimizer),
            loss=by_name(losses),
            loss_weights=None if is_even else by_name({n: literal(x) for n, x in shares.items()}),
            metrics=shown and literal([shown]),
        ),
        "start = time.monotonic()"
        if any(c.type == "time_limit" for c in schedule.callbacks)
        else "",
        "history = "
        + call(
            "model.fit",
            "x_train",
            "answers(train)",
            sample_weight=_row_weights(plan, targets, "train") if plan.weight or weights else None,
            validation_data=f"({', '.join(validation)})" if plan.rows.validation else None,
            epochs=literal(schedule.epochs),
            batch_size=literal(schedule.batch_size),
            callbacks=f"[{', '.join(callbacks)}]" if callbacks else None,
            verbose="2",
        ),
    )


def _shown_metric(targets: list[ScriptTarget]) -> str | None:
    """A metric to print at each epoch, if Keras's own is the one that specnet means."""
    one, target = targets[0], targets[0].target
    if targets[1:] or one.scaler or one.output.gives_logits or target.class_weights:
        return None
    if target.has_classes:
        return "accuracy" if target.threshold == 0.5 else None
    return "mae" if (target.min, target.max) == (None, None) else None


def _row_weights(plan: Plan, targets: list[ScriptTarget], rows: str) -> str:
    """Each row's own weight, times the class weights of these targets."""
    weights = {}
    for output in plan.outputs:
        factors = [f"{cells(plan.weight, rows)}.to_numpy(float)"] if plan.weight else []
        factors += (
            f"{cells(one.name, rows)}.map({one.variable('class_weights')}).to_numpy(float)"
            for one in targets
            if one.name in output.targets and one.target.class_weights
        )
        product = f"np.prod([{', '.join(factors)}], axis=0)"
        weights[output.node] = (
            product if factors[1:] else next(iter(factors), f"np.ones(len({rows}))")
        )
    return by_name(weights)


def _callbacks(
    script: Script, table: ScriptTable, targets: list[ScriptTarget], shown: str | None
) -> list[str]:
    schedule = table.compiled.plan.members[0].schedule
    monitors = dict.fromkeys(filter(None, (one.get("monitor") for one in schedule.callbacks)))
    codes = [
        _callback(script, callback, f"_{at}") for at, callback in enumerate(schedule.callbacks, 1)
    ]
    added = [name for name in monitors if name.removeprefix(VALIDATION) not in ("loss", shown)]
    if added:
        why = '"""Scores for the callbacks to watch, worked out as the test scores are."""'
        body = [line for name in added for line in _logged(table, targets, name)]
        script.add(function("log_scores(epoch, logs)", why, *body))
        codes.insert(0, "keras.callbacks.LambdaCallback(on_epoch_end=log_scores)")
    if schedule.optimizer.get("use_ema"):
        if any(one.get("restore_best_weights") is False for one in schedule.callbacks):
            part = "`use_ema` with early stopping that keeps the last weights"
            raise refusal(part, "remove `restore_best_weights`", ("train", "callbacks"))
        codes.insert(0, "keras.callbacks.SwapEMAWeights(swap_on_epoch=True)")
    return codes


def _callback(script: Script, callback: Config, suffix: str) -> str:
    if callback.type == "time_limit":
        stop = f"model.stop_training |= time.monotonic() - start >= {number(callback['seconds'])}"
        script.add(function(f"stop_in_time{suffix}(epoch, logs)", stop))
        return f"keras.callbacks.LambdaCallback(on_epoch_end=stop_in_time{suffix})"
    if callback.type == "tensorboard":
        script.packages.append("tensorboard")
        return call("keras.callbacks.TensorBoard", literal(callback["log_dir"] or "tensorboard"))
    is_loss = callback.get("monitor") in ("loss", f"{VALIDATION}loss")
    return keras_object("keras.callbacks", callback, **{"mode": None} if is_loss else {})


def _logged(table: ScriptTable, targets: list[ScriptTarget], monitor: str) -> list[str]:
    found = find_score(monitor, table.compiled.prepared.target_learning, errors.BAD_CALLBACK, ())
    [one] = (one for one in targets if one.name == found.target)
    rows = "validation" if monitor == VALIDATION + found.name else "train"
    lines = predictions(one, rows, fixed_threshold(table, one) if one.target.is_binary else "")
    return [
        f"truth = {one.truth(rows)}",
        *(lines[:1] if found.metric in ("auc", "log_loss") else lines),
        f"logs[{literal(monitor)}] = {score(one, found.metric)}",
    ]
