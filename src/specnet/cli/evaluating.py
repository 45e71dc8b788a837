"""The command that scores a run on new rows."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from specnet.cli import process, shell
from specnet.cli.opening import open_run
from specnet.cli.terminal import TERMINAL, say, show_diagnostics, show_json
from specnet.cli.views import show_grids
from specnet.diagnostics import render

if TYPE_CHECKING:
    from specnet.api.evaluating import Evaluation
    from specnet.spec.data import Reading


@shell.command()
@shell.run_argument
@shell.data_argument
@click.option("--by", multiple=True, metavar="COLUMN", help="Also score each of its segments.")
@shell.threshold_option
@click.option(
    "--require",
    multiple=True,
    metavar="CONDITION",
    help='Exit 1 unless it is met, such as "auc>=0.83" or "price.rmse<20".',
)
@shell.json_option
@shell.reading_options
def evaluate(
    run: Path,
    data: str,
    by: tuple[str, ...],
    threshold: float | None,
    require: tuple[str, ...],
    as_json: bool,
    reading: Reading | None,
) -> None:
    """Score a run on rows whose targets are known. DATA may be a spec."""
    process.forgo_pandas()
    from specnet.api import evaluating

    found = evaluating.evaluate(open_run(run), data, by, threshold, require, reading, TERMINAL)
    if as_json:
        show_json(_document(found))
    else:
        show_grids(found.grids(Path(data).name))
        for sentence in found.met_sentences():
            say(sentence)
        if threshold and found.saved:
            TERMINAL.notice("the saved scores are at the run's own threshold")
    if found.unmet:
        show_diagnostics(found.unmet)
        raise click.exceptions.Exit(shell.FAILED)


def _document(found: Evaluation) -> dict[str, Any]:
    return {
        "metrics": found,
        "rows": found.rows,
        "saved": found.saved,
        "segments": list(map(asdict, found.segments)),
        "requirements": list(map(asdict, found.requirements)),
    } | ({"diagnostics": list(map(render.as_record, found.unmet))} if found.unmet else {})


COMMANDS = [evaluate]
