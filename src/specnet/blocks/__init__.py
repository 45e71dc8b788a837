"""The built-in blocks. They register through the same hook as any plugin's."""

from typing import Any, Literal

from pydantic import Field

from specnet.hooks import Block, hookimpl
from specnet.spec.base import Fraction, Section
from specnet.spec.layers import ActivationName, Units
from specnet.spec.weights import Regularizer

Table = dict[str, Any]


class _Options(Section):
    kernel_regularizer: Regularizer | None = Field(None, description="Penalises every kernel.")

    def dense(self, name: str, source: str, units: int, **more: Any) -> Table:
        layer = {"type": "dense", "name": name, "from": source, "units": units}
        return layer | {"kernel_regularizer": self.kernel_regularizer} | more


class _Stacked(_Options):
    depth: int = Field(1, ge=1, le=64, description="How many to stack, each with its own weights.")


class ResidualOptions(_Stacked):
    units: Units | None = Field(None, description="The hidden layer's width; else the input's.")
    activation: ActivationName = Field("relu", description="Of the hidden layer.")
    dropout: Fraction = Field(0.0, description="The share of hidden values to drop.")
    normalization: Literal["none", "batch", "layer"] = Field(
        "none", description="Comes before the hidden layer."
    )


def residual(options: ResidualOptions, width: int) -> list[Table]:
    layers, x = list[Table](), "input"
    for at in range(1, options.depth + 1):
        branch = x
        if options.normalization != "none":
            kind, branch = f"{options.normalization}_normalization", f"normalized_{at}"
            layers.append({"type": kind, "name": branch, "from": x})
        units, activation = options.units or width, options.activation
        layers.append(options.dense(f"hidden_{at}", branch, units, activation=activation))
        if options.dropout:
            layers.append({"type": "dropout", "name": f"dropout_{at}", "rate": options.dropout})
        layers.append(options.dense(f"change_{at}", layers[-1]["name"], width))
        layers.append({"type": "add", "name": f"sum_{at}", "from": [x, f"change_{at}"]})
        x = f"sum_{at}"
    return layers


class GluOptions(_Options):
    units: Units | None = Field(None, description="The block's width; else the input's.")
    activation: ActivationName = Field("sigmoid", description="Of the gate.")


def glu(options: GluOptions, width: int) -> list[Table]:
    units = options.units or width
    return [
        options.dense("value", "input", units),
        options.dense("gate", "input", units, activation=options.activation),
        {"type": "multiply", "from": ["value", "gate"]},
    ]


class CrossOptions(_Stacked):
    rank: Units | None = Field(None, description="Makes each kernel a product of two thin ones.")


def cross(options: CrossOptions, width: int) -> list[Table]:
    """Equations 1 and 2 of Wang and others (2021). Every step multiplies by the block's input."""
    layers, x = [], "input"
    for at in range(1, options.depth + 1):
        source = x
        if options.rank:
            source = f"narrow_{at}"
            layers.append(options.dense(source, x, options.rank, use_bias=False))
        layers += [
            options.dense(f"mix_{at}", source, width),
            {"type": "multiply", "name": f"product_{at}", "from": ["input", f"mix_{at}"]},
            {"type": "add", "name": f"sum_{at}", "from": [f"product_{at}", x]},
        ]
        x = f"sum_{at}"
    return layers


@hookimpl
def specnet_layers() -> list[Block]:
    return [
        Block("residual", "Adds a two-layer network of x to x.", residual, ResidualOptions),
        Block("glu", "A gated linear unit: one dense layer times another.", glu, GluOptions),
        Block("cross", "DCN-v2's cross layers: x0 * (W x + b) + x.", cross, CrossOptions),
    ]
