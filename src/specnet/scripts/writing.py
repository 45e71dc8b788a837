"""A script's steps in order, and the files that it is written to."""

import itertools
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from specnet.compiler.planning import Compiled
from specnet.diagnostics import errors
from specnet.files import require_not_among, write_whole, writing
from specnet.io.reader import TableLike
from specnet.pipeline.compilation import Compilation
from specnet.plugins.lookup import find_dataset, load_dataset
from specnet.scripts.code import literal
from specnet.scripts.encoding import write_encoders, write_features
from specnet.scripts.network import write_network
from specnet.scripts.reading import write_reading
from specnet.scripts.scores import write_curves, write_new_row, write_scores
from specnet.scripts.script import Script
from specnet.scripts.sources import SourceFile, files_of
from specnet.scripts.splitting import write_split
from specnet.scripts.targets import predictor, targets_of, write_answers
from specnet.scripts.training import write_training
from specnet.spec.loading import LoadedSpec

_IMPORTED = {"keras", "matplotlib", "numpy", "pandas", "scipy", "sklearn", "tensorflow"}


class _Copy(NamedTuple):
    """A table that has no file of its own, and is written beside the script."""

    stem: str
    content: bytes
    about: str = ""


def write_script(compilation: Compilation, data: TableLike | None, path: Path) -> list[Path]:
    """Gives the files written, the script first. A refusal leaves none."""
    loaded, compiled, folder = compilation.loaded, compilation.compiled, path.parent
    if path.stem in _IMPORTED | sys.stdlib_module_names:
        message = f"a script named {path.name} would be imported in place of {path.stem}"
        raise errors.CANNOT_WRITE.error(message, "choose another name")
    if not folder.is_dir():
        raise errors.CANNOT_WRITE.error(f"there is no folder {folder}", "make it first")
    if (copy := _copy_of(loaded, data, path)) is None:
        files = files_of(loaded, data, folder)
        require_not_among(path, [*loaded.files, *(x.path for x in files)], "the table or the spec")
        write_whole(path, script_of(compiled, files, folder).text())
        return [path]
    beside = _free_name(folder, copy)
    with tempfile.TemporaryDirectory(prefix="specnet-") as name:
        trial = Path(name, beside.name)
        write_whole(trial, copy.content)
        files = [SourceFile.seen_from(trial.parent, trial, {})]
        write_whole(path, script_of(compiled, files, trial.parent, copy.about).text())
    if beside.exists():
        return [path]
    with writing(beside), beside.open("xb") as file:
        file.write(copy.content)
    return [path, beside]


def script_of(
    compiled: Compiled, files: Sequence[SourceFile], folder: Path, about: str = ""
) -> Script:
    script = Script(folder)
    seed = literal(compiled.prepared.spec.seed % 2**32)
    script.add(
        "HERE = Path(__file__).parent" if any(x.code.startswith("HERE") for x in files) else "",
        f"keras.utils.set_random_seed({seed})  # So that training can be repeated.",
    )
    table = write_reading(script, compiled, files, about)
    write_features(script, table)
    write_split(script, table)
    write_encoders(script, table)
    targets = targets_of(script, table)
    write_answers(script, table, targets)
    write_network(script, compiled.plan)
    for one in targets:
        script.add(predictor(table, one))
    write_training(script, table, targets)
    write_scores(script, table, targets)
    write_curves(script, table)
    write_new_row(script, table, targets)
    return script


def _copy_of(loaded: LoadedSpec, data: TableLike | None, path: Path) -> _Copy | None:
    source = loaded.spec.data.source
    if isinstance(data, str | os.PathLike) or (data is None and source is None):
        return None
    if data is not None:
        return _Copy(path.stem, pd.DataFrame(data).to_csv(index=False).encode())
    found = find_dataset(loaded.spec.data, lambda _: None)
    content = load_dataset(found).to_csv(index=False).encode()
    return _Copy(found.addition.name, content, found.addition.description)


def _free_name(folder: Path, copy: _Copy) -> Path:
    """A name that is not taken, unless by this very table."""
    endings = itertools.chain([""], (f"-{count}" for count in itertools.count(2)))
    return next(
        path
        for path in (folder / f"{copy.stem}{ending}.csv" for ending in endings)
        if not os.path.lexists(path) or (path.is_file() and path.read_bytes() == copy.content)
    )
