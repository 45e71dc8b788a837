"""ONNX Runtime, set up in one way for every model that specnet runs."""

from functools import cache
from typing import Any

import numpy as np

from specnet.environment import variables

_ERRORS_ONLY = 3


@cache
def _onnxruntime() -> Any:
    # Otherwise it stores a device id, and reports its use to Microsoft.
    with variables(ORT_DISABLE_TELEMETRY="1"):
        import onnxruntime
    return onnxruntime


class OnnxModel:
    """A model of one input and one output. Safe across threads."""

    def __init__(self, serialized: bytes) -> None:
        self.serialized, runtime = serialized, _onnxruntime()
        settings = runtime.SessionOptions()
        # Its own threads take longer to wake than a row takes, and share out only some operators.
        # The predictor shares out whole chunks of rows.
        settings.log_severity_level, settings.intra_op_num_threads = _ERRORS_ONLY, 1
        self._session = runtime.InferenceSession(serialized, settings, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self._outputs = [self._session.get_outputs()[0].name]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        # A lone row would take another kernel, which rounds differently.
        fed = rows.repeat(2, axis=0) if len(rows) == 1 else np.ascontiguousarray(rows)
        answers: np.ndarray = self._session.run(self._outputs, {self._input: fed})[0]
        return answers[: len(rows)]
