"""Rows that also stand, value for value, among the rows a model learned from."""

from collections.abc import Iterable

import numpy as np

from specnet.data.table import Column
from specnet.records.arrays import Mask, Rows

_ODD = np.uint64(0x9E3779B97F4A7C15)


def has_twin(columns: Iterable[Column], rows: Rows, others: Rows) -> Mask:
    hashes = np.uint64(0)
    for column in columns:
        hashes = hashes ^ column.values.view(np.uint64)
        hashes *= _ODD
        hashes ^= hashes >> np.uint64(29)
    by_row = np.asarray(hashes)
    known = np.sort(by_row[others])
    return np.asarray(known[np.searchsorted(known, by_row[rows]) % len(known)] == by_row[rows])
