"""Output layers that can train as one.

XLA compiles each operation on its own, so a hundred small outputs would take minutes to compile.
"""

import itertools
from collections.abc import Sequence

from specnet.records.plan import Network, Node
from specnet.training.backend import keras, tf
from specnet.training.network import Tensor, keras_arguments


def sibling_groups(network: Network) -> list[list[Node]]:
    """The nodes of `output_spans`, in runs of dense layers that differ only in their weights."""
    nodes = {node.name: node for node in network.nodes}
    losses = {output.node: (output.loss, output.loss_weight) for output in network.outputs}
    needed = {name for node in network.nodes for name in (*node.sources, node.shares)}

    def kind(node: Node) -> object:
        arguments = keras_arguments(node.layer)
        is_plain = (
            node.layer.type == "dense"
            and arguments.get("use_bias", True)
            and not (arguments.get("activity_regularizer") or node.shares or node.is_detached)
            and node.name not in needed
        )
        alike = node.sources, node.shape, arguments.get("activation"), losses.get(node.name)
        return alike if is_plain else node.name

    ends = (nodes[name] for name in network.output_spans)
    return [list(group) for _, group in itertools.groupby(ends, kind)]


def side_by_side(layers: Sequence[keras.layers.Dense], fed: Tensor) -> Tensor:
    """The layers' values, from one product."""
    kernel = tf.concat([layer.kernel for layer in layers], axis=1)
    scores = fed @ kernel + tf.concat([layer.bias for layer in layers], axis=0)
    by_layer = tf.reshape(scores, [-1, layers[0].units])  # A softmax spans only its own layer.
    return tf.reshape(layers[0].activation(by_layer), scores.shape)
