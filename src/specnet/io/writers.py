"""Writing batches of predictions as CSV, Parquet or xlsx."""

import csv
import gzip
import io
import json
import tempfile
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.csv

from specnet.diagnostics import errors
from specnet.diagnostics.wording import listed, quoted
from specnet.files import replacing
from specnet.parsing.levels import as_text

Batches = Iterable[pa.RecordBatch]


def write_csv(batches: Batches, file: IO[bytes] | io.BufferedIOBase) -> None:
    for at, batch in enumerate(batches):
        if at == 0:
            header = io.StringIO()
            csv.writer(header, lineterminator="\n").writerow(batch.schema.names)
            file.write(header.getvalue().encode())
        # Arrow would spell booleans in lower case, which are not the user's labels.
        columns = [as_text(c) if pa.types.is_boolean(c.type) else c for c in batch.columns]
        batch = pa.record_batch(columns, names=batch.schema.names)
        try:
            file.write(_csv_rows(batch, "none"))
        except pa.ArrowInvalid:  # Some cell needs quotes, and Arrow quotes all text or none.
            file.write(_csv_rows(batch, "needed"))


def _csv_rows(batch: pa.RecordBatch, quoting: str) -> Any:
    sink = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting, batch_size=8192)
    pyarrow.csv.write_csv(batch, sink, options)
    return sink.getvalue()


def write_json(batches: Batches, file: IO[bytes]) -> None:
    opening = b'{"predictions": [\n'
    for batch in batches:
        for row in batch.to_pylist():
            file.write(opening + json.dumps(row).encode())
            opening = b",\n"
    file.write(opening.removesuffix(b",\n") + b"\n]}\n")


def _write_gzip(batches: Batches, file: IO[bytes]) -> None:
    with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file) as packed:
        write_csv(batches, packed)


def _write_parquet(batches: Batches, file: IO[bytes]) -> None:
    import pyarrow.parquet

    first = next(remaining := iter(batches))
    with pyarrow.parquet.ParquetWriter(file, first.schema) as writer:
        writer.write_batch(first)
        for batch in remaining:
            writer.write_batch(batch)


def _write_workbook(batches: Batches, file: IO[bytes]) -> None:
    from xlsxwriter.exceptions import FileCreateError

    # On a full disk XlsxWriter leaves its scratch files behind, and its archive open.
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="specnet-", ignore_cleanup_errors=True) as scratch:
        try:
            _fill_workbook(batches, packed, scratch)
        except FileCreateError as error:
            traceback.clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None
    file.write(packed.getbuffer())


def _fill_workbook(batches: Batches, file: IO[bytes], scratch: str) -> None:
    import xlsxwriter

    # Every string stays a string: none becomes a formula, a link or a number.
    options = {"constant_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(file, options | {"tmpdir": scratch}) as book:
        sheet, line = book.add_worksheet("predictions"), 0
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        for batch in batches:
            rows = zip(*(column.to_pylist() for column in batch.columns), strict=True)
            for row in [batch.schema.names, *rows] if line == 0 else rows:
                if sheet.write_row(line, 0, row):
                    raise errors.CANNOT_WRITE.error(
                        f"row {line:,} does not fit a workbook, which holds 1,048,575 rows, "
                        "16,384 columns and 32,767 characters in a cell",
                        "write CSV or Parquet instead",
                    )
                line += 1


_WRITERS: dict[str, Callable[[Batches, IO[bytes]], None]] = {
    ".csv": write_csv,
    ".gz": _write_gzip,
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}


def write_file(batches: Batches, path: Path) -> None:
    """The file appears whole or not at all."""
    write = _WRITERS.get(path.suffix.lower() or ".csv")
    if write is None:
        message = f"specnet does not write {quoted(path.suffix)} files"
        raise errors.CANNOT_WRITE.error(message, f"end the name with {listed(_WRITERS, 'or')}")
    with replacing(path) as temporary, temporary.open("wb") as file:
        write(batches, file)
