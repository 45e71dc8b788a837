"""Float32 networks, whatever `keras.json` or the calling program has set."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from specnet.training import internals
from specnet.training.backend import keras

_EPSILON = 1e-7
"""Keras's default, by which its losses clip."""

_changing = threading.RLock()


@contextmanager
def default_precision() -> Iterator[None]:
    """Keras's default precision for the block, and the caller's again afterwards.

    Optimisers, schedules and losses read `floatx` and `epsilon`, which all threads share, and take
    no argument in their place. So threads take turns here, and only to build, trace or load: what
    comes of that keeps its precision.
    """
    with _changing, internals.dtype_policy("float32"):
        floatx, epsilon = keras.config.floatx(), keras.config.epsilon()
        keras.config.set_floatx("float32")
        keras.config.set_epsilon(_EPSILON)
        try:
            yield
        finally:
            keras.config.set_floatx(floatx)
            keras.config.set_epsilon(epsilon)
