"""The command that scores a run on new rows."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from specnet.cli import process, shell
from specnet.cli.opening import open_run
from specnet.cli.terminal import TERMINAL, show_json, show_scores

if TYPE_CHECKING:
    from specnet.spec.data import Reading


@shell.command()
@shell.run_argument
@click.argument("data", type=click.Path(allow_dash=True))
@shell.json_option
@shell.reading_options
def evaluate(run: Path, data: str, as_json: bool, reading: "Reading | None") -> None:
    """Score a run on rows whose targets are known."""
    process.forgo_pandas()
    scores = open_run(run).evaluate(data, reading=reading, observer=TERMINAL)
    if as_json:
        show_json({"metrics": scores})
    else:
        show_scores({Path(data).name: scores})


COMMANDS = [evaluate]
