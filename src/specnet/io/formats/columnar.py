"""Tables whose columns have types: those in memory, and what the typed formats share."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from specnet.diagnostics import errors
from specnet.io.cells import Batch, Cells
from specnet.io.formats.text import rows_per_batch
from specnet.parsing.levels import text_array
from specnet.parsing.names import tidy_names
from specnet.parsing.numbers import Decimal

if TYPE_CHECKING:
    import pandas as pd


def read_frame(frame: pd.DataFrame, label: str) -> Cells:
    return typed_cells(label, list(frame.columns), frame_batches(frame), len(frame))


def frame_batches(frame: pd.DataFrame) -> Iterator[list[pa.Array]]:
    pa.nulls(0).to_pandas()  # Arrow then knows pandas' types, even if a command hid it at first.
    step = rows_per_batch(frame.shape[1])
    for start in range(0, len(frame), step):
        yield [_from_pandas(series) for _, series in frame.iloc[start : start + step].items()]


def read_records(records: Sequence[Mapping[Any, Any]], label: str) -> Cells:
    """Rows as dicts. A key that only some of them have is a gap in the others."""
    keys = list(dict.fromkeys(itertools.chain.from_iterable(records)))
    tidy_names(keys)
    arrays = [_from_python([record.get(key) for record in records]) for key in keys]
    return typed_cells(label, keys, [arrays], len(records))


def wary_of_commas(cells: Cells, decimal: Decimal | None) -> Cells:
    """Where decimal commas are usual, text from a program may have either mark."""
    batches = (replace(batch, is_ambiguous=decimal == ",") for batch in cells.batches)
    return replace(cells, batches=batches)


def typed_cells(
    label: str, header: list[Any], batches: Iterable[list[pa.Array]], rows: int
) -> Cells:
    names, unnamed = tidy_names(header)
    if not names:
        raise errors.NOTHING_TO_LEARN.error(f"{label} is empty", "give rows and columns", ("data",))
    return Cells(label, names, _placed(batches, label), rows, unnamed=unnamed)


def _placed(batches: Iterable[list[pa.Array]], label: str) -> Iterator[Batch]:
    start = 1
    for arrays in batches:
        if len(arrays[0]):
            place = lambda row, start=start: f"row {start + row} of {label}"  # noqa: E731
            yield Batch([_flat(cells) for cells in arrays], place)
        start += len(arrays[0])


def _from_python(values: list[Any]) -> pa.Array:
    """Floats stay numbers, so that no decimal mark is in doubt."""
    kinds = set(map(type, values))
    if any(issubclass(kind, float) for kind in kinds) and not any(
        issubclass(kind, str | bool) for kind in kinds
    ):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values, pa.float64(), from_pandas=True)
    return text_array(values)


def _from_pandas(series: pd.Series[Any]) -> pa.Array:
    if series.dtype.name.startswith("period"):  # Arrow would give its internal count.
        series = series.dt.to_timestamp()
    try:
        cells = pa.array(series, from_pandas=True)
    except pa.ArrowException, OverflowError, TypeError, UnicodeError:
        return text_array(series)  # Objects of mixed types.
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _flat(cells: pa.Array) -> pa.Array:
    """Cells of a type that typing knows. The rest, such as lists and decimals, become text."""
    kinds = pa.types
    if kinds.is_duration(cells.type):
        micros = cells.cast(pa.duration("us"), safe=False).cast(pa.int64())
        return pa.array(micros.to_numpy(zero_copy_only=False) / 1e6)
    if kinds.is_float16(cells.type):
        return cells.cast(pa.float32())
    if kinds.is_dictionary(cells.type) and _is_binary(cells.type.value_type):
        return pa.DictionaryArray.from_arrays(cells.indices, _flat(cells.dictionary))
    if _is_binary(cells.type):  # Hive and Impala store text so. Other bytes are spelled out below.
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.string())
    known = (kinds.is_primitive, kinds.is_string, kinds.is_large_string, kinds.is_dictionary)
    return cells if any(test(cells.type) for test in known) else text_array(cells.to_pylist())


def _is_binary(kind: pa.DataType) -> bool:
    is_varying = kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    return is_varying or bool(pa.types.is_fixed_size_binary(kind))
