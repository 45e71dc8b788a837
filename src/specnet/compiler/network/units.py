"""Losses in a target's own units, without asking the layers to reach numbers of that size."""

from collections.abc import Sequence

import numpy as np

from specnet.compiler.network.configs import config_of
from specnet.compiler.network.layers import Rescaling
from specnet.compiler.network.outputs import OutputRequest
from specnet.compiler.network.wiring import Namer
from specnet.compiler.prepare.prepared import Prepared
from specnet.records.plan import Network, Node

_UNBOUNDED = ("linear", "relu", "softplus", "exponential")


def rescaled(network: Network, requests: Sequence[OutputRequest], prepared: Prepared) -> Network:
    """With a fixed last layer that undoes standardising, wherever the loss ruled that out."""
    nodes, outputs, stack = {node.name: node for node in network.nodes}, [], network.stack
    namer = Namer([*nodes, *network.inputs])
    for output, request in zip(network.outputs, requests, strict=True):
        is_unsaid = all(prepared.entries[name].settings.encoding is None for name in output.targets)
        last = nodes[output.node]
        activation = last.activation
        needs_units = output.task == "regression" and request.loss and request.loss.needs_own_units
        if needs_units and is_unsaid and activation in _UNBOUNDED:
            name = namer("own_units")
            truths = [prepared.table[t].values[prepared.parts.train] for t in output.targets]
            layer = config_of(_undoing(np.array(truths), activation))
            nodes[name] = Node(
                name=name, layer=layer, sources=(last.name,), shape=last.shape, parameters=0
            )
            output, stack = output.model_copy(update={"node": name}), stack and (*stack, name)
        outputs.append(output)
    parts = {"nodes": tuple(nodes.values()), "outputs": tuple(outputs), "stack": stack}
    return network.model_copy(update=parts)


def _undoing(truths: np.ndarray, activation: str) -> Rescaling:
    if activation == "linear":
        return Rescaling(scale=truths.std(axis=1).tolist(), offset=truths.mean(axis=1).tolist())
    return Rescaling(scale=truths.mean(axis=1).tolist())  # It must still reach zero.
