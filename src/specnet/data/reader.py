"""The one reader: opens a file, several files, a download or a table in memory as `Cells`."""

import glob
import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import pyarrow as pa

from specnet.data.formats import columnar, packed
from specnet.data.levels import text_of
from specnet.data.names import Names
from specnet.data.table import Batch, Cells, Decimal
from specnet.diagnostics import Key, SpecnetError, errors
from specnet.diagnostics.wording import listed, nearest, quoted
from specnet.spec.data import WHITESPACE, Data, File, Reading
from specnet.spec.loading import is_url

if TYPE_CHECKING:
    import pandas as pd

TableLike: TypeAlias = Union[
    str, os.PathLike[str], "pd.DataFrame", Mapping[str, Any], Sequence[Mapping[str, Any]]
]
"""A path (`-` is standard input), a DataFrame, one row as a dict, or a list of such rows."""

STANDARD_INPUT = "-"
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")


@contextmanager
def open_table(
    table: TableLike, reading: Reading | None = None, likely_decimal: Decimal | None = None
) -> Iterator[Cells]:
    if isinstance(table, str | os.PathLike):
        options = dict((reading or Reading()).reading())
        with open_files(Data(path=os.fspath(table), **options), str, likely_decimal) as cells:
            yield cells
    elif isinstance(table, Mapping):
        yield columnar.read_records([table], "the row")
    elif hasattr(table, "iloc") and hasattr(table, "columns"):
        yield columnar.read_frame(table, "the table")  # type: ignore[arg-type]
    elif isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        yield columnar.read_records(table, "the rows")
    else:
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
        if isinstance(table, str | os.PathLike) and _is_pipe(Path(table)):
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="specnet-")))
            table = _spooled(Path(table), scratch / "standard input")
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


def _is_pipe(path: Path) -> bool:
    return str(path) == STANDARD_INPUT or (
        os.path.exists(path) and not path.is_file() and not path.is_dir()
    )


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
            for path, name in _locate(file, at):
                label = (
                    name if scrub(file.path) == file.path or is_url(file.path) else scrub(file.path)
                )
                with _explaining(label, at):
                    scratch = Path(tempfile.mkdtemp(dir=folder))
                    cells = _read_file(path, name, label, data, scratch, likely_decimal)
                cells = replace(cells, batches=_explained(cells.batches, label, at))
                parts.append(_with_constants(cells, file.add, at))
        yield parts[0] if len(parts) == 1 else _joined(parts)


def local_paths(path: str) -> list[Path]:
    """The files that a path or a glob stands for."""
    if os.path.exists(path) or path == STANDARD_INPUT:
        return [Path(path)]
    # Folders are often named with brackets, so only `*` and `?` count in them.
    folder, name = os.path.split(path)
    pattern = os.path.join(re.sub(r"\[", "[[]", folder), name)
    return [
        Path(found) for found in sorted(glob.glob(pattern, recursive=True)) if os.path.isfile(found)
    ]


def _locate(file: File, at: Key) -> list[tuple[Path, str]]:
    if is_url(file.path):
        if file.sha256 is None:
            raise errors.BAD_SOURCE.error(
                "a URL needs its `sha256`", "download the file and give its path", (*at, "path")
            )
        from specnet.data.download import download, file_name

        return [(download(file.path, file.sha256.lower(), at), file_name(file.path))]
    paths = local_paths(file.path) if "\0" not in file.path else []
    if not paths:
        folder, name = os.path.split(file.path)
        near = nearest(name, os.listdir(folder or ".") if os.path.isdir(folder or ".") else [])
        help = f"did you mean {quoted(near)}?" if near else "check the path"
        raise errors.UNREADABLE.error(f"there is no file {file.path}", help, (*at, "path"))
    for path in paths if file.sha256 else []:
        _check_sum(path, str(file.sha256).lower(), at)
    return [
        (path, "standard input" if str(path) == STANDARD_INPUT else path.name) for path in paths
    ]


