"""Merged cells, whose value a workbook stores only in the first of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from specnet.io.cells import Batch


class MergedRange(NamedTuple):
    """Rows and columns counted from 0, with `bottom` and `right` just outside."""

    top: int
    left: int
    bottom: int
    right: int

    def moved(self, up: int, leftwards: int) -> MergedRange:
        return MergedRange(
            self.top - up, self.left - leftwards, self.bottom - up, self.right - leftwards
        )


def unmerged(merges: Sequence[MergedRange], batch: Batch) -> Batch:
    """Each cell with the value of its merge. One across the whole table is a heading, and stays."""
    height, width = len(batch), len(batch.arrays)
    inside = [
        merge
        for merge in merges
        if 0 <= merge.top < height and 0 <= merge.left < width
        if not merge.right - merge.left >= width > 2
    ]
    if not inside:
        return batch
    sources = np.arange(width * height).reshape(width, height)
    for top, left, bottom, right in inside:
        sources[left:right, top:bottom] = sources[left, top]
    cells = pa.concat_arrays(batch.arrays)
    return replace(batch, arrays=[cells.take(column) for column in sources])
