"""TensorFlow and Keras, loaded quickly and quietly, with the process left as it was."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from specnet.diagnostics import errors
from specnet.environment import variables
from specnet.training import UNNEEDED_IMPORTS

__all__ = ["keras", "tf"]

_ENVIRONMENT = {"KERAS_BACKEND": "tensorflow", "TF_CPP_MIN_LOG_LEVEL": "3"}


@contextmanager
def _without_unneeded_imports() -> Iterator[None]:
    hidden = [name for name in UNNEEDED_IMPORTS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]


@contextmanager
def _without_collection() -> Iterator[None]:
    """The import makes a million lasting objects, which the collector would scan many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.freeze()  # Thawing then moves them to the oldest generation without a scan.
            gc.unfreeze()
            gc.enable()


@contextmanager
def _silenced() -> Iterator[None]:
    """TensorFlow's C++ writes its first lines straight to the descriptor, whatever the level."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


with _without_collection(), _without_unneeded_imports(), variables(**_ENVIRONMENT), _silenced():
    import keras
    import tensorflow as tf

    tf.constant(0)  # Devices announce themselves at the first operation.

if keras.backend.backend() != "tensorflow":
    raise errors.NOT_INSTALLED.error(
        f"Keras is already running on {keras.backend.backend()}, and specnet needs TensorFlow",
        "set KERAS_BACKEND=tensorflow before importing Keras",
    )