def _check_sum(path: Path, sha256: str, at: Key) -> None:
    with _explaining(path.name, at), path.open("rb") as file:
        actual = hashlib.file_digest(file, "sha256").hexdigest()
    if actual != sha256:
        raise errors.BAD_DOWNLOAD.error(
            f"{path.name} has the sha256 {actual}, not {sha256}",
            "if you trust the file, update `sha256`",
            (*at, "sha256"),
        )


def _read_file(
    path: Path,
    name: str,
    label: str,
    reading: Reading,
    scratch: Path,
    likely_decimal: Decimal | None,
) -> Cells:
    if _is_pipe(path):
        path = _spooled(path, scratch / "piped")
    with path.open("rb") as file:
        start = file.read(2048)
    is_zip = start.startswith(b"PK\x03\x04")
    is_workbook = start.startswith(b"\xd0\xcf\x11\xe0") or (
        is_zip and (name.lower().endswith(_WORKBOOKS) or re.search(rb"_rels/|xl/|\]\.xml", start))
    )
    if is_workbook:
        from specnet.data.formats.workbook import read_workbook

        return read_workbook(path, label, reading)
    if (is_zip or start.startswith(b"\x1f\x8b")) and path != scratch / "unpacked":
        name = packed.unpack(path, label, scratch / "unpacked") or name.removesuffix(".gz")
        return _read_file(scratch / "unpacked", name, label, reading, scratch, likely_decimal)
    if start.startswith(b"PAR1\x15") or name.lower().endswith(".parquet"):
        return columnar.read_parquet(path, label)
    if start.startswith(b"ARROW1\0"):
        return columnar.read_feather(path, label)
    if name.lower().endswith(_JSON) or re.match(rb'\s*(\[\s*)?\{\s*"', start):
        from specnet.data.formats.records import read_json

        return read_json(path, label)
    from specnet.data.formats.delimited import read_delimited

    if name.lower().endswith(".data") and b"," not in start and reading.separator is None:
        reading = reading.model_copy(update={"separator": WHITESPACE})
    return read_delimited(path, label, reading, scratch, likely_decimal)


def _spooled(pipe: Path, target: Path) -> Path:
    """A pipe's bytes as a file, since detecting how to read them takes more than one pass."""
    with ExitStack() as stack, target.open("wb") as file:
        is_standard = str(pipe) == STANDARD_INPUT
        source = sys.stdin.buffer if is_standard else stack.enter_context(pipe.open("rb"))
        shutil.copyfileobj(source, file)
    return target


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


def _with_constants(cells: Cells, constants: Mapping[str, Any], at: Key) -> Cells:
    if taken := [name for name in constants if name in cells.names]:
        raise errors.COLUMN_MISMATCH.error(
            f"{cells.label} already has {listed(taken)}", "add it by another name", (*at, "add")
        )

    def extended(batch: Batch) -> Batch:
        added = [pa.repeat(text_of(value), len(batch)) for value in constants.values()]
        return replace(batch, arrays=[*batch.arrays, *added])

    return replace(cells, names=[*cells.names, *constants], batches=map(extended, cells.batches))


def _joined(parts: list[Cells]) -> Cells:
    first = parts[0]
    orders = [_order_like(first, part) for part in parts]
    notices: list[str] = []

    def batches() -> Iterator[Batch]:
        for part, order in zip(parts, orders, strict=True):
            for batch in part.batches:
                yield replace(batch, arrays=[batch.arrays[at] for at in order])
            notices.extend(part.notices)

    rows = sum(part.estimated_rows for part in parts)
    return Cells(
        f"the {len(parts)} files", first.names, batches(), rows, {}, notices, first.unnamed
    )


def _order_like(first: Cells, part: Cells) -> list[int]:
    """Where each of the first file's columns stands in another file."""
    if part.names == first.names:
        return list(range(len(first.names)))
    names = Names(part.names)
    found = [names.find(name) for name in first.names]
    odd = [name for name, match in zip(first.names, found, strict=True) if match is None]
    odd += [name for name in part.names if name not in found or names.is_repeated(name)]
    if odd:
        raise errors.COLUMN_MISMATCH.error(
            f"{first.label} and {part.label} do not both have {listed(odd)}",
            "files to join need the same columns; `add` supplies a constant one",
            ("data",),
        )
    return [part.names.index(str(name)) for name in found]
