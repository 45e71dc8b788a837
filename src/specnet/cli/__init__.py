"""The `specnet` command. Commands only parse and print, and import their verb when they run."""

import click

from specnet import __version__
from specnet.cli import (
    drifting,
    evaluating,
    exporting,
    lookups,
    predicting,
    process,
    runs,
    specs,
    streams,
    training,
)
from specnet.cli.shell import Group


@click.group(
    cls=Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="specnet")
@click.option("--verbose", is_flag=True, help="Show the traceback of a failure.")
def specnet(verbose: bool) -> None:
    """Turn a table and a short TOML spec into a Keras model, a report and a fast predictor."""


for module in (specs, training, predicting, evaluating, drifting, runs, exporting, lookups):
    for command in module.COMMANDS:
        specnet.add_command(command)


def main() -> None:
    streams.guard()
    process.own()
    process.trap_interrupts()
    try:
        specnet(prog_name="specnet")
    except SystemExit as exiting:
        process.leave(exiting)
