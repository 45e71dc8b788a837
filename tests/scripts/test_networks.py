"""A script's Keras objects, beside those that specnet trains with."""

import numpy as np
import pytest
from helpers import both_spec, compiled, dense, houses, price_spec, stack

from specnet.compiler.network.configs import config_of
from specnet.scripts.keras_objects import CLASSES, keras_object
from specnet.training.backend import keras, tf
from specnet.training.losses import row_loss
from specnet.training.network import build_member, to_keras

REQUIRED = {
    "units": 3,
    "activation": "relu",
    "rate": 0.2,
    "stddev": 0.1,
    "scale": 2.0,
    "input_dim": 4,
    "output_dim": 2,
    "boundaries": [5],
    "values": [0.1, 0.01],
    "initial_learning_rate": 0.1,
    "decay_steps": 9,
    "decay_rate": 0.5,
    "first_decay_steps": 9,
}


def settings(thing):
    if hasattr(thing, "get_config"):
        return {key: value for key, value in thing.get_config().items() if key != "name"}
    return {key: value for key, value in vars(thing).items() if not callable(value)}


@pytest.mark.parametrize("module", CLASSES)
def test_arguments_that_a_script_leaves_out_are_keras_defaults(module):
    names = {"keras": keras, "layers": keras.layers}
    for kind in CLASSES[module].values():
        required = (name for name, field in kind.model_fields.items() if field.is_required())
        config = config_of(kind(**{name: REQUIRED[name] for name in required}))
        written, trained = (
            eval(keras_object(module, config), names),
            to_keras(config, eval(module, names)),
        )
        assert (type(written), settings(written)) == (type(trained), settings(trained))


def test_a_scripts_graph_computes_what_specnets_does(script_for, run_until):
    layers = [
        dense(4, "relu", name="left", kernel_regularizer="l2", **{"from": "one"}),
        {"name": "right", "type": "dense", "share": "left", "from": "other"},
        {"type": "concatenate", "from": ["left", "right", "features"]},
        {"type": "residual", "units": 5},
        dense(1),
    ]
    model = {
        "type": "functional",
        "layers": layers,
        "inputs": {"one": ["area"], "other": ["rooms"]},
    }
    spec = price_spec({"town": {"encoding": "embedding"}}, model=model)
    names = run_until(script_for(spec), "model.summary()", with_keras=True)
    plan = compiled(spec).plan
    own, _ = build_member(plan, plan.members[0])
    assert names["model"].count_params() == plan.parameters
    names["model"].set_weights(own.get_weights())
    inputs = {name: np.asarray(x, "float32") for name, x in names["x_train"].items()}
    np.testing.assert_allclose(names["model"](inputs), own(inputs), atol=1e-5)


@pytest.mark.parametrize(
    "loss",
    [
        {"type": "quantile", "at": 0.9},
        {"type": "formula", "formula": "where(pred > true, sqrt(pred - true), 2 * (true - pred))"},
        {
            "type": "formula",
            "formula": "max(abs(true - pred) - 1, 0) ** 2 / (1 + (true > 3 or pred < 0))",
        },
    ],
)
def test_a_scripts_own_loss_has_specnets_values_and_gradients(loss, script_for, run_until):
    spec = price_spec(train={"loss": loss}, model=stack(dense(1)))
    names = run_until(script_for(spec), "# 6. Train", with_keras=True)
    true, given = tf.constant([[1.0], [5.0], [4.0]]), tf.constant([[3.0], [-2.0], [4.5]])

    def with_gradient(function):
        with tf.GradientTape() as tape:
            tape.watch(given)
            losses = function(true, given)
        return np.append(losses, tape.gradient(losses, given))

    wanted = with_gradient(row_loss(compiled(spec).plan.outputs[0]))
    found = with_gradient(names[f"{loss['type']}_loss"])
    np.testing.assert_allclose(found, wanted, rtol=1e-6, equal_nan=False)


def test_class_weights_teach_the_network_and_are_undone_in_its_probabilities(script_for, run_until):
    spec = both_spec(train={"class_weight": {"yes": 3.0}})
    spec["columns"] |= {"rooms": {"role": "weight"}}
    spec["model"]["inputs"] = {"size": ["area"]}
    text = script_for(spec, houses()).replace("model.fit(", "(lambda *_, **given: given)(")
    names = run_until(text, "# 7. Score", with_keras=True)
    train, weights = names["train"], names["history"]["sample_weight"]
    np.testing.assert_array_equal(weights["a_price"], train.rooms)
    np.testing.assert_array_equal(
        weights["z_class"], train.rooms * np.where(train.sold == "yes", 3, 1)
    )
    names["model"].predict = lambda *_, **__: {"z_class": np.array([[0.25, 0.75]])}
    assert names["predict_2"](train[:1]) == pytest.approx(0.5)
