"""`auto`'s optimiser.

Keras's own Muon has one rate and one decay for all its matrices and one for everything else, and
most of `auto`'s accuracy comes from giving each weight its own.
"""

import math
from collections.abc import Sequence

from specnet.records.config import Config
from specnet.training.backend import keras, tf
from specnet.training.network import Tensor

_MOMENTUM, _SQUARES, _EPSILON = 0.9, 0.95, 1e-7
_WARM_UP = 0.1
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
"""Jordan and others' coefficients (2024). Three rounds are enough here."""


class _Triangle(keras.optimizers.schedules.LearningRateSchedule):  # type: ignore[misc]
    def __init__(self, peak: float, steps: int) -> None:
        self._peak, self._steps = peak, steps

    def __call__(self, step: Tensor) -> Tensor:
        done = tf.minimum((tf.cast(step, tf.float32) + 0.5) / self._steps, 1)
        return self._peak * tf.minimum(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))


class MuonAdamOptimizer(keras.optimizers.Optimizer):  # type: ignore[misc]
    def __init__(self, settings: Config, names: Sequence[str]) -> None:
        """`names` are those of the variables that it will be built for."""
        super().__init__(learning_rate=_Triangle(settings["learning_rate"], settings["steps"]))
        self._rates = [settings["rates"][name] for name in names]

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        rules = [own["rule"] for own in self._rates]
        self._momenta = {
            at: self.add_variable_from_reference(one, "mean")
            for at, one in enumerate(variables)
            if rules[at] == "muon"
        }
        # Adam's weights share two long vectors, since each separate update is compiled on its own.
        self._sizes = {
            at: math.prod(one.shape) for at, one in enumerate(variables) if rules[at] == "adam"
        }
        self._means, self._squares = (
            self.add_variable((sum(self._sizes.values()),), name=name)
            for name in ("means", "squares")
        )

    def apply(self, gradients: list[Tensor], variables: list[keras.Variable]) -> None:
        """All weights at once, so that the rate and Adam's correction are worked out once."""
        rate, step = self.learning_rate, tf.cast(self.iterations.value + 1, tf.float32)
        joined = tf.concat([tf.reshape(gradients[at], [-1]) for at in self._sizes], axis=0)
        means = _averaged(self._means, joined, _MOMENTUM)
        squares = _averaged(self._squares, tf.square(joined), _SQUARES)
        correction = tf.sqrt(1 - _SQUARES**step) / (1 - _MOMENTUM**step)
        steps = correction * means / (tf.sqrt(squares) + _EPSILON)
        updates = dict(zip(self._sizes, tf.split(steps, list(self._sizes.values())), strict=True))
        for at, momentum in self._momenta.items():
            moving = _averaged(momentum, gradients[at], _MOMENTUM)
            updates[at] = _orthogonal(_MOMENTUM * moving + (1 - _MOMENTUM) * gradients[at])
        for at, own in enumerate(self._rates):
            weight = variables[at].value
            kept = weight * (1 - rate * own["decay"]) if own["decay"] else weight
            update = tf.reshape(updates[at], weight.shape)
            weight.assign(kept - rate * own["speed"] * update, read_value=False)
        self.iterations.value.assign_add(1, read_value=False)


def _averaged(average: keras.Variable, value: Tensor, memory: float) -> Tensor:
    moved = memory * average.value + (1 - memory) * value
    average.value.assign(moved, read_value=False)
    return moved


def _orthogonal(matrix: Tensor) -> Tensor:
    """Roughly the nearest matrix whose singular values are all 1."""
    a, b, c = _NEWTON_SCHULZ
    is_tall = matrix.shape[0] > matrix.shape[1]
    x = matrix * tf.math.rsqrt(tf.reduce_sum(tf.square(matrix)) + 1e-24)
    for _ in range(3):
        gram = tf.matmul(x, x, transpose_a=is_tall, transpose_b=not is_tall)
        blend = b * gram + c * (gram @ gram)
        x = a * x + (x @ blend if is_tall else blend @ x)
    return x
