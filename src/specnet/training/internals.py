"""Every private, undocumented or experimental name of TensorFlow and Keras that specnet uses.

A new version of either may move these without notice. Each has a test in `test_internals.py`, which
also keeps them out of every other file.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from specnet.records.arrays import Matrix
from specnet.training.backend import keras, tf

_CALLBACK_STATE = ("wait", "best", "best_epoch", "stopped_epoch", "cooldown_counter")


def shared_tensor(matrix: Matrix) -> tf.Tensor:
    """A tensor over the matrix's own memory."""
    return tf.experimental.dlpack.from_dlpack(matrix.__dlpack__())


def handles_of(variables: Sequence[keras.Variable]) -> list[tf.Tensor]:
    """The tensors by which a traced function refers to these variables."""
    return [variable.value.handle for variable in variables]


def rebound(function: Any, traced: Sequence[tf.Tensor], own: Sequence[tf.Tensor]) -> Any:
    """A copy of a concrete function that uses the handles `own` in place of `traced`.

    Raises RuntimeError if it holds any other variable, since all its copies would share that one.
    """
    swaps = {id(old): new for old, new in zip(traced, own, strict=True)}
    captured = function.captured_inputs
    if strays := [held for held in captured if held.dtype == tf.resource and id(held) not in swaps]:
        raise RuntimeError(
            f"the compiled loop uses variables that are not among its learner's: {strays}"
        )
    bound = copy.copy(function)
    bound.set_external_captures([swaps.get(id(held), held) for held in captured])
    return bound


def callback_state(callback: keras.callbacks.Callback) -> dict[str, Any]:
    """The counters and the best score that a callback carries from one epoch to the next."""
    return {name: getattr(callback, name) for name in _CALLBACK_STATE if hasattr(callback, name)}


def restore_callback(
    callback: keras.callbacks.Callback, state: Mapping[str, Any], weights: list[np.ndarray]
) -> None:
    """Put back what `callback_state` and `snapshot_of` gave."""
    for name in state.keys() & _CALLBACK_STATE:
        setattr(callback, name, state[name])
    if weights:
        callback.best_weights = weights


def snapshot_of(callback: keras.callbacks.Callback) -> list[np.ndarray]:
    """The weights that a callback will restore when training ends, if any."""
    return getattr(callback, "best_weights", None) or []


def snapshot_epoch(callback: keras.callbacks.Callback) -> int | None:
    """The epoch of those weights, counted from 1."""
    return callback.best_epoch + 1 if snapshot_of(callback) else None


@contextmanager
def dtype_policy(name: str) -> Iterator[None]:
    """Set this thread's policy for the block.

    The public getter would not do to save the old one. Where none is set it sets one, after which
    the caller's layers no longer follow `set_floatx`.
    """
    state = keras.src.backend.common.global_state
    before = state.get_global_attribute("dtype_policy")
    keras.config.set_dtype_policy(name)
    try:
        yield
    finally:
        state.set_global_attribute("dtype_policy", before)
