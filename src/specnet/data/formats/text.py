"""What text files and workbooks share: rows of text cells under a header."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.data.table import Batch
from specnet.diagnostics.wording import counted

BATCH_CELLS = 1_000_000


def rows_per_batch(columns: int) -> int:
    return max(256, BATCH_CELLS // max(1, columns))


def without_empty_rows(batches: Iterable[Batch], notices: list[str], label: str) -> Iterator[Batch]:
    dropped = 0
    for batch in batches:
        empty = np.ones(len(batch), dtype=bool)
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
