"""Encoding the non-test rows for training."""

from dataclasses import replace

import numpy as np

from specnet.compiler.learned import fit_learned
from specnet.compiler.planning import Compiled
from specnet.compiler.prepare.overflow import Overflow
from specnet.encoding.features import Encoder
from specnet.encoding.targets import Truths, heads_of
from specnet.io.threads import in_threads
from specnet.records.arrays import Mask, Rows
from specnet.records.plan import Plan
from specnet.training.examples import Examples, padded_matrix
from specnet.training.shards import Shards

_CHUNK_CELLS = 2_000_000
_SHARD_CELLS = 4_000_000


def encode_examples(compiled: Compiled) -> tuple[Plan, Examples]:
    """The Plan with its learned encodings fitted, and the rows as it encodes them."""
    plan, prepared = compiled.plan, compiled.prepared
    fitted = {one.name: fit_learned(plan, prepared, one) for one in compiled.learned}
    entries = [
        entry.model_copy(update={"transform": fitted[entry.name][0]})
        if entry.name in fitted
        else entry
        for entry in plan.inputs
    ]
    compiled = replace(compiled, plan=plan.model_copy(update={"inputs": tuple(entries)}))
    encoder = Encoder(plan.features, entries)
    examples = _encoded(compiled, encoder, prepared.parts.fitting, out_of_fold=True)
    for one in compiled.learned:
        examples.inputs[one.fold.train, plan.input_spans[one.name]] = fitted[one.name][1]
    if prepared.overflow:
        examples = replace(examples, shards=_shards(compiled, encoder, examples, prepared.overflow))
    return compiled.plan, examples


def _encoded(compiled: Compiled, encoder: Encoder, rows: Rows, *, out_of_fold: bool) -> Examples:
    plan, heads = compiled.plan, heads_of(compiled.plan)
    truths, weights, units = compiled.truths(rows), compiled.weights(rows), plan.output_width
    inputs = padded_matrix(len(rows), encoder.width)
    is_weighted = plan.weight or plan.class_weights
    answers = padded_matrix(len(rows), units + len(plan.outputs) + 1 if is_weighted else units)
    step = max(256, _CHUNK_CELLS // max(plan.value_count, units))
    for start in range(0, len(rows), step):
        span = slice(start, min(start + step, len(rows)))
        encoder(compiled.features(rows[span], out_of_fold=out_of_fold), out=inputs[span])
        answers[span, :units] = 0  # No answer is taught to a spread.
        answers[span, units:] = weights[span, None]
        for head in heads:
            truth = truths[head.target.name][span]
            answers[span, head.units] = head.taught(truth)
            if by_class := plan.class_weights.get(head.target.name):
                column = units + plan.outputs.index(head.output)
                answers[span, column] *= np.take(by_class, truth.astype(np.intp))
    return Examples(inputs, answers, truths, weights, heads, compiled.prepared.parts.folds)


def _shards(compiled: Compiled, encoder: Encoder, sample: Examples, overflow: Overflow) -> Shards:
    """No learned encoding has seen a row on disk, so those need no folds."""
    fitting, shards = compiled.prepared.parts.fitting, Shards(sample, overflow.table.memory or 0)
    size = max(256, _SHARD_CELLS // (encoder.width + compiled.plan.output_width))
    for start in range(0, len(fitting), size):
        own = np.arange(start, min(start + size, len(fitting)))
        shards.add(sample, own, own)
    on_disk = replace(compiled, prepared=replace(compiled.prepared, table=overflow.table))
    places = np.zeros(len(overflow.sources), np.intp)
    places[fitting] = np.arange(len(fitting))

    def encoded(following: tuple[Rows, Rows]) -> tuple[Examples, Rows]:
        return _encoded(on_disk, encoder, following[0], out_of_fold=False), following[1]

    for piece, leaders in in_threads(encoded, overflow.following(fitting, size)):
        known = np.flatnonzero(can_learn(compiled.plan, piece.truths))
        shards.add(piece, known, places[leaders[known]])
    return shards


def can_learn(plan: Plan, truths: Truths) -> Mask:
    """A label that the model has no unit for cannot be learned."""
    known = [(truths[one.name] >= 0) | (not one.has_classes) for one in plan.targets]
    return np.asarray(np.all(known, axis=0))
