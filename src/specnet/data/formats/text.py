"""What text files and workbooks share: rows of text cells under a header."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.data.formats.totals import closing_rows
from specnet.data.table import Batch
from specnet.diagnostics.wording import counted

BATCH_CELLS = 1_000_000


def rows_per_batch(columns: int) -> int:
    return max(256, BATCH_CELLS // max(1, columns))


def data_rows(batches: Iterable[Batch], notices: list[str], label: str) -> Iterator[Batch]:
    """The rows that are neither empty nor a spreadsheet's closing total. Notices count the rest."""
    last, is_only = None, True
    for batch in _without_empty_rows(batches, notices, label):
        if last:
            is_only = False
            yield last
        last = batch
    if last and len(last.arrays) == 1:  # Its blanks are gaps, except those after its last value.
        filled = np.flatnonzero(last.arrays[0].is_valid())
        last = replace(last, arrays=[last.arrays[0][: filled[-1] + 1 if filled.size else 0]])
    elif last and (closing := closing_rows(last, is_only)):
        what = "row, which holds" if closing == 1 else f"{closing} rows, which hold notes and"
        notices.append(f"{label}: left out the last {what} totals")
        last = replace(last, arrays=[cells[:-closing] for cells in last.arrays])
    if last:
        yield last


def _without_empty_rows(
    batches: Iterable[Batch], notices: list[str], label: str
) -> Iterator[Batch]:
    dropped = 0
    for batch in batches:
        empty = np.full(len(batch), len(batch.arrays) > 1)
        for cells in batch.arrays:
            lengths = pc.binary_length(pc.utf8_trim_whitespace(cells))
            empty &= ~(lengths.to_numpy(zero_copy_only=False) > 0)
            if not empty.any():
                break
        else:
            dropped += int(empty.sum())
            arrays = [cells.filter(pa.array(~empty)) for cells in batch.arrays]
            batch = replace(batch, arrays=arrays, place=_skipping(empty, batch.place))
        if len(batch):
            yield batch
    if dropped:
        notices.append(f"{label}: left out {counted(dropped, 'empty row')}")


def _skipping(empty: np.ndarray, place: Callable[[int], str]) -> Callable[[int], str]:
    return lambda row: place(int(np.flatnonzero(~empty)[row]))
