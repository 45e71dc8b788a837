"""Training into a run folder: the model, its predictions, its report and last its manifest."""

from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from specnet import training
from specnet.compiler.planning import Compiled
from specnet.compiler.prepare.earlier import seen_rows
from specnet.diagnostics import SpecnetError, TrainingError
from specnet.diagnostics.wording import figure
from specnet.files import write_whole
from specnet.findings.assembly import build_report
from specnet.findings.verdicts import Evaluator
from specnet.io.memory import release_freed_memory
from specnet.io.writers import write_file
from specnet.observer import Observer
from specnet.pipeline.compilation import Compilation
from specnet.pipeline.fitting import fit_model, refit, with_texts
from specnet.pipeline.model import Model
from specnet.plugins.lookup import find_format, write_report
from specnet.predict.scoring import as_batch
from specnet.records.arrays import Floats, OnEpoch, thinned
from specnet.records.outcome import Epoch
from specnet.records.report import Report, Search
from specnet.runs import folders, layout
from specnet.runs.manifest import Manifest, finish
from specnet.runs.start import Start
from specnet.spec.loading import to_toml
from specnet.storage.saving import provenance_of, save_model, storable
from specnet.storage.summaries import summarised

_SCORED_TRAINING_ROWS = 200_000
_LONG_TABLE_ROWS = 2_000_000
_SMALL_TABLE_CELLS = 100_000
"""Up to here, loading the libraries of the blend's parts takes longer than fitting them."""


def train_into(
    folder: Path,
    compilation: Compilation,
    start: Start,
    observer: Observer,
    background: Executor | None = None,
    search: Search | None = None,
    *,
    refits: bool = False,
    cluster: str | None = None,
) -> dict[str, str]:
    """Gives where each report was written. The caller holds the folder's lock."""
    with ExitStack() as stack, compilation.loaded.locating():
        compiled = with_texts(compilation.compiled)  # The baselines need them too.
        compilation, parts = replace(compilation, compiled=compiled), compiled.prepared.parts
        observer.progress("Loading TensorFlow and compiling")
        # Beside a long table, another process would save little time and add to the peak of memory.
        table = compiled.prepared.table
        is_small = table.row_count * len(compiled.prepared.columns("feature")) <= _SMALL_TABLE_CELLS
        spare = background if is_small and not table.memory else None
        if background is None or table.memory or table.row_count > _LONG_TABLE_ROWS:
            training.load()
            background = ThreadPoolExecutor(1)
            stack.callback(background.shutdown, wait=False, cancel_futures=True)
        evaluator = Evaluator(compiled, background)
        if table.memory:  # Stages take turns, so that their peaks of memory do not add up.
            background.shutdown()
            release_freed_memory()
        model = _fit(compiled, folder, observer, cluster, spare)
        observer.progress("Evaluating")
        trained = thinned(parts.train, _SCORED_TRAINING_ROWS)
        outputs = {
            "train": (trained, model.outputs(trained)),
            "validation": (model.validation_rows, model.validation_outputs),
            "test": (parts.test, model.outputs(parts.test)),
        }
        metrics = {part: model.scores(*found) for part, found in outputs.items() if found[0].size}
        observer.scored(metrics)
        predictions = as_batch(model.prediction_columns(*outputs["test"]))
        provenance = provenance_of(compilation, start)
        stored = _refit(model, folder, observer, cluster) if refits else model
        model = replace(model, fitted=replace(model.fitted, training=stored.fitted.training))
        save_model(stored, folder)
        learned = parts.used if refits else parts.fitting
        seen_rows(compiled.prepared, learned).save(folder)
        distributions = summarised(stored, model)
        write_file([predictions], folder / layout.PREDICTIONS)
        report = build_report(
            compilation, model, evaluator, predictions, metrics, provenance, search
        )
    write_whole(folder / layout.SPEC, to_toml(compilation.loaded.shareable_tree))
    write_whole(folder / layout.FINDINGS, report.model_dump_json())
    # The HTML page is part of a finished run. Other formats come after, so none can cost it.
    written = _write_reports(compilation, report, folder, observer, own=True)
    manifest = Manifest(
        provenance=provenance,
        metrics=metrics,
        training=model.fitted.training,
        calibration=stored.predictor.calibration,
        plan=storable(stored.compiled.plan, compilation.loaded),
        distributions=distributions,
    )
    folders.drop_checkpoints(folder, "?*_member_*")  # A refit is never taken further.
    finish(folder, manifest)
    return written | _write_reports(compilation, report, folder, observer, own=False)


def _fit(
    compiled: Compiled,
    folder: Path,
    observer: Observer,
    cluster: str | None,
    spare: Executor | None,
) -> Model:
    try:
        return fit_model(
            compiled, folder, _progress("Training", compiled, observer), cluster, spare
        )
    except TrainingError:
        folders.discard(folder)  # Resuming would only diverge again.
        raise


def _refit(model: Model, folder: Path, observer: Observer, cluster: str | None) -> Model:
    parts = model.compiled.prepared.parts
    on_epoch = _progress("Training again on every row", model.compiled, observer)
    again = refit(model, parts.used, folder, on_epoch, "refit", cluster)
    rows = {"refitted_on": again.compiled.plan.members[0].train_rows}
    return replace(
        again, fitted=replace(again.fitted, training=again.fitted.training.model_copy(update=rows))
    )


def _progress(title: str, compiled: Compiled, observer: Observer) -> OnEpoch:
    epochs = [0] * len(compiled.plan.members)
    total = sum(member.schedule.epochs for member in compiled.plan.members)

    def on_epoch(member: int, record: Epoch, _: Floats) -> None:
        epochs[member] = int(record["epoch"] or 0)
        detail = "  ".join(
            f"{name} {figure(record[name])}" for name in ("loss", "val_loss") if name in record
        )
        observer.progress(title, sum(epochs), total, detail)

    return on_epoch


def _write_reports(
    compilation: Compilation, report: Report, folder: Path, observer: Observer, *, own: bool
) -> dict[str, str]:
    written = {}
    for at, format in enumerate(compilation.loaded.spec.report.formats):
        if (format.type == "html") == own:
            try:
                found = find_format(format, ("report", "formats", at), lambda already_shown: None)
                written[format.type] = write_report(found, report, folder)
            except SpecnetError as error:
                for problem in error.diagnostics:
                    observer.warn(compilation.loaded.locate(replace(problem, severity="warning")))
    return written
