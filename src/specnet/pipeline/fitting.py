"""From a compiled spec to a fitted model. TensorFlow loads only here, after every check."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from specnet import training
from specnet.blending.inputs import PartSettings, blended_rows
from specnet.blending.jobs import fit_final, fit_out_of_fold, part_job
from specnet.compiler.planning import Compiled, compile_plan
from specnet.compiler.prepare.prepared import Prepared
from specnet.encoding.targets import heads_of
from specnet.evaluation.calibration import calibrate
from specnet.io.memory import release_freed_memory
from specnet.pipeline.blending import by_design, weighed
from specnet.pipeline.examples import can_learn, encode_examples
from specnet.pipeline.model import Model
from specnet.predict.predictor import Predictor
from specnet.records.arrays import Fold, OnEpoch, Parts, Rows, thinned
from specnet.records.outcome import VALIDATION, Calibration
from specnet.records.plan import MUON_ADAM, Member
from specnet.spec.model import Auto

if TYPE_CHECKING:
    from specnet.training.fit import Fitted

_LEAST_LENGTH = 0.5
"""Of its epochs. `auto`'s rate falls to zero over them, which an early best epoch never felt."""

_WIDTH_ROWS = 5_000


def fit_model(
    compiled: Compiled,
    folder: Path | None = None,
    on_epoch: OnEpoch = lambda *_: None,
    cluster: str | None = None,
    spare: Executor | None = None,
) -> Model:
    """By time, `auto` chooses its length and its weights on the latest rows, then learns them."""
    model = fit_with_validation(compiled, folder, on_epoch, cluster, spare)
    parts = compiled.prepared.parts
    is_auto = isinstance(compiled.prepared.spec.model, Auto)
    if is_auto and compiled.prepared.splitting.method == "time" and parts.validation.size:
        return refit(model, parts.fitting, folder, on_epoch, "latest", cluster, spare)
    return model


def fit_with_validation(
    compiled: Compiled,
    folder: Path | None = None,
    on_epoch: OnEpoch = lambda *_: None,
    cluster: str | None = None,
    spare: Executor | None = None,
) -> Model:
    """`spare` is another process to fit the blend's parts, which starts before TensorFlow loads."""
    has_parts, compiled = bool(compiled.plan.parts), with_texts(compiled)
    pending = spare.submit(fit_out_of_fold, part_job(compiled)) if spare and has_parts else None
    fit = _fit_for(compiled.prepared, cluster)
    start = time.perf_counter()
    plan, examples = encode_examples(compiled)
    compiled, rows = replace(compiled, plan=plan), blended_rows(compiled)
    pool = ThreadPoolExecutor(1)
    try:
        if has_parts and not pending:  # They learn while the networks' loops are being compiled.
            pending = pool.submit(lambda: fit_out_of_fold(part_job(compiled)))
        if examples.shards is not None:  # Memory is short, so they go first.
            pool.shutdown()
            release_freed_memory()
        fitted = fit(plan, examples, folder, on_epoch)
        of_parts, settings = pending.result() if pending else ({}, None)
    finally:
        pool.shutdown(wait=False)
    del examples  # It is as large as the table.
    if compiled.prepared.overflow:
        release_freed_memory()
    designs = by_design(compiled, fitted.outputs, rows)
    plan, outputs, temperatures = weighed(compiled, designs, rows, of_parts)
    fitted = fitted.tempered(heads_of(plan), temperatures)
    calibration = calibrate(heads_of(plan), outputs, compiled.truths(rows))
    predictor = _predictor(replace(compiled, plan=plan), fitted, settings, calibration, spare)
    fitted = _timed(fitted, time.perf_counter() - start)
    return Model(replace(compiled, plan=predictor.plan), fitted, predictor, rows, outputs, settings)


