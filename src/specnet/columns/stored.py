"""A column's values on disk, and the few ways of going through values wherever they are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NoReturn, cast

import numpy as np

from specnet.records.arrays import Floats, Mask, Rows

PIECE_ROWS = 131_072


@dataclass(frozen=True)
class _Stored:
    count: int
    take: Callable[[Rows], Floats]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, rows: Rows) -> Floats:
        return self.take(rows)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("values on disk must be read in pieces")


def stored(count: int, take: Callable[[Rows], Floats]) -> Floats:
    """Values that can only be counted, and indexed by rows that rise."""
    return cast(Floats, _Stored(count, take))


def is_stored(values: object) -> bool:
    return isinstance(values, _Stored)


def mapped(function: Callable[..., Floats], *sources: Floats) -> Floats:
    """A function of each row's values: at once in memory, and on disk whenever rows are read."""
    if not any(map(is_stored, sources)):
        return function(*sources)
    return stored(len(sources[0]), lambda rows: function(*(one[rows] for one in sources)))


def row_pieces(count: int, used: Mask | None = None, size: int = PIECE_ROWS) -> Iterator[Rows]:
    """All rows, or those in use, a few at a time and in order. No piece is empty."""
    for start in range(0, count, size):
        rows = np.arange(start, min(start + size, count))
        rows = rows if used is None else rows[used[start : start + size]]
        if rows.size:
            yield rows


def pieces(values: Floats, used: Mask | None = None) -> Iterator[Floats]:
    """Values in memory are one piece."""
    if is_stored(values):
        return (values[rows] for rows in row_pieces(len(values), used))
    return iter([values if used is None else values[used]])
