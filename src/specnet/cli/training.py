"""The commands that train: `train`, `cv` and `tune`."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from specnet.cli import process, shell
from specnet.cli.terminal import (
    TERMINAL,
    say,
    say_prose,
    show_diagnostics,
    show_json,
    show_scores,
    show_table,
)
from specnet.cli.views import show_grids
from specnet.diagnostics import SpecnetError, render
from specnet.diagnostics.summaries import blend_sentences, refit_sentence, split_sentence
from specnet.diagnostics.wording import counted, figure
from specnet.training import WANTED_DEVICES

if TYPE_CHECKING:
    from specnet.api.run import Run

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
@click.argument("specs", nargs=-1, required=True, type=shell.PATH, metavar="SPEC...")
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
    specs: tuple[Path, ...],
    output: Path | None,
    resume: Path | None,
    start_from: Path | None,
    refit: bool,
    watch: bool,
    cluster: str | None,
    overrides: tuple[str, ...],
    as_json: bool,
) -> None:
    """Train a model, evaluate it and write its report.

    Several specs train in turn, and TensorFlow loads once. One that fails does not stop the
    others. With --output, each gets a folder in DIR, named after its file.
    """
    if watch and (resume or start_from or refit or cluster or as_json):
        raise click.UsageError("--watch takes only --output and --set")
    if specs[1:] and (watch or resume or start_from):
        raise click.UsageError("--watch, --resume and --from take one spec")
    if output and len({spec.stem.casefold() for spec in specs}) < len(specs):
        raise click.UsageError("with --output, the specs' files need different names")
    start = time.perf_counter()
    with process.spare_core() as background:
        process.forgo_pandas()
        from specnet.api.training import train

        trained = partial(
            train,
            set=overrides,
            resume=resume,
            start_from=start_from,
            refit=refit,
            cluster=cluster,
            observer=TERMINAL,
            background=background,
        )
        if watch:
            from specnet.cli.watching import train_on_saves

            train_on_saves(specs[0], overrides, output, background)
        elif specs[1:]:
            _note_devices(specs, overrides)
            _train_each(specs, trained, output, start, as_json=as_json)
        elif as_json:
            show_json(_summary(trained(specs[0], output=output), start))
        else:
            _show_run(trained(specs[0], output=output), start)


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


def _note_devices(specs: tuple[Path, ...], overrides: tuple[str, ...]) -> None:
    """TensorFlow sees only the devices that were wanted when it loaded."""
    from specnet.spec.loading import load_spec

    for spec in specs:
        with suppress(SpecnetError):  # It is reported in its turn.
            WANTED_DEVICES.add(load_spec(spec, overrides).spec.train.device)


def _train_each(
    specs: tuple[Path, ...],
    trained: Callable[..., Run],
    parent: Path | None,
    start: float,
    *,
    as_json: bool,
) -> None:
    records, failed = [], []
    for at, spec in enumerate(specs):
        if not as_json:
            if at:
                say()
            say(f"Spec {at + 1} of {len(specs)}: {spec}")
        try:
            run = trained(spec, output=parent and parent / spec.stem)
        except SpecnetError as error:
            show_diagnostics(error.diagnostics)
            failed.append(str(spec))
            record = {"diagnostics": list(map(render.as_record, error.diagnostics))}
        else:
            record = _summary(run, start)
            if not as_json:
                _show_run(run, start)
        records.append({"spec": str(spec)} | record)
        start = time.perf_counter()
    if as_json:
        show_json({"runs": records})
    if failed:
        raise click.ClickException(
            f"{len(failed)} of {len(specs)} specs failed: {', '.join(failed)}"
        )


def _summary(run: Run, start: float) -> dict[str, Any]:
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


def _show_run(run: Run, start: float) -> None:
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


COMMANDS = [train, cv, tune]
