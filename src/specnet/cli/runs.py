"""The commands that use a finished run."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from specnet.cli import process, shell
from specnet.cli.terminal import TERMINAL, say, say_prose, show_json, show_scores, show_table
from specnet.diagnostics.wording import figure, quoted

if TYPE_CHECKING:
    from specnet.api.run import Run
    from specnet.spec.data import Reading

_SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
_OUTCOMES = {
    "better": "better, beyond the noise",
    "worse": "worse, beyond the noise",
    "unclear": "within the noise",
}


def _open(path: Path) -> "Run":
    from specnet.api.run import load

    run = load(path)
    if run.path != path:
        TERMINAL.notice(f"using {run.path}")
    return run


@shell.command()
@shell.run_argument
@click.argument("data", required=False, type=click.Path(allow_dash=True))
@click.option(
    "--output",
    "-o",
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="A .csv, .parquet or .xlsx file; else CSV on standard output.",
)
@click.option(
    "--row",
    "cells",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="One value of a single row, in place of DATA.",
)
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy this column to the output.")
@click.option(
    "--threshold", type=_SHARE, help="The probability from which the positive label is predicted."
)
@click.option(
    "--interval", type=_SHARE, help="Add bounds that cover this share of rows, such as 0.9."
)
@click.option("--strict", is_flag=True, help="Refuse doubtful input, such as an unseen level.")
@shell.json_option
@shell.reading_options
def predict(
    run: Path,
    data: str | None,
    output: str | None,
    cells: tuple[str, ...],
    keep: tuple[str, ...],
    threshold: float | None,
    interval: float | None,
    strict: bool,
    as_json: bool,
    reading: "Reading | None",
) -> None:
    """Predict for the rows of DATA, which may be - for standard input."""
    if (data is None) == (not cells):
        raise click.UsageError("give either DATA or --row")
    process.forgo_pandas()
    from specnet.predict.predictor import Options

    opened, options = _open(run), Options(threshold, interval, strict)
    table: Any = data or _row(cells, [column.name for column in opened.manifest.plan.raw_features])
    batches = opened.stream(table, keep=keep, options=options, reading=reading, observer=TERMINAL)
    if output not in (None, "-"):
        opened.write(batches, Path(str(output)), source=data)
        if as_json:
            show_json({"output": output})
    else:
        from specnet.io.writers import write_csv, write_json

        # A bar would be drawn through the rows.
        TERMINAL.shows_progress = not sys.stdout.isatty()
        (write_json if as_json else write_csv)(batches, sys.stdout.buffer)


def _row(cells: tuple[str, ...], features: list[str]) -> dict[str, str]:
    row = {}
    for cell in cells:
        # A column's name may itself hold an equals sign.
        names = [name for name in features if cell.startswith(f"{name}=")]
        name = max(names, key=len, default=cell.partition("=")[0])
        if "=" not in cell or name.strip() in row:
            raise click.UsageError(f"--row {quoted(cell)} is not COLUMN=VALUE, or repeats a column")
        row[name.strip()] = cell[len(name) + 1 :]
    return row


@shell.command()
@shell.run_argument
@click.argument("data", type=click.Path(allow_dash=True))
@shell.json_option
@shell.reading_options
def evaluate(run: Path, data: str, as_json: bool, reading: "Reading | None") -> None:
    """Score a run on rows whose targets are known."""
    process.forgo_pandas()
    scores = _open(run).evaluate(data, reading=reading, observer=TERMINAL)
    if as_json:
        show_json({"metrics": scores})
    else:
        show_scores({Path(data).name: scores})


@shell.command()
@shell.run_argument
@click.option(
    "--format",
    "formats",
    multiple=True,
    default=["html"],
    metavar="NAME",
    help="html (the default), markdown, json or a plugin's. May be repeated.",
)
def report(run: Path, formats: tuple[str, ...]) -> None:
    """Render a run's report again, without its data."""
    opened = _open(run)
    for format in formats:
        say(opened.report(format, observer=TERMINAL))


@shell.command()
@click.argument("runs", nargs=-1, required=True, type=shell.PATH, metavar="RUN...")
@shell.json_option
def compare(runs: tuple[Path, ...], as_json: bool) -> None:
    """Set runs side by side, and say whether they really differ."""
    from specnet.api.comparison import compare

    found = compare(*map(_open, runs))
    for notice in found.notices:
        TERMINAL.notice(notice)
    if as_json:
        show_json(asdict(found))
        return
    if found.settings:
        show_table(
            ["setting", *found.runs],
            (
                [key, *("–" if x is None else str(x) for x in row)]
                for key, row in found.settings.items()
            ),
        )
    show_scores(dict(zip(found.runs, found.metrics, strict=True)))
    for one in found.differences:
        span = (
            f" (95% interval {figure(one.low)} to {figure(one.high)})"
            if one.low is not None
            else ""
        )
        say_prose(
            f"{one.run} against {found.runs[0]}: {one.metric} of {quoted(one.target)} "
            f"{one.difference:+.3g}{span}, {_OUTCOMES[one.outcome]}."
        )
    if not found.same_test_rows:
        say("The test rows differ, so these scores do not measure the same thing.")


@shell.command()
@shell.run_argument
@click.option(
    "--format",
    type=click.Choice(["onnx", "keras"]),
    help="onnx holds the encodings too; keras the network alone. By default, as PATH ends.",
)
@click.option("--output", "-o", required=True, type=shell.PATH, help="The file to write.")
def export(run: Path, format: Literal["onnx", "keras"] | None, output: Path) -> None:
    """Write the model as one file, to use elsewhere."""
    say(str(_open(run).export(output, format)))


@shell.command()
@shell.run_argument
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 picks a free one.",
)
@click.option(
    "--allow-host",
    "allowed_hosts",
    multiple=True,
    metavar="NAME",
    help="Answer to this Host as well as to loopback's names; * for any. May be repeated.",
)
def serve(run: Path, host: str, port: int, allowed_hosts: tuple[str, ...]) -> None:
    """Serve predictions over HTTP, with a form to try one row."""
    from specnet.serve import serve

    def announce(url: str) -> None:
        TERMINAL.notice(f"serving on {url}; Ctrl-C stops")

    try:
        serve(_open(run), host, port, announce, allowed_hosts)
    except KeyboardInterrupt:
        if not process.was_terminated():  # SIGTERM is how a service is meant to end.
            raise


COMMANDS = [predict, evaluate, report, compare, export, serve]
