"""A layer's `share`, against a Keras model written by hand."""

import numpy as np
import pytest
from helpers import compiled, dense, fit, houses, price_spec, saved, stack, weights_of

import specnet
from specnet.encoding.features import Encoder
from specnet.encoding.targets import heads_of
from specnet.training.backend import keras
from specnet.training.feeds import epoch_order
from specnet.training.network import build_member

FRAME = houses(45)[["id", "area", "rooms", "price", "sold"]]
PENALTIES = {"kernel_regularizer": "l2", "activity_regularizer": "l1"}


def twice(epochs=2, second="one"):
    """Three dense layers, of which the last repeats `second`, and one normalisation used twice."""
    layers = [
        dense(2, "tanh", name="one", **PENALTIES),
        {"type": "batch_normalization", "name": "norm", "momentum": 0.5},
        dense(2, "tanh", name="two", **PENALTIES),
        {"type": "dense", "name": "again", "share": second},
        {"type": "batch_normalization", "share": "norm"},
        dense(1, name="out"),
    ]
    train = {"epochs": epochs, "batch_size": 7, "optimizer": "sgd"}
    return price_spec(model=stack(*layers), train=train)


@pytest.mark.parametrize("second", ["one", "two"])  # Only `share` tells the two loops apart.
def test_training_matches_keras_calling_one_layer_twice(second):
    ours = compiled(twice(second=second), FRAME)
    plan, parts, fitted = ours.plan, ours.prepared.parts, fit(ours)
    layers = {n: keras.layers.Dense(2, "tanh", **PENALTIES) for n in ("one", "two")}
    layers |= {"norm": keras.layers.BatchNormalization(momentum=0.5), "out": keras.layers.Dense(1)}
    x = start = keras.Input((2,))
    for name in ("one", "norm", "two", second, "norm", "out"):
        x = layers[name](x)
    model = keras.Model(start, x)
    for name, layer in build_member(plan, plan.members[0])[1].items():
        layers[name].set_weights(layer.get_weights())
    model.compile("sgd", "mse", run_eagerly=True)
    assert plan.parameters == model.count_params() == 23
    for epoch, record in enumerate(fitted.history):
        rows = parts.fitting[epoch_order(parts.folds[0].train, plan.members[0].seed, epoch)]
        inputs = Encoder(plan.features, plan.inputs)(ours.features(rows))
        answers = heads_of(plan)[0].taught(ours.truths(rows)["price"])
        logs = model.fit(inputs, answers, 7, shuffle=False, verbose=0).history
        assert record["loss"] == pytest.approx(logs["loss"][0], rel=1e-4)
    for name, layer in layers.items():
        for own, theirs in zip(fitted.weights[0][name], layer.get_weights(), strict=True):
            np.testing.assert_allclose(own, theirs, rtol=1e-3, atol=2e-5)


def test_a_run_resumes_and_its_keras_model_and_onnx_agree():
    whole = specnet.train(twice(4), FRAME, output="whole")
    specnet.train(twice(2), FRAME, output="parts")
    assert weights_of(specnet.train(twice(4), FRAME, resume="parts")) == weights_of(whole)
    model = whole.keras_model()
    assert model.count_params() == 23
    by_keras = heads_of(whole.manifest.plan)[0].estimate(model(whole.encode(FRAME)).numpy())
    np.testing.assert_allclose(whole.predict(FRAME).price_pred, by_keras[:, 0], rtol=1e-4)


@pytest.mark.parametrize(
    ("sharer", "code", "said", "points_at"),
    [
        ({"type": "dense", "share": "frist"}, "S023", 'did you mean "first"', '"frist"'),
        ({"type": "dense", "share": "last"}, "S023", "does not come before", '"last"'),
        ({"type": "dense", "share": "me", "name": "me"}, "S023", "does not come before", '"me"'),
        ({"type": "glu", "share": "first"}, "S023", 'whose type is "dense"', '"glu"'),
        ({"type": "dropout", "share": "drop"}, "S023", "no weights", '"drop"'),
        (dense(5, "relu", share="first"), "S023", "`units` differs", "5"),
        (dense(4, "tanh", share="first"), "S023", "`activation` differs", '"tanh"'),
        ({"type": "dense", "share": "first", "unit": 4}, "S002", 'mean "units"', "unit"),
        (dense(4, "relu", share="first"), "S023", 'width 2, but "drop" has 4', '"first"'),
    ],
)
def test_a_share_that_cannot_be_is_refused_at_its_fault(tmp_path, sharer, code, said, points_at):
    before = dense(4, "relu", name="first"), {"type": "dropout", "rate": 0.1, "name": "drop"}
    spec = price_spec(model=stack(*before, sharer, dense(1, name="last")))
    [found] = specnet.validate(saved(tmp_path, spec, FRAME))
    assert (found.code, said in str(found), found.key[2]) == (code, True, 2)
    assert found.excerpt[found.column - 1 :].startswith(points_at)
