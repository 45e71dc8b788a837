"""What a run keeps of its model and of its making."""

import datetime
import hashlib
import platform
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import specnet
from specnet.columns.profile import fingerprint
from specnet.files import replacing, write_whole
from specnet.io.writers import write_file
from specnet.pipeline.compilation import Compilation
from specnet.pipeline.model import Model
from specnet.predict.scoring import as_batch
from specnet.records.outcome import Provenance
from specnet.records.plan import Plan
from specnet.runs import layout
from specnet.runs.start import Start
from specnet.spec.loading import LoadedSpec
from specnet.spec.secrets import is_env

_LIBRARIES = ("tensorflow", "keras", "onnxruntime", "numpy", "pyarrow")


def save_model(model: Model, folder: Path) -> None:
    from specnet.training import network

    with replacing(folder / layout.KERAS_MODEL) as temporary:
        network.save_model(model.compiled.plan, model.fitted.weights, temporary)
    write_whole(folder / layout.ONNX_MODEL, model.predictor.model)
    history = model.fitted.history
    write_file(
        [as_batch({name: [record[name] for record in history] for name in history[0]})],
        folder / layout.HISTORY,
    )


def storable(plan: Plan, loaded: LoadedSpec) -> Plan:
    """The Plan without any reading option that came from the environment."""
    secret = {key: None for key, _ in plan.reading if is_env(loaded.tree.get("data", {}).get(key))}
    return plan.model_copy(update={"reading": plan.reading.model_copy(update=secret)})


def provenance_of(compilation: Compilation, start: Start) -> Provenance:
    compiled, test = compilation.compiled, compilation.compiled.prepared.parts.test
    test_rows = hashlib.sha256(compiled.prepared.source_rows(test).astype(np.int64).data)
    for column in compiled.prepared.columns("target"):
        test_rows.update(fingerprint(replace(column, values=column.values[test])).encode())
    return Provenance(
        created=datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        seed=compilation.loaded.spec.seed,
        versions={"specnet": specnet.__version__, "python": platform.python_version()}
        | {name: sys.modules[name].__version__ for name in _LIBRARIES},
        data_hash=start.data_hash,
        test_rows_hash=test_rows.hexdigest(),
    )
