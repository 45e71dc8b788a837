"""Training one member: compiled epochs, with Keras's callbacks and a checkpoint between them."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from specnet.evaluation.metrics import score
from specnet.evaluation.temperature import tempered_loss
from specnet.records.arrays import Floats, Fold, OnEpoch, Weights
from specnet.records.outcome import VALIDATION, Epoch
from specnet.records.plan import TEMPERED_LOSS, Plan
from specnet.runs.layout import CHECKPOINTS
from specnet.training import internals
from specnet.training.backend import keras, tf
from specnet.training.checkpoint import Checkpoint, Progress
from specnet.training.devices import device_named
from specnet.training.divergence import diverged
from specnet.training.examples import Examples
from specnet.training.feeds import Feed, feed_for
from specnet.training.learner import Learner
from specnet.training.loop import EpochResult, Loop
from specnet.training.network import to_keras, weights_of
from specnet.training.precision import default_precision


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
    stage: str
    """Tells apart the checkpoints of a run's several fits."""
    device: str
    on_epoch: OnEpoch
    time_share: float
    """The share of a time limit that each member gets, since not all run at once."""
    halt: threading.Event
    starts: Sequence[Weights] = ()
    """Each member's first weights, in place of random ones."""

    def checkpoint_of(self, index: int) -> Path | None:
        return self.folder and self.folder / CHECKPOINTS / f"{self.stage}member_{index}.npz"


def train_member(job: Job, index: int) -> TrainedMember | None:
    """None if the job was halted first."""
    with tf.device(device_named(job.device)):
        fold = job.examples.folds[index]
        return None if job.halt.is_set() else MemberTrainer(job, index, fold).train()


class MemberTrainer:
    """One member on its way through its epochs, from the start or from its checkpoint."""

    def __init__(self, job: Job, index: int, fold: Fold) -> None:
        self._job, self._index = job, index
        member = job.plan.members[index]
        self._seed, self._schedule = member.seed, member.schedule
        self._feed = feed_for(job.examples, fold, member.schedule.batch_size)
        with default_precision():
            self._learner = Learner(job.plan, member)
            for name, values in (job.starts[index] if job.starts else {}).items():
                self._learner.layers[name].set_weights(values)
        self._loop = Loop(self._feed, self._learner)
        self._callbacks = _callbacks(job, index, self._learner.model)
        path = job.checkpoint_of(index)
        self._checkpoint = Checkpoint(path, self._learner.variables, self._callbacks)
        self._progress = self._checkpoint.restore()

    def train(self) -> TrainedMember | None:
        """None if the job was halted first."""
        job, progress = self._job, self._progress
        limits = [c["seconds"] for c in self._schedule.callbacks if c.type == "time_limit"]
        start = time.monotonic() - progress.seconds
        for epoch in range(len(progress.history), self._schedule.epochs):
            if progress.stopped_by or job.halt.is_set():
                break
            if (result := self._loop.epoch(self._seed, epoch, job.halt)) is None:
                return None  # The weights lie between two epochs, so the last checkpoint stands.
            record, validation_outputs = self._end_epoch(epoch, result)
            progress.history.append(record)
            progress.seconds = time.monotonic() - start
            if self._learner.model.stop_training:
                progress.stopped_by = "early_stopping"
            elif limits and progress.seconds >= min(limits) * job.time_share:
                progress.stopped_by = "time_limit"
            self._checkpoint.save_if_due(progress)
            job.on_epoch(self._index, record, validation_outputs)
        self._checkpoint.save(progress)
        return None if job.halt.is_set() else self._finish()

    def _end_epoch(self, epoch: int, result: EpochResult) -> tuple[Epoch, Floats]:
        # Validation and early stopping's snapshot must see the weights that would be kept.
        with self._learner.averaged():
            if self._learner.optimizer.use_ema:
                checked = self._loop.validate()
                result = replace(
                    result,
                    validation_loss=checked.validation_loss,
                    validation_outputs=checked.validation_outputs,
                )
            if not math.isfinite(result.loss + result.validation_loss):
                raise diverged(
                    self._job.plan, self._schedule, self._job.examples, epoch + 1, result
                )
            record = _record(self._job.plan, self._feed, epoch + 1, result)
            self._call_back(epoch, record)
        return record, result.validation_outputs

    def _call_back(self, epoch: int, record: Epoch) -> None:
        for callback in self._callbacks:
            # An undefined score counts as the worst. As NaN, no later score could beat it.
            worst = {"min": math.inf, "max": -math.inf}.get(getattr(callback, "mode", ""), math.nan)
            logs = {
                name: worst if x is None else x for name, x in record.items() if name != "epoch"
            }
            callback.on_epoch_end(epoch, logs)

    def _finish(self) -> TrainedMember:
        self._learner.optimizer.finalize_variable_values(self._learner.trainable)
        for callback in self._callbacks:
            callback.on_train_end()
        weights, final = weights_of(self._learner.layers), self._loop.validate()
        are_finite = all(np.isfinite(array).all() for layer in weights.values() for array in layer)
        if not are_finite or not np.isfinite(final.validation_outputs).all():
            raise diverged(
                self._job.plan,
                self._schedule,
                self._job.examples,
                len(self._progress.history),
                final,
            )
        kept = [epoch for c in self._callbacks if (epoch := internals.snapshot_epoch(c))]
        return TrainedMember(
            weights, self._progress, kept[-1] if kept else None, final.validation_outputs
        )


def _callbacks(job: Job, index: int, model: keras.Model) -> list[keras.callbacks.Callback]:
    callbacks = []
    for written in job.plan.members[index].schedule.callbacks:
        if written.get("monitor"):
            callbacks.append(to_keras(written, keras.callbacks))
            internals.compare_without_tensorflow(callbacks[-1])
        elif written.type == "tensorboard" and job.folder and not job.stage:
            logs = Path(written["log_dir"] or job.folder / "tensorboard")
            logs /= f"member_{index}" if job.plan.members[1:] else ""
            callbacks.append(keras.callbacks.TensorBoard(str(logs), write_graph=False))
    model.stop_training = False
    for callback in callbacks:
        callback.set_model(model)
        callback.on_train_begin()
    return callbacks


def _record(plan: Plan, feed: Feed, epoch: int, result: EpochResult) -> Epoch:
    examples, fold = feed.examples, feed.fold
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
    if plan.tempers:
        truths = {name: truth[fold.validation] for name, truth in examples.truths.items()}
        weights = examples.weights[fold.validation]
        record[TEMPERED_LOSS] = float(
            tempered_loss(examples.heads, result.validation_outputs, truths, weights)
        )
    return record | {"learning_rate": result.learning_rate}
