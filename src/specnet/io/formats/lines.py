"""The line on which each row of a text file starts, worked out as its batches pass."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial, reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from specnet.io.cells import Batch
from specnet.records.arrays import Mask, Rows


def numbered(
    batches: Iterable[pa.RecordBatch],
    path: Path,
    label: str,
    first_line: int,
    skipped: list[int],
    check_quotes: Callable[[], None],
) -> Iterator[Batch]:
    """The rows without the blank lines. Their places need neither the file nor the cells.

    `batches` have a row of nulls for each blank line. `skipped` grows as they are read: for each
    line that they lack, it has the number of rows above that line.
    """
    blank_lines = cache(partial(_blank_lines, path))
    rows_above = breaks_above = 0
    for batch in batches:
        arrays, start = batch.columns, first_line + rows_above + breaks_above
        lines: range | Rows = range(start, start + len(batch))
        if broken := [cells for cells in arrays if has_line_break(cells)]:
            # A quote left open swallows the rows below it, and shows as a line break in a cell.
            check_quotes()
            breaks = np.sum([_line_breaks(cells) for cells in broken], axis=0)
            lines = start + np.arange(len(batch)) + np.cumsum(breaks) - breaks
            breaks_above += int(breaks.sum())
        if skipped:
            lines = lines + np.searchsorted(skipped, rows_above + np.arange(len(batch)), "right")
        rows_above += len(batch)
        if _has_row_of_nulls(arrays):
            # Only the file can tell a blank line from a row of empty fields.
            kept = ~blank_lines(only_last=len(arrays) == 1).take(np.subtract(lines, 1), mode="clip")
            arrays, lines = batch.filter(pa.array(kept)).columns, np.asarray(lines)[kept]
        if len(lines):
            yield Batch(arrays, partial(_place, label, lines))


def has_line_break(cells: pa.Array) -> bool:
    data = np.frombuffer(cells.buffers()[2] or b"", dtype=np.uint8)
    return bool(data.size and data.min() <= ord("\r") and np.isin(data, list(b"\r\n")).any())


def _place(label: str, lines: range | Rows, row: int) -> str:
    return f"line {lines[row]} of {label}"


def _line_breaks(cells: pa.Array) -> Rows:
    return np.asarray(pc.count_substring_regex(cells, r"\r\n|\r|\n").fill_null(0))


def _has_row_of_nulls(arrays: list[pa.Array]) -> bool:
    if not all(cells.null_count for cells in arrays):
        return False
    return bool(pc.any(reduce(pc.and_, map(pc.is_null, arrays))).as_py())


def _blank_lines(path: Path, *, only_last: bool) -> Mask:
    """Whether each line is blank. In a lone column a blank is a gap, except at the file's end."""
    pieces = [np.zeros(0, bool)]
    with path.open(encoding="latin-1") as file:  # Any bytes will do; every line end becomes \n.
        while block := file.read(1 << 22) + file.readline():
            data = np.frombuffer(block.removesuffix("\n").encode("latin-1") + b"\n", np.uint8)
            pieces.append(np.diff(np.flatnonzero(data == ord("\n")), prepend=-1) == 1)
    blank = np.concatenate(pieces)
    return np.logical_and.accumulate(blank[::-1])[::-1] if only_last else blank
