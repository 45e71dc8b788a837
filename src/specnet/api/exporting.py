"""`export`: a run, or a spec, in a form that works elsewhere."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from specnet.api.run import PathLike, Run, load
from specnet.diagnostics import errors
from specnet.diagnostics.wording import joined, listed, quoted
from specnet.extras import require_full_install
from specnet.files import replacing, write_whole
from specnet.io.reader import TableLike
from specnet.observer import Observer
from specnet.runs import layout
from specnet.spec.loading import SpecLike, is_spec_path


@dataclass(frozen=True)
class _Request:
    source: Run | SpecLike
    path: Path
    data: TableLike | None
    observer: Observer

    @property
    def run(self) -> Run:
        """For the formats that hold a trained model."""
        if not isinstance(self.source, Run):
            message = "a spec has no trained model, and can be exported only as a script"
            raise errors.UNSUITED_REQUEST.error(message, "train it, or end the name with .py")
        if self.data is not None:
            raise errors.UNSUITED_REQUEST.error("only a script reads `data`", "leave it out")
        return self.source


def _onnx(request: _Request) -> None:
    require_full_install("exporting as ONNX")
    from specnet.onnx.export import export_onnx

    write_whole(request.path, export_onnx(request.run.scorer.predictor))


def _keras(request: _Request) -> None:
    with replacing(request.path) as temporary:
        shutil.copyfile(request.run.file(layout.KERAS_MODEL), temporary)


def _python(request: _Request) -> None:
    require_full_install("exporting a script")
    from specnet.api.scripting import export_script

    export_script(request.source, request.path, request.data, request.observer)


def _docker(request: _Request) -> None:
    from specnet.docker.folder import write_folder

    run = request.run
    write_folder(run.folder, run.manifest, request.path)


@dataclass(frozen=True)
class _Format:
    suffix: str | None
    write: Callable[[_Request], None]
    loader: str | None = None
    """The program, if any, that insists on the suffix."""


_FORMATS = {
    "onnx": _Format(".onnx", _onnx),
    "keras": _Format(".keras", _keras, loader="Keras"),
    "python": _Format(".py", _python),
    "docker": _Format(None, _docker),
}


def export(
    source: Run | SpecLike,
    path: PathLike,
    format: str | None = None,
    *,
    data: TableLike | None = None,
    observer: Observer | None = None,
) -> Path:
    """Write a run's model as a file or a folder, or a run or a spec as a script; give its path.

    Parameters
    ----------
    source : Run, path, dict or Spec
        A run or its folder; for a script, also a spec.
    path : path
        The file to write or, for Docker, a new or empty folder.
    format : "onnx", "keras", "python" or "docker", optional
        By default, as `path` ends.
    data : path, DataFrame or list of dicts, optional
        For a script, a table that takes the place of the spec's `[data]`. One that has no file
        is written beside the script.
    observer : Observer, optional
        Hears notices, warnings and progress. By default the first two are Python warnings.
    """
    path = Path(path)
    if isinstance(source, str | os.PathLike) and not is_spec_path(source):
        source = load(source)
    if isinstance(source, Run):
        source.require_spare(path)
    _format_for(path, format).write(_Request(source, path, data, observer or Observer()))
    return path


def _format_for(path: Path, name: str | None) -> _Format:
    by_suffix = {"": "onnx"} | {one.suffix: known for known, one in _FORMATS.items()}
    if (name := name or by_suffix.get(path.suffix.lower())) is None:
        raise errors.UNSUITED_REQUEST.error(
            f"no export format ends in {quoted(path.suffix)}",
            f"end the name with {joined(filter(None, by_suffix), 'or')}, or give the format",
        )
    if (format := _FORMATS.get(name)) is None:
        message = f"cannot export as {quoted(name)}"
        raise errors.UNSUITED_REQUEST.error(message, f"use {listed(_FORMATS, 'or')}")
    if format.loader and path.suffix != format.suffix:
        message = f"{format.loader} would not load {path.name}"
        raise errors.UNSUITED_REQUEST.error(message, f"end the name with {format.suffix}")
    return format
