"""A Plan's network as stock Keras layers and models."""

import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from specnet.diagnostics import errors
from specnet.records.arrays import Weights
from specnet.records.config import Config
from specnet.records.plan import BLEND, Input, Member, Network, Node, Plan
from specnet.spec.base import plain_name
from specnet.training.backend import keras, tf
from specnet.training.precision import default_precision

Tensor = Any
Layers = dict[str, keras.layers.Layer]

_FIXED_INITIALIZERS = ("zeros", "ones", "constant")


def to_keras(
    config: Config, namespace: Any, seeds: Iterator[int] | None = None, **more: Any
) -> Any:
    """The class of the same name in a module such as `keras.layers`, given the config's arguments.

    Each initialiser gets its own seed, never a global one.
    """
    arguments = {
        name: to_keras(Config(**value), _namespace_of(name), seeds)
        if type(value) is dict
        else value
        for name, value in keras_arguments(config).items()
    }
    is_drawn = namespace is keras.initializers and config.type not in _FIXED_INITIALIZERS
    if seeds is not None and (is_drawn or config.type in ("dropout", "gaussian_noise")):
        arguments["seed"] = next(seeds)
    name = "dense" if config.type == "projection" else plain_name(config.type)
    return _classes(namespace)[name](**arguments, **more)


def keras_arguments(config: Config) -> dict[str, Any]:
    """Without the starting values that `build_member` assigns itself."""
    if config.type == "projection":  # Keras's default initialiser would draw on `random`.
        fixed = {"use_bias": False, "trainable": False, "kernel_initializer": "zeros"}
        return {"units": config["units"], "activation": config["activation"]} | fixed
    return {name: value for name, value in config.arguments.items() if name != "log_kernel"}


def _namespace_of(argument: str) -> Any:
    if argument == "learning_rate":
        return keras.optimizers.schedules
    return keras.initializers if argument.endswith("initializer") else keras.regularizers


@cache
def _classes(namespace: Any) -> dict[str, Any]:
    return {plain_name(name): one for name, one in inspect.getmembers(namespace, inspect.isclass)}


def build_member(
    plan: Plan, member: Member, name: str = "model", *, with_spreads: bool = True
) -> tuple[keras.Model, Layers]:
    """The model, and its layers by node. A node that shares another's calls that one's layer."""
    network = plan.network_of(member)
    network = network if with_spreads else network.model_copy(update={"spreads": {}})
    seeds = (value % 2**31 for value in itertools.count(member.seed, 7919))
    layers = {
        node.name: to_keras(node.layer, keras.layers, seeds, name=node.name)
        for node in network.nodes
        if node.layer.type != "cosine" and not node.shares
    }
    model = _connected(network, _inputs(plan.inputs_of(member)), layers, name)
    for node in network.nodes:
        if node.layer.type == "embedding":
            table = layers[node.name].embeddings
            table.assign(np.vstack([np.zeros(table.shape[1]), table.numpy()[1:]]))
        elif node.layer.type == "projection":
            layers[node.name].kernel.assign(np.array(node.layer["kernel"]))
        elif node.layer.get("log_kernel"):
            layers[node.name].kernel.assign(np.exp(layers[node.name].kernel.numpy()))
    return model, layers


def walk(
    nodes: Sequence[Node], inputs: Mapping[str, Tensor], call: Callable[[Node, Tensor], Tensor]
) -> dict[str, Tensor]:
    """Every node's value, given the inputs and how to call one layer."""
    values = dict(inputs)
    for node in nodes:
        fed = [values[source] for source in node.sources]
        if node.layer.type == "cosine":  # The one node that is an operation, not a layer.
            values[node.name] = keras.ops.cos(fed[0])
        else:
            values[node.name] = call(node, fed if fed[1:] else fed[0])
    return values


def weights_of(layers: Layers) -> Weights:
    return {name: layer.get_weights() for name, layer in layers.items() if layer.weights}


