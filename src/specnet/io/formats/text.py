"""What text files and workbooks share: rows of text cells under a header."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.diagnostics.wording import counted
from specnet.io.cells import Batch
from specnet.io.formats import totals
from specnet.io.formats.expected import Expected
from specnet.parsing.first_bytes import first_bytes
from specnet.records.arrays import Mask

BATCH_CELLS = 1_000_000
Marked = tuple[Batch, Mask]
"""A batch, and which of its rows are empty."""


def rows_per_batch(columns: int) -> int:
    return max(256, BATCH_CELLS // max(1, columns))


def data_rows(
    read: Callable[[], Iterable[Batch]],
    notices: list[str],
    label: str,
    expected: Expected | None,
    fill: Callable[[Batch], Batch] | None = None,
) -> Iterator[Batch]:
    """The rows above any closing total; for training, those that are not empty.

    Notices count the rest. `read` is called again only to check a row that looks like totals.
    `fill` comes after that check, since a spreadsheet's totals count a merged cell once.
    """
    dropped = 0
    for batch, empty in _above_totals(read, notices, label, expected):
        batch = fill(batch) if fill else batch
        if not expected and len(batch.arrays) > 1 and empty.any():
            dropped += int(empty.sum())
            arrays = [cells.filter(pa.array(~empty)) for cells in batch.arrays]
            batch = replace(batch, arrays=arrays, place=_skipping(empty, batch.place))
        if len(batch):
            yield batch
    if dropped:
        notices.append(f"{label}: left out {counted(dropped, 'empty row')}")


def _above_totals(
    read: Callable[[], Iterable[Batch]], notices: list[str], label: str, expected: Expected | None
) -> Iterator[Marked]:
    # The last batches are held back, since totals and their notes may straddle them.
    held: list[Marked] = []
    rows_before = 0
    for batch in read():
        empty = _empty_rows(batch)
        if np.count_nonzero(~empty) > totals.MOST_NOTES:
            rows_before += sum(len(earlier) for earlier, _ in held)
            yield from held
            held = []
        held.append((batch, empty))
    if not held:
        return
    filled = np.flatnonzero(~np.concatenate([empty for _, empty in held]))
    end = sum(len(batch) for batch, _ in held)
    if len(held[0][0].arrays) == 1:  # Its blanks are gaps; training drops those at the end.
        end = end if expected else int(filled.max(initial=-1)) + 1
    elif (row := totals.closing_row([b for b, _ in held], filled, rows_before, read)) is not None:
        end, closing = row, np.count_nonzero(filled >= row)
        what = "row, which holds" if closing == 1 else f"{closing} rows, which hold notes and"
        if expected:
            expected.refuse_if_strict(f"{label} ends with a row of totals", "remove that row")
        notices.append(f"{label}: left out the last {what} totals")
    for batch, empty in held:
        yield replace(batch, arrays=[cells[:end] for cells in batch.arrays]), empty[:end]
        end = max(0, end - len(batch))


def _empty_rows(batch: Batch) -> Mask:
    # A first cell that starts with a visible ASCII character settles most rows.
    starts = first_bytes(batch.arrays[0])
    rows = np.flatnonzero((starts <= ord(" ")) | (starts > ord("~")))
    for cells in batch.arrays:
        if not rows.size:
            break
        lengths = pc.binary_length(pc.utf8_trim_whitespace(cells.take(rows)))
        rows = rows[~(lengths.to_numpy(zero_copy_only=False) > 0)]
    empty = np.zeros(len(batch), bool)
    empty[rows] = True
    return empty


def _skipping(empty: Mask, place: Callable[[int], str]) -> Callable[[int], str]:
    return lambda row: place(int(np.flatnonzero(~empty)[row]))
