"""What a run begins with, whether it is new or takes up an earlier one."""

from pathlib import Path

from specnet.columns.profile import fingerprint
from specnet.compiler.auto.presets import RECIPE
from specnet.files import checksum
from specnet.io.reader import TableLike
from specnet.io.threads import in_threads
from specnet.observer import Observer, Silent
from specnet.pipeline.compilation import Compilation, compile_spec
from specnet.runs import folders
from specnet.runs.start import MEMORY, Start
from specnet.spec.loading import LoadedSpec
from specnet.spec.model import Auto
from specnet.spec.tree import settings
from specnet.storage.origin import open_origin


def begin(
    loaded: LoadedSpec,
    data: TableLike | None,
    earlier: Path | None,
    observer: Observer,
    *,
    with_space: bool = False,
    origin: Path | None = None,
) -> tuple[Compilation, Start]:
    """An `earlier` run that was split at random keeps its rows, whatever would be chosen today."""
    began = Start.read(earlier) if earlier and folders.is_started(earlier) else None
    if began and began.memory and not loaded.spec.train.memory:  # Its sample depends on it.
        loaded = loaded.with_values({MEMORY: f"{began.memory / 1000}kB"})
    if origin:
        loaded, run = open_origin(origin, loaded)
        compilation = compile_spec(loaded, data, observer, origin=run)
        return compilation, start_of(compilation).model_copy(update={"origin": checksum(run.model)})
    if not (began and began.has_plain_split) or loaded.spec.split.method:
        compilation = compile_spec(loaded, data, observer, with_space=with_space)
        return compilation, start_of(compilation)
    targets = compile_spec(loaded, data, Silent()).compiled.plan.targets
    method = "stratified" if any(target.has_classes for target in targets) else "random"
    pinned = loaded.with_values({"split.method": method})
    compilation = compile_spec(pinned, data, observer, with_space=with_space)
    written = {"settings": settings(loaded.shareable_tree), "has_plain_split": True}
    return compilation, start_of(compilation).model_copy(update=written)


def start_of(compilation: Compilation) -> Start:
    table = compilation.compiled.prepared.whole_table
    hashes = (in_threads if table.memory else map)(fingerprint, table.columns)
    return Start(
        settings=settings(compilation.loaded.shareable_tree),
        epochs=compilation.compiled.plan.epochs,
        recipe=RECIPE if isinstance(compilation.loaded.spec.model, Auto) else None,
        rows=table.row_count,
        memory=table.memory,
        columns=dict(zip((column.name for column in table.columns), hashes, strict=True)),
    )
