"""Rows that come in groups are alike, so they are worth fewer independent ones.

Kish's design effect says how many fewer: `1 + (group size - 1) * intraclass correlation`.
"""

import math
import zlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from specnet.parsing.levels import as_text
from specnet.records.arrays import Floats, Rows

_BUCKETS = 1 << 20


def effective_rows(rows: float, group_size: float, correlation: float) -> float:
    return rows / (1 + max(min(group_size, rows) - 1, 0) * correlation)


def numbered(groups: Floats | None, rows: int) -> Rows:
    """Each row's group, counted from 0. A row without one is alone."""
    if groups is None:
        return np.arange(rows)
    return np.unique(groups, return_inverse=True, equal_nan=False)[1]


def group_size(members: Rows) -> float:
    """That of the average row's group."""
    return float(np.bincount(members)[members].mean()) if len(members) else 1.0


def intraclass_correlation(members: Rows, traits: Iterable[Floats]) -> float:
    """The highest among the traits, and a standard error more, since too low a one cries wolf."""
    rows, size = len(members), group_size(members)
    if size == 1:
        return 0.0
    varying = [trait - trait.mean() for trait in traits if np.ptp(trait)]
    if size == rows or not varying:  # Nothing shows that a group's rows can differ.
        return 1.0
    effect = max((np.bincount(members, x) ** 2).sum() / (x @ x) for x in varying)
    highest = max(float(effect / (1 - size / rows) - 1) / (size - 1), 0.0)
    error = math.sqrt(2 * size / rows) * max(1 - highest, 0) * (highest + 1 / size)
    return min(highest + error, 1.0)


class GroupSizes:
    """`group_size` for a stream of ids, in fixed memory."""

    def __init__(self) -> None:
        self._counts, self._rows = np.zeros(_BUCKETS), 0

    def add(self, ids: pa.Array) -> None:
        found = as_text(ids).value_counts()
        texts, counts = found.field("values").to_pylist(), found.field("counts").to_numpy()
        buckets = [zlib.crc32((text or "").encode()) % _BUCKETS for text in texts]
        np.add.at(self._counts, buckets, counts * np.array(list(map(bool, texts))))
        self._rows += len(ids)

    @property
    def size(self) -> float | None:
        """None if no row has an id."""
        if not (named := self._counts.sum()):
            return None
        pairs, by_chance = self._counts @ (self._counts - 1), named**2 / _BUCKETS
        return 1 + max(float(pairs - by_chance), 0) / self._rows
