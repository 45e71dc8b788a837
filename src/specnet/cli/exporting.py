"""The command that takes a model elsewhere."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from specnet.cli import shell
from specnet.cli.opening import open_run
from specnet.cli.terminal import say

if TYPE_CHECKING:
    pass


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
    say(str(open_run(run).export(output, format)))


COMMANDS = [export]
