"""What every command shares: common options, exit codes, and turning errors into messages."""

import csv
import functools
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from specnet.cli import process, streams, terminal
from specnet.diagnostics import SpecnetError, render
from specnet.diagnostics.wording import printable
from specnet.extras import require_full_install

FAILED, INTERRUPTED = 1, 130
_NEED_FULL_INSTALL = ("init", "inspect", "plan", "train", "cv", "tune")
PATH = click.Path(path_type=Path)
SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)

spec_argument = click.argument("spec", type=PATH)
run_argument = click.argument("run", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
data_argument = click.argument("data", type=click.Path(allow_dash=True))
threshold_option = click.option(
    "--threshold", type=SHARE, help="The probability from which the positive label is predicted."
)
set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change one value of the spec."
)


def _comma_separated(text: str) -> list[str]:
    """As a line of CSV, so that a name in double quotes may hold a comma."""
    return [name for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row]


def reading_options[Function: Callable[..., Any]](function: Function) -> Function:
    """Adds the reading options of `[data]`, and passes them on as one `reading`."""
    helps = {
        "separator": 'The character between fields, or "whitespace".',
        "decimal": 'The decimal mark, "." or ",".',
        "text_encoding": 'Such as "cp1252".',
        "skip_rows": "Lines to skip at the top.",
        "names": "The columns' names, with commas between, in place of any header.",
        "sheet": "A workbook's sheet.",
    }
    kinds: dict[str, dict[str, Any]] = {
        "skip_rows": {"type": int},
        "names": {"type": _comma_separated, "metavar": "A,B,C"},
    }

    @functools.wraps(function)
    def with_reading(**arguments: Any) -> Any:
        from specnet.spec.loading import load_spec

        given = {name: value for name in helps if (value := arguments.pop(name)) is not None}
        loaded = load_spec({"data": given}) if given else None
        if loaded and loaded.problems:
            raise click.UsageError(f"{loaded.problems[0].message}: {loaded.problems[0].help}")
        return function(reading=loaded and loaded.spec.data.reading(), **arguments)

    for name, help in reversed(helps.items()):
        option = click.option(f"--{name.replace('_', '-')}", help=help, **kinds.get(name, {}))
        with_reading = option(with_reading)
    return with_reading  # type: ignore[return-value]


class Command(click.Command):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.params.append(
            click.Option(["--verbose"], is_flag=True, help="Show the traceback of a failure.")
        )

    def invoke(self, ctx: click.Context) -> None:
        verbose = ctx.params.pop("verbose") or ctx.find_root().params.get("verbose")
        try:
            with terminal.TERMINAL:
                if self.name in _NEED_FULL_INSTALL:
                    require_full_install(f"`{self.name}`")
                super().invoke(ctx)
                streams.flush_output()
        except click.ClickException, click.exceptions.Exit:
            raise
        except BrokenPipeError:
            streams.discard_output()
        except (Exception, KeyboardInterrupt) as error:
            if isinstance(error, KeyboardInterrupt) or process.was_interrupted():
                click.echo("interrupted", err=True)
                ctx.exit(INTERRUPTED)
            if verbose:
                traceback.print_exc()
            _explain(error, as_json=ctx.params.get("as_json", False))
            ctx.exit(FAILED)


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


command = functools.partial(click.command, cls=Command)


def _explain(error: Exception, *, as_json: bool) -> None:
    if isinstance(error, SpecnetError):
        terminal.show_diagnostics(error.diagnostics)
        if as_json:
            terminal.show_json({"diagnostics": list(map(render.as_record, error.diagnostics))})
    elif isinstance(error, MemoryError):
        click.echo("error: the machine ran out of memory", err=True)
    elif isinstance(error, OSError):
        click.echo(printable(f"error: {error}"), err=True)
    else:
        click.echo(
            printable(f"error: specnet failed with {type(error).__name__}: {error}"), err=True
        )
        click.echo("  = help: this is a fault in specnet; --verbose shows where", err=True)
