"""The compiled loop: one XLA call trains for an epoch and then validates.

A table that streams from disk takes one call for each window of its rows.

A loop is compiled once for its shapes. Members, folds and trials then share it, each binding it to
variables of its own, with rates, seeds and row counts as inputs.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from specnet.records.arrays import Floats, Rows
from specnet.records.config import Config
from specnet.records.plan import MUON_ADAM
from specnet.training import internals, noise
from specnet.training.backend import tf
from specnet.training.compiling import compiled
from specnet.training.examples import Examples, capacity
from specnet.training.feeds import Feed
from specnet.training.learner import Learner, Minibatch
from specnet.training.network import Tensor, keras_arguments

_SCORED_TRAINING_ROWS = 20_000
"""Training metrics, like Keras's, come from the batches as they pass; this many of the last."""

_VALIDATION_BATCH = 256


@dataclass(frozen=True)
class Layout:
    """Rows laid out as a fixed number of batches, of which only the first few may be in use."""

    batches: int
    size: int

    @classmethod
    def holding(cls, rows: int, size: int) -> Layout:
        return cls(-(-capacity(rows) // size), size)

    def used(self, rows: int) -> int:
        return -(-rows // self.size)

    def arrange(self, positions: Rows) -> np.ndarray:
        padded = np.full(self.batches * self.size, -1, dtype=np.int32)
        padded[: len(positions)] = positions
        return padded.reshape(self.batches, self.size)


@dataclass(frozen=True)
class EpochResult:
    loss: float
    validation_loss: float
    learning_rate: float
    scored_rows: Rows
    scored_outputs: Floats
    validation_outputs: Floats


class Loop:
    """A compiled epoch, bound to one learner and its feed."""

    def __init__(self, feed: Feed, learner: Learner) -> None:
        self._feed, folds, validation = feed, feed.examples.folds, feed.fold.validation
        most_train = max(len(fold.train) for fold in folds)
        most_validation = max(len(fold.validation) for fold in folds)
        self._train = Layout.holding(
            most_train, min(learner.member.schedule.batch_size, capacity(most_train))
        )
        checks = Layout.holding(most_validation, min(_VALIDATION_BATCH, capacity(most_validation)))
        self._kept = min(self._train.batches, self._train.used(_SCORED_TRAINING_ROWS))
        self._validation_count = len(validation)
        self._matrices = _on_device(feed.examples)
        self._checks = tf.constant(checks.arrange(validation))
        self._no_checks = tf.constant(checks.arrange(np.arange(0)))
        self._fixed = [
            tf.constant(learner.member.seed, tf.uint32),
            tf.constant([noise.strength_of(node.layer) or 0.0 for node in learner.network.nodes]),
            tf.constant(learner.own_starts, tf.int32),
        ]
        no_rows = tf.constant(self._train.arrange(np.arange(0)))
        idle = [no_rows, *self._matrices, self._no_checks, *self._fixed]
        self._program = compiled(
            _structure(learner, idle), _epoch(learner, self._kept), idle, learner.variables
        )
        self._handles = internals.handles_of(learner.variables)

    def validate(self) -> EpochResult:
        return self._run(np.arange(0), self._checks)

    def epoch(self, seed: int, epoch: int, halt: threading.Event) -> EpochResult | None:
        """Train on each window, and validate after the last. None if it was halted before that."""
        sizes, losses, rates = list[int](), [], []
        for order, is_last in self._feed.windows(seed, epoch):
            if sizes and halt.is_set():
                return None
            if self._feed.is_refilled:
                self._matrices = _on_device(self._feed.examples)
            result = self._run(order, self._checks if is_last else self._no_checks)
            sizes.append(len(order))
            losses.append(result.loss)
            rates.append(result.learning_rate)
        loss = float(np.dot(losses, np.divide(sizes, sum(sizes))))
        return replace(result, loss=loss, learning_rate=rates[0])

    def _run(self, order: Rows, checks: Tensor) -> EpochResult:
        """Train on the rows in this order, which may be none, then validate."""
        batches = self._train.arrange(order)
        scalars, scored, checked = self._program(
            [tf.constant(batches), *self._matrices, checks, *self._fixed], self._handles
        )
        loss, validation_loss, rate = scalars.numpy().tolist()
        used = self._train.used(len(order))
        last = np.arange(max(0, used - self._kept), used)
        rows = batches[last].ravel()
        count = np.count_nonzero(rows >= 0)
        outputs = scored.numpy()[last % self._kept].reshape(len(rows), scored.shape[-1])
        return EpochResult(
            loss / max(1, len(order)),
            validation_loss / max(1, self._validation_count),
            rate,
            rows[:count],
            outputs[:count].astype(float),
            checked.numpy().reshape(-1, scored.shape[-1])[: self._validation_count].astype(float),
        )


def _on_device(examples: Examples) -> list[Tensor]:
    """The CPU shares the matrices. Another device gets its copy here, and not at every call."""
    return [tf.identity(internals.shared_tensor(x)) for x in (examples.inputs, examples.answers)]


def _epoch(learner: Learner, kept: int) -> Callable[..., Any]:
    units = learner.network.output_width

    def epoch(
        batches: Tensor,
        inputs: Tensor,
        answers: Tensor,
        checks: Tensor,
        seed: Tensor,
        strengths: Tensor,
        starts: Tensor,
    ) -> Any:
        def sweep(layout: Tensor, keep: int, run: Callable[[Minibatch], Any]) -> Any:
            """The summed loss, and the outputs of the last `keep` batches, as a ring."""

            def body(at: Tensor, total: Tensor, ring: tf.TensorArray) -> Any:
                batch = Minibatch(inputs, answers, layout[at], starts)
                loss, outputs = run(batch)
                return at + 1, total + loss * batch.count, ring.write(at % keep, outputs)

            used = tf.reduce_sum(tf.cast(layout[:, 0] >= 0, tf.int32))
            ring = tf.TensorArray(tf.float32, keep, element_shape=(layout.shape[1], units))
            _, total, ring = tf.while_loop(lambda at, *_: at < used, body, (0, 0.0, ring))
            return total, ring.stack()

        rate = tf.cast(learner.optimizer.learning_rate, tf.float32) + 0.0
        loss, scored = sweep(batches, kept, lambda batch: learner.step(batch, seed, strengths))
        validation_loss, checked = sweep(checks, checks.shape[0], learner.forward)
        return tf.stack([loss, validation_loss, rate]), scored, checked

    return epoch


def _structure(learner: Learner, arguments: list[Tensor]) -> str:
    """All that the compiled code depends on."""
    network, optimizer = learner.network, learner.member.schedule.optimizer
    layers = [(node.shape, _compiled_part(node.layer)) for node in network.nodes]
    if optimizer.type != MUON_ADAM and isinstance(optimizer["learning_rate"], float):
        optimizer = optimizer.model_copy(update={"learning_rate": 1.0})
    wiring = [(node.name, node.sources, node.is_detached, node.shares) for node in network.nodes]
    outputs = [output.model_copy(update={"targets": ()}) for output in network.outputs]
    shapes = [tuple(argument.shape) for argument in arguments]
    inputs = learner.shared_spans, learner.input_widths
    return repr((inputs, layers, wiring, outputs, optimizer, shapes, arguments[0].device))


def _compiled_part(layer: Config) -> object:
    if noise.strength_of(layer) is not None:
        return layer.type
    return layer.type, [x for x in keras_arguments(layer).items() if "initializer" not in x[0]]
