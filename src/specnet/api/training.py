"""`train`: from a spec to a finished run."""

from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from specnet import training
from specnet.api.front import Front, compile_spec
from specnet.api.judging import Judge
from specnet.api.model import Model, fit_model
from specnet.api.observer import Observer
from specnet.api.reporting import build_report
from specnet.api.run import PathLike, Run
from specnet.api.storing import provenance_of, save_model, storable
from specnet.compiler.planning import Compiled
from specnet.data.profile import fingerprint
from specnet.data.reader import TableLike
from specnet.diagnostics import SpecnetError, TrainingError
from specnet.diagnostics.wording import figure
from specnet.files import write_whole
from specnet.inference.scoring import as_batch
from specnet.inference.writers import write_file
from specnet.plugins.lookup import find_format, write_report
from specnet.records.arrays import Floats, thinned
from specnet.records.outcome import Epoch
from specnet.records.report import Report, Search
from specnet.runs import folders, layout
from specnet.runs.manifest import Manifest, finish, read_manifest
from specnet.runs.start import Start
from specnet.spec.loading import Overrides, SpecLike, load_spec, to_toml
from specnet.spec.tree import settings

_SCORED_TRAINING_ROWS = 200_000
_LONG_TABLE_ROWS = 2_000_000


def train(
    spec: SpecLike,
    data: TableLike | None = None,
    *,
    output: PathLike | None = None,
    set: Overrides = (),
    resume: PathLike | None = None,
    observer: Observer | None = None,
    background: Executor | None = None,
) -> Run:
    """Train, evaluate and report, into `output` or else `runs/<name>/<timestamp>`.

    `data` takes the place of the spec's `[data]`. `resume` goes on with an unfinished run, or
    takes a finished one further in a new folder. `background` fits the report's baselines.
    """
    observer = observer or Observer()
    front = compile_spec(load_spec(spec, set), data, observer)
    start = start_of(front)
    earlier = None if resume is None else folders.find_resumable(Path(resume))
    if earlier and _is_complete(earlier, start, observer):
        return Run(earlier)
    if earlier and not folders.is_finished(earlier):
        output = output or earlier
    folder = Path(output or folders.new_folder(Path(layout.ROOT, front.loaded.spec.name)))
    in_place = bool(
        earlier and folders.is_started(folder) and folder.resolve() == earlier.resolve()
    )
    with folders.claimed(folder, may_be_started=in_place):
        start.save(folder)
        if earlier and not in_place:
            folders.copy_checkpoints(earlier, folder)
        return train_into(folder, front, start, observer, background)


def _is_complete(earlier: Path, start: Start, observer: Observer) -> bool:
    """Whether a run to resume has nothing left to do. It is refused if anything has changed."""
    if not folders.is_started(earlier) and not folders.is_finished(earlier):
        observer.notice(f"{earlier} holds no checkpoint, so training starts from the beginning")
        return False
    has_more_epochs = start.require_same_as(earlier).epochs < start.epochs
    if not folders.is_finished(earlier):
        return False
    if not has_more_epochs:
        observer.notice(f"{earlier} is already finished; raise `epochs` to take it further")
    elif (reason := read_manifest(earlier).training.stopped_by) != "epochs":
        observer.notice(f"{earlier} was stopped by {reason}, which more epochs do not undo")
    return not has_more_epochs


def start_of(front: Front) -> Start:
    table = front.compiled.prepared.table
    return Start(
        settings=settings(front.loaded.shareable_tree),
        epochs=front.compiled.plan.schedule.epochs,
        rows=table.row_count,
        columns={column.name: fingerprint(column) for column in table.columns},
    )


def train_into(
    folder: Path,
    front: Front,
    start: Start,
    observer: Observer,
    background: Executor | None = None,
    search: Search | None = None,
) -> Run:
    """The caller holds the folder's lock."""
    compiled, parts = front.compiled, front.compiled.prepared.parts
    with ExitStack() as stack, front.loaded.locating():
        observer.progress("Loading TensorFlow and compiling")
        # Beside a long table, another process would save little time and add to the peak of memory.
        if background is None or compiled.prepared.table.row_count > _LONG_TABLE_ROWS:
            training.load()
            background = ThreadPoolExecutor(1)
            stack.callback(background.shutdown, wait=False, cancel_futures=True)
        judge = Judge(compiled, background)
        model = _fit(compiled, folder, observer)
        observer.progress("Evaluating")
        trained = thinned(parts.train, _SCORED_TRAINING_ROWS)
        outputs = {
            "train": (trained, model.outputs(trained)),
            "validation": (parts.validation, model.fitted.validation_outputs),
            "test": (parts.test, model.outputs(parts.test)),
        }
        metrics = {part: model.scores(*found) for part, found in outputs.items() if found[0].size}
        observer.scored(metrics)
        predictions = as_batch(model.prediction_columns(*outputs["test"]))
        provenance = provenance_of(front, start)
        save_model(model, folder)
        write_file([predictions], folder / layout.PREDICTIONS)
        report = build_report(front, model, judge, predictions, metrics, provenance, search)
    write_whole(folder / layout.SPEC, to_toml(front.loaded.shareable_tree))
    write_whole(folder / layout.FINDINGS, report.model_dump_json())
    # The HTML page is part of a finished run. Other formats come after, so none can cost it.
    written = _write_reports(front, report, folder, observer, own=True)
    manifest = Manifest(
        provenance=provenance,
        metrics=metrics,
        training=model.fitted.training,
        calibration=model.predictor.calibration,
        plan=storable(compiled.plan, front.loaded),
    )
    finish(folder, manifest)
    return Run(folder, written | _write_reports(front, report, folder, observer, own=False))


def _fit(compiled: Compiled, folder: Path, observer: Observer) -> Model:
    plan = compiled.plan
    epochs = [0] * len(plan.members)

    def on_epoch(member: int, record: Epoch, _: Floats) -> None:
        epochs[member] = int(record["epoch"] or 0)
        detail = "  ".join(
            f"{name} {figure(record[name])}" for name in ("loss", "val_loss") if name in record
        )
        observer.progress("Training", sum(epochs), plan.schedule.epochs * len(epochs), detail)

    try:
        return fit_model(compiled, folder, on_epoch)
    except TrainingError:
        folders.discard(folder)  # Resuming would only diverge again.
        raise


def _write_reports(
    front: Front, report: Report, folder: Path, observer: Observer, *, own: bool
) -> dict[str, str]:
    written = {}
    for at, format in enumerate(front.loaded.spec.report.formats):
        if (format.type == "html") == own:
            try:
                found = find_format(format, ("report", "formats", at), lambda already_shown: None)
                written[format.type] = write_report(found, report, folder)
            except SpecnetError as error:
                for problem in error.diagnostics:
                    observer.warn(front.loaded.locate(replace(problem, severity="warning")))
    return written
