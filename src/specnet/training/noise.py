"""Dropout and noise for the compiled loop.

TensorFlow's generators cost several times the rest of a small step, and Keras fixes a layer's rate
when it is traced. Here a value's randomness is a hash of its seed, step and position, so rates and
seeds are inputs, and there is no state to checkpoint.
"""

import math

from specnet.records.config import Config
from specnet.training.backend import tf
from specnet.training.network import Tensor

_GOLDEN = 0x9E3779B1


def strength_of(layer: Config) -> float | None:
    """A dropout layer's rate or a noise layer's spread; None for any other layer."""
    key = {"dropout": "rate", "gaussian_noise": "stddev"}.get(layer.type)
    return None if key is None else float(layer[key])


def disturb(layer: Config, x: Tensor, strength: Tensor, key: Tensor) -> Tensor:
    if layer.type == "dropout":
        return tf.where(_uniform(x.shape, key) >= strength, x / (1 - strength), 0.0)
    radius = tf.sqrt(-2 * tf.math.log(1 - _uniform(x.shape, key)))  # Box and Muller's transform
    return x + strength * radius * tf.cos(2 * math.pi * _uniform(x.shape, derive(key, 1)))


def derive(key: Tensor, count: Tensor) -> Tensor:
    """A new, unrelated key for each count. The mixer is Wellons's lowbias32."""
    bits = key + tf.cast(count, tf.uint32) * _GOLDEN
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        bits = (bits ^ tf.bitwise.right_shift(bits, shift)) * factor
    return bits


def _uniform(shape: tf.TensorShape, key: Tensor) -> Tensor:
    bits = derive(key, tf.reshape(tf.range(shape.num_elements()), shape))
    return tf.cast(tf.cast(tf.bitwise.right_shift(bits, 8), tf.int32), tf.float32) * 2.0**-24
