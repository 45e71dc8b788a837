"""Members with networks, schedules and weights of their own."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from helpers import compiled, dense, fit, price_spec, stack

from specnet.onnx.lowering import lower
from specnet.pipeline.examples import encode_examples
from specnet.predict.predictor import Predictor
from specnet.records.outcome import Calibration
from specnet.training import network
from specnet.training.fit import fit as fit_examples


def test_unlike_members_train_as_they_would_alone_and_are_averaged_by_weight():
    wide = price_spec(model=stack(dense(5, "tanh"), dense(1, name="out")), train={"epochs": 4})
    flat = price_spec(model=stack(dense(1, name="out")), train={"optimizer": "sgd", "epochs": 2})
    alone = [compiled(spec) for spec in (wide, flat)]
    plan, examples = encode_examples(alone[0])
    members = [
        one.plan.members[0].model_copy(update={"network": at, "weights": {"out": [0.75, 0.25][at]}})
        for at, one in enumerate(alone)
    ]
    networks = [one.plan.networks[0] for one in alone]
    plan = plan.model_copy(update={"members": members, "networks": networks})
    mixed = fit_examples(plan, replace(examples, folds=examples.folds * 2))

    first, second = (fit(one).outputs[0] for one in alone)
    expected, rows = 0.75 * first + 0.25 * second, examples.inputs[examples.folds[0].validation]
    network.save_model(plan, mixed.weights, Path("model.keras"))
    for outputs in (
        np.average(mixed.outputs, axis=0, weights=[3, 1]),
        Predictor(plan, lower(plan, mixed.weights), Calibration()).forward(rows),
        network.load_model(Path("model.keras"))(rows),
    ):
        np.testing.assert_allclose(outputs, expected, atol=1e-5)
