"""The built-in blocks, against the same arithmetic in plain Keras."""

import tomllib

import jsonschema
import numpy as np
import pytest
from helpers import SPECS, compiled, dense, houses, invoke_json, price_spec, saved, stack

import specnet
from specnet.plugins.schema import installed_schema
from specnet.training.backend import keras
from specnet.training.network import build_member

ops = keras.ops


def affine(x, kernel, bias=0):
    return ops.matmul(x, kernel) + bias


def residual(x, w):
    return x + affine(ops.relu(affine(x, *w["b.hidden_1"])), *w["b.change_1"])


def deep_residual(x, w):
    for at in (1, 2):
        scale, shift = w[f"b.normalized_{at}"]
        mean, variance = ops.moments(x, [1], keepdims=True)
        normal = (x - mean) / ops.sqrt(variance + 1e-3) * scale + shift
        x = x + affine(ops.tanh(affine(normal, *w[f"b.hidden_{at}"])), *w[f"b.change_{at}"])
    return x


def glu(x, w):
    return affine(x, *w["b.value"]) * ops.sigmoid(affine(x, *w["b.gate"]))


def cross(x0, w):
    x1 = x0 * affine(x0, *w["b.mix_1"]) + x0
    return x0 * affine(x1, *w["b.mix_2"]) + x1


def thin_cross(x0, w):
    return x0 * affine(affine(x0, *w["b.narrow_1"]), *w["b.mix_1"]) + x0


DEEP = {"depth": 2, "normalization": "layer", "dropout": 0.5, "activation": "tanh"}
FRAME = houses(60)[["id", "area", "rooms", "town", "price", "sold"]]  # Five inputs.


@pytest.mark.parametrize(
    ("blocks", "by_hand", "parameters"),
    [
        ([{"type": "residual", "units": 3}], residual, 18 + 20 + 6),
        ([{"type": "residual", **DEEP}], deep_residual, 2 * (10 + 30 + 30) + 6),
        ([{"type": "glu", "units": 3}], glu, 18 + 18 + 4),
        ([{"type": "cross", "depth": 2}], cross, 30 + 30 + 6),
        ([{"type": "cross", "rank": 2}], thin_cross, 10 + 15 + 6),
        ([{"type": "glu"}, {"type": "glu", "share": "b"}], lambda x, w: glu(glu(x, w), w), 66),
    ],
)
def test_a_block_computes_its_formula(blocks, by_hand, parameters):
    model = stack(blocks[0] | {"name": "b"}, *blocks[1:], dense(1, name="out"))
    plan, random = compiled(price_spec(model=model), FRAME).plan, np.random.default_rng(0)
    model, layers = build_member(plan, plan.members[0])
    model.set_weights([random.normal(size=one.shape) for one in model.weights])
    weights = {name: layer.get_weights() for name, layer in layers.items()}
    x = random.normal(size=(9, 5)).astype("float32")
    expected = affine(by_hand(x, weights), *weights["out"])
    np.testing.assert_allclose(model(x), expected, rtol=1e-4, atol=1e-4)
    assert plan.parameters == model.count_params() == parameters


@pytest.mark.parametrize("use_data", [True, False])
@pytest.mark.parametrize(
    ("layer", "code", "said", "points_at"),
    [
        ({"type": "residaul"}, "S003", 'did you mean "residual"', '"residaul"'),
        ({"type": "cross", "dept": 2}, "S002", 'did you mean "depth"', "dept"),
        ({"type": "cross", "rank": 0}, "S003", "rank cannot be 0", "0"),
        ({"type": "glu", "kernel_regularizer": "l3"}, "S003", 'cannot be "l3"', '"l3"'),
        ({"type": "glu", "from": ["a", "features"]}, "S013", "takes one input", '["a"'),
        ({"type": "add", "from": ["a", "b"]}, "S013", '"a" has 4 and "b" has 3', '["a"'),
    ],
)
def test_a_fault_is_shown_on_the_blocks_line(tmp_path, layer, code, said, points_at, use_data):
    layers = [dense(4, name="a"), {"type": "glu", "name": "b", "units": 3}, layer, dense(1)]
    spec = price_spec(model={"type": "functional", "layers": layers})
    [found] = specnet.validate(saved(tmp_path, spec, FRAME), use_data=use_data)
    assert (found.code, said in str(found), found.key[2]) == (code, True, 2)
    assert found.excerpt[found.column - 1 :].startswith(points_at)


def test_a_search_space_reaches_a_blocks_options():
    def found(low):
        space = {"model.layers.cross.depth": {"low": low, "high": 3}}
        spec = price_spec(model=stack("cross", dense(1)), tune={"space": space})
        return [one.message for one in specnet.validate(spec, FRAME)]

    assert found(1) == []
    assert found(0) == ["with model.layers.cross.depth = 0: model.layers.0.depth cannot be 0"]


def test_the_schema_and_the_list_of_plugins_know_the_blocks():
    assert invoke_json("plugins")["plugins"][0]["blocks"] == ["residual", "glu", "cross"]
    validator = jsonschema.Draft202012Validator(installed_schema())
    validator.validate(tomllib.loads((SPECS / "wine_blocks.toml").read_text()))
    right = ["glu", {"type": "dense", "share": "a"}, {"type": "glu", "kernel_regularizer": "l2"}]
    wrong = ["glue", {"type": "dense"}, {"type": "cross", "dept": 2}, {"type": "cross", "rank": 0}]
    assert [x for x in right + wrong if validator.is_valid({"model": stack(x)})] == right
