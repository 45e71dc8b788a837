"""A Plan's network as stock Keras layers and models."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from specnet.diagnostics import errors
from specnet.records.arrays import Weights
from specnet.records.layers import Cosine, EinsumDense, Embedding, Projection
from specnet.records.plan import Network, Node
from specnet.spec.base import Choice
from specnet.spec.layers import KerasLayer
from specnet.spec.losses import KerasLoss
from specnet.spec.optimizers import KerasOptimizer
from specnet.spec.schedules import KerasSchedule
from specnet.spec.train import Monitor
from specnet.spec.weights import Constant, KerasInitializer, KerasRegularizer, Ones, Zeros
from specnet.training.backend import keras
from specnet.training.precision import default_precision

Tensor = Any
Layers = dict[str, keras.layers.Layer]

_NAMESPACES: dict[type[Choice], Any] = {
    KerasLayer: keras.layers,
    KerasInitializer: keras.initializers,
    KerasRegularizer: keras.regularizers,
    KerasLoss: keras.losses,
    KerasOptimizer: keras.optimizers,
    KerasSchedule: keras.optimizers.schedules,
    Monitor: keras.callbacks,
}


def to_keras(choice: Choice, seeds: Iterator[int] | None = None, **more: Any) -> Any:
    """The Keras object of the same name. Each initialiser gets its own seed, never a global one."""
    namespace = next(space for base, space in _NAMESPACES.items() if isinstance(choice, base))
    arguments = {
        name: to_keras(value, seeds) if isinstance(value, Choice) else value
        for name, value in choice.arguments().items()
    }
    is_fixed = isinstance(choice, Zeros | Ones | Constant)
    is_random = isinstance(choice, KerasInitializer) or choice.type in ("dropout", "gaussian_noise")
    if seeds is not None and is_random and not is_fixed:
        arguments["seed"] = next(seeds)
    if isinstance(choice, Projection):
        # Its kernel is assigned later. Keras's default would draw on the caller's `random`.
        return keras.layers.Dense(**arguments, kernel_initializer="zeros", **more)
    return getattr(namespace, type(choice).__name__)(**arguments, **more)


def build_member(network: Network, seed: int, name: str = "model") -> tuple[keras.Model, Layers]:
    seeds = (value % 2**31 for value in itertools.count(seed, 7919))
    layers = {
        node.name: to_keras(node.layer, seeds, name=node.name)
        for node in network.nodes
        if not isinstance(node.layer, Cosine)
    }
    model = _connected(network, layers, name)
    for node in network.nodes:
        if isinstance(node.layer, Embedding):
            table = layers[node.name].embeddings
            table.assign(np.vstack([np.zeros(table.shape[1]), table.numpy()[1:]]))
        elif isinstance(node.layer, Projection):
            layers[node.name].kernel.assign(np.array(node.layer.kernel))
        elif isinstance(node.layer, EinsumDense) and node.layer.log_kernel:
            layers[node.name].kernel.assign(np.exp(layers[node.name].kernel.numpy()))
    return model, layers


def walk(
    nodes: Sequence[Node], inputs: Mapping[str, Tensor], call: Callable[[Node, Tensor], Tensor]
) -> dict[str, Tensor]:
    """Every node's value, given the inputs and how to call one layer."""
    values = dict(inputs)
    for node in nodes:
        fed = [values[source] for source in node.sources]
        is_cosine = isinstance(
            node.layer, Cosine
        )  # The one node that is an operation, not a layer.
        values[node.name] = (
            keras.ops.cos(fed[0]) if is_cosine else call(node, fed if fed[1:] else fed[0])
        )
    return values


def weights_of(layers: Layers) -> Weights:
    return {name: layer.get_weights() for name, layer in layers.items() if layer.weights}


@default_precision()
def save_model(network: Network, members: Sequence[Weights], path: Path) -> None:
    """One model that plain Keras loads: the member itself, or the average of several."""
    models = []
    for at, weights in enumerate(members):
        model, layers = build_member(network, 0, f"member_{at}" if members[1:] else "model")
        for name, values in weights.items():
            layers[name].set_weights(values)
        models.append(model)
    (_averaged(network, models) if models[1:] else models[0]).save(path)


@default_precision()
def load_model(path: Path) -> keras.Model:
    try:
        return keras.saving.load_model(path, safe_mode=True)
    except (ValueError, TypeError) as error:
        message = f"Keras refuses {path} in safe mode: {str(error).splitlines()[0]}"
        raise errors.DAMAGED_RUN.error(
            message, "do not use it unless you trust its maker"
        ) from None


def _inputs(network: Network) -> dict[str, Tensor]:
    return {
        entry.name: keras.Input(
            entry.shape, name=entry.name, dtype="int32" if entry.is_index else "float32"
        )
        for entry in network.inputs
    }


def _bare(tensors: dict[str, Tensor]) -> Tensor:
    """Several tensors go by name; one goes by itself."""
    return tensors if len(tensors) > 1 else next(iter(tensors.values()))


def _connected(network: Network, layers: Layers, name: str) -> keras.Model:
    inputs = _inputs(network)
    stack = [layers[node] for node in network.stack]
    if len(stack) == len(network.nodes):
        return keras.Sequential([_bare(inputs), *stack], name=name)
    front = network.nodes[: len(network.nodes) - len(stack)]
    values = walk(front, inputs, lambda node, fed: layers[node.name](fed))
    if stack:
        values[network.stack[-1]] = keras.Sequential(stack, name="the.stack")(
            values[front[-1].name]
        )
    outputs = {output.node: values[output.node] for output in network.outputs}
    return keras.Model(_bare(inputs), _bare(outputs), name=name)


def _averaged(network: Network, members: list[keras.Model]) -> keras.Model:
    inputs = _bare(_inputs(network))
    results = [member(inputs) for member in members]
    names = [output.node for output in network.outputs]
    outputs = {
        name: keras.layers.Average(name=name)([r[name] if names[1:] else r for r in results])
        for name in names
    }
    return keras.Model(inputs, _bare(outputs), name="model")
