"""Training all of a Plan's members, side by side."""

import statistics
import threading
import time
from collections.abc import Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from specnet.encoding.targets import Head
from specnet.evaluation.temperature import best_temperature, tempered
from specnet.records.arrays import Floats, OnEpoch, Weights
from specnet.records.outcome import Epoch, Training
from specnet.records.plan import Plan
from specnet.resources import cores
from specnet.training.examples import Examples
from specnet.training.member import Job, TrainedMember, train_member
from specnet.training.network import member_weights
from specnet.training.remote import train_on_cluster


@dataclass(frozen=True)
class Fitted:
    weights: list[Weights]
    history: list[Epoch]
    training: Training
    outputs: list[Floats]
    """Each member's, for its own validation rows."""
    kept_epochs: list[int]
    temperatures: Mapping[str, float]

    def tempered(self, heads: list[Head], temperatures: Mapping[str, float]) -> Fitted:
        """With each category's temperature folded into every member's output layer."""
        weights, outputs = [dict(one) for one in self.weights], [x.copy() for x in self.outputs]
        applied = dict(self.temperatures)
        for head in (head for head in heads if head.target.name in temperatures):
            temperature, node = temperatures[head.target.name], head.output.node
            applied[head.target.name] = applied.get(head.target.name, 1) * temperature
            for own, given in zip(weights, outputs, strict=True):
                given[:, head.units] = tempered(head, given, temperature)
                own[node] = [array / temperature for array in own[node]]
        return replace(self, weights=weights, outputs=outputs, temperatures=applied)


def fit(
    plan: Plan,
    examples: Examples,
    folder: Path | None = None,
    on_epoch: OnEpoch = lambda *_: None,
    *,
    stage: str = "",
    device: str = "cpu",
    cluster: str | None = None,
    start_from: Path | None = None,
    temperatures: Mapping[str, float] | None = None,
) -> Fitted:
    """With a `folder`, members keep checkpoints there, and go on from any that they find.

    `temperatures` are an earlier fit's, for one that has no validation rows to find its own.
    `start_from` is a saved model of the same networks, whose weights replace the random ones.
    """
    start, rounds = time.perf_counter(), -(-len(examples.folds) // cores())
    starts = member_weights(start_from, plan) if start_from else []
    job = Job(
        plan, examples, folder, stage, device, on_epoch, 1 / rounds, threading.Event(), starts
    )
    members = train_on_cluster(job, cluster) if cluster else _train_on_threads(job)
    if plan.tempers:
        temperatures = _best_temperatures(examples, members)
    history = _mean_history([member.progress.history for member in members])
    training = _summary(plan, members, history, time.perf_counter() - start)
    return Fitted(
        [member.weights for member in members],
        history,
        training,
        [member.validation_outputs for member in members],
        [member.kept_epoch or len(member.progress.history) for member in members],
        {},
    ).tempered(examples.heads, temperatures or {})


def _train_on_threads(job: Job) -> list[TrainedMember]:
    count = len(job.examples.folds)
    with ThreadPoolExecutor(min(count, cores())) as pool:
        try:
            futures = [pool.submit(train_member, job, index) for index in range(count)]
            # Waiting in short spells lets Ctrl-C through on every system.
            while (waited := wait(futures, 0.2, FIRST_EXCEPTION)).not_done:
                if any(future.exception() for future in waited.done):
                    break
        finally:
            job.halt.set()  # After an error or an interrupt, the others save their place and stop.
    return [member for future in futures if (member := future.result())]


def _best_temperatures(examples: Examples, members: list[TrainedMember]) -> dict[str, float]:
    rows = np.concatenate([fold.validation for fold in examples.folds])
    outputs = np.concatenate([member.validation_outputs for member in members])
    return {
        name: best_temperature(head, outputs, examples.truths[name][rows], examples.weights[rows])
        for head in examples.heads
        if head.target.has_classes and (name := head.target.name)
    }


def _mean_history(histories: list[list[Epoch]]) -> list[Epoch]:
    """A member that has stopped counts with its last epoch."""
    if len(histories) == 1:
        return histories[0]
    merged = []
    for at in range(max(map(len, histories))):
        records = [history[min(at, len(history) - 1)] for history in histories]
        known = {name: [x for r in records if (x := r[name]) is not None] for name in records[0]}
        means: Epoch = {name: statistics.fmean(xs) if xs else None for name, xs in known.items()}
        merged.append(means | {"epoch": at + 1})
    return merged


def _summary(
    plan: Plan, members: list[TrainedMember], history: list[Epoch], seconds: float
) -> Training:
    stoppers = [c for c in plan.members[0].schedule.callbacks if c.type == "early_stopping"]
    monitor = (
        stoppers[-1]["monitor"] if stoppers else "val_loss" if "val_loss" in history[0] else "loss"
    )
    sign = -1 if stoppers and stoppers[-1]["mode"] == "max" else 1
    scores = [np.inf if (x := record[monitor]) is None else sign * x for record in history]
    kept = [member.kept_epoch for member in members if member.kept_epoch]
    longest = max(members, key=lambda member: len(member.progress.history))
    return Training(
        epochs=len(history),
        best_epoch=statistics.median_low(kept) if kept else int(np.argmin(scores)) + 1,
        monitor=monitor,
        kept_best=bool(kept),
        stopped_by=longest.progress.stopped_by or "epochs",
        seconds=seconds,
    )
