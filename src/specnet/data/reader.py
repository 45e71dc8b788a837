"""The one reader: opens a file, several files, a download or a table in memory as `Cells`."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import pyarrow as pa

from specnet.data.formats import columnar
from specnet.data.formats.choosing import read_file
from specnet.data.joining import joined, with_constants
from specnet.data.locating import is_pipe, locate, spooled
from specnet.data.names import Names
from specnet.data.table import Batch, Cells, Decimal
from specnet.diagnostics import Key, SpecnetError, errors
from specnet.spec.data import Data, File, Reading
from specnet.spec.loading import is_url

if TYPE_CHECKING:
    import pandas as pd

TableLike: TypeAlias = Union[
    str, os.PathLike[str], "pd.DataFrame", Mapping[str, Any], Sequence[Mapping[str, Any]]
]
"""A path (`-` is standard input), a DataFrame, one row as a dict, or a list of such rows."""


@contextmanager
def open_table(
    table: TableLike, reading: Reading | None = None, likely_decimal: Decimal | None = None
) -> Iterator[Cells]:
    if isinstance(table, str | os.PathLike):
        options = dict((reading or Reading()).reading())
        with open_files(Data(path=os.fspath(table), **options), str, likely_decimal) as cells:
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
    table: TableLike, reading: Reading | None, trained: Reading, needed: list[str]
) -> Iterator[Cells]:
    """Open new rows for a model whose own table was read as `trained` says.

    A file is read on its own evidence. Only if that does not give the `needed` columns, as when
    neither file has a header, is it read in the way of the training file.
    """
    own = reading or Reading()
    with ExitStack() as stack:
        if isinstance(table, str | os.PathLike) and is_pipe(Path(table)):
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="specnet-")))
            table = spooled(Path(table), scratch / "standard input")
        alike = own.reading(**dict(trained))
        has_habits = any(value is not None for name, value in trained if name != "decimal")
        if (
            has_habits
            and not _has_columns(table, own, needed)
            and _has_columns(table, alike, needed)
        ):
            own = alike
        yield stack.enter_context(open_table(table, own, trained.decimal))


def _has_columns(table: TableLike, reading: Reading, needed: list[str]) -> bool:
    try:
        with open_table(table, reading) as cells:
            return all(map(Names(cells.names).find, needed))
    except SpecnetError:
        return False


@contextmanager
def open_files(
    data: Data, scrub: Callable[[str], str] = str, likely_decimal: Decimal | None = None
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
                    cells = read_file(plain, name, label, data, scratch, likely_decimal)
                cells = replace(cells, batches=_explained(cells.batches, label, at))
                parts.append(with_constants(cells, file.add, at))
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


def _explained(batches: Iterator[Batch], label: str, at: Key) -> Iterator[Batch]:
    with _explaining(label, at):
        yield from batches
