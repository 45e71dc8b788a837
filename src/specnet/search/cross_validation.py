"""`cv`: cross-validation over the non-test rows."""

import json
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from specnet.api.run import PathLike
from specnet.compiler.planning import compile_plan
from specnet.compiler.prepare.prepared import prepare_or_raise
from specnet.diagnostics import errors
from specnet.diagnostics.wording import counted
from specnet.displays import Displayed
from specnet.displays.elements import Elements, Grid
from specnet.displays.progress import default_observer
from specnet.displays.scores import leading_metric, leading_scores, score_grids
from specnet.files import write_whole
from specnet.io.reader import TableLike
from specnet.io.writers import write_file
from specnet.observer import Observer
from specnet.pipeline.compilation import compile_spec
from specnet.pipeline.fitting import fit_model
from specnet.predict.scoring import as_batch
from specnet.records.arrays import Fold
from specnet.records.outcome import Scores
from specnet.records.report import MOST_TARGETS
from specnet.runs import folders, layout
from specnet.search.workers import Shared, open_workers
from specnet.spec.loading import Overrides, SpecLike, load_spec


@dataclass(frozen=True, repr=False)
class CrossValidation(Displayed):
    metrics: dict[str, dict[str, dict[str, float | None]]]
    """By target and metric, the `mean` and the sample `std` over the folds."""
    folds: list[dict[str, Scores]]
    predictions: Path
    """A CSV file with each row's prediction by the fold that held it out."""

    def _statistic(self, name: str) -> dict[str, Scores]:
        return {
            target: {metric: spread[name] for metric, spread in spreads.items()}
            for target, spreads in self.metrics.items()
        }

    def _title(self) -> str:
        means = leading_scores(self._statistic("mean"))
        return f"Cross-validation in {len(self.folds)} folds: mean {means}"

    def grids(self) -> Iterator[Grid]:
        rows = {f"fold {at}": scores for at, scores in enumerate(self.folds, 1)}
        summary = {name: self._statistic(name) for name in ("mean", "std")}
        return score_grids(rows | summary, marked=summary)

    def _elements(self) -> Elements:
        from specnet.displays.plots import fold_plot

        yield from self.grids()
        for target, means in list(self._statistic("mean").items())[:MOST_TARGETS]:
            metric = leading_metric(means)
            if (mean := means[metric]) is not None:
                yield fold_plot(target, metric, [fold[target][metric] for fold in self.folds], mean)
        yield f"Out-of-fold predictions: {self.predictions}"


def cross_validate(
    spec: SpecLike,
    data: TableLike | None = None,
    *,
    folds: int = 5,
    output: PathLike | None = None,
    jobs: int = 1,
    cluster: str | None = None,
    set: Overrides = (),
    observer: Observer | None = None,
) -> CrossValidation:
    """Cross-validate on the non-test rows.

    Each fold refits the encodings, and validates on rows of its own, never the held-out ones.

    Parameters
    ----------
    spec : path, dict or Spec
        The spec.
    data : path, DataFrame or list of dicts, optional
        A table that takes the place of the spec's `[data]`.
    folds : int
        How many folds.
    output : path, optional
        A new or empty folder; by default one under `runs/<name>`.
    jobs : int
        How many local processes to use.
    cluster : str, optional
        The address of a Dask scheduler, whose workers then do the fitting.
    set : list of str, or dict, optional
        Changes to the spec: `KEY=VALUE` as `--set` takes them, or values by dotted key.
    observer : Observer, optional
        Hears notices, warnings and progress. By default the first two are Python warnings.
    """
    if folds < 2:
        raise errors.BAD_SPLIT.error(
            f"cross-validation cannot have {counted(folds, 'fold')}", "ask for 2 or more"
        )
    observer = observer or default_observer()
    compilation = compile_spec(load_spec(spec, set), data, observer)
    prepared = compilation.compiled.prepared
    results: dict[int, tuple[dict[str, Scores], pa.RecordBatch]] = {}
    with compilation.loaded.locating():
        waiting = list(enumerate(prepared.splitting.outer_folds(prepared.parts.fitting, folds)))
        for _, fold in waiting:
            compile_plan(prepared.within(fold))  # Any fault shows before TensorFlow loads.
        if output is not None:
            folders.require_free(Path(output))
        with observer.working(), open_workers(_run_fold, compilation, jobs, cluster) as workers:
            while waiting or workers.running:
                observer.progress("Cross-validating", len(results), folds)
                while waiting and workers.has_room:
                    workers.start(*waiting.pop(0))
                number, outcome = workers.next_result()
                results[number] = outcome
    scores = [results[number][0] for number in range(folds)]
    batches = [_with_fold(results[number][1], number + 1) for number in range(folds)]
    table = pa.Table.from_batches(batches)
    folder = (
        Path(output)
        if output is not None
        else folders.new_folder(Path(layout.ROOT, compilation.loaded.spec.name), "cv-")
    )
    with folders.claimed(folder):
        write_file(table.sort_by(table.column_names[0]).to_batches(), folder / layout.PREDICTIONS)
        result = CrossValidation(_spread(scores), scores, folder / layout.PREDICTIONS)
        write_whole(
            folder / "cv.json", json.dumps({"metrics": result.metrics, "folds": scores}, indent=1)
        )
    return result


def _run_fold(shared: Shared, fold: Fold) -> tuple[dict[str, Scores], pa.RecordBatch]:
    prepared = prepare_or_raise(load_spec(shared.tree).spec, shared.table).within(fold)
    model = fit_model(compile_plan(prepared), on_epoch=lambda *_: shared.stop_if_halted())
    rows = prepared.parts.test
    outputs = model.outputs(rows)
    return model.scores(rows, outputs), as_batch(model.prediction_columns(rows, outputs))


def _with_fold(batch: pa.RecordBatch, number: int) -> pa.RecordBatch:
    name = "cv_fold" if "fold" in batch.schema.names else "fold"
    return batch.add_column(1, name, pa.array(np.full(len(batch), number)))


def _spread(scores: list[dict[str, Scores]]) -> dict[str, dict[str, dict[str, float | None]]]:
    def over_folds(target: str, name: str) -> dict[str, float | None]:
        known = [x for fold in scores if (x := fold[target][name]) is not None]
        return {
            "mean": statistics.fmean(known) if known else None,
            "std": statistics.stdev(known) if known[1:] else None,
        }

    return {
        target: {name: over_folds(target, name) for name in names}
        for target, names in scores[0].items()
    }
