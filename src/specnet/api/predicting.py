"""`predict` and `explain`: a row of answers for each row, in the form that the rows came in."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from specnet.api.sources import DataLike
from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed, quoted, suggestion
from specnet.extras import require_package
from specnet.observer import Observer
from specnet.predict.familiarity import Tally, notices_of
from specnet.predict.predictor import Options
from specnet.predict.scoring import Scorer
from specnet.spec.data import Reading

if TYPE_CHECKING:
    from specnet.api.run import Run


class _HeldNotices(Observer):
    """Given from inside a stream, a Python warning would name specnet's line, not the caller's."""

    def __init__(self) -> None:
        self.notices: list[str] = []

    def notice(self, text: str) -> None:
        self.notices.append(text)


def answer(
    run: Run,
    data: Any,
    keep: Sequence[str],
    options: Options,
    rename: Mapping[str, str],
    observer: Observer,
) -> Any:
    """A dict gives a dict, a list of dicts a list, and any other table a DataFrame."""
    rows = [data] if isinstance(data, Mapping) else data
    if isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
        _check(run.scorer, keep, options, rename)
        results, notices = run.scorer.rows(rows, options, keep)
        for notice in notices:
            observer.notice(notice)
        if rename:
            results = [{rename.get(name, name): row[name] for name in row} for row in results]
        return results if rows is data else results[0]
    require_package("pandas", "answering with a DataFrame", "give dicts, or call `stream`")
    held = _HeldNotices()
    batches = stream(run, data, keep, options, rename, None, held)
    frame = pa.Table.from_batches(list(batches)).to_pandas()
    for notice in held.notices:
        observer.notice(notice)
    if hasattr(data, "iloc"):
        frame.index = data.index
        for name, at in run.scorer.copied(list(data.columns), keep, "the table", options).items():
            frame[rename.get(name, name)] = data.iloc[:, at].array
    return frame


def stream(
    run: Run,
    data: DataLike,
    keep: Sequence[str],
    options: Options,
    rename: Mapping[str, str],
    reading: Reading | None,
    observer: Observer,
    cluster: str | None = None,
) -> Iterator[pa.RecordBatch]:
    if isinstance(data, Mapping) and cluster is None:
        if reading is not None:
            observer.notice("reading options are for a file; a row is read as in training")
        yield pa.RecordBatch.from_pylist([answer(run, data, keep, options, rename, observer)])
        return
    _check(run.scorer, keep, options, rename)
    if cluster is None:
        batches = _scored_here(run, data, keep, options, reading, observer)
    else:
        from specnet.api.cluster_scoring import scored_on_cluster

        batches = scored_on_cluster(run, data, keep, options, reading, cluster, observer)
    for batch in batches:
        yield batch.rename_columns([rename.get(name, name) for name in batch.schema.names])


def _scored_here(
    run: Run,
    data: DataLike,
    keep: Sequence[str],
    options: Options,
    reading: Reading | None,
    observer: Observer,
) -> Iterator[pa.RecordBatch]:
    tally, done, task = Tally(), 0, "Explaining" if options.explains else "Predicting"
    with run.open_rows(data, reading, strict=options.strict, observer=observer) as cells:
        for batch in run.scorer.stream(cells, options, keep, tally):
            done += len(batch)
            observer.progress(task, done, max(done, cells.estimated_rows), f"{done:,} rows")
            yield batch
    for notice in [*cells.notices, *notices_of(tally)]:
        observer.notice(notice)


def output_names(scorer: Scorer, keep: Sequence[str], options: Options) -> list[str]:
    """The columns that the answers may have."""
    scorer.predictor.check(options)
    return list(dict.fromkeys([*scorer.plan.ids, *keep, *scorer.no_answers(options)]))


def _check(
    scorer: Scorer, keep: Sequence[str], options: Options, rename: Mapping[str, str]
) -> None:
    if not rename:
        scorer.predictor.check(options)
        return
    names = output_names(scorer, keep, options)
    for old, new in rename.items():
        if old not in names:
            message = f"the output has no column {quoted(old)} to rename"
            raise errors.UNSUITED_REQUEST.error(message, suggestion(old, names))
        if not isinstance(new, str) or not new.strip():
            message = f"{quoted(old)} cannot be renamed to {new!r}"
            raise errors.UNSUITED_REQUEST.error(message, "give a name")
    counts = Counter(rename.get(name, name) for name in names)
    if repeated := [name for name, count in counts.items() if count > 1]:
        message = f"renaming would give more than one column the name {listed(repeated)}"
        raise errors.UNSUITED_REQUEST.error(message, "choose another name")
