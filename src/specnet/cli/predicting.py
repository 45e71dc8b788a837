"""The commands that answer for new rows."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from specnet.cli import process, shell
from specnet.cli.opening import open_run
from specnet.cli.terminal import TERMINAL, show_json
from specnet.diagnostics.wording import quoted

if TYPE_CHECKING:
    from specnet.spec.data import Reading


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
    "--threshold",
    type=shell.SHARE,
    help="The probability from which the positive label is predicted.",
)
@click.option(
    "--interval", type=shell.SHARE, help="Add bounds that cover this share of rows, such as 0.9."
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

    opened, options = open_run(run), Options(threshold, interval, strict)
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


COMMANDS = [predict]
