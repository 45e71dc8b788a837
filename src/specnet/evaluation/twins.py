"""Rows that also stand, value for value, among the rows a model learned from."""

from collections.abc import Sequence

import numpy as np

from specnet.data.table import Column
from specnet.records.arrays import Mask, Rows

_ODD = np.uint64(0x9E3779B97F4A7C15)


def has_twin(columns: Sequence[Column], rows: Rows, others: Rows) -> Mask:
    hashes = np.zeros(len(columns[0].values), dtype=np.uint64)
    for column in columns:
        hashes ^= column.values.view(np.uint64)
        hashes *= _ODD
        hashes ^= hashes >> np.uint64(29)
    known = np.sort(hashes[others])
    return np.asarray(known[np.searchsorted(known, hashes[rows]) % len(known)] == hashes[rows])
