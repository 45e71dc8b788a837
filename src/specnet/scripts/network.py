"""A script's network: `keras.Sequential` for a plain stack, else the functional API."""

import re
from collections import Counter
from collections.abc import Iterator

from specnet.records.plan import Node, Plan
from specnet.scripts.code import WIDTH, call, literal, mapping
from specnet.scripts.keras_objects import keras_object
from specnet.scripts.script import Script
from specnet.scripts.targets import by_name

_WHY = {
    "regression": "A number needs one output unit.",
    "binary": "A sigmoid unit gives a probability.",
    "multiclass": "Softmax gives probabilities that add up to 1.",
}
_WHY_LOGITS = "The outputs are logits, which the loss turns into probabilities."
_WHY_LAYERS = {
    "dropout": "Dropout hides some values at each step, against overfitting.",
    "gaussian_noise": "Noise at each step works against overfitting.",
    "batch_normalization": "Batch normalisation keeps a layer's values on one scale.",
    "embedding": "An embedding learns a vector for each level.",
    "rescaling": "A fixed last layer lifts the outputs to the target's size.",
}


def write_network(script: Script, plan: Plan) -> None:
    network = plan.networks[0]
    reasons = [_WHY_LAYERS.get(node.layer.type) for node in network.nodes]
    reasons += (_WHY_LOGITS if one.gives_logits else _WHY[one.task] for one in plan.outputs)
    if any(node.shares for node in network.nodes):
        reasons.append("A layer that is called twice uses the same weights both times.")
    heading = script.heading(f"Build the network. {' '.join(dict.fromkeys(filter(None, reasons)))}")
    before = [*network.inputs, *(node.name for node in network.nodes)]
    is_stack = not network.inputs[1:] and [one.node for one in plan.outputs] == before[-1:]
    for node, source in zip(network.nodes, before, strict=False):
        is_stack &= node.sources == (source,) and not node.shares
    if is_stack:
        stack = [_input(plan, network.inputs[0]), *(_layer(plan, node) for node in network.nodes)]
        lines = ["model = keras.Sequential()", *(call("model.add", layer) for layer in stack)]
    else:
        lines = list(_graph(plan))
    script.add(heading, "x_train = encode(train)", *lines, "model.summary()")


def _graph(plan: Plan) -> Iterator[str]:
    """Variables are named for their layers' types, so that users' names stay data."""
    network, counts = plan.networks[0], Counter[str]()
    if network.inputs[1:]:
        yield f"inputs = {mapping({name: _input(plan, name) for name in network.inputs})}"
        values = {name: f"inputs[{literal(name)}]" for name in network.inputs}
    else:
        yield f"inputs = {_input(plan, network.inputs[0])}"
        values = {network.inputs[0]: "inputs"}
    shared, layers = {node.shares for node in network.nodes}, dict[str, str]()
    for node in network.nodes:
        kind = node.layer.type
        counts[kind] += 1
        values[node.name] = variable = f"{kind}_{counts[kind]}"
        fed = ", ".join(values[source] for source in node.sources)
        fed = f"[{fed}]" if node.sources[1:] else fed
        layer = layers[node.shares] if node.shares else _layer(plan, node)
        if node.name in shared or (not node.shares and len(f"{variable} = {layer}({fed})") > WIDTH):
            layers[node.name] = f"{variable}_layer"
            yield f"{layers[node.name]} = {layer}"
        yield f"{variable} = {layers.get(node.name, layer)}({fed})"
    outputs = by_name({output.node: values[output.node] for output in plan.outputs})
    yield f"model = keras.Model(inputs, {outputs})"


def _encoded(plan: Plan, name: str) -> str:
    return f"x_train[{literal(name)}]" if plan.inputs[1:] else "x_train"


def _input(plan: Plan, name: str) -> str:
    is_index = any(entry.is_index for entry in plan.inputs if entry.name == name)
    return call(
        "keras.Input",
        "(1,)" if is_index else f"{_encoded(plan, name)}.shape[1:]",
        dtype='"int32"' if is_index else None,
        name=literal(name) if plan.inputs[1:] else None,
    )


def _layer(plan: Plan, node: Node) -> str:
    """Whatever the Plan took from its own training rows is taken from the script's."""
    codes: dict[str, str | None] = {}
    if node.layer.type == "embedding":
        codes["input_dim"] = f"int({_encoded(plan, node.sources[0])}.max()) + 1"
    elif node.layer.type == "rescaling":
        [targets] = (output.targets for output in plan.outputs if output.node == node.name)
        truths = f"train[{literal(targets)}]"
        mean, spread = f"{truths}.mean().tolist()", f"{truths}.std(ddof=0).tolist()"
        codes = {"scale": spread, "offset": mean} if node.layer["offset"] else {"scale": mean}
    is_named = not re.fullmatch(rf"{node.layer.type}(_[0-9]+)?", node.name)
    return keras_object(
        "layers", node.layer, **codes, name=literal(node.name) if is_named else None
    )
