"""The layers of a written network, each with its shape and parameter arithmetic."""

from typing import Annotated, Any, Literal, get_args

from pydantic import ConfigDict, Field

from specnet.spec import limits
from specnet.spec.base import ByType, Choice, Fraction, OneOrMore, Positive, plain_name
from specnet.spec.weights import (
    BiasInitializer,
    GlorotUniform,
    KernelInitializer,
    Regularizer,
    Zeros,
)

Shape = tuple[int, ...]
"""The shape of one row's values, without the batch axis."""

NAME_PATTERN = r"^[A-Za-z][A-Za-z0-9_-]*$"
Name = Annotated[str, Field(pattern=NAME_PATTERN, max_length=100)]
Units = Annotated[int, Field(ge=1, le=limits.UNITS)]
ActivationName = Literal[
    "linear",
    "relu",
    "relu6",
    "leaky_relu",
    "elu",
    "selu",
    "celu",
    "gelu",
    "silu",
    "swish",
    "hard_silu",
    "hard_swish",
    "mish",
    "tanh",
    "hard_tanh",
    "sigmoid",
    "hard_sigmoid",
    "softmax",
    "softplus",
    "softsign",
    "exponential",
]


class KerasLayer(Choice):
    """A member of `keras.layers`."""

    name: Name | None = Field(None, description="What other layers and outputs call this one.")
    sources: Annotated[list[str], OneOrMore] | None = Field(
        None, alias="from", description="The layers or inputs that feed it; else the one before."
    )
    share: str | None = Field(
        None, description="An earlier layer whose weights and options this one uses."
    )

    @property
    def has_weights(self) -> bool:
        return self.parameters([(1,)]) > 0

    def arguments(self) -> dict[str, Any]:
        wiring = ("name", "sources", "share")
        return {key: value for key, value in super().arguments().items() if key not in wiring}

    def shape(self, inputs: list[Shape]) -> Shape:
        return inputs[0]

    def parameters(self, inputs: list[Shape]) -> int:
        return 0


class Dense(KerasLayer):
    """A fully connected layer."""

    type: Literal["dense"] = "dense"
    units: Units = Field(description="The layer's width.")
    activation: ActivationName = Field("linear", description="Applied to each unit.")
    use_bias: bool = Field(True, description="Whether each unit has a bias.")
    kernel_initializer: KernelInitializer = Field(
        default_factory=GlorotUniform, description="How weights start; else glorot_uniform."
    )
    bias_initializer: BiasInitializer = Field(
        default_factory=Zeros, description="How biases start; else zeros."
    )
    kernel_regularizer: Regularizer | None = Field(None, description="Penalises the weights.")
    bias_regularizer: Regularizer | None = Field(None, description="Penalises the biases.")
    activity_regularizer: Regularizer | None = Field(None, description="Penalises the outputs.")

    def shape(self, inputs: list[Shape]) -> Shape:
        return (self.units,)

    def parameters(self, inputs: list[Shape]) -> int:
        return (inputs[0][-1] + self.use_bias) * self.units


class Activation(KerasLayer):
    """An activation as a layer of its own."""

    type: Literal["activation"] = "activation"
    activation: ActivationName = Field(description="Applied to each value.")


class Dropout(KerasLayer):
    """Zeroes values at random while training."""

    type: Literal["dropout"] = "dropout"
    rate: Fraction = Field(description="The share of values to drop.")


class GaussianNoise(KerasLayer):
    """Adds noise while training."""

    type: Literal["gaussian_noise"] = "gaussian_noise"
    stddev: Annotated[float, Field(ge=0, le=1)] = Field(description="The noise's spread.")


class Normalization(KerasLayer):
    epsilon: Positive = Field(1e-3, description="Added to the variance.")
    center: bool = Field(True, description="Whether to learn an offset.")
    scale: bool = Field(True, description="Whether to learn a scale.")

    def parameters(self, inputs: list[Shape]) -> int:
        return (self.center + self.scale) * inputs[0][-1]


class BatchNormalization(Normalization):
    """Standardises each unit over the batch."""

    type: Literal["batch_normalization"] = "batch_normalization"
    momentum: Fraction = Field(0.99, description="Of the moving mean and variance.")

    def parameters(self, inputs: list[Shape]) -> int:
        return super().parameters(inputs) + 2 * inputs[0][-1]


class LayerNormalization(Normalization):
    """Standardises each row over its units."""

    type: Literal["layer_normalization"] = "layer_normalization"


class Merge(KerasLayer):
    """A layer that takes several others."""


class Concatenate(Merge):
    """Sets layers side by side."""

    type: Literal["concatenate"] = "concatenate"

    def shape(self, inputs: list[Shape]) -> Shape:
        return (*inputs[0][:-1], sum(shape[-1] for shape in inputs))


class Add(Merge):
    """Adds layers of one width."""

    type: Literal["add"] = "add"


class Multiply(Merge):
    """Multiplies layers of one width."""

    type: Literal["multiply"] = "multiply"


class Average(Merge):
    """Averages layers of one width."""

    type: Literal["average"] = "average"


WrittenLayer = (
    Dense
    | Activation
    | Dropout
    | GaussianNoise
    | BatchNormalization
    | LayerNormalization
    | Concatenate
    | Add
    | Multiply
    | Average
)
STOCK_LAYERS = tuple(name for kind in get_args(WrittenLayer) for name in kind.names())


class Deferred(KerasLayer):
    """A block, or a layer that shares another's weights. The compiler checks its options."""

    model_config = ConfigDict(extra="allow")

    @classmethod
    def claims(cls, table: dict[str, Any]) -> bool:
        name = table.get("type")
        return isinstance(name, str) and (
            table.get("share") is not None or plain_name(name) not in map(plain_name, STOCK_LAYERS)
        )

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}


Layer = Annotated[WrittenLayer | Deferred, ByType()]
