"""What text files and workbooks share: rows of text cells under a header."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.data.numbers import is_number, parse_numbers
from specnet.data.table import Batch
from specnet.diagnostics.wording import counted

BATCH_CELLS = 1_000_000
_TOTAL = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|totale|totaal|합계|총계|合計|合计|итого):?", re.IGNORECASE
)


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
    elif last and _ends_with_total(last, is_only):
        notices.append(f"{label}: left out the last row, which holds totals")
        last = replace(last, arrays=[cells[:-1] for cells in last.arrays])
    if last:
        yield last


def _ends_with_total(batch: Batch, is_whole_table: bool) -> bool:
    filled = [
        (cells, text) for cells in batch.arrays if (text := (cells[-1].as_py() or "").strip())
    ]
    (labels, first), *others = filled
    is_unique = _TOTAL.fullmatch(first) and pc.sum(pc.equal(labels, labels[-1])).as_py() == 1
    if not (is_unique and others and all(is_number(text) for _, text in others)):
        return False
    columns = (parse_numbers(cells, mark)[0] for cells, _ in others for mark in batch.decimals)
    return not is_whole_table or any(np.isclose(np.nansum(x[:-1]), x[-1], 1e-3) for x in columns)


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
