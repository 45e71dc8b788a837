"""Keras's initialisers and regularisers."""

from typing import Annotated, Literal

from pydantic import Field

from specnet.spec.base import ByType, Choice, NonNegative, Positive


class KerasInitializer(Choice):
    """A member of `keras.initializers`."""


class GlorotUniform(KerasInitializer):
    type: Literal["glorot_uniform"] = "glorot_uniform"


class GlorotNormal(KerasInitializer):
    type: Literal["glorot_normal"] = "glorot_normal"


class HeUniform(KerasInitializer):
    type: Literal["he_uniform"] = "he_uniform"


class HeNormal(KerasInitializer):
    type: Literal["he_normal"] = "he_normal"


class LecunUniform(KerasInitializer):
    type: Literal["lecun_uniform"] = "lecun_uniform"


class LecunNormal(KerasInitializer):
    type: Literal["lecun_normal"] = "lecun_normal"


class RandomUniform(KerasInitializer):
    type: Literal["random_uniform", "uniform"] = "random_uniform"
    minval: float = Field(-0.05, description="The lowest value.")
    maxval: float = Field(0.05, description="The highest value.")


class _Bell(KerasInitializer):
    mean: float = Field(0.0, description="The values' mean.")
    stddev: Positive = Field(0.05, description="The values' standard deviation.")


class RandomNormal(_Bell):
    type: Literal["random_normal", "normal"] = "random_normal"


class TruncatedNormal(_Bell):
    type: Literal["truncated_normal"] = "truncated_normal"


class Zeros(KerasInitializer):
    type: Literal["zeros"] = "zeros"


class Ones(KerasInitializer):
    type: Literal["ones"] = "ones"


class Constant(KerasInitializer):
    type: Literal["constant"] = "constant"
    value: float = Field(0.0, description="Every weight's first value.")


class Orthogonal(KerasInitializer):
    type: Literal["orthogonal"] = "orthogonal"
    gain: Positive = Field(1.0, description="Multiplies the orthogonal matrix.")


_AnyShape = (
    GlorotUniform
    | GlorotNormal
    | HeUniform
    | HeNormal
    | LecunUniform
    | LecunNormal
    | RandomUniform
    | RandomNormal
    | TruncatedNormal
    | Zeros
    | Ones
    | Constant
)
BiasInitializer = Annotated[_AnyShape, ByType()]
KernelInitializer = Annotated[_AnyShape | Orthogonal, ByType()]


class KerasRegularizer(Choice):
    """A member of `keras.regularizers`."""


class L1(KerasRegularizer):
    type: Literal["l1"] = "l1"
    l1: NonNegative = Field(0.01, description="Multiplies the sum of absolute values.")


class L2(KerasRegularizer):
    type: Literal["l2"] = "l2"
    l2: NonNegative = Field(0.01, description="Multiplies the sum of squares.")


class L1L2(KerasRegularizer):
    type: Literal["l1_l2"] = "l1_l2"
    l1: NonNegative = Field(0.0, description="Multiplies the sum of absolute values.")
    l2: NonNegative = Field(0.0, description="Multiplies the sum of squares.")


Regularizer = Annotated[L1 | L2 | L1L2, ByType()]
