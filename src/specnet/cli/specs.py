"""From a table to a checked spec: `init`, `inspect`, `validate` and `plan`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from specnet.cli import process, shell, views
from specnet.cli.terminal import TERMINAL, say, show_diagnostics, show_json
from specnet.diagnostics import render
from specnet.diagnostics.wording import counted, joined

if TYPE_CHECKING:
    from specnet.spec.data import Reading


@shell.command()
@click.argument("data", type=shell.PATH)
@click.option(
    "--target",
    "-t",
    "targets",
    required=True,
    multiple=True,
    metavar="COLUMN",
    help="What to predict. May be repeated.",
)
@click.option(
    "--output", "-o", type=shell.PATH, help="Where to write the spec; else TABLE.toml here."
)
@click.option(
    "--model",
    type=click.Choice(["auto", "sequential"]),
    default="auto",
    show_default=True,
    help='"sequential" writes out a plain network to edit.',
)
@shell.reading_options
def init(
    data: Path, targets: tuple[str, ...], output: Path | None, model: str, reading: Reading | None
) -> None:
    """Write a short spec for a table, ready to train."""
    from specnet.api.initialising import init

    process.forgo_pandas()
    path = init(
        data, list(targets), output, written_out=model != "auto", reading=reading, observer=TERMINAL
    )
    say(f"Wrote {path}. Read it, then run: specnet train {path}")


@shell.command()
@click.argument("data", type=shell.PATH)
@shell.set_option
@shell.json_option
@shell.reading_options
def inspect(data: Path, overrides: tuple[str, ...], as_json: bool, reading: Reading | None) -> None:
    """Show a table, or a spec's table, as specnet reads it."""
    from specnet.api.inspection import inspect

    process.forgo_pandas()
    found = inspect(data, set=overrides, reading=reading)
    for notice in found.notices:
        TERMINAL.notice(notice)
    show_diagnostics(found.diagnostics)
    if as_json:
        show_json(views.inspection_document(found))
        return
    views.show_inspection(found)


@shell.command()
@click.argument("specs", nargs=-1, type=shell.PATH, metavar="[SPEC]...")
@click.option("--no-data", is_flag=True, help="Check only what needs no data.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option(
    "--format",
    type=click.Choice([*render.TEXT_FORMATS, "json"]),
    default="full",
    show_default=True,
    help="How to print the problems.",
)
@shell.set_option
@shell.json_option
def validate(
    specs: tuple[Path, ...],
    no_data: bool,
    strict: bool,
    format: str,
    overrides: tuple[str, ...],
    as_json: bool,
) -> None:
    """Report every problem in specs, or folders of them (by default, specs/)."""
    from specnet.api.validation import validate

    if not no_data:
        process.forgo_pandas()
    files = [
        file
        for path in specs or [Path("specs")]
        for file in (sorted(path.rglob("*.toml")) if path.is_dir() else [path])
    ]
    if not files or not (specs or Path("specs").is_dir()):
        raise click.UsageError("found no spec; name a .toml file, or a folder that holds some")
    found = list(
        dict.fromkeys(
            one for file in files for one in validate(file, set=overrides, use_data=not no_data)
        )
    )
    failures = sum(one.severity == "error" for one in found)
    if as_json or format == "json":
        show_json({"diagnostics": list(map(render.as_record, found))})
    else:
        show_diagnostics(found, format, err=False)
        tally = joined(
            counted(n, what)
            for n, what in ((failures, "error"), (len(found) - failures, "warning"))
            if n
        )
        click.echo(f"Checked {counted(len(files), 'spec')}: {tally or 'no problems'}.", err=True)
    if failures or (strict and found):
        raise click.exceptions.Exit(shell.FAILED)


@shell.command()
@shell.spec_argument
@shell.set_option
@shell.json_option
def plan(spec: Path, overrides: tuple[str, ...], as_json: bool) -> None:
    """Show what would be trained: columns, encodings, layers and parameters."""
    from specnet.findings.description import describe_plan
    from specnet.pipeline.compilation import compile_spec
    from specnet.spec.loading import load_spec

    process.forgo_pandas()
    compilation = compile_spec(load_spec(spec, overrides), None, TERMINAL)
    (show_json if as_json else views.show_plan)(describe_plan(compilation.compiled.plan))


COMMANDS = [init, inspect, validate, plan]
