"""Exporting a script. It is written from a compiled spec, so a run's is compiled again."""

from pathlib import Path

from specnet.api.run import Run
from specnet.diagnostics import errors
from specnet.io.reader import TableLike
from specnet.observer import Observer, Silent
from specnet.pipeline.compilation import Compilation, compile_spec
from specnet.scripts.support import require_support
from specnet.scripts.writing import write_script
from specnet.spec.data import SOURCE_KEYS
from specnet.spec.loading import SpecLike, load_spec
from specnet.storage.resuming import start_of

_GIVE_THE_TABLE = "give the table that it was trained on, as --data or `data`"


def export_script(
    source: Run | SpecLike, path: Path, data: TableLike | None, observer: Observer
) -> None:
    run = source if isinstance(source, Run) else None
    if isinstance(source, Run):
        source = source.spec_tree()
    loaded = load_spec(source)
    with loaded.locating():
        if not loaded.problems:
            require_support(loaded, has_other_table=data is not None)
        if run and data is None and not any(getattr(loaded.spec.data, x) for x in SOURCE_KEYS):
            message = "the run does not record where its table is, and a script must read it"
            raise errors.UNSUITED_REQUEST.error(message, _GIVE_THE_TABLE)
    if run and _was_split_plainly(run) and not loaded.spec.split.method:
        # It keeps that method, whatever would be chosen for its table today.
        loaded = loaded.with_values({"split.method": run.manifest.plan.split_method})
    # A run's warnings were given when it was trained.
    compilation = compile_spec(loaded, data, Silent() if run else observer)
    with loaded.locating():
        compilation.compiled.prepared.require_in_memory("a script")
        if run:
            _require_same(run, compilation)
        for table in write_script(compilation, data, path)[1:]:
            observer.notice(f"wrote the table to {table}")


def _was_split_plainly(run: Run) -> bool:
    plan = run.manifest.plan
    return plan.split_method in ("random", "stratified") and not plan.is_grouped


def _require_same(run: Run, compilation: Compilation) -> None:
    if start_of(compilation).data_hash != run.manifest.provenance.data_hash:
        message = "the table, as it is read now, is not the one that the run was trained on"
        raise errors.UNSUITED_REQUEST.error(message, f"export the spec, or {_GIVE_THE_TABLE}")
    then, now = run.manifest.plan, compilation.compiled.plan
    if (then.split_method, then.is_grouped) != (now.split_method, now.is_grouped):
        message = "the run's rows were split in another way than its spec's would be now"
        raise errors.UNSUITED_REQUEST.error(message, "export the spec")
