"""Parquet and Feather files, with what pandas notes in them about periods and its index."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from specnet.diagnostics import errors
from specnet.extras import require_package
from specnet.io.cells import Cells
from specnet.io.formats.columnar import typed_cells
from specnet.io.formats.text import rows_per_batch

_UNNAMED_INDEX = "__index_level_"
_PERIOD = "pandas.period"


def read_parquet(path: Path, label: str) -> Cells:
    import pyarrow.parquet

    def opened() -> pyarrow.parquet.ParquetFile:
        # As nanoseconds, the INT96 dates of Spark and Hive would wrap around after 2262.
        return pyarrow.parquet.ParquetFile(
            path, pre_buffer=False, buffer_size=1 << 16, coerce_int96_timestamp_unit="us"
        )

    def batches() -> Iterator[pa.RecordBatch]:
        with opened() as file:  # Only now, since a folder may hold more files than can be open.
            yield from file.iter_batches(rows_per_batch(len(file.schema_arrow)))

    with opened() as file:
        return _cells(label, file.schema_arrow, batches(), file.metadata.num_rows)


def read_feather(path: Path, label: str) -> Cells:
    # Not mapped into memory, where a file that is cut short would kill the process.
    def batches() -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(path)) as source:
            file = pa.ipc.open_file(source)
            yield from map(file.get_batch, range(file.num_record_batches))

    with pa.OSFile(str(path)) as source:
        file = pa.ipc.open_file(source)
        return _cells(label, file.schema, batches(), _row_count(file))


def _row_count(file: pa.ipc.RecordBatchFileReader) -> int:
    """Only the first and the last batch are read: those between are as long as the first."""
    last = file.num_record_batches - 1
    return 0 if last < 0 else len(file.get_batch(0)) * last + len(file.get_batch(last))


def _cells(label: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch], rows: int) -> Cells:
    kept = [at for at, name in enumerate(schema.names) if not name.startswith(_UNNAMED_INDEX)]
    try:
        ranges = _named_ranges(schema, rows)
        periods = {at: unit for at in kept if (unit := _period_unit(schema.field(at)))}
    except ValueError, KeyError, TypeError:
        raise errors.UNREADABLE.error(
            f"the notes that pandas keeps in {label} are damaged", "save it again", ("data",)
        ) from None

    def columns() -> Iterator[list[pa.Array]]:
        done = 0
        for batch in batches:
            own = [_starts(batch[at], periods[at]) if at in periods else batch[at] for at in kept]
            parts = (index[done : done + len(batch)] for index in ranges.values())
            yield own + [pa.array(np.arange(part.start, part.stop, part.step)) for part in parts]
            done += len(batch)

    return typed_cells(label, [*(schema.names[at] for at in kept), *ranges], columns(), rows)


def _named_ranges(schema: pa.Schema, rows: int) -> dict[str, range]:
    """An evenly spaced index is stored as its ends alone, which go stale if rows are taken out."""
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    ranges = {
        index["name"]: range(index["start"], index["stop"], index["step"])
        for index in indexes
        if isinstance(index, dict) and index["name"] not in (None, *schema.names)
    }
    return {name: index for name, index in ranges.items() if len(index) == rows}


def _period_unit(field: pa.Field) -> str | None:
    """Arrow knows the type only once pandas has taught it, and otherwise passes on its notes."""
    if getattr(field.type, "extension_name", None) == _PERIOD:
        return str(field.type.freq)
    notes = field.metadata or {}
    if notes.get(b"ARROW:extension:name") == _PERIOD.encode():
        return str(json.loads(notes[b"ARROW:extension:metadata"])["freq"])
    return None


def _starts(periods: pa.Array, unit: str) -> pa.Array:
    require_package("pandas", "a column of periods", "store it as dates")
    import pandas as pd

    counts = getattr(periods, "storage", periods).fill_null(pd.NaT.value).to_numpy()
    starts = pd.PeriodIndex.from_ordinals(counts, freq=unit).to_timestamp()
    return pa.array(starts.to_numpy(), from_pandas=True)
