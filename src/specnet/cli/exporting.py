"""The command that takes a model elsewhere."""

from pathlib import Path

import click

from specnet.cli import shell
from specnet.cli.opening import open_run
from specnet.cli.terminal import TERMINAL, say


@shell.command()
@click.argument("source", metavar="RUN_OR_SPEC", type=shell.PATH)
@click.option(
    "--format",
    type=click.Choice(["onnx", "keras", "python", "docker"]),
    help="onnx holds the encodings too, and keras the network alone. python is a script that "
    "trains it, and also takes a spec. docker is a folder that builds a serving image. By "
    "default, as PATH ends.",
)
@click.option("--output", "-o", required=True, type=shell.PATH, help="The file or folder to write.")
@click.option("--data", type=shell.PATH, help="For a script, a table in place of the spec's.")
def export(source: Path, format: str | None, output: Path, data: Path | None) -> None:
    """Write the model as one file, a Keras script or a Docker folder, to use elsewhere."""
    from specnet.api import exporting
    from specnet.spec.loading import is_spec_path

    opened = source if is_spec_path(source) else open_run(source)
    say(str(exporting.export(opened, output, format, data=data, observer=TERMINAL)))


COMMANDS = [export]