def refit(
    model: Model,
    rows: Rows,
    folder: Path | None,
    on_epoch: OnEpoch,
    stage: str,
    cluster: str | None = None,
    spare: Executor | None = None,
) -> Model:
    """The model trained again on all these rows, with what its validation rows chose.

    Those are each member's epochs, the weights, the temperatures, thresholds and intervals.
    """
    start, old, prepared = time.perf_counter(), model.compiled.plan, model.compiled.prepared
    rows = rows[can_learn(old, model.compiled.truths(rows))]
    # The spec may need validation rows to compile, though none will be used.
    checked = Fold(np.arange(len(rows)), np.flatnonzero(np.isin(rows, prepared.parts.validation)))
    parts = Parts(rows, rows[:0], (checked,) * len(old.members))
    compiled = compile_plan(replace(prepared, parts=parts))
    parts = compiled.prepared.parts
    parts = replace(parts, folds=(Fold(parts.folds[0].train, np.arange(0)),) * len(old.members))
    members = [
        _for_refit(new, earlier, epochs)
        for new, earlier, epochs in zip(
            compiled.plan.members, old.members, model.fitted.kept_epochs, strict=True
        )
    ]
    kept = {
        name: getattr(old, name)
        for name in ("targets", "class_weights", "parts", "rows", "left_out")
    }
    plan = compiled.plan.model_copy(update=kept | {"members": tuple(members), "tempers": False})
    compiled = replace(compiled, plan=plan, prepared=replace(compiled.prepared, parts=parts))
    compiled = with_texts(compiled)
    plan, examples = encode_examples(compiled)
    stage = f"{stage}_{old.epochs}_"  # A run that resumes with more epochs must refit afresh.
    fit, temperatures = _fit_for(prepared, cluster), model.fitted.temperatures
    fresh = fit(plan, examples, folder, on_epoch, stage=stage, temperatures=temperatures)
    settings, calibration = model.part_settings, model.predictor.calibration
    predictor = _predictor(replace(compiled, plan=plan), fresh, settings, calibration, spare)
    compiled = replace(model.compiled, plan=predictor.plan, texts=compiled.texts)
    again = replace(model, compiled=compiled, predictor=predictor)
    predictor.calibration = _at_the_same_widths(model, again)
    seconds = model.fitted.training.seconds + time.perf_counter() - start
    epochs = [member.schedule.epochs for member in members]
    fitted = replace(model.fitted, weights=fresh.weights, kept_epochs=epochs)
    return replace(again, fitted=_timed(fitted, seconds))


def with_texts(compiled: Compiled) -> Compiled:
    """With any text features fitted. Other tables are spared loading SciPy."""
    if compiled.texts or not any(feature.vocabulary for feature in compiled.plan.features):
        return compiled
    from specnet.compiler.texts import fit_texts

    return fit_texts(compiled)


def _fit_for(prepared: Prepared, cluster: str | None) -> Callable[..., Fitted]:
    """`fit`, told where to train and which weights to start from."""
    device, earlier = prepared.spec.train.device, prepared.earlier
    training.load("cpu" if cluster else device)
    from specnet.training.fit import fit

    start_from = earlier.model if earlier else None
    return partial(fit, device=device, cluster=cluster, start_from=start_from)


def _at_the_same_widths(model: Model, again: Model) -> Calibration:
    """Spreads are learned from training errors, whose size differs from one fit to the next."""
    calibration, refitted = model.predictor.calibration, again.predictor
    if not refitted.plan.networks[0].spreads:
        return calibration
    rows = thinned(model.compiled.prepared.parts.validation, _WIDTH_ROWS)
    before, after = model.outputs(rows), again.outputs(rows)
    residuals = dict(calibration.residuals)
    for head in refitted.heads:
        if old := residuals.get(head.target.name):
            sides = [head.spread(before, side) / head.spread(after, side) for side in (0, 1)]
            ratio = float(np.median(sides))
            sizes = {
                key: tuple(x * ratio for x in getattr(old, key)) for key in ("quantiles", "offsets")
            }
            residuals[head.target.name] = old.model_copy(update=sizes)
    return calibration.model_copy(update={"residuals": residuals})


def _for_refit(member: Member, earlier: Member, epochs: int) -> Member:
    schedule, optimizer = member.schedule, member.schedule.optimizer
    if optimizer.type == MUON_ADAM:
        epochs = max(epochs, math.ceil(_LEAST_LENGTH * earlier.schedule.epochs))
        steps = epochs * math.ceil(member.train_rows / schedule.batch_size)
        optimizer = optimizer.model_copy(update={"steps": steps})
    callbacks = [
        one for one in schedule.callbacks if not one.get("monitor", "").startswith(VALIDATION)
    ]
    update = {"epochs": epochs, "optimizer": optimizer, "callbacks": tuple(callbacks)}
    schedule = schedule.model_copy(update=update)
    return member.model_copy(
        update={"schedule": schedule, "weights": earlier.weights, "validation_rows": 0}
    )


def _predictor(
    compiled: Compiled,
    fitted: Fitted,
    settings: PartSettings | None,
    calibration: Calibration,
    spare: Executor | None,
) -> Predictor:
    from specnet.onnx.lowering import lower

    plan = compiled.plan
    if settings and plan.parts:
        job = partial(fit_final, part_job(compiled), settings)
        parts, entry = spare.submit(job).result() if spare else job()
        inputs = (*plan.inputs, entry) if entry else plan.inputs
        plan = plan.model_copy(update={"parts": tuple(parts), "inputs": inputs})
    return Predictor(plan, lower(plan, fitted.weights), calibration)


def _timed(fitted: Fitted, seconds: float) -> Fitted:
    return replace(fitted, training=fitted.training.model_copy(update={"seconds": seconds}))