@default_precision()
def save_model(plan: Plan, members: Sequence[Weights], path: Path) -> None:
    """One model that plain Keras loads: the member itself, or the average of several."""
    with tf.device("CPU"):
        _model_of(plan, members).save(path)


def _model_of(plan: Plan, members: Sequence[Weights]) -> keras.Model:
    models, is_blend = [], bool(members[1:] or plan.parts)
    for at, weights in enumerate(members):
        model, layers = build_member(
            plan, plan.members[at], f"member_{at}" if is_blend else "model", with_spreads=False
        )
        for name, values in weights.items():
            layers[name].set_weights(values)
        models.append(model)
    return _averaged(plan, models) if is_blend else models[0]


@default_precision()
def load_model(path: Path) -> keras.Model:
    try:
        return keras.saving.load_model(path, safe_mode=True)
    except (ValueError, TypeError) as error:
        message = f"Keras refuses {path} in safe mode: {str(error).splitlines()[0]}"
        raise errors.DAMAGED_RUN.error(
            message, "do not use it unless you trust its maker"
        ) from None


def member_weights(path: Path, plan: Plan) -> list[Weights]:
    """What `save_model` was given, without the spreads, which it does not keep."""
    with tf.device("CPU"):
        model = load_model(path)
    inner = {layer.name: layer for layer in model.layers}
    found = []
    for at, member in enumerate(plan.members):
        own = inner.get(f"member_{at}", model).layers
        layers = {one.name: one for layer in own for one in getattr(layer, "layers", [layer])}
        names = (node.name for node in plan.network_of(member).nodes)
        found.append(weights_of({name: layers[name] for name in names if name in layers}))
    return found


def _inputs(entries: Mapping[str, Input]) -> dict[str, Tensor]:
    return {
        name: keras.Input(
            (len(entry.slots),), name=name, dtype="int32" if entry.is_index else "float32"
        )
        for name, entry in entries.items()
    }


def _bare(tensors: dict[str, Tensor]) -> Tensor:
    """Several tensors go by name; one goes by itself."""
    return tensors if len(tensors) > 1 else next(iter(tensors.values()))


def _connected(
    network: Network, inputs: dict[str, Tensor], layers: Layers, name: str
) -> keras.Model:
    stack = [layers[node] for node in network.stack]
    if len(stack) == len(network.nodes):
        return keras.Sequential([_bare(inputs), *stack], name=name)
    front = network.nodes[: len(network.nodes) - len(stack)]
    values = walk(front, inputs, lambda node, fed: layers[node.shares or node.name](fed))
    if stack:
        values[network.stack[-1]] = keras.Sequential(stack, name="the.stack")(
            values[front[-1].name]
        )
    outputs = {node: values[node] for node in network.output_spans}
    return keras.Model(_bare(inputs), _bare(outputs), name=name)


def _averaged(plan: Plan, models: list[keras.Model]) -> keras.Model:
    inputs = _inputs({entry.name: entry for entry in plan.inputs})
    results = [
        model(_bare({name: inputs[entry.name] for name, entry in plan.inputs_of(member).items()}))
        for model, member in zip(models, plan.members, strict=True)
    ]
    outputs = {}
    for name in (output.node for output in plan.outputs):
        terms = [result[name] if plan.outputs[1:] else result for result in results]
        if not any(member.weights for member in plan.members):
            outputs[name] = keras.layers.Average(name=name)(terms)
            continue
        scaled = zip(plan.shares(name), terms, strict=True)
        terms = [keras.layers.Rescaling(share)(term) for share, term in scaled]
        if plan.parts:
            kernel = plan.mixing()[:, plan.networks[0].output_spans[name]]
            fixed = {"use_bias": False, "trainable": False, "kernel_initializer": "zeros"}
            mixer = keras.layers.Dense(kernel.shape[1], name=f"blend_of_{name}", **fixed)
            terms.append(mixer(inputs[BLEND]))
            mixer.kernel.assign(kernel)
        outputs[name] = keras.layers.Add(name=name)(terms)
    return keras.Model(_bare(inputs), _bare(outputs), name="model")
