"""The commands that answer for new rows."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from specnet.cli import process, shell
from specnet.cli.opening import open_run
from specnet.cli.terminal import TERMINAL, show_json
from specnet.diagnostics.wording import figure, quoted

if TYPE_CHECKING:
    from specnet.predict.predictor import Options, Predictor
    from specnet.spec.data import Reading

_SHARED = [
    shell.run_argument,
    click.argument("data", required=False, type=click.Path(allow_dash=True)),
    click.option(
        "--output",
        "-o",
        type=click.Path(allow_dash=True),
        metavar="FILE|URL",
        help="A .csv, .parquet or .xlsx file, or a plugin's URL; else CSV on standard output.",
    ),
    click.option(
        "--row",
        "cells",
        multiple=True,
        metavar="COLUMN=VALUE",
        help="One value of a single row, in place of DATA.",
    ),
    click.option("--keep", multiple=True, metavar="COLUMN", help="Copy this column to the output."),
    click.option(
        "--rename", "renames", multiple=True, metavar="OLD=NEW", help="Rename an output column."
    ),
    click.option("--strict", is_flag=True, help="Refuse doubtful input, such as an unseen level."),
    click.option(
        "--cluster",
        metavar="ADDRESS",
        help="Score a folder's or a glob's files on this Dask scheduler's workers. Needs -o.",
    ),
]


def _shared_options[Function: Callable[..., Any]](function: Function) -> Function:
    for option in reversed(_SHARED):
        function = option(function)
    return function


@shell.command()
@_shared_options
@shell.threshold_option
@click.option(
    "--interval", type=shell.SHARE, help="Add bounds that cover this share of rows, such as 0.9."
)
@click.option(
    "--reasons",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Add the N features that moved each prediction most.",
)
@shell.json_option
@shell.reading_options
def predict(
    threshold: float | None, interval: float | None, reasons: int, strict: bool, **shared: Any
) -> None:
    """Predict for the rows of DATA, which may be a spec, or - for standard input."""
    process.forgo_pandas()
    from specnet.predict.predictor import Options

    _answer(Options(threshold, interval, strict, reasons), **shared)


@shell.command()
@_shared_options
@shell.json_option
@shell.reading_options
def explain(strict: bool, **shared: Any) -> None:
    """Give what each feature adds to the prediction, for the rows of DATA."""
    process.forgo_pandas()
    from specnet.predict.predictor import Options

    _answer(Options(strict=strict, explains=True), **shared)


def _answer(
    options: Options,
    run: Path,
    data: str | None,
    output: str | None,
    cells: tuple[str, ...],
    keep: tuple[str, ...],
    renames: tuple[str, ...],
    cluster: str | None,
    as_json: bool,
    reading: Reading | None,
) -> None:
    from specnet.api.predicting import output_names
    from specnet.spec.secrets import shareable

    if (data is None) == (not cells):
        raise click.UsageError("give either DATA or --row")
    if cluster is not None and output in (None, "-"):
        raise click.UsageError("--cluster needs -o, so that the output is whole or absent")
    opened = open_run(run)
    features = [column.name for column in opened.manifest.plan.raw_features]
    table: Any = data or _pairs("--row", "COLUMN=VALUE", cells, features)
    names = output_names(opened.scorer, keep, options) if renames else []
    rename = _pairs("--rename", "OLD=NEW", renames, names)
    batches = opened.stream(
        table,
        keep=keep,
        options=options,
        rename=rename,
        reading=reading,
        cluster=cluster,
        observer=TERMINAL,
    )
    if output not in (None, "-"):
        opened.write(batches, str(output), source=data, observer=TERMINAL)
        if as_json:
            show_json({"output": shareable(output)})
    else:
        from specnet.io.writers import write_csv, write_json

        # A bar would be drawn through the rows.
        TERMINAL.shows_progress = not sys.stdout.isatty()
        (write_json if as_json else write_csv)(batches, sys.stdout.buffer)
        sys.stdout.flush()
    _say_which_label(opened.scorer.predictor, options)


def _say_which_label(predictor: Predictor, options: Options) -> None:
    """Beside a predicted "no", a bare +0.2 would be read as speaking for "no"."""
    for target in predictor.plan.targets:
        if not target.is_binary:
            continue
        name, label = quoted(target.name), quoted(target.levels[target.positive])
        if options.needs_contributions:
            TERMINAL.notice(f"contributions are to the probability that {name} is {label}")
        # A person, who reads "yes" beside a probability of 0.2, would suspect a fault.
        is_read = sys.stderr.isatty() and not options.explains and options.threshold is None
        if is_read and (threshold := predictor.threshold(target)) != 0.5:
            TERMINAL.notice(f"{name} is {label} from a probability of {figure(threshold)}")


def _pairs(option: str, form: str, given: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    pairs = {}
    for text in given:
        # A column's name may itself hold an equals sign.
        names = [name for name in known if text.startswith(f"{name}=")]
        name = max(names, key=len, default=text.partition("=")[0])
        if "=" not in text or name.strip() in pairs:
            raise click.UsageError(f"{option} {quoted(text)} is not {form}, or repeats a column")
        pairs[name.strip()] = text[len(name) + 1 :]
    return pairs


COMMANDS = [predict, explain]
