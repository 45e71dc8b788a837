"""The commands that train: `train`, `cv` and `tune`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from specnet.cli import process, shell
from specnet.cli.terminal import (
    TERMINAL,
    Terminal,
    say,
    say_prose,
    show_diagnostics,
    show_json,
    show_scores,
    show_table,
)
from specnet.cli.views import show_grids
from specnet.diagnostics import SpecnetError, render
from specnet.diagnostics.wording import (
    blend_sentences,
    counted,
    figure,
    refit_sentence,
    split_sentence,
)

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from specnet.api.run import Run
    from specnet.records.outcome import Metrics

output_option = click.option(
    "--output",
    "-o",
    type=shell.PATH,
    metavar="DIR",
    help="The folder to write; else a new one in runs/NAME.",
)
jobs_option = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, 256),
    default=1,
    metavar="N",
    help="Use this many local processes.",
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Use the Dask scheduler at this address."
)


@shell.command()
@shell.spec_argument
@output_option
@click.option("--resume", type=shell.PATH, metavar="RUN", help="Go on with this run.")
@click.option(
    "--from",
    "start_from",
    type=shell.PATH,
    metavar="RUN",
    help="Start from this run's encodings and weights.",
)
@click.option("--refit", is_flag=True, help="Once it is scored, train again on every row.")
@click.option("--watch", is_flag=True, help="Train again each time the spec or its data is saved.")
@cluster_option
@shell.set_option
@shell.json_option
def train(
    spec: Path,
    output: Path | None,
    resume: Path | None,
    start_from: Path | None,
    refit: bool,
    watch: bool,
    cluster: str | None,
    overrides: tuple[str, ...],
    as_json: bool,
) -> None:
    """Train a model, evaluate it and write its report."""
    if watch and (resume or start_from or refit or cluster or as_json):
        raise click.UsageError("--watch takes only --output and --set")
    start = time.perf_counter()
    from specnet.api.training import train

    with process.spare_core() as background:
        if watch:
            _watch(spec, overrides, output, background)
            return
        run = train(
            spec,
            output=output,
            set=overrides,
            resume=resume,
            start_from=start_from,
            refit=refit,
            cluster=cluster,
            observer=TERMINAL,
            background=background,
        )
    if as_json:
        show_json(_summary(run, start))
    else:
        _show_run(run, start)


@shell.command()
@shell.spec_argument
@click.option(
    "--folds", type=click.IntRange(2, 1000), default=5, show_default=True, help="How many folds."
)
@output_option
@jobs_option
@cluster_option
@shell.set_option
@shell.json_option
def cv(
    spec: Path,
    folds: int,
    output: Path | None,
    jobs: int,
    cluster: str | None,
    overrides: tuple[str, ...],
    as_json: bool,
) -> None:
    """Cross-validate on the non-test rows."""
    from specnet.search.cross_validation import cross_validate

    result = cross_validate(
        spec,
        folds=folds,
        output=output,
        jobs=jobs,
        cluster=cluster,
        set=overrides,
        observer=TERMINAL,
    )
    if as_json:
        show_json(vars(result))
        return
    show_grids(result.grids())
    say(f"Out-of-fold predictions: {result.predictions}")


@shell.command()
@shell.spec_argument
@output_option
@jobs_option
@cluster_option
@shell.set_option
@shell.json_option
def tune(
    spec: Path,
    output: Path | None,
    jobs: int,
    cluster: str | None,
    overrides: tuple[str, ...],
    as_json: bool,
) -> None:
    """Search for better settings, then train the winner.

    Run the same command again to go on with an interrupted search.
    """
    start = time.perf_counter()
    from specnet.search.tuning import tune

    run = tune(spec, output=output, jobs=jobs, cluster=cluster, set=overrides, observer=TERMINAL)
    search = run.findings.search
    assert search is not None
    best = next(trial for trial in search.trials if trial.number == search.best)
    winner = run.path / "spec.toml"
    if as_json:
        show_json(
            _summary(run, start)
            | search.model_dump()
            | {"best": best.model_dump(), "spec": str(winner)}
        )
        return
    say(
        f"Trial {best.number} won among {len(search.trials)}, with a validation "
        f"{search.metric} of {figure(best.value)}."
    )
    show_table(
        ["setting", "value", "importance"],
        ([key, value, search.importance.get(key)] for key, value in best.settings.items()),
    )
    _show_run(run, start)
    say(f"Winning spec: {winner}")


def _summary(run: "Run", start: float) -> dict[str, Any]:
    from specnet.findings.description import describe_plan

    training, findings = run.manifest.training, run.findings
    return describe_plan(run.manifest.plan) | {
        "run": str(run.path),
        "epochs": training.epochs,
        "best_epoch": training.best_epoch,
        "refitted_on": training.refitted_on,
        "metrics": run.metrics,
        "baselines": [baseline.model_dump() for baseline in findings.baselines],
        "verdicts": {one.target: f"{one.headline} {one.comparison}" for one in findings.verdicts},
        "diagnostics": list(map(render.as_record, findings.diagnostics)),
        "reports": run.reports,
        "seconds": {"fit": training.seconds, "total": time.perf_counter() - start},
    }


def _show_run(run: "Run", start: float) -> None:
    say(
        f"Trained {counted(run.manifest.plan.parameters, 'parameter')} for "
        f"{counted(run.manifest.training.epochs, 'epoch')}, in {time.perf_counter() - start:.1f} s."
    )
    say_prose(split_sentence(run.manifest.plan.split_method, run.manifest.plan.split_reason))
    for sentence in blend_sentences(run.findings.blend):
        say_prose(sentence)
    if rows := run.manifest.training.refitted_on:
        say_prose(refit_sentence(rows))
    say()
    show_scores(run.metrics)
    for verdict in run.findings.verdicts:
        say_prose(verdict.headline)
        say_prose(verdict.comparison)
        say()
    say(f"Run: {run.path}")
    for written in run.reports.values():
        say(f"Report: {written}")


def _watch(
    spec: Path, overrides: tuple[str, ...], parent: Path | None, background: "Executor | None"
) -> None:
    from specnet.api.training import train
    from specnet.cli.watching import saves
    from specnet.runs.folders import new_folder

    observer = _Movement()
    for _ in saves(spec, overrides):
        try:
            with observer:
                run = train(
                    spec,
                    output=parent and new_folder(parent),
                    set=overrides,
                    observer=observer,
                    background=background,
                )
            for verdict in run.findings.verdicts:
                say_prose(verdict.comparison)
            say(f"Report: {next(iter(run.reports.values()), run.path)}")
        except SpecnetError as error:
            show_diagnostics(error.diagnostics)
        observer.notice(f"watching {spec} and its data; Ctrl-C stops")


class _Movement(Terminal):
    """Shows each training's scores as soon as they are known, with how far they moved."""

    def __init__(self) -> None:
        super().__init__()
        self._before: dict[tuple[str, str, str], float] = {}

    def scored(self, metrics: "Metrics") -> None:
        self.clear()
        show_scores(
            {
                part: {
                    target: {
                        name: self._moved((part, target, name), x) for name, x in scores.items()
                    }
                    for target, scores in by_target.items()
                }
                for part, by_target in metrics.items()
            }
        )

    def _moved(self, key: tuple[str, str, str], now: float | None) -> str:
        before = self._before.pop(key, None)
        if now is None:
            return figure(now)
        self._before[key] = now
        return figure(now) + ("" if before is None else f" ({now - before:+.2g})")


COMMANDS = [train, cv, tune]
