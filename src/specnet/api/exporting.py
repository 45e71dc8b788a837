"""`export`: a run in a form that works elsewhere."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from specnet.diagnostics import errors
from specnet.diagnostics.wording import quoted
from specnet.files import replacing, write_whole
from specnet.runs import layout

if TYPE_CHECKING:
    from specnet.api.run import Run

_EXPORTS = {"": "onnx", ".onnx": "onnx", ".keras": "keras"}


def export(run: "Run", path: Path, format: str | None = None) -> Path:
    run.require_spare(path)
    format = format or _EXPORTS.get(path.suffix.lower())
    if format is None:
        raise errors.UNSUITED_REQUEST.error(
            f"no export format ends in {quoted(path.suffix)}",
            "end the name with .onnx or .keras, or give the format",
        )
    if format == "keras" and path.suffix != ".keras":
        message = f"Keras would not load {path.name}"
        raise errors.UNSUITED_REQUEST.error(message, "end the name with .keras")
    if format == "keras":
        with replacing(path) as temporary:
            shutil.copyfile(run.file(layout.KERAS_MODEL), temporary)
    elif format == "onnx":
        from specnet.onnx.export import export_onnx

        write_whole(path, export_onnx(run.scorer.predictor))
    else:
        raise errors.UNSUITED_REQUEST.error(
            f"cannot export as {quoted(format)}", 'use "onnx" or "keras"'
        )
    return path
