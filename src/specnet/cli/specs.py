"""From a table to a checked spec: `init`, `inspect`, `validate` and `plan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from specnet.cli import shell
from specnet.cli.terminal import TERMINAL, say, show_diagnostics, show_json, show_table
from specnet.diagnostics import render
from specnet.diagnostics.wording import counted, figure, joined, shortened

if TYPE_CHECKING:
    from specnet.records.report import ColumnSummary
    from specnet.spec.data import Reading

_SHOWN_COLUMNS = 12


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
    data: Path, targets: tuple[str, ...], output: Path | None, model: str, reading: "Reading | None"
) -> None:
    """Write a short spec for a table, ready to train."""
    from specnet.api.starter import init

    path = init(
        data, list(targets), output, written_out=model != "auto", reading=reading, observer=TERMINAL
    )
    say(f"Wrote {path}. Read it, then run: specnet train {path}")


@shell.command()
@click.argument("data", type=shell.PATH)
@shell.set_option
@shell.json_option
@shell.reading_options
def inspect(
    data: Path, overrides: tuple[str, ...], as_json: bool, reading: "Reading | None"
) -> None:
    """Show a table, or a spec's table, as specnet reads it."""
    from specnet.api.inspection import inspect

    found = inspect(data, set=overrides, reading=reading)
    for notice in found.notices:
        TERMINAL.notice(notice)
    show_diagnostics(found.diagnostics)
    if as_json:
        hidden = {"histogram", "gaps", "role", "encoding"}
        columns = [
            column.model_dump(
                exclude=hidden | ({"levels", "distinct"} if column.levels is None else set()),
                exclude_none=column.levels is not None,
            )
            for column in found.columns
        ]
        diagnostics = list(map(render.as_record, found.diagnostics))
        show_json(vars(found) | {"columns": columns, "diagnostics": diagnostics})
        return
    options = "".join(
        f", {key} {value!r}" for key, value in found.reading.items() if key != "names"
    )
    say(
        f"{found.source}: {counted(found.rows, 'row')}, {counted(len(found.columns), 'column')}{options}"
    )
    say()
    names = [column.name for column in found.columns]
    show_table(
        [shortened(name, 20) for name in names[:_SHOWN_COLUMNS]]
        + ["…"] * (len(names) > _SHOWN_COLUMNS),
        (
            [shortened("" if cell is None else str(cell), 20) for cell in row[:_SHOWN_COLUMNS]]
            + ["…"] * (len(names) > _SHOWN_COLUMNS)
            for row in found.first_rows
        ),
    )
    show_table(
        ["column", "type", "gaps", "min, quartiles and max; or levels"],
        ([column.name, column.type, column.missing, _spread(column)] for column in found.columns),
    )


def _spread(column: "ColumnSummary") -> str:
    if column.levels is not None:
        commonest = [
            f"{shortened(level, 16)} ({count:,})"
            for level, count in list(column.levels.items())[:4]
        ]
        return f"{counted(len(column.levels), 'level')}: {', '.join(commonest)}" + ", …" * (
            len(column.levels) > 4
        )
    places = (column.min, column.q1, column.median, column.q3, column.max)
    return "  ".join(place if isinstance(place, str) else figure(place) for place in places)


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
    from specnet.api.front import validate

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
    from specnet.api.describe import describe_plan
    from specnet.api.front import compile_spec
    from specnet.spec.loading import load_spec

    described = describe_plan(
        compile_spec(load_spec(spec, overrides), None, TERMINAL).compiled.plan
    )
    if as_json:
        show_json(described)
        return
    show_table(
        ["column", "role", "type", "encoding", "gaps", "inputs"],
        (list(column.values()) for column in described["columns"]),
    )
    show_table(
        ["layer", "type", "from", "shape", "parameters", ""],
        (
            [
                one["name"],
                one["type"],
                shortened(", ".join(one["sources"]), 40),
                "×".join(map(str, one["shape"])),
                one["parameters"],
                one["detail"],
            ]
            for one in described["layers"]
        ),
    )
    schedule, members = described["schedule"], described["members"]
    say(
        f"Parameters: {described['parameters']:,}"
        + f", in {members} members that take turns at validation" * (members > 1)
    )
    say(
        f"Rows: {joined(f'{count:,} {part}' for part, count in described['rows'].items())} ({described['split']} split)"
    )
    say(f"Loss: {joined(output['loss']['type'] for output in described['outputs'])}")
    say(f"Optimizer: {_choice(schedule['optimizer'], 'learning_rate')}")
    say(f"Epochs: {schedule['epochs']:,}, in batches of {schedule['batch_size']:,}")
    for callback in schedule["callbacks"]:
        say(f"Callback: {_choice(callback, 'monitor', 'patience', 'seconds')}")


def _choice(table: Any, *keys: str) -> str:
    if not isinstance(table, dict):
        return figure(table) if isinstance(table, float) else str(table)
    shown = keys or [key for key, value in table.items() if value and key != "type"]
    return f"{table['type']} ({', '.join(f'{key} {_choice(table[key])}' for key in shown if key in table)})".removesuffix(
        " ()"
    )


COMMANDS = [init, inspect, validate, plan]
