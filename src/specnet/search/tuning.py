"""`tune`: a search on validation rows, and then a normal run of the winner."""

from __future__ import annotations  # So that `inspect.signature` needs none of the late imports.

import shutil
import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from specnet.api.run import PathLike, Run
from specnet.compiler.planning import compile_plan
from specnet.compiler.prepare.prepared import prepare_or_raise
from specnet.diagnostics import RunError, errors
from specnet.diagnostics.wording import counted, figure
from specnet.displays.progress import default_observer
from specnet.extras import require_extra
from specnet.io.reader import TableLike
from specnet.observer import Observer
from specnet.pipeline.compilation import Compilation
from specnet.pipeline.search_space import objective
from specnet.processes.workers import Workers
from specnet.records.report import Search
from specnet.runs import folders, layout
from specnet.runs.start import Start
from specnet.search.trials import TrialResult, run_trial
from specnet.search.workers import open_workers
from specnet.spec.layers import Dense, Dropout
from specnet.spec.loading import Overrides, SpecLike, load_spec
from specnet.spec.model import Written
from specnet.spec.root import Dimension, Spec
from specnet.storage.resuming import begin, start_of
from specnet.storage.training_run import train_into

if TYPE_CHECKING:
    from specnet.search.study import Study


def tune(
    spec: SpecLike,
    data: TableLike | None = None,
    *,
    output: PathLike | None = None,
    jobs: int = 1,
    cluster: str | None = None,
    set: Overrides = (),
    observer: Observer | None = None,
) -> Run:
    """Search `[tune.space]`, and train the winner into a run. The same call resumes a search.

    Parameters
    ----------
    spec : path, dict or Spec
        The spec.
    data : path, DataFrame or list of dicts, optional
        A table that takes the place of the spec's `[data]`.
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
    require_extra("optuna", "tune", "`tune`")
    with warnings.catch_warnings():
        # In a notebook, Optuna's own bar asks for ipywidgets as it loads. It is never shown.
        warnings.filterwarnings("ignore", "IProgress not found")
        from specnet.search.study import Study, quietly

    observer = observer or default_observer()
    earlier = None if output is None else Path(output, layout.SEARCH)
    compilation, start = begin(load_spec(spec, set), data, earlier, observer, with_space=True)
    prepared, written = compilation.compiled.prepared, compilation.loaded.spec
    with compilation.loaded.locating():
        if not prepared.parts.validation.size:
            message = "a search needs validation rows, and there are none"
            raise errors.BAD_SEARCH.error(
                message, "set `validation` under [split]", ("split", "validation")
            )
    score, space = objective(prepared), written.tune.space or _usual_space(written)
    aim = {
        "search metric": score.name,
        "search space": {key: one.model_dump(exclude_unset=False) for key, one in space.items()},
    }
    start = start.model_copy(
        update={"settings": start.settings | aim | {"search epochs": start.epochs}}
    )
    folder = _folder_for(start, output, written.name)
    is_begun = folders.is_started(folder / layout.SEARCH)
    with folders.claimed(folder, may_be_started=is_begun), observer.working():
        start.save(folder / layout.SEARCH)
        with quietly():
            study = Study(
                folder / layout.SEARCH / "study.log",
                space,
                score.mode,
                written.seed,
                written.tune.prune,
            )
            _search(study, compilation, jobs, cluster, observer)
            search = study.summary(score.name)
        winner = _winner(compilation, search)
        # Any checkpoint here may be an earlier winner's.
        shutil.rmtree(folder / layout.CHECKPOINTS, ignore_errors=True)
        (winning_start := start_of(winner)).save(folder)
        return Run(folder, train_into(folder, winner, winning_start, observer, search=search))


def _folder_for(start: Start, output: PathLike | None, name: str) -> Path:
    """The folder of this very search if it was interrupted, or else a free one."""
    if output is not None:
        is_begun = folders.is_started(Path(output, layout.SEARCH))
        folders.require_free(Path(output), may_be_started=is_begun)
        if is_begun:
            start.require_same_as(Path(output, layout.SEARCH))
        return Path(output)
    for folder in reversed(folders.children(Path(layout.ROOT, name))):
        if folders.is_started(folder / layout.SEARCH) and not folders.is_finished(folder):
            try:
                start.require_same_as(folder / layout.SEARCH)
                with folders.locked(folder):
                    return folder
            except RunError:  # It is another search, or one that is still going.
                continue
    return folders.new_folder(Path(layout.ROOT, name))


def _search(
    study: Study, compilation: Compilation, jobs: int, cluster: str | None, observer: Observer
) -> None:
    trials, done = compilation.loaded.spec.tune.trials, len(study.finished)
    if done:
        observer.notice(f"going on from {counted(done, 'finished trial')}")
    detail = ""
    with open_workers(run_trial, compilation, jobs, cluster) as workers:
        while done < trials:
            observer.progress("Searching", done, trials, detail)
            number, result = _next_result(study, workers, trials - done)
            study.tell(number, result)
            done, detail = done + 1, f"trial {number}: {result.state}, {figure(result.value)}"
            if result.state == "failed":
                observer.notice(f"trial {number} failed: {result.reason}")
    if not any(result.state == "complete" for result in study.results()):
        raise errors.DIVERGED.error(
            "every trial failed", "narrow [tune.space] to settings that can train"
        )


def _next_result(
    study: Study, workers: Workers[TrialResult], wanted: int
) -> tuple[int, TrialResult]:
    while workers.running < wanted and workers.has_room:
        number, request = study.ask()
        if known := study.known_result(request):
            return number, known
        workers.start(number, request)
    return workers.next_result()


def _winner(compilation: Compilation, search: Search) -> Compilation:
    best = next(trial for trial in search.trials if trial.number == search.best)
    untuned = {key: value for key, value in compilation.loaded.tree.items() if key != "tune"}
    loaded = replace(compilation.loaded, tree=untuned).with_values(best.settings)
    compiled = compile_plan(prepare_or_raise(loaded.spec, compilation.compiled.prepared.table))
    return replace(compilation, loaded=loaded, compiled=compiled)


def _usual_space(spec: Spec) -> dict[str, Dimension]:
    """The learning rate, the first hidden layer's width and any dropout, around the spec's own."""
    if not isinstance(spec.model, Written):
        return {
            "model.units": Dimension(choices=[64, 128, 256]),
            "model.depth": Dimension(low=2, high=4),
        }
    space, layers = {}, spec.model.layers
    if isinstance(rate := spec.train.optimizer.learning_rate, float):
        highest = max(rate, min(rate * 30, spec.train.optimizer.highest_sane_rate))
        space["train.optimizer.learning_rate"] = Dimension(low=rate / 10, high=highest, log=True)
    is_stack = not any(layer.sources or layer.share for layer in layers)
    is_first_hidden = is_stack and any(isinstance(layer, Dense) for layer in layers[1:])
    if is_first_hidden and isinstance(first := layers[0], Dense):
        widths = [-(-first.units // 2), first.units, first.units * 2]
        space["model.layers.0.units"] = Dimension(choices=widths)
    for at, layer in enumerate(layers):
        if isinstance(layer, Dropout):
            space[f"model.layers.{at}.rate"] = Dimension(low=0.0, high=0.5)
    return space or {"train.batch_size": Dimension(choices=[16, 64, 256])}
