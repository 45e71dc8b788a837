"""`predict` on a Dask cluster: each worker scores whole files, which come back in order."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from specnet.api.sources import DataLike
from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed
from specnet.extras import require_extra
from specnet.io.locating import FoundFile, found_files
from specnet.observer import Observer
from specnet.predict.familiarity import Tally, notices_of
from specnet.predict.predictor import Options
from specnet.predict.scoring import Scorer
from specnet.processes.workers import on_cluster
from specnet.spec.data import Data, Reading
from specnet.spec.loading import is_spec_path

if TYPE_CHECKING:
    from specnet.api.run import Run


@dataclass(frozen=True)
class _Job:
    """It goes to each worker once, model and all, so no worker needs the run's folder."""

    run: Run
    scorer: Scorer
    keep: Sequence[str]
    options: Options
    reading: Reading | None


@dataclass(frozen=True)
class _Scored:
    batches: list[pa.RecordBatch]
    tally: Tally
    notices: list[str]


def scored_on_cluster(
    run: Run,
    data: DataLike,
    keep: Sequence[str],
    options: Options,
    reading: Reading | None,
    address: str,
    observer: Observer,
) -> Iterator[pa.RecordBatch]:
    require_extra("distributed", "cluster", "--cluster")
    files = []
    if isinstance(data, str | os.PathLike) and not is_spec_path(data):
        files = found_files(os.fspath(data))
    if not files:
        raise errors.UNSUITED_REQUEST.error(
            "a cluster scores files that its workers can read, not a spec, a pipe or a DataFrame",
            "give a folder or a glob, or leave the cluster out",
        )
    tally, notices, names = Tally(), [], None
    with on_cluster(address, _score, _Job(run, run.scorer, keep, options, reading)) as workers:
        for at, scored in enumerate(workers.in_order(files)):
            own = scored.batches[0].schema.names
            if own != (names := names or own):
                raise errors.COLUMN_MISMATCH.error(
                    f"{files[0].name} and {files[at].name} do not both have "
                    f"{listed(sorted(set(own) ^ set(names)))}",
                    "give every file the same id columns",
                )
            tally += scored.tally
            notices += scored.notices
            observer.progress("Predicting", at + 1, len(files), files[at].name)
            yield from scored.batches
    for notice in [*notices, *notices_of(tally)]:
        observer.notice(notice)


def _score(job: _Job, file: FoundFile) -> _Scored:
    if not os.path.isfile(file.path) or os.path.getsize(file.path) != file.size:
        raise errors.WORKERS_FAILED.error(
            f"a worker finds no file at {file.path}, or another one than this machine does",
            "share the folder with every worker, at the same path",
        )
    tally = Tally()
    with job.run.open_rows(Data(files=[file]), job.reading, strict=job.options.strict) as cells:
        batches = list(job.scorer.stream(cells, job.options, job.keep, tally))
    return _Scored(batches, tally, cells.notices)
