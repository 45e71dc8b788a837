"""A Plan's network and its members' weights as ONNX nodes. Tests hold this equal to Keras."""

import functools
import operator
from collections.abc import Callable, Sequence

import numpy as np

from specnet.onnx.graph import Graph, Value, side_by_side
from specnet.records.arrays import Matrix, Weights
from specnet.records.config import Config
from specnet.records.plan import BLEND, Plan

# Where ONNX's default differs from Keras's, the value is spelt out.
ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "linear": lambda x: x,
    "relu": lambda x: x.op("Relu"),
    "relu6": lambda x: x.op("Clip", 0, 6),
    "leaky_relu": lambda x: x.op("LeakyRelu", alpha=0.2),
    "elu": lambda x: x.op("Elu"),
    "selu": lambda x: x.op("Selu"),
    "celu": lambda x: x.op("Celu"),
    "gelu": lambda x: x.op("Gelu"),
    **dict.fromkeys(("silu", "swish"), lambda x: x * x.op("Sigmoid")),
    **dict.fromkeys(("hard_silu", "hard_swish"), lambda x: x.op("HardSwish")),
    "mish": lambda x: x * x.op("Softplus").op("Tanh"),
    "tanh": lambda x: x.op("Tanh"),
    "hard_tanh": lambda x: x.op("Clip", -1, 1),
    # ONNX Runtime's own sigmoid rounds small probabilities to zero.
    "sigmoid": lambda x: 1 / (x.op("Neg").op("Exp") + 1),
    "hard_sigmoid": lambda x: x.op("HardSigmoid", alpha=1 / 6, beta=0.5),
    "softmax": lambda x: x.op("Softmax"),
    "softplus": lambda x: x.op("Softplus"),
    "softsign": lambda x: x.op("Softsign"),
    "exponential": lambda x: x.op("Exp"),
}


def _dense(layer: Config, fed: list[Value], weights: list[Matrix]) -> Value:
    return ACTIVATIONS[layer["activation"]](fed[0].op("Gemm", *weights))


def _scaled_and_centred(layer: Config, x: Value, weights: list[Matrix]) -> Value:
    x = x * weights[0] if layer["scale"] else x
    return x + weights[int(layer["scale"])] if layer["center"] else x


def _batch_normalization(layer: Config, fed: list[Value], weights: list[Matrix]) -> Value:
    mean, variance = weights[-2:]
    return _scaled_and_centred(
        layer, (fed[0] - mean) / np.sqrt(variance + layer["epsilon"]), weights
    )


def _layer_normalization(layer: Config, fed: list[Value], weights: list[Matrix]) -> Value:
    centred = fed[0] - fed[0].indexed("ReduceMean", [-1])
    variance = (centred * centred).indexed("ReduceMean", [-1])
    return _scaled_and_centred(layer, centred / (variance + layer["epsilon"]).op("Sqrt"), weights)


def _embedding(layer: Config, fed: list[Value], weights: list[Matrix]) -> Value:
    return fed[0].graph.constant(weights[0], np.float32).indexed("Gather", fed[0])


def _einsum_dense(layer: Config, fed: list[Value], weights: list[Matrix]) -> Value:
    """Each column has a matrix product of its own, which is quicker than broadcasting.

    ONNX Runtime cancels the transposes between two such layers.
    """
    x, kernel, biases = fed[0], weights[0], weights[1:]
    if kernel.ndim == 1:
        return x * kernel
    if kernel.ndim == 2:
        x, kernel = x.indexed("Unsqueeze", [2]), kernel[:, None]
    x = x.op("Transpose", perm=[1, 2, 0])  # (columns, inputs, rows)
    if biases:  # They are the weights of one more input, which is always 1.
        pads = x.graph.constant([0, 0, 0, 0, 1, 0], np.int64)
        x, kernel = x.op("Pad", pads, 1), np.concatenate([kernel, biases[0][:, None]], axis=1)
    product = x.graph.constant(kernel.swapaxes(1, 2), np.float32).op("MatMul", x)
    return product.op("Transpose", perm=[2, 0, 1])


def _mean(values: Sequence[Value]) -> Value:
    return functools.reduce(operator.add, values) / len(values) if values[1:] else values[0]


LAYERS: dict[str, Callable[[Config, list[Value], list[Matrix]], Value]] = {
    **dict.fromkeys(("dense", "projection"), _dense),
    "activation": lambda layer, fed, _: ACTIVATIONS[layer["activation"]](fed[0]),
    **dict.fromkeys(("dropout", "gaussian_noise"), lambda _, fed, __: fed[0]),
    "batch_normalization": _batch_normalization,
    "layer_normalization": _layer_normalization,
    "concatenate": lambda _, fed, __: side_by_side(fed, axis=-1),
    "add": lambda _, fed, __: functools.reduce(operator.add, fed),
    "multiply": lambda _, fed, __: functools.reduce(operator.mul, fed),
    "average": lambda _, fed, __: _mean(fed),
    "embedding": _embedding,
    "einsum_dense": _einsum_dense,
    "cosine": lambda _, fed, __: fed[0].op("Cos"),
    "flatten": lambda _, fed, __: fed[0].op("Flatten"),
    "rescaling": lambda layer, fed, _: (
        fed[0] * np.array(layer["scale"]) + np.array(layer["offset"])
    ),
}


def lower(plan: Plan, weights: Sequence[Weights]) -> bytes:
    """A model from the encoded matrix to the members' weighted mean outputs, side by side."""
    graph = Graph("t")
    encoded = graph.input("encoded", np.float32, len(plan.slots))
    inputs = {}
    for entry, span in zip(plan.inputs, plan.input_spans.values(), strict=True):
        value = (
            encoded.indexed("Slice", [span.start], [span.stop], [1]) if plan.inputs[1:] else encoded
        )
        inputs[entry.name] = value.cast(np.int64) if entry.is_index else value
    results, spans = [], plan.networks[0].output_spans
    for member, own in zip(plan.members, weights, strict=True):
        values = {name: inputs[entry.name] for name, entry in plan.inputs_of(member).items()}
        for node in plan.network_of(member).nodes:
            fed = [values[source] for source in node.sources]
            arrays = own.get(node.shares or node.name, [])
            values[node.name] = LAYERS[node.layer.type](node.layer, fed, arrays)
        results.append(side_by_side([values[node] for node in spans]))
    if any(member.weights for member in plan.members):
        widths = [span.stop - span.start for span in spans.values()]
        shares = np.repeat([plan.shares(node) for node in spans], widths, axis=0).T
        mean = functools.reduce(operator.add, map(operator.mul, results, shares, strict=True))
    else:
        mean = _mean(results)
    if plan.parts:
        mean += inputs[BLEND].op("MatMul", plan.mixing())
    graph.output("outputs", mean, plan.output_width)
    return graph.serialized()
