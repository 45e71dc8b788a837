"""Training one member: compiled epochs, with Keras's callbacks and a checkpoint between them."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from specnet.compiler.monitors import VALIDATION
from specnet.evaluation.metrics import score
from specnet.evaluation.temperature import tempered_loss
from specnet.records.arrays import Floats, Fold, Rows, Weights
from specnet.records.outcome import Epoch
from specnet.records.plan import TEMPERED_LOSS, Plan
from specnet.runs.layout import CHECKPOINTS
from specnet.spec.train import Monitor, TensorBoard, TimeLimit
from specnet.training.backend import keras
from specnet.training.checkpoint import Checkpoint, Progress
from specnet.training.divergence import diverged
from specnet.training.examples import Examples
from specnet.training.learner import Learner
from specnet.training.loop import EpochResult, Loop
from specnet.training.network import to_keras, weights_of


@dataclass(frozen=True)
class TrainedMember:
    weights: Weights
    progress: Progress
    kept_epoch: int | None
    """The epoch whose weights were restored, counted from 1."""
    validation_outputs: Floats


@dataclass(frozen=True)
class Job:
    """What the members of one fit share."""

    plan: Plan
    examples: Examples
    folder: Path | None
    on_epoch: Callable[[int, Epoch], None]
    time_share: float
    """The share of a time limit that each member gets, since not all run at once."""
    halt: threading.Event


def epoch_order(rows: Rows, seed: int, epoch: int) -> Rows:
    return np.random.default_rng([seed, epoch]).permutation(rows)


def train_member(job: Job, index: int, fold: Fold) -> TrainedMember | None:
    """None if the job was halted first."""
    if job.halt.is_set():
        return None
    plan, seed = job.plan, job.plan.members[index].seed
    learner = Learner(plan, seed)
    loop = Loop(plan, job.examples, learner, seed, fold.validation)
    callbacks = _callbacks(job, index, learner.model)
    checkpoint = job.folder and Checkpoint(
        job.folder / CHECKPOINTS / f"member_{index}.npz", learner.variables, callbacks
    )
    progress = checkpoint.restore() if checkpoint else Progress()
    limits = [c.seconds for c in plan.schedule.callbacks if isinstance(c, TimeLimit)]
    time_limit = min(limits, default=math.inf) * job.time_share
    worst = {
        c.monitor: math.inf if c.mode == "min" else -math.inf
        for c in plan.schedule.callbacks
        if isinstance(c, Monitor)
    }
    start = time.monotonic() - progress.seconds

    while (
        len(progress.history) < plan.schedule.epochs
        and not progress.stopped_by
        and not job.halt.is_set()
    ):
        epoch = len(progress.history)
        result = loop(epoch_order(fold.train, seed, epoch))
        if not math.isfinite(result.loss + result.validation_loss):
            raise diverged(plan, job.examples, epoch + 1, result)
        record = _record(job, fold, epoch + 1, result)
        logs = {
            name: worst.get(name, math.nan) if value is None else value
            for name, value in record.items()
        }
        del logs["epoch"]
        for callback in callbacks:
            callback.on_epoch_end(epoch, logs)
        progress.history.append(record)
        progress.seconds = time.monotonic() - start
        if learner.model.stop_training:
            progress.stopped_by = "early_stopping"
        elif progress.seconds >= time_limit:
            progress.stopped_by = "time_limit"
        if checkpoint:
            checkpoint.save_if_due(progress)
        job.on_epoch(index, record)

    if checkpoint:
        checkpoint.save(progress)
    if job.halt.is_set():
        return None
    learner.optimizer.finalize_variable_values(learner.trainable)
    for callback in callbacks:
        callback.on_train_end()
    weights, final = weights_of(learner.layers), loop(np.arange(0))
    arrays: list[np.ndarray] = [
        final.validation_outputs,
        *(array for layer in weights.values() for array in layer),
    ]
    if not all(np.isfinite(array).all() for array in arrays):
        raise diverged(plan, job.examples, len(progress.history), final)
    kept = [c.best_epoch + 1 for c in callbacks if getattr(c, "best_weights", None) is not None]
    return TrainedMember(weights, progress, kept[-1] if kept else None, final.validation_outputs)


def _callbacks(job: Job, index: int, model: keras.Model) -> list[keras.callbacks.Callback]:
    callbacks = []
    for written in job.plan.schedule.callbacks:
        if isinstance(written, Monitor):
            callbacks.append(to_keras(written))
        elif isinstance(written, TensorBoard) and job.folder:
            logs = Path(written.log_dir or job.folder / "tensorboard")
            logs /= f"member_{index}" if job.plan.members[1:] else ""
            callbacks.append(keras.callbacks.TensorBoard(str(logs), write_graph=False))
    model.stop_training = False
    for callback in callbacks:
        callback.set_model(model)
        callback.on_train_begin()
    return callbacks


def _record(job: Job, fold: Fold, epoch: int, result: EpochResult) -> Epoch:
    examples = job.examples
    record: Epoch = {"epoch": epoch}
    parts = [("", result.loss, result.scored_rows, result.scored_outputs)]
    if fold.validation.size:
        parts.append(
            (VALIDATION, result.validation_loss, fold.validation, result.validation_outputs)
        )
    for prefix, loss, rows, outputs in parts:
        record[f"{prefix}loss"] = loss
        for head in examples.heads:
            target = head.target
            threshold = target.threshold if isinstance(target.threshold, float) else 0.5
            truth = examples.truths[target.name][rows]
            scores = score(head, outputs, truth, target.followed.values(), threshold)
            record |= {prefix + name: scores[metric] for name, metric in target.followed.items()}
    if job.plan.schedule.tempers:
        truths = {name: truth[fold.validation] for name, truth in examples.truths.items()}
        weights = examples.weights[fold.validation]
        record[TEMPERED_LOSS] = float(
            tempered_loss(examples.heads, result.validation_outputs, truths, weights)
        )
    return record | {"learning_rate": result.learning_rate}
