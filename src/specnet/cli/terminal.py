"""Results to standard output; progress, warnings and notices to standard error."""

import json
import shutil
import sys
import textwrap
import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from specnet.diagnostics import Diagnostic, render
from specnet.diagnostics.figures import table_cell
from specnet.diagnostics.wording import printable
from specnet.observer import Observer

if TYPE_CHECKING:
    from rich.progress import Progress

_COLOURS = {"error": "red", "warning": "yellow"}
_LONGEST_CELL = 100


class Terminal(Observer):
    """Shows a live bar if standard error is a terminal, until its `with` block ends."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._lock = threading.Lock()
        self.shows_progress = True

    def __enter__(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(errors="backslashreplace")

    def __exit__(self, *_: object) -> None:
        self.clear()

    def warn(self, diagnostic: Diagnostic) -> None:
        show_diagnostics([diagnostic])

    def notice(self, text: str) -> None:
        self.clear()
        click.echo(f"{click.style('note', bold=True)}: {printable(text)}", err=True)

    def progress(
        self, task: str, done: int = 0, total: int | None = None, detail: str = ""
    ) -> None:
        with self._lock:
            if self._bar is None and self.shows_progress and sys.stderr.isatty():
                self._bar = _start_bar(task)
            if self._bar is not None:
                [shown] = self._bar.tasks
                shown.total = total
                self._bar.update(
                    shown.id, description=task, completed=done, detail=printable(detail)
                )

    def clear(self) -> None:
        with self._lock:
            if self._bar is not None:
                self._bar.stop()
                self._bar = None


TERMINAL = Terminal()


def _start_bar(task: str) -> Progress:
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[detail]}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task(task, total=None, detail="")
    bar.start()
    return bar


def say(text: str = "") -> None:
    TERMINAL.clear()
    click.echo(printable(text))


def say_prose(text: str) -> None:
    """On a terminal, lines break between words. A pipe gets one line."""
    width = shutil.get_terminal_size().columns
    for line in textwrap.wrap(text, width) if sys.stdout.isatty() else [text]:
        say(line)


def show_json(document: Any) -> None:
    TERMINAL.clear()
    click.echo(json.dumps(document, indent=2, allow_nan=False, default=str))


def show_diagnostics(
    diagnostics: Iterable[Diagnostic], format: str = "full", *, err: bool = True
) -> None:
    TERMINAL.clear()
    for diagnostic in diagnostics:
        text = render.TEXT_FORMATS[format](diagnostic)
        label = f"{diagnostic.severity}[{diagnostic.code}]"
        click.echo(
            text.replace(label, click.style(label, _COLOURS[diagnostic.severity], bold=True), 1),
            err=err,
        )


def show_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns that are never wrapped or cut to fit, and in which markup stays text."""
    body = [list(row) for row in rows]
    is_number = [
        any(isinstance(cell, int | float) for cell in column) for column in zip(*body, strict=True)
    ]
    lines = [[printable(table_cell(x, _LONGEST_CELL)) for x in row] for row in [headings, *body]]
    widths = [max(map(render.cells_wide, column)) for column in zip(*lines, strict=True)]
    TERMINAL.clear()
    for at, line in enumerate(lines):
        padded = (
            " " * (width - render.cells_wide(cell)) + cell
            if right
            else cell + " " * (width - render.cells_wide(cell))
            for cell, width, right in zip(
                line, widths, is_number or [False] * len(line), strict=True
            )
        )
        click.secho("  ".join(padded).rstrip(), bold=at == 0 or None)
    click.echo()


def show_scores(rows: dict[str, dict[str, dict[str, Any]]]) -> None:
    """A table for each target, from scores by row label, then target, then metric."""
    from specnet.displays.scores import score_grids

    for grid in score_grids(rows):
        show_table(grid.headings, grid.rows)
