"""The ONNX lowering against Keras, and the exported file against `predict`."""

import json
from typing import get_args

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from helpers import compiled, dense, houses, price_spec, stack

import specnet
from specnet.compiler.network import layers as compiled_layers
from specnet.onnx import lowering
from specnet.predict.predictor import Predictor
from specnet.records.outcome import Calibration
from specnet.spec.layers import ActivationName, WrittenLayer
from specnet.training.network import build_member, weights_of


def assert_lowered_alike(model):
    plan, random = compiled(price_spec(model=model)).plan, np.random.default_rng(0)
    keras_model, layers = build_member(plan, plan.members[0])
    keras_model.set_weights(
        [random.uniform(0.1 if w.ndim == 1 else -1, 1, w.shape) for w in keras_model.get_weights()]
    )
    inputs = random.normal(0, 2, (50, len(plan.slots))).astype(np.float32)
    predictor = Predictor(plan, lowering.lower(plan, [weights_of(layers)]), Calibration())
    np.testing.assert_allclose(predictor.forward(inputs), keras_model(inputs), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("activation", get_args(ActivationName))
def test_each_activation_matches_keras(activation):
    assert_lowered_alike(stack(dense(6, activation), dense(1)))


@pytest.mark.parametrize(
    "layer",
    [
        dense(3, use_bias=False),
        {"type": "activation", "activation": "tanh"},
        {"type": "dropout", "rate": 0.5},
        {"type": "gaussian_noise", "stddev": 0.5},
        *(
            {"type": f"{kind}_normalization", "center": c, "scale": s}
            for kind in ("batch", "layer")
            for c in (True, False)
            for s in (True, False)
        ),
        *(
            {"type": kind, "from": ["a", "b", "a"]}
            for kind in ("concatenate", "add", "multiply", "average")
        ),
    ],
    ids=str,
)
def test_each_layer_matches_keras(layer):
    assert_lowered_alike(
        {"type": "functional", "layers": [dense(4, name="a"), dense(4, name="b"), layer, dense(1)]}
    )


def test_every_kind_of_node_has_a_lowering():
    compiled_only = [
        one
        for one in vars(compiled_layers).values()
        if getattr(one, "__module__", "") == compiled_layers.__name__
    ]
    kinds = [*get_args(WrittenLayer), *compiled_only]
    assert {kind.names()[0] for kind in kinds} == set(lowering.LAYERS)


NUMBER_ENCODINGS = [
    "standard",
    "minmax",
    "robust",
    "quantile",
    "log",
    "none",
    {"type": "cyclic", "period": 7},
]
CATEGORY_ENCODINGS = ["one_hot", "ordinal", "embedding"]
CATEGORY_ENCODINGS += [
    {"type": "one_hot", "drop_first": True},
    *({"type": kind, "max_levels": 2} for kind in CATEGORY_ENCODINGS),
]


def every_encoding(frame):
    """A column for each encoding, with the gap rules taking turns."""
    rules = {
        "area": ["median", "mean", {"type": "constant", "value": 1}, "drop"],
        "town": ["level", "mode"],
    }
    columns, frame = {}, frame.copy()
    for source, encodings in (("area", NUMBER_ENCODINGS), ("town", CATEGORY_ENCODINGS)):
        for at, encoding in enumerate(encodings):
            frame[f"{source} {at}"] = frame[source].mask(frame.index % 17 == at)
            columns[f"{source} {at}"] = {
                "encoding": encoding,
                "missing": rules[source][at % len(rules[source])],
            }
    return frame, columns | {"rooms": {"missing_values": [6]}}


def heads(*outputs):
    layers = [
        dense(8, "tanh", name="h"),
        *(layer | {"name": name, "from": "h"} for name, layer, _ in outputs),
    ]
    return {
        "type": "functional",
        "layers": layers,
        "outputs": {name: {"targets": [name], "loss": loss} for name, _, loss in outputs},
    }


@pytest.mark.parametrize(
    ("model", "scaling"),
    [
        (
            heads(
                ("price", dense(1), "mse"),
                ("sold", dense(1), {"type": "bce", "from_logits": True}),
                ("kind", dense(3), {"type": "categorical_crossentropy", "from_logits": True}),
            ),
            "log",
        ),
        ({"preset": "fast"}, "quantile"),
    ],
    ids=["written", "auto"],
)
def test_bare_onnx_runtime_and_plain_keras_reproduce_predict(model, scaling):
    frame, columns = every_encoding(
        houses(400).assign(kind=lambda f: (f.rooms % 3).map("k{}".format))
    )
    columns |= {"price": {"role": "target", "encoding": scaling}, "kind": {"role": "target"}}
    columns["sold"] = {"role": "target", "positive": "no", "threshold": 0.4}
    run = specnet.train(price_spec(columns, model=model), frame)
    new, _ = every_encoding(
        houses(60, seed=1).assign(
            town=lambda f: f.town.mask(f.index > 50, "Zug"), area=lambda f: f.area * 1.5 - 50
        )
    )
    new.loc[0, ["area", "town", "listed"]] = None
    expected = run.predict(new)

    onnx.checker.check_model(run.export("model.onnx"), full_check=True)
    session = onnxruntime.InferenceSession("model.onnx")
    raw = new.assign(listed=(pd.to_datetime(new.listed) - pd.Timestamp(0)).dt.total_seconds())
    feeds = {
        one.name: raw[one.name].fillna("").to_numpy(object)
        if "string" in one.type
        else raw[one.name].to_numpy(float)
        for one in session.get_inputs()
    }
    answers = dict(
        zip([one.name for one in session.get_outputs()], session.run(None, feeds), strict=True)
    )
    np.testing.assert_allclose(answers["price_pred"], expected.price_pred, rtol=1e-5)
    for target in ("sold", "kind"):
        labels = json.loads(session.get_modelmeta().custom_metadata_map[f"{target}_labels"])
        assert list(answers[f"{target}_pred"]) == list(expected[f"{target}_pred"])
        np.testing.assert_allclose(
            answers[f"{target}_prob"], expected[[f"{target}_prob_{x}" for x in labels]], atol=1e-5
        )

    import keras

    network = keras.saving.load_model(run.export("model.keras", "keras"), safe_mode=True)
    outputs, predictor = network(run.encode(new)), run.scorer.predictor
    by_keras = predictor.answers(
        np.hstack([outputs[one.node] for one in predictor.plan.outputs]).astype(float)
    )
    np.testing.assert_allclose(by_keras["price_pred"], expected.price_pred, rtol=1e-4)
    np.testing.assert_allclose(by_keras["kind_prob_k1"], expected.kind_prob_k1, atol=1e-5)
    assert predictor.plan.parts or network.count_params() == predictor.plan.parameters


def test_an_unseen_levels_embedding_stays_at_zero(run):
    table = run.keras_model().get_layer("embedding").get_weights()[0]
    assert not table[0].any()
    assert table[1:].all()


def test_a_keras_file_needs_the_name_that_keras_loads(run):
    with pytest.raises(specnet.SpecnetError, match=r"end the name with \.keras"):
        run.export("model.h5", "keras")
