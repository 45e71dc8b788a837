"""The commands that list, show, compare and serve finished runs."""

from dataclasses import asdict
from pathlib import Path

import click

from specnet.cli import process, shell
from specnet.cli.opening import open_run
from specnet.cli.terminal import TERMINAL, say, say_prose, show_json, show_table
from specnet.cli.views import show_grids
from specnet.diagnostics.figures import score


@shell.command("runs")
@click.argument("folder", required=False, type=shell.PATH)
@shell.json_option
def list_runs(folder: Path | None, as_json: bool) -> None:
    """List the runs in FOLDER, by default `runs`, with their test scores."""
    from specnet.api.listing import list_runs

    found = list_runs(folder)
    if as_json:
        show_json({"runs": list(map(asdict, found))})
        return
    if not found:
        say(f"There are no runs in {folder or 'runs'}.")
        return
    rows = []
    for run in found:
        scores = {
            target: ", ".join(f"{name} {score(value)}" for name, value in metrics.items())
            for target, metrics in run.metrics.items()
        }
        trained = run.created[:16].replace("T", " ") if run.created else run.state
        rows += [[run.path, trained, *pair] for pair in scores.items() or [("–", "–")]]
    show_table(["run", "trained (UTC)", "target", "test scores"], rows)
    for problem in filter(None, (run.problem for run in found)):
        TERMINAL.notice(problem)


@shell.command()
@shell.run_argument
@click.option(
    "--format",
    "formats",
    multiple=True,
    default=["html"],
    metavar="NAME",
    help="html (the default), markdown, json or a plugin's. May be repeated.",
)
def report(run: Path, formats: tuple[str, ...]) -> None:
    """Render a run's report again, without its data."""
    opened = open_run(run)
    for format in formats:
        say(opened.report(format, observer=TERMINAL))


@shell.command()
@click.argument("runs", nargs=-1, required=True, type=shell.PATH, metavar="RUN...")
@shell.json_option
def compare(runs: tuple[Path, ...], as_json: bool) -> None:
    """Set runs side by side, and say whether they really differ."""
    from specnet.api.comparison import compare

    found = compare(*map(open_run, runs))
    for notice in found.notices:
        TERMINAL.notice(notice)
    if as_json:
        show_json(asdict(found))
        return
    show_grids(found.grids())
    for one in found.differences:
        say_prose(one.sentence(found.runs[0]))
    if not found.same_test_rows:
        say("The test rows differ, so these scores do not measure the same thing.")


@shell.command()
@shell.run_argument
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 picks a free one.",
)
@click.option(
    "--allow-host",
    "allowed_hosts",
    multiple=True,
    metavar="NAME",
    help="Answer to this Host as well as to loopback's names; * for any. May be repeated.",
)
def serve(run: Path, host: str, port: int, allowed_hosts: tuple[str, ...]) -> None:
    """Serve predictions over HTTP, with a form to try one row."""
    from specnet.serve import serve

    def announce(url: str) -> None:
        TERMINAL.notice(f"serving on {url}; Ctrl-C stops")

    try:
        serve(open_run(run), host, port, announce, allowed_hosts)
    except KeyboardInterrupt:
        if not process.was_terminated():  # SIGTERM is how a service is meant to end.
            raise


COMMANDS = [list_runs, report, compare, serve]
