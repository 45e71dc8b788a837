"""`[train] device`, with a second logical CPU in the place of a GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import houses, price_spec

import specnet

ON_A_SECOND_DEVICE = """
import numpy as np, tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
first, second = tf.config.list_logical_devices("CPU")
tf.config.list_logical_devices = lambda kind: [second if kind == "GPU" else first]

from helpers import compiled, price_spec
from specnet.pipeline.fitting import fit_model
from specnet.training import internals

call, places = internals.Program.__call__, set()

def watched(program, arguments, handles):
    results = call(program, arguments, handles)
    places.update(tensor.device for tensor in (*handles, *arguments, *results))
    return results

internals.Program.__call__, outputs = watched, []
for device, wanted in (("gpu", second), ("cpu", first)):
    places.clear()
    model = fit_model(compiled(price_spec(train={"epochs": 2, "device": device})))
    assert {place[-5:] for place in places} == {wanted.name[-5:]}, places
    outputs.append(model.validation_outputs)
np.testing.assert_allclose(*outputs, rtol=1e-5)
"""


def test_the_loop_its_weights_and_its_rows_are_all_on_the_chosen_device():
    path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    ran = subprocess.run(
        [sys.executable, "-c", ON_A_SECOND_DEVICE],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stderr[-2000:]


def test_a_missing_gpu_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    from specnet.training.backend import tf

    monkeypatch.setattr(tf.config, "list_logical_devices", lambda kind: [])
    with pytest.raises(specnet.SpecnetError, match="finds no GPU"):
        specnet.train(price_spec(train={"device": "gpu"}), houses(), output=tmp_path / "run")
    assert not (tmp_path / "run").exists()
