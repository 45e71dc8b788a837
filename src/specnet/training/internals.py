"""Every private, undocumented or experimental name of TensorFlow and Keras that specnet uses.

A new version of either may move these without notice. Each has a test in `test_internals.py`, which
also keeps them out of every other file.
"""

import secrets
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from specnet.records.arrays import Matrix
from specnet.training.backend import keras, tf

_CONSTANTS, _CAPTURED = "_specnet_constants", "_specnet_captured"
_CALLBACK_STATE = ("wait", "best", "best_epoch", "stopped_epoch", "cooldown_counter")


def shared_tensor(matrix: Matrix) -> tf.Tensor:
    """A tensor over the matrix's own memory."""
    return tf.experimental.dlpack.from_dlpack(matrix.__dlpack__())


def handles_of(variables: Sequence[keras.Variable]) -> list[tf.Tensor]:
    """The tensors by which a traced function refers to these variables."""
    return [variable.value.handle for variable in variables]


def graph_of(function: Any, variables: Sequence[keras.Variable]) -> bytes:
    """A concrete function with all that it calls, as a `Program` takes it.

    Raises RuntimeError if it holds any other variable, since all its callers would share that one.
    """
    constants = [held for held in function.captured_inputs if held.dtype != tf.resource]
    places = {id(held): at for at, held in enumerate([*constants, *handles_of(variables)])}
    if strays := [held for held in function.captured_inputs if id(held) not in places]:
        raise RuntimeError(
            f"the compiled loop uses variables that are not among its learner's: {strays}"
        )
    graph = tf.compat.v1.GraphDef()
    called = function.graph.as_graph_def().library.function
    graph.library.function.extend([function.function_def, *called])
    notes = graph.library.function[0].attr
    notes[_CONSTANTS].list.tensor.extend(map(tf.make_tensor_proto, constants))
    notes[_CAPTURED].list.i.extend(places[id(held)] for held in function.captured_inputs)
    # Each process numbers its functions from the start, so a stored name could be in use.
    prefix = f"loop_{secrets.token_hex(8)}"
    for one in graph.library.function:
        references = [x.func for node in one.node_def for x in node.attr.values() if x.func.name]
        for named in (one.signature, *references):
            named.name = prefix + named.name
    return bytes(graph.SerializeToString())


class Program:
    """A traced function that takes its variables as arguments, so that learners can share it."""

    def __init__(self, graph: bytes) -> None:
        entry, *called = tf.compat.v1.GraphDef.FromString(graph).library.function
        self.name: str = entry.signature.name
        self._constants = [
            tf.constant(tf.make_ndarray(x)) for x in entry.attr[_CONSTANTS].list.tensor
        ]
        self._captured = list(entry.attr[_CAPTURED].list.i)
        self._result_count = len(entry.signature.output_arg)
        self._context = sys.modules["tensorflow.python.eager.context"].context()
        for function in (*called, entry):
            self._context.add_function_def(function)

    def __call__(self, arguments: Sequence[tf.Tensor], handles: Sequence[tf.Tensor]) -> Any:
        held = [*self._constants, *handles]
        inputs = [*arguments, *(held[at] for at in self._captured)]
        return self._context.call_function(self.name.encode(), inputs, self._result_count)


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


def compare_without_tensorflow(callback: keras.callbacks.Callback) -> None:
    """Keras compares two scores as float32 tensors, which takes as long as a small epoch."""
    callback._set_monitor_op()
    compare = np.less if callback.mode == "min" else np.greater
    callback.monitor_op = lambda new, best: compare(np.float32(new), np.float32(best))
