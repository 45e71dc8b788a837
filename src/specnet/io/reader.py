"""The one reader: opens a file, several files, a download or a table in memory as `Cells`."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from specnet.diagnostics import Key, SpecnetError, errors
from specnet.io.cells import Batch, Cells
from specnet.io.formats import columnar
from specnet.io.formats.choosing import read_file
from specnet.io.formats.expected import Expected
from specnet.io.joining import joined, with_constants
from specnet.io.locating import FoundFile, is_pipe, locate, partition_values, spooled, version_of
from specnet.parsing.numbers import Decimal
from specnet.spec.data import Data, File, Reading
from specnet.spec.loading import is_url

if TYPE_CHECKING:
    import pandas as pd

type TableLike = (
    str | os.PathLike[str] | pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]
)
"""A path (`-` is standard input), a DataFrame, one row as a dict, or a list of such rows."""

_REFUSALS = (errors.COLUMN_MISMATCH.code, errors.UNFAMILIAR_ROWS.code)
"""Errors about a file that was understood, which another way of reading it would not mend."""


@contextmanager
def open_table(
    table: TableLike,
    reading: Reading | None = None,
    likely_decimal: Decimal | None = None,
    expected: Expected | None = None,
) -> Iterator[Cells]:
    if isinstance(table, str | os.PathLike):
        options = dict((reading or Reading()).reading())
        with open_files(
            Data(path=os.fspath(table), **options), str, likely_decimal, expected
        ) as cells:
            yield cells
    else:
        decimal = (reading and reading.decimal) or likely_decimal
        yield columnar.wary_of_commas(_in_memory(table), decimal)


def _in_memory(table: Any) -> Cells:
    if isinstance(table, Mapping):
        return columnar.read_records([table], "the row")
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        return columnar.read_frame(table, "the table")
    if isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        return columnar.read_records(table, "the rows")
    raise errors.UNREADABLE.error(
        f"cannot read a table from a {type(table).__name__}",
        "give a path, a DataFrame, a dict or a list of dicts",
    )


@contextmanager
def open_like(
    table: TableLike | Data,
    reading: Reading | None,
    expected: Expected,
    scrub: Callable[[str], str] = str,
) -> Iterator[Cells]:
    """Open new rows for a trained run, with its names for their columns."""
    own = reading or Reading()
    with ExitStack() as stack:
        if isinstance(table, Data):
            cells = stack.enter_context(_open_first_fit(table, own, expected, scrub))
        elif not isinstance(table, str | os.PathLike):
            cells = stack.enter_context(open_table(table, own, expected.reading.decimal))
        elif is_pipe(Path(table)):
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="specnet-")))
            copy = spooled(Path(table), scratch / "standard input")
            cells = stack.enter_context(_open_first_fit(Data(path=str(copy)), own, expected))
        else:
            cells = stack.enter_context(_open_first_fit(Data(path=os.fspath(table)), own, expected))
        yield named_like(cells, expected)


def named_like(cells: Cells, expected: Expected) -> Cells:
    """Formats with types have no header to search for, so they are renamed once open."""
    is_named = expected.is_met_by(cells.names)
    return cells if is_named else replace(cells, names=expected.renamed(cells.names))


@contextmanager
def _open_first_fit(
    data: Data, own: Reading, expected: Expected, scrub: Callable[[str], str] = str
) -> Iterator[Cells]:
    """A file is read on its own evidence, and failing that in the way of the training file.

    Columns are taken by position only if no way of reading finds their names.
    """
    trained = expected.reading

    def opened(reading: Reading, wanted: Expected) -> AbstractContextManager[Cells]:
        options = dict(reading.reading())
        return open_files(data.model_copy(update=options), scrub, trained.decimal, wanted)

    habits = {name: value for name, value in trained if name not in ("names", "decimal")}
    # The training file's titles may be missing here, and then `skip_rows` would skip data.
    unskipped = own.reading(**habits | {"skip_rows": None})
    attempts = [(own, False), (unskipped, False), (own.reading(**habits), False)]
    attempts += [(unskipped, True), (own, True)] if trained.names else []
    for at, (reading, by_position) in enumerate(attempts):
        if attempts.index((reading, by_position)) < at:
            continue
        with ExitStack() as stack:
            wanted = replace(expected, by_position=by_position)
            try:
                cells = stack.enter_context(opened(reading, wanted))
            except SpecnetError as error:
                if error.diagnostics[0].code in _REFUSALS:
                    raise
                continue
            if expected.is_met_by(expected.renamed(cells.names)):
                yield cells
                return
    with opened(own, expected) as cells:  # To say what is wrong with it.
        yield cells


@contextmanager
def open_files(
    data: Data,
    scrub: Callable[[str], str] = str,
    likely_decimal: Decimal | None = None,
    expected: Expected | None = None,
) -> Iterator[Cells]:
    """The files that `[data]` names, joined end to end. `scrub` hides a path that is a secret."""
    listed_files: list[tuple[File, Key]] = [
        (file, ("data", "files", at)) for at, file in enumerate(data.files or [])
    ] or [(File(path=data.path or "", sha256=data.sha256), ("data",))]
    with tempfile.TemporaryDirectory(prefix="specnet-", ignore_cleanup_errors=True) as folder:
        parts = []
        for file, at in listed_files:
            with _explaining(file.path, at):
                found = locate(file, at)
            is_secret = scrub(file.path) != file.path and not is_url(file.path)
            for path, name in found:
                label, scratch = (
                    scrub(file.path) if is_secret else name,
                    Path(tempfile.mkdtemp(dir=folder)),
                )
                with _explaining(label, at):
                    plain = spooled(path, scratch / "piped") if is_pipe(path) else path
                    guard = partial(_guarded, plain, version_of(plain), label, at)
                with guard():
                    cells = read_file(plain, name, label, data, scratch, likely_decimal, expected)
                cells = replace(cells, batches=_each_guarded(cells.batches, guard))
                keys = (
                    file.partitions
                    if isinstance(file, FoundFile)
                    else partition_values(file.path, path)
                ).items()
                lacking = {key: text for key, text in keys if key not in cells.names}
                parts.append(with_constants(cells, lacking | file.add, at))
        yield parts[0] if len(parts) == 1 else joined(parts)


@contextmanager
def _explaining(label: str, at: Key) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise errors.UNREADABLE.error(
            f"cannot read {label}: {reason}", "check the file and its permissions", (*at, "path")
        ) from None


@contextmanager
def _guarded(path: Path, version: tuple[int, ...] | None, label: str, at: Key) -> Iterator[None]:
    """Around each read. A change to the file is the cause of any other error, so it replaces it."""
    with _explaining(label, at):
        try:
            yield
        finally:
            if version_of(path) != version:
                raise errors.UNREADABLE.error(
                    f"{label} changed while it was being read",
                    "wait until nothing is writing it, or use a copy",
                    (*at, "path"),
                ) from None


def _each_guarded(
    batches: Iterator[Batch], guard: Callable[[], AbstractContextManager[None]]
) -> Iterator[Batch]:
    while True:
        with guard():
            batch = next(batches, None)
        if batch is None:
            return
        yield batch
