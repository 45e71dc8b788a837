"""The layers that only a compiler writes. Specs have no words for them."""

import math
from typing import Literal

from specnet.spec.layers import Dense, KerasLayer, Shape
from specnet.spec.weights import BiasInitializer, KernelInitializer, RandomUniform, Zeros


class Embedding(KerasLayer):
    """Row 0 starts at zero. It stands for unseen levels, so training leaves it there."""

    type: Literal["embedding"] = "embedding"
    input_dim: int
    output_dim: int
    embeddings_initializer: BiasInitializer = RandomUniform()

    def shape(self, inputs: list[Shape]) -> Shape:
        return (*inputs[0], self.output_dim)

    def parameters(self, inputs: list[Shape]) -> int:
        return self.input_dim * self.output_dim


class EinsumDense(KerasLayer):
    """Weights for each column apart. In `equation`, the first letter is the batch's."""

    type: Literal["einsum_dense"] = "einsum_dense"
    equation: Literal["rc,c->rc", "rc,cw->rcw", "rcw,cwm->rcm"]
    output_shape: list[int]
    bias_axes: Literal["cw"] | None = None
    kernel_initializer: KernelInitializer
    bias_initializer: BiasInitializer = Zeros()
    log_kernel: bool = False
    """Whether the initialiser draws the kernel's logarithm."""

    def shape(self, inputs: list[Shape]) -> Shape:
        return tuple(self.output_shape)

    def parameters(self, inputs: list[Shape]) -> int:
        outputs = math.prod(self.output_shape)
        return outputs * (math.prod(inputs[0][1:]) + (self.bias_axes is not None))


class Projection(Dense):
    """A dense layer whose kernel the compiler has fitted, and which does not train."""

    type: Literal["projection"] = "projection"  # type: ignore[assignment]
    use_bias: bool = False
    kernel: list[list[float]]


class Cosine(KerasLayer):
    """`keras.ops.cos`."""

    type: Literal["cosine"] = "cosine"


class Flatten(KerasLayer):
    type: Literal["flatten"] = "flatten"

    def shape(self, inputs: list[Shape]) -> Shape:
        return (math.prod(inputs[0]),)


class Rescaling(KerasLayer):
    type: Literal["rescaling"] = "rescaling"
    scale: float | list[float]
    offset: float | list[float] = 0.0
