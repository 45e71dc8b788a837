"""The command that compares new rows with those of training."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from specnet.cli import process, shell
from specnet.cli.opening import open_run
from specnet.cli.terminal import TERMINAL, say, say_prose, show_diagnostics, show_json, show_table
from specnet.diagnostics import render

if TYPE_CHECKING:
    from specnet.records.drift import Drift
    from specnet.spec.data import Reading

_LISTED_COLUMNS = 30
"""Of a wider table, only the columns that have moved are listed."""


@shell.command()
@shell.run_argument
@shell.data_argument
@click.option("--strict", is_flag=True, help="Exit 1 if anything has moved.")
@click.option("--output", "-o", type=click.Path(), metavar="FILE", help="Also write an .html page.")
@shell.json_option
@shell.reading_options
def drift(
    run: Path, data: str, strict: bool, output: str | None, as_json: bool, reading: Reading | None
) -> None:
    """Say which columns, and whether the predictions, have moved. DATA may be a spec."""
    process.forgo_pandas()
    from specnet.api.drifting import problems_of

    found = open_run(run).drift(data, output=output, reading=reading, observer=TERMINAL)
    problems = problems_of(found) if strict else []
    if as_json:
        failure = {"diagnostics": list(map(render.as_record, problems))} if problems else {}
        show_json(found.model_dump() | ({"output": output} if output else {}) | failure)
    else:
        _show(found)
        if output:
            say(output)
    if problems:
        show_diagnostics(problems)
        raise click.exceptions.Exit(shell.FAILED)


def _show(found: Drift) -> None:
    columns = [one for one in found.columns if one.moved or len(found.columns) <= _LISTED_COLUMNS]
    show_table(
        ["column", "moved", "how"],
        (
            [one.name, "yes" if one.moved else "no", one.change or one.note]
            for one in [*columns, *found.predictions]
        ),
    )
    say_prose(found.verdict)
    for note in found.notes:
        TERMINAL.notice(note)


COMMANDS = [drift]
