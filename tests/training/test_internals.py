"""What specnet needs of TensorFlow's and Keras's private names, and that one file holds them."""

import ast
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from helpers import compiled, dense, fit, price_spec, stack

from specnet.training import internals
from specnet.training.backend import keras, tf
from specnet.training.learner import Learner

UNDOCUMENTED = {
    *("src", "python", "compat", "experimental", "raw_ops", "__internal__"),
    *("handle", "captured_inputs", "function_def", "call_function"),
    *("best", "best_epoch", "best_weights", "stopped_epoch", "cooldown_counter", "wait"),
}


def test_a_shared_tensor_is_no_copy():
    matrix = np.frombuffer(pa.allocate_buffer(64), np.float32).reshape(4, 4)
    matrix[:] = 1
    tensor = internals.shared_tensor(matrix)
    matrix[0, 0] = 5
    assert float(tf.reduce_sum(tensor)) == 20


def test_a_program_uses_the_variables_that_it_is_given():
    traced = source, total = [keras.Variable(1.0), keras.Variable(0.0)]
    own, factor = [keras.Variable(5.0), keras.Variable(100.0)], tf.constant(3.0)

    @tf.function
    def add(times):
        for _ in tf.range(times):  # A loop's body is a function of its own.
            total.value.assign_add(source * factor)
        return times

    graph = internals.graph_of(add.get_concrete_function(tf.constant(0)), traced)
    internals.Program(graph)([tf.constant(2)], internals.handles_of(own))
    assert (total.numpy(), own[1].numpy()) == (0, 130)


def test_a_loop_that_would_share_a_variable_is_refused(monkeypatch, nothing_compiled):
    class Forgetful(Learner):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.variables.pop()

    monkeypatch.setattr("specnet.training.member.Learner", Forgetful)
    with pytest.raises(RuntimeError, match="not among its learner's"):
        fit(compiled(price_spec(model=stack(dense(1)))))


def started(callback):
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, use_bias=False)])
    model.optimizer, model.stop_training = keras.optimizers.SGD(1.0), False
    callback.set_model(model)
    callback.on_train_begin()
    return callback


def end_epoch(callback, epoch, loss):
    callback.model.set_weights([np.full((1, 1), epoch)])
    callback.on_epoch_end(epoch, {"val_loss": loss})


@pytest.mark.parametrize(
    "make",
    [
        lambda: keras.callbacks.EarlyStopping(patience=2, mode="min", restore_best_weights=True),
        lambda: keras.callbacks.ReduceLROnPlateau(patience=2, mode="min", cooldown=3),
    ],
    ids=["early_stopping", "reduce_lr_on_plateau"],
)
def test_a_restored_callback_holds_all_that_the_original_does(make):
    def held(callback):
        values = vars(callback) | {"min_delta": abs(callback.min_delta)}  # Signed at first use.
        return {name: x for name, x in values.items() if isinstance(x, int | float | list)}

    original = started(make())
    for epoch, loss in enumerate([3.0, 1.0, 2.0, 2.0, 2.0]):
        end_epoch(original, epoch, loss)
        restored, state = started(make()), json.dumps(internals.callback_state(original))
        internals.restore_callback(restored, json.loads(state), internals.snapshot_of(original))
        assert held(restored) == held(original) != held(started(make()))


@pytest.mark.parametrize("mode", ["min", "max"])
@pytest.mark.parametrize("min_delta", [0, 0.5])
def test_a_callback_decides_the_same_without_tensorflow(mode, min_delta):
    stock, quick = (
        started(keras.callbacks.EarlyStopping(mode=mode, min_delta=min_delta, patience=9))
        for _ in range(2)
    )
    internals.compare_without_tensorflow(quick)
    for epoch, loss in enumerate([2.0, 2.0 + 1e-9, 2.0 - 1e-9, 1.7, 2.3, 1.0, 3.0]):
        for callback in (stock, quick):
            end_epoch(callback, epoch, loss)
        assert internals.callback_state(quick) == internals.callback_state(stock)


@pytest.mark.parametrize(("restores", "snapshot"), [(True, ([[[1]]], 2)), (False, ([], None))])
def test_the_snapshot_is_of_the_best_epoch(restores, snapshot):
    callback = started(keras.callbacks.EarlyStopping(mode="min", restore_best_weights=restores))
    for epoch, loss in enumerate([3.0, 1.0, 2.0]):
        end_epoch(callback, epoch, loss)
    assert (internals.snapshot_of(callback), internals.snapshot_epoch(callback)) == snapshot


@pytest.mark.parametrize(("before", "after"), [("mixed_float16", "float16"), (None, "float64")])
def test_a_dtype_policy_lasts_for_its_block_and_an_unset_one_stays_unset(before, after):
    def dtypes():
        if before:
            keras.config.set_dtype_policy(before)
        with internals.dtype_policy("bfloat16"):
            inside = keras.layers.Dense(1).compute_dtype
        keras.config.set_floatx("float64")
        try:
            return inside, keras.layers.Dense(1).compute_dtype
        finally:
            keras.config.set_floatx("float32")

    with ThreadPoolExecutor(1) as new_thread:
        assert new_thread.submit(dtypes).result() == ("bfloat16", after)


def internal_names(path):
    """Those known to be undocumented, and any with an underscore that the file does not define."""
    used, defined = set(), set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        match node:
            case ast.FunctionDef(name=name):
                defined.add(name)
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                defined.add(name)
            case ast.Attribute(attr=name) | ast.Constant(value=str(name)) if name.isidentifier():
                used.add(name)
            case ast.ImportFrom(module=str(name)) | ast.alias(name=name):
                library, *inner = name.split(".")
                used.update(inner if library in ("keras", "tensorflow") else ())
    private = {name for name in used - defined if name[0] == "_" and name[-1] != "_"}
    return private | (used & UNDOCUMENTED)


def test_no_other_file_uses_an_internal_name():
    home = Path(internals.__file__)
    files = [
        path
        for path in home.parents[1].rglob("*.py")
        if "specnet.training.backend" in path.read_text(encoding="utf-8")
        or home.parent in path.parents
    ]
    found = {path.name: names for path in files if (names := internal_names(path))}
    assert found.pop(home.name) >= {"experimental", "src", "best_weights", "cooldown_counter"}
    assert found == {}
