"""`drift`: which columns, and whether the predictions, have moved since training."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from specnet.api.sources import DataLike, files_behind
from specnet.diagnostics import Diagnostic, errors
from specnet.diagnostics.wording import quoted
from specnet.files import write_whole
from specnet.observer import Observer
from specnet.predict.drift.watching import watch
from specnet.records.drift import Drift
from specnet.spec.data import Reading
from specnet.spec.loading import is_url

if TYPE_CHECKING:
    from specnet.api.run import PathLike, Run


def drift(
    run: Run,
    data: DataLike,
    output: PathLike | None,
    reading: Reading | None,
    observer: Observer,
) -> Drift:
    """What has moved is recorded, and left to the caller."""
    if run.manifest.distributions is None:
        raise errors.UNSUITED_REQUEST.error(
            f"the run in {run.path} is older than `drift`, and kept no summary of its rows",
            "train it again",
        )
    if output is not None:
        _check_output(run, os.fspath(output), data)
    # The report has already left out the levels that could name someone.
    shown = {column.name: column.levels or {} for column in run.findings.columns}
    with run.open_rows(data, reading, observer=observer) as cells:
        found = watch(run.scorer, run.manifest.distributions, cells, shown, observer)
    for notice in cells.notices:
        observer.notice(notice)
    if output is not None:
        from specnet.reports.drift import drift_page

        write_whole(Path(output), drift_page(found))
    return found


def problems_of(found: Drift) -> list[Diagnostic]:
    return [
        errors.DRIFTED(
            f"{quoted(one.name)} has moved since training: {one.change}",
            "check how the rows were made, or train again on newer ones",
        )
        for one in [*found.columns, *found.predictions]
        if one.moved
    ]


def _check_output(run: Run, output: str, data: DataLike) -> None:
    if is_url(output) or not output.lower().endswith((".html", ".htm")):
        message = "`drift` writes a page, to a file whose name ends in .html"
        raise errors.CANNOT_WRITE.error(message, "name such a file; for data, use --json")
    run.require_spare(Path(output), *(files_behind(data) if isinstance(data, str | Path) else ()))
