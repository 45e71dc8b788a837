"""An open table before typing: batches of cells."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from specnet.parsing.numbers import Decimal

Place = Callable[[int], str]
"""Says where a row, counted from 0, stands in its source: "line 12 of sales.csv"."""


@dataclass(frozen=True)
class Batch:
    """Some rows of every column: text, or the typed values of a format that has types."""

    arrays: list[pa.Array]
    place: Place
    decimals: tuple[Decimal, ...] = (".", ",")
    """The decimal marks to try, the file's own first."""
    is_ambiguous: bool = False
    """Whether nothing in the file shows which of the two marks is its own."""

    def __len__(self) -> int:
        return len(self.arrays[0])


@dataclass(frozen=True)
class Cells:
    """An open table. Its batches can be read once."""

    label: str
    names: list[str]
    batches: Iterator[Batch]
    estimated_rows: int
    detected: dict[str, Any] = field(default_factory=dict)
    """The reading options that were worked out and that are not the usual ones."""
    notices: list[str] = field(default_factory=list)
    unnamed: frozenset[str] = frozenset()
    replaced_header: tuple[str, ...] = ()
    """The file's own column names, where the `names` option has replaced them."""
