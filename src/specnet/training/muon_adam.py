"""`auto`'s optimiser.

Keras's own Muon has one rate and one decay for all its matrices and one for everything else, and
most of `auto`'s accuracy comes from giving each weight its own.
"""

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
        self._means = [self.add_variable_from_reference(one, "mean") for one in variables]
        self._squares = {
            at: self.add_variable_from_reference(one, "squares")
            for at, (one, own) in enumerate(zip(variables, self._rates, strict=True))
            if own["rule"] == "adam"
        }

    def apply(self, gradients: list[Tensor], variables: list[keras.Variable]) -> None:
        """All weights at once, so that the rate and Adam's correction are worked out once."""
        rate, step = self.learning_rate, tf.cast(self.iterations.value + 1, tf.float32)
        correction = tf.sqrt(1 - _SQUARES**step) / (1 - _MOMENTUM**step)
        for at, (gradient, own) in enumerate(zip(gradients, self._rates, strict=True)):
            weight, mean = variables[at].value, self._means[at].value
            moving = _MOMENTUM * mean + (1 - _MOMENTUM) * gradient
            mean.assign(moving, read_value=False)
            if own["rule"] == "muon":
                update = _orthogonal(_MOMENTUM * moving + (1 - _MOMENTUM) * gradient)
            else:
                squares = _SQUARES * self._squares[at].value + (1 - _SQUARES) * tf.square(gradient)
                self._squares[at].value.assign(squares, read_value=False)
                update = correction * moving / (tf.sqrt(squares) + _EPSILON)
            kept = weight * (1 - rate * own["decay"]) if own["decay"] else weight
            weight.assign(kept - rate * own["speed"] * update, read_value=False)
        self.iterations.value.assign_add(1, read_value=False)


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
