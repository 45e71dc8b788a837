"""`train`: from a spec to a finished run."""

from concurrent.futures import Executor
from pathlib import Path

from specnet import training
from specnet.api.run import PathLike, Run
from specnet.diagnostics import errors
from specnet.displays.progress import default_observer
from specnet.extras import require_extra
from specnet.io.reader import TableLike
from specnet.observer import Observer
from specnet.pipeline.compilation import Compilation
from specnet.runs import folders, layout
from specnet.runs.manifest import read_manifest
from specnet.runs.start import Start
from specnet.spec.loading import Overrides, SpecLike, load_spec
from specnet.storage.resuming import begin
from specnet.storage.training_run import train_into


def train(
    spec: SpecLike,
    data: TableLike | None = None,
    *,
    output: PathLike | None = None,
    set: Overrides = (),
    resume: PathLike | None = None,
    start_from: PathLike | None = None,
    refit: bool = False,
    cluster: str | None = None,
    observer: Observer | None = None,
    background: Executor | None = None,
) -> Run:
    """Train, evaluate and report, and give the finished run.

    Parameters
    ----------
    spec : path, dict or Spec
        The spec.
    data : path, DataFrame or list of dicts, optional
        A table that takes the place of the spec's `[data]`.
    output : path, optional
        A new or empty folder; by default one under `runs/<name>`.
    set : list of str, or dict, optional
        Changes to the spec: `KEY=VALUE` as `--set` takes them, or values by dotted key.
    resume : path, optional
        An unfinished run to go on with, or a finished one to take further in a new folder.
    start_from : path, optional
        A finished run whose encodings and weights training starts from. No row that it has learned
        from becomes a test row.
    refit : bool, optional
        Once the model is scored, train it again on every row, and store that one. The scores and
        the intervals stay those of the first.
    cluster : str, optional
        The address of a Dask scheduler, whose workers train the members.
    observer : Observer, optional
        Hears notices, warnings and progress. By default the first two are Python warnings.
    background : Executor, optional
        Where the report's baselines are fitted, and a small table's blend; by default on threads.
    """
    observer = observer or default_observer()
    loaded = load_spec(spec, set)
    if cluster:
        require_extra("distributed", "cluster", "--cluster")
    elif loaded.spec.train.device != "cpu":  # A missing device is refused before a long read.
        with loaded.locating():
            training.load(loaded.spec.train.device)
    earlier = None if resume is None else folders.find_resumable(Path(resume))
    origin = None if start_from is None else Path(start_from)
    compilation, start = begin(loaded, data, earlier, observer, origin=origin)
    if cluster:
        _require_portable(compilation)
    if earlier and _is_complete(earlier, start, observer, refits=refit):
        return Run(earlier)
    if earlier and not folders.is_finished(earlier):
        output = output or earlier
    folder = Path(output or folders.new_folder(Path(layout.ROOT, compilation.loaded.spec.name)))
    in_place = bool(
        earlier and folders.is_started(folder) and folder.resolve() == earlier.resolve()
    )
    with folders.claimed(folder, may_be_started=in_place), observer.working():
        if earlier and folders.is_started(earlier) and Start.read(earlier).recipe != start.recipe:
            observer.notice(f"`auto` has changed since {earlier}, so training starts afresh")
            folders.drop_checkpoints(folder)
            earlier = None
        start.save(folder)
        if earlier and not in_place:
            folders.copy_checkpoints(earlier, folder)
        reports = train_into(
            folder, compilation, start, observer, background, refits=refit, cluster=cluster
        )
        return Run(folder, reports)


def _require_portable(compilation: Compilation) -> None:
    """Workers get the encoded rows whole, and send back only their weights."""
    with compilation.loaded.locating():
        compilation.compiled.prepared.require_in_memory("--cluster")
        for at, callback in enumerate(compilation.loaded.spec.train.callbacks):
            if callback.type == "tensorboard":
                raise errors.UNSUITED_SETTING.error(
                    "TensorBoard's logs would stay on the cluster's workers",
                    "remove this callback, or train on this machine",
                    ("train", "callbacks", at),
                )


def _is_complete(earlier: Path, start: Start, observer: Observer, *, refits: bool) -> bool:
    """Whether a run to resume has nothing left to do. It is refused if anything has changed."""
    if not folders.is_started(earlier) and not folders.is_finished(earlier):
        observer.notice(f"{earlier} holds no checkpoint, so training starts from the beginning")
        return False
    has_more_epochs = start.require_same_as(earlier).epochs < start.epochs
    if not folders.is_finished(earlier):
        return False
    if refits and not read_manifest(earlier).training.refitted_on:
        return False
    if not has_more_epochs:
        observer.notice(f"{earlier} is already finished; raise `epochs` to take it further")
    elif (reason := read_manifest(earlier).training.stopped_by) != "epochs":
        observer.notice(f"{earlier} was stopped by {reason}, which more epochs do not undo")
    return not has_more_epochs
