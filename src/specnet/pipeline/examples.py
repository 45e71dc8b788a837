"""Encoding the non-test rows for training."""

import numpy as np

from specnet.compiler.learned import fit_learned
from specnet.compiler.planning import Compiled
from specnet.encoding.features import Encoder
from specnet.encoding.targets import heads_of
from specnet.records.plan import Plan
from specnet.training.examples import Examples, padded_matrix

_CHUNK_CELLS = 2_000_000


def encode_examples(compiled: Compiled) -> tuple[Plan, Examples]:
    """The Plan with its learned encodings fitted, and the rows as it encodes them."""
    plan, parts = compiled.plan, compiled.prepared.parts
    fitted = {one.name: fit_learned(plan, compiled.prepared, one) for one in compiled.learned}
    entries = [
        entry.model_copy(update={"transform": fitted[entry.name][0]}) if entry.transform else entry
        for entry in plan.inputs
    ]
    plan, rows = plan.model_copy(update={"inputs": tuple(entries)}), parts.fitting
    encoder, heads = Encoder(plan.features, plan.inputs), heads_of(plan)
    truths, weights, units = compiled.truths(rows), compiled.weights(rows), plan.output_width
    inputs = padded_matrix(len(rows), encoder.width)
    is_weighted = plan.weight or plan.class_weights
    answers = padded_matrix(len(rows), units + len(plan.outputs) + 1 if is_weighted else units)
    step = max(256, _CHUNK_CELLS // max(plan.value_count, units))
    for start in range(0, len(rows), step):
        span = slice(start, min(start + step, len(rows)))
        encoder(compiled.features(rows[span], out_of_fold=True), out=inputs[span])
        answers[span, :units] = 0  # No answer is taught to a spread.
        answers[span, units:] = weights[span, None]
        for head in heads:
            truth = truths[head.target.name][span]
            answers[span, head.units] = head.taught(truth)
            if by_class := plan.class_weights.get(head.target.name):
                column = units + plan.outputs.index(head.output)
                answers[span, column] *= np.take(by_class, truth.astype(np.intp))
    for one in compiled.learned:
        inputs[one.fold.train, plan.input_spans[one.name]] = fitted[one.name][1]
    return plan, Examples(inputs, answers, truths, weights, heads, parts.folds)
