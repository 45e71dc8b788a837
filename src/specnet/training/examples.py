"""The non-test rows, encoded and handed to TensorFlow without a copy."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from specnet.compiler.planning import Compiled
from specnet.encoding.features import Encoder
from specnet.encoding.targets import Head, heads_of
from specnet.records.arrays import Floats, Matrix
from specnet.training import internals
from specnet.training.backend import tf

_CHUNK_CELLS = 2_000_000
_ROUND_ROWS = 65_536


@dataclass(frozen=True)
class Examples:
    """Both matrices are padded with unused rows, so that similar sizes compile once."""

    inputs: tf.Tensor
    answers: tf.Tensor
    """What the outputs should give. With any weights, then each output's and the row's own."""
    truths: dict[str, Floats]
    weights: Floats
    heads: list[Head]


def capacity(count: int) -> int:
    if count > _ROUND_ROWS:
        return -(-count // _ROUND_ROWS) * _ROUND_ROWS
    return max(64, 1 << (count - 1).bit_length())


def encode_examples(compiled: Compiled) -> Examples:
    plan, rows = compiled.plan, compiled.prepared.parts.fitting
    encoder, heads = Encoder(plan.features, plan.network.slots), heads_of(plan)
    outputs, truths = plan.network.outputs, compiled.truths(rows)
    units = plan.network.output_width
    inputs = _aligned(capacity(len(rows)), encoder.width)
    is_weighted = plan.weight or plan.schedule.class_weights
    answers = _aligned(len(inputs), units + len(outputs) + 1 if is_weighted else units)
    weights = compiled.weights(rows)
    step = max(256, _CHUNK_CELLS // max(len(plan.features), units))
    for start in range(0, len(rows), step):
        span = slice(start, min(start + step, len(rows)))
        encoder(compiled.features(rows[span]), out=inputs[span])
        answers[span, units:] = weights[span, None]
        for head in heads:
            truth = truths[head.target.name][span]
            answers[span, head.units] = head.taught(truth)
            if by_class := plan.schedule.class_weights.get(head.target.name):
                column = units + outputs.index(head.output)
                answers[span, column] *= np.take(by_class, truth.astype(np.intp))
    inputs[len(rows) :] = answers[len(rows) :] = 0
    return Examples(
        internals.shared_tensor(inputs), internals.shared_tensor(answers), truths, weights, heads
    )


def _aligned(rows: int, columns: int) -> Matrix:
    """TensorFlow shares only memory that starts on a 64-byte boundary, as Arrow's does."""
    buffer = pa.allocate_buffer(4 * rows * columns, pa.system_memory_pool())
    return np.frombuffer(buffer, dtype=np.float32).reshape(rows, columns)
